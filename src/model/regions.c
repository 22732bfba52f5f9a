// Regions, routes through them, and walls.
#include "model/loader.h"

#include <string.h>

enum { MAX_REGION_PARTS = 1000 };

static int keep(Loader *loader, Region *shape) {
  if (!shape) longjmp(loader->escape, 1); // the error is set
  LIST_PUSH(loader->model->regions, (NamedRegion){.shape = shape});
  return (int)loader->model->regions.count - 1;
}

static const Region *shape_of(const Loader *loader, int region) {
  return loader->model->regions.items[region].shape;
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

static int read_combination(Loader *loader, Yaml *parts, RegionOperation operation) {
  if (parts->kind != YAML_LIST || parts->count < 2 || parts->count > MAX_REGION_PARTS)
    loader_fail(loader, parts->origin, "'%s' needs a list of 2 to %d regions", parts->key, MAX_REGION_PARTS);
  int whole = regions_read(loader, &parts->items[0]);
  for (size_t i = 1; i < parts->count; i++) {
    int part = regions_read(loader, &parts->items[i]);
    whole = keep(loader, region_combine(operation, shape_of(loader, whole), shape_of(loader, part)));
  }
  return whole;
}

static int read_name(Loader *loader, const Yaml *yaml) {
  Definition *definition = definitions_find(loader, yaml->text, DEFINES_REGION);
  if (definition) return definitions_value(loader, definition, yaml->origin).region;
  Spelling spelling = {.word = yaml->text};
  for (size_t i = 0; i < loader->definitions.count; i++)
    if (loader->definitions.items[i].kind == DEFINES_REGION)
      spelling_offer(&spelling, loader->definitions.items[i].yaml->key);
  loader_fail(loader, yaml->origin, "unknown region '%.80s'%s", yaml->text,
              spelling.offered ? spelling_hint(&spelling) : "; define it under 'regions'");
}

int regions_read(Loader *loader, Yaml *yaml) {
  if (yaml->kind == YAML_TEXT) return read_name(loader, yaml);
  Yaml *mesh = yaml_get(yaml, "mesh");
  if (mesh) {
    loader_check_keys(loader, yaml, "a mesh", KEYS("mesh", "scale", "shift"));
    return keep(loader, read_mesh(loader, yaml, mesh));
  }
  loader_check_keys(
      loader, yaml, "a region",
      KEYS("sphere", "circle", "box", "cylinder", "mesh", "union", "intersection", "difference"));
  if (yaml->count != 1)
    loader_fail(loader, yaml->origin, "a region has one shape; join several with 'union'");
  Yaml *shape = &yaml->items[0];
  if (strcmp(shape->key, "union") == 0) return read_combination(loader, shape, REGION_UNION);
  if (strcmp(shape->key, "intersection") == 0) return read_combination(loader, shape, REGION_INTERSECTION);
  if (strcmp(shape->key, "difference") == 0) return read_combination(loader, shape, REGION_DIFFERENCE);
  if (strcmp(shape->key, "box") == 0) return keep(loader, read_box(loader, shape));
  return keep(loader, strcmp(shape->key, "cylinder") == 0 ? read_cylinder(loader, shape)
                                                          : read_sphere(loader, shape));
}

int regions_route(Loader *loader, int through, int goal, Origin origin) {
  Model *model = loader->model;
  for (size_t i = 0; i < model->routes.count; i++)
    if (model->routes.items[i].through == through && model->routes.items[i].goal == goal) return (int)i;
  Route *route = route_create(shape_of(loader, through), shape_of(loader, goal));
  if (!route)
    loader_fail(loader, origin,
                "the goal of route() lies outside the region it runs through; make the two overlap");
  LIST_PUSH(model->routes, (NamedRoute){through, goal, route});
  return (int)model->routes.count - 1;
}

void walls_load(Loader *loader, Yaml *walls) {
  size_t count = 0;
  Yaml *entry = loader_items(walls, &count);
  for (; count-- > 0; entry++) {
    loader_check_keys(loader, entry, "a wall", KEYS("inside", "outside", "except", "if"));
    Yaml *inside = yaml_get(entry, "inside"), *outside = yaml_get(entry, "outside"),
         *except = yaml_get(entry, "except");
    if (!inside == !outside)
      loader_fail(loader, entry->origin,
                  "a wall keeps agents either 'inside' or 'outside' a region; give one of the two");
    if (!loader_enabled(loader, entry)) continue;
    Wall wall = {.region = regions_read(loader, inside ? inside : outside), .keeps_inside = inside != NULL};
    wall.except = except ? regions_read(loader, except) : NO_INDEX;
    LIST_PUSH(loader->model->walls, wall);
  }
}
