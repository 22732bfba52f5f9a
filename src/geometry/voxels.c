// Builds and queries a grid of voxels over a surface.
#include "geometry/voxels.h"

#include "base/maths.h"

enum {
  MAX_VOXELS = 3000000,
  LISTS_PER_FACET = 25,
  MIN_LISTS = 10000,
  MAX_LISTS = 300000,
  MAX_LIST_LENGTH = 64, // beyond which the tree is as quick
  CLEARANCES = 128,     // that shared records tell apart, on each side
};

// How far from the surface lists are kept, as shares of the radius of a tube with the same volume and area.
static const double INNER_REACH = 0.45, OUTER_REACH = 0.2;

// A cube of voxels. The grid is filled by halving cubes, each of which hands down the facets that still
// matter.
typedef struct {
  int at[3], side;
  Vec centre;
  bool is_inside;      // at the centre
  double clearance;    // of the whole block; not positive if the surface may pass through it
  size_t first, count; // its facets, in the builder's stack
} VoxelCube;

typedef struct {
  Voxels *voxels;
  const Tree *tree;
  double radius, slack;
  double quantum; // of the shared records' clearances
  LIST(uint32_t) stack;
  Vec *offsets; // scratch: to a block's centre, from each of its parent's facets
} Builder;

static Vec voxels_centre(const Voxels *voxels, const int *at, int side) {
  double half = 0.5 * side;
  return vec_add_scaled(voxels->low, vec(at[0] + half, at[1] + half, at[2] + half), voxels->spacing);
}

// Carries the side from one point to another by counting crossings, among facets that include all in between.
static bool follow_side(const Tree *tree, const uint32_t *facets, size_t count, Vec from, bool is_inside,
                        const Vec *to) {
  for (size_t i = 0; i < count; i++) {
    const Facet *facet = &tree->facets[facets[i]];
    double start = facet_height(facet, from), end = facet_height(facet, *to);
    if (greater_of(lesser_of(start, end), -greater_of(start, end)) > tree->tolerance) continue;
    Crossing crossing = facet_crossing(facet, &from, to, tree->tolerance);
    if (crossing == CROSSING_UNSURE) return tree_contains(tree, *to);
    is_inside ^= crossing == CROSSING_YES;
  }
  return is_inside;
}

bool voxels_contains(const Voxels *voxels, const Tree *tree, const Voxel *voxel, const Vec *point,
                     const Facet *nearby) {
  if (voxel->record->is_clear) return voxel->record->is_inside;
  double estimate = voxels_estimate(voxels, voxel);
  if (estimate != 0) return estimate < 0;
  uint32_t start = voxel->record->list_start;
  if (start == 0) return tree_contains(tree, *point);
  const uint32_t *list = voxels->lists.items + start;
  // From a corner that is on the same side as the point, the way usually crosses not even a facet's plane.
  const Slab *slab = &voxel->record->slab;
  Vec corner = slab_corner(slab, facet_height(nearby ? nearby : &tree->facets[list[1]], *point) < 0);
  double at_corner = slab_estimate(slab, corner);
  Vec from =
      vec_add_scaled(voxels_centre(voxels, voxel->at, 1), corner, at_corner != 0 ? voxels->spacing : 0);
  return follow_side(tree, list + 1, list[0], from, at_corner != 0 ? at_corner < 0 : voxel->record->is_inside,
                     point);
}

void voxels_find_nearest(const Voxels *voxels, const Tree *tree, const Voxel *voxel, const Vec *point,
                         Nearest *nearest) {
  uint32_t start = voxel->record->list_start;
  if (start == 0) tree_find_nearest(tree, point, nearest);
  const uint32_t *list = voxels->lists.items + start;
  Nearest best = *nearest;
  for (uint32_t i = 1; i <= list[0]; i++) nearest_consider(&best, &tree->facets[list[i]], *point);
  *nearest = best;
}

static Vec corner_direction(int corner) {
  return vec(corner & 1 ? 1 : -1, corner & 2 ? 1 : -1, corner & 4 ? 1 : -1);
}

static double block_half_side(const Builder *builder, const VoxelCube *block) {
  return 0.5 * block->side * builder->voxels->spacing + builder->slack;
}

static double builder_reach(const Builder *builder, const VoxelCube *block) {
  return greater_of(builder->radius * (block->is_inside ? INNER_REACH : OUTER_REACH), builder->quantum);
}

// Fills in the offsets, and returns which of the parent's facets is the nearest to the block's centre.
static size_t builder_measure(Builder *builder, const VoxelCube *parent, const VoxelCube *block) {
  size_t nearest = 0;
  double least = INFINITY;
  for (size_t i = 0; i < parent->count; i++) {
    Vec offset = facet_offset(&builder->tree->facets[builder->stack.items[parent->first + i]], block->centre);
    builder->offsets[i] = offset;
    if (vec_dot(offset, offset) >= least) continue;
    least = vec_dot(offset, offset);
    nearest = i;
  }
  return nearest;
}

// The distance to a facet is convex, so it is nowhere below its tangent plane at the centre. A facet cannot
// be the nearest anywhere in the block if that plane lies above another facet's distance at all eight
// corners.
static bool may_be_nearest(Vec offset, double half_side, const double *corner_distances) {
  double squared = vec_dot(offset, offset), distance = sqrt(squared);
  bool may = false;
#pragma GCC unroll 8
  for (int corner = 0; corner < 8; corner++)
    may |= squared + half_side * vec_dot(offset, corner_direction(corner)) <=
           distance * corner_distances[corner];
  return may;
}

// The nearest facet goes first, as it will rule out most others in a query.
static void builder_select(Builder *builder, const VoxelCube *parent, VoxelCube *block, size_t nearest) {
  LIST_RESERVE(builder->stack, block->first + parent->count);
  const uint32_t *offered = builder->stack.items + parent->first;
  uint32_t *chosen = builder->stack.items + block->first;
  double half_side = block_half_side(builder, block), corner_distances[8];
  for (int corner = 0; corner < 8; corner++) {
    Vec point = vec_add_scaled(block->centre, corner_direction(corner), half_side);
    corner_distances[corner] =
        sqrt(facet_distance_squared(&builder->tree->facets[offered[nearest]], point)) + builder->slack;
  }
  chosen[block->count++] = offered[nearest];
  for (size_t i = 0; i < parent->count; i++)
    if (i != nearest && may_be_nearest(builder->offsets[i], half_side, corner_distances))
      chosen[block->count++] = offered[i];
}

static void builder_add_shared_records(Builder *builder) {
  Voxels *voxels = builder->voxels;
  for (int is_inside = 0; is_inside < 2; is_inside++)
    for (int quanta = 0; quanta < CLEARANCES; quanta++)
      LIST_PUSH(voxels->records,
                (VoxelRecord){slab_flat(is_inside, quanta * builder->quantum / voxels->spacing), quanta > 0,
                              is_inside, 0});
}

// Gives the block's voxels a shared record.
static void builder_summarise(Builder *builder, const VoxelCube *block) {
  Voxels *voxels = builder->voxels;
  double quanta = lesser_of(greater_of(block->clearance / builder->quantum, 0), CLEARANCES - 1);
  uint32_t record = (uint32_t)quanta + (block->is_inside ? CLEARANCES : 0);
  int end[3];
  for (int axis = 0; axis < 3; axis++)
    end[axis] = (int)lesser_of(block->at[axis] + block->side, voxels->counts[axis]);
  for (int z = block->at[2]; z < end[2]; z++)
    for (int y = block->at[1]; y < end[1]; y++)
      for (int x = block->at[0]; x < end[0]; x++) voxels->record_of[voxels_index(voxels, x, y, z)] = record;
}

// What lies beyond one of a slab's planes is convex and free of the surface, so one point tells its side.
static bool builder_confirms_side(const Builder *builder, const VoxelCube *voxel, const Slab *slab,
                                  bool inside) {
  if (voxel->clearance > 0 || (inside ? slab->inside : slab->outside) > 0) return voxel->is_inside == inside;
  Vec farthest = vec_add_scaled(voxel->centre, slab_corner(slab, inside), builder->voxels->spacing);
  return follow_side(builder->tree, builder->stack.items + voxel->first, voxel->count, voxel->centre,
                     voxel->is_inside, &farthest) == inside;
}

static Slab builder_fit_slab(const Builder *builder, const VoxelCube *voxel) {
  double spacing = builder->voxels->spacing;
  // Far from the surface, a clearance serves nearly as well and is quicker to find.
  if (voxel->clearance > spacing) return slab_flat(voxel->is_inside, voxel->clearance / spacing);
  Slab slab = slab_fit(&(SlabSite){voxel->centre, spacing, builder->slack, builder->tree->facets,
                                   builder->stack.items + voxel->first, voxel->count});
  if (!builder_confirms_side(builder, voxel, &slab, true)) slab.inside = SLAB_UNKNOWN.inside;
  if (!builder_confirms_side(builder, voxel, &slab, false)) slab.outside = SLAB_UNKNOWN.outside;
  return slab;
}

static void builder_record(Builder *builder, const VoxelCube *voxel) {
  Voxels *voxels = builder->voxels;
  VoxelRecord record = {builder_fit_slab(builder, voxel), voxel->clearance > 0, voxel->is_inside, 0};
  if (voxel->count <= MAX_LIST_LENGTH) {
    record.list_start = (uint32_t)voxels->lists.count;
    LIST_PUSH(voxels->lists, (uint32_t)voxel->count);
    for (size_t i = 0; i < voxel->count; i++)
      LIST_PUSH(voxels->lists, builder->stack.items[voxel->first + i]);
  }
  voxels->record_of[voxels_index(voxels, voxel->at[0], voxel->at[1], voxel->at[2])] =
      (uint32_t)voxels->records.count;
  LIST_PUSH(voxels->records, record);
}

// Whether the facets are so fine that the block's voxels would have lists too long to keep.
static bool block_is_crowded(const VoxelCube *block) {
  return block->side <= 16 && block->count > (size_t)block->side * (size_t)block->side * 2 * MAX_LIST_LENGTH;
}

static void builder_summarise_by_tree(Builder *builder, const VoxelCube *crowded) {
  const int *counts = builder->voxels->counts, *first = crowded->at, side = crowded->side;
  for (int i = 0; i < side * side * side; i++) {
    VoxelCube voxel = {.at = {first[0] + i % side, first[1] + i / side % side, first[2] + i / side / side},
                       .side = 1};
    if (voxel.at[0] >= counts[0] || voxel.at[1] >= counts[1] || voxel.at[2] >= counts[2]) continue;
    voxel.centre = voxels_centre(builder->voxels, voxel.at, 1);
    voxel.is_inside = tree_contains(builder->tree, voxel.centre);
    double half_diagonal = sqrt(3) * block_half_side(builder, &voxel),
           limit = builder_reach(builder, &voxel) + half_diagonal;
    Nearest nearest = {NULL, limit * limit};
    tree_find_nearest(builder->tree, &voxel.centre, &nearest);
    voxel.clearance = sqrt(nearest.squared) - half_diagonal;
    builder_summarise(builder, &voxel);
  }
}

static void builder_divide(Builder *builder, const VoxelCube *parent);

static void builder_visit(Builder *builder, const VoxelCube *parent, VoxelCube *block) {
  size_t nearest = builder_measure(builder, parent, block);
  block->clearance = vec_length(builder->offsets[nearest]) - sqrt(3) * block_half_side(builder, block);
  block->is_inside = parent->clearance > 0
                         ? parent->is_inside
                         : follow_side(builder->tree, builder->stack.items + parent->first, parent->count,
                                       parent->centre, parent->is_inside, &block->centre);
  if (block->clearance >= builder_reach(builder, block)) {
    builder_summarise(builder, block);
    return;
  }
  builder_select(builder, parent, block, nearest);
  if (block->side == 1)
    builder_record(builder, block);
  else if (block_is_crowded(block))
    builder_summarise_by_tree(builder, block);
  else
    builder_divide(builder, block);
}

static void builder_divide(Builder *builder, const VoxelCube *parent) {
  for (int corner = 0; corner < 8; corner++) {
    VoxelCube block = {.side = parent->side / 2, .first = parent->first + parent->count};
    bool is_in_grid = true;
    for (int axis = 0; axis < 3; axis++) {
      block.at[axis] = parent->at[axis] + (corner >> axis & 1) * block.side;
      is_in_grid &= block.at[axis] < builder->voxels->counts[axis];
    }
    block.centre = voxels_centre(builder->voxels, block.at, block.side);
    if (is_in_grid) builder_visit(builder, parent, &block);
  }
}

static void voxels_fill(Voxels *voxels, const Tree *tree, double radius) {
  Builder builder = {.voxels = voxels, .tree = tree, .radius = radius, .offsets = NEW(Vec, tree->count)};
  // Covers the rounding in locating a point, which grows with the distance from the origin.
  builder.slack = 1e-6 * voxels->spacing + 1e-15 * vec_length(voxels->low);
  builder.quantum = greater_of(voxels->spacing / 16, radius / 100);
  builder_add_shared_records(&builder);
  for (uint32_t i = 0; i < tree->count; i++) LIST_PUSH(builder.stack, i);
  VoxelCube root = {.side = 2, .count = tree->count};
  for (int axis = 0; axis < 3; axis++)
    while (root.side < voxels->counts[axis]) root.side *= 2;
  root.centre = voxels_centre(voxels, root.at, root.side);
  root.is_inside = tree_contains(tree, root.centre);
  builder_divide(&builder, &root);
  free(builder.stack.items);
  free(builder.offsets);
}

static double count_voxels(Vec size, double spacing) {
  return (size.x / spacing + 2) * (size.y / spacing + 2) * (size.z / spacing + 2);
}

Voxels voxels_create(const Tree *tree, double area, double volume) {
  double radius = 2 * volume / area, margin = OUTER_REACH * radius;
  double lists = lesser_of(MIN_LISTS + LISTS_PER_FACET * (double)tree->count, MAX_LISTS);
  double spacing = maths_cbrt(area * radius * (INNER_REACH + OUTER_REACH) / lists);
  Bounds bounds = bounds_widen(tree->bounds, vec(margin, margin, margin));
  Vec size = bounds_size(bounds);
  while (count_voxels(size, spacing) > MAX_VOXELS) spacing *= 1.05;
  Voxels voxels = {.spacing = spacing, .inverse_spacing = 1 / spacing};
  // Odd offsets keep the centres off the walls and symmetry planes of regular shapes.
  voxels.low = vec_add_scaled(bounds.low, vec(0.137, 0.291, 0.419), -spacing);
  for (int axis = 0; axis < 3; axis++) voxels.counts[axis] = (int)(size.at[axis] / spacing) + 2;
  voxels.record_of = NEW(uint32_t, voxels_index(&voxels, 0, 0, voxels.counts[2]));
  LIST_PUSH(voxels.lists, 0);
  voxels_fill(&voxels, tree, radius);
  return voxels;
}

void voxels_free(Voxels *voxels) {
  free(voxels->record_of);
  free(voxels->records.items);
  free(voxels->lists.items);
}
