// Fetches the tiles of a lattice that this rank's agents are in, and samples them.
#include "lattice/window.h"
#include "lattice/sampler.h"
#include <assert.h>

#include <string.h>

Window window_create(const Lattice *lattice) {
  size_t cells = lattice->box->dimensions == 3 ? COPY_LAYER * COPY_SIDE : COPY_LAYER;
  return (Window){lattice, NULL, {.tile_bytes = cells * sizeof(double)}};
}

void window_free(Window *window) {
  wall_window_free(window->walls);
  tile_cache_clear(&window->cache);
}

void window_outdate(Window *window, bool drops_tiles) {
  window->cache.fetched = 0;
  if (drops_tiles) tile_cache_clear(&window->cache);
}

// Wraps or clamps the index of a cell.
static uint32_t cell_on_axis(const Lattice *lattice, int axis, int64_t index) {
  int64_t cells = lattice->cells[axis];
  if (index >= 0 && index < cells) return (uint32_t)index;
  if (cells <= 1) return 0;
  if (lattice->box->periodic[axis]) return (uint32_t)((index % cells + cells) % cells);
  return index < 0 ? 0 : (uint32_t)(cells - 1);
}

// The margin is under half a tile, so an axis has at most TILE_WIDTH + 2 cells to go through.
static void add_tiles_around(Window *window, const int64_t low[3], const int64_t high[3]) {
  const Lattice *lattice = window->lattice;
  uint32_t tiles[3][TILE_WIDTH + 2], counts[3] = {0};
  for (int axis = 0; axis < 3; axis++)
    for (int64_t index = low[axis]; index <= high[axis]; index++) {
      uint32_t tile = cell_on_axis(lattice, axis, index) / TILE_WIDTH;
      if (counts[axis] == 0 || tile != tiles[axis][counts[axis] - 1]) tiles[axis][counts[axis]++] = tile;
    }
  for (uint32_t z = 0; z < counts[2]; z++)
    for (uint32_t y = 0; y < counts[1]; y++)
      for (uint32_t x = 0; x < counts[0]; x++)
        tile_cache_add(&window->cache,
                       tiling_id(&lattice->tiling, (LatticeIndex){{tiles[0][x], tiles[1][y], tiles[2][z]}}));
}

void window_cover(Window *window, const Position *positions, size_t count, double margin) {
  const Lattice *lattice = window->lattice;
  const double rounding = 1e-6;
  int dimensions = lattice->box->dimensions == 3 ? 3 : 2;
  double scale[3], reach[3];
  for (int axis = 0; axis < 3; axis++) {
    scale[axis] = lattice->box->quantum.at[axis] / lattice->spacing.at[axis];
    reach[axis] = margin / lattice->spacing.at[axis] + rounding;
    assert(axis >= dimensions || reach[axis] < TILE_WIDTH / 2.0);
  }
  // Positions are sorted, so most need the tiles that the last did.
  int64_t low[3] = {0}, high[3] = {0}, done_from[3] = {1}, done_until[3] = {0};
  for (size_t row = 0; row < count; row++) {
    bool is_done = true;
    for (int axis = 0; axis < dimensions; axis++) {
      double at = positions[row].at[axis] * scale[axis] + TILE_WIDTH;
      low[axis] = (int64_t)(at - reach[axis]) - TILE_WIDTH;
      high[axis] = (int64_t)(at + reach[axis]) - TILE_WIDTH;
      is_done &= low[axis] >= done_from[axis] && high[axis] <= done_until[axis];
    }
    if (is_done) continue;
    add_tiles_around(window, low, high);
    for (int axis = 0; axis < 3; axis++) {
      int64_t last = (int64_t)lattice->cells[axis] - 1, end = high[axis] | (TILE_WIDTH - 1);
      done_from[axis] = low[axis] < 0 ? low[axis] : low[axis] & -TILE_WIDTH;
      done_until[axis] = high[axis] > last ? high[axis] : end < last ? end : last;
    }
  }
}

typedef struct {
  const Lattice *lattice;
  const double *values;
  const bool *is_cut; // or NULL
} LatticeValues;

static int owner_of_tile(const void *context, uint64_t id) {
  return lattice_owner(((const LatticeValues *)context)->lattice, id);
}

static bool copy_tile(const void *context, uint64_t id, void *memory) {
  const Lattice *lattice = ((const LatticeValues *)context)->lattice;
  const double *values = ((const LatticeValues *)context)->values;
  double *copy = memory;
  CellBlock block = lattice_tile_block(lattice, id);
  const bool *is_cut = ((const LatticeValues *)context)->is_cut;
  size_t corner = lattice_index(lattice, block.first[0], block.first[1], block.first[2]) - 1 -
                  lattice->stride[1] - lattice->stride[2];
  for (size_t z = 0; z < (lattice->stride[2] ? block.count[2] + 2 : 1); z++)
    for (size_t y = 0; y < block.count[1] + 2; y++) {
      size_t first = corner + z * lattice->stride[2] + y * lattice->stride[1];
      double *line =
          memcpy(copy + z * COPY_LAYER + y * COPY_SIDE, values + first, (block.count[0] + 2) * sizeof *copy);
      for (size_t x = 0; is_cut && x < block.count[0] + 2; x++) line[x] = is_cut[first + x] ? NAN : line[x];
    }
  return true;
}

void window_fetch(Window *window, const double *values, Comm *comm) {
  LatticeValues source = {window->lattice, values, window->walls ? window->walls->grid->is_cut : NULL};
  if (window->walls) wall_window_fetch(window->walls, &window->cache, values, comm);
  tile_cache_fetch(&window->cache, (TileSource){&source, owner_of_tile, copy_tile}, comm);
}

static inline Vec point_in_copy(const TilePoints *located, size_t i) {
  return vec(located->at[0][i], located->at[1][i], located->at[2][i]);
}

// Gives the values of the cells around a point, and returns how far it is from the first to the last.
static inline Vec gather_corners(const double *copy, Vec at, bool is_flat, double values[CORNERS]) {
  const ptrdiff_t stride[3] = {1, COPY_SIDE, is_flat ? 0 : COPY_LAYER};
  for (int axis = 0; axis < 3; axis++) {
    int low = at.at[axis] < TILE_WIDTH ? (int)at.at[axis] : TILE_WIDTH;
    at.at[axis] -= low;
    copy += low * stride[axis];
  }
#pragma GCC unroll 8
  for (unsigned corner = 0; corner < CORNERS; corner++) values[corner] = copy[sampler_offset(stride, corner)];
  return at;
}

static inline double interpolate(const double *copy, Vec at, bool is_flat) {
  double values[CORNERS];
  Vec fraction = gather_corners(copy, at, is_flat, values);
  return sampler_interpolate(values, fraction);
}

// Over the width of one cell, which makes it continuous.
static double slope(const Lattice *lattice, const double *copy, Vec at, int axis) {
  bool is_flat = lattice->box->dimensions == 2;
  Vec ahead = at, behind = at;
  ahead.at[axis] += 0.5;
  behind.at[axis] -= 0.5;
  return (interpolate(copy, ahead, is_flat) - interpolate(copy, behind, is_flat)) / lattice->spacing.at[axis];
}

static const FragmentReading *find_fragment(const Window *window, const TilePoints *located,
                                            const Points *points, size_t i) {
  uint64_t tile = (uint64_t)located->tile[i];
  return wall_window_find(window->walls, map_find(&window->cache.slot_of, tile), tile,
                          (uint32_t)located->cell[i], points_get(points, i));
}

// Replaces what could not be interpolated, since a cell that is cut was among those around the point.
static void read_beside_walls(const Window *window, const TilePoints *located, const Points *points,
                              size_t first, double *const out[4]) {
  for (size_t i = 0; i < points->count; i++) {
    bool is_beside = false;
    for (int part = 0; part < 4; part++) is_beside |= out[part] && isnan(out[part][first + i]);
    if (!is_beside) continue;
    const FragmentReading *reading = find_fragment(window, located, points, i);
    for (int part = 0; part < 4; part++)
      if (out[part] && isnan(out[part][first + i]))
        out[part][first + i] = !reading    ? 0
                               : part == 0 ? fragment_reading_at(reading, points_get(points, i))
                                           : reading->gradient.at[part - 1];
  }
}

// A point outside the window has no copy, and zeros around it.
static void find_corners(const Window *window, const TilePoints *located, size_t count, const double **copies,
                         CornerPairs corners) {
  static const double nothing[COPY_LAYER + COPY_SIDE + 2];
  const ptrdiff_t stride[3] = {1, COPY_SIDE, window->lattice->box->dimensions == 2 ? 0 : COPY_LAYER};
  double last = 0;
  const double *copy = NULL;
  for (size_t i = 0; i < count; i++) {
    if (located->tile[i] != last) copy = tile_cache_find(&window->cache, (uint64_t)(last = located->tile[i]));
    copies[i] = copy;
    const double *first = copy ? copy + located->corner[i] : nothing;
    for (unsigned line = 0; line < 4; line++)
      memcpy(corners[line][i], first + sampler_offset(stride, 2 * line), sizeof corners[line][i]);
  }
}

static void sample_batch(const Window *window, const Points *points, size_t first, double *const out[4]) {
  int dimensions = window->lattice->box->dimensions;
  size_t count = points->count;
  TilePoints located;
  CornerPairs corners;
  const double *copies[POINTS_BATCH];
  double values[POINTS_BATCH];
  KERNEL_CALL(window_locate, window->lattice, points, &located);
  find_corners(window, &located, count, copies, corners);
  KERNEL_CALL(window_interpolate, &located, corners, count, values);
  for (size_t i = 0; out[0] && i < count; i++) out[0][first + i] = values[i] <= 0 ? 0 : values[i];
  for (int axis = 0; axis < 3; axis++)
    for (size_t i = 0; out[axis + 1] && i < count; i++)
      out[axis + 1][first + i] = copies[i] && axis < dimensions
                                     ? slope(window->lattice, copies[i], point_in_copy(&located, i), axis)
                                     : 0;
  if (window->walls) read_beside_walls(window, &located, points, first, out);
}

void window_sample(const Window *window, const Points *points, double *const out[4]) {
  for (size_t first = 0; first < points->count; first += POINTS_BATCH) {
    Points batch = points_batch(points, first);
    sample_batch(window, &batch, first, out);
  }
}

static bool is_in_cut_cell(const Window *window, WindowCell cell) {
  const double *copy = window->cache.tiles.items[cell.slot].values;
  if (!copy) return true;
  const size_t stride[3] = {1, COPY_SIDE, window->lattice->box->dimensions == 2 ? 0 : COPY_LAYER};
  for (int axis = 0; axis < 3; axis++)
    copy += (1 + (cell.offset >> TILE_SHIFT * axis & (TILE_WIDTH - 1U))) * stride[axis];
  return isnan(*copy);
}

void window_find_cells(Window *window, const Points *points, WindowCell *cells) {
  TilePoints located;
  KERNEL_CALL(window_locate, window->lattice, points, &located);
  double last = 0;
  uint32_t slot = WINDOW_NO_SLOT;
  for (size_t i = 0; i < points->count; i++) {
    if (located.tile[i] != last) slot = tile_cache_add(&window->cache, (uint64_t)(last = located.tile[i]));
    cells[i] = (WindowCell){slot, (uint16_t)located.cell[i], 0};
  }
  for (size_t i = 0; window->walls && i < points->count; i++) {
    if (!is_in_cut_cell(window, cells[i])) continue;
    const FragmentReading *reading = find_fragment(window, &located, points, i);
    cells[i] = reading ? (WindowCell){cells[i].slot, (uint16_t)fragment_offset(reading->id),
                                      (uint16_t)fragment_number(reading->id)}
                       : (WindowCell){.slot = WINDOW_NO_SLOT};
  }
}
