// The vector loops that pack pairs into pages, and find those of a page that touch.
#include "base/simd.h"
#include "neighbours/packed_pairs.h"

// In pairs. The processor does not foresee these loads by itself.
enum { LOOK_AHEAD = 256, UNPACKED_AHEAD = 64, RING = 2 * UNPACKED_AHEAD };
enum { SEGMENT_ROWS = 1 << SEGMENT_BITS, MOST_PASSES = 6, PROBES = 16, FETCH_EVERY = 4 };

// The page that an item of `filling` stands for, with room for a whole vector and for the padding.
SIMD PairPage *page_to_fill(PackedPairs *list, size_t which, uint32_t capacity) {
  uint32_t filling = list->filling.items[which];
  if (filling == 0 || list->pages.items[filling - 1].count > capacity - 2 * MAX_LANES)
    packed_pairs_add_page(list, which);
  return &list->pages.items[list->filling.items[which] - 1];
}

SIMD void add_wide(PackedPairs *list, PairPageKind kind, Words first, Words second, unsigned lanes) {
  if (!lanes) return;
  PairPage *page = page_to_fill(list, kind, PAGE_WORDS / 2);
  uint32_t *end = packed_pairs_words(list, page) + page->count;
  simd_store(end, simd_compress(first, lanes));
  simd_store(end + PAGE_WORDS / 2, simd_compress(second, lanes));
  page->count += (uint32_t)__builtin_popcount(lanes);
}

SIMD unsigned without_ghosts(Words first, Words second, Row owned) {
  return simd_ints_below(simd_ints_max((Ints)first, (Ints)second), (Ints)simd_words(owned));
}

// Packs the pairs that suit the narrow pages of one segment. Moves the others to the front, and returns how
// many they are.
SIMD size_t take_narrow(PackedPairs *list, Row segment, Row *firsts, Row *seconds, size_t count) {
  const Row owned = list->owned, base = segment << SEGMENT_BITS;
  size_t left = 0;
  for (size_t i = 0; i < count;) {
    PairPage *page = page_to_fill(list, PAGE_NARROW + segment, PAGE_WORDS);
    uint32_t *words = packed_pairs_words(list, page), filled = page->count;
    for (; i < count && filled <= PAGE_WORDS - 2 * MAX_LANES; i += LANES) {
      Words first = simd_load(firsts + i), second = simd_load(seconds + i), offset = first - base,
            apart = second - first;
      unsigned all = simd_first_bits(count - i),
               narrow = all & without_ghosts(first, second, owned) &
                        ~simd_unequal((offset | (apart + SEGMENT_ROWS / 2)) >> SEGMENT_BITS, (Words){0});
      __builtin_prefetch(words + filled + LOOK_AHEAD, 1);
      simd_store(words + filled, simd_compress(apart << SEGMENT_BITS | offset, narrow));
      simd_store(firsts + left, simd_compress(first, all & ~narrow));
      simd_store(seconds + left, simd_compress(second, all & ~narrow));
      filled += (uint32_t)__builtin_popcount(narrow);
      left += (size_t)__builtin_popcount(all & ~narrow);
    }
    page->count = filled;
  }
  return left;
}

// Pairs that were found together lie in a few segments. Those of any others are too few to be worth a pass.
void KERNEL(packed_pairs_take)(PackedPairs *list, Pairs *pairs) {
  pairs_pad(pairs);
  Row *firsts = pairs->first.items, *seconds = pairs->second.items;
  size_t count = pairs->first.count;
  for (size_t probe = 0, passes = 0; probe < count && passes < MOST_PASSES; probe += count / PROBES + 1) {
    Row first = firsts[probe], second = seconds[probe];
    if (first >= list->owned || second >= list->owned || second - first + SEGMENT_ROWS / 2 >= SEGMENT_ROWS)
      continue;
    count = take_narrow(list, first >> SEGMENT_BITS, firsts, seconds, count);
    passes++;
    probe = 0;
  }
  for (size_t i = 0; i < count; i += LANES) {
    Words first = simd_load(firsts + i), second = simd_load(seconds + i);
    unsigned all = simd_first_bits(count - i), inner = all & without_ghosts(first, second, list->owned);
    add_wide(list, PAGE_WIDE, first, second, inner);
    add_wide(list, PAGE_BORDER, first, second, all & ~inner);
  }
  list->count += pairs->first.count;
  pairs->first.count = pairs->second.count = 0;
}

// The pairs that are about to be tested.
typedef struct {
  _Alignas(Words) Row firsts[RING], seconds[RING];
} Ring;

SIMD void unpack(const uint32_t *words, PairPage page, size_t at, Ring *ring) {
  Words first = simd_load(words + at), second;
  if (page.kind == PAGE_NARROW) {
    Words apart = (Words)((Ints)first >> SEGMENT_BITS);
    first = page.base + first % SEGMENT_ROWS;
    second = first + apart;
  } else {
    second = simd_load(words + at + PAGE_WORDS / 2);
  }
  simd_store(ring->firsts + at % RING, first);
  simd_store(ring->seconds + at % RING, second);
}

// A line of the cache is in many pairs, so some of them are enough to fetch it.
SIMD void fetch_agents(const uint32_t *words, PairPage page, const Position *positions) {
  __builtin_prefetch(words + LOOK_AHEAD);
  if (page.kind == PAGE_NARROW)
    for (size_t lane = 0; lane < LANES; lane += FETCH_EVERY)
      __builtin_prefetch(positions + page.base + words[lane] % SEGMENT_ROWS);
  else
    for (size_t lane = 0; lane < LANES; lane++) __builtin_prefetch(positions + words[lane + PAGE_WORDS / 2]);
}

void KERNEL(packed_pairs_touching)(const PackedPairs *list, size_t index, const Position *positions,
                                   const Box *box, Pairs *touching) {
  const PairPage page = list->pages.items[index],
                 next = index + 1 < list->pages.count ? list->pages.items[index + 1] : (PairPage){0};
  const uint32_t *words = packed_pairs_words(list, &page), *next_words = packed_pairs_words(list, &next);
  size_t kept = touching->first.count, end = (page.count + LANES - 1) / LANES * LANES;
  LIST_RESERVE(touching->first, kept + end + LANES);
  LIST_RESERVE(touching->second, kept + end + LANES);
  Row *kept_firsts = touching->first.items, *kept_seconds = touching->second.items;
  Floats quantum[3], resolution = simd_floats(box->resolution);
  for (int axis = 0; axis < 3; axis++) quantum[axis] = simd_floats(box->narrow_quantum[axis]);
  Ring ring;
  for (size_t i = 0; i < end && i < UNPACKED_AHEAD; i += LANES) unpack(words, page, i, &ring);
  for (size_t i = 0; i < end; i += LANES) {
    if (i + UNPACKED_AHEAD < end) unpack(words, page, i + UNPACKED_AHEAD, &ring);
    if (i + LOOK_AHEAD < end)
      fetch_agents(words + i + LOOK_AHEAD, page, positions);
    else if (i + LOOK_AHEAD < end + next.count)
      fetch_agents(next_words + (i + LOOK_AHEAD - end), next, positions);
    const Row *firsts = ring.firsts + i % RING, *seconds = ring.seconds + i % RING;
    Quads a = simd_gather_quads(positions, firsts), b = simd_gather_quads(positions, seconds);
    Floats d[3], reach = ((Floats)a.at[3] + (Floats)b.at[3]) * (1 - DISTANCE_ROUNDING) - resolution;
    for (int axis = 0; axis < 3; axis++)
      d[axis] = simd_signed_to_floats(b.at[axis] - a.at[axis]) * quantum[axis];
    unsigned lanes = simd_below(simd_dot(d, d), reach * simd_abs(reach)) & simd_first_bits(page.count - i);
    simd_store(kept_firsts + kept, simd_compress(simd_load(firsts), lanes));
    simd_store(kept_seconds + kept, simd_compress(simd_load(seconds), lanes));
    kept += (size_t)__builtin_popcount(lanes);
  }
  touching->first.count = touching->second.count = kept;
  pairs_pad(touching);
}
