// The vector loops that count and list the occupants of adjacent sites.
#include "base/simd.h"
#include "features/sites/adjacency.h"

void KERNEL(adjacency_select)(const Sites *sites, const bool *takes, const Row *homes, size_t count,
                              RowList *found, size_t *ends) {
  const uint32_t *first_arc = sites->graph.first_arc;
  const uint8_t *occupant_type = sites->occupant_type;
  const Row *arc_to = sites->graph.arc_to;
  Row *items = found->items;
  size_t kept = found->count;
  for (size_t i = 0; i < count; ends[i++] = kept)
    for (uint32_t arc = first_arc[homes[i]], end = first_arc[homes[i] + 1]; arc < end; arc += LANES) {
      unsigned bits = 0;
      for (uint32_t lane = end - arc < LANES ? end - arc : LANES; lane-- > 0;)
        bits = 2 * bits + takes[occupant_type[arc_to[arc + lane]]];
      simd_store(items + kept, simd_compress(simd_load(arc_to + arc), bits));
      kept += (size_t)__builtin_popcount(bits);
    }
  found->count = kept;
}
