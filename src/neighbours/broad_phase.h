// Finds the pairs of spheres that nearly touch, by sweep and prune within pencils. A pencil is a column of
// space along x, a few diameters wide, and holds each sphere that reaches into it. So a large sphere costs
// what it covers, and does not slow the search among small ones.
#pragma once

#include "neighbours/pairs.h"

// An axis wound `folds` times round a circle of cells. Empty space then takes no memory, and spheres that
// meet only on the circle are told apart by their distance.
typedef struct {
  uint32_t folds, cells;
  float quanta_per_length, cells_per_quantum;
} FoldedAxis;

// All zeros is ready for use. What it keeps from one search only makes the next quicker.
typedef struct {
  double crowding; // the candidates of an entry, in a pencil of no width
  FoldedAxis y, z;
  double bins;        // along x, across the whole range of a coordinate
  RowList starts;     // of each pencil's lists of entries
  RowList entries;    // rows
  uint64_t compared;  // lanes, in the last search
  LIST(uint32_t) run; // scratch for one pencil
} BroadPhase;

// Adds the rows whose surfaces are within the skin, each pair once. False if that makes too many.
bool broad_phase_find(BroadPhase *phase, const Box *box, Spheres spheres, PairSearch search, Pairs *pairs);
void broad_phase_free(BroadPhase *phase);

// The rest is for the kernels. A pencil's entries are in several lists, which rows take in turn, so that one
// row need not wait for the count of the last.
enum { PENCIL_LISTS = 4 };
// About `wanted` cells across the range of a coordinate, on a circle of no more than `most`.
FoldedAxis folded_axis(const Box *box, int axis, double wanted, double most);
// For each list that a sphere joins, advances its item of `next`, and puts the row there unless `entries`
// is NULL.
KERNEL_DECLARE(void, broad_phase_enter, const BroadPhase *phase, Spheres spheres, float skin, Row *next,
               Row *entries);
KERNEL_DECLARE(bool, broad_phase_sweep, BroadPhase *phase, const Box *box, Spheres spheres, PairSearch search,
               Pairs *pairs);
