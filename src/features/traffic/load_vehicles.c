// Vehicles, their itineraries, and the detectors that count them.
#include "features/traffic/load.h"
#include "features/traffic/routing.h"
#include "language/as_written.h"
#include "language/facts.h"
#include "loader/sections.h"

#include <string.h>

enum { MAX_SIGNS = 250000000 };

static const double longest_step = 1;

static void add_default(Loader *loader, const Yaml *vehicle, size_t index, unsigned type) {
  const Yaml *given = yaml_get(vehicle, VEHICLE_SETTINGS[index].name);
  Yaml setting =
      given ? *given : (Yaml){.text = VEHICLE_SETTINGS[index].otherwise, .origin = vehicle->key_origin};
  setting.key = loader->model->fields.items[(size_t)traffic_settings(loader->model)->fields + index].name;
  ActionList *defaults = &loader->model->types.items[type].defaults;
  actions_add_setting(loader, &setting,
                      (Scope){.self = UINT64_C(1) << type, .at_birth = true, .unnumbered = true}, defaults);
}

static void add_fields(Loader *loader, unsigned type, Origin origin) {
  TrafficSettings *roads = traffic_settings(loader->model);
  FieldPlan plans[VEHICLE_FIELDS] = {[VEHICLE_WAITING] = {"waiting", VALUE_TRUTH, FIELD_READ_ONLY},
                                     {"road", VALUE_NUMBER, FIELD_READ_ONLY},
                                     {"lane", VALUE_NUMBER, FIELD_READ_ONLY},
                                     {"offset", VALUE_NUMBER, FIELD_READ_ONLY},
                                     {"gap", VALUE_NUMBER, FIELD_READ_ONLY}};
  for (size_t i = 0; i < LENGTH(VEHICLE_SETTINGS); i++)
    plans[i] = (FieldPlan){VEHICLE_SETTINGS[i].name, VALUE_NUMBER, FIELD_WRITABLE};
  if (!roads->vehicles)
    fields_check_prefix(loader, &(Yaml){.key = "vehicle", .key_origin = origin}, "vehicles' values");
  roads->vehicles |= UINT64_C(1) << type;
  roads->fields = fields_add_prefixed(loader, "vehicle", plans, LENGTH(plans), UINT64_C(1) << type, origin);
  for (size_t i = 0; i < LENGTH(VEHICLE_SETTINGS); i++) {
    Field *field = &loader->model->fields.items[(size_t)roads->fields + i];
    field->least = VEHICLE_SETTINGS[i].least;
    field->most = VEHICLE_SETTINGS[i].most;
    field->units = "metres and seconds";
  }
  loader->model->guided |= roads->vehicles;
}

void vehicles_declare(Loader *loader, const Yaml *of_type, unsigned type) {
  if (!loader_is_on(loader, of_type, "vehicle")) return;
  const Yaml *yaml = yaml_get(of_type, "vehicle");
  Model *model = loader->model;
  if (!traffic_has_roads(model))
    loader_fail(loader, yaml->key_origin, "a vehicle needs 'roads'; add them to the model");
  if (loader_is_on(loader, of_type, "walks"))
    loader_fail(loader, yaml->key_origin, "a type either walks or is a vehicle; make two types");
  const char *keys[LENGTH(VEHICLE_SETTINGS) + 2] = {"stops_for"};
  for (size_t i = 0; i < LENGTH(VEHICLE_SETTINGS); i++) keys[i + 1] = VEHICLE_SETTINGS[i].name;
  if (yaml->kind != YAML_TEXT) loader_check_keys(loader, yaml, "'vehicle'", keys);
  add_fields(loader, type, yaml->key_origin);
  for (size_t i = 0; i < LENGTH(VEHICLE_SETTINGS); i++) add_default(loader, yaml, i, type);
  size_t watched = 0;
  loader_items(yaml_get(yaml, "stops_for"), &watched);
  if (watched == 0) return;
  traffic_settings(model)->watchers |= UINT64_C(1) << type;
  traffic_settings(model)->watch_search[type] =
      queries_search_types(model, types_read(loader, yaml_get(yaml, "stops_for")), VEHICLE_WATCH);
}

// The word's variant is the detector.
static Value read_detector(Parser *parser, const Word *word) {
  Loader *loader = parser->loader;
  if (!token_is(parser->next + 1, "speed")) return facts_read(parser, word);
  parser->next += 2;
  int facts = traffic_settings(loader->model)->detectors.items[word->variant].facts;
  const Node *total = node_fact(loader, facts + DETECTOR_TOTAL_SPEED);
  return value_number(
      node_binary(loader, OP_DIVIDE_OR_ZERO, total, node_fact(loader, facts + DETECTOR_COUNT)));
}

static void add_detector(Loader *loader, const Yaml *entry, Slice roads, double offset) {
  Model *model = loader->model;
  definitions_check_unused(loader, entry, "a detector");
  Action *additions = ARENA_NEW(&model->arena, Action, DETECTOR_FACTS);
  Detector detector = {entry->key, roads, offset, (int)model->facts.count, additions};
  for (const char *const *name = KEYS("count", "total_speed"); *name; name++) {
    Fact fact = {.name = *name, .kind = VALUE_NUMBER, .changes = true, .read_only = true};
    *additions++ = (Action){
        .kind = ACTION_ADD_FACT, .origin = entry->key_origin, .subject = facts_add(loader, entry, fact)};
  }
  facts_add_thing(loader, (Word){.name = entry->key,
                                 .variant = (int)traffic_settings(model)->detectors.count,
                                 .read = read_detector});
  LIST_PUSH(traffic_settings(model)->detectors, detector);
}

void detectors_load(Loader *loader, Yaml *root) {
  Network *network = &traffic_settings(loader->model)->network;
  const Yaml *yaml = yaml_get(root, "detectors"), *roads = yaml_get(root, "roads");
  if (yaml && !roads)
    loader_fail(loader, yaml->key_origin,
                "detectors lie on 'roads'; add those, or count walkers with 'lines'");
  if (!roads) return;
  add_detector(loader, &(Yaml){.key = "arrivals", .key_origin = roads->key_origin}, (Slice){0}, 0);
  loader_expect_map(loader, yaml, "'detectors'");
  for (size_t i = 0; yaml && i < yaml->count; i++) {
    const Yaml *entry = &yaml->items[i];
    loader_check_keys(loader, entry, "a detector", KEYS("on", "at"));
    Slice on = roads_read(loader, loader_require(loader, entry, "on", "a detector"));
    double offset = loader_number(loader, loader_require(loader, entry, "at", "a detector"), POSITIVE, 0);
    for (uint32_t road = on.first; road < on.first + on.count; road++) {
      network->roads.items[road].has_detector = true;
      if (offset >= network_road_length(network, road))
        loader_fail(loader, yaml_get(entry, "at")->origin,
                    "the detector is %g m along a road of %.6g m; move it back", offset,
                    network_road_length(network, road));
    }
    add_detector(loader, entry, on, offset);
  }
}

static const uint32_t *signs_to(Loader *loader, Slice destination, Origin origin) {
  TrafficSettings *roads = traffic_settings(loader->model);
  for (size_t i = 0; i < roads->stages.count; i++)
    if (roads->stages.items[i].destination.first == destination.first) return roads->stages.items[i].signs;
  if (++roads->destinations * roads->network.roads.count > MAX_SIGNS)
    loader_fail(loader, origin, "destinations times roads are over %d; send vehicles to fewer", MAX_SIGNS);
  return arena_adopt(&loader->model->arena, routing_table_to(&roads->network, destination));
}

void vehicles_route(Loader *loader, Source *source, const SourceEntry *entry) {
  Yaml *on = source_entry_get(entry, "on"), *to = source_entry_get(entry, "to");
  TrafficSettings *roads = traffic_settings(loader->model);
  if (!types_hold(roads->vehicles, (unsigned)source->type)) {
    if (to || (on && !source->placement))
      loader_fail(
          loader, (to ? to : on)->key_origin,
          "type '%s' is no vehicle, and takes no road; place it with 'in', and send it by its 'goals'",
          loader->model->types.items[source->type].name);
    return;
  }
  if (source->region != NO_INDEX)
    loader_fail(loader, source->origin, "vehicles are put 'on' a road; write that in place of 'in'");
  source->placement = &ON_ROADS;
  source->placement_details = ARENA_NEW(&loader->model->arena, Entrance, 1);
  Slice from = entrance_of(source)->roads = roads_read(loader, on);
  size_t count = 0;
  const Yaml *name = loader_items(to, &count);
  entrance_of(source)->stage = count ? (uint32_t)roads->stages.count + 1 : 0;
  for (; count-- > 0; name++) {
    RoadStage stage = {.destination = roads_read(loader, name), .is_last = count == 0};
    stage.signs = signs_to(loader, stage.destination, name->origin);
    if (from.count == 1 && stage.signs[from.first] == NO_ROAD)
      loader_fail(loader, name->origin,
                  "no way leads from road '%.80s' to '%.80s'; check that the roads' ends meet, and which way "
                  "they run",
                  roads->network.roads.items[from.first].name, name->text);
    LIST_PUSH(roads->stages, stage);
    from = stage.destination;
  }
}

static void check_actions(Loader *loader, const ActionList *actions) {
  for (const Action *action = actions->items; action < actions->items + actions->count; action++) {
    if (action->kind == ACTION_SET && action->value[0]->op == OP_CONSTANT)
      fields_check_value(loader, action->field, action->value[0]->value, action->origin);
    if (!action->target && !action->on_newborn &&
        (action->kind == ACTION_DIVIDE || (action->type && action->type->holds) ||
         action->kind == ACTION_PUSH || action->kind == ACTION_MOVE ||
         (action->kind == ACTION_SET && action->field == FIELD_POSITION)))
      loader_fail(loader, action->origin,
                  "a vehicle keeps to its lane, and does not divide; steer it by setting vehicle.top_speed");
  }
}

// Those that start on the same roads are spaced out together.
static void number_starters(Loader *loader) {
  Source *start = loader->model->start.items, *end = start + loader->model->start.count;
  for (Source *source = start; source < end; source++) {
    if (source->type == NO_INDEX ||
        !types_hold(traffic_settings(loader->model)->vehicles, (unsigned)source->type))
      continue;
    if (source->kind != SOURCE_RANDOM)
      loader_fail(loader, source->origin, "vehicles start on roads; use 'add'");
    check_actions(loader, &source->settings);
    for (const Source *other = start; other < end; other++) {
      if (!entrance_of(other)) continue;
      Slice a = entrance_of(source)->roads, b = entrance_of(other)->roads;
      if (a.first >= b.first + b.count || b.first >= a.first + a.count) continue;
      if (a.count != b.count)
        loader_fail(
            loader, (a.count > b.count ? source : other)->origin,
            "these vehicles start on all roads, and others on some of those; give every entry 'on', or none");
      entrance_of(source)->first_slot += other < source ? (uint64_t)other->count : 0;
      entrance_of(source)->slots += (uint64_t)other->count;
    }
  }
}

// Vehicles without a destination are meant for all their roads, and the others need only some.
static void check_start_roads(Loader *loader, const Source *source) {
  const Entrance *entrance = entrance_of(source);
  if (!entrance || source->count == 0) return;
  uint32_t long_enough = 0, suitable = 0;
  for (uint32_t road = entrance->roads.first; road < entrance->roads.first + entrance->roads.count; road++) {
    long_enough += road_space_admits(traffic_settings(loader->model), road, 0);
    suitable += road_suits_starters(loader->model, road);
  }
  if (suitable < long_enough && (suitable == 0 || !entrance->stage))
    loader_refuse(
        loader, source->origin,
        "these vehicles would start on roads from which some have no way to their destination; give "
        "each entry, or each profile, its road with 'on'");
}

static void check_entrances(Loader *loader, const Source *source) {
  for (size_t i = 0; i < source->settings.count; i++)
    if (source->settings.items[i].field == FIELD_VELOCITY)
      loader_fail(loader, source->settings.items[i].origin,
                  "a vehicle enters as fast as it safely can; leave out 'velocity'");
  for (uint32_t road = entrance_of(source)->roads.first;
       road < entrance_of(source)->roads.first + entrance_of(source)->roads.count; road++)
    if (road_space_admits(traffic_settings(loader->model), road, entrance_of(source)->stage)) return;
  loader_fail(loader, source->origin,
              "vehicles enter only on a road of %g m or more that leads to their destination; choose another "
              "with 'on'",
              LONGEST_VEHICLE);
}

// The type may be chosen in the step, as by one_of().
static bool may_be_vehicle(const Model *model, const Node *type) {
  if (type->op == OP_SELECT)
    return may_be_vehicle(model, type->argument[1]) || may_be_vehicle(model, type->argument[2]);
  return type->op == OP_CONSTANT && types_hold(traffic_settings(model)->vehicles, (unsigned)type->value);
}

static void check_rule(Loader *loader, const Rule *rule, bool is_of_vehicle) {
  const Model *model = loader->model;
  int fields = traffic_settings(model)->fields;
  for (const Action *action = rule->actions.items; action < rule->actions.items + rule->actions.count;
       action++) {
    const Node *value = action->value[0];
    if (action->kind == ACTION_SPAWN &&
        (may_be_vehicle(model, value) ||
         (is_of_vehicle && value->op == OP_LOAD && value->index == FIELD_TYPE && !value->argument[0])))
      loader_refuse(
          loader, action->origin,
          "a vehicle that is spawned would be on no road; add vehicles under 'sources' or 'events'");
    if (!is_of_vehicle || !action_writes_field(action) || action->target || action->on_newborn) continue;
    if (action->field == FIELD_VELOCITY)
      loader_refuse(loader, action->origin,
                    "a driver chooses its velocity; steer it by setting vehicle.top_speed");
    if (action->field != fields + VEHICLE_LENGTH) continue;
    FieldUse use = {0};
    field_use_add_rule(&use, rule);
    if (!use.reads[fields + VEHICLE_WAITING])
      loader_refuse(loader, action->origin,
                    "a vehicle's length is fixed once it is on the road; set it under 'vehicle' or 'set', or "
                    "add 'when: vehicle.waiting'");
  }
}

static void refuse_ignored_keys(Loader *loader, const Yaml *root) {
  const Yaml *types = yaml_get(root, "types");
  bool all_drive = true;
  for (const Yaml *type = types->items; type < types->items + types->count; type++) {
    bool drives = written_is_on(loader, type, "vehicle");
    all_drive &= drives;
    if (!drives) continue;
    written_refuse_keys(loader, type, KEYS("drag"), "no force moves a vehicle; remove it");
    if (written_is_zero(loader, yaml_get(type, "mass")))
      written_refuse_keys(loader, type, KEYS("mass"), "0 pins no vehicle; give it 'top_speed: 0' instead");
    if (!yaml_get(root, "start"))
      written_refuse_keys(loader, type, KEYS("velocity"),
                          "a vehicle from a source enters as fast as it safely can; remove it");
  }
  if (!all_drive) return;
  const char *why = "all types are vehicles, which no force moves; remove it";
  written_refuse_keys(loader, root, KEYS("motion"), why);
  written_refuse_keys(loader, yaml_get(root, "contacts"), KEYS("stiffness", "friction", "damping"), why);
  ignored_keys_refuse_cohesion(loader, why);
}

void vehicles_check(Loader *loader, Yaml *root) {
  Model *model = loader->model;
  if (!traffic_has_roads(model)) return;
  if (!traffic_settings(model)->vehicles)
    loader_fail(loader, yaml_get(root, "roads")->key_origin,
                "no type drives on these roads; give one 'vehicle: {}'");
  if (model->dt > longest_step)
    loader_fail(loader, model->dt_origin, "a step of %g s is too long for a driver; make it at most %g",
                model->dt, longest_step);
  model->action_kinds |= 1U << ACTION_ADD_FACT;
  traffic_settings(model)->norm_field = fields_find(model, "norm.number");
  for (unsigned index = 0; index < model->types.count; index++) {
    Type *type = &model->types.items[index];
    if (!type->kept_out) type->kept_out = "a body cannot follow roads";
    bool is_vehicle = types_hold(traffic_settings(model)->vehicles, index);
    for (size_t i = 0; i < type->rules.count; i++) check_rule(loader, &type->rules.items[i], is_vehicle);
    if (!is_vehicle) continue;
    check_actions(loader, &type->defaults);
    for (size_t i = 0; i < type->rules.count; i++) check_actions(loader, &type->rules.items[i].actions);
  }
  refuse_ignored_keys(loader, root);
  number_starters(loader);
  for (size_t i = 0; i < model->start.count; i++) check_start_roads(loader, &model->start.items[i]);
  for (const Source *source = model->sources.items; source < model->sources.items + model->sources.count;
       source++) {
    if (!types_hold(traffic_settings(model)->vehicles, (unsigned)source->type)) continue;
    check_actions(loader, &source->settings);
    check_entrances(loader, source);
  }
}
