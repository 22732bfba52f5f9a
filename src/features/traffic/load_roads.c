// The network of roads, as drawn in the model or from SUMO's file.
#include "features/traffic/drawn_roads.h"
#include "features/traffic/load.h"
#include "features/traffic/sumo_import.h"

enum { RING_PIECES = 360, MAX_GRID_JUNCTIONS = 250000, MAX_SKETCHES = 1000000, MAX_PRIORITY = 1000 };

static const double usual_dt = 0.25;
static const double usual_limit = 50 / 3.6, fastest_limit = 100, shortest_road = 1, widest_network = 1e7;
// Of a grid's lights: the seconds for which each way is red beyond its half of the cycle.
static const double clearing_seconds = 3;

// It lives in the loader's scratch.
typedef struct {
  RoadSketch *items;
  size_t count;
} Sketches;

static Network *network_of(const Loader *loader) {
  return &traffic_settings(loader->model)->network;
}

static Light make_light(Loader *loader, double cycle, double offset, double green) {
  Network *network = network_of(loader);
  LIST_PUSH(network->greens, (Green){0, green});
  return (Light){cycle, offset, {(uint32_t)network->greens.count - 1, 1}};
}

static Light read_light(Loader *loader, const Yaml *yaml) {
  if (!yaml) return (Light){0};
  loader_check_keys(loader, yaml, "a light", KEYS("cycle", "green", "offset"));
  double cycle = loader_number(loader, loader_require(loader, yaml, "cycle", "a light"), POSITIVE, 0);
  double green = loader_number(loader, yaml_get(yaml, "green"), NOT_NEGATIVE,
                               fmax(cycle / 2 - clearing_seconds, cycle / 4));
  if (green > cycle)
    loader_fail(loader, yaml_get(yaml, "green")->origin,
                "the light is green for %g s of a cycle of %g; shorten that", green, cycle);
  return make_light(loader, cycle, loader_number(loader, yaml_get(yaml, "offset"), ANY_NUMBER, 0), green);
}

static void add_sketch(Loader *loader, Sketches *sketches, RoadSketch sketch, Origin origin) {
  for (size_t i = 1; i < sketch.count; i++)
    if (vec2_distance(sketch.path[i - 1], sketch.path[i]) < (sketch.count == 2 ? shortest_road : 0.01))
      loader_fail(loader, origin,
                  "road '%s' has hardly any length at (%g, %g); part its points, which are in metres",
                  sketch.name, sketch.path[i].x, sketch.path[i].y);
  if (sketches->count == MAX_SKETCHES)
    loader_fail(loader, origin,
                "more than %d roads are drawn, counting each way between two junctions; draw fewer",
                MAX_SKETCHES);
  // The room is doubled whenever the count is a power of two.
  if ((sketches->count & (sketches->count - 1)) == 0) {
    RoadSketch *items = ARENA_NEW(&loader->scratch, RoadSketch, 2 * sketches->count + 1);
    for (size_t i = 0; i < sketches->count; i++) items[i] = sketches->items[i];
    sketches->items = items;
  }
  sketches->items[sketches->count++] = sketch;
}

static RoadSketch reversed(Loader *loader, RoadSketch sketch) {
  Vec2 *path = ARENA_NEW(&loader->scratch, Vec2, sketch.count);
  for (size_t i = 0; i < sketch.count; i++) path[i] = sketch.path[sketch.count - 1 - i];
  sketch.path = path;
  return sketch;
}

static void add_grid(Loader *loader, Sketches *sketches, RoadSketch sketch, const Yaml *grid) {
  loader_check_keys(loader, grid, "a grid", KEYS("from", "junctions", "every"));
  Vec2 from = yaml_get(grid, "from") ? floors_point(loader, yaml_get(grid, "from")) : (Vec2){0},
       counts = floors_point(loader, loader_require(loader, grid, "junctions", "a grid")),
       every = floors_point(loader, loader_require(loader, grid, "every", "a grid"));
  if (counts.x != floor(counts.x) || counts.y != floor(counts.y) || counts.x < 1 || counts.y < 1 ||
      counts.x * counts.y < 2 || counts.x * counts.y > MAX_GRID_JUNCTIONS)
    loader_fail(loader, yaml_get(grid, "junctions")->origin,
                "the grid has %g by %g junctions; give whole numbers, for 2 to %d in all", counts.x, counts.y,
                MAX_GRID_JUNCTIONS);
  sketch.count = 2;
  for (int axis = 0; axis < 2; axis++) {
    sketch.light.offset += axis * sketch.light.cycle / 2;
    for (int y = 0; y + axis < counts.y; y++)
      for (int x = 0; x + !axis < counts.x; x++) {
        Vec2 *ends = ARENA_NEW(&loader->scratch, Vec2, 2);
        ends[0] = (Vec2){from.x + x * every.x, from.y + y * every.y};
        ends[1] = (Vec2){from.x + (x + !axis) * every.x, from.y + (y + axis) * every.y};
        sketch.path = ends;
        add_sketch(loader, sketches, sketch, grid->origin);
        add_sketch(loader, sketches, reversed(loader, sketch), grid->origin);
      }
  }
}

// It runs anticlockwise, and `length` is that of the lanes' middle.
static void read_ring(Loader *loader, const Yaml *ring, RoadSketch *sketch) {
  loader_check_keys(loader, ring, "a ring", KEYS("centre", "length"));
  Vec2 centre = yaml_get(ring, "centre") ? floors_point(loader, yaml_get(ring, "centre")) : (Vec2){0},
       *path = ARENA_NEW(&loader->scratch, Vec2, RING_PIECES + 1);
  double length = loader_number(loader, loader_require(loader, ring, "length", "a ring"), POSITIVE, 0),
         radius = length / (2 * RING_PIECES * maths_sin(M_PI / RING_PIECES)) - LANE_WIDTH * sketch->lanes / 2;
  if (!(radius > 1 && length < widest_network))
    loader_fail(loader, ring->origin,
                "a ring of %g m is too tight for its lanes, or over %g m; give it in metres", length,
                widest_network);
  for (int i = 0; i <= RING_PIECES; i++) {
    double angle = 2 * M_PI * (i % RING_PIECES) / RING_PIECES;
    path[i] = vec2_add_scaled(centre, (Vec2){maths_cos(angle), maths_sin(angle)}, radius);
  }
  sketch->path = path;
  sketch->count = RING_PIECES + 1;
}

static void read_path(Loader *loader, const Yaml *entry, RoadSketch *sketch) {
  const Yaml *points = yaml_get(entry, "path");
  if (points && (points->kind != YAML_LIST || points->count < 2))
    loader_fail(loader, points->origin, "a path is a list of two points or more, as in [[0, 0], [100, 0]]");
  sketch->count = points ? points->count : 2;
  Vec2 *path = ARENA_NEW(&loader->scratch, Vec2, sketch->count);
  for (size_t i = 0; i < sketch->count; i++)
    path[i] = floors_point(loader, points ? &points->items[i]
                                          : loader_require(loader, entry, i ? "to" : "from",
                                                           "a road without 'path', 'ring' or 'grid'"));
  sketch->path = path;
}

static void read_road(Loader *loader, const Yaml *entry, Sketches *sketches) {
#define ROAD_KEYS "lanes", "limit", "priority", "light"
  const Yaml *grid = yaml_get(entry, "grid"), *ring = yaml_get(entry, "ring");
  loader_check_name(loader, entry, "a road");
  loader_check_keys(loader, entry, "a road",
                    grid   ? KEYS("grid", ROAD_KEYS)
                    : ring ? KEYS("ring", ROAD_KEYS)
                    : yaml_get(entry, "path")
                        ? KEYS("path", "two_way", ROAD_KEYS)
                        : KEYS("from", "to", "path", "ring", "grid", "two_way", ROAD_KEYS));
  uint32_t priority = loader_whole(loader, yaml_get(entry, "priority"), 0, 0);
  RoadSketch sketch = {.name = entry->key,
                       .lanes = loader_whole(loader, yaml_get(entry, "lanes"), 1, 1),
                       .limit = loader_number(loader, yaml_get(entry, "limit"), POSITIVE, usual_limit),
                       .priority = (int)priority,
                       .light = read_light(loader, yaml_get(entry, "light"))};
  if (sketch.lanes > MAX_LANES_ON_A_ROAD || priority > MAX_PRIORITY)
    loader_fail(loader, entry->key_origin, "a road has at most %d lanes, and a priority of at most %d",
                MAX_LANES_ON_A_ROAD, MAX_PRIORITY);
  if (sketch.limit >= fastest_limit)
    loader_fail(loader, yaml_get(entry, "limit")->origin,
                "the limit is %g metres a second; for km/h, write %g / 3.6", sketch.limit, sketch.limit);
  if (grid) {
    add_grid(loader, sketches, sketch, grid);
    return;
  }
  (ring ? read_ring : read_path)(loader, ring ? ring : entry, &sketch);
  add_sketch(loader, sketches, sketch, entry->key_origin);
  if (!loader_truth(loader, yaml_get(entry, "two_way"), false)) return;
  sketch.name = arena_adopt(&loader->scratch, memory_printf("%s_back", entry->key));
  if (yaml_get(yaml_get(loader->model->document, "roads"), sketch.name))
    loader_fail(loader, entry->key_origin,
                "the other way of this road is named '%s'; rename the road of that name", sketch.name);
  add_sketch(loader, sketches, reversed(loader, sketch), entry->key_origin);
}

static void read_network(Loader *loader, Yaml *yaml) {
  if (yaml_is_empty(yaml) || (yaml->kind != YAML_TEXT && yaml->count == 0))
    loader_fail(loader, yaml->key_origin, "'roads' is empty; draw some, or name a .net.xml file");
  if (yaml->kind == YAML_TEXT) {
    if (!sumo_import(network_of(loader), loader_path(loader, yaml), loader->error))
      longjmp(loader->escape, 1);
    return;
  }
  loader_expect_map(loader, yaml, "'roads'");
  Sketches sketches = {0};
  for (size_t i = 0; i < yaml->count; i++) read_road(loader, &yaml->items[i], &sketches);
  uint32_t crowded = sketch_lay_out(network_of(loader), sketches.items, sketches.count);
  if (crowded < sketches.count)
    loader_fail(loader, yaml->key_origin, "more than %d roads meet at an end of '%s'; split the junction",
                MAX_ENDS_AT_A_JUNCTION, sketches.items[crowded].name);
}

static void fit_space(Loader *loader, const Yaml *yaml) {
  Model *model = loader->model;
  Bounds bounds = network_of(loader)->bounds;
  if (!(vec_length(bounds_size(bounds)) < widest_network))
    loader_fail(loader, yaml->key_origin, "the roads span over %g m; give them in metres", widest_network);
  if (model->box.dimensions == 0) {
    bounds = bounds_widen(bounds, vec(LONGEST_VEHICLE, LONGEST_VEHICLE, 0));
    model->box = box_create(2, bounds.low, bounds_size(bounds), (const bool[3]){0});
  }
  Vec low = vec_sub(bounds.low, model->box.origin), high = vec_sub(bounds.high, model->box.origin);
  if (fmin(low.x, low.y) < 0 || high.x > model->box.size.x * (1 + 1e-9) ||
      high.y > model->box.size.y * (1 + 1e-9))
    loader_fail(loader, yaml->key_origin,
                "the lanes reach from (%g, %g) to (%g, %g), beyond the space; widen that, or move them",
                bounds.low.x, bounds.low.y, bounds.high.x, bounds.high.y);
}

static bool leads_on(const Network *network, const char *name) {
  Slice roads = network_find_roads(network, name);
  return roads.count > 1 || (roads.count == 1 && network->roads.items[roads.first].exits.count > 0);
}

static void check_lights(Loader *loader, const Yaml *roads) {
  for (size_t i = 0; i < roads->count; i++) {
    const Yaml *entry = &roads->items[i], *light = yaml_get(entry, "light");
    if (light && !leads_on(network_of(loader), entry->key) &&
        !leads_on(network_of(loader), arena_adopt(&loader->scratch, memory_printf("%s_back", entry->key))))
      loader_fail(loader, light->key_origin,
                  "a light stands between two roads, and none follows '%s'; add one from its end",
                  entry->key);
  }
}

void roads_declare(Loader *loader, Yaml *root) {
  if (!yaml_get(root, "roads")) return;
  loader->usual_dt = usual_dt;
  if (!yaml_get(root, "space")) loader->implied_dimensions = 2;
}

void roads_load(Loader *loader, Yaml *root) {
  Yaml *yaml = yaml_get(root, "roads");
  if (!yaml) return;
  if (loader->dimensions != 2 || model_is_discrete(loader->model))
    loader_fail(
        loader, yaml->key_origin,
        "roads lie in a continuous plane; leave out 'space', 'floors' or 'sites', or give one 'floor'");
  read_network(loader, yaml);
  uint32_t crowded = network_finish(network_of(loader));
  if (crowded != NO_ROAD)
    loader_fail(loader, yaml->key_origin,
                "the junction at the end of road '%.80s' has over %d ways through it; split it",
                network_of(loader)->roads.items[crowded].name, MAX_LINKS_IN_A_JUNCTION);
  check_lights(loader, yaml);
  fit_space(loader, yaml);
}

Slice roads_read(Loader *loader, const Yaml *name) {
  const Network *network = network_of(loader);
  if (!name) return (Slice){0, (uint32_t)network->roads.count};
  Slice found = network_find_roads(network, loader_text(loader, name));
  if (found.count > 0) return found;
  Spelling spelling = {.word = name->text};
  for (size_t i = 0; i < network->roads.count; i++) spelling_offer(&spelling, network->roads.items[i].name);
  loader_fail(loader, name->origin, "there is no road '%.80s'%s", name->text, spelling_hint(&spelling));
}
