// Reads a model's substances: their grids, boundaries and starting values.
#include "features/fluid/fluid.h"
#include "features/substances/feature.h"
#include "language/as_written.h"

#include <string.h>

static const double most_cells_on_an_axis = 1 << 20, usual_tolerance = 1e-3;
// Beyond this, what a cell holds is lost in the rounding of what passes through it.
static const double greatest_coupling = 1e12;

// It may change with time, and with the parameters that events set.
static const Node *read_level(Loader *loader, const Yaml *yaml) {
  const Node *level = expression_read_as(loader, yaml, (Scope){0}, VALUE_NUMBER).at[0];
  if (level->op == OP_CONSTANT) loader_number(loader, yaml, NOT_NEGATIVE, 0);
  return level;
}

static const Node *read_face(Loader *loader, const Yaml *yaml) {
  return yaml->kind == YAML_TEXT && strcasecmp(yaml->text, "closed") == 0 ? NULL : read_level(loader, yaml);
}

static void read_boundary(Loader *loader, const Yaml *yaml, Substance *substance) {
  static const char *const axes[] = {"x", "y", "z"};
  static const char *const faces[][2] = {{"x_min", "x_max"}, {"y_min", "y_max"}, {"z_min", "z_max"}};
  const Box *box = &loader->model->box;
  if (yaml_is_empty(yaml)) return;
  bool by_face = yaml->kind == YAML_MAP, has_faces = false;
  if (by_face)
    loader_check_keys(loader, yaml, "'boundary'",
                      substance_boundary_keys(
                          loader, KEYS("x", "y", "z", "x_min", "x_max", "y_min", "y_max", "z_min", "z_max")));
  for (int axis = 0; axis < 3; axis++)
    if (yaml_get(yaml, faces[axis][0]) && yaml_get(yaml, faces[axis][1]))
      written_refuse_keys(loader, yaml, KEYS(axes[axis]), "both its faces have their own values; remove it");
  for (int axis = 0; axis < 3; axis++)
    for (int side = 0; side < 2; side++) {
      const Yaml *own = yaml_get(yaml, faces[axis][side]), *face = !by_face ? yaml
                                                                   : own    ? own
                                                                            : yaml_get(yaml, axes[axis]);
      bool exists = axis < box->dimensions && !box->periodic[axis];
      if (face && by_face && !exists)
        loader_fail(loader, face->key_origin, "the space has no face '%s', since %s; remove it", face->key,
                    axis < box->dimensions ? "that axis is periodic" : "it is flat");
      if (face && exists) substance->faces[axis][side] = read_face(loader, face);
      has_faces |= exists;
    }
  if (!by_face && !has_faces && fluid_opening_count(loader->model) == 0 && read_face(loader, yaml))
    loader_fail(loader, yaml->key_origin,
                "a space that is periodic on every axis has no boundary; hold a region under 'fixed'");
}

static void read_openings(Loader *loader, const Yaml *yaml, Substance *substance) {
  size_t count = fluid_opening_count(loader->model);
  substance->openings = ARENA_NEW(&loader->model->arena, const Node *, count);
  for (size_t i = 0; i < count; i++) {
    const Yaml *value = substance_opening_value(loader, yaml, i);
    if (value) substance->openings[i] = read_face(loader, value);
  }
}

static Patch *read_patches(Loader *loader, Yaml *yaml, const char *what, bool needs_region, size_t *count) {
  const Yaml *items = loader_items(yaml, count);
  Patch *patches = ARENA_NEW(&loader->model->arena, Patch, *count);
  for (size_t i = 0; i < *count; i++) {
    const Yaml *value = &items[i];
    patches[i].region = NO_INDEX;
    if (needs_region || items[i].kind == YAML_MAP) {
      loader_check_keys(loader, &items[i], what, KEYS("in", "value"));
      patches[i].region = regions_read(loader, loader_require(loader, &items[i], "in", what));
      value = loader_require(loader, &items[i], "value", what);
    }
    if (i > 0 && patches[i].region == NO_INDEX)
      loader_refuse(loader, value->origin,
                    "this value is for the whole space, and so overrides those before it; put it first");
    patches[i].value = read_level(loader, value);
    patches[i].origin = value->origin;
  }
  return patches;
}

static void read_grid(Loader *loader, const Yaml *entry, Substance *substance) {
  const Box *box = &loader->model->box;
  bool is_the_fluids = fluid_is_computed(loader->model) && !yaml_get(entry, "spacing");
  const Yaml *yaml = is_the_fluids ? entry : loader_require(loader, entry, "spacing", "a substance");
  double spacing =
      is_the_fluids ? fluid_grid(loader->model)->spacing.x : loader_number(loader, yaml, POSITIVE, 0);
  for (int axis = 0; axis < 3; axis++) {
    double cells = axis < box->dimensions ? fmax(round(box->size.at[axis] / spacing), 1) : 1;
    if (cells > most_cells_on_an_axis)
      loader_fail(loader, yaml->origin,
                  "a spacing of %g makes %.3g cells along an axis, and the most is %.0f; check the units",
                  spacing, cells, most_cells_on_an_axis);
    substance->cells[axis] = (uint32_t)cells;
    substance->spacing.at[axis] = axis < box->dimensions ? box->size.at[axis] / cells : 1;
  }
}

static bool holds_a_face(const Substance *substance) {
  bool holds = false;
  for (int axis = 0; axis < 3; axis++) holds |= substance->faces[axis][0] || substance->faces[axis][1];
  return holds;
}

static void read_substance(Loader *loader, const Yaml *yaml, Substance *substance) {
  const Model *model = loader->model;
  const char *what = "a substance";
  loader_check_keys(loader, yaml, what,
                    KEYS("diffusion", "decay", "spacing", "start", "boundary", "fixed", "every", "tolerance",
                         "through_walls", "carried"));
  const Yaml *tolerance = yaml_get(yaml, "tolerance");
  *substance = (Substance){
      .name = yaml->key,
      .origin = yaml->key_origin,
      .diffusion = loader_number(loader, loader_require(loader, yaml, "diffusion", what), NOT_NEGATIVE, 0),
      .decay = loader_number(loader, yaml_get(yaml, "decay"), NOT_NEGATIVE, 0),
      .tolerance = loader_number(loader, tolerance, POSITIVE, usual_tolerance),
      .every = schedule_interval(loader, yaml_get(yaml, "every"), 1, 1),
      .through_walls =
          loader_truth(loader, yaml_get(yaml, "through_walls"), false) || !substances_meet_walls(model)};
  if (tolerance && substance->tolerance > 0.1)
    loader_fail(loader, tolerance->origin, "'tolerance' is a share of the change; use 0.1 or less");
  read_grid(loader, yaml, substance);
  read_openings(loader, yaml, substance);
  read_boundary(loader, yaml_get(yaml, "boundary"), substance);
  if (model_has_floors(model) && !substance->through_walls && holds_a_face(substance))
    written_refuse_keys(loader, yaml, KEYS("boundary"),
                        "a floor plan is walled in; hold a region under 'fixed'");
  if (written_is_zero(loader, yaml_get(yaml, "diffusion")) && holds_a_face(substance) &&
      !substance_may_be_carried(loader, yaml))
    written_refuse_keys(loader, yaml, KEYS("boundary"),
                        "nothing diffuses in from it; raise 'diffusion', or hold a region under 'fixed'");
  substance->start = read_patches(loader, yaml_get(yaml, "start"), "'start'", false, &substance->start_count);
  substance->fixed = read_patches(loader, yaml_get(yaml, "fixed"), "'fixed'", true, &substance->fixed_count);
  if (substance_plan(substance, &model->box, model->dt).coupling[0] > greatest_coupling)
    loader_fail(loader, substance->origin,
                "'%s' would diffuse over %.0g cells in an update; check the units of 'diffusion'",
                substance->name, sqrt(greatest_coupling));
}

void substances_load(Loader *loader, Yaml *root) {
  Model *model = loader->model;
  const Yaml *yaml = yaml_get(root, "substances");
  loader_expect_map(loader, yaml, "'substances'");
  for (size_t i = 0; yaml && i < yaml->count; i++) {
    const Yaml *entry = &yaml->items[i];
    if (model_is_discrete(model))
      loader_fail(loader, yaml->key_origin, "substances need a continuous space; on sites, use 'fields'");
    if (model_has_floors(model) && (model->box.dimensions > 2 || model->walls.count > 0))
      loader_fail(
          loader, yaml->key_origin,
          "substances spread over one floor, with no other 'walls'; use a stimulus that is 'smellable'");
    if (i == MAX_SUBSTANCES)
      loader_fail(loader, entry->key_origin, "more than %d substances", MAX_SUBSTANCES);
    fields_check_prefix(loader, entry, "a substance");
    read_substance(loader, entry, &substance_settings(model)->substances[i]);
    substance_settings(model)->substance_count++;
    substances_add_name(loader, entry->key, (int)i);
  }
}

void substances_check_objects(Loader *loader) {
  const Model *model = loader->model;
  const SubstanceSettings *settings = substance_settings(model);
  for (size_t i = 0; model_has_floors(model) && i < model->objects.count; i++) {
    const Object *object = &model->objects.items[i];
    if (!object->solid ||
        !(model->facts.items[object->present].changes || model->facts.items[object->open].changes))
      continue;
    for (const Substance *substance = settings->substances;
         substance < settings->substances + settings->substance_count; substance++)
      if (!substance->through_walls)
        loader_fail(
            loader, substance->origin,
            "the walls of '%s' cannot change, and '%s' may open, shut, come or go; use a stimulus that is "
            "'smellable', which follows doors",
            substance->name, object->name);
  }
}
