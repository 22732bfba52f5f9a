// Reads regions, routes through them, and walls.
#include "geometry/octree.h"
#include "language/parser.h"

#include <string.h>

enum { FEW_PARTS = 4, MAX_REGION_PARTS = 1000, MAX_NESTED_PARTS = 5000, MAX_COPIES = 100000 };

// A box that overhangs a face is mostly one that has been padded, unless it is to stop agents on both sides.
static Period period_of(const Box *box, bool shapes_wall) {
  Period period = {.low = box->origin, .cuts_overhangs = !shapes_wall};
  for (int axis = 0; axis < box->dimensions; axis++)
    if (box->periodic[axis]) period.size.at[axis] = box->size.at[axis];
  return period;
}

void regions_repeat(Loader *loader) {
  const Model *model = loader->model;
  for (size_t i = 0; i < model->regions.count; i++)
    region_repeat(model->regions.items[i].shape, period_of(&model->box, model->regions.items[i].shapes_wall));
}

int regions_keep(Loader *loader, Region *shape) {
  if (!shape) longjmp(loader->escape, 1); // the error is set
  region_repeat(shape, period_of(&loader->model->box, loader->shapes_wall));
  LIST_PUSH(loader->model->regions, (NamedRegion){.shape = shape, .shapes_wall = loader->shapes_wall});
  return (int)loader->model->regions.count - 1;
}

static const Region *shape_of(const Loader *loader, int region) {
  return loader->model->regions.items[region].shape;
}

static const char *doubt_of(const Loader *loader, int region) {
  return loader->model->regions.items[region].doubt;
}

static int with_doubt(const Loader *loader, const char *doubt, int region) {
  loader->model->regions.items[region].doubt = doubt;
  return region;
}

static Vec point(Loader *loader, const Yaml *shape, const char *key) {
  return loader_vector(loader, loader_require(loader, shape, key, shape->key));
}

static double radius(Loader *loader, const Yaml *shape) {
  return loader_number(loader, loader_require(loader, shape, "radius", shape->key), POSITIVE, 0);
}

static Region *read_sphere(Loader *loader, const Yaml *shape) {
  loader_check_keys(loader, shape, shape->key, KEYS("at", "radius"));
  Vec centre = point(loader, shape, "at");
  return region_sphere(loader->dimensions, centre, radius(loader, shape));
}

static Region *read_box(Loader *loader, const Yaml *shape) {
  loader_check_keys(loader, shape, "box", KEYS("from", "to"));
  Vec from = point(loader, shape, "from"), to = point(loader, shape, "to"), low = from, high = to;
  for (int axis = 0; axis < loader->dimensions; axis++) {
    if (from.at[axis] == to.at[axis])
      loader_fail(loader, shape->origin, "the box has no thickness along %c; give it some", 'x' + axis);
    low.at[axis] = fmin(from.at[axis], to.at[axis]);
    high.at[axis] = fmax(from.at[axis], to.at[axis]);
  }
  return region_box(loader->dimensions, low, high);
}

static Region *read_cylinder(Loader *loader, const Yaml *shape) {
  loader_check_keys(loader, shape, "cylinder", KEYS("from", "to", "radius"));
  Vec from = point(loader, shape, "from"), to = point(loader, shape, "to");
  if (vec_length(vec_sub(to, from)) == 0)
    loader_fail(loader, shape->origin, "the cylinder has no length; move 'to' away from 'from'");
  return region_cylinder(loader->dimensions, from, to, radius(loader, shape));
}

static Region *read_mesh(Loader *loader, const Yaml *region, Yaml *file) {
  if (loader->dimensions != 3)
    loader_fail(loader, file->key_origin, "a mesh needs three dimensions; give the space three sizes");
  const Yaml *shift = yaml_get(region, "shift");
  double scale = loader_number(loader, yaml_get(region, "scale"), POSITIVE, 1);
  Vec moved = shift ? loader_vector(loader, shift) : vec(0, 0, 0);
  return region_mesh(loader_path(loader, file), scale, moved, loader->error);
}

int regions_combine(Loader *loader, RegionOperation operation, int first, int second) {
  int doubtful = doubt_of(loader, first) || operation == REGION_DIFFERENCE ? first : second;
  const char *doubt = doubt_of(loader, doubtful);
  return with_doubt(
      loader, doubt,
      regions_keep(loader, region_combine(operation, shape_of(loader, first), shape_of(loader, second))));
}

int regions_in_space(Loader *loader, int region) {
  const Box *box = &loader->model->box;
  Bounds space = {box->origin, vec_add(box->origin, box->size)};
  if (region != NO_INDEX && bounds_hold(space, region_bounds(shape_of(loader, region)))) return region;
  int whole = regions_keep(loader, region_box(box->dimensions, space.low, space.high));
  return region == NO_INDEX ? whole : regions_combine(loader, REGION_INTERSECTION, region, whole);
}

typedef struct {
  int region;
  Vec centre;
  double along;
} UnionPart;

static int in_order_along(const void *first, const void *second) {
  const UnionPart *a = first, *b = second;
  return a->along != b->along ? (a->along > b->along) - (a->along < b->along) : a->region - b->region;
}

// Halves a long list by place, so that a query can pass over most of the parts by their bounds.
static int unite(Loader *loader, UnionPart *parts, size_t count) {
  if (count == 1) return parts->region;
  size_t half = count - 1;
  if (count > FEW_PARTS) {
    Bounds centres = bounds_empty();
    for (size_t i = 0; i < count; i++) centres = bounds_include(centres, parts[i].centre);
    for (size_t i = 0; i < count; i++)
      parts[i].along = parts[i].centre.at[dominant_axis(bounds_size(centres))];
    qsort(parts, count, sizeof *parts, in_order_along);
    half = count / 2;
  }
  int first = unite(loader, parts, half);
  return regions_combine(loader, REGION_UNION, first, unite(loader, parts + half, count - half));
}

int regions_unite(Loader *loader, const int *regions, size_t count) {
  UnionPart *parts = ARENA_NEW(&loader->scratch, UnionPart, count);
  for (size_t i = 0; i < count; i++)
    parts[i] = (UnionPart){regions[i], .centre = bounds_centre(region_bounds(shape_of(loader, regions[i])))};
  int whole = unite(loader, parts, count);
  if (count > 1) region_index_parts(loader->model->regions.items[whole].shape);
  return whole;
}

static int read_combination(Loader *loader, Yaml *list, RegionOperation operation) {
  if (list->kind != YAML_LIST || list->count < 2 || list->count > MAX_REGION_PARTS)
    loader_fail(loader, list->origin, "'%s' needs a list of 2 to %d regions", list->key, MAX_REGION_PARTS);
  int *parts = ARENA_NEW(&loader->scratch, int, list->count);
  size_t shapes = 0;
  for (size_t i = 0; i < list->count; i++) {
    parts[i] = regions_read(loader, &list->items[i]);
    if ((shapes += region_parts(shape_of(loader, parts[i]))) > MAX_NESTED_PARTS)
      loader_fail(
          loader, list->origin,
          "'%s' has more than %d shapes, counting those of its parts; use fewer, or a mesh or polygons",
          list->key, MAX_NESTED_PARTS);
  }
  if (operation == REGION_UNION) return regions_unite(loader, parts, list->count);
  int whole = parts[0];
  if (operation == REGION_DIFFERENCE)
    return regions_combine(loader, operation, whole, regions_unite(loader, parts + 1, list->count - 1));
  for (size_t i = 1; i < list->count; i++) whole = regions_combine(loader, operation, whole, parts[i]);
  return whole;
}

Polygons *regions_section(Loader *loader, int region, int floor, Origin origin) {
  const Building *building = &loader->model->building;
  Polygons *section = region_section(shape_of(loader, region),
                                     building->floors.count ? building->floors.items[floor].height : 0);
  if (!section)
    loader_fail(loader, origin,
                "a mesh, or a shape that reaches beyond %g, cannot lie on a floor; use polygons, boxes and "
                "circles, in metres",
                FARTHEST_COORDINATE);
  return section;
}

static int keep_polygons(Loader *loader, Polygons *polygons, Origin origin) {
  if (!polygons) longjmp(loader->escape, 1); // the error is set
  size_t corners = polygons_corners(polygons);
  if (corners == 0 || corners > MAX_CORNERS) {
    polygons_free(polygons);
    if (corners == 0)
      loader_fail(loader, origin,
                  "this shape has 0 corners, as it has no area; check its parts and their units");
    loader_fail(loader, origin, "this shape has %zu corners, and needs 3 to %d; check its parts", corners,
                MAX_CORNERS);
  }
  const Building *building = &loader->model->building;
  double height = loader->dimensions == 3 ? building->floors.items[loader->floor].height : 0;
  double half = loader->dimensions == 3 ? LEAST_HEADROOM / 2 : 0;
  return regions_keep(loader, region_polygons(loader->dimensions, polygons, height - half, height + half));
}

static void need_flat(Loader *loader, const Yaml *yaml) {
  if (loader->dimensions == 3)
    loader_fail(loader, yaml->origin, "this shape is flat; %s",
                model_has_floors(loader->model) ? "say which 'floor' it is on"
                                                : "give the space two dimensions");
}

void regions_check_open(Loader *loader, int region, Origin origin) {
  if (doubt_of(loader, region))
    loader_fail(loader, origin,
                "the features of this GeoJSON %s, so some may be walls; cut those out, as in {polygon: FILE, "
                "except: {PROPERTY: VALUE}}, or join them all with 'where: all'",
                doubt_of(loader, region));
}

// `options` may be NULL.
static int read_drawing(Loader *loader, const Yaml *options, Yaml *drawing) {
  if (options)
    loader_check_keys(loader, options, "a polygon",
                      KEYS(drawing->key, "where", "except", "units", "scale", "shift"));
  const Yaml *scaled = yaml_get(options, "scale"), *shifted = yaml_get(options, "shift");
  double scale = loader_number(loader, scaled, POSITIVE, 1);
  Vec2 shift = shifted ? floors_point(loader, shifted) : (Vec2){0};
  if (scale < 1e-9 || scale > 1e9 || vec2_length(shift) > 1e12)
    loader_fail(loader, drawing->key_origin, "'scale' must be from 1e-9 to 1e9, and 'shift' within 1e12");
  need_flat(loader, drawing);
  const char *doubt = NULL;
  Polygons *polygons = drawings_read(loader, drawing, options, &doubt);
  if (polygons && (scaled || shifted)) polygons = polygons_placed(polygons, scale, shift);
  return with_doubt(loader, doubt, keep_polygons(loader, polygons, drawing->origin));
}

static int read_repetition(Loader *loader, const Yaml *region) {
  loader_check_keys(loader, region, "a repetition", KEYS("repeat", "times", "every"));
  need_flat(loader, region);
  Vec2 times = floors_point(loader, loader_require(loader, region, "times", "'repeat'")),
       every = floors_point(loader, loader_require(loader, region, "every", "'repeat'"));
  times = (Vec2){round(times.x), round(times.y)};
  if (times.x < 1 || times.y < 1 || times.x * times.y > MAX_COPIES || vec2_length(every) > 1e12)
    loader_fail(loader, region->origin, "'times' must make 1 to %d copies, and 'every' be within 1e12",
                MAX_COPIES);
  int repeated = regions_read(loader, yaml_get(region, "repeat"));
  Polygons *one = regions_section(loader, repeated, loader->floor, region->origin);
  double corners = (double)polygons_corners(one) * times.x * times.y;
  if (corners > MAX_CORNERS) {
    polygons_free(one);
    loader_fail(loader, region->origin, "the copies would have %.0f corners, and the limit is %d; make fewer",
                corners, MAX_CORNERS);
  }
  int all = keep_polygons(loader, polygons_repeated(one, (int)times.x, (int)times.y, every), region->origin);
  return with_doubt(loader, doubt_of(loader, repeated), all);
}

int regions_read_on(Loader *loader, Yaml *yaml, int floor) {
  int dimensions = loader->dimensions, outer_floor = loader->floor;
  loader->dimensions = 2;
  loader->floor = floor;
  int flat = regions_read(loader, yaml);
  loader->dimensions = loader->space_dimensions;
  int region = keep_polygons(loader, regions_section(loader, flat, floor, yaml->origin), yaml->origin);
  loader->dimensions = dimensions;
  loader->floor = outer_floor;
  return with_doubt(loader, doubt_of(loader, flat), region);
}

static int read_on_named_floor(Loader *loader, const Yaml *yaml) {
  Yaml shape = *yaml;
  shape.items = ARENA_NEW(&loader->scratch, Yaml, yaml->count);
  shape.count = 0;
  for (size_t i = 0; i < yaml->count; i++)
    if (strcmp(yaml->items[i].key, "floor") != 0) shape.items[shape.count++] = yaml->items[i];
  int region = regions_read_on(loader, &shape, floors_read(loader, yaml, "a region's 'floor'"));
  // A file's path has been resolved in the copy.
  for (size_t i = 0; i < shape.count; i++) *yaml_get(yaml, shape.items[i].key) = shape.items[i];
  return region;
}

static int read_name(Loader *loader, Yaml *yaml) {
  Definition *definition = definitions_find(loader, yaml->text, DEFINES_REGION);
  if (definition) return definitions_value(loader, definition, yaml->origin).region;
  const Yaml *source = drawings_spelt_out(loader, yaml);
  if (source->kind == YAML_TEXT && strpbrk(source->text, "./(") &&
      (loader->dimensions == 2 || model_has_floors(loader->model)))
    return read_drawing(loader, NULL, yaml);
  if (yaml_is_empty(source))
    loader_fail(loader, yaml->origin,
                "no shape is given here; give one, or a file of polygons, or a region's name");
  Spelling spelling = {.word = yaml->text};
  for (size_t i = 0; i < loader->definitions.count; i++)
    if (loader->definitions.items[i].kind == DEFINES_REGION)
      spelling_offer(&spelling, loader->definitions.items[i].yaml->key);
  loader_fail(loader, yaml->origin, "unknown region '%.80s'%s", yaml->text,
              spelling.offered ? spelling_hint(&spelling) : "; define it under 'regions'");
}

int regions_read(Loader *loader, Yaml *yaml) {
  loader_need_space(loader, yaml->origin, "a region");
  if (yaml->kind == YAML_TEXT) return read_name(loader, yaml);
  const Yaml *objects = yaml_get(loader->model->document, "objects");
  if (objects && (uintptr_t)yaml - (uintptr_t)objects->items < objects->count * sizeof *yaml)
    loader_fail(loader, yaml->key_origin,
                "the object '%s' is used in a shape before it has its own; put that shape under 'regions', "
                "with another name, and use it in both",
                yaml->key);
  if (yaml_get(yaml, "floor")) return read_on_named_floor(loader, yaml);
  if (yaml_get(yaml, "repeat")) return read_repetition(loader, yaml);
  if (yaml_get(yaml, "ends")) return vessel_ends_read(loader, yaml);
  for (const char *const *key = KEYS("polygon", "wkt", "geojson"); *key; key++)
    if (yaml_get(yaml, *key)) return read_drawing(loader, yaml, yaml_get(yaml, *key));
  Yaml *mesh = yaml_get(yaml, "mesh");
  if (mesh) {
    loader_check_keys(loader, yaml, "a mesh", KEYS("mesh", "scale", "shift"));
    return regions_keep(loader, read_mesh(loader, yaml, mesh));
  }
  loader_check_keys(loader, yaml, "a region",
                    KEYS("sphere", "circle", "box", "cylinder", "mesh", "polygon", "wkt", "geojson", "repeat",
                         "ends", "union", "intersection", "difference"));
  if (yaml->count != 1)
    loader_fail(loader, yaml->origin, "a region has one shape; join several with 'union'");
  Yaml *shape = &yaml->items[0];
  if (strcmp(shape->key, "union") == 0) return read_combination(loader, shape, REGION_UNION);
  if (strcmp(shape->key, "intersection") == 0) return read_combination(loader, shape, REGION_INTERSECTION);
  if (strcmp(shape->key, "difference") == 0) return read_combination(loader, shape, REGION_DIFFERENCE);
  if (strcmp(shape->key, "box") == 0) return regions_keep(loader, read_box(loader, shape));
  return regions_keep(loader, strcmp(shape->key, "cylinder") == 0 ? read_cylinder(loader, shape)
                                                                  : read_sphere(loader, shape));
}

int regions_route(Loader *loader, int through, int goal, TypeSet users, Origin origin) {
  Model *model = loader->model;
  for (size_t i = 0; i < model->routes.count; i++) {
    NamedRoute *known = &model->routes.items[i];
    if (known->through != through || known->goal != goal) continue;
    known->users |= users;
    return (int)i;
  }
  regions_check_open(loader, through, origin);
  Route *route = route_create(shape_of(loader, through), shape_of(loader, goal));
  if (!route)
    loader_fail(loader, origin,
                "the goal of route() lies outside the region it runs through; make the two overlap");
  LIST_PUSH(model->routes, (NamedRoute){through, goal, route, users, origin});
  return (int)model->routes.count - 1;
}

// A radius that varies may be as small as any.
static void prepare_route(Loader *loader, const NamedRoute *route) {
  const Model *model = loader->model;
  for (unsigned type = 0; type < model->types.count; type++) {
    double radius = (float)fmax(types_constant(&model->types.items[type], FIELD_RADIUS), 0);
    Vec stray;
    if (types_hold(route->users, type) && !route_prepare(route->route, radius, &stray))
      loader_fail(
          loader, route->origin,
          "the narrow passages of this route() need more than %d cells, and no way was found from "
          "(%.6g, %.6g, %.6g) for '%s'; widen or shorten them, or give the type a larger, fixed radius",
          MAX_OCTREE_CELLS, stray.x, stray.y, stray.z, model->types.items[type].name);
  }
}

void regions_finish(Loader *loader) {
  for (size_t i = 0; i < loader->model->routes.count; i++)
    prepare_route(loader, &loader->model->routes.items[i]);
  places_prepare(loader);
}

void walls_load(Loader *loader, Yaml *walls) {
  size_t count = 0;
  Yaml *entry = loader_items(walls, &count);
  if (count > 0 && model_has_floors(loader->model))
    loader_fail(loader, entry->origin,
                "on a floor plan, the plan's edges are the walls; put others under 'objects'");
  for (size_t number = 1; number <= count; number++, entry++) {
    loader_check_keys(loader, entry, "a wall", KEYS("inside", "outside", "except", "if"));
    Yaml *inside = yaml_get(entry, "inside"), *outside = yaml_get(entry, "outside"),
         *except = yaml_get(entry, "except");
    if (!inside == !outside)
      loader_fail(loader, entry->origin,
                  "a wall keeps agents either 'inside' or 'outside' a region; give one of the two");
    if (!loader_enabled(loader, entry)) continue;
    loader->shapes_wall = true;
    Wall wall = {.region = regions_read(loader, inside ? inside : outside),
                 .keeps_inside = inside != NULL,
                 .number = number};
    if (inside) regions_check_open(loader, wall.region, inside->origin);
    wall.except = except ? regions_read(loader, except) : NO_INDEX;
    loader->shapes_wall = false;
    LIST_PUSH(loader->model->walls, wall);
  }
  model_index_walls(loader->model);
}
