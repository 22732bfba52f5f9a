// Finds the totals that some expressions need, and shares them out among passes over the agents.
#include "rules/totals.h"

static bool *find_needed(const Model *model, TotalsWanted wanted) {
  bool *needed = NEW(bool, model->graph.nodes.count);
  for (size_t i = 0; i < wanted.values.count; i++) needed[wanted.values.items[i]->serial] = true;
  for (size_t i = 0; wanted.has_tables && i < model->measure_tables.count; i++) {
    const MeasureTable *table = &model->measure_tables.items[i];
    needed[table->measure.value->serial] = true;
    for (size_t k = 0; k < table->factor_count; k++) needed[table->factors[k].value->serial] = true;
  }
  graph_mark_needed(&model->graph, needed);
  return needed;
}

// How many passes must be over before the node's arguments, and any groups, are known.
static size_t passes_before(const Model *model, const Node *node, const size_t *passes_for) {
  size_t passes = 0;
  for (int i = 0; i < NODE_ARGUMENTS; i++)
    if (node->argument[i] && passes_for[node->argument[i]->serial] > passes)
      passes = passes_for[node->argument[i]->serial];
  const MeasureTable *table =
      op_is_total(node->op) && node->index ? &model->measure_tables.items[node->index - 1] : NULL;
  for (size_t i = 0; table && i < table->factor_count; i++)
    if (passes_for[table->factors[i].value->serial] > passes)
      passes = passes_for[table->factors[i].value->serial];
  return passes;
}

// Totals over the same agents come together, with those of one value side by side and a count last.
static int by_pass(const void *first, const void *second) {
  size_t keys[2][5];
  for (int i = 0; i < 2; i++) {
    const Total *total = i ? second : first;
    const Node *node = total->node;
    size_t own[] = {total->pass, (size_t)node->index, node->argument[0]->serial,
                    total_is_count(node) ? SIZE_MAX : node->argument[1]->serial, node->serial};
    memcpy(keys[i], own, sizeof own);
  }
  size_t at = 0;
  while (at + 1 < LENGTH(keys[0]) && keys[0][at] == keys[1][at]) at++;
  return (keys[0][at] > keys[1][at]) - (keys[0][at] < keys[1][at]);
}

// Whether the routine that has just run for the one has all that the other needs.
static bool follows(const Total *total, const Total *before) {
  const Node *node = total->node, *other = before->node;
  return before->result == NO_INDEX && before->pass == total->pass && other->index == node->index &&
         other->argument[0] == node->argument[0] &&
         (total_is_count(node) || other->argument[1] == node->argument[1]);
}

// A member of a group may not have its own value in its column.
static bool columns_are_current(const Model *model) {
  bool are = true;
  FOR_FEATURES (feature, model->features, observer) are &= !feature->observer->reveal;
  return are;
}

static void compile_total(Totals *totals, Total *total, Machine *machine) {
  const Model *model = machine->world->model;
  const Node *node = total->node, *where = node->argument[0];
  while (totals->passes.count <= total->pass) LIST_PUSH(totals->passes, (ByteProgram){0});
  if (node->op == OP_WORLD_SUM && !node->index && !totals->counted && columns_are_current(model))
    total->result = byte_counts_compile(&totals->passes.items[total->pass], model, where, node->argument[1]);
  if (total->result != NO_INDEX || (total > totals->totals.items && follows(total, total - 1))) return;
  total->routine = routine_compile(&machine->library,
                                   &(Recipe){.conditions = {&where, 1, 1}, .results = {node->argument[1]}});
}

Totals totals_compile(Machine *machine, TotalsWanted wanted) {
  const Model *model = machine->world->model;
  Totals totals = {.asks = NEW(bool, model->cluster_questions.count), .counted = wanted.counted};
  bool *needed = find_needed(model, wanted);
  size_t *passes_for = NEW(size_t, model->graph.nodes.count);
  for (size_t serial = 0; serial < model->graph.nodes.count; serial++) {
    const Node *node = model->graph.nodes.items[serial];
    if (!needed[serial]) continue;
    if (node->op == OP_CLUSTER) totals.asks[node->index] = true;
    totals.may_fail |= op_is_neighbour_query(node->op) || node->reads & READS_PARTIAL;
    passes_for[serial] = passes_before(model, node, passes_for);
    if (op_is_total(node->op))
      LIST_PUSH(totals.totals, (Total){.node = node, .pass = passes_for[serial]++, .result = NO_INDEX});
  }
  free(passes_for);
  totals.needed = needed;
  if (totals.totals.count > 1) qsort(totals.totals.items, totals.totals.count, sizeof(Total), by_pass);
  for (size_t i = 0; i < totals.totals.count; i++) compile_total(&totals, &totals.totals.items[i], machine);
  for (size_t i = 0; wanted.has_tables && i < model->measure_tables.count; i++)
    LIST_PUSH(totals.groupings, grouping_compile(machine, &model->measure_tables.items[i]));
  totals.group_totals = NEW(double *, totals.groupings.count > 0 ? model->graph.nodes.count : 0);
  return totals;
}

void totals_free(Totals *totals) {
  for (size_t i = 0; i < totals->passes.count; i++) byte_counts_free(&totals->passes.items[i]);
  for (size_t i = 0; i < totals->groupings.count; i++) grouping_free(&totals->groupings.items[i]);
  free(totals->passes.items);
  free(totals->groupings.items);
  free((void *)totals->group_totals);
  free(totals->totals.items);
  free(totals->asks);
  free(totals->needed);
}
