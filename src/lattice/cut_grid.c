// Cuts a rank's cells and the ghosts beside them, and numbers their fragments.
#include "lattice/cut_grid.h"

#include "lattice/cut_cache.h"

#include <string.h>

// A cell of the arrays, while the faces around it are being measured.
typedef struct {
  CutCell cut;
  bool exists, is_own;
  LatticeIndex cell;
  uint32_t index, second; // in the arrays, of its first fragment and its second
} GridCell;

typedef struct {
  CutFace face;
  uint64_t ids[2];
} KeyedFace;

typedef struct {
  CutGrid *grid;
  GridCell *recent; // the last layer's cells, by index modulo their count
  size_t recent_count;
  LIST(double) further_volumes;
  LIST(KeyedFace) faces;
  CutFaces found;
} GridBuilder;

Bounds cut_grid_box(const Lattice *lattice, LatticeIndex cell) {
  Bounds box = {lattice->box->origin, lattice->box->origin};
  for (int axis = 0; axis < lattice->box->dimensions; axis++) {
    box.low.at[axis] += cell.at[axis] * lattice->spacing.at[axis];
    box.high.at[axis] += (cell.at[axis] + 1) * lattice->spacing.at[axis];
  }
  return box;
}

// Returns along how many axes the index is a ghost's, or more than 3 if it is no cell's.
static int locate_index(const Lattice *lattice, size_t index, LatticeIndex *cell) {
  int outside = 0;
  *cell = (LatticeIndex){0};
  for (int axis = lattice->box->dimensions - 1; axis >= 0; axis--) {
    size_t place = index / lattice->stride[axis], count = lattice->own.count[axis];
    index %= lattice->stride[axis];
    if (place == 0 || place == count + 1) outside += lattice->beside[axis][place > 0] == NO_RANK ? 4 : 1;
    if (place > count + 1) outside += 4;
    cell->at[axis] =
        (uint32_t)((lattice->own.first[axis] + place + lattice->cells[axis] - 1) % lattice->cells[axis]);
  }
  return outside;
}

static uint32_t index_in(const GridCell *cell, uint32_t number) {
  return number == NO_FRAGMENT ? NO_FRAGMENT : number == 0 ? cell->index : cell->second + number - 1;
}

static void add_fragments(GridBuilder *builder, GridCell *cell) {
  CutGrid *grid = builder->grid;
  const CutCell *cut = &cell->cut;
  cell->second = (uint32_t)(grid->lattice->size + builder->further_volumes.count);
  grid->is_cut[cell->index] = !cut_cell_is_whole(cut) || cut->fragments.count == 0;
  for (uint32_t number = 0; number < cut->fragments.count; number++) {
    const CellFragment *fragment = &cut->fragments.items[number];
    if (number == 0)
      grid->volume[cell->index] = fragment->volume;
    else
      LIST_PUSH(builder->further_volumes, fragment->volume);
    if (!grid->is_cut[cell->index]) continue;
    CutFragment entry = {index_in(cell, number), fragment_id(grid->lattice, cell->cell, number),
                         fragment->centre, fragment->inside, cut->leaves.count > 1};
    map_add(&grid->cut_by_index, entry.index + UINT64_C(1), (uint32_t)grid->cut.count);
    if (cell->is_own) map_add(&grid->cut_by_id, entry.id, (uint32_t)grid->cut.count);
    LIST_PUSH(grid->cut, entry);
  }
}

static uint64_t face_key(int axis, uint32_t index) {
  return 3 * (uint64_t)index + (uint64_t)axis + 1;
}

// Files the faces that have been found between two cells, of which one may be beyond the space.
static void keep_faces(GridBuilder *builder, const GridCell *lower, const GridCell *upper) {
  CutGrid *grid = builder->grid;
  const GridCell *cells[] = {lower, upper};
  for (size_t i = 0; i < builder->found.count; i++) {
    KeyedFace keyed = {.face = builder->found.items[i]};
    uint32_t *ends[] = {&keyed.face.lower, &keyed.face.upper};
    bool is_plain = true;
    for (int side = 0; side < 2; side++) {
      if (!cells[side]->exists) continue;
      is_plain &= *ends[side] == 0 && cells[side]->cut.leaves.count == 1;
      keyed.ids[side] = fragment_id(grid->lattice, cells[side]->cell, *ends[side]);
      *ends[side] = index_in(cells[side], *ends[side]);
    }
    if (is_plain) {
      grid->aperture[keyed.face.axis][upper->index] = keyed.face.aperture;
      map_add(&grid->centroid_by_face, face_key(keyed.face.axis, upper->index),
              (uint32_t)grid->centroids.count);
      LIST_PUSH(grid->centroids, keyed.face.centroid);
    } else {
      LIST_PUSH(builder->faces, keyed);
    }
  }
  builder->found.count = 0;
}

static void add_faces(GridBuilder *builder, const GridCell *lower, const GridCell *upper, int axis) {
  CutGrid *grid = builder->grid;
  if (!lower->is_own && !upper->is_own) return;
  if ((lower->exists && lower->cut.fragments.count == 0) ||
      (upper->exists && upper->cut.fragments.count == 0))
    return;
  if (!grid->is_cut[lower->index] && !grid->is_cut[upper->index]) {
    grid->aperture[axis][upper->index] = 1;
    return;
  }
  cut_cache_add_faces(lower->exists ? &lower->cut : NULL, upper->exists ? &upper->cut : NULL, axis,
                      grid->obstacles, &builder->found);
  keep_faces(builder, lower, upper);
}

static void add_cell(GridBuilder *builder, size_t index) {
  CutGrid *grid = builder->grid;
  const Lattice *lattice = grid->lattice;
  GridCell *cell = &builder->recent[index % builder->recent_count];
  int outside = locate_index(lattice, index, &cell->cell);
  cell->index = (uint32_t)index;
  cell->exists = outside <= 1;
  cell->is_own = outside == 0;
  // Few cells need room for many samples, so none keeps it.
  if (cell->cut.samples.count > 1) {
    cut_cell_free(&cell->cut);
    cell->cut = (CutCell){0};
  }
  if (cell->exists) {
    cut_cache_cut(&cell->cut, grid->obstacles, cut_grid_box(lattice, cell->cell));
    add_fragments(builder, cell);
  }
  if (cell->is_own) {
    cut_cache_add_inner_faces(&cell->cut, grid->obstacles, &builder->found);
    keep_faces(builder, cell, cell);
  }
  for (int axis = 0; axis < lattice->box->dimensions; axis++)
    if (index >= lattice->stride[axis])
      add_faces(builder, &builder->recent[(index - lattice->stride[axis]) % builder->recent_count], cell,
                axis);
}

static int by_ids(const void *first, const void *second) {
  const KeyedFace *a = first, *b = second;
  for (int side = 0; side < 2; side++)
    if (a->ids[side] != b->ids[side]) return a->ids[side] < b->ids[side] ? -1 : 1;
  if (a->face.axis != b->face.axis) return a->face.axis - b->face.axis;
  // Along a periodic axis of one cell, two leaves may meet twice.
  double here = a->face.centroid.at[a->face.axis], there = b->face.centroid.at[a->face.axis];
  return (here > there) - (here < there);
}

static void cut_cells(CutGrid *grid) {
  const Lattice *lattice = grid->lattice;
  GridBuilder builder = {grid, .recent_count = lattice->stride[lattice->box->dimensions - 1] + 1};
  builder.recent = NEW(GridCell, builder.recent_count);
  grid->is_cut = NEW(bool, lattice->size);
  for (size_t index = 0; index < lattice->size; index++) add_cell(&builder, index);
  grid->count += builder.further_volumes.count;
  grid->volume = memory_resize(grid->volume, grid->count + MAX_LANES, sizeof(double));
  memset(grid->volume + grid->count, 0, MAX_LANES * sizeof(double));
  for (size_t i = 0; i < builder.further_volumes.count; i++)
    grid->volume[lattice->size + i] = builder.further_volumes.items[i];
  if (builder.faces.count > 0) qsort(builder.faces.items, builder.faces.count, sizeof(KeyedFace), by_ids);
  for (size_t i = 0; i < builder.faces.count; i++) LIST_PUSH(grid->faces, builder.faces.items[i].face);
  for (size_t i = 0; i < builder.recent_count; i++) cut_cell_free(&builder.recent[i].cut);
  free(builder.recent);
  free(builder.further_volumes.items);
  free(builder.faces.items);
  free(builder.found.items);
}

// Collective. Completes `is_cut` for the ghosts at the block's edges. One beyond the space is as the cell
// within.
static void mark_ghosts(CutGrid *grid, const Comm *comm) {
  Lattice *lattice = grid->lattice;
  double *marks = lattice_array(lattice);
  for (size_t i = 0; i < lattice->size; i++) marks[i] = grid->is_cut[i];
  for (int axis = 0; axis < lattice->box->dimensions; axis++) {
    lattice_exchange(lattice, marks, BOTH_COLOURS, axis, comm);
    for (int side = 0; side < 2 && lattice->size > 0; side++) {
      if (lattice->beside[axis][side] != NO_RANK) continue;
      Layer ghosts = lattice_layer(lattice, axis, side, -1);
      LAYER_EACH(ghosts, index)
      marks[index] = marks[side ? index - lattice->stride[axis] : index + lattice->stride[axis]];
    }
  }
  for (size_t i = 0; i < lattice->size; i++) grid->is_cut[i] = marks[i] != 0;
  free(marks);
}

static void open_cells(CutGrid *grid) {
  const Lattice *lattice = grid->lattice;
  BLOCK_EACH(lattice->own) {
    size_t index = lattice_index(lattice, x, y, z);
    grid->volume[index] = 1;
    for (int axis = 0; axis < lattice->box->dimensions; axis++)
      grid->aperture[axis][index] = grid->aperture[axis][index + lattice->stride[axis]] = 1;
  }
}

static void list_tile(CutGrid *grid, uint64_t tile) {
  const Lattice *lattice = grid->lattice;
  CellBlock block = lattice_tile_block(lattice, tile);
  BLOCK_EACH(block) {
    uint32_t index = (uint32_t)lattice_index(lattice, x, y, z);
    uint64_t id = fragment_id(lattice, (LatticeIndex){{x, y, z}}, 0);
    bool is_cut = grid->is_cut && grid->is_cut[index];
    while (index != NO_FRAGMENT && grid->volume[index] > 0) {
      LIST_PUSH(grid->own, index);
      LIST_PUSH(grid->own_ids, id);
      index = is_cut && fragment_number(++id) > 0 ? cut_grid_index(grid, id) : NO_FRAGMENT;
    }
  }
}

static Row find_fragment(const void *grid, uint64_t id) {
  return cut_grid_index(grid, id);
}

static void plan_ghosts(CutGrid *grid, Comm *comm) {
  LIST(GatherRequest) requests = {0};
  for (size_t i = 0; i < grid->cut.count; i++) {
    const CutFragment *fragment = &grid->cut.items[i];
    if (fragment->index >= grid->lattice->size && !cut_grid_is_own(grid, fragment->index))
      LIST_PUSH(requests,
                (GatherRequest){fragment->id, lattice_owner(grid->lattice, fragment_tile(fragment->id)),
                                fragment->index});
  }
  gather_init(&grid->ghosts, requests.items, requests.count, find_fragment, grid, comm);
  free(requests.items);
}

void cut_grid_init(CutGrid *grid, Lattice *lattice, const Obstacles *obstacles, Comm *comm) {
  *grid = (CutGrid){lattice, obstacles, lattice->size, .volume = lattice_array(lattice)};
  for (int axis = 0; axis < lattice->box->dimensions; axis++) grid->aperture[axis] = lattice_array(lattice);
  if (obstacles)
    cut_cells(grid);
  else
    open_cells(grid);
  if (obstacles) mark_ghosts(grid, comm);
  CellBlock tiles = lattice_own_tiles(lattice);
  BLOCK_EACH(tiles) list_tile(grid, tiling_id(&lattice->tiling, (LatticeIndex){{x, y, z}}));
  plan_ghosts(grid, comm);
  cut_grid_exchange(grid, grid->volume, comm);
}

void cut_grid_free(CutGrid *grid) {
  free(grid->volume);
  for (int axis = 0; axis < 3; axis++) free(grid->aperture[axis]);
  free(grid->faces.items);
  free(grid->own.items);
  free(grid->own_ids.items);
  free(grid->is_cut);
  free(grid->cut.items);
  map_free(&grid->cut_by_index);
  map_free(&grid->cut_by_id);
  map_free(&grid->centroid_by_face);
  free(grid->centroids.items);
  gather_free(&grid->ghosts);
}

double *cut_grid_array(const CutGrid *grid) {
  return NEW(double, grid->count + MAX_LANES);
}

void cut_grid_exchange(CutGrid *grid, double *values, const Comm *comm) {
  for (int axis = 0; axis < grid->lattice->box->dimensions; axis++)
    lattice_exchange(grid->lattice, values, BOTH_COLOURS, axis, comm);
  gather_forward(&grid->ghosts, values, values, comm);
}

const CutFragment *cut_grid_fragment(const CutGrid *grid, uint32_t index) {
  if (index < grid->lattice->size && !(grid->is_cut && grid->is_cut[index])) return NULL;
  uint32_t place = map_find(&grid->cut_by_index, index + UINT64_C(1));
  return place == MAP_ABSENT ? NULL : &grid->cut.items[place];
}

uint64_t cut_grid_id(const CutGrid *grid, uint32_t index) {
  if (index >= grid->lattice->size) return cut_grid_fragment(grid, index)->id;
  LatticeIndex cell;
  locate_index(grid->lattice, index, &cell);
  return fragment_id(grid->lattice, cell, 0);
}

uint32_t cut_grid_index(const CutGrid *grid, uint64_t id) {
  if (fragment_number(id) > 0) {
    uint32_t place = map_find(&grid->cut_by_id, id);
    return place == MAP_ABSENT ? NO_FRAGMENT : grid->cut.items[place].index;
  }
  LatticeIndex cell = fragment_cell(grid->lattice, id);
  size_t index = lattice_index(grid->lattice, cell.at[0], cell.at[1], cell.at[2]);
  return grid->volume[index] > 0 ? (uint32_t)index : NO_FRAGMENT;
}

size_t cut_grid_place(const CutGrid *grid, uint64_t id) {
  size_t low = 0;
  for (size_t count = grid->own_ids.count; count > 1; count -= count / 2)
    if (grid->own_ids.items[low + count / 2] <= id) low += count / 2;
  return low;
}

bool cut_grid_is_own(const CutGrid *grid, uint32_t index) {
  LatticeIndex cell;
  if (index < grid->lattice->size) return locate_index(grid->lattice, index, &cell) == 0;
  return index != NO_FRAGMENT && cut_grid_index(grid, cut_grid_id(grid, index)) == index;
}

Vec cut_grid_point(const CutGrid *grid, uint32_t index) {
  const CutFragment *fragment = cut_grid_fragment(grid, index);
  if (fragment) return fragment->inside;
  LatticeIndex cell;
  locate_index(grid->lattice, index, &cell);
  return lattice_centre(grid->lattice, cell.at[0], cell.at[1], cell.at[2]);
}

Vec cut_grid_centroid(const CutGrid *grid, int axis, uint32_t index) {
  uint32_t place = map_find(&grid->centroid_by_face, face_key(axis, index));
  if (place != MAP_ABSENT) return grid->centroids.items[place];
  const Lattice *lattice = grid->lattice;
  LatticeIndex cell;
  bool has_lower = locate_index(lattice, index - lattice->stride[axis], &cell) <= 3;
  if (!has_lower) locate_index(lattice, index, &cell);
  Bounds box = cut_grid_box(lattice, cell);
  Vec centroid = bounds_centre(box);
  centroid.at[axis] = (has_lower ? box.high : box.low).at[axis];
  return centroid;
}

void cut_grid_add_walls(const CutGrid *grid, WallElements *elements) {
  CutCell cell = {0};
  for (size_t i = 0; i < grid->own.count && grid->obstacles; i++) {
    uint64_t id = grid->own_ids.items[i];
    if (fragment_number(id) > 0 || !grid->is_cut[grid->own.items[i]]) continue;
    size_t first = elements->count;
    cut_cell(&cell, grid->obstacles, cut_grid_box(grid->lattice, fragment_cell(grid->lattice, id)));
    cut_cell_add_walls(&cell, grid->obstacles, elements);
    for (size_t k = first; k < elements->count; k++)
      elements->items[k].fragment = grid->own.items[i + elements->items[k].fragment];
  }
  cut_cell_free(&cell);
}
