// Finds the slopes of the fragments near walls, sends them to the ranks that read them, and locates points.
#include "lattice/wall_window.h"

#include "partition/sparse_exchange.h"

enum { MOST_CELL_BYTES = 64 << 20 };

// One end of a face in the grid's list.
typedef struct {
  uint64_t id;
  size_t face;
  int side; // of the fragment, on which the face lies
} ListedEnd;

typedef LIST(ListedEnd) ListedEnds;

static int by_fragment(const void *first, const void *second) {
  const ListedEnd *a = first, *b = second;
  if (a->id != b->id) return a->id < b->id ? -1 : 1;
  return a->side != b->side ? a->side - b->side : (a->face > b->face) - (a->face < b->face);
}

static ListedEnds list_ends(const CutGrid *grid) {
  ListedEnds ends = {0};
  for (size_t i = 0; i < grid->faces.count; i++) {
    const uint32_t indices[] = {grid->faces.items[i].upper, grid->faces.items[i].lower};
    for (int side = 0; side < 2 && indices[0] != NO_FRAGMENT && indices[1] != NO_FRAGMENT; side++)
      if (cut_grid_is_own(grid, indices[side]))
        LIST_PUSH(ends, (ListedEnd){cut_grid_id(grid, indices[side]), i, side});
  }
  if (ends.count > 0) qsort(ends.items, ends.count, sizeof(ListedEnd), by_fragment);
  return ends;
}

static bool is_near_wall(const CutGrid *grid, uint32_t index) {
  const size_t *stride = grid->lattice->stride;
  if (index >= grid->lattice->size) return true;
  const bool *first = grid->is_cut + (index - 1 - stride[1] - stride[2]);
  bool is_near = false;
  for (size_t z = 0; z < 3; z++)
    for (size_t y = 0; y < 3; y++)
      for (size_t x = 0; x < 3; x++) is_near |= first[x + y * stride[1] + z * stride[2]];
  return is_near;
}

static void add_term(WallWindow *window, CutFace face, int side, Vec *apertures) {
  double length = face.distance * window->grid->lattice->spacing.at[face.axis];
  LIST_PUSH(window->terms,
            (SlopeTerm){side ? face.upper : face.lower, face.axis, (2 * side - 1) * face.aperture / length});
  apertures->at[face.axis] += face.aperture;
}

// Along each axis the slope is the mean of those across the faces, weighted by their apertures.
static void add_stencil(WallWindow *window, SlopeStencil stencil, const ListedEnds *ends, size_t *next_end) {
  const CutGrid *grid = window->grid;
  const Lattice *lattice = grid->lattice;
  Vec apertures = {0};
  for (int axis = 0; axis < lattice->box->dimensions && stencil.index < lattice->size; axis++)
    for (int side = 0; side < 2; side++) {
      uint32_t upper = stencil.index + (side ? (uint32_t)lattice->stride[axis] : 0);
      CutFace face = {upper - (uint32_t)lattice->stride[axis], upper, axis, grid->aperture[axis][upper],
                      .distance = 1};
      if (face.aperture > 0 && grid->volume[side ? face.upper : face.lower] > 0)
        add_term(window, face, side, &apertures);
    }
  for (; *next_end < ends->count && ends->items[*next_end].id == stencil.id; ++*next_end)
    add_term(window, grid->faces.items[ends->items[*next_end].face], ends->items[*next_end].side, &apertures);
  for (size_t i = stencil.first_term; i < window->terms.count; i++)
    window->terms.items[i].weight /= apertures.at[window->terms.items[i].axis];
  stencil.term_count = (uint32_t)window->terms.count - stencil.first_term;
  LIST_PUSH(window->stencils, stencil);
}

WallWindow *wall_window_create(const CutGrid *grid, unsigned held_faces) {
  WallWindow *window = NEW(WallWindow, 1);
  *window = (WallWindow){grid, .held_faces = held_faces};
  ListedEnds ends = list_ends(grid);
  for (size_t i = 0, next_end = 0; i < grid->own.count; i++)
    if (is_near_wall(grid, grid->own.items[i]))
      add_stencil(window,
                  (SlopeStencil){grid->own_ids.items[i], grid->own.items[i],
                                 .first_term = (uint32_t)window->terms.count},
                  &ends, &next_end);
  free(ends.items);
  return window;
}

static void forget_cells(WallWindow *window) {
  for (size_t i = 0; i < window->cells.count; i++) cut_cell_free(&window->cells.items[i]);
  map_free(&window->cell_of);
  window->cell_of = (Map){0};
  window->cells.count = window->cell_bytes = 0;
}

void wall_window_free(WallWindow *window) {
  if (!window) return;
  forget_cells(window);
  free(window->cells.items);
  free(window->stencils.items);
  free(window->terms.items);
  free(window->readings.items);
  free(window->ranges.items);
  free(window);
}

static bool is_beside_held_face(const WallWindow *window, LatticeIndex cell) {
  bool is_beside = false;
  for (int axis = 0; axis < 3; axis++)
    is_beside |=
        (cell.at[axis] == 0 && window->held_faces >> 2 * axis & 1) ||
        (cell.at[axis] + 1 == window->grid->lattice->cells[axis] && window->held_faces >> 2 * axis & 2);
  return is_beside;
}

// `corner` is the first cell of its tile.
static FragmentReading read_fragment(const WallWindow *window, const SlopeStencil *stencil,
                                     LatticeIndex corner, const double *values) {
  LatticeIndex cell = corner;
  for (int axis = 0; axis < 3; axis++)
    cell.at[axis] += fragment_offset(stencil->id) >> TILE_SHIFT * axis & (TILE_WIDTH - 1);
  double value = values[stencil->index];
  Vec centre = lattice_centre(window->grid->lattice, cell.at[0], cell.at[1], cell.at[2]);
  FragmentReading reading = {stencil->id, false, false, centre, centre, value, .least = value, .most = value};
  const CutFragment *fragment = cut_grid_fragment(window->grid, stencil->index);
  if (fragment)
    reading = (FragmentReading){stencil->id,      true,  fragment->is_leaf, fragment->centre,
                                fragment->inside, value, .least = value,    .most = value};
  for (uint32_t i = 0; i < stencil->term_count; i++) {
    SlopeTerm term = window->terms.items[stencil->first_term + i];
    reading.gradient.at[term.axis] += term.weight * (values[term.index] - value);
    reading.least = lesser_of(reading.least, values[term.index]);
    reading.most = greater_of(reading.most, values[term.index]);
  }
  if (is_beside_held_face(window, cell)) {
    reading.least = 0;
    reading.most = INFINITY;
  }
  return reading;
}

// Appends those of one of the rank's tiles.
static ReadingRange read_tile(WallWindow *window, uint64_t tile, const double *values) {
  const SlopeStencil *stencils = window->stencils.items;
  size_t low = 0;
  for (size_t high = window->stencils.count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (fragment_tile(stencils[middle].id) < tile)
      low = middle + 1;
    else
      high = middle;
  }
  ReadingRange range = {(uint32_t)window->readings.count, 0};
  LatticeIndex corner = tiling_cell(&window->grid->lattice->tiling, tile, 0);
  for (; low < window->stencils.count && fragment_tile(stencils[low].id) == tile; low++, range.count++)
    LIST_PUSH(window->readings, read_fragment(window, &stencils[low], corner, values));
  return range;
}

static void answer_requests(WallWindow *window, const SparseExchange *asked, const double *values,
                            SparseExchange *answers) {
  for (size_t i = 0; i < sparse_count(asked); i++) {
    ReadingRange range = read_tile(window, *(const uint64_t *)sparse_record(asked, i), values);
    for (uint32_t k = 0; k < range.count; k++)
      sparse_send(answers, asked->ranks.items[i], &window->readings.items[range.first + k]);
    window->readings.count = range.first;
  }
}

void wall_window_fetch(WallWindow *window, const TileCache *cache, const double *values, Comm *comm) {
  SparseExchange asked = SPARSE_EXCHANGE_OF(uint64_t), answers = SPARSE_EXCHANGE_OF(FragmentReading);
  if (cache->fetched == 0) window->readings.count = 0;
  LIST_RESIZE(window->ranges, cache->tiles.count);
  for (size_t slot = cache->fetched; slot < cache->tiles.count; slot++) {
    uint64_t tile = cache->tiles.items[slot].id;
    int owner = lattice_owner(window->grid->lattice, tile);
    window->ranges.items[slot] = owner == comm->rank ? read_tile(window, tile, values) : (ReadingRange){0};
    if (owner != comm->rank) sparse_send(&asked, owner, &tile);
  }
  if (sparse_exchange_with_flags(&asked, sparse_count(&asked) > 0, comm)) {
    answer_requests(window, &asked, values, &answers);
    sparse_exchange(&answers, comm);
  }
  for (size_t i = 0; i < sparse_count(&answers); i++) {
    const FragmentReading *reading = sparse_record(&answers, i);
    ReadingRange *range = &window->ranges.items[map_find(&cache->slot_of, fragment_tile(reading->id))];
    if (range->count++ == 0) range->first = (uint32_t)window->readings.count;
    LIST_PUSH(window->readings, *reading);
  }
  sparse_free(&asked);
  sparse_free(&answers);
}

static const CutCell *cut_again(WallWindow *window, uint64_t id) {
  const CutGrid *grid = window->grid;
  uint32_t place = map_find(&window->cell_of, id);
  if (place != MAP_ABSENT) return &window->cells.items[place];
  if (window->cell_bytes > MOST_CELL_BYTES) forget_cells(window);
  CutCell cell = {0};
  cut_cell(&cell, grid->obstacles, cut_grid_box(grid->lattice, fragment_cell(grid->lattice, id)));
  window->cell_bytes += cell.samples.capacity * sizeof(CutSample) + cell.leaves.capacity * sizeof(CutLeaf) +
                        cell.fragments.capacity * sizeof(CellFragment);
  map_add(&window->cell_of, id, (uint32_t)window->cells.count);
  LIST_PUSH(window->cells, cell);
  return &window->cells.items[window->cells.count - 1];
}

// `first` is the cell's first fragment.
static const FragmentReading *find_in_cell(WallWindow *window, const FragmentReading *first,
                                           const FragmentReading *end, Vec point) {
  const Obstacles *obstacles = window->grid->obstacles;
  if (!first->is_cut) return first;
  for (const FragmentReading *next = first;
       !first->is_leaf && next < end && next->id - first->id < 1U << FRAGMENT_BITS; next++)
    if (obstacles->is_clear(obstacles->context, point, next->inside)) return next;
  if (!obstacles->is_open(obstacles->context, point)) return NULL;
  uint32_t number = cut_cell_locate(cut_again(window, first->id), obstacles, point);
  return number == NO_FRAGMENT ? NULL : first + number;
}

// Only the point's own tile is sure to be in the window.
static const FragmentReading *find_nearby(const WallWindow *window, const FragmentReading *first,
                                          const FragmentReading *end, Vec point) {
  const Obstacles *obstacles = window->grid->obstacles;
  bool is_open = obstacles->is_open(obstacles->context, point);
  const FragmentReading *nearest = NULL;
  double least = bounds_diagonal(cut_grid_box(window->grid->lattice, (LatticeIndex){0})) * (is_open ? 2 : 1);
  for (const FragmentReading *next = first; next < end; next++) {
    double distance = vec_length(vec_sub(next->inside, point));
    if (distance >= least || (is_open && !obstacles->is_clear(obstacles->context, point, next->inside)))
      continue;
    least = distance;
    nearest = next;
  }
  return nearest;
}

const FragmentReading *wall_window_find(WallWindow *window, uint32_t slot, uint64_t tile, uint32_t offset,
                                        Vec point) {
  if (slot >= window->ranges.count || window->ranges.items[slot].count == 0) return NULL;
  const FragmentReading *first = window->readings.items + window->ranges.items[slot].first, *low = first,
                        *end = first + window->ranges.items[slot].count;
  uint64_t id = fragment_id_in_tile(tile, offset, 0);
  for (const FragmentReading *high = end; low < high;) {
    const FragmentReading *middle = low + (high - low) / 2;
    if (middle->id < id)
      low = middle + 1;
    else
      high = middle;
  }
  const FragmentReading *found = low < end && low->id == id ? find_in_cell(window, low, end, point) : NULL;
  return found ? found : find_nearby(window, first, end, point);
}

double fragment_reading_at(const FragmentReading *reading, Vec point) {
  double value = reading->value + vec_dot(reading->gradient, vec_sub(point, reading->centre));
  return greater_of(lesser_of(value, reading->most), reading->least);
}
