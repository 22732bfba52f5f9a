#include "io/matter_sheets.h"

#include "space/bonds.h"

// The source is the substances, and the key is the index of one. The slab's cells are moved to the front of
// the block's, none of which they can overtake.
static double *load_cells(const Raster *raster, const Slab *slab) {
  const Slab *own = &raster->own;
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

void matter_add_substances(Sheets *sheets, const Substances *substances, const Model *model) {
  for (size_t i = 0; i < model->matter.substance_count; i++) {
    const Substance *substance = &model->matter.substances[i];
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
    LIST_PUSH(sheets->substances, raster);
  }
}

void matter_add_bonds(Sheets *sheets, const Agents *agents, const Row *rows, Row count, const Model *model) {
  for (size_t k = 0; k < model->matter.bond_kind_count; k++) {
    const BondKind *kind = &model->matter.bond_kinds[k];
    LIST(uint64_t) firsts = {0}, seconds = {0};
    for (Row i = 0; i < count; i++) {
      Row row = rows ? rows[i] : i;
      const uint64_t *partners = bonds_of(agents, model, k, row);
      for (uint32_t slot = 0; slot < kind->most && partners[slot]; slot++) {
        if (partners[slot] < agents->table.id[row]) continue;
        LIST_PUSH(firsts, agents->table.id[row]);
        LIST_PUSH(seconds, partners[slot]);
      }
    }
    Sheet *sheet =
        sheets_add(sheets, arena_adopt(&sheets->arena, memory_printf("bonds/%s", kind->name)), firsts.count);
    sheet_add_array(sheet, "first", HDF5_U64, 0, arena_adopt(&sheets->arena, firsts.items));
    sheet_add_array(sheet, "second", HDF5_U64, 0, arena_adopt(&sheets->arena, seconds.items));
  }
}
