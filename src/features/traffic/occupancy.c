// Sorts the vehicles on each lane.
// Vehicles do not pass one another on a lane, so only those that are new to one need sorting.
#include "features/traffic/occupancy.h"

#include "features/traffic/route_cursor.h"

void occupancy_init(Occupancy *occupancy, const Network *network) {
  *occupancy = (Occupancy){.lanes = NEW(LaneOccupancy, network->lanes.count)};
}

void occupancy_free(Occupancy *occupancy) {
  void *lists[] = {occupancy->lanes,           occupancy->occupants.items, occupancy->extras.items,
                   occupancy->bookings.items,  occupancy->entrances.items, occupancy->touched.items,
                   occupancy->newcomers.items, occupancy->spare.items};
  for (size_t i = 0; i < LENGTH(lists); i++) free(lists[i]);
}

static LaneOccupancy *touch(Occupancy *occupancy, uint32_t lane) {
  LIST_PUSH(occupancy->touched, lane);
  return &occupancy->lanes[lane];
}

static void note_waiter(Occupancy *occupancy, const Agents *agents, Row row) {
  const Trip *trip = &vehicle_columns(agents)->trip[row];
  Row *waiter = &occupancy->lanes[trip->cursor.lane].waiter;
  if (!*waiter) {
    LIST_PUSH(occupancy->entrances, trip->cursor.lane);
    touch(occupancy, trip->cursor.lane)->waiter = row + 1;
  }
  uint32_t began = vehicle_columns(agents)->trip[*waiter - 1].began;
  if (trip->began < began || (trip->began == began && agents->table.id[row] < agents->table.id[*waiter - 1]))
    *waiter = row + 1;
}

static void note_tails(Occupancy *occupancy, const Network *network, const Trip *trip, Occupant occupant) {
  for (int i = 0; i < TRAIL_LANES && occupant.offset < occupant.length && trip->trail[i] != NO_LANE; i++) {
    occupant.offset += network_lane(network, trip->trail[i])->length;
    LIST_PUSH(occupancy->extras, occupant);
    touch(occupancy, trip->trail[i])->tail = (uint32_t)occupancy->extras.count;
  }
}

static void note_signal(Occupancy *occupancy, uint32_t lane, Occupant occupant) {
  LaneOccupancy *on_lane = touch(occupancy, lane);
  const Occupant *rival = on_lane->signaller ? &occupancy->extras.items[on_lane->signaller - 1] : NULL;
  if (rival &&
      (rival->offset > occupant.offset || (rival->offset == occupant.offset && rival->id < occupant.id)))
    return;
  LIST_PUSH(occupancy->extras, occupant);
  on_lane->signaller = (uint32_t)occupancy->extras.count;
}

static Booking *booking_of(Occupancy *occupancy, uint32_t link) {
  if (!occupancy->lanes[link].booking) {
    LIST_PUSH(occupancy->bookings, (Booking){0});
    touch(occupancy, link)->booking = (uint32_t)occupancy->bookings.count;
  }
  return &occupancy->bookings.items[occupancy->lanes[link].booking - 1];
}

static void note_permit(Occupancy *occupancy, const Trip *trip, uint64_t id) {
  Booking *booking = booking_of(occupancy, trip->cursor.link);
  if (trip->permit == PERMIT_GRANTED) {
    booking->is_granted = true;
    booking->booked += occupancy_length(trip->length);
  } else if (!booking->asker || trip->asked < booking->asked ||
             (trip->asked == booking->asked && id < booking->asker)) {
    booking->asker = id;
    booking->asked = trip->asked;
  }
}

// Those that have kept their lanes take their old entries.
static void note_vehicle(Occupancy *occupancy, const Network *network, VehicleColumns columns, uint64_t id,
                         Row row) {
  const Trip *trip = &columns.trip[row];
  uint32_t lane = trip->cursor.lane;
  Occupant *occupant = columns.occupant[row] < occupancy->occupants.count
                           ? &occupancy->occupants.items[columns.occupant[row]]
                           : NULL;
  if (!occupant || occupant->id != id || occupant->lane != lane || occupant->offset > trip->offset) {
    LIST_RESIZE(occupancy->newcomers, occupancy->newcomers.count + 1);
    occupant = &occupancy->newcomers.items[occupancy->newcomers.count - 1];
  }
  *occupant = (Occupant){trip->offset,
                         id,
                         trip->speed,
                         trip->length,
                         trip->stride,
                         lane,
                         row,
                         trip->permit == PERMIT_GRANTED,
                         route_cursor_is_stranded(trip->cursor)};
  if (trip->offset < trip->length) note_tails(occupancy, network, trip, *occupant);
  if (trip->signals[0] | trip->signals[1])
    note_signal(occupancy, trip->signals[0] ? lane - 1 : lane + 1, *occupant);
  if (trip->permit != PERMIT_NONE) note_permit(occupancy, trip, id);
  if (lane >= network->first_link) booking_of(occupancy, lane)->booked += occupancy_length(trip->length);
}

static bool is_before(const Occupant *a, const Occupant *b) {
  return a->lane != b->lane ? a->lane < b->lane : a->offset < b->offset;
}

static int by_position(const void *first, const void *second) {
  return is_before(second, first) - is_before(first, second);
}

static void merge_occupants(Occupancy *occupancy) {
  Occupants kept = occupancy->occupants, *fresh = &occupancy->newcomers, *merged = &occupancy->spare;
  if (fresh->count > 1) qsort(fresh->items, fresh->count, sizeof(Occupant), by_position);
  LIST_RESERVE(*merged, kept.count + fresh->count);
  size_t next = 0, count = 0;
  for (size_t i = 0; i < kept.count; i++) {
    if (kept.items[i].row == ROW_NONE) continue;
    while (next < fresh->count && is_before(&fresh->items[next], &kept.items[i]))
      merged->items[count++] = fresh->items[next++];
    merged->items[count++] = kept.items[i];
  }
  while (next < fresh->count) merged->items[count++] = fresh->items[next++];
  merged->count = count;
  occupancy->occupants = *merged;
  occupancy->spare = kept;
}

void occupancy_update(Occupancy *occupancy, const Network *network, Agents *agents) {
  for (size_t i = 0; i < occupancy->touched.count; i++)
    occupancy->lanes[occupancy->touched.items[i]] = (LaneOccupancy){0};
  for (size_t i = 0; i < occupancy->occupants.count; i++) occupancy->occupants.items[i].row = ROW_NONE;
  occupancy->touched.count = occupancy->extras.count = occupancy->bookings.count = 0;
  occupancy->entrances.count = occupancy->newcomers.count = 0;
  const VehicleColumns columns = *vehicle_columns(agents);
  for (Row row = 0; row < agents->table.count; row++) {
    if (columns.trip[row].state == TRIP_DRIVING)
      note_vehicle(occupancy, network, columns, agents->table.id[row], row);
    if (columns.trip[row].state == TRIP_WAITING) note_waiter(occupancy, agents, row);
  }
  merge_occupants(occupancy);
  const Occupant *occupants = occupancy->occupants.items;
  for (uint32_t first = 0, end = 0, count = (uint32_t)occupancy->occupants.count; first < count;
       first = end) {
    for (; end < count && occupants[end].lane == occupants[first].lane; end++)
      columns.occupant[occupants[end].row] = end;
    touch(occupancy, occupants[first].lane)->occupants = (Slice){first, end - first};
  }
}
