#include "model/copy_notes.h"
#include "model/driven.h"
#include "model/edits.h"
#include "model/living.h"
#include "model/natives.h"
#include "model/norms.h"
#include "model/sited.h"
#include "model/situated.h"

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

// Of a list, or of the first vector in an expression, as --set gives one.
static size_t count_components(const Yaml *yaml) {
  if (yaml->kind == YAML_LIST) return yaml->count;
  size_t count = 1;
  int depth = 0;
  for (const char *at = strchr(yaml->text, '['); at && *at && *at != ']'; at++) {
    depth += (*at == '(') - (*at == ')');
    count += *at == ',' && depth == 0;
  }
  return count;
}

static int read_dimensions(Loader *loader, const Yaml *space) {
  loader_check_keys(loader, space, "'space'", KEYS("size", "origin", "fit", "periodic", "dimensions"));
  const Yaml *size = yaml_get(space, "size"), *given = yaml_get(space, "dimensions");
  const Definition *parameter = size ? definitions_find(loader, size->text, DEFINES_PARAMETER) : NULL;
  if (parameter) size = parameter->yaml;
  if (!given) return size && count_components(size) == 2 ? 2 : 3;
  uint32_t dimensions = loader_whole(loader, given, 0, 0);
  if (dimensions != 2 && dimensions != 3)
    loader_fail(loader, given->origin, "a space has 2 or 3 dimensions, not %u", dimensions);
  return (int)dimensions;
}

static Bounds read_bounds(Loader *loader, const Yaml *space) {
  Yaml *fit = yaml_get(space, "fit"), *origin = yaml_get(space, "origin");
  if (fit) {
    if (origin || yaml_get(space, "size"))
      loader_fail(loader, fit->key_origin, "'fit' sets the size and the origin; remove it, or them");
    int region = regions_read(loader, fit);
    Bounds bounds = region_bounds(loader->model->regions.items[region].shape);
    Vec margin = vec_scale(vec_sub(bounds.high, bounds.low), 0.05);
    return (Bounds){vec_sub(bounds.low, margin), vec_add(bounds.high, margin)};
  }
  const Yaml *size = loader_require(loader, space, "size", "'space'");
  Vec low = origin ? loader_vector(loader, origin) : vec(0, 0, 0);
  if (expression_read(loader, size, (Scope){0}).kind == VALUE_VECTOR)
    return (Bounds){low, vec_add(low, loader_vector(loader, size))};
  double side = loader_number(loader, size, POSITIVE, 0);
  return (Bounds){low, vec_add(low, vec(side, side, side))};
}

static void load_space(Loader *loader, const Yaml *space) {
  Bounds bounds = read_bounds(loader, space);
  Vec size = vec_sub(bounds.high, bounds.low);
  const Yaml *periodic = yaml_get(space, "periodic");
  bool by_axis = periodic && periodic->kind == YAML_LIST, wraps[3] = {0};
  if (by_axis && periodic->count != (size_t)loader->dimensions)
    loader_fail(loader, periodic->origin, "'periodic' is true or false, or a list of %d of those",
                loader->dimensions);
  for (int axis = 0; axis < loader->dimensions; axis++) {
    wraps[axis] = loader_truth(loader, by_axis ? &periodic->items[axis] : periodic, false);
    if (!(size.at[axis] >= 1e-12 && size.at[axis] <= 1e15))
      loader_fail(loader, space->key_origin, "the space is %g long along %c; make it from 1e-12 to 1e15",
                  size.at[axis], 'x' + axis);
  }
  loader->model->box = box_create(loader->dimensions, bounds.low, size, wraps);
}

static void load_time(Loader *loader, const Yaml *time) {
  loader_check_keys(loader, time, "'time'", KEYS("step", "steps"));
  const Yaml *step = yaml_get(time, "step");
  bool may_walk = situation_has_floors(&loader->model->situation) && !model_has_sites(loader->model);
  loader->model->dt = loader_number(loader, step, POSITIVE,
                                    may_walk                                     ? 0.05
                                    : yaml_get(loader->model->document, "roads") ? 0.25
                                                                                 : 1);
  loader->model->dt_origin = step ? step->origin : time->key_origin;
  loader->model->steps = loader_whole(loader, loader_require(loader, time, "steps", "'time'"), 0, 0);
}

static void load_motion(Loader *loader, const Yaml *motion) {
  loader_check_keys(loader, motion, "'motion'", KEYS("dynamics", "temperature"));
  const Yaml *dynamics = yaml_get(motion, "dynamics");
  const char *kind = dynamics ? loader_text(loader, dynamics) : "overdamped";
  Physics *physics = &loader->model->physics;
  physics->inertial = strcasecmp(kind, "inertial") == 0;
  if (dynamics && !physics->inertial && strcasecmp(kind, "overdamped") != 0)
    loader_fail(loader, dynamics->origin, "unknown dynamics '%.80s'; use inertial or overdamped", kind);
  physics->temperature = loader_number(loader, yaml_get(motion, "temperature"), NOT_NEGATIVE, 0);
}

static void check_heat_is_felt(Loader *loader, const Yaml *motion) {
  const Model *model = loader->model;
  for (size_t i = 0; i < model->types.count; i++)
    if (model->types.items[i].drag > 0) return;
  if (model->physics.temperature > 0)
    loader_fail(loader, yaml_get(motion, "temperature")->origin,
                "a heat bath acts through drag, and no type has any; give them a 'drag'");
}

static void load_measures(Loader *loader, const Yaml *root) {
  Model *model = loader->model;
  for (size_t i = 0; i < loader->definitions.count; i++) {
    Definition *definition = &loader->definitions.items[i];
    const Yaml *yaml = definition->yaml;
    if (definition->kind != DEFINES_MEASURE) continue;
    for (const char *const *column = KEYS("step", "time", "agents", "subsumed", "meta_agents"); *column;
         column++)
      if (strcmp(yaml->key, *column) == 0)
        loader_fail(loader, yaml->key_origin, "'%s' is recorded anyway; give the measure another name",
                    *column);
    Value value = definitions_value(loader, definition, yaml->origin);
    if (value.kind != VALUE_NUMBER && value.kind != VALUE_TRUTH)
      loader_fail(loader, yaml->origin,
                  "measure '%s' must be a number; of a vector, take its length(...) or its .x", yaml->key);
    LIST_PUSH(model->measures, (Measure){yaml->key, yaml_summary(yaml, &model->arena), value.at[0]});
  }
  const Yaml *stop = yaml_get(root, "stop");
  if (stop)
    model->stop = (Measure){"stop", yaml_summary(stop, &model->arena),
                            expression_read_as(loader, stop, (Scope){.in_measure = true}, VALUE_TRUTH).at[0]};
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

static void load(Loader *loader, const Overrides *overrides) {
  Yaml *root = loader->model->document;
  Yaml *american = yaml_get(root, "behaviors");
  if (american && !yaml_get(root, "behaviours")) american->key = "behaviours";
  loader_check_keys(loader, root, "a model",
                    KEYS("name", "description", "seed", "parameters", "space", "time", "motion", "contacts",
                         "regions", "walls", "flows", "behaviours", "types", "start", "sources", "events",
                         "observers", "measures", "stop", "output", "engine", "requires", "floor", "floors",
                         "stairs", "objects", "lines", "walking", "stimuli", "messages", "inbox", "plans",
                         "processes", "sites", "fields", "roads", "detectors", "norms", "profiles",
                         "generators", "include", "substances", "bonds", "lineage"));
  natives_check_required(loader, yaml_get(root, "requires"));
  loader->model->has_observer =
      yaml_get(yaml_get(root, "observers"), "adhesion") || yaml_get(yaml_get(root, "observers"), "sharing");
  inheritance_apply(loader, overrides);
  overrides_apply_flags(loader, overrides);
  overrides_load_parameters(loader, root, overrides);
  definitions_declare(loader, yaml_get(root, "regions"), DEFINES_REGION);
  definitions_declare(loader, yaml_get(root, "measures"), DEFINES_MEASURE);
  things_declare(loader, root);
  int graph_dimensions = sites_declare(loader, root), floor_dimensions = floors_declare(loader, root),
      implied = graph_dimensions ? graph_dimensions : floor_dimensions;
  if (!implied && yaml_get(root, "roads") && !yaml_get(root, "space")) implied = 2;
  const Yaml *space = implied ? NULL : loader_require(loader, root, "space", "a model");
  loader->dimensions = loader->space_dimensions = space ? read_dimensions(loader, space) : implied;
  load_identity(loader, root);
  load_time(loader, loader_require(loader, root, "time", "a model"));
  if (space) load_space(loader, space);
  if (floor_dimensions) floors_load(loader, root);
  sites_load(loader, root);
  roads_load(loader, root);
  things_load(loader, root);
  detectors_load(loader, root);
  for (size_t i = 0; i < loader->definitions.count; i++) {
    Definition *definition = &loader->definitions.items[i];
    if (definition->kind == DEFINES_REGION) definitions_value(loader, definition, definition->yaml->origin);
  }
  walls_load(loader, yaml_get(root, "walls"));
  load_motion(loader, yaml_get(root, "motion"));
  flow_files_load(loader, root);
  types_declare(loader, loader_require(loader, root, "types", "a model"));
  check_heat_is_felt(loader, yaml_get(root, "motion"));
  loader->model->task_field = fields_find(loader->model, "the plan.task");
  substances_load(loader, root);
  bonds_load(loader, yaml_get(root, "bonds"));
  lineage_load(loader, yaml_get(root, "lineage"));
  includes_load(loader, root);
  norms_load(loader);
  stimuli_load(loader, yaml_get(root, "stimuli"));
  messages_load(loader, root);
  site_fields_load(loader, root);
  processes_declare(loader, yaml_get(root, "processes"));
  rules_load(loader, root);
  processes_arrange(loader);
  supplies_load(loader, root);
  walking_load(loader, root);
  sites_check(loader, root);
  vehicles_check(loader, root);
  physics_load(loader, root);
  observers_load(loader, yaml_get(root, "observers"));
  load_measures(loader, root);
  sharing_load(loader, root);
  observers_choose_types(loader);
  triggers_plan(loader);
  output_load(loader, yaml_get(root, "output"));
  load_tuning(loader, yaml_get(root, "engine"));
  record_native_versions(loader);
  // The resolved model keeps a name that came from the file's own.
  overrides_write(loader, KEYS("name"), loader->model->path, loader->model->name);
}

static bool try_load(Loader *loader, const Overrides *overrides, const Revision *revision) {
  if (setjmp(loader->escape)) return false;
  if (revision) edits_make(loader, revision);
  load(loader, overrides);
  if (revision) edits_check(loader);
  if (revision && revision->question) edits_read_question(loader, revision->question);
  return true;
}

static Model *compile(Model *model, const Model *base, const Overrides *overrides, const Revision *revision,
                      Error *error) {
  Loader loader = {.model = model, .base = base, .error = error, .space_dimensions = 3, .dimensions = 3};
  if (!base) loader.copy_notes = copy_notes_read(model->path);
  if (overrides->earlier_copy) {
    loader.earlier_copy = loader_keep(&loader, memory_printf("%s", overrides->earlier_copy));
    loader.earlier_notes = copy_notes_read(loader.earlier_copy);
  }
  bool loaded = try_load(&loader, overrides, revision);
  json_decref(loader.copy_notes);
  json_decref(loader.earlier_notes);
  free(loader.definitions.items);
  arena_free(&loader.scratch);
  if (loaded) return model;
  model_free(model);
  return NULL;
}

Model *model_read(const char *path, Error *error) {
  if (!natives_check(error)) return NULL;
  Model *model = NEW(Model, 1);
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
  Model *model = NEW(Model, 1);
  model->path = base->path;
  model->name = base->name;
  model->document = yaml_copy(base->document, &model->arena);
  return compile(model, base, &(Overrides){0}, &revision, error);
}

char *model_resolved_text(const Model *model, Error *error) {
  return yaml_to_text(model->document, model->path, error);
}

bool model_has_same_walls(const Model *model, const Model *other) {
  bool same = true;
  for (const char *const *key = KEYS("walls", "regions"); *key; key++)
    same &= yaml_equal(yaml_get(model->document, *key), yaml_get(other->document, *key));
  return same;
}

static void type_free(Type *type) {
  for (size_t i = 0; i < type->rules.count; i++) {
    free((void *)type->rules.items[i].conditions.items);
    free(type->rules.items[i].actions.items);
    free(type->rules.items[i].invitations.items);
  }
  free(type->rules.items);
  free(type->defaults.items);
  free(type->tasks.items);
}

static void process_free(Process *process) {
  free(process->agreed.items);
  free(process->gathered.items);
  free(process->scattered.items);
  free((void *)process->orders.items);
}

void model_free(Model *model) {
  if (!model) return;
  for (size_t i = 0; i < model->types.count; i++) type_free(&model->types.items[i]);
  for (size_t i = 0; i < model->processes.count; i++) process_free(&model->processes.items[i]);
  for (size_t i = 0; i < model->start.count; i++) free(model->start.items[i].settings.items);
  for (size_t i = 0; i < model->sources.count; i++) free(model->sources.items[i].settings.items);
  for (size_t i = 0; i < model->routes.count; i++) route_free(model->routes.items[i].route);
  for (size_t i = model->regions.count; i-- > 0;) region_free(model->regions.items[i].shape);
  void *lists[] = {model->inputs.items,   model->parameters.items,   model->regions.items,
                   model->routes.items,   model->walls.items,        model->fields.items,
                   model->types.items,    model->start.items,        model->sources.items,
                   model->searches.items, model->native_calls.items, model->cluster_questions.items,
                   model->measures.items, model->processes.items,    model->sharing.interests.items};
  for (size_t i = 0; i < LENGTH(lists); i++) free(lists[i]);
  situation_free(&model->situation);
  road_space_free(&model->roads);
  free((void *)model->norm_names.items);
  free(model->event_schedules.items);
  free(model->flow_files.items);
  free(model->replacements.items);
  graph_free(&model->graph);
  arena_free(&model->arena);
  free(model);
}
