// Moves a smell between its table and its patches, whose cells a door may meanwhile have cut differently.
#include "features/senses/smell_table.h"

#include "partition/sparse_exchange.h"

typedef struct {
  uint64_t id;
  double level;
  SmellShape shape;
} SmellRow;

static const SmellShape whole_cell = {0.5F, 0.5F, 1};

static uint64_t id_of(uint32_t floor, uint32_t x, uint32_t y) {
  return (((uint64_t)floor << SMELL_AXIS_BITS | y) << SMELL_AXIS_BITS | x) << FRAGMENT_BITS;
}

// The lowest corner of the cell.
static SmellPoint corner_of(uint64_t id) {
  const uint64_t cell = id >> FRAGMENT_BITS, mask = (UINT64_C(1) << SMELL_AXIS_BITS) - 1;
  return (SmellPoint){(uint32_t)(cell >> 2 * SMELL_AXIS_BITS),
                      vec((double)(cell & mask), (double)(cell >> SMELL_AXIS_BITS & mask), 0)};
}

void smell_table_init(SmellTable *state, const char *stimulus) {
  table_init(&state->table, state->name = memory_printf("smell.%s", stimulus));
  state->table.is_optional = true;
  TABLE_ADD(&state->table, "level", COLUMN_F64, 0, state->level);
  TABLE_ADD(&state->table, "shape", COLUMN_F32, 0, state->shape);
}

void smell_table_free(SmellTable *state) {
  table_free(&state->table);
  free(state->name);
}

static void set_row(SmellTable *state, Row row, SmellRow values) {
  state->table.id[row] = values.id;
  state->level[row] = values.level;
  state->shape[row] = values.shape;
}

void smell_table_add_cell(SmellTable *state, uint32_t floor, uint32_t x, uint32_t y, double level) {
  set_row(state, table_append(&state->table, 1), (SmellRow){id_of(floor, x, y), level, whole_cell});
}

void smell_table_want(const SmellTable *state, const SmellGrid *grid, SmellAreas *areas) {
  const uint64_t within_block =
                     id_of(0, SMELL_BLOCK - 1, SMELL_BLOCK - 1) | ((UINT64_C(1) << FRAGMENT_BITS) - 1),
                 *ids = state->table.id;
  for (Row row = 0; row < state->table.owned; row++) {
    if (row > 0 && (ids[row] | within_block) == (ids[row - 1] | within_block)) continue;
    SmellPoint corner = corner_of(ids[row]);
    if (corner.floor < grid->floor_count)
      smell_grid_want(grid, areas, corner.floor, (uint32_t)corner.at.x, (uint32_t)corner.at.y);
  }
}

static SmellShape shape_of(const SmellPatch *patch, uint32_t index, Vec corner) {
  const CutFragment *fragment = cut_grid_fragment(&patch->grid, index);
  if (!fragment) return whole_cell;
  return (SmellShape){(float)(fragment->inside.x - corner.x), (float)(fragment->inside.y - corner.y),
                      (float)patch->grid.volume[index]};
}

// The rows of one cell, in the order of their ids.
typedef struct {
  const SmellPatch *patch;
  Vec corner;
  const SmellRow *rows;
  uint32_t count;
} StoredCell;

static bool is_cut_as_before(StoredCell cell) {
  for (uint32_t number = 0; number < cell.count; number++) {
    uint32_t index = smell_patch_fragment(cell.patch, cell.corner, number);
    if (index == NO_FRAGMENT) return false;
    SmellShape now = shape_of(cell.patch, index, cell.corner), then = cell.rows[number].shape;
    if (now.x != then.x || now.y != then.y || now.volume != then.volume) return false;
  }
  return smell_patch_fragment(cell.patch, cell.corner, cell.count) == NO_FRAGMENT;
}

// NULL if none can be seen from the point.
static const SmellRow *nearest_in_sight(StoredCell cell, const Obstacles *obstacles, Vec point) {
  const SmellRow *nearest = NULL;
  double least = INFINITY;
  for (const SmellRow *row = cell.rows; row < cell.rows + cell.count; row++) {
    Vec at = vec_add(cell.corner, vec(row->shape.x, row->shape.y, 0));
    double distance = vec_length(vec_sub(at, point));
    if (distance >= least || !obstacles->is_clear(obstacles->context, point, at)) continue;
    least = distance;
    nearest = row;
  }
  return nearest;
}

// A new fragment has the level of the nearest old one that it sees, through a door if it must. A door that
// shuts takes up the smell where it stands, and one that opens dilutes the cell.
static void remap(StoredCell cell) {
  const SmellPatch *patch = cell.patch;
  FloorFrame frame = *(const FloorFrame *)patch->grid.obstacles->context;
  frame.barriers = building_fixed(frame.building);
  Obstacles fixed = floor_obstacles(&frame);
  double before = 0, after = 0;
  for (uint32_t i = 0; i < cell.count; i++) before += cell.rows[i].level * cell.rows[i].shape.volume;
  uint32_t count = 0;
  for (uint32_t index; (index = smell_patch_fragment(patch, cell.corner, count)) != NO_FRAGMENT; count++) {
    Vec point = cut_grid_point(&patch->grid, index);
    const SmellRow *row = nearest_in_sight(cell, patch->grid.obstacles, point);
    if (!row) row = nearest_in_sight(cell, &fixed, point);
    patch->levels[index] = row ? row->level : 0;
    after += patch->levels[index] * patch->grid.volume[index];
  }
  for (uint32_t number = 0; after > before && number < count; number++)
    patch->levels[smell_patch_fragment(patch, cell.corner, number)] *= before / after;
}

static void load_cell(StoredCell cell) {
  if (!is_cut_as_before(cell)) {
    remap(cell);
    return;
  }
  for (uint32_t number = 0; number < cell.count; number++)
    cell.patch->levels[smell_patch_fragment(cell.patch, cell.corner, number)] = cell.rows[number].level;
}

static int by_id(const void *first, const void *second) {
  const SmellRow *a = first, *b = second;
  return (a->id > b->id) - (a->id < b->id);
}

void smell_table_load(const SmellTable *state, const SmellGrid *grid, Comm *comm) {
  bool are_loaded = true;
  for (size_t i = 0; i < grid->patches.count; i++) are_loaded &= grid->patches.items[i]->is_loaded;
  if (are_loaded) return;
  SparseExchange exchange = SPARSE_EXCHANGE_OF(SmellRow);
  for (Row row = 0; row < state->table.owned; row++) {
    SmellPoint corner = corner_of(state->table.id[row]);
    const SmellPatch *patch = smell_grid_patch_at(grid, corner);
    if (patch && !patch->is_loaded)
      sparse_send(&exchange, smell_patch_owner(patch, corner.at),
                  &(SmellRow){state->table.id[row], state->level[row], state->shape[row]});
  }
  sparse_exchange(&exchange, comm);
  SmellRow *rows = (SmellRow *)exchange.bytes.items;
  size_t count = sparse_count(&exchange);
  if (count > 1) qsort(rows, count, sizeof *rows, by_id);
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && rows[end].id >> FRAGMENT_BITS == rows[first].id >> FRAGMENT_BITS) end++;
    SmellPoint corner = corner_of(rows[first].id);
    load_cell(
        (StoredCell){smell_grid_patch_at(grid, corner), corner.at, rows + first, (uint32_t)(end - first)});
  }
  sparse_free(&exchange);
  for (size_t i = 0; i < grid->patches.count; i++) grid->patches.items[i]->is_loaded = true;
}

// Returns the next row.
static Row store_patch(SmellTable *state, Row row, const SmellPatch *patch, double negligible) {
  const CutGrid *grid = &patch->grid;
  const uint32_t *own = grid->own.items;
  for (size_t first = 0, end = 0; first < grid->own.count; first = end) {
    double highest = 0;
    do highest = greater_of(patch->levels[own[end]], highest);
    while (++end < grid->own.count && fragment_number(grid->own_ids.items[end]) > 0);
    if (highest <= negligible) {
      for (size_t i = first; i < end; i++) patch->levels[own[i]] = 0;
      continue;
    }
    size_t line = patch->lattice.stride[1];
    uint32_t x = patch->area.first[0] + patch->lattice.own.first[0] + own[first] % (uint32_t)line - 1,
             y = patch->area.first[1] + patch->lattice.own.first[1] + own[first] / (uint32_t)line - 1;
    for (size_t i = first; i < end; i++)
      set_row(state, row++,
              (SmellRow){id_of(patch->area.floor, x, y) + (i - first), patch->levels[own[i]],
                         shape_of(patch, own[i], vec(x, y, 0))});
  }
  return row;
}

void smell_table_store(SmellTable *state, const SmellGrid *grid, double negligible) {
  size_t most = 0;
  for (size_t i = 0; i < grid->patches.count; i++) most += grid->patches.items[i]->grid.own.count;
  table_resize(&state->table, most);
  Row rows = 0;
  for (size_t i = 0; i < grid->patches.count; i++)
    rows = store_patch(state, rows, grid->patches.items[i], negligible);
  state->table.owned = state->table.count = rows;
}
