// The vector loop that lists the adjacent sites that have certain occupants.
#include "base/simd.h"
#include "features/sites/adjacency.h"

// Looks at `width` lanes, of which those past the last arc stay at home.
SIMD size_t select_some(const Sites *sites, const bool *takes, Row home, SiteArcs arcs, uint32_t width,
                        Row *found) {
  const Row *steps = sites->graph.arc_step + arcs.first;
  uint32_t count = arcs.end - arcs.first;
  Words to = home + (simd_load(steps) & (Words)simd_first(count));
  Row rows[LANES];
  simd_store(rows, to);
  unsigned bits = 0;
#pragma GCC unroll 8
  for (uint32_t lane = 0; lane < width; lane++)
    bits |= (unsigned)takes[sites->occupant_type[rows[lane]]] << lane;
  bits &= simd_first_bits(count);
  simd_store(found, simd_compress(to, bits));
  return (size_t)__builtin_popcount(bits);
}

void KERNEL(adjacency_select)(const Sites *sites, const bool *takes, const Row *homes, const SiteArcs *arcs,
                              size_t count, RowList *found, size_t *ends) {
  Row *items = found->items;
  size_t kept = found->count;
  // Which sites lie by a wall cannot be foreseen, so on a lattice all are taken to have as many arcs.
  uint32_t most = sites->graph.most_arcs, width_of_all = most <= (LANES < 8 ? LANES : 8) ? most : 0;
  for (size_t i = 0; i < count; ends[i++] = kept) {
    SiteArcs left = arcs[i];
    if (width_of_all) {
      kept += select_some(sites, takes, homes[i], left, width_of_all, items + kept);
      continue;
    }
    for (; left.first < left.end; left.first += LANES)
      kept += select_some(sites, takes, homes[i], left,
                          left.end - left.first < LANES ? left.end - left.first : LANES, items + kept);
  }
  found->count = kept;
}
