// Prepares for drawing points in regions that fill little of their bounds, or of which the walls leave
// little.
#include "base/random.h"
#include "language/parser.h"

// With fewer hits than this, drawing in the bounds would take too many tries.
enum { PROBES = 256, FEWEST_HITS = 24, COVER_CELLS = 32768 };

// Floors count as slabs of this thickness, as a share of the space.
static const double floor_thickness = 1e-7;

// What the walls leave open, as two regions: one to be in, and one to keep out of. Either may be NO_INDEX.
typedef struct {
  int kept, barred;
} WalledSpace;

static WalledSpace join_walls(Loader *loader) {
  WalledSpace walled = {NO_INDEX, NO_INDEX};
  int *barred = ARENA_NEW(&loader->scratch, int, loader->model->walls.count + 1);
  size_t count = 0;
  for (size_t i = 0; i < loader->model->walls.count; i++) {
    Wall wall = loader->model->walls.items[i];
    if (wall.except != NO_INDEX)
      wall.region = regions_combine(loader, wall.keeps_inside ? REGION_UNION : REGION_DIFFERENCE, wall.region,
                                    wall.except);
    if (!wall.keeps_inside)
      barred[count++] = wall.region;
    else if (walled.kept == NO_INDEX)
      walled.kept = wall.region;
    else
      walled.kept = regions_combine(loader, REGION_INTERSECTION, walled.kept, wall.region);
  }
  if (count > 0) walled.barred = regions_unite(loader, barred, count);
  return walled;
}

static int within_walls(Loader *loader, WalledSpace walled, int region) {
  int open = regions_in_space(loader, region);
  if (walled.kept != NO_INDEX) open = regions_combine(loader, REGION_INTERSECTION, open, walled.kept);
  return walled.barred == NO_INDEX ? open : regions_combine(loader, REGION_DIFFERENCE, open, walled.barred);
}

static int on_floors(Loader *loader, int region) {
  const Model *model = loader->model;
  double half = floor_thickness * vec_length(model->box.size);
  int all = NO_INDEX;
  for (size_t i = 0; i < model->building.floors.count; i++) {
    const Floor *floor = &model->building.floors.items[i];
    int slab = regions_keep(loader, region_polygons(model->box.dimensions, polygons_copy(floor->plan),
                                                    floor->height - half, floor->height + half));
    slab = regions_combine(loader, REGION_INTERSECTION, slab, region);
    all = i == 0 ? slab : regions_combine(loader, REGION_UNION, all, slab);
  }
  return all;
}

static bool is_sparse(const Model *model, const Region *open) {
  const Building *building = &model->building;
  Bounds bounds = region_bounds(open);
  int hits = 0;
  for (uint64_t i = 0; i < PROBES && hits < FEWEST_HITS; i++) {
    RandomBits bits = random_bits((RandomKey){0}, i, 0);
    Vec point = bounds.low;
    for (int axis = 0; axis < 3; axis++)
      point.at[axis] += random_fraction(bits.v[axis]) * bounds_size(bounds).at[axis];
    if (model_has_floors(model)) point.z = building->floors.items[i % building->floors.count].height;
    hits += region_contains(open, point) && (!model_has_floors(model) || building_holds(building, point));
  }
  return hits < FEWEST_HITS;
}

static void prepare(Loader *loader, WalledSpace walled, int region, Map *seen) {
  Model *model = loader->model;
  uint32_t count = (uint32_t)seen->count;
  if ((region == NO_INDEX && model->walls.count == 0 && !model_has_floors(model)) ||
      map_add(seen, (uint64_t)region + 2, count) != count)
    return;
  int open = within_walls(loader, walled, region);
  if (!is_sparse(model, model->regions.items[open].shape)) return;
  if (model_has_floors(model)) open = on_floors(loader, open);
  const Region *shape = model->regions.items[open].shape;
  LIST_PUSH(model->sparse_places, (SparsePlace){region, shape, cover_create(shape, COVER_CELLS, 0.25)});
}

static void prepare_for_sources(Loader *loader, WalledSpace walled, const Source *sources, size_t count,
                                Map *seen) {
  for (size_t i = 0; i < count && !model_is_discrete(loader->model); i++)
    if (!sources[i].path && !sources[i].placement) prepare(loader, walled, sources[i].region, seen);
}

void places_prepare(Loader *loader) {
  const Model *model = loader->model;
  Map seen = {0};
  WalledSpace walled = join_walls(loader);
  prepare_for_sources(loader, walled, model->start.items, model->start.count, &seen);
  prepare_for_sources(loader, walled, model->sources.items, model->sources.count, &seen);
  for (size_t i = 0; i < model->graph.nodes.count; i++)
    if (model->graph.nodes.items[i]->op == OP_RANDOM_POINT)
      prepare(loader, walled, model->graph.nodes.items[i]->part, &seen);
  map_free(&seen);
}
