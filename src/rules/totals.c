// Computes sums, means and extremes over all agents.
#include "rules/totals.h"

#include "base/exact.h"

Totals totals_compile(Machine *machine, NodeList wanted) {
  const Model *model = machine->world->model;
  Totals totals = {.asks = NEW(bool, model->cluster_questions.count)};
  bool *needed = NEW(bool, model->graph.nodes.count);
  for (size_t i = 0; i < wanted.count; i++) needed[wanted.items[i]->serial] = true;
  graph_mark_needed(&model->graph, needed);
  for (size_t serial = 0; serial < model->graph.nodes.count; serial++) {
    const Node *node = model->graph.nodes.items[serial], *where = node->argument[0];
    if (needed[serial] && node->op == OP_CLUSTER) totals.asks[node->index] = true;
    totals.may_fail |= needed[serial] && (op_is_neighbour_query(node->op) || node->reads & READS_PARTIAL);
    if (!needed[serial] || (node->op != OP_WORLD_SUM && node->op != OP_WORLD_MIN)) continue;
    Recipe recipe = {.conditions = {&where, 1, 1}, .results = {node->argument[1]}};
    LIST_PUSH(totals.totals, (Total){node, routine_compile(&machine->library, &recipe)});
  }
  totals.needed = needed;
  return totals;
}

void totals_free(Totals *totals) {
  free(totals->totals.items);
  free(totals->asks);
  free(totals->needed);
}

static double take(Total total, Machine *machine, RowList *counted) {
  const World *world = machine->world;
  const double *values = routine_results(total.routine)[0];
  bool sums = total.node->op == OP_WORLD_SUM, counts = sums && node_is(total.node->argument[1], 1);
  ExactSum sum = {0};
  double least = INFINITY;
  for (Row first = 0; first < world->agents.table.owned; first += BLOCK) {
    Row rows[BLOCK], count = 0;
    for (; count < BLOCK && first + count < world->agents.table.owned; count++) rows[count] = first + count;
    Frame frame;
    machine_begin_block(machine, rows, count, &frame);
    machine_run(machine, total.routine, &frame);
    for (size_t i = 0; counted && i < frame.count; i++) LIST_PUSH(*counted, frame.rows[i]);
    if (counts) exact_add(&sum, (double)frame.count);
    for (size_t i = 0; !counts && sums && i < frame.count; i++) exact_add(&sum, values[i]);
    for (size_t i = 0; !sums && i < frame.count; i++) least = lesser_of(values[i], least);
  }
  return sums ? exact_total(&sum, world->comm) : 0 - comm_largest(world->comm, -least);
}

void totals_take(const Totals *totals, Machine *machine) {
  machine->measures = true;
  machine_prepare(machine);
  for (size_t i = 0; i < totals->totals.count; i++) {
    machine->values[totals->totals.items[i].node->serial] =
        take(totals->totals.items[i], machine, i + 1 == totals->totals.count ? totals->counted : NULL);
    machine_prepare(machine);
  }
  machine->measures = false;
}
