// The sharing observer's settings: its levels, attribute classes and points of interest.
#include "abstraction/groups/load.h"
#include "features/crowds/settings.h"
#include "features/senses/settings.h"
#include "language/as_written.h"
#include "language/parser.h"
#include "loader/sections.h"

#include <string.h>

enum { UPDATE_EVERY = 20, HYSTERESIS = 4 };
// In metres.
static const double widest_walking_radius = 10;

static const char *const pooling_names[] = {
    [POOL_MEAN] = "mean", [POOL_SUM] = "sum",       [POOL_MIN] = "min",
    [POOL_MAX] = "max",   [POOL_MEDIAN] = "median", [POOL_SAME] = "same"};

const char *pooling_name(Pooling pooling) {
  return pooling_names[pooling];
}

static void rank_thresholds(Model *model) {
  SharingSettings *sharing = sharing_settings(model);
  for (size_t i = 0; i < model->processes.count; i++) shared_process(model, i)->level = NEVER_SHARED;
  for (;;) {
    double next = INFINITY;
    for (size_t i = 0; i < model->processes.count; i++)
      if (shared_process(model, i)->level == NEVER_SHARED)
        next = fmin(next, model->processes.items[i].threshold);
    if (isinf(next)) return;
    sharing->thresholds[++sharing->levels] = next;
    for (size_t i = 0; i < model->processes.count; i++)
      if (model->processes.items[i].threshold == next) shared_process(model, i)->level = sharing->levels;
  }
}

// Truths, labels, and the numbers that name a task, an object or an agent, have no mean.
static void choose_default_poolings(Model *model) {
  const CrowdSettings *crowd = crowd_settings(model);
  Attribute *attributes = sharing_settings(model)->attributes;
  for (size_t field = FIRST_VARIABLE; field < model->fields.count; field++)
    if (kind_is_byte(model->fields.items[field].kind) || model->fields.items[field].is_label)
      attributes[field].pooling = POOL_SAME;
  if (crowd->walkers) attributes[crowd->walk_fields + WALK_TRIP].pooling = POOL_MIN;
}

static Pooling read_pooling(Loader *loader, const Yaml *by) {
  if (!by) return POOL_MEAN;
  for (Pooling pooling = 0; pooling < LENGTH(pooling_names); pooling++)
    if (strcasecmp(loader_text(loader, by), pooling_names[pooling]) == 0) return pooling;
  loader_fail(loader, by->origin, "a class is pooled by mean, sum, min, max, median or same, not '%.80s'",
              by->text);
}

static void read_class(Loader *loader, const Yaml *entry, const char **class_of) {
  Model *model = loader->model;
  loader_check_keys(loader, entry, "a class", KEYS("of", "by", "difference"));
  Pooling pooling = read_pooling(loader, yaml_get(entry, "by"));
  double difference = loader_number(loader, yaml_get(entry, "difference"), POSITIVE, INFINITY);
  if (pooling == POOL_SAME)
    written_refuse_keys(loader, entry, KEYS("difference"),
                        "under 'by: same' only agents that agree are grouped; remove one of the two");
  size_t count = 0;
  const Yaml *names = loader_items(loader_require(loader, entry, "of", "a class"), &count);
  for (const Yaml *name = names; name < names + count; name++) {
    Parser position = {.loader = loader, .source = name};
    int field = names_field(&position, loader_text(loader, name), model_all_types(model));
    if (field < FIRST_VARIABLE || (model->facing && field == model->heading))
      loader_fail(loader, name->origin,
                  "'%s' belongs to a body, and a group reads its leader's; leave it out", name->text);
    if (class_of[field])
      loader_fail(loader, name->origin, "'%s' is in class '%.80s' already; name it once", name->text,
                  class_of[field]);
    if (model->fields.items[field].kind == VALUE_TRUTH && pooling != POOL_SAME && pooling != POOL_MIN &&
        pooling != POOL_MAX)
      loader_fail(
          loader, name->origin,
          "'%s' is true or false, and has no %s; pool it by same, by max (any member) or by min (all)",
          name->text, pooling_names[pooling]);
    if (model->fields.items[field].kind == VALUE_CATEGORY && pooling != POOL_SAME)
      loader_fail(loader, name->origin, "'%s' is a label, and has no %s; pool it by same", name->text,
                  pooling_names[pooling]);
    class_of[field] = entry->key;
    // Old checkpoints need the pooling on either schedule.
    Attribute *attribute = &sharing_settings(model)->attributes[field];
    attribute->pooling = pooling;
    if (sharing_settings(model)->adaptive) continue;
    attribute->sets_kin = pooling == POOL_SAME;
    attribute->weight = 1 / (difference * difference * (double)count);
  }
}

static void read_place(Loader *loader, Yaml *near, Interest *interest) {
  const SenseSettings *senses = sense_settings(loader->model);
  for (size_t i = 0; i < senses->stimuli.count; i++)
    if (strcmp(senses->stimuli.items[i].name, near->text) == 0) interest->stimulus = (int)i;
  if (interest->stimulus != NO_INDEX) return;
  if (near->kind == YAML_MAP || definitions_find(loader, near->text, DEFINES_REGION))
    interest->region = regions_read(loader, near);
  else
    interest->point = loader_vector(loader, near);
}

static void read_interest(Loader *loader, const Yaml *entry, size_t number) {
  loader_check_keys(loader, entry, "a point of interest",
                    KEYS("near", "within", "fade", "when", "from", "until", "if"));
  if (!loader_enabled(loader, entry)) return;
  Interest interest = {.stimulus = NO_INDEX, .region = NO_INDEX, .number = number};
  read_place(loader, loader_require(loader, entry, "near", "a point of interest"), &interest);
  const Yaml *when = yaml_get(entry, "when"),
             *within = interest.region == NO_INDEX
                           ? loader_require(loader, entry, "within", "a point of interest")
                           : yaml_get(entry, "within");
  interest.within = loader_number(loader, within, NOT_NEGATIVE, 0);
  interest.fade = loader_number(loader, yaml_get(entry, "fade"), NOT_NEGATIVE, 0);
  interest.holds = schedule_condition(loader, schedule_read(loader, entry));
  if (when)
    interest.holds = node_binary(loader, OP_AND, interest.holds,
                                 expression_read_as(loader, when, (Scope){0}, VALUE_TRUTH).at[0]);
  LIST_PUSH(sharing_settings(loader->model)->interests, interest);
}

static TypeSet find_sharers(Loader *loader, const Yaml *types) {
  const Model *model = loader->model;
  TypeSet sharers =
      sharing_settings(model)->walking_level != NEVER_SHARED ? crowd_settings(model)->walkers : 0;
  for (size_t type = 0; type < model->types.count; type++) {
    const Type *about = &model->types.items[type];
    for (size_t i = 0; i < about->rules.count; i++)
      if (model_level_of(model, &about->rules.items[i]) != NEVER_SHARED) sharers |= UINT64_C(1) << type;
    if (!loader_truth(loader, yaml_get(&types->items[type], "abstract"), true))
      sharers &= ~(UINT64_C(1) << type);
  }
  return sharers;
}

// Members are to have most of their neighbours in common.
static double widest_radius(const Model *model) {
  Vec size = model->box.size;
  double radius = fmax(size.x, fmax(size.y, size.z)) / 4;
  if (sharing_settings(model)->walking_level != NEVER_SHARED) radius = fmin(radius, widest_walking_radius);
  for (size_t i = 0; i < model->processes.count; i++)
    if (shared_process(model, i)->shared.count > 0)
      radius = fmin(radius, shared_process(model, i)->shared.radius / 3);
  return radius;
}

static void read_numbers(Loader *loader, const Yaml *yaml) {
  Model *model = loader->model;
  SharingSettings *sharing = sharing_settings(model);
  const Yaml *largest = yaml_get(yaml, "largest"), *hysteresis = yaml_get(yaml, "hysteresis"),
             *distance = sharing->adaptive ? yaml_get(yaml, "distance")
                                           : loader_require(loader, yaml, "distance", "the fixed schedule");
  sharing->tolerance = loader_number(loader, yaml_get(yaml, "tolerance"), FRACTION, DEFAULT_TOLERANCE);
  sharing->every = loader_whole(loader, yaml_get(yaml, "every"), 1, UPDATE_EVERY);
  sharing->largest = loader_whole(loader, largest, 2, 15);
  if (sharing->largest > LARGEST_GROUP)
    loader_fail(loader, largest->origin, "a group has at most %d members; make 'largest' smaller",
                LARGEST_GROUP);
  sharing->distance = loader_number(loader, distance, POSITIVE, 0);
  sharing->hysteresis = loader_number(loader, hysteresis, POSITIVE, HYSTERESIS);
  if (sharing->hysteresis < 1)
    loader_fail(loader, hysteresis->origin,
                "with a hysteresis under 1, members would leave as soon as they joined; make it 1 or more");
  // Old checkpoints need this on either schedule.
  sharing->reach = sharing->distance * sqrt(sharing->hysteresis / sharing->thresholds[1]);
}

// Where no process has a threshold, all but walking may be shared.
static void give_default_thresholds(Model *model, const Yaml *processes) {
  for (size_t i = 0; processes && i < processes->count; i++)
    if (yaml_get(&processes->items[i], "threshold")) return;
  for (size_t i = 0; i < model->processes.count; i++)
    if ((int)i != sharing_settings(model)->walking_process) model->processes.items[i].threshold = 1;
}

static void read_settings(Loader *loader, const Yaml *root) {
  Model *model = loader->model;
  SharingSettings *sharing = sharing_settings(model);
  const Yaml *yaml = yaml_get(yaml_get(root, "observers"), "sharing"), *classes = yaml_get(yaml, "classes");
  sharing->walking_process = model_process_including(model, "walking");
  if (yaml) give_default_thresholds(model, yaml_get(root, "processes"));
  rank_thresholds(model);
  sharing->walking_level =
      sharing_settings(model)->walking_process == NO_INDEX
          ? NEVER_SHARED
          : shared_process(model, (size_t)sharing_settings(model)->walking_process)->level;
  if (!(sharing->given = yaml != NULL)) return;
  loader_check_keys(loader, yaml, "the sharing observer",
                    KEYS("enabled", "tolerance", "schedule", "every", "largest", "distance", "hysteresis",
                         "classes", "interest"));
  sharing->types = find_sharers(loader, yaml_get(root, "types"));
  if (!sharing->types)
    loader_fail(loader, yaml->key_origin,
                "there is nothing to share; put rules under 'processes', and give one a 'threshold', for a "
                "type without 'abstract: false'");
  sharing->on = loader_truth(loader, yaml_get(yaml, "enabled"), true);
  sharing->adaptive = schedule_is_adaptive(loader, yaml_get(yaml, "schedule"));
  read_numbers(loader, yaml);
  choose_default_poolings(model);
  loader_expect_map(loader, classes, "'classes'");
  const char *class_of[MAX_FIELDS] = {0};
  for (size_t i = 0; classes && i < classes->count; i++) read_class(loader, &classes->items[i], class_of);
  size_t count = 0;
  const Yaml *interests = loader_items(yaml_get(yaml, "interest"), &count);
  for (size_t i = 0; i < count; i++) read_interest(loader, &interests[i], i + 1);
  transfers_choose_pooled(model);
  if (sharing->adaptive) {
    sharing->every = UPDATE_EVERY;
    sharing->hysteresis = HYSTERESIS;
    shared_terms_choose(loader);
    sharing->widest_radius = widest_radius(model);
    return;
  }
  transfers_plan(loader);
  if (sharing->on)
    sharing->search =
        queries_search_types(model, model_all_types(model), sharing->distance / sqrt(sharing->thresholds[1]));
}

static void check_thresholds(Loader *loader, const Yaml *processes) {
  for (size_t i = 0; processes && i < processes->count; i++) {
    const Yaml *entry = &processes->items[i], *threshold = yaml_get(entry, "threshold");
    if (threshold && strcasecmp(threshold->text, "never") != 0 && strcmp(threshold->text, "infinity") != 0)
      written_refuse_keys(loader, entry, KEYS("threshold"),
                          "no observer forms groups; add 'observers: {sharing: {}}', or remove this");
  }
}

void sharing_load(Loader *loader, Yaml *root) {
  Model *model = loader->model;
  const SharingSettings *sharing = sharing_settings(model);
  read_settings(loader, root);
  if (!sharing->given) {
    check_thresholds(loader, yaml_get(root, "processes"));
    return;
  }
  const char *warning = schedule_check_keys(loader, yaml_get(yaml_get(root, "observers"), "sharing"),
                                            KEYS("distance", "every", "hysteresis", "classes"));
  LIST_PUSH(model->observers, (ObserverSummary){groups_feature.observer, sharing->on, sharing->adaptive,
                                                sharing->tolerance, 0, warning});
  for (unsigned type = 0; type < model->types.count; type++)
    if (types_hold(sharing->types, type) && !model->types.items[type].kept_out)
      model->types.items[type].kept_out = "it joins the groups that share its processes";
}

void sharing_read_edit(Loader *loader, Yaml *edit, uint32_t step) {
  Yaml *root = loader->model->document, *interest = yaml_get(edit, "interest");
  Yaml *sharing = yaml_get(yaml_get(root, "observers"), "sharing");
  if (!sharing && (interest || yaml_get(edit, "remove_interest")))
    loader_fail(loader, edit->origin,
                "points of interest are for the sharing observer, and the model has none");
  if (interest) edits_put_step(loader, interest, "from", step + 1);
  edits_change_list(loader, sharing, "interest", interest, yaml_get(edit, "remove_interest"));
}
