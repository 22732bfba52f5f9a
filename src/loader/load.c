// The order in which a model file is read, with the points at which features join in.
#include "loader/load.h"

#include "language/facts.h"
#include "language/natives.h"
#include "language/none.h"
#include "loader/edits.h"
#include "loader/load_sources.h"
#include "loader/sections.h"
#include "model/copy_notes.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static void load_identity(Loader *loader, const Yaml *root) {
  Model *model = loader->model;
  const Yaml *name = yaml_get(root, "name"), *description = yaml_get(root, "description"),
             *seed = yaml_get(root, "seed");
  if (!yaml_is_empty(name)) model->name = loader_text(loader, name);
  model->description = description ? loader_text(loader, description) : "";
  const char *digits = seed ? loader_text(loader, seed) : "1";
  errno = 0;
  model->seed = strtoull(digits, NULL, 10);
  if (errno || !digits[0] || digits[strspn(digits, "0123456789")])
    model->seed = loader_whole(loader, seed, 0, 1);
}

// `duration: T` is short for `steps: {time: T}`, which --steps replaces like any other value.
static void spell_out_duration(Loader *loader, const Yaml *time) {
  Yaml *duration = yaml_get(time, "duration");
  if (!duration) return;
  if (yaml_get(time, "steps"))
    loader_fail(loader, duration->key_origin,
                "'duration' and 'steps' both say how long the run is; remove one");
  Yaml *inner = yaml_copy(duration, &loader->model->arena);
  inner->key = "time";
  *duration = (Yaml){YAML_MAP, inner->origin, "", "steps", inner->key_origin, inner, 1};
}

static void load_time(Loader *loader, const Yaml *time) {
  loader_check_keys(loader, time, "'time'", KEYS("step", "steps", "duration", "start"));
  const Yaml *step = yaml_get(time, "step");
  loader->model->dt = loader_number(loader, step, POSITIVE, loader->usual_dt);
  loader->model->dt_origin = step ? step->origin : time->key_origin;
  if (yaml_is_empty(yaml_get(time, "steps")))
    loader_fail(loader, time->key_origin, "'time' needs 'steps' or 'duration'; add one");
  loader->model->steps = schedule_duration(loader, yaml_get(time, "steps"));
}

static void load_tuning(Loader *loader, const Yaml *engine) {
  loader_check_keys(loader, engine, "'engine'", KEYS("skin", "rebalance_every", "imbalance"));
  Tuning *tuning = &loader->model->tuning;
  tuning->skin = loader_number(loader, yaml_get(engine, "skin"), NOT_NEGATIVE, -1);
  tuning->rebalance_every = loader_whole(loader, yaml_get(engine, "rebalance_every"), 0, 50);
  tuning->imbalance = loader_number(loader, yaml_get(engine, "imbalance"), NOT_NEGATIVE, 1.1);
}

// In the resolved model, they become part of what a resumed run must match.
static void record_native_versions(Loader *loader) {
  const Model *model = loader->model;
  for (size_t i = 0; i < model->native_calls.count; i++) {
    const Native *native = model->native_calls.items[i].native;
    overrides_write(loader, KEYS("requires", native->name), model->path,
                    loader_keep(loader, memory_printf("%u", native->version)));
  }
}

static void load_features(Loader *loader, LoadStage stage) {
  FOR_FEATURES (feature, FEATURES, load[stage]) feature->load[stage](loader, loader->model->document);
}

static void check_keys(Loader *loader, Yaml *root) {
  Yaml *american = yaml_get(root, "behaviors");
  if (american && !yaml_get(root, "behaviours")) american->key = "behaviours";
  const char *const *keys =
      KEYS("name", "description", "seed", "parameters", "space", "time", "motion", "contacts", "regions",
           "walls", "behaviours", "types", "start", "sources", "events", "observers", "measures", "stop",
           "output", "engine", "requires", "floor", "floors", "stairs", "globals", "objects", "lines",
           "processes", "categories");
  loader_check_keys(loader, root, "a model", loader_keys(loader, keys, KEYS_OF_MODEL));
}

static void declare_names(Loader *loader, Yaml *root) {
  vocabulary_start(loader);
  categories_declare(loader, yaml_get(root, "categories"));
  natives_check_required(loader, yaml_get(root, "requires"));
  loader->model->has_observer = observers_are_given(yaml_get(root, "observers"));
  inheritance_apply(loader, loader->overrides);
  overrides_apply_flags(loader, loader->overrides);
  overrides_load_parameters(loader, root, loader->overrides);
  definitions_declare(loader, yaml_get(root, "regions"), DEFINES_REGION);
  definitions_declare(loader, yaml_get(root, "measures"), DEFINES_MEASURE);
  definitions_declare(loader, yaml_get(root, "globals"), DEFINES_GLOBAL);
  definitions_note_walls(loader, yaml_get(root, "walls"));
  objects_declare(loader, root);
}

static void load_space_and_time(Loader *loader, Yaml *root) {
  const double dt_on_floors = 0.05;
  load_features(loader, LOAD_DIMENSIONS);
  int floor_dimensions = floors_declare(loader, root),
      implied = floor_dimensions ? floor_dimensions : loader->implied_dimensions;
  if (floor_dimensions && !model_is_discrete(loader->model)) loader->usual_dt = dt_on_floors;
  const Yaml *space = implied ? NULL : loader_require(loader, root, "space", "a model");
  loader->dimensions = loader->space_dimensions = space ? box_read_dimensions(loader, space) : implied;
  load_identity(loader, root);
  load_time(loader, loader_require(loader, root, "time", "a model"));
  if (space) box_load(loader, space);
  if (floor_dimensions) floors_load(loader, root);
  load_features(loader, LOAD_SPACE);
}

static void load_regions(Loader *loader) {
  for (size_t i = 0; i < loader->definitions.count; i++) {
    Definition *definition = &loader->definitions.items[i];
    if (definition->kind == DEFINES_REGION) definitions_value(loader, definition, definition->yaml->origin);
  }
}

static void list_used_features(Model *model) {
  Feature **used = model->features;
  FOR_FEATURES (feature, FEATURES, is_used)
    if (feature->is_used(model)) *used++ = feature;
}

// This order numbers the fields and the facts, so a change of it changes results.
static void load(Loader *loader) {
  Yaml *root = loader->model->document;
  check_keys(loader, root);
  spell_out_duration(loader, yaml_get(root, "time"));
  declare_names(loader, root);
  load_space_and_time(loader, root);
  objects_load(loader, root);
  load_regions(loader);
  walls_load(loader, yaml_get(root, "walls"));
  motion_load(loader, yaml_get(root, "motion"));
  globals_load(loader, yaml_get(root, "globals"));
  load_features(loader, LOAD_SURROUNDINGS);
  types_declare(loader, loader_require(loader, root, "types", "a model"));
  motion_check_heat(loader, yaml_get(root, "motion"));
  load_features(loader, LOAD_VARIABLES);
  load_features(loader, LOAD_PERCEPTS);
  processes_declare(loader, yaml_get(root, "processes"));
  rules_check_behaviours(loader, yaml_get(root, "behaviours"));
  load_features(loader, LOAD_FIRST_RULES);
  rules_load(loader, root);
  load_features(loader, LOAD_LAST_RULES);
  events_load(loader, yaml_get(root, "events"));
  processes_arrange(loader);
  dead_writes_check(loader);
  sources_load(loader, root);
  floors_finish(loader, root);
  load_features(loader, LOAD_CHECKS);
  physics_load(loader, root);
  measures_load(loader, root);
  none_settle(loader->model);
  observers_check_keys(loader, yaml_get(root, "observers"));
  load_features(loader, LOAD_OBSERVERS);
  lost_updates_check(loader);
  partial_finish(loader);
  regions_finish(loader);
  triggers_plan(loader);
  output_load(loader, yaml_get(root, "output"));
  load_tuning(loader, yaml_get(root, "engine"));
  ignored_keys_refuse(loader, root);
  record_native_versions(loader);
  // The resolved model keeps a name that came from the file's own.
  overrides_write(loader, KEYS("name"), loader->model->path, loader->model->name);
  list_used_features(loader->model);
}

static bool try_load(Loader *loader, const Revision *revision) {
  if (setjmp(loader->escape)) return false;
  if (revision) edits_make(loader, revision);
  load(loader);
  if (revision) edits_check(loader);
  if (revision && revision->question) {
    edits_read_question(loader, revision->question);
    none_settle(loader->model);
  }
  return true;
}

static Model *compile(Model *model, const Model *base, const Overrides *overrides, const Revision *revision,
                      Error *error) {
  Loader loader = {.model = model,
                   .base = base,
                   .overrides = overrides,
                   .error = error,
                   .space_dimensions = 3,
                   .dimensions = 3,
                   .usual_dt = 1};
  if (!base) loader.copy_notes = copy_notes_read(model->path);
  if (overrides->earlier_copy) {
    loader.earlier_copy = loader_keep(&loader, memory_printf("%s", overrides->earlier_copy));
    loader.earlier_notes = copy_notes_read(loader.earlier_copy);
  }
  bool loaded = try_load(&loader, revision);
  loader_free(&loader);
  if (loaded) return model;
  model_free(model);
  return NULL;
}

Model *model_read(const char *path, Error *error) {
  if (!natives_check(error)) return NULL;
  Model *model = model_create();
  model->path = arena_adopt(&model->arena, memory_printf("%s", path));
  model->document = yaml_read_file(model->path, &model->arena, error);
  if (!model->document) {
    model_free(model);
    return NULL;
  }
  const Yaml *name = yaml_get(model->document, "name");
  const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path;
  model->name =
      !yaml_is_empty(name)
          ? name->text
          : arena_adopt(&model->arena, memory_printf("%.*s", (int)strcspn(file + 1, ".") + 1, file));
  return model;
}

Model *model_compile(Model *model, const Overrides *overrides, Error *error) {
  return model ? compile(model, NULL, overrides, NULL, error) : NULL;
}

Model *model_load(const char *path, const Overrides *overrides, Error *error) {
  return model_compile(model_read(path, error), overrides, error);
}

Model *model_revise(const Model *base, Revision revision, Error *error) {
  Model *model = model_create();
  model->path = base->path;
  model->name = base->name;
  model->is_only_viewed = base->is_only_viewed;
  model->document = yaml_copy(base->document, &model->arena);
  return compile(model, base, &(Overrides){0}, &revision, error);
}

bool model_has_same_walls(const Model *model, const Model *other) {
  bool same = true;
  for (const char *const *key = KEYS("walls", "regions"); *key; key++)
    same &= yaml_equal(yaml_get(model->document, *key), yaml_get(other->document, *key));
  return same;
}
