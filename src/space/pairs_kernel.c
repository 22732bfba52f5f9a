#include "base/simd.h"
#include "space/pairs.h"

void KERNEL(pairs_touching)(const Pairs *near, const Place *places, const Box *box, Pairs *touching) {
  const Row *firsts = near->first.items, *seconds = near->second.items;
  size_t count = near->first.count, kept = 0;
  LIST_RESERVE(touching->first, count + LANES);
  LIST_RESERVE(touching->second, count + LANES);
  Row *kept_firsts = touching->first.items, *kept_seconds = touching->second.items;
  Floats quantum[3];
  for (int axis = 0; axis < 3; axis++) quantum[axis] = simd_floats(box->narrow_quantum[axis]);
  for (size_t i = 0; i < count; i += LANES) {
    Quads a = simd_gather_quads(places, firsts + i), b = simd_gather_quads(places, seconds + i);
    Floats d[3], reach = (Floats)a.at[3] + (Floats)b.at[3];
    for (int axis = 0; axis < 3; axis++)
      d[axis] = simd_signed_to_floats(b.at[axis] - a.at[axis]) * quantum[axis];
    unsigned bits = simd_bits(simd_dot(d, d) < reach * reach);
    if (count - i < LANES) bits &= (1U << (count - i)) - 1;
    simd_store(kept_firsts + kept, simd_compress(simd_load(firsts + i), bits));
    simd_store(kept_seconds + kept, simd_compress(simd_load(seconds + i), bits));
    kept += (size_t)__builtin_popcount(bits);
  }
  touching->first.count = touching->second.count = kept;
  pairs_pad(touching);
}

SIMD float largest_lane(Floats values) {
  float largest = values[0];
  for (int i = 1; i < LANES; i++) largest = values[i] > largest ? values[i] : largest;
  return largest;
}

Drift KERNEL(pairs_drift)(const Place *places, const Place *anchors, Row count, const Box *box) {
  Floats moved = {0}, grown = {0}, radius = {0}, quantum[3];
  for (int axis = 0; axis < 3; axis++) quantum[axis] = simd_floats(box->narrow_quantum[axis]);
  for (Row row = 0; row < count; row += LANES) {
    Quads now = simd_load_quads(places + row), then = simd_load_quads(anchors + row);
    Ints present = simd_first(count - row);
    Floats d[3];
    for (int axis = 0; axis < 3; axis++)
      d[axis] = simd_signed_to_floats(now.at[axis] - then.at[axis]) * quantum[axis];
    moved = simd_max(simd_keep(present, simd_dot(d, d)), moved);
    grown = simd_max(simd_keep(present, (Floats)now.at[3] - (Floats)then.at[3]), grown);
    radius = simd_max(simd_keep(present, (Floats)now.at[3]), radius);
  }
  return (Drift){sqrtf(largest_lane(moved)) + largest_lane(grown), largest_lane(radius)};
}
