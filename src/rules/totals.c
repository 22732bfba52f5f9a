// Takes counts, sums, extremes and samples over all agents, many in one pass and one reduction.
#include "rules/totals.h"

#include "base/exact.h"

// What one pass adds up. A total has an accumulator for each group, and one more for the agents in none.
typedef struct {
  Totals *totals;
  Machine *machine;
  Total *first, *end;
  ByteProgram *bytes;
  bool runs_routines;
  LIST(uint64_t) counts;
  LIST(ExactSum) sums;
  LIST(double) greatest; // of the negated values
} TotalsPass;

static bool is_counted(const Total *total) {
  return total->result != NO_INDEX || total_is_count(total->node);
}

static Grouping *grouping_of(const Totals *totals, const Total *total) {
  return total->node->index ? &totals->groupings.items[total->node->index - 1] : NULL;
}

// Quantiles of one value take one sample.
static Total *sampler_of(const TotalsPass *pass, Total *total) {
  Total *sampler = total;
  for (Total *earlier = total; earlier > pass->first && !earlier->routine;)
    if (total_needs_sample((--earlier)->node)) sampler = earlier;
  return sampler;
}

static void add_accumulators(TotalsPass *pass, Total *total) {
  const Grouping *grouping = grouping_of(pass->totals, total);
  total->groups = grouping ? grouping->groups : 1;
  total->first = is_counted(total)                 ? pass->counts.count
                 : total->node->op == OP_WORLD_SUM ? pass->sums.count
                                                   : pass->greatest.count;
  for (size_t i = 0; i < total->groups + (grouping != NULL); i++)
    if (is_counted(total))
      LIST_PUSH(pass->counts, 0);
    else if (total->node->op == OP_WORLD_SUM)
      LIST_PUSH(pass->sums, (ExactSum){0});
    else if (total->node->op == OP_WORLD_MIN)
      LIST_PUSH(pass->greatest, -INFINITY);
  pass->runs_routines |= total->routine != NULL;
}

// `groups` are by lane, or NULL if the total has none.
static void accumulate(TotalsPass *pass, Total *total, const double *values, const uint32_t *groups,
                       size_t count) {
  if (is_counted(total)) {
    uint64_t *counts = pass->counts.items + total->first;
    if (!groups) counts[0] += count;
    for (size_t i = 0; groups && i < count; i++) counts[groups[i]]++;
  } else if (total->node->op == OP_WORLD_SUM) {
    ExactSum *sums = pass->sums.items + total->first;
    if (!groups) exact_add_all(sums, values, count);
    for (size_t i = 0; groups && i < count; i++) exact_add(&sums[groups[i]], values[i]);
  } else if (total->node->op == OP_WORLD_MIN) {
    double *greatest = pass->greatest.items + total->first;
    for (size_t i = 0; i < count; i++)
      if (-values[i] > greatest[groups ? groups[i] : 0]) greatest[groups ? groups[i] : 0] = -values[i];
  } else if (sampler_of(pass, total) == total) {
    sample_add(&total->sample, values, groups, total->groups, count);
  }
}

// Such a total needs the groups only of the agents that it counts, who are often few. In a later pass, its
// condition may depend on the group.
static bool is_lone_count(const TotalsPass *pass, const Total *total) {
  return total->pass == 0 && total_is_count(total->node) &&
         (total + 1 == pass->end || total[1].node->index != total->node->index);
}

static void visit_block(TotalsPass *pass, Row first) {
  Machine *machine = pass->machine;
  const Grouping *sorted = NULL;
  const double *values = NULL;
  uint32_t by_slot[BLOCK], by_lane[BLOCK];
  Frame frame;
  frame.count = 0;
  block_begin_stretch(&machine->block, first);
  machine->groups = by_slot;
  for (Total *total = pass->first; total < pass->end; total++) {
    const Grouping *grouping = grouping_of(pass->totals, total);
    if (total->routine) {
      block_fill_frame(&machine->block, &frame);
      if (grouping && grouping != sorted && !is_lone_count(pass, total))
        grouping_sort(sorted = grouping, machine, &frame, by_slot);
      machine_run(machine, total->routine, &frame);
      values = routine_results(total->routine)[0];
      if (grouping && grouping != sorted) grouping_sort(grouping, machine, &frame, by_lane);
      for (size_t i = 0; grouping && grouping == sorted && i < frame.count; i++)
        by_lane[i] = by_slot[frame.slots[i]];
    }
    if (total->result == NO_INDEX && values)
      accumulate(pass, total, values, grouping ? by_lane : NULL, frame.count);
  }
  machine->groups = NULL;
  RowList *counted =
      pass->end == pass->totals->totals.items + pass->totals->totals.count ? pass->totals->counted : NULL;
  for (size_t i = 0; counted && i < frame.count; i++) LIST_PUSH(*counted, frame.rows[i]);
}

static void visit_agents(TotalsPass *pass) {
  Row owned = pass->machine->world->agents.table.owned;
  for (Row first = 0; first < owned; first += BYTE_STRETCH) {
    Row count = owned - first < BYTE_STRETCH ? owned - first : BYTE_STRETCH;
    byte_counts_run(pass->bytes, pass->machine, first, count);
    for (const Total *total = pass->first; total < pass->end; total++)
      if (total->result != NO_INDEX)
        pass->counts.items[total->first] += byte_counts_result(pass->bytes, total->result, count);
    for (Row done = 0; pass->runs_routines && done < count; done += BLOCK) visit_block(pass, first + done);
  }
}

static void finish_total(const TotalsPass *pass, Total *total, const double *sums) {
  const Node *node = total->node;
  Machine *machine = pass->machine;
  double *results = &machine->values[node->serial];
  if (node->index) results = pass->totals->group_totals[node->serial] = NEW(double, total->groups + 1);
  if (node->op == OP_WORLD_QUANTILE)
    sample_quantiles(&sampler_of(pass, total)->sample, machine->values[node->argument[2]->serial],
                     total->groups, machine->world->comm, results);
  if (node->op == OP_WORLD_GAPS)
    sample_gaps(&sampler_of(pass, total)->sample, total->groups, machine->world->comm, results);
  for (size_t i = 0, at = total->first; !total_needs_sample(node) && i < total->groups; i++, at++)
    results[i] = is_counted(total)          ? (double)pass->counts.items[at]
                 : node->op == OP_WORLD_SUM ? sums[at]
                                            : 0 - pass->greatest.items[at];
}

static void prepare_queries(const TotalsPass *pass) {
  LIST(const Routine *) routines = {0};
  for (const Total *total = pass->first; total < pass->end; total++) {
    if (total->routine) LIST_PUSH(routines, total->routine);
    if (grouping_of(pass->totals, total)) LIST_PUSH(routines, grouping_of(pass->totals, total)->routine);
  }
  machine_prepare_queries(pass->machine, routines.items, routines.count);
  free((void *)routines.items);
}

static void take_pass(TotalsPass pass) {
  const Comm *comm = pass.machine->world->comm;
  LIST_RESERVE(pass.counts, 1);
  LIST_RESERVE(pass.sums, 1);
  LIST_RESERVE(pass.greatest, 1);
  for (Total *total = pass.first; total < pass.end; total++) add_accumulators(&pass, total);
  prepare_queries(&pass);
  visit_agents(&pass);
  world_retract_ghosts(pass.machine->world);
  double *sums = NEW(double, pass.sums.count);
  if (pass.counts.count > 0) comm_sum(comm, pass.counts.items, pass.counts.count);
  if (pass.greatest.count > 0) comm_max(comm, pass.greatest.items, pass.greatest.count);
  if (pass.sums.count > 0) exact_totals(pass.sums.items, pass.sums.count, comm, sums);
  for (Total *total = pass.first; total < pass.end; total++) finish_total(&pass, total, sums);
  for (Total *total = pass.first; total < pass.end; total++) sample_free(&total->sample);
  free(sums);
  free(pass.counts.items);
  free(pass.sums.items);
  free(pass.greatest.items);
}

// The nodes that lead from a table's own totals to its value, in order.
static NodeList list_formula(const Totals *totals, const Graph *graph, const Node *value) {
  bool *needed = NEW(bool, graph->nodes.count), *varies = NEW(bool, graph->nodes.count);
  needed[value->serial] = true;
  graph_mark_needed(graph, needed);
  NodeList formula = {0};
  for (size_t serial = 0; serial <= value->serial; serial++) {
    const Node *node = graph->nodes.items[serial];
    if (!needed[serial] || !node_is_uniform(node)) continue;
    varies[serial] = totals->group_totals[serial] != NULL;
    for (int i = 0; !op_is_total(node->op) && i < NODE_ARGUMENTS; i++)
      varies[serial] |= node->argument[i] && varies[node->argument[i]->serial];
    if (varies[serial]) LIST_PUSH(formula, node);
  }
  free(varies);
  free(needed);
  return formula;
}

static void evaluate_table(const Totals *totals, Grouping *grouping, Machine *machine) {
  const Node *value = grouping->table->measure.value;
  NodeList formula = list_formula(totals, &machine->world->model->graph, value);
  // A group for which a function has no value gets what is not a number.
  for (size_t i = 0; i < formula.count; i++) totals->needed[formula.items[i]->serial] = false;
  LIST_RESIZE(grouping->values, grouping->groups);
  for (size_t group = 0; group < grouping->groups; group++) {
    for (size_t i = 0; i < formula.count; i++) {
      const Node *node = formula.items[i];
      machine->values[node->serial] = op_is_total(node->op)
                                          ? totals->group_totals[node->serial][group]
                                          : node_evaluate(node, machine->world->step, machine->values);
    }
    grouping->values.items[group] = machine->values[value->serial];
  }
  free((void *)formula.items);
}

// A table's groups are found just before its first total, by when all that they depend on is known.
static void survey_groups(Totals *totals, const Total *total, bool *is_surveyed, Machine *machine,
                          Error *error) {
  if (is_surveyed[total->node->index]) return;
  is_surveyed[total->node->index] = true;
  grouping_survey(grouping_of(totals, total), machine, error);
}

void totals_take(Totals *totals, Machine *machine, Error *error) {
  bool is_surveyed[MAX_MEASURE_TABLES + 1] = {true};
  machine->measures = true;
  machine->group_totals = totals->group_totals;
  machine_prepare(machine);
  for (size_t first = 0, end = 0; first < totals->totals.count; first = end) {
    Total *all = totals->totals.items;
    for (; end < totals->totals.count && all[end].pass == all[first].pass; end++)
      survey_groups(totals, &all[end], is_surveyed, machine, error);
    take_pass((TotalsPass){.totals = totals,
                           .machine = machine,
                           .first = all + first,
                           .end = all + end,
                           .bytes = &totals->passes.items[all[first].pass]});
    machine_prepare(machine);
  }
  for (size_t i = 0; i < totals->groupings.count; i++) {
    if (!is_surveyed[i + 1]) grouping_survey(&totals->groupings.items[i], machine, error);
    evaluate_table(totals, &totals->groupings.items[i], machine);
  }
  for (size_t i = 0; totals->groupings.count > 0 && i < totals->totals.count; i++) {
    double **results = &totals->group_totals[totals->totals.items[i].node->serial];
    free(*results);
    *results = NULL;
  }
  machine->measures = false;
}
