// The vector loops that filter lists of pairs, and measure how far agents have moved.
#include "base/simd.h"
#include "neighbours/pairs.h"

// The processor does not foresee these loads by itself.
enum { LOOK_AHEAD = 256 };

SIMD void add_lanes(Row *firsts, Row *seconds, size_t *count, Words first, Words second, unsigned lanes) {
  simd_store(firsts + *count, simd_compress(first, lanes));
  simd_store(seconds + *count, simd_compress(second, lanes));
  *count += (size_t)__builtin_popcount(lanes);
}

void KERNEL(pairs_touching)(const Pairs *near, size_t first, size_t end, const Position *positions,
                            const Box *box, Pairs *touching) {
  const Row *firsts = near->first.items, *seconds = near->second.items;
  size_t kept = touching->first.count;
  LIST_RESERVE(touching->first, kept + (end - first) + LANES);
  LIST_RESERVE(touching->second, kept + (end - first) + LANES);
  Row *kept_firsts = touching->first.items, *kept_seconds = touching->second.items;
  Floats quantum[3], resolution = simd_floats(box->resolution);
  for (int axis = 0; axis < 3; axis++) quantum[axis] = simd_floats(box->narrow_quantum[axis]);
  for (size_t i = first; i < end; i += LANES) {
    if (i + 2 * LOOK_AHEAD < near->first.count) {
      __builtin_prefetch(firsts + i + 2 * LOOK_AHEAD);
      __builtin_prefetch(seconds + i + 2 * LOOK_AHEAD);
      for (size_t lane = 0; lane < LANES; lane++)
        __builtin_prefetch(positions + seconds[i + LOOK_AHEAD + lane]);
    }
    Quads a = simd_gather_quads(positions, firsts + i), b = simd_gather_quads(positions, seconds + i);
    Floats d[3], reach = ((Floats)a.at[3] + (Floats)b.at[3]) * (1 - DISTANCE_ROUNDING) - resolution;
    for (int axis = 0; axis < 3; axis++)
      d[axis] = simd_signed_to_floats(b.at[axis] - a.at[axis]) * quantum[axis];
    unsigned bits = simd_below(simd_dot(d, d), reach * simd_abs(reach)) & simd_first_bits(end - i);
    add_lanes(kept_firsts, kept_seconds, &kept, simd_load(firsts + i), simd_load(seconds + i), bits);
  }
  touching->first.count = touching->second.count = kept;
  pairs_pad(touching);
}

size_t KERNEL(pairs_partition)(Pairs *pairs, Row owned) {
  Row *firsts = pairs->first.items, *seconds = pairs->second.items;
  size_t count = pairs->first.count, kept = 0;
  Pairs others = {0};
  for (size_t i = 0; i < count; i += LANES) {
    Words first = simd_load(firsts + i), second = simd_load(seconds + i);
    unsigned all = simd_first_bits(count - i),
             inner = all & simd_ints_below(simd_ints_max((Ints)first, (Ints)second), (Ints)simd_words(owned));
    add_lanes(firsts, seconds, &kept, first, second, inner);
    if (inner == all) continue;
    LIST_RESERVE(others.first, others.first.count + LANES);
    LIST_RESERVE(others.second, others.first.count + LANES);
    add_lanes(others.first.items, others.second.items, &others.first.count, first, second, all & ~inner);
  }
  for (size_t i = 0; i < others.first.count; i++) {
    firsts[kept + i] = others.first.items[i];
    seconds[kept + i] = others.second.items[i];
  }
  pairs_free(&others);
  return kept;
}

void KERNEL(anchors_set)(const RebuildPositions *anchors, const Position *positions) {
  for (Row row = anchors->first; row < anchors->end; row += LANES) {
    Quads position = simd_load_quads(positions + row);
    for (int part = 0; part < 4; part++)
      if (anchors->word[part]) simd_store(anchors->word[part] + (row - anchors->first), position.at[part]);
  }
}

SIMD void take_largest(float *largest, Floats values) {
  // Floats that are not negative are in the order of their bits, and those the compiler can reduce.
  int32_t bits[LANES], most;
  memcpy(bits, &values, sizeof bits);
  memcpy(&most, largest, sizeof most);
  for (int i = 0; i < LANES; i++) most = bits[i] > most ? bits[i] : most;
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
