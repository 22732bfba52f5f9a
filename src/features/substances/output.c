// The grids of substances, as a snapshot has them. No values are copied until they are loaded.
#include "features/substances/feature.h"
#include "features/substances/substances.h"

// The source is the substances, and the key is the index of one. The slab's cells are moved to the front of
// the block's, none of which they can overtake.
static double *load_cells(const Raster *raster, const Hyperslab *slab) {
  const Hyperslab *own = &raster->own;
  double *values = substances_values(raster->source, raster->key), *next = values;
  for (uint64_t z = 0; z < slab->count[2]; z++)
    for (uint64_t y = 0; y < slab->count[1]; y++) {
      uint64_t layer = slab->first[2] + z * slab->stride[2] - own->first[2],
               line = slab->first[1] + y * slab->stride[1] - own->first[1];
      const double *cells =
          values + (layer * own->count[1] + line) * own->count[0] + (slab->first[0] - own->first[0]);
      for (uint64_t x = 0; x < slab->count[0]; x++) *next++ = cells[x * slab->stride[0]];
    }
  return values;
}

void substances_add_grids(OutputTables *output_tables, const Snapshot *snapshot) {
  const Model *model = snapshot->model;
  const Substances *substances = substances_in(snapshot->world);
  if (!substances_are_taken(snapshot->extract)) return;
  for (size_t i = 0; i < substance_settings(model)->substance_count; i++) {
    const Substance *substance = &substance_settings(model)->substances[i];
    CellBlock block = substances_block(substances, i);
    Raster raster = {.name = substance->name,
                     .dimensions = model->box.dimensions,
                     .origin = model->box.origin,
                     .spacing = substance->spacing,
                     .load = load_cells,
                     .source = substances,
                     .key = i};
    for (int axis = 0; axis < 3; axis++) {
      raster.cells[axis] = substance->cells[axis];
      raster.own.first[axis] = block.first[axis];
      raster.own.count[axis] = block.count[axis];
      raster.own.stride[axis] = 1;
    }
    LIST_PUSH(output_tables->substances, raster);
  }
}
