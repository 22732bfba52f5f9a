// The patches' variables as grids of a snapshot. Each rank writes some whole layers, or in a plane whole
// lines.
#include "features/patches/feature.h"

#include "partition/sparse_exchange.h"

enum { BATCH_ROWS = 256 };

// A number for each patch: a variable, or one component of it.
typedef struct {
  int field, part;
  double *values; // of this rank's slab
} PatchGrid;

typedef LIST(PatchGrid) PatchGrids;

static PatchGrids list_grids(const Model *model) {
  PatchGrids grids = {0};
  for (int field = FIRST_VARIABLE; (size_t)field < model->fields.count; field++) {
    const Field *about = &model->fields.items[field];
    int parts = about->kind == VALUE_VECTOR ? model->box.dimensions : 1;
    for (int part = 0; about->holders & model->patches && about->access == FIELD_WRITABLE && part < parts;
         part++)
      LIST_PUSH(grids, (PatchGrid){field, part, NULL});
  }
  return grids;
}

// The slices across the last axis are dealt out in order.
static uint64_t first_slice(const PatchTiling *tiling, const Comm *comm, int rank) {
  uint64_t slices = tiling->counts[tiling->box->dimensions - 1];
  return (slices * (uint64_t)rank + (uint64_t)comm->size - 1) / (uint64_t)comm->size;
}

static void fill_grid(const World *world, const PatchGrid *grid, uint64_t first_cell) {
  typedef struct {
    uint64_t cell;
    double value;
  } CellValue;
  const PatchTiling *tiling = &patch_settings(world->model)->tiling;
  uint64_t slices = tiling->counts[tiling->box->dimensions - 1], in_slice = tiling->total / slices;
  SparseExchange foreign = SPARSE_EXCHANGE_OF(CellValue);
  for (Row first = 0; first < world->patches.count; first += BATCH_ROWS) {
    Row rows[BATCH_ROWS], count = 0;
    double values[BATCH_ROWS];
    for (; count < BATCH_ROWS && first + count < world->patches.count; count++) rows[count] = first + count;
    agents_load(&world->agents, world->model, grid->field, grid->part, rows, count, values);
    for (Row i = 0; i < count; i++) {
      uint64_t cell = world->agents.table.id[first + i] - FIRST_PATCH_ID;
      int rank = (int)(cell / in_slice * (uint64_t)world->comm->size / slices);
      if (rank == world->comm->rank)
        grid->values[cell - first_cell] = values[i];
      else
        sparse_send(&foreign, rank, &(CellValue){cell, values[i]});
    }
  }
  sparse_exchange(&foreign, world->comm);
  for (size_t i = 0; i < sparse_count(&foreign); i++) {
    const CellValue *sent = sparse_record(&foreign, i);
    grid->values[sent->cell - first_cell] = sent->value;
  }
  sparse_free(&foreign);
}

// The source is the values of this rank's slab.
static double *load_cells(const Raster *raster, const Hyperslab *slab) {
  const Hyperslab *own = &raster->own;
  double *values = NEW(double, slab_size(slab)), *next = values;
  for (uint64_t z = 0; z < slab->count[2]; z++)
    for (uint64_t y = 0; y < slab->count[1]; y++) {
      uint64_t layer = slab->first[2] + z * slab->stride[2] - own->first[2],
               line = slab->first[1] + y * slab->stride[1] - own->first[1];
      const double *cells =
          (const double *)raster->source + (layer * own->count[1] + line) * own->count[0] + slab->first[0];
      for (uint64_t x = 0; x < slab->count[0]; x++) *next++ = cells[x * slab->stride[0]];
    }
  return values;
}

static Raster empty_raster(const World *world) {
  const PatchTiling *tiling = &patch_settings(world->model)->tiling;
  int last = world->box->dimensions - 1;
  Raster raster = {.dimensions = world->box->dimensions, .origin = world->box->origin, .load = load_cells};
  for (int axis = 0; axis < 3; axis++) {
    raster.cells[axis] = raster.own.count[axis] = tiling->counts[axis];
    raster.spacing.at[axis] = tiling->size;
    raster.own.stride[axis] = 1;
  }
  raster.own.first[last] = first_slice(tiling, world->comm, world->comm->rank);
  raster.own.count[last] = first_slice(tiling, world->comm, world->comm->rank + 1) - raster.own.first[last];
  return raster;
}

void patches_add_grids(OutputTables *output_tables, const Snapshot *snapshot) {
  const Model *model = snapshot->model;
  if (!extract_takes(snapshot->extract, "patches", snapshot->extract->takes_space)) return;
  Raster raster = empty_raster(snapshot->world);
  PatchGrids grids = list_grids(model);
  for (PatchGrid *grid = grids.items; grid && grid < grids.items + grids.count; grid++) {
    const Field *field = &model->fields.items[grid->field];
    raster.source = grid->values = ARENA_NEW(&output_tables->arena, double, slab_size(&raster.own));
    fill_grid(snapshot->world, grid,
              (raster.own.first[2] * raster.cells[1] + raster.own.first[1]) * raster.cells[0]);
    raster.name =
        field->kind != VALUE_VECTOR
            ? field->name
            : arena_adopt(&output_tables->arena, memory_printf("%s.%c", field->name, "xyz"[grid->part]));
    raster.category = field->kind == VALUE_CATEGORY ? field->category : NULL;
    LIST_PUSH(output_tables->patches, raster);
  }
  free(grids.items);
}
