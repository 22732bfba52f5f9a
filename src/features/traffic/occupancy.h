// The vehicles on each lane, in order, at the start of a step. Drivers see one another only through this, so
// all decide on the old state, while their trips change in place.
#pragma once

#include "features/traffic/trip.h"

// A vehicle as others see it.
typedef struct {
  double offset;
  uint64_t id;
  float speed, length, stride;
  uint32_t lane;
  Row row;
  bool is_granted, is_stranded;
} Occupant;

typedef LIST(Occupant) Occupants;

// Of those that are bound for a link.
typedef struct {
  uint64_t asker; // the one that has asked for longest, or 0
  uint32_t asked;
  uint32_t booked; // the metres that those with leave, and those on the link, will take up beyond it
  bool is_granted;
} Booking;

// All but `occupants` are an index + 1, or 0 for none.
typedef struct {
  Slice occupants;
  uint32_t tail;      // in `extras`: the vehicle whose front has left the lane, and whose rear has not
  uint32_t signaller; // likewise: the foremost of those beside the lane that ask to be let in
  uint32_t booking;   // of a link
  Row waiter;         // of a road's first lane: the vehicle that is next to enter
} LaneOccupancy;

typedef struct {
  LaneOccupancy *lanes;
  Occupants occupants; // by lane, and then from the rear
  Occupants extras;
  LIST(Booking) bookings;
  LIST(uint32_t) entrances; // the lanes that have a waiter
  LIST(uint32_t) touched;
  Occupants newcomers, spare; // scratch
} Occupancy;

void occupancy_init(Occupancy *occupancy, const Network *network);
void occupancy_free(Occupancy *occupancy);
// From the owned vehicles and the ghosts.
void occupancy_update(Occupancy *occupancy, const Network *network, Agents *agents);

// The index of the lane's first spot at or beyond the offset, or else that after its last.
static inline uint32_t occupancy_seek(const Occupancy *occupancy, uint32_t lane, double offset) {
  Slice occupants = occupancy->lanes[lane].occupants;
  if (occupants.count == 0) return occupants.first;
  for (; occupants.count > 1; occupants.count -= occupants.count / 2)
    occupants.first += occupancy->occupants.items[occupants.first + occupants.count / 2 - 1].offset < offset
                           ? occupants.count / 2
                           : 0;
  return occupants.first + (occupancy->occupants.items[occupants.first].offset < offset);
}
// The spot with this index if it is on the lane, or else the lane's tail, or else NULL.
static inline const Occupant *occupancy_from(const Occupancy *occupancy, uint32_t lane, uint32_t index) {
  const LaneOccupancy *on_lane = &occupancy->lanes[lane];
  if (index < on_lane->occupants.first + on_lane->occupants.count) return &occupancy->occupants.items[index];
  return on_lane->tail ? &occupancy->extras.items[on_lane->tail - 1] : NULL;
}
// The rearmost vehicle on the lane, or NULL.
static inline const Occupant *occupancy_last(const Occupancy *occupancy, uint32_t lane) {
  return occupancy_from(occupancy, lane, occupancy->lanes[lane].occupants.first);
}
static inline Booking occupancy_booking(const Occupancy *occupancy, uint32_t link) {
  uint32_t index = occupancy->lanes[link].booking;
  return index ? occupancy->bookings.items[index - 1] : (Booking){0};
}
// With its gap, in whole metres, so that no order changes a sum of them.
static inline uint32_t occupancy_length(float length) {
  return (uint32_t)length + 3;
}
