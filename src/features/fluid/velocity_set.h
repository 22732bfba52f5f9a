// The directions of the lattices D2Q9 and D3Q19, and where a cell's populations are kept.
#pragma once

#include "base/kernel.h"
#include "base/vector.h"

#include <stddef.h>

enum { DIRECTIONS_2D = 9, DIRECTIONS_3D = 19 };

// In cells: how far ahead of a step memory is asked for. The table of sources has room for the first.
enum { NEAR_AHEAD = 64, FAR_AHEAD = 1024 };

// Rest, and then pairs of opposites. Those of two dimensions come first.
static const int DIRECTION[DIRECTIONS_3D][3] = {{0, 0, 0},  {1, 0, 0},   {-1, 0, 0},  {0, 1, 0},  {0, -1, 0},
                                                {1, 1, 0},  {-1, -1, 0}, {1, -1, 0},  {-1, 1, 0}, {0, 0, 1},
                                                {0, 0, -1}, {1, 0, 1},   {-1, 0, -1}, {1, 0, -1}, {-1, 0, 1},
                                                {0, 1, 1},  {0, -1, -1}, {0, 1, -1},  {0, -1, 1}};

static inline int step_squared(const int step[3]) {
  return step[0] * step[0] + step[1] * step[1] + step[2] * step[2];
}
static inline int direction_count(int dimensions) {
  return dimensions == 3 ? DIRECTIONS_3D : DIRECTIONS_2D;
}
static inline int direction_opposite(int direction) {
  return direction == 0 ? 0 : direction % 2 ? direction + 1 : direction - 1;
}
static inline Vec direction_vector(int direction) {
  return vec(DIRECTION[direction][0], DIRECTION[direction][1], DIRECTION[direction][2]);
}
static inline double direction_weight(int dimensions, int direction) {
  int squared = step_squared(DIRECTION[direction]);
  if (squared == 2) return 1.0 / 36;
  return dimensions == 3 ? (squared ? 1.0 / 18 : 1.0 / 3) : (squared ? 1.0 / 9 : 4.0 / 9);
}

// Cells are kept in groups of MAX_LANES, each with one direction after another, so that a step reads and
// writes a few streams of memory and not nineteen.
static inline uint32_t population_slot(int directions, uint32_t cell, int direction) {
  return (cell / MAX_LANES * (uint32_t)directions + (uint32_t)direction) * MAX_LANES + cell % MAX_LANES;
}
static inline uint32_t population_cell(int directions, uint32_t slot) {
  return slot / ((uint32_t)directions * MAX_LANES) * MAX_LANES + slot % MAX_LANES;
}
