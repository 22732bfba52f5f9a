// Says how a model's agents are grouped, and which of its sets need pairs.
#include "features/keys/explanation.h"

#include "features/keys/tally.h"
#include "features/keys/turn_plan.h"
#include "io/explanation_text.h"

// Bytes for an agent, where groups are as small as households.
enum {
  AGENTS_PER_GROUP = 3,
  INDEX_BYTES = 12,
  CANDIDATE_BYTES = 3,
  LEVEL_BYTES = 100,
  PICK_BYTES = 68,
  LISTING_BYTES = 8,
  TRANSFER_BYTES = 90
};

// Returns the nodes that rules and measures use, and notes the searches whose members are listed. Release the
// result with free().
static bool *find_uses(const Model *model, bool *is_listed) {
  bool *needed = NEW(bool, model->graph.nodes.count);
  for (const Type *type = model->types.items; type < model->types.items + model->types.count; type++)
    for (size_t i = 0; i < type->rules.count; i++) keys_mark_rule(&type->rules.items[i], needed, is_listed);
  for (size_t i = 0; i < model->measures.count; i++) needed[model->measures.items[i].value->serial] = true;
  if (model->stop.value) needed[model->stop.value->serial] = true;
  graph_mark_needed(&model->graph, needed);
  for (size_t serial = 0; serial < model->graph.nodes.count; serial++) {
    const Node *node = model->graph.nodes.items[serial];
    if (needed[serial] && op_is_neighbour_query(node->op) && key_query_of(model, node) == MAP_ABSENT)
      is_listed[node->index] = true;
  }
  KeyTurnPlan plan = keys_plan_turns(model);
  for (size_t i = 0; i < model->searches.count; i++) is_listed[i] |= plan.needs_roster[i];
  free(plan.is_foreseen);
  free(plan.needs_roster);
  return needed;
}

static void print_grouping(const Model *model, const KeyGrouping *grouping) {
  fputs(grouping->count > 0 ? "  with same " : "  anywhere: all agents are one group", stdout);
  for (size_t i = 0; i < grouping->count; i++)
    printf("%s%s", i > 0 ? " and " : "", model->fields.items[grouping->fields[i]].name);
  for (size_t i = 0; i < grouping->count; i++) {
    const Field *key = &model->fields.items[grouping->fields[i]];
    if (key->kind == VALUE_NUMBER)
      printf("; one whose %s is %s is in no group", key->name,
             key_settings(model)->none[grouping->fields[i]] == 0 ? "0 or less" : "negative");
  }
  putchar('\n');
}

void keys_explain(const Model *model) {
  const KeySettings *settings = key_settings(model);
  if (settings->groupings.count == 0) return;
  bool *is_listed = NEW(bool, model->searches.count);
  free(find_uses(model, is_listed));
  print_heading("Groups", settings->groupings.count);
  for (size_t i = 0; i < settings->groupings.count; i++) {
    bool needs_pairs = false;
    for (size_t k = 0; k < model->searches.count; k++)
      needs_pairs |= is_listed[k] && model->searches.items[k].type == &KEY_SEARCH &&
                     model->searches.items[k].subject == (int)i;
    print_grouping(model, &settings->groupings.items[i]);
    if (needs_pairs)
      printf("    some uses list the members, and may visit the pairs of up to %d in a group\n", MAX_LISTED);
    else
      puts("    its cost follows the members, and not their pairs");
  }
  free(is_listed);
}

static double bytes_for(const KeyQuery *query) {
  double columns =
      (double)sizeof(double) * ((query->term != NULL) + (query->level != NULL)) + CANDIDATE_BYTES;
  // A condition is taken to hold for few.
  if (query->kind == KEY_QUERY_PICK)
    return columns + (node_is_uniform(query->node->argument[0]) ? PICK_BYTES : PICK_BYTES / 6);
  return columns + (query->level  ? LEVEL_BYTES
                    : query->term ? (double)key_tally_size(query->kind) / AGENTS_PER_GROUP
                                  : 1);
}

void keys_estimate_memory(const Model *model, Footprint *footprint, Error *error) {
  (void)error;
  const KeySettings *settings = key_settings(model);
  bool *is_listed = NEW(bool, model->searches.count), *needed = find_uses(model, is_listed);
  double bytes = INDEX_BYTES * (double)settings->groupings.count + TRANSFER_BYTES * settings->transfers;
  for (size_t i = 0; i < settings->queries.count; i++)
    if (needed[settings->queries.items[i].node->serial]) bytes += bytes_for(&settings->queries.items[i]);
  for (size_t i = 0; i < model->searches.count; i++)
    if (is_listed[i] && model->searches.items[i].type == &KEY_SEARCH) bytes += LISTING_BYTES;
  footprint->bytes_per_agent += bytes;
  free(is_listed);
  free(needed);
}
