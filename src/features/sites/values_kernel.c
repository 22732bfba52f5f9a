// The vector loop that chooses among the sites that agents have scored.
#include "base/simd_doubles.h"
#include "features/sites/values.h"

// A loop of a fixed `width`, at most 8, since the count cannot be foreseen. Places past the end repeat the
// first.
SIMD size_t pick_among_few(const double *scores, size_t count, size_t width, uint64_t drawn) {
  unsigned beaten = 0;
  for (size_t first = 0; first < width; first += DOUBLES) {
    Doubles some = doubles_load(scores + first);
    unsigned bits = doubles_unequal(some, some);
#pragma GCC unroll 8
    for (size_t i = 0; i < width; i++) bits |= doubles_below(doubles_of(scores[i * (i < count)]), some);
    beaten |= bits << first;
  }
  unsigned least = ~beaten & ((1U << count) - 1);
  return kernel_selected_lanes[least] >> 8 * (drawn * (unsigned)__builtin_popcount(least) >> 32) & 0xff;
}

static size_t pick_among_many(const double *scores, size_t count, uint64_t drawn) {
  double least = INFINITY;
  for (size_t i = 0; i < count; i++) least = lesser_of(scores[i], least);
  uint64_t equals = 0;
  for (size_t i = 0; i < count; i++) equals += scores[i] == least;
  uint64_t skipped = drawn * equals >> 32;
  size_t chosen = 0;
  for (size_t i = 0, seen = 0; i < count; i++) {
    chosen = seen <= skipped ? i : chosen;
    seen += scores[i] == least;
  }
  return chosen;
}

SIMD void pick_each(uint64_t salt, const uint64_t *ids, SiteScores scored, size_t width, double *chosen) {
  for (size_t run = 0; run < scored.count; run++) {
    size_t begin = scored.starts[run], count = scored.starts[run + 1] - begin, lane = scored.lanes[run];
    // Sites come in the order of their ids.
    uint64_t drawn = random_scramble(salt + ids[scored.agents[lane]]) >> 32;
    chosen[lane] =
        scored.sites[begin + (count <= width ? pick_among_few(scored.scores + begin, count, width, drawn)
                                             : pick_among_many(scored.scores + begin, count, drawn))];
  }
}

void KERNEL(site_values_pick_least)(const Sites *sites, const uint64_t *ids, const SiteScores *scored,
                                    double *chosen) {
  if (sites->graph.most_arcs <= 4)
    pick_each(sites->salt, ids, *scored, 4, chosen);
  else if (sites->graph.most_arcs <= 6)
    pick_each(sites->salt, ids, *scored, 6, chosen);
  else
    pick_each(sites->salt, ids, *scored, 8, chosen);
}
