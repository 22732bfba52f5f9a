// Gives patches their values from rasters, whose first row is the northernmost.
#include "features/patches/rasters.h"

#include "formats/raster_file.h"

typedef struct {
  const PatchTiling *tiling;
  double missing;
  double *values; // of the cells from `first` up to `end`
  uint64_t first, end;
} RasterShare;

// In a volume, every layer gets the same.
static void take_row(void *context, uint32_t row, const double *values) {
  const RasterShare *share = context;
  const uint32_t *counts = share->tiling->counts;
  uint64_t in_layer = (uint64_t)counts[0] * counts[1];
  for (uint64_t z = share->first / in_layer; z * in_layer < share->end; z++) {
    uint64_t start = z * in_layer + (uint64_t)(counts[1] - 1 - row) * counts[0];
    for (uint64_t cell = start > share->first ? start : share->first;
         cell < start + counts[0] && cell < share->end; cell++)
      share->values[cell - share->first] =
          isnan(values[cell - start]) ? share->missing : values[cell - start];
  }
}

static bool read_raster(const Model *model, const PatchRaster *raster, RasterShare *share, Error *error) {
  const uint32_t *counts = patch_settings(model)->tiling.counts;
  RasterRequest request = {
      counts[0], counts[1], raster->encoding, !isnan(raster->missing), share ? take_row : NULL, share};
  return raster_file_read(raster->path, &request, error);
}

void patch_rasters_read(World *world, Row first_row, Cell first_cell, Error *error) {
  const PatchSettings *settings = patch_settings(world->model);
  for (size_t i = 0; i < settings->raster_count; i++) {
    const PatchRaster *raster = &settings->rasters[i];
    RasterShare share = {&settings->tiling, raster->missing,
                         (double *)world->agents.variable[raster->field] + first_row, first_cell,
                         (uint64_t)first_cell + (world->agents.table.owned - first_row)};
    if (!read_raster(world->model, raster, &share, error)) return;
  }
}

bool patch_rasters_check(const Model *model, const Comm *comm, Error *error) {
  const PatchSettings *settings = patch_settings(model);
  for (size_t i = 0; comm->rank == 0 && i < settings->raster_count; i++)
    if (!read_raster(model, &settings->rasters[i], NULL, error)) break;
  return comm_agree(comm, error);
}
