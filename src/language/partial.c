// Functions that may have no value, such as a look-up of a key that a table lacks. Both sides of an `if`, an
// `and` or an `or` are worked out for all agents, so each call carries the condition under which it matters.
#include "language/parser.h"

#include <string.h>

enum { GUARD = 3 }; // the argument that holds it

static bool is_partial(const Node *node) {
  return node->op == OP_FUNCTION && node->type->refuse;
}

static const Node *both(Loader *loader, const Node *a, const Node *b) {
  return a == b ? a : graph_apply(&loader->model->graph, OP_AND, a, b, NULL);
}

_Noreturn static void refuse(Loader *loader, const Node *function, const double in[3], const char *when) {
  function->type->refuse(function, in, when, loader->error);
  longjmp(loader->escape, 1);
}

const Node *partial_apply(Parser *parser, const NodeType *type, const Node *a, const Node *b, const Node *c) {
  Loader *loader = parser->loader;
  Node shape = {.op = OP_FUNCTION, .type = type, .argument = {a, b, c}};
  double in[3] = {0}, result;
  bool is_constant = true;
  for (int i = 0; i < 3 && shape.argument[i]; i++) {
    is_constant &= shape.argument[i]->op == OP_CONSTANT;
    in[i] = shape.argument[i]->value;
  }
  if (is_constant) {
    type->apply(&shape, (const double *[]){in, in + 1, in + 2}, &result, 1);
    if (isnan(result) && type->refuse) refuse(loader, &shape, in, "");
    return node_constant(loader, result);
  }
  if (type->refuse) shape.reads = READS_PARTIAL, shape.argument[GUARD] = node_constant(loader, 1);
  return graph_add(&loader->model->graph, shape);
}

// What follows from the condition being as it holds. It leaves out a claim, which is settled only once, and
// the agents' part for a function that is to stay the same for all.
static const Node *implied(Loader *loader, const Node *condition, bool holds, bool is_uniform) {
  if (condition->op == OP_NOT) return implied(loader, condition->argument[0], !holds, is_uniform);
  if (condition->op == (holds ? OP_AND : OP_OR) && (holds || is_uniform) && !node_is_uniform(condition) &&
      condition->depth < 64)
    return both(loader, implied(loader, condition->argument[0], holds, is_uniform),
                implied(loader, condition->argument[1], holds, is_uniform));
  if (node_is_contested(condition) || (is_uniform && !node_is_uniform(condition)))
    return node_constant(loader, 1);
  return holds ? condition : node_unary(loader, OP_NOT, condition);
}

typedef struct {
  Loader *loader;
  const Node *of_agents, *of_all;
  Map copy_of; // serials
} Guarding;

// A query has a condition of its own, so the search stops at all but pure operations.
static const Node *guarded(Guarding *guarding, const Node *node) {
  Graph *graph = &guarding->loader->model->graph;
  if (!node || !(node->reads & READS_PARTIAL) || !op_is_pure(node->op)) return node;
  uint32_t known = map_find(&guarding->copy_of, node->serial + 1);
  if (known != MAP_ABSENT) return graph->nodes.items[known];
  Node shape = *node;
  for (int i = 0; i < NODE_ARGUMENTS; i++) shape.argument[i] = guarded(guarding, node->argument[i]);
  if (is_partial(node))
    shape.argument[GUARD] =
        both(guarding->loader, node_is_uniform(node) ? guarding->of_all : guarding->of_agents,
             shape.argument[GUARD]);
  const Node *copy = graph_add(graph, shape);
  map_add(&guarding->copy_of, node->serial + 1, copy->serial);
  return copy;
}

const Node *partial_guard(Loader *loader, const Node *node, const Node *condition, bool holds) {
  if (!(node->reads & READS_PARTIAL)) return node;
  Guarding guarding = {
      loader, implied(loader, condition, holds, false), implied(loader, condition, holds, true), {0}};
  node = guarded(&guarding, node);
  map_free(&guarding.copy_of);
  return node;
}

// A total hides what it reads, so the search goes into each.
static void require(Loader *loader, const Node *root, const Node *when, const FactEvent *event) {
  NodeList pending = {0};
  Map seen = {0};
  if (root && root->reads & (READS_PARTIAL | READS_WORLD)) LIST_PUSH(pending, root);
  while (pending.count > 0) {
    const Node *node = pending.items[--pending.count];
    uint32_t visit = (uint32_t)seen.count;
    if (map_add(&seen, node->serial + 1, visit) != visit) continue;
    for (int i = 0; i < NODE_ARGUMENTS; i++)
      if (node->argument[i] && node->argument[i]->reads & (READS_PARTIAL | READS_WORLD))
        LIST_PUSH(pending, node->argument[i]);
    if (!is_partial(node) || !node_is_uniform(node)) continue;
    const Node *lacks = node_unary(loader, OP_NOT, node_binary(loader, OP_EQUAL, node, node)),
               *fails = both(loader, both(loader, when, node->argument[GUARD]), lacks);
    LIST_PUSH(loader->model->requirements, (Requirement){node, fails, event});
  }
  map_free(&seen);
  free((void *)pending.items);
}

static const Node *in_steps(Loader *loader) {
  return node_binary(loader, OP_LESS, node_constant(loader, 0), node_step(loader));
}

void partial_require(Loader *loader, const Node *node, Scope scope) {
  bool is_of_fact_event = scope.of_world && scope.schedule && !scope.event;
  if (!(node->reads & READS_PARTIAL) || is_of_fact_event) return;
  bool is_in_step = scope.schedule || scope.event || (scope.self && !scope.at_birth && !scope.in_measure);
  const Node *when = is_in_step ? in_steps(loader) : node_constant(loader, 1);
  require(loader, node,
          scope.schedule ? both(loader, when, schedule_condition(loader, *scope.schedule)) : when, NULL);
}

static void require_actions(Loader *loader, const ActionList *actions, const Node *when) {
  for (const Action *action = actions->items; action < actions->items + actions->count; action++) {
    for (size_t i = 0; i < LENGTH(action->value); i++) require(loader, action->value[i], when, NULL);
    require(loader, action->target, when, NULL);
    require(loader, action->where, when, NULL);
  }
}

static void require_type(Loader *loader, const Type *type) {
  require_actions(loader, &type->defaults, node_constant(loader, 1));
  for (const Rule *rule = type->rules.items; rule < type->rules.items + type->rules.count; rule++) {
    const Node *when = in_steps(loader);
    for (size_t i = 0; i < rule->conditions.count; i++)
      when = both(loader, when, implied(loader, rule->conditions.items[i], true, true));
    require_actions(loader, &rule->actions, when);
  }
}

// Its guard is settled in the step, just before it.
static void require_event(Loader *loader, const FactEvent *event) {
  Schedule schedule = event->schedule;
  schedule.guard = NULL;
  if (event->kind != FACT_GUARD && event->value->reads & READS_PARTIAL)
    require(loader, event->value, both(loader, in_steps(loader), schedule_condition(loader, schedule)),
            event);
}

// A table that ends before the run does is better known now than after hours.
static void check_at(Loader *loader, Requirement requirement, uint32_t step) {
  const Graph *graph = &loader->model->graph;
  double fails = 0, in[3] = {0};
  if (requirement.event && requirement.event->schedule.guard) return;
  if (!graph_evaluate_at(graph, requirement.fails, step, &fails) || fails == 0) return;
  for (int i = 0; i < 3 && requirement.function->argument[i]; i++)
    graph_evaluate_at(graph, requirement.function->argument[i], step, &in[i]);
  refuse(loader, requirement.function, in,
         arena_adopt(&loader->scratch, memory_printf("at step %u, ", step)));
}

// What a function's argument lacks comes before the function.
static int by_serial(const void *first, const void *second) {
  const Requirement *a = first, *b = second;
  return a->function != b->function ? (int)a->function->serial - (int)b->function->serial
                                    : (int)a->fails->serial - (int)b->fails->serial;
}

void partial_finish(Loader *loader) {
  Model *model = loader->model;
  bool any = false;
  for (size_t i = 0; i < model->graph.nodes.count; i++) any |= is_partial(model->graph.nodes.items[i]);
  if (!any) return;
  for (size_t i = 0; i < model->types.count; i++) require_type(loader, &model->types.items[i]);
  for (size_t i = 0; i < model->measures.count; i++)
    require(loader, model->measures.items[i].value, node_constant(loader, 1), NULL);
  for (size_t i = 0; i < model->measure_tables.count; i++)
    require(loader, model->measure_tables.items[i].measure.value, node_constant(loader, 1), NULL);
  require(loader, model->stop.value, node_constant(loader, 1), NULL);
  for (size_t i = 0; i < model->fact_events.count; i++) require_event(loader, &model->fact_events.items[i]);
  if (model->requirements.count == 0) return;
  qsort(model->requirements.items, model->requirements.count, sizeof(Requirement), by_serial);
  // A run that may stop early need never come to its last step.
  uint32_t steps[] = {0, model->steps > 0, model->stop.value ? 0 : model->steps};
  for (size_t k = 0; k < LENGTH(steps) && !model->is_only_viewed; k++)
    for (size_t i = 0; i < model->requirements.count; i++)
      check_at(loader, model->requirements.items[i], steps[k]);
}
