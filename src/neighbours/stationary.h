// Spheres that stay where they are, with a grid and the pairs among them. A new list of pairs then costs only
// what the loose spheres do. A row is stationary until its position, radius or group changes.
#pragma once

#include "neighbours/broad_phase.h"
#include "neighbours/grid.h"

// All zeros has none.
typedef struct {
  Row end;              // they are among the rows before this
  float skin, largest;  // that of their pairs, and their largest radius
  Grid grid;            // the entry of one that has come loose has no radius, and so touches nothing
  Pairs pairs;          // among them
  LIST(Position) place; // by row, like the next three
  LIST(uint32_t) group;
  LIST(Row) entry_of;
  LIST(bool) is_loose;
  RowList loose;   // the rows before `end` that are not stationary
  size_t unpaired; // how many of those `pairs` is rid of
  // A bit for the hash of each cube that is within the grid's reach of one of them.
  LIST(uint64_t) vicinity;
  int cube_bits[3];
  RowList others, visitors; // in the last search: all the loose rows, and those in the vicinity
} Stationary;

void stationary_free(Stationary *stationary);
// The spheres, which begin at row 0, become the stationary ones, unless their radius is over `ordinary`.
// Loose spheres of up to that radius will be quick to pair with them. False, with none taken, if they have
// too many pairs.
bool stationary_fill(Stationary *stationary, const Box *box, Spheres spheres, float ordinary,
                     PairSearch search);
// Whether it is good for this skin, and quick for spheres of this radius.
bool stationary_serves(const Stationary *stationary, float ordinary, float skin);
void stationary_release(Stationary *stationary, Row row);
// Releases the rows from `first` on that have changed, or are no longer owned.
void stationary_review(Stationary *stationary, Spheres spheres, Row first, Row owned);
// As broad_phase_find(), for spheres that begin at row 0 and have been reviewed. Some pairs may be beyond the
// skin.
bool stationary_find_pairs(Stationary *stationary, BroadPhase *phase, Spheres spheres, PairSearch search,
                           Pairs *pairs);

static inline Row stationary_count(const Stationary *stationary) {
  return stationary->end - (Row)stationary->loose.count;
}
