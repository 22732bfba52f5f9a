// Fetches the tiles of a substance that this rank's agents are in, and samples them.
#include "features/substances/window.h"

#include "partition/sparse_exchange.h"

#include <string.h>

enum { COPY_SIDE = TILE_WIDTH + 2, COPY_LAYER = COPY_SIDE * COPY_SIDE };

static size_t copy_size(const Window *window) {
  return window->lattice->box->dimensions == 3 ? COPY_LAYER * COPY_SIDE : COPY_LAYER;
}

void window_free(Window *window) {
  map_free(&window->slot_of);
  free(window->tiles.items);
  free(window->copies.items);
}

static uint32_t add_tile(Window *window, TileAt tile) {
  uint64_t id = lattice_tile_id(window->lattice, tile);
  uint32_t slot = map_add(&window->slot_of, id, (uint32_t)window->tiles.count);
  if (slot == window->tiles.count) LIST_PUSH(window->tiles, id);
  return slot;
}

// Wraps or clamps the index of a cell.
static uint32_t cell_on_axis(const Lattice *lattice, int axis, int64_t index) {
  int64_t cells = lattice->substance->cells[axis];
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
        add_tile(window, (TileAt){{tiles[0][x], tiles[1][y], tiles[2][z]}});
}

static void choose_tiles(Window *window, const Agents *agents, double margin) {
  const Lattice *lattice = window->lattice;
  const double rounding = 1e-6;
  double scale[3], reach[3];
  for (int axis = 0; axis < 3; axis++) {
    scale[axis] = lattice->box->quantum.at[axis] / lattice->substance->spacing.at[axis];
    reach[axis] = margin / lattice->substance->spacing.at[axis] + rounding;
  }
  // Rows are sorted by place, so most need the tiles that the last did.
  int64_t low[3] = {0}, high[3] = {0}, done_from[3] = {1}, done_until[3] = {0};
  for (Row row = 0; row < agents->table.count; row++) {
    bool is_done = true;
    for (int axis = 0; axis < lattice->box->dimensions; axis++) {
      double at = agents->position[row].at[axis] * scale[axis] + TILE_WIDTH;
      low[axis] = (int64_t)(at - reach[axis]) - TILE_WIDTH;
      high[axis] = (int64_t)(at + reach[axis]) - TILE_WIDTH;
      is_done &= low[axis] >= done_from[axis] && high[axis] <= done_until[axis];
    }
    if (is_done) continue;
    add_tiles_around(window, low, high);
    for (int axis = 0; axis < 3; axis++) {
      int64_t last = (int64_t)lattice->substance->cells[axis] - 1, end = high[axis] | (TILE_WIDTH - 1);
      done_from[axis] = low[axis] < 0 ? low[axis] : low[axis] & -TILE_WIDTH;
      done_until[axis] = high[axis] > last ? high[axis] : end < last ? end : last;
    }
  }
}

static void copy_tile(const Lattice *lattice, uint64_t id, const double *values, double *copy) {
  CellBlock block = lattice_tile_block(lattice, id);
  const double *corner = values + lattice_index(lattice, block.first[0], block.first[1], block.first[2]) - 1 -
                         lattice->stride[1] - lattice->stride[2];
  for (size_t z = 0; z < (lattice->stride[2] ? block.count[2] + 2 : 1); z++)
    for (size_t y = 0; y < block.count[1] + 2; y++)
      memcpy(copy + z * COPY_LAYER + y * COPY_SIDE, corner + z * lattice->stride[2] + y * lattice->stride[1],
             (block.count[0] + 2) * sizeof *copy);
}

static void fetch(Window *window, const double *values, Comm *comm) {
  const Lattice *lattice = window->lattice;
  size_t size = copy_size(window);
  SparseExchange asked = SPARSE_EXCHANGE_OF(uint64_t),
                 answers = {.size = sizeof(uint64_t) + size * sizeof(double)};
  LIST_RESIZE(window->copies, window->tiles.count * size);
  for (; window->filled < window->tiles.count; window->filled++) {
    uint64_t id = window->tiles.items[window->filled];
    double *copy = memset(window->copies.items + window->filled * size, 0, size * sizeof *copy);
    if (lattice_owner(lattice, id) == comm->rank)
      copy_tile(lattice, id, values, copy);
    else
      sparse_send(&asked, lattice_owner(lattice, id), &id);
  }
  if (sparse_exchange_with_flags(&asked, sparse_count(&asked) > 0, comm)) {
    for (size_t i = 0; i < sparse_count(&asked); i++) {
      uint64_t *answer = memset(sparse_extend(&answers, &asked.ranks.items[i], 1), 0, answers.size);
      *answer = *(uint64_t *)sparse_record(&asked, i);
      copy_tile(lattice, *answer, values, (double *)(answer + 1));
    }
    sparse_exchange(&answers, comm);
  }
  for (size_t i = 0; i < sparse_count(&answers); i++) {
    const uint64_t *answer = sparse_record(&answers, i);
    memcpy(window->copies.items + map_find(&window->slot_of, *answer) * size, answer + 1,
           size * sizeof(double));
  }
  sparse_free(&asked);
  sparse_free(&answers);
}

// Whether agents stay within a short way of where they were until the world is rebuilt.
static bool drift_is_bounded(const Window *window, const World *world) {
  bool is_short = world_reach(world) > 0;
  for (int axis = 0; axis < world->box->dimensions; axis++)
    is_short &= world->skin < window->lattice->substance->spacing.at[axis] * (TILE_WIDTH - 1) / 2;
  return is_short;
}

void window_refresh(Window *window, World *world, const double *values, bool changed) {
  bool is_bounded = drift_is_bounded(window, world),
       moved = !is_bounded || window->rebuilds != world->rebuilds;
  if (!moved && !changed) return;
  if (changed) window->filled = 0;
  if (changed && moved) {
    map_free(&window->slot_of);
    window->tiles.count = 0;
  }
  if (!is_bounded) world_catch_up(world, ROW_NONE);
  if (moved) choose_tiles(window, &world->agents, is_bounded ? world->skin : 0);
  window->rebuilds = world->rebuilds;
  fetch(window, values, world->comm);
}

// A point in a tile's copy, in which the centres of cells have whole coordinates.
typedef struct {
  TileAt tile;
  Vec at;
} Spot;

static inline Spot spot_of(const Lattice *lattice, Vec point) {
  Spot spot = {0};
  for (int axis = 0; axis < lattice->box->dimensions; axis++) {
    uint32_t cells = lattice->substance->cells[axis];
    double at = (point.at[axis] - lattice->box->origin.at[axis]) / lattice->substance->spacing.at[axis];
    at = at > 0 ? (at < cells ? at : cells) : 0;
    spot.tile.at[axis] = (at < cells ? (uint32_t)at : cells - 1) / TILE_WIDTH;
    spot.at.at[axis] = at - spot.tile.at[axis] * TILE_WIDTH + 0.5;
  }
  return spot;
}

// The cells around a point.
typedef struct {
  const double *first;
  size_t rise;
  Vec beyond; // the first, from 0 to 1
} Corners;

static inline Corners corners_of(const double *copy, Vec at, bool is_flat) {
  size_t low[3];
  for (int axis = 0; axis < 3; axis++) {
    low[axis] = at.at[axis] < TILE_WIDTH ? (size_t)(int)at.at[axis] : TILE_WIDTH;
    at.at[axis] -= (double)low[axis];
  }
  return (Corners){copy + low[0] + low[1] * COPY_SIDE + low[2] * COPY_LAYER, is_flat ? 0 : COPY_LAYER, at};
}

static double corner_value(Corners corners, unsigned corner) {
  return corners.first[(corner & 1) + (corner >> 1 & 1) * COPY_SIDE + (corner >> 2) * corners.rise];
}

static double corner_weight(Corners corners, unsigned corner) {
  double weight = !isnan(corner_value(corners, corner));
  for (int axis = 0; axis < 3; axis++)
    weight *= corner >> axis & 1 ? corners.beyond.at[axis] : 1 - corners.beyond.at[axis];
  return weight;
}

static double blend_open_cells(Corners corners, double otherwise) {
  double sum = 0, weights = 0;
  for (unsigned corner = 0; corner < 8; corner++) {
    double weight = corner_weight(corners, corner);
    if (weight > 0) sum += weight * corner_value(corners, corner);
    weights += weight;
  }
  return weights > 0 ? sum / weights : otherwise;
}

static inline double blend(double a, double b, double share) {
  return a + share * (b - a);
}

static inline double blend_layer(const double *cell, Vec beyond) {
  return blend(blend(cell[0], cell[1], beyond.x), blend(cell[COPY_SIDE], cell[COPY_SIDE + 1], beyond.x),
               beyond.y);
}

static inline double interpolate(const double *copy, Vec at, bool is_flat, double in_wall) {
  Corners corners = corners_of(copy, at, is_flat);
  double value = blend(blend_layer(corners.first, corners.beyond),
                       blend_layer(corners.first + corners.rise, corners.beyond), corners.beyond.z);
  return isnan(value) ? blend_open_cells(corners, in_wall) : value;
}

static const double *find_copy(const Window *window, uint64_t id) {
  uint32_t slot = map_find(&window->slot_of, id);
  return slot < window->filled ? window->copies.items + slot * copy_size(window) : NULL;
}

// Over the width of one cell, which makes it continuous.
static double slope(const Lattice *lattice, const double *copy, Vec at, int axis, double value) {
  bool is_flat = lattice->box->dimensions == 2;
  Vec ahead = at, behind = at;
  ahead.at[axis] += 0.5;
  behind.at[axis] -= 0.5;
  return (interpolate(copy, ahead, is_flat, value) - interpolate(copy, behind, is_flat, value)) /
         lattice->substance->spacing.at[axis];
}

void window_sample(const Window *window, const Points *points, double *const out[4]) {
  const Lattice *lattice = window->lattice;
  int dimensions = lattice->box->dimensions;
  uint64_t last = 0;
  const double *copy = NULL;
  for (size_t i = 0; i < points->count; i++) {
    Spot spot = spot_of(lattice, points_get(points, i));
    uint64_t id = lattice_tile_id(lattice, spot.tile);
    if (id != last) copy = find_copy(window, last = id);
    double value = copy ? interpolate(copy, spot.at, dimensions == 2, 0) : 0;
    if (out[0]) out[0][i] = value > 0 ? value : 0;
    for (int axis = 0; axis < 3; axis++)
      if (out[axis + 1])
        out[axis + 1][i] = copy && axis < dimensions ? slope(lattice, copy, spot.at, axis, value) : 0;
  }
}

// Of the cells around a spot, the one that is not in a wall and weighs most.
static bool nearest_open_cell(const Window *window, Spot spot, uint32_t cell[3]) {
  const Lattice *lattice = window->lattice;
  const double *copy = find_copy(window, lattice_tile_id(lattice, spot.tile));
  if (!copy) return false;
  Corners corners = corners_of(copy, spot.at, lattice->box->dimensions == 2);
  unsigned best = 0;
  for (unsigned corner = 1; corner < 8; corner++)
    if (corner_weight(corners, corner) > corner_weight(corners, best)) best = corner;
  for (int axis = 0; axis < lattice->box->dimensions; axis++)
    cell[axis] = cell_on_axis(lattice, axis,
                              (int64_t)spot.tile.at[axis] * TILE_WIDTH + (int64_t)spot.at.at[axis] - 1 +
                                  (best >> axis & 1));
  return corner_weight(corners, best) > 0;
}

bool window_find_cell(Window *window, Vec point, Cell *cell) {
  const Lattice *lattice = window->lattice;
  uint32_t at[3] = {0};
  if (lattice->substance->through_walls) {
    for (int axis = 0; axis < lattice->box->dimensions; axis++)
      at[axis] = cell_on_axis(
          lattice, axis,
          (int64_t)((point.at[axis] - lattice->box->origin.at[axis]) / lattice->substance->spacing.at[axis]));
  } else if (!nearest_open_cell(window, spot_of(lattice, point), at)) {
    return false;
  }
  *cell = (Cell){add_tile(window, (TileAt){{at[0] / TILE_WIDTH, at[1] / TILE_WIDTH, at[2] / TILE_WIDTH}}),
                 tile_offset(at[0], at[1], at[2])};
  return true;
}
