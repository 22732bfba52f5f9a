// Walkers, their gait, and the actions that send them somewhere.

#include "features/crowds/load.h"
#include "features/crowds/placement.h"
#include "language/as_written.h"
#include "language/facts.h"
#include "loader/sections.h"
#include <string.h>

// A fixed point counts as reached within the first of these, and an object within the second of a body.
static const double point_reach = 0.5, arm_length = 0.4;
// How far a walker looks ahead, beyond two bodies. A step must be short beside the time gap.
static const double foresight = 1.5, longest_step = 0.1, widest_body = 0.6;
// As MAX_WALKING_SPEED, at which a speed that varies is capped.
static const double fastest_pace = 20;

static void add_default(Loader *loader, const Yaml *walks, const char *key, const char *otherwise,
                        unsigned type) {
  const Yaml *given = yaml_get(walks, key);
  Yaml setting = given ? *given : (Yaml){.text = otherwise, .origin = walks->key_origin};
  setting.key = arena_adopt(&loader->model->arena, memory_printf("walk.%s", key));
  Scope scope = {.self = UINT64_C(1) << type, .at_birth = true, .unnumbered = true};
  ActionList *defaults = &loader->model->types.items[type].defaults;
  actions_add_setting(loader, &setting, scope, defaults);
  // A draw without spread is a constant too.
  const Node *node = defaults->items[defaults->count - 1].value[0];
  if (node->op != OP_CONSTANT) return;
  double value = node->value;
  if (!(value >= 0 && isfinite(value)))
    loader_fail(loader, setting.origin, "'%s' is %g; it must be 0 or more, and finite", setting.key, value);
  if (strcmp(key, "speed") == 0 && value > fastest_pace)
    loader_fail(loader, setting.origin,
                "a walker's speed is %g, and the most is %g; give it in metres a second", value,
                fastest_pace);
}

void walking_give_radius(Loader *loader, const Yaml *yaml, unsigned type) {
  if (!yaml_get(yaml, "radius") && loader_is_on(loader, yaml, "walks"))
    actions_add_set(FIELD_RADIUS, value_number(node_constant(loader, WALKER_RADIUS)), yaml->key_origin,
                    &loader->model->types.items[type].defaults);
}

static void describe_fields(Field *fields) {
  for (int i = 0; i <= WALK_TRIP; i++) fields[i].feature_reads = true;
  fields[WALK_ARRIVED].feature_writes = fields[WALK_BLOCKED].feature_writes = fields[WALK_GOAL].is_label =
      true;
}

void walking_declare(Loader *loader, const Yaml *of_type, unsigned type) {
  if (!loader_is_on(loader, of_type, "walks")) return;
  const Yaml *yaml = yaml_get(of_type, "walks");
  static const FieldPlan fields[] = {
      {"speed", VALUE_NUMBER, FIELD_WRITABLE},   {"time_gap", VALUE_NUMBER, FIELD_WRITABLE},
      {"arrived", VALUE_TRUTH, FIELD_READ_ONLY}, {"blocked", VALUE_TRUTH, FIELD_READ_ONLY},
      {"to goal", VALUE_NUMBER, FIELD_HIDDEN},   {"to point", VALUE_VECTOR, FIELD_HIDDEN},
      {"on trip", VALUE_NUMBER, FIELD_HIDDEN}};
  CrowdSettings *crowd = crowd_settings(loader->model);
  floors_need(loader, yaml->key_origin, "'walks'");
  if (yaml->kind != YAML_TEXT) loader_check_keys(loader, yaml, "'walks'", KEYS("speed", "time_gap"));
  if (!crowd->walkers)
    fields_check_prefix(loader, &(Yaml){.key = "walk", .key_origin = yaml->key_origin}, "walkers' values");
  crowd->walkers |= UINT64_C(1) << type;
  crowd->walk_fields =
      fields_add_prefixed(loader, "walk", fields, LENGTH(fields), UINT64_C(1) << type, yaml->key_origin);
  describe_fields(loader->model->fields.items + crowd->walk_fields);
  types_give_heading(loader, type, yaml->key_origin);
  add_default(loader, yaml, "speed", "1.34", type);
  add_default(loader, yaml, "time_gap", "0.5", type);
}

static void load_gait(Loader *loader, const Yaml *yaml) {
  loader_check_keys(loader, yaml, "'walking'",
                    KEYS("repulsion", "repulsion_range", "deference", "wall_repulsion", "wall_range",
                         "avoidance", "noise", "upstairs", "downstairs", "clearance"));
  Gait *gait = &crowd_settings(loader->model)->gait;
  gait->repulsion = loader_number(loader, yaml_get(yaml, "repulsion"), NOT_NEGATIVE, 8);
  gait->repulsion_range = loader_number(loader, yaml_get(yaml, "repulsion_range"), POSITIVE, 0.1);
  gait->deference = loader_number(loader, yaml_get(yaml, "deference"), FRACTION, 0.25);
  gait->wall_repulsion = loader_number(loader, yaml_get(yaml, "wall_repulsion"), NOT_NEGATIVE, 1);
  gait->wall_range = loader_number(loader, yaml_get(yaml, "wall_range"), POSITIVE, 0.02);
  gait->avoidance = loader_number(loader, yaml_get(yaml, "avoidance"), NOT_NEGATIVE, 1);
  gait->noise = loader_number(loader, yaml_get(yaml, "noise"), NOT_NEGATIVE, 0.3);
  gait->upstairs = loader_number(loader, yaml_get(yaml, "upstairs"), FRACTION, 0.46);
  gait->downstairs = loader_number(loader, yaml_get(yaml, "downstairs"), FRACTION, 0.52);
  if (gait->upstairs == 0 || gait->downstairs == 0)
    loader_fail(loader, yaml->origin,
                "walkers would stand on the stairs for ever; make 'upstairs' and 'downstairs' more than 0");
  if (fmax(fmax(gait->repulsion, gait->wall_repulsion), fmax(gait->avoidance, gait->noise)) > 100)
    loader_fail(loader, yaml->origin,
                "strengths under 'walking' are at most 100, where the wish to go ahead is 1");
}

static double read_clearance(Loader *loader, const Yaml *root) {
  const Model *model = loader->model;
  double largest = 0;
  for (unsigned type = 0; type < model->types.count; type++) {
    double radius = types_constant(&model->types.items[type], FIELD_RADIUS);
    if (types_hold(crowd_settings(model)->walkers, type))
      largest = fmax(largest, isnan(radius) ? WALKER_RADIUS : radius);
  }
  const Yaml *given = yaml_get(yaml_get(root, "walking"), "clearance");
  largest = loader_number(loader, given, POSITIVE, fmax(largest, 0.05));
  if (largest > widest_body)
    loader_fail(loader, (given ? given : yaml_get(root, "types"))->key_origin,
                "%s is %g m, and the most is %g; give it in metres",
                given ? "'clearance'" : "a walker's radius", largest, widest_body);
  return largest;
}

static void check_step(Loader *loader) {
  const Model *model = loader->model;
  if (crowd_settings(model)->walkers && model->dt > longest_step)
    loader_fail(loader, model->dt_origin,
                "with a step of %g s, walkers would run into each other; make it at most %g", model->dt,
                longest_step);
}

static void check_process(Loader *loader) {
  int process = model_process_including(loader->model, "walking");
  if (process != NO_INDEX && !crowd_settings(loader->model)->walkers)
    loader_fail(loader, loader->model->processes.items[process].includes->origin,
                "no type walks; give one 'walks: {}', or leave 'walking' out");
}

static void check_gait_is_used(Loader *loader, const Yaml *root) {
  if (!written_for_some_type(loader, "walks"))
    written_refuse_keys(loader, root, KEYS("walking"),
                        "no type walks; give one 'walks: true', or remove this");
  if (!yaml_get(root, "stairs"))
    written_refuse_keys(loader, yaml_get(root, "walking"), KEYS("upstairs", "downstairs"),
                        "the model has no 'stairs'; add some, or remove this");
}

void walking_load(Loader *loader, Yaml *root) {
  CrowdSettings *crowd = crowd_settings(loader->model);
  check_process(loader);
  if (yaml_get(root, "walking")) floors_need(loader, yaml_get(root, "walking")->key_origin, "walking");
  if (!model_has_floors(loader->model)) return;
  Origin origin = yaml_get(root, yaml_get(root, "floor") ? "floor" : "floors")->key_origin;
  check_step(loader);
  load_gait(loader, yaml_get(root, "walking"));
  check_gait_is_used(loader, root);
  if (!crowd->walkers) return;
  loader->model->action_kinds |= 1U << ACTION_MOVE;
  loader->model->building.clearance = read_clearance(loader, root);
  const Floor *cramped = building_find_room(&loader->model->building);
  if (cramped)
    loader_fail(loader, origin, "no walker has room anywhere on '%s'; check that the plan is in metres",
                cramped->name);
  if (crowd->goals.count > 0 && !waypoints_create(&crowd->waypoints, &loader->model->building))
    loader_fail(loader, origin, "ways could turn at more than %d points of the plan; simplify its curves",
                MAX_WAYPOINTS);
  goals_lay_out(loader);
  for (size_t i = 0; i < loader->model->start.count; i++)
    walker_placement_assign(loader->model, &loader->model->start.items[i]);
  crowd->walk_search = queries_search_types(loader->model, model_all_types(loader->model),
                                            2 * loader->model->building.clearance + foresight);
}

static void set_field(Parser *parser, int field, Value value, ActionList *actions) {
  const Model *model = parser->loader->model;
  TypeSet others = parser->scope.self & ~crowd_settings(model)->walkers;
  if (others)
    parser_fail(parser, "type '%s' does not walk; give it 'walks: {}', or leave it out",
                model->types.items[__builtin_ctzll(others)].name);
  actions_add_set(crowd_settings(model)->walk_fields + field, value, parser->source->origin, actions);
}

static Choice read_choice(Parser *parser, const char *word) {
  static const char *const words[] = {
      [CHOOSE_QUICKEST] = "quickest", [CHOOSE_NEAREST] = "nearest", [CHOOSE_ANY] = "any"};
  for (Choice choice = 0; choice < LENGTH(words); choice++)
    if (!word || strcasecmp(word, words[choice]) == 0) return choice;
  parser_fail(parser, "a walker chooses the 'quickest', the 'nearest' or 'any', not '%.80s'", word);
}

static int add_goal(CrowdSettings *crowd, Goal goal) {
  for (size_t i = 0; i < crowd->goals.count; i++) {
    Goal *known = &crowd->goals.items[i];
    if (known->region != goal.region || known->choice != goal.choice) continue;
    known->users |= goal.users;
    return (int)i;
  }
  LIST_PUSH(crowd->goals, goal);
  return (int)crowd->goals.count - 1;
}

void walking_go_to(Parser *parser, Value position, const char *name, const char *choice,
                   ActionList *actions) {
  Loader *loader = parser->loader;
  if (position.kind != VALUE_REGION)
    parser_need(parser, position, VALUE_VECTOR, "a destination, unless it is a region or an object,");
  if (position.kind == VALUE_VECTOR && choice && written_is_literal(loader, parser->source))
    loader_refuse(loader, parser->source->origin,
                  "'%.80s' has no effect, since it chooses among the parts of a region, and this is a point; "
                  "remove it",
                  choice);
  if (position.kind == VALUE_VECTOR && !value_is_constant(position)) {
    set_field(parser, WALK_GOAL, value_number(node_constant(loader, GOAL_POINT)), actions);
    set_field(parser, WALK_POINT, position, actions);
    return;
  }
  if (position.kind == VALUE_VECTOR && !(vec_length(value_as_vec(position)) < 1e15))
    parser_fail(parser, "the destination is not a finite point");
  Goal goal = {.name = name,
               .origin = parser->source->origin,
               .choice = read_choice(parser, choice),
               .users = parser->scope.self};
  goal.region =
      position.kind == VALUE_REGION
          ? position.region
          : regions_keep(loader, region_sphere(loader->dimensions, value_as_vec(position), point_reach));
  goal.reach = objects_find(loader->model, goal.region) == NO_INDEX ? 0 : arm_length;
  goal.is_entered = position.kind == VALUE_REGION && goal.reach == 0;
  set_field(parser, WALK_GOAL,
            value_number(node_constant(loader, add_goal(crowd_settings(loader->model), goal) + 1)), actions);
}

// PLACE [, CHOICE]
void walking_read_go_to(Parser *parser, const Word *word, Action blank, ActionList *actions) {
  (void)word;
  (void)blank;
  Value position = parser_expression(parser);
  const char *name =
      position.kind == VALUE_REGION ? parser->loader->model->regions.items[position.region].name : NULL;
  name = name ? arena_adopt(&parser->loader->model->arena, memory_printf("'%s'", name)) : "the destination";
  walking_go_to(parser, position, name, parser_accept(parser, ",") ? parser_name(parser) : NULL, actions);
}

void walking_halt(Parser *parser, ActionList *actions) {
  set_field(parser, WALK_GOAL, value_number(node_constant(parser->loader, GOAL_NONE)), actions);
}

void walking_read_halt(Parser *parser, const Word *word, Action blank, ActionList *actions) {
  (void)word;
  (void)blank;
  walking_halt(parser, actions);
}
