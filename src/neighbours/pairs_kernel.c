// The vector loops that measure how far agents have moved.
#include "base/simd.h"
#include "neighbours/pairs.h"

void KERNEL(anchors_set)(const RebuildPositions *anchors, const Position *positions) {
  for (Row row = anchors->first; row < anchors->end; row += LANES) {
    Quads position = simd_load_quads(positions + row);
    for (int part = 0; part < 4; part++)
      if (anchors->word[part]) simd_store(anchors->word[part] + (row - anchors->first), position.at[part]);
  }
}

SIMD void take_largest(float *largest, Floats values) {
  // Floats that are not negative are in the order of their bits, and those the compiler can reduce.
  int32_t most;
  memcpy(&most, largest, sizeof most);
  most = simd_largest((Ints)values, most);
  memcpy(largest, &most, sizeof most);
}

void KERNEL(anchors_drift)(const RebuildPositions *anchors, const Position *positions, Row first, Row end,
                           const Box *box, Drift *drift) {
  Floats moved = {0}, grown = {0}, radius = {0}, quantum[3];
  for (int axis = 0; axis < 3; axis++) quantum[axis] = simd_floats(box->narrow_quantum[axis]);
  // The next call is likely to be for as many rows again.
  Row ahead = end - first < anchors->end - end ? end - first : anchors->end - end;
  for (Row row = first; row < end; row += LANES) {
    Quads now = simd_load_quads(positions + row), then = now;
    for (int part = 0; part < 4; part++) {
      if (!anchors->word[part]) continue;
      __builtin_prefetch(anchors->word[part] + (row - anchors->first) + ahead);
      then.at[part] = simd_load(anchors->word[part] + (row - anchors->first));
    }
    Ints present = simd_first(end - row);
    Floats d[3];
    for (int axis = 0; axis < 3; axis++)
      d[axis] = simd_signed_to_floats(now.at[axis] - then.at[axis]) * quantum[axis];
    moved = simd_max(simd_keep(present, simd_dot(d, d)), moved);
    grown = simd_max(simd_keep(present, (Floats)now.at[3] - (Floats)then.at[3]), grown);
    radius = simd_max(simd_keep(present, (Floats)now.at[3]), radius);
  }
  take_largest(&drift->moved_squared, moved);
  take_largest(&drift->grown, grown);
  take_largest(&drift->largest_radius, radius);
}
