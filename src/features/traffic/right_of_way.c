// Decides which vehicles may enter each junction.
#include "features/traffic/right_of_way.h"

#include "base/random.h"

// In seconds: the wait after which a vehicle gives way to no one who asked later, and the waits after which
// it takes another road, for want of its lane or of a way through.
static const double patience = 30, wait_for_lane = 20, wait_for_way = 60;
// In seconds: on a minor link, a driver is ready to stop until it is this near.
static const double minor_horizon = 1;
static const double least_horizon = 10, braking_at_amber = 3.5, standstill = 0.1;

double permits_horizon(const DrivingContext *context, const Occupant *occupant) {
  double speed = occupant->speed,
         seconds = driver_setting(context, VEHICLE_SAFETY_TIME, occupant->row) + 2 * context->model->dt;
  return lesser_of(least_horizon + speed * (seconds + speed / (2 * driver_setting(context, VEHICLE_BRAKING,
                                                                                  occupant->row))),
                   context->network->sight);
}

static uint64_t priority_at_junction(const DrivingContext *context, const Occupant *occupant, uint32_t step) {
  return random_word(random_key(context->model->seed, step, PURPOSE_JUNCTION), occupant->id,
                     context->trips[occupant->row].cursor.turns);
}

static bool heeds_red(const DrivingContext *context, const Occupant *occupant, uint32_t link) {
  if (network_is_green(context->network, link, (context->step - 1) * context->model->dt)) return false;
  double compliance = driver_setting(context, VEHICLE_OBEYS_LIGHTS, occupant->row);
  return compliance == 1 ||
         random_fraction((uint32_t)priority_at_junction(context, occupant, 0)) < compliance;
}

// One that is longer than the lane beyond will stand with its tail in this junction. Two that did so from
// both ends of a road could block each other for good.
static Slice twins_to_heed(const Network *network, const Occupant *occupant, uint32_t link) {
  const Lane *way = network_lane(network, link);
  return network_lane(network, way->to)->length < occupant->length + 2 * STOP_SETBACK ? way->twins
                                                                                      : (Slice){0};
}

// One whose front has reached lane `joined` is followed, and not waited for.
static bool is_any_taken(const DrivingContext *context, Slice links, uint32_t joined) {
  for (uint32_t i = 0; i < links.count; i++) {
    uint32_t link = context->network->related.items[links.first + i];
    const LaneOccupancy *on_lane = &context->occupancy->lanes[link];
    if (occupancy_booking(context->occupancy, link).is_granted || on_lane->occupants.count > 0 ||
        (on_lane->tail && network_lane(context->network, link)->to != joined))
      return true;
  }
  return false;
}

// No one enters a junction who might have to stop there in another's way. Those on a roundabout may, or it
// could fill up and lock.
static bool has_room_beyond(const DrivingContext *context, const Occupant *occupant, uint32_t link) {
  const Network *network = context->network;
  if (is_any_taken(context, twins_to_heed(network, occupant, link), NO_LANE)) return false;
  if (network_lane(network, link)->may_queue) return true;
  uint32_t lane = network_lane(network, link)->to, own = occupancy_length(occupant->length);
  const Occupant *last = occupancy_last(context->occupancy, lane);
  double room =
      last ? last->offset - last->length +
                 last->speed * last->speed / (2 * driver_setting(context, VEHICLE_BRAKING, occupant->row))
           : greater_of(network_lane(network, lane)->length, own);
  return lesser_of(room, network->sight) >= own + occupancy_booking(context->occupancy, link).booked;
}

// One order for all, so that waiting never goes round in a circle.
static bool comes_first(const DrivingContext *context, Booking one, int rank, Booking other, int other_rank) {
  uint32_t earlier = one.asked < other.asked ? one.asked : other.asked;
  if (rank != other_rank && (context->step - earlier) * context->model->dt < patience)
    return rank > other_rank;
  return one.asked != other.asked ? one.asked < other.asked : one.asker < other.asker;
}

static bool must_wait_for(const DrivingContext *context, const Occupant *occupant, const Trip *trip,
                          Slice links) {
  const Network *network = context->network;
  Booking own = {.asker = occupant->id, .asked = trip->asked};
  for (uint32_t i = 0; i < links.count; i++) {
    uint32_t link = network->related.items[links.first + i];
    Booking theirs = occupancy_booking(context->occupancy, link);
    if (theirs.asker && comes_first(context, theirs, network_lane(network, link)->rank, own,
                                    network_lane(network, trip->cursor.link)->rank))
      return true;
  }
  return false;
}

static bool has_right_of_way(const DrivingContext *context, const Occupant *occupant, const Trip *trip) {
  const Lane *link = network_lane(context->network, trip->cursor.link);
  return !is_any_taken(context, link->foes, link->to) &&
         !must_wait_for(context, occupant, trip, link->foes) &&
         !must_wait_for(context, occupant, trip,
                        twins_to_heed(context->network, occupant, trip->cursor.link));
}

static LineState withdraw(Trip *trip, LineState state) {
  trip->permit = PERMIT_NONE;
  return state;
}

static LineState wait_or_divert(const DrivingContext *context, const Occupant *occupant, double distance,
                                double seconds, uint8_t permit) {
  Trip *trip = &context->trips[occupant->row];
  trip->permit = permit;
  trip->stuck += occupant->speed < standstill && distance < least_horizon;
  if (trip->stuck * context->model->dt <= seconds) return LINE_SHUT;
  uint32_t link = trip->cursor.link;
  route_cursor_divert(context->model, priority_at_junction(context, occupant, context->step), &trip->cursor);
  trip->stuck = 0;
  if (trip->cursor.link == link) return LINE_SHUT;
  trip->asked = trip->signals[0] = trip->signals[1] = 0;
  return withdraw(trip, LINE_SHUT);
}

LineState permits_update(const DrivingContext *context, const Occupant *occupant, VehicleGap leader,
                         double distance) {
  Trip *trip = &context->trips[occupant->row];
  uint32_t link = trip->cursor.link;
  if (distance >= context->network->sight) return LINE_PENDING;
  bool is_held_up =
      leader.occupant && !leader.occupant->is_granted && leader.gap + leader.occupant->length < distance;
  if (link == NO_LANE)
    return is_held_up ? LINE_SHUT : wait_or_divert(context, occupant, distance, wait_for_lane, PERMIT_NONE);
  if (is_held_up) return withdraw(trip, leader.occupant->is_stranded ? LINE_SHUT : LINE_PENDING);
  bool has_leave = trip->permit == PERMIT_GRANTED;
  if (heeds_red(context, occupant, link) &&
      (!has_leave || occupant->speed * occupant->speed < 2 * braking_at_amber * distance))
    return withdraw(trip, LINE_SHUT);
  if (has_leave) return LINE_OPEN;
  if (!trip->asked && distance > permits_horizon(context, occupant)) return LINE_PENDING;
  if (!trip->asked && network_lane(context->network, link)->is_minor &&
      distance > least_horizon + minor_horizon * occupant->speed)
    return LINE_SHUT;
  if (!trip->asked) trip->asked = context->step;
  if (!has_room_beyond(context, occupant, link))
    return wait_or_divert(context, occupant, distance, wait_for_way, PERMIT_NONE);
  if (trip->permit == PERMIT_ASKED && !has_right_of_way(context, occupant, trip))
    return wait_or_divert(context, occupant, distance, wait_for_way, PERMIT_ASKED);
  trip->permit++;
  return LINE_PENDING;
}
