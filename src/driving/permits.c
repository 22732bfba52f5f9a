#include "driving/permits.h"

#include "base/random.h"

// In seconds: the wait after which a vehicle gives way to no one who asked later, and the waits after which
// it takes another road, for want of its lane or of room beyond the junction.
static const double patience = 30, wait_for_lane = 20, wait_for_room = 60;
// In seconds: on a minor link, a driver is ready to stop until it is this near.
static const double minor_horizon = 1;
static const double least_horizon = 10, braking_at_amber = 3.5, standstill = 0.1;

double permits_horizon(const Roadway *roadway, const Spot *spot) {
  double speed = spot->speed,
         seconds = roadway_setting(roadway, VEHICLE_SAFETY_TIME, spot->row) + 2 * roadway->model->dt;
  return lesser_of(least_horizon +
                       speed * (seconds + speed / (2 * roadway_setting(roadway, VEHICLE_BRAKING, spot->row))),
                   roadway->network->sight);
}

static uint64_t lot_at_junction(const Roadway *roadway, const Spot *spot, uint32_t step) {
  return random_word(random_key(roadway->model->seed, step, PURPOSE_JUNCTION), spot->id,
                     roadway->trips[spot->row].bearing.turns);
}

static bool heeds_red(const Roadway *roadway, const Spot *spot, uint32_t link) {
  if (network_is_green(roadway->network, link, (roadway->step - 1) * roadway->model->dt)) return false;
  double obedience = roadway_setting(roadway, VEHICLE_OBEYS_LIGHTS, spot->row);
  return obedience == 1 || random_fraction((uint32_t)lot_at_junction(roadway, spot, 0)) < obedience;
}

// No one enters a junction who might have to stop in it.
static bool has_room_beyond(const Roadway *roadway, const Spot *spot, uint32_t link) {
  const Network *network = roadway->network;
  uint32_t lane = network_lane(network, link)->to, own = occupancy_berth(spot->length);
  const Spot *last = occupancy_last(roadway->occupancy, lane);
  double room =
      last ? last->offset - last->length +
                 last->speed * last->speed / (2 * roadway_setting(roadway, VEHICLE_BRAKING, spot->row))
           : greater_of(network_lane(network, lane)->length, own);
  return lesser_of(room, network->sight) >= own + occupancy_booking(roadway->occupancy, link).booked;
}

// One order for all, so that waiting never goes round in a circle.
static bool comes_first(const Roadway *roadway, Booking one, int rank, Booking other, int other_rank) {
  uint32_t earlier = one.asked < other.asked ? one.asked : other.asked;
  if (rank != other_rank && (roadway->step - earlier) * roadway->model->dt < patience)
    return rank > other_rank;
  return one.asked != other.asked ? one.asked < other.asked : one.asker < other.asker;
}

static bool has_right_of_way(const Roadway *roadway, const Spot *spot, const Trip *trip) {
  const Network *network = roadway->network;
  const Lane *link = network_lane(network, trip->bearing.link);
  for (uint32_t i = 0; i < link->foes.count; i++) {
    uint32_t foe = network->related.items[link->foes.first + i];
    Booking theirs = occupancy_booking(roadway->occupancy, foe),
            own = {.asker = spot->id, .asked = trip->asked};
    if (theirs.is_granted || occupancy_last(roadway->occupancy, foe) ||
        (theirs.asker && comes_first(roadway, theirs, network_lane(network, foe)->rank, own, link->rank)))
      return false;
  }
  return true;
}

static LineState withdraw(Trip *trip, LineState state) {
  trip->permit = PERMIT_NONE;
  return state;
}

static LineState wait_or_divert(const Roadway *roadway, const Spot *spot, double distance, double seconds) {
  Trip *trip = &roadway->trips[spot->row];
  trip->stuck += spot->speed < standstill && distance < least_horizon;
  if (trip->stuck * roadway->model->dt > seconds) {
    bearing_divert(roadway->model, lot_at_junction(roadway, spot, roadway->step), &trip->bearing);
    trip->stuck = trip->asked = trip->signals[0] = trip->signals[1] = 0;
  }
  return withdraw(trip, LINE_SHUT);
}

LineState permits_update(const Roadway *roadway, const Spot *spot, Sighting leader, double distance) {
  Trip *trip = &roadway->trips[spot->row];
  uint32_t link = trip->bearing.link;
  if (distance >= roadway->network->sight) return LINE_PENDING;
  bool is_held_up = leader.spot && !leader.spot->is_granted && leader.gap + leader.spot->length < distance;
  if (link == NO_LANE) return is_held_up ? LINE_SHUT : wait_or_divert(roadway, spot, distance, wait_for_lane);
  if (is_held_up) return withdraw(trip, leader.spot->is_stranded ? LINE_SHUT : LINE_PENDING);
  bool has_leave = trip->permit == PERMIT_GRANTED;
  if (heeds_red(roadway, spot, link) &&
      (!has_leave || spot->speed * spot->speed < 2 * braking_at_amber * distance))
    return withdraw(trip, LINE_SHUT);
  if (has_leave) return LINE_OPEN;
  if (!trip->asked && distance > permits_horizon(roadway, spot)) return LINE_PENDING;
  if (!trip->asked && network_lane(roadway->network, link)->is_minor &&
      distance > least_horizon + minor_horizon * spot->speed)
    return LINE_SHUT;
  if (!trip->asked) trip->asked = roadway->step;
  if (!has_room_beyond(roadway, spot, link)) return wait_or_divert(roadway, spot, distance, wait_for_room);
  if (trip->permit == PERMIT_ASKED && !has_right_of_way(roadway, spot, trip)) return LINE_SHUT;
  trip->permit++;
  return LINE_PENDING;
}
