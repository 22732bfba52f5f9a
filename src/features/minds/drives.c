// Drives: of several urges, the strongest chooses the plan.
#include "features/minds/mind.h"
#include "loader/sections.h"

static const Node *is_within(const Mind *mind, const Node *task, int first, int end) {
  Loader *loader = mind->loader;
  return node_binary(loader, OP_AND, node_binary(loader, OP_AT_MOST, mind_number(mind, first), task),
                     node_binary(loader, OP_LESS, task, mind_number(mind, end)));
}

void drives_add_decision(const Mind *mind, const Yaml *type, const Plan *plans, size_t count) {
  Loader *loader = mind->loader;
  const Yaml *given = yaml_get(type, "persistence");
  if (count == 0) return;
  double persistence = loader_number(loader, given, POSITIVE, 1.5);
  if (persistence < 1)
    loader_fail(loader, given->origin,
                "with a persistence under 1, no plan would be finished; make it 1 or more");
  const Node *task = mind_get(mind, mind->fields + MIND_TASK), *zero = mind_number(mind, 0),
             *strongest = zero, *next = zero;
  int last = 0;
  for (const Plan *plan = plans; plan < plans + count; plan++) {
    last = plan->first + (int)plan->count - 1;
    const Node *is_pursued = is_within(mind, task, plan->first, last + 1);
    const Node *urge = node_binary(
        loader, OP_MULTIPLY,
        expression_read_as(loader, yaml_get(plan->entry, "urge"), mind->scope, VALUE_NUMBER).at[0],
        node_select(loader, is_pursued, mind_number(mind, persistence), mind_number(mind, 1)));
    const Node *wins = node_binary(loader, OP_LESS, strongest, urge);
    next = node_select(loader, wins, node_select(loader, is_pursued, zero, mind_number(mind, plan->first)),
                       next);
    strongest = node_select(loader, wins, urge, strongest);
  }
  loader->process = model_process_including(loader->model, "drives");
  Rule *rule = rules_add(loader, mind->type, "drive", yaml_get(type, "drives"));
  rule_add_conditions(rule, node_binary(loader, OP_AT_MOST, task, mind_number(mind, last)));
  rule_add_conditions(rule, mind_is(mind, mind->fields + MIND_PENDING, 0));
  rule_add_conditions(rule, node_binary(loader, OP_LESS, zero, next));
  mind_set(rule, mind->fields + MIND_PENDING, next);
  rule->decides = true;
}
