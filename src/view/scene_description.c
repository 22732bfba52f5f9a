// Describes a model's regions, floors, types and parameters to the viewer, as JSON.
#include "view/scene_description.h"

#include "formats/yaml.h"
#include "geometry/shapes.h"
#include "io/json_file.h"

#include <string.h>

enum { GRID_POINTS = 400000, LONGEST_GRID_SIDE = 512, MAX_REGIONS_SHOWN = 32 };

static json_t *json_vector(Vec vector) {
  return json_pack("[fff]", vector.x, vector.y, vector.z);
}

static json_t *add_entry(json_t *scene, const char *list, const char *name) {
  json_t *entry = json_object();
  if (name) json_put_text(entry, "name", name);
  json_array_append_new(json_object_get(scene, list), entry);
  return entry;
}

// Releases the polygons, which may be NULL.
static void put_shape(json_t *entry, Polygons *polygons) {
  if (!polygons) return;
  char *wkt = polygons_wkt(polygons);
  json_put_text(entry, "wkt", wkt);
  free(wkt);
  polygons_free(polygons);
}

static void put_region(json_t *entry, const Model *model, int region) {
  const Region *shape = model->regions.items[region].shape;
  const Building *building = &model->building;
  Bounds bounds = region_bounds(shape);
  double height =
      building->floors.count
          ? building->floors.items[building_floor_at(building, bounds.low.z / 2 + bounds.high.z / 2)].height
          : 0;
  json_put_count(entry, "region", (uint64_t)region);
  json_put_real(entry, "height", height);
  if (model->box.dimensions == 2 || building->floors.count > 0)
    put_shape(entry, region_section_with_images(shape, height));
}

static json_t *describe_field(const Field *field) {
  json_t *entry = json_pack("{sssbsb}", "name", field->name, "truth", field->kind == VALUE_TRUTH, "settable",
                            field->access == FIELD_WRITABLE);
  if (field->kind != VALUE_CATEGORY) return entry;
  json_t *labels = json_array();
  for (size_t label = 0; label <= field->category->count; label++)
    json_array_append_new(labels, json_string(field->category->labels[label]));
  json_object_set_new(entry, "labels", labels);
  return entry;
}

static void add_types(json_t *scene, const Model *model) {
  for (unsigned index = 0; index < model_agent_type_count(model); index++) {
    const Type *type = &model->types.items[index];
    json_t *entry = add_entry(scene, "types", type->name), *fields = json_array();
    json_object_set_new(entry, "tasks", json_array());
    json_object_set_new(entry, "fields", fields);
    for (size_t i = FIELD_POSITION; i < model->fields.count; i++) {
      const Field *field = &model->fields.items[i];
      if (field->access != FIELD_HIDDEN && (i < FIRST_VARIABLE || types_hold(field->holders, index)))
        json_array_append_new(fields, describe_field(field));
    }
  }
}

static void add_building(json_t *scene, const Model *model) {
  const Building *building = &model->building;
  for (size_t i = 0; i < building->floors.count; i++) {
    json_t *entry = add_entry(scene, "floors", building->floors.items[i].name);
    json_put_real(entry, "height", building->floors.items[i].height);
    put_shape(entry, polygons_copy(building->floors.items[i].plan));
  }
  for (size_t i = 0; i < building->stairs.count; i++) {
    const Stairs *stairs = &building->stairs.items[i];
    json_array_append_new(json_object_get(scene, "stairs"),
                          json_pack("{sososf}", "low", json_vector(stairs->low), "high",
                                    json_vector(stairs->high), "width", stairs->width));
  }
  for (size_t i = 0; i < model->objects.count; i++) {
    json_t *entry = add_entry(scene, "objects", model->objects.items[i].name);
    put_region(entry, model, model->objects.items[i].region);
    json_object_set_new(entry, "solid", json_boolean(model->objects.items[i].solid));
    json_object_set_new(entry, "opaque", json_boolean(model->objects.items[i].opaque));
  }
}

// Walls go by their places in the model's list, which counts those that are switched off.
static void add_places(json_t *scene, const Model *model) {
  for (size_t i = 0; i < model->walls.count; i++) {
    const Wall *wall = &model->walls.items[i];
    json_t *entry = add_entry(scene, "walls", model->regions.items[wall->region].name);
    put_region(entry, model, wall->region);
    json_put_count(entry, "number", wall->number);
    json_object_set_new(entry, "inside", json_boolean(wall->keeps_inside));
  }
  const Yaml *regions = yaml_get(model->document, "regions");
  for (int region = 0; (size_t)region < model->regions.count &&
                       json_array_size(json_object_get(scene, "regions")) < MAX_REGIONS_SHOWN;
       region++) {
    const char *name = model->regions.items[region].name;
    if (name && yaml_get(regions, name)) put_region(add_entry(scene, "regions", name), model, region);
  }
}

json_t *scene_description_describe(const Model *model) {
  json_t *scene =
      json_pack("{sisososf}", "dimensions", model->box.dimensions, "origin", json_vector(model->box.origin),
                "size", json_vector(model->box.size), "dt", model->dt);
  json_put_text(scene, "name", model->name);
  json_put_text(scene, "description", model->description);
  static const char *const lists[] = {"types",   "floors",    "stairs",  "objects",   "walls",
                                      "regions", "interests", "stimuli", "parameters"};
  for (size_t i = 0; i < LENGTH(lists); i++) json_object_set_new(scene, lists[i], json_array());
  add_types(scene, model);
  add_building(scene, model);
  add_places(scene, model);
  FOR_FEATURES (feature, FEATURES, describe) feature->describe(model, scene);
  for (size_t i = 0; i < model->parameters.count; i++)
    json_put_text(add_entry(scene, "parameters", model->parameters.items[i].name), "text",
                  model->parameters.items[i].text);
  return scene;
}

Answer scene_description_solid(const Model *model, double region) {
  if (!(region >= 0 && region < (double)model->regions.count) || model->box.dimensions != 3)
    return answer_text(HTTP_REFUSED, "there is no such solid");
  const Region *shape = model->regions.items[(size_t)region].shape;
  Bounds bounds = bounds_intersection(
      region_bounds(shape), (Bounds){model->box.origin, vec_add(model->box.origin, model->box.size)});
  Vec size = bounds_size(bounds);
  if (!(size.x > 0 && size.y > 0 && size.z > 0)) return answer_bytes(NEW(double, 7), 7 * sizeof(double));
  double spacing = fmax(cbrt(size.x * size.y * size.z / GRID_POINTS),
                        fmax(size.x, fmax(size.y, size.z)) / LONGEST_GRID_SIDE);
  Vec first = vec_add_scaled(bounds.low, vec(1, 1, 1), -1.3 * spacing),
      from_origin = vec_sub(first, model->box.origin);
  size_t counts[3];
  for (int axis = 0; axis < 3; axis++) counts[axis] = (size_t)(size.at[axis] / spacing) + 4;
  double heading[] = {from_origin.x,     from_origin.y,     from_origin.z,    spacing,
                      (double)counts[0], (double)counts[1], (double)counts[2]};
  size_t total = sizeof heading + counts[0] * counts[1] * counts[2];
  int8_t *bytes = memcpy(NEW(int8_t, total), heading, sizeof heading), *next = bytes + sizeof heading;
  for (size_t z = 0; z < counts[2]; z++)
    for (size_t y = 0; y < counts[1]; y++)
      for (size_t x = 0; x < counts[0]; x++) {
        Vec point = vec_add_scaled(first, vec((double)x, (double)y, (double)z), spacing);
        double distance =
            fmax(region_distance(shape, point, 2 * spacing, NULL), box_distance(&bounds, 3, point, NULL));
        *next++ = (int8_t)fmin(fmax(floor(64 * distance / spacing), INT8_MIN), INT8_MAX);
      }
  return answer_bytes(bytes, total);
}

Answer scene_description_lanes(const Model *model) {
  LineSegments ends = {0};
  LIST_RESERVE(ends, 4);
  FOR_FEATURES (feature, model->features, draw) feature->draw(model, &ends);
  return answer_bytes(ends.items, ends.count * sizeof(float));
}
