// Builds and searches an index of solids.
#include "geometry/solid_index.h"

#include "geometry/estimates.h"

enum {
  FEW_SOLIDS = 3,   // that are not worth telling apart
  LEAST_LISTED = 4, // so that a list nearly always has the nearest solid of each point in its cell
  MAX_DEPTH = 30,
  TABLE_CELLS_PER_SOLID = 40,
  ENTRIES_PER_SOLID = 1024, // reached only where many solids overlap
  SPARE_SOLIDS = 32,        // added to the count in both budgets
};

// Where a cell lies among those of its depth.
typedef struct {
  uint32_t at[3];
  int depth;
} CellPlace;

typedef struct {
  SolidIndex *index;
  double side; // of the root
  int table_depth;
  LIST(CellPlace) places; // by cell
  LIST(NearSolid) measured;
} IndexBuilder;

static double cell_side(const IndexBuilder *builder, int depth) {
  return builder->side / (double)(1U << depth);
}

// False if it lies beyond the bounds.
static bool cell_bounds(const IndexBuilder *builder, CellPlace place, Bounds *bounds) {
  const Bounds *whole = &builder->index->bounds;
  double side = cell_side(builder, place.depth);
  Vec low = vec_add_scaled(whole->low, vec(place.at[0], place.at[1], place.at[2]), side);
  *bounds = bounds_intersection((Bounds){low, vec_add(low, vec(side, side, side))}, *whole);
  return bounds_gap_squared(whole, low) <= 1e-12 * side * side;
}

// The distance to a convex shape is nowhere below a tangent plane.
static bool is_convex(const IndexedSolid *solid) {
  const Region *shape = solid->region;
  return !solid->is_complement && (!shape->is_periodic || shape->images.home_is_nearest) &&
         (shape->kind == SOLID_BALL || shape->kind == SOLID_BOX || shape->kind == SOLID_CYLINDER);
}

static bool is_convex_from(const IndexedSolid *solid, Bounds cell) {
  const Region *shape = solid->region;
  return is_convex(solid) &&
         vec_is_zero(vec_sub(period_home_shift(shape, cell.low), period_home_shift(shape, cell.high)));
}

static float gap_to(const IndexedSolid *solid, Bounds cell, double limit) {
  Vec centre = bounds_centre(cell), size = bounds_size(cell), normal = {0};
  double radius = vec_length(size) / 2, margin = 1e-4 * radius + 16 * solid_tolerance(solid->region, centre);
  bool has_tangent = is_convex_from(solid, cell);
  double distance =
      region_underestimate(solid->region, centre, limit + radius + margin, has_tangent ? &normal : NULL);
  if (has_tangent) radius = vec_dot(vec(fabs(normal.x), fabs(normal.y), fabs(normal.z)), size) / 2;
  double gap = lesser_of((solid->is_complement ? -distance : distance) - radius - margin, limit);
  return gap > 1e-30 ? (float)(lesser_of(gap, 1e30) * (1 - 1e-6)) : -1;
}

static int by_gap(const void *first, const void *second) {
  const NearSolid *a = first, *b = second;
  return a->gap != b->gap ? (a->gap > b->gap) - (a->gap < b->gap) : a->solid - b->solid;
}

static void add_cell(IndexBuilder *builder, uint32_t parent, CellPlace place) {
  SolidIndex *index = builder->index;
  SolidCell cell = {(uint32_t)index->lists.count, parent, .margin = index->cells.items[parent].margin};
  Bounds bounds;
  bool exists = cell_bounds(builder, place, &bounds);
  builder->measured.count = 0;
  for (const NearSolid *near = index->lists.items + index->cells.items[parent].list;
       exists && near->solid != NO_SOLID; near++)
    LIST_PUSH(builder->measured,
              (NearSolid){gap_to(&index->solids.items[near->solid], bounds, 2 * cell.margin), near->solid});
  if (builder->measured.count > 1)
    qsort(builder->measured.items, builder->measured.count, sizeof(NearSolid), by_gap);
  for (size_t i = 0; i < builder->measured.count && builder->measured.items[i].gap < cell.margin; i++) {
    NearSolid near = builder->measured.items[i];
    if (i < LEAST_LISTED || near.gap < cell_side(builder, place.depth) / 2)
      LIST_PUSH(index->lists, near);
    else
      cell.margin = near.gap;
  }
  LIST_PUSH(index->lists, (NearSolid){cell.margin, NO_SOLID});
  LIST_PUSH(index->cells, cell);
  LIST_PUSH(builder->places, place);
}

// Down to the table's depth, small cells spare more points a look at any solid. Below, they shorten lists.
static bool is_worth_dividing(const IndexBuilder *builder, uint32_t cell) {
  const SolidIndex *index = builder->index;
  const NearSolid *list = index->lists.items + index->cells.items[cell].list;
  int depth = builder->places.items[cell].depth;
  size_t length = 0, touching = 0;
  for (; list[length].solid != NO_SOLID; length++) touching += list[length].gap < 0;
  if (depth == MAX_DEPTH || index->lists.count + (length << index->dimensions) >
                                ENTRIES_PER_SOLID * (index->solids.count + SPARE_SOLIDS))
    return false;
  return depth < builder->table_depth ? length > 0 && list->gap < cell_side(builder, depth)
                                      : touching > FEW_SOLIDS;
}

// Breadth first, so that the budget is spent evenly.
static void add_cells(IndexBuilder *builder) {
  SolidIndex *index = builder->index;
  for (size_t i = 0; i < index->solids.count; i++) LIST_PUSH(index->lists, (NearSolid){-1, (int)i});
  LIST_PUSH(index->lists, (NearSolid){INFINITY, NO_SOLID});
  LIST_PUSH(index->cells, (SolidCell){.margin = INFINITY});
  LIST_PUSH(builder->places, (CellPlace){0});
  for (uint32_t cell = 0; index->solids.count > FEW_SOLIDS && cell < index->cells.count; cell++) {
    if (!is_worth_dividing(builder, cell)) continue;
    index->cells.items[cell].children = (uint32_t)index->cells.count;
    for (uint32_t corner = 0; corner < 1U << index->dimensions; corner++) {
      CellPlace place = builder->places.items[cell];
      for (int axis = 0; axis < 3; axis++) place.at[axis] = 2 * place.at[axis] + (corner >> axis & 1);
      place.depth++;
      add_cell(builder, cell, place);
    }
  }
}

// Sets the table's counts for this depth, and returns their product.
static double lay_out_table(const IndexBuilder *builder, int depth) {
  SolidIndex *index = builder->index;
  double cells = 1;
  index->inverse_spacing = 1 / cell_side(builder, depth);
  for (int axis = 0; axis < 3; axis++) {
    index->counts[axis] = (int)(bounds_size(index->bounds).at[axis] * index->inverse_spacing) + 1;
    cells *= index->counts[axis];
  }
  return cells;
}

static void find_irregular(SolidIndex *index) {
  int count = 0;
  for (int i = 0; i < (int)index->solids.count; i++)
    if (!is_convex(&index->solids.items[i]) && count++ < MAX_IRREGULAR_SOLIDS)
      index->irregular[count - 1] = i;
  index->irregular_count = count > MAX_IRREGULAR_SOLIDS ? 0 : count;
}

// The first entry from this one on that the table must account for.
static const NearSolid *skip_irregular(const SolidIndex *index, const NearSolid *near) {
  while (index->irregular_count > 0 && near->solid != NO_SOLID &&
         !is_convex(&index->solids.items[near->solid]))
    near++;
  return near;
}

// The margins cover single precision.
static SolidHull hull_of(const Region *shape, Vec centre, double inverse_spacing) {
  Vec normal = {0};
  double height = region_underestimate(shape, centre, INFINITY, &normal) * inverse_spacing,
         radius = shape->kind == SOLID_BALL ? shape->ball.radius * inverse_spacing : INFINITY;
  double margin = 1e-4 + 16 * solid_tolerance(shape, centre) * inverse_spacing;
  if (radius > HULL_BIAS || height > HULL_BIAS)
    return (SolidHull){{(float)normal.x, (float)normal.y, (float)normal.z},
                       (float)(greater_of(lesser_of(height - margin, HULL_BIAS - 1), -1e30) - HULL_BIAS)};
  Vec at = vec_scale(normal, -height - radius);
  return (SolidHull){{(float)at.x, (float)at.y, (float)at.z}, (float)(radius + margin)};
}

static void summarise_cell(const IndexBuilder *builder, size_t slot, CellPlace place) {
  SolidIndex *index = builder->index;
  const NearSolid *near =
      skip_irregular(index, index->lists.items + index->cells.items[index->cell_of[slot]].list);
  double side = cell_side(builder, place.depth);
  Vec low = vec_add_scaled(index->bounds.low, vec(place.at[0], place.at[1], place.at[2]), side);
  Bounds cell = {low, vec_add(low, vec(side, side, index->dimensions == 3 ? side : 0))};
  index->hulls[slot] = (SolidHull){.offset = -1};
  if (near->solid != NO_SOLID && is_convex_from(&index->solids.items[near->solid], cell)) {
    index->hulls[slot] = hull_of(index->solids.items[near->solid].region, bounds_centre(cell), 1 / side);
    near = skip_irregular(index, near + 1);
  }
  index->other_gaps[slot] = (float)(lesser_of(near->gap / side, 1e30) * (1 - 1e-6));
}

static void fill_table(const IndexBuilder *builder, size_t size) {
  SolidIndex *index = builder->index;
  const size_t columns = (size_t)index->counts[0], rows = (size_t)index->counts[1];
  index->cell_of = NEW(uint32_t, size);
  index->hulls = NEW(SolidHull, size);
  index->other_gaps = NEW(float, size);
  for (size_t i = 0; i < size; i++) {
    const uint32_t at[] = {(uint32_t)(i % columns), (uint32_t)(i / columns % rows),
                           (uint32_t)(i / columns / rows)};
    uint32_t cell = 0;
    for (int bit = builder->table_depth; bit-- > 0 && index->cells.items[cell].children;)
      cell = index->cells.items[cell].children +
             ((at[0] >> bit & 1) | (at[1] >> bit & 1) << 1 | (at[2] >> bit & 1) << 2);
    index->cell_of[i] = cell;
    summarise_cell(builder, i, (CellPlace){{at[0], at[1], at[2]}, builder->table_depth});
  }
}

SolidIndex *solid_index_create(const IndexedSolid *solids, size_t count, Bounds bounds) {
  SolidIndex *index = NEW(SolidIndex, 1);
  Period period = count > 0 ? solids->region->period : (Period){0};
  for (int axis = 0; axis < 3; axis++)
    if (period.size.at[axis] > 0) {
      bounds.low.at[axis] = period.low.at[axis];
      bounds.high.at[axis] = period.low.at[axis] + period.size.at[axis];
    }
  *index = (SolidIndex){
      .dimensions = count > 0 ? solids->region->dimensions : 3, .bounds = bounds, .period = period.size};
  for (size_t i = 0; i < count; i++) LIST_PUSH(index->solids, solids[i]);
  Vec size = bounds_size(bounds);
  // The upper faces lie within the root, and not on its own.
  IndexBuilder builder = {index, .side = size.at[dominant_axis(size)] * (1 + 1e-6) + 1e-100};
  while (count > FEW_SOLIDS && builder.table_depth < MAX_DEPTH &&
         lay_out_table(&builder, builder.table_depth + 1) <=
             (double)(TABLE_CELLS_PER_SOLID * (count + SPARE_SOLIDS)))
    builder.table_depth++;
  add_cells(&builder);
  find_irregular(index);
  fill_table(&builder, (size_t)lay_out_table(&builder, builder.table_depth));
  free(builder.places.items);
  free(builder.measured.items);
  return index;
}

void solid_index_free(SolidIndex *index) {
  if (!index) return;
  free(index->solids.items);
  free(index->cells.items);
  free(index->lists.items);
  free(index->cell_of);
  free(index->hulls);
  free(index->other_gaps);
  free(index);
}

// Adds to `beyond` no less than how far the point is from the bounds.
static inline const SolidCell *leaf_at(const SolidIndex *index, Vec point, double *beyond) {
  size_t slot = 0;
  Vec within = {0};
  for (int axis = index->dimensions; axis-- > 0;) {
    double period = index->period.at[axis], along = point.at[axis] - index->bounds.low.at[axis];
    along -= period_whole_part(along - period / 2, period);
    double kept = lesser_of(greater_of(along, 0), bounds_size(index->bounds).at[axis]),
           position = kept * index->inverse_spacing;
    *beyond += fabs(along - kept);
    slot = slot * (size_t)index->counts[axis] + (size_t)(int)position;
    within.at[axis] = position - (int)position;
  }
  const SolidCell *cell = &index->cells.items[index->cell_of[slot]];
  while (cell->children) {
    uint32_t child = cell->children;
    for (int axis = 0; axis < 3; axis++) {
      bool is_above = within.at[axis] >= 0.5;
      child += (uint32_t)is_above << axis;
      within.at[axis] = 2 * within.at[axis] - is_above;
    }
    cell = &index->cells.items[child];
  }
  return cell;
}

const NearSolid *solid_index_nearest(const SolidIndex *index, Vec point) {
  return index->lists.items + leaf_at(index, point, &(double){0})->list;
}

void solid_index_gaps(const SolidIndex *index, const Points *points, const double *limits, double *gaps) {
  KERNEL_CALL(solid_table_gaps, index, points, gaps);
  for (int i = 0; i < index->irregular_count; i++) {
    const IndexedSolid *solid = &index->solids.items[index->irregular[i]];
    double estimates[POINTS_BATCH];
    region_estimate_batch(solid->region, points, limits, estimates);
    KERNEL_CALL(estimates_merge, gaps, -1, estimates, solid->is_complement ? -1 : 1, points->count);
  }
}

SolidCursor solid_index_within(const SolidIndex *index, Vec point, double reach) {
  const SolidCell *root = index->cells.items, *cell = root->children ? leaf_at(index, point, &reach) : root;
  while (cell != root && !(cell->margin > reach)) cell = root + cell->parent;
  return (SolidCursor){index->lists.items + cell->list, cell == root ? 0 : reach};
}
