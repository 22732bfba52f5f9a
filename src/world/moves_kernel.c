// The vector loop that turns moves into segments, to be tested against walls.
#include "base/simd.h"
#include "geometry/bounds.h"
#include "world/moves.h"

void KERNEL(moves_measure)(const Box *box, const Position *before, const Position *after, size_t count,
                           double least_reach, Moves *restrict moves) {
  // Lengths are in units of the longest quantum, so that their squares neither overflow nor vanish.
  double unit = greater_of(box->quantum.x, greater_of(box->quantum.y, box->quantum.z));
  int32_t from_middle[3][POINTS_BATCH]; // signed words convert more quickly
  float reaches[POINTS_BATCH];
  for (size_t i = 0; i < points_padded(count); i += LANES) {
    Quads from = simd_load_quads(before + i), to = simd_load_quads(after + i);
    Floats way[3];
    for (int axis = 0; axis < 3; axis++) {
      Words span = to.at[axis] - from.at[axis];
      way[axis] = simd_signed_to_floats(span) * (float)(box->quantum.at[axis] / unit);
      simd_store(from_middle[axis] + i, to.at[axis] ^ 0x80000000U);
    }
    Floats radius = (Floats)to.at[3] * (float)(1 / unit);
    simd_store(reaches + i, (Words)simd_sqrt(simd_dot(way, way) + radius * radius));
  }
  for (int axis = 0; axis < 3; axis++)
    for (size_t i = 0; i < points_padded(count); i++)
      moves->ends[axis][i] = box->origin.at[axis] + (from_middle[axis][i] + 0x1p31) * box->quantum.at[axis];
  // The margins cover the rounding of the lengths and of the ends.
  double margin = least_reach + 1e-15 * (fabs(box->origin.x) + fabs(box->origin.y) + fabs(box->origin.z));
  for (size_t i = 0; i < points_padded(count); i++)
    moves->reaches[i] = reaches[i] * (unit * (1 + 1e-6)) + margin;
}

uint64_t KERNEL(moves_within_reach)(const Moves *moves, const double *distances, double side, size_t count) {
  int32_t within[POINTS_BATCH] = {0};
  for (size_t i = 0; i < points_padded(count); i++)
    within[i] = moves_room(distances[i], side) > moves->reaches[i] ? 0 : -1;
  uint64_t bits = 0;
  for (size_t i = 0; i < POINTS_BATCH; i += LANES)
    bits |= (uint64_t)simd_bits((Ints)simd_load(within + i)) << i;
  return bits & points_mask(count);
}
