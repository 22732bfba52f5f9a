// The rules that begin, carry on and end each kind of task.
#include "features/crowds/load.h"
#include "features/minds/mind.h"
#include "language/facts.h"
#include "loader/sections.h"

#include <string.h>

#define TASK_KEYS "go_to", "wait", "queue", "use", "open", "close", "follow", "do"

// In metres: between those in a queue, from the end of its line to those who join it, and behind a leader.
static const double queue_spacing = 0.6, joining_reach = 1, following_gap = 1;

typedef enum {
  TASK_GO_TO,
  TASK_WAIT,
  TASK_QUEUE,
  TASK_USE,
  TASK_OPEN,
  TASK_CLOSE,
  TASK_FOLLOW,
  TASK_DO
} TaskKind;

typedef struct {
  TaskKind kind;
  const Yaml *entry;
  Yaml *what;
  int number, object;
} Task;

static int walk_field(const Mind *mind, int field) {
  return crowd_settings(mind->loader->model)->walk_fields + field;
}

static int queue_field(const Mind *mind, int field) {
  return mind_settings(mind->loader->model)->queue_fields + field;
}

static const Node *both(const Mind *mind, const Node *a, const Node *b) {
  return node_binary(mind->loader, OP_AND, a, b);
}

static const Node *less(const Mind *mind, const Node *a, const Node *b) {
  return node_binary(mind->loader, OP_LESS, a, b);
}

static int require_object(Loader *loader, const Yaml *name) {
  const Model *model = loader->model;
  Spelling spelling = {.word = loader_text(loader, name)};
  for (size_t i = 0; i < model->objects.count; i++) {
    if (strcmp(model->objects.items[i].name, name->text) == 0) return (int)i;
    spelling_offer(&spelling, model->objects.items[i].name);
  }
  loader_fail(loader, name->origin, "unknown object '%.80s'%s", name->text,
              spelling.offered ? spelling_hint(&spelling) : "; define it under 'objects'");
}

static void enable_queuing(const Mind *mind, Origin origin) {
  static const FieldPlan fields[] = {{"object", VALUE_NUMBER, FIELD_HIDDEN},
                                     {"ticket", VALUE_NUMBER, FIELD_HIDDEN},
                                     {"place", VALUE_NUMBER, FIELD_HIDDEN}};
  MindSettings *settings = mind_settings(mind->loader->model);
  settings->queuers |= mind->scope.self;
  settings->queue_fields =
      fields_add_prefixed(mind->loader, "the queue", fields, LENGTH(fields), mind->scope.self, origin);
  Field *kept = mind->loader->model->fields.items + settings->queue_fields;
  for (size_t i = 0; i < LENGTH(fields); i++) kept[i].feature_reads = kept[i].is_label = true;
}

static Task read_task(const Mind *mind, const Yaml *entry, int number) {
  Loader *loader = mind->loader;
  const char *const *keys = KEYS(TASK_KEYS);
  loader_check_keys(loader, entry, "a task", KEYS(TASK_KEYS, "choose", "for", "until"));
  Task task = {.entry = entry, .number = number, .object = NO_INDEX};
  int found = 0;
  for (TaskKind kind = 0; keys[kind]; kind++)
    if (yaml_get(entry, keys[kind]) && found++ == 0) task.kind = kind;
  if (found != 1)
    loader_fail(
        loader, entry->origin,
        "a task has one of go_to, wait, queue, use, open, close, follow and do; start each with a dash");
  task.what = loader_require(loader, entry, keys[task.kind], "the task");
  loader_check_keys(loader, entry, "this task",
                    KEYS(keys[task.kind], task.kind == TASK_DO ? NULL : "until",
                         task.kind == TASK_GO_TO ? "choose"
                         : task.kind == TASK_USE ? "for"
                                                 : NULL));
  if (task.kind != TASK_WAIT && task.kind != TASK_DO &&
      !types_hold(crowd_settings(mind->loader->model)->walkers, mind->type))
    loader_fail(loader, entry->origin, "type '%s' does not walk; give it 'walks: {}'",
                loader->model->types.items[mind->type].name);
  if (task.kind == TASK_QUEUE || task.kind == TASK_USE || task.kind == TASK_OPEN || task.kind == TASK_CLOSE)
    task.object = require_object(loader, task.what);
  if (task.kind == TASK_QUEUE || task.kind == TASK_USE) enable_queuing(mind, entry->origin);
  return task;
}

static Parser parser_at(const Mind *mind, const Yaml *source) {
  return (Parser){.loader = mind->loader, .source = source, .scope = mind->scope};
}

// A region, a list of them, or an expression for a point.
static Value read_destination(const Mind *mind, Yaml *yaml) {
  Loader *loader = mind->loader;
  Yaml *first = yaml->kind == YAML_LIST && yaml->count > 0 ? &yaml->items[0] : yaml;
  if (first->kind != YAML_MAP && !definitions_find(loader, first->text, DEFINES_REGION))
    return expression_read(loader, yaml, mind->scope);
  int region = regions_read(loader, first);
  for (size_t i = 1; first != yaml && i < yaml->count; i++) {
    int next = regions_read(loader, &yaml->items[i]);
    const NamedRegion *regions = loader->model->regions.items;
    region = regions_keep(loader, region_combine(REGION_UNION, regions[region].shape, regions[next].shape));
  }
  return (Value){.kind = VALUE_REGION, .region = region};
}

static Value point_on(const Mind *mind, const Object *object, Vec2 point) {
  return value_fixed_vector(
      mind->loader, vec(point.x, point.y, mind->loader->model->building.floors.items[object->floor].height));
}

static Value destination_of(const Mind *mind, const Task *task) {
  Loader *loader = mind->loader;
  if (task->kind == TASK_GO_TO) return read_destination(mind, task->what);
  const Object *object = &mind->loader->model->objects.items[task->object];
  Value position = {.kind = VALUE_REGION, .region = object->region};
  if (task->kind == TASK_QUEUE && object->has_line)
    position.region = regions_keep(
        loader,
        region_sphere(loader->dimensions, value_as_vec(point_on(mind, object, object->tail)), joining_reach));
  return position;
}

// A task's words are read once, though it is begun both from the task before and after a pause.
static void add_opening(const Mind *mind, const Task *task, ActionList *actions) {
  Loader *loader = mind->loader;
  Parser parser = parser_at(mind, task->what);
  if (task->kind == TASK_FOLLOW) walking_halt(&parser, actions);
  if (task->kind == TASK_WAIT) {
    const Node *seconds = expression_read_as(loader, task->what, mind->scope, VALUE_NUMBER).at[0];
    const Node *ends = node_binary(loader, OP_ADD, mind_time(mind),
                                   node_binary(loader, OP_MAX, seconds, mind_number(mind, 0)));
    actions_add_set(mind->fields + MIND_ENDS, value_number(ends), task->entry->origin, actions);
  }
  if (task->kind != TASK_GO_TO && task->object == NO_INDEX) return;
  const Yaml *choose = yaml_get(task->entry, "choose");
  const char *name = arena_adopt(&loader->model->arena,
                                 memory_printf("'%.80s'", yaml_summary(task->what, &loader->scratch)));
  walking_go_to(&parser, destination_of(mind, task), name, choose ? loader_text(loader, choose) : NULL,
                actions);
  int trip = walk_field(mind, WALK_TRIP);
  actions_add_set(trip, value_number(node_binary(loader, OP_ADD, mind_get(mind, trip), mind_number(mind, 1))),
                  task->entry->origin, actions);
}

static Rule *rule_during(const Mind *mind, const Task *task, bool begun) {
  Rule *rule = rules_add(mind->loader, mind->type, "plan", task->entry);
  rule_add_conditions(rule, mind_is(mind, mind->fields + MIND_TASK, task->number));
  rule_add_conditions(rule, mind_is(mind, mind->fields + MIND_BEGUN, begun));
  rule_add_conditions(rule, mind_is(mind, mind->fields + MIND_PENDING, 0));
  return rule;
}

static Rule *add_beginning(const Mind *mind, const Task *task) {
  Rule *rule = rule_during(mind, task, false);
  add_opening(mind, task, &rule->actions);
  mind_set(rule, mind->fields + MIND_BEGUN, mind_number(mind, 1));
  return rule;
}

// A wait that is resumed keeps its end, and a use begins afresh.
static void add_resumption(const Mind *mind, const Task *task) {
  if (task->kind != TASK_WAIT && task->kind != TASK_USE) return;
  const Node *ends = mind_get(mind, mind->fields + MIND_ENDS);
  Rule *rule = rule_during(mind, task, false);
  rule_add_conditions(rule, less(mind, mind_number(mind, 0), ends));
  mind_set(rule, mind->fields + MIND_ENDS, task->kind == TASK_WAIT ? ends : mind_number(mind, 0));
}

static const Node *at_object(const Mind *mind, int index, bool waits) {
  const Object *object = &mind->loader->model->objects.items[index];
  const Node *has_place = both(
      mind,
      less(mind, mind_get(mind, queue_field(mind, QUEUE_PLACE)), mind_number(mind, object->capacity + 1.0)),
      node_fact(mind->loader, object->present));
  return both(mind, mind_is(mind, queue_field(mind, QUEUE_OBJECT), index + 1),
              waits ? node_unary(mind->loader, OP_NOT, has_place) : has_place);
}

// Every object is asked about, since plans that are read later may queue for any.
static const Node *at_any_object(const Mind *mind, bool waits) {
  Loader *loader = mind->loader;
  const Node *zero = mind_number(mind, 0), *first_to_wait = zero;
  for (size_t i = 0; i < mind->loader->model->objects.count; i++) {
    const Object *object = &mind->loader->model->objects.items[i];
    first_to_wait = node_select(loader, mind_is(mind, queue_field(mind, QUEUE_OBJECT), (double)i + 1),
                                node_select(loader, node_fact(loader, object->present),
                                            mind_number(mind, object->capacity + 1.0), zero),
                                first_to_wait);
  }
  const Node *has_place = less(mind, mind_get(mind, queue_field(mind, QUEUE_PLACE)), first_to_wait);
  return both(mind, less(mind, zero, mind_get(mind, queue_field(mind, QUEUE_OBJECT))),
              waits ? node_unary(loader, OP_NOT, has_place) : has_place);
}

Value tasks_build_at_object(const Call *call) {
  Parser *parser = call->parser;
  parser_need_agent(parser, call->name);
  int region = call->count ? call->in[0].region : NO_INDEX;
  bool waits = call->variant;
  const Mind mind = {.loader = parser->loader};
  int object = objects_find(parser->loader->model, region);
  if (region != NO_INDEX && object == NO_INDEX)
    parser_fail(parser, "only an object is used or queued for; define this region under 'objects'");
  if (!mind_settings(parser->loader->model)->queuers)
    parser_fail(parser, "no plan has a 'queue' or 'use' task; add one");
  return value_truth(region == NO_INDEX ? at_any_object(&mind, waits) : at_object(&mind, object, waits));
}

static const Node *has_arrived(const Mind *mind) {
  return mind_get(mind, walk_field(mind, WALK_ARRIVED));
}

static void add_joining(const Mind *mind, const Task *task) {
  Rule *rule = rule_during(mind, task, true);
  rule_add_conditions(rule, both(mind, mind_is(mind, queue_field(mind, QUEUE_OBJECT), 0), has_arrived(mind)));
  mind_set(rule, queue_field(mind, QUEUE_OBJECT), mind_number(mind, task->object + 1));
  mind_set(rule, queue_field(mind, QUEUE_TICKET), node_step(mind->loader));
}

static void head_for(const Mind *mind, Rule *rule, Value point) {
  mind_set(rule, walk_field(mind, WALK_GOAL), mind_number(mind, GOAL_POINT));
  actions_add_set(walk_field(mind, WALK_POINT), point, rule->origin, &rule->actions);
}

static void add_lining_up(const Mind *mind, const Task *task) {
  Loader *loader = mind->loader;
  const Object *object = &mind->loader->model->objects.items[task->object];
  if (!object->has_line) return;
  const Node *ahead = node_binary(loader, OP_SUBTRACT, mind_get(mind, queue_field(mind, QUEUE_PLACE)),
                                  mind_number(mind, object->capacity + 1.0));
  const Node *share =
      node_binary(loader, OP_MULTIPLY, node_binary(loader, OP_MAX, ahead, mind_number(mind, 0)),
                  mind_number(mind, queue_spacing / vec2_distance(object->head, object->tail)));
  Value head = point_on(mind, object, object->head),
        line = value_combine(loader, OP_SUBTRACT, point_on(mind, object, object->tail), head);
  Rule *rule = rule_during(mind, task, true);
  rule_add_conditions(rule, both(mind, at_object(mind, task->object, true),
                                 node_binary(loader, OP_AT_MOST, share, mind_number(mind, 1))));
  head_for(
      mind, rule,
      value_combine(loader, OP_ADD, head, value_combine(loader, OP_MULTIPLY, line, value_number(share))));
}

static const Node *time_is_up(const Mind *mind) {
  const Node *ends = mind_get(mind, mind->fields + MIND_ENDS);
  const Node *soon =
      node_binary(mind->loader, OP_ADD, mind_time(mind), mind_number(mind, mind->loader->model->dt / 2));
  return both(mind, less(mind, mind_number(mind, 0), ends), less(mind, ends, soon));
}

static void add_serving(const Mind *mind, const Task *task) {
  Loader *loader = mind->loader;
  const Node *seconds = expression_read_as(loader, loader_require(loader, task->entry, "for", "'use'"),
                                           mind->scope, VALUE_NUMBER)
                            .at[0];
  Rule *rule = rule_during(mind, task, true);
  rule_add_conditions(rule, both(mind, mind_is(mind, mind->fields + MIND_ENDS, 0),
                                 both(mind, has_arrived(mind), at_object(mind, task->object, false))));
  mind_set(rule, mind->fields + MIND_ENDS,
           node_binary(loader, OP_ADD, mind_time(mind),
                       node_binary(loader, OP_MAX, seconds, mind_number(mind, 0))));
  Action counting = objects_counting_use(loader, task->object, rule->origin);
  LIST_PUSH(rule->actions, counting);
}

// It ends where the leader was last seen, if there is none to be seen from there.
static const Node *add_following(const Mind *mind, const Task *task) {
  Loader *loader = mind->loader;
  Yaml words = *task->what;
  if (types_find(loader->model, loader_text(loader, &words)) != NO_INDEX)
    words.text = arena_adopt(&loader->scratch, memory_printf("nearest(%s in sight)", words.text));
  const Node *leader = expression_read_as(loader, &words, mind->scope, VALUE_AGENT).at[0];
  const Node *is_lost = less(mind, leader, mind_number(mind, 0));
  const Node *is_far =
      less(mind, mind_number(mind, following_gap), node_length(loader, value_offset(loader, leader)));
  Rule *rule = rule_during(mind, task, true);
  rule_add_conditions(rule, node_unary(loader, OP_NOT, is_lost));
  head_for(mind, rule,
           value_select(loader, is_far, value_field(loader, FIELD_POSITION, leader),
                        value_field(loader, FIELD_POSITION, NULL)));
  const Node *stands = node_binary(
      loader, OP_OR, mind_is(mind, walk_field(mind, WALK_GOAL), GOAL_NONE),
      node_binary(loader, OP_OR, has_arrived(mind), mind_get(mind, walk_field(mind, WALK_BLOCKED))));
  return both(mind, stands, is_lost);
}

// Adds the rules of a task that is under way, and returns the condition on which it is done.
static const Node *add_course(const Mind *mind, const Task *task) {
  if (task->kind == TASK_QUEUE || task->kind == TASK_USE) add_joining(mind, task);
  switch (task->kind) {
  case TASK_QUEUE: add_lining_up(mind, task); return at_object(mind, task->object, false);
  case TASK_USE: add_serving(mind, task); return time_is_up(mind);
  case TASK_WAIT: return time_is_up(mind);
  case TASK_FOLLOW: return add_following(mind, task);
  case TASK_DO: return mind_number(mind, 1);
  default: return has_arrived(mind);
  }
}

static void stop_unless_arrived(const Mind *mind, Rule *rule) {
  const Node *goal = mind_get(mind, walk_field(mind, WALK_GOAL));
  mind_set(rule, walk_field(mind, WALK_GOAL),
           node_select(mind->loader, has_arrived(mind), goal, mind_number(mind, GOAL_NONE)));
}

void tasks_abandon(const Mind *mind, Rule *rule) {
  if (types_hold(crowd_settings(mind->loader->model)->walkers, mind->type)) stop_unless_arrived(mind, rule);
  if (types_hold(mind_settings(mind->loader->model)->queuers, mind->type))
    mind_set(rule, queue_field(mind, QUEUE_OBJECT), mind_number(mind, 0));
}

static void end_plan(const Mind *mind, const Plan *plan, Rule *rule) {
  Loader *loader = mind->loader;
  const Node *zero = mind_number(mind, 0), *left = mind_get(mind, mind->fields + MIND_TIME_LEFT);
  mind_set(rule, mind->fields + MIND_BEGUN, zero);
  mind_set(rule, mind->fields + MIND_TASK, plan->reacts ? mind_get(mind, mind->fields + MIND_PAUSED) : zero);
  if (plan->reacts)
    mind_set(rule, mind->fields + MIND_ENDS,
             node_select(loader, less(mind, zero, left), node_binary(loader, OP_ADD, mind_time(mind), left),
                         zero));
  else if (!plan->repeats)
    mind_set(rule, plan->spent, mind_number(mind, 1));
}

// Returns the rule that ends the task, for what comes next to be added.
static Rule *add_ending(const Mind *mind, const Task *task, const Task *next) {
  Loader *loader = mind->loader;
  const Yaml *until = yaml_get(task->entry, "until");
  const Node *done = add_course(mind, task), *ends = done;
  if (until)
    ends =
        node_binary(loader, OP_OR, done, expression_read_as(loader, until, mind->scope, VALUE_TRUTH).at[0]);
  if (task->kind == TASK_OPEN || task->kind == TASK_CLOSE) {
    Rule *rule = rule_during(mind, task, true);
    rule_add_conditions(rule, done);
    Action setting = facts_setting(loader, mind->loader->model->objects.items[task->object].open,
                                   mind_number(mind, task->kind == TASK_OPEN), rule->origin);
    LIST_PUSH(rule->actions, setting);
  }
  Rule *rule = rule_during(mind, task, true);
  rule_add_conditions(rule, ends);
  if (task->kind == TASK_DO)
    actions_read(loader, task->what, mind->scope, &rule->actions);
  else if (task->kind == TASK_QUEUE && next && next->kind == TASK_USE && next->object == task->object)
    stop_unless_arrived(mind, rule);
  else if (task->kind != TASK_WAIT)
    tasks_abandon(mind, rule);
  mind_set(rule, mind->fields + MIND_ENDS, mind_number(mind, 0));
  return rule;
}

void tasks_add_rules(const Mind *mind, const Plan *plan) {
  Loader *loader = mind->loader;
  Task *tasks = ARENA_NEW(&loader->scratch, Task, plan->count);
  for (size_t i = 0; i < plan->count; i++) tasks[i] = read_task(mind, &plan->tasks[i], plan->first + (int)i);
  // From the last, so that each task's ending can open the next without a step between.
  ActionList opening = {0};
  for (size_t i = plan->count; i-- > 0;) {
    const Task *next = i + 1 < plan->count ? &tasks[i + 1] : NULL;
    Rule *rule = add_ending(mind, &tasks[i], next);
    if (next) mind_set(rule, mind->fields + MIND_TASK, mind_number(mind, next->number));
    for (size_t k = 0; k < opening.count; k++) LIST_PUSH(rule->actions, opening.items[k]);
    if (!next) end_plan(mind, plan, rule);
    rule = add_beginning(mind, &tasks[i]);
    if (i == 0 && plan->reacts) mind_set(rule, plan->spent, mind_number(mind, 1));
    opening = rule->actions;
    add_resumption(mind, &tasks[i]);
  }
}
