// Groups the cells at walls into patches, and returns to each the mass that it has lost.
#include "features/fluid/leaks.h"

#define NO_PATCH UINT32_MAX

// Gives the seed's patch to all that open links join to it within the tile. Returns how many have it.
static size_t fill_patch(WallPatches *patches, const FluidLinks *links, const FluidTile *tile,
                         const uint32_t *wall_cell_of, uint32_t seed) {
  uint32_t found[TILE_LAYER * TILE_WIDTH] = {seed};
  size_t count = 1;
  for (size_t next = 0; next < count; next++)
    for (int direction = 1; direction < links->directions; direction++) {
      uint32_t source = links->sources[population_slot(links->directions,
                                                       patches->cells.items[found[next]].cell, direction)],
               cell = population_cell(links->directions, source);
      if (source >= links->first_link_slot || cell - tile->first_cell >= tile->cells ||
          wall_cell_of[cell] == 0)
        continue;
      WallCell *other = &patches->cells.items[wall_cell_of[cell] - 1];
      if (other->patch != NO_PATCH) continue;
      other->patch = patches->cells.items[seed].patch;
      found[count++] = wall_cell_of[cell] - 1;
    }
  return count;
}

void leaks_plan(WallPatches *patches, const FluidDomain *domain, const FluidLinks *links) {
  *patches = (WallPatches){0};
  uint32_t *wall_cell_of = NEW(uint32_t, domain->own_cells); // counted from 1
  for (uint32_t i = 0; i < links->cut.count; i++) {
    uint32_t cell = links->cut.items[i].cell;
    if (wall_cell_of[cell] == 0) LIST_PUSH(patches->cells, (WallCell){cell, NO_PATCH, 0});
    wall_cell_of[cell] = (uint32_t)patches->cells.count;
    patches->cells.items[patches->cells.count - 1].end_link = i + 1;
  }
  patches->shares = NEW(float, patches->cells.count);
  for (uint32_t i = 0, row = 0; i < patches->cells.count; i++) {
    WallCell *seed = &patches->cells.items[i];
    if (seed->patch != NO_PATCH) continue;
    while (seed->cell >= domain->own.items[row]->first_cell + domain->own.items[row]->cells) row++;
    seed->patch = (uint32_t)patches->count++;
    patches->shares[seed->patch] =
        1 / (float)fill_patch(patches, links, domain->own.items[row], wall_cell_of, i);
  }
  patches->end_of_tile = NEW(uint32_t, domain->own.count);
  for (uint32_t row = 0, end = 0; row < domain->own.count; row++) {
    const FluidTile *tile = domain->own.items[row];
    while (end < patches->cells.count && patches->cells.items[end].cell < tile->first_cell + tile->cells)
      end++;
    patches->end_of_tile[row] = end;
  }
  patches->sums = NEW(float, patches->count);
  free(wall_cell_of);
}

void leaks_free(WallPatches *patches) {
  free(patches->cells.items);
  free(patches->end_of_tile);
  free(patches->sums);
  free(patches->shares);
}

void leaks_return(const WallPatches *patches, size_t first, size_t end, const float *lost, float *returned) {
  const WallCell *cells = patches->cells.items;
  uint32_t link = first > 0 ? cells[first - 1].end_link : 0;
  // Mostly a tile has one patch, so these runs are long.
  for (size_t i = first; i < end;) {
    uint32_t patch = cells[i].patch;
    while (++i < end && cells[i].patch == patch) continue;
    float sums[4] = {0};
    for (; link + 4 <= cells[i - 1].end_link; link += 4)
      for (uint32_t k = 0; k < 4; k++) sums[k] += lost[link + k];
    for (; link < cells[i - 1].end_link; link++) sums[0] += lost[link];
    patches->sums[patch] += (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }
  for (size_t i = first; i < end; i++)
    returned[cells[i].cell] = patches->sums[cells[i].patch] * patches->shares[cells[i].patch];
  for (size_t i = first; i < end; i++) patches->sums[cells[i].patch] = 0;
}
