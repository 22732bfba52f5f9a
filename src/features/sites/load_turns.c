// Works out how far the turns of each pass reach, from what their rules read and write.
#include "features/sites/load.h"

#include <string.h>

// What some rules do.
typedef struct {
  bool *needed;     // by node
  bool *reads_fact; // by fact, in any pass
  bool writes[MAX_FIELDS], writes_of_others[MAX_FIELDS];
  bool searches, leaves, takes_sites, changes_others, spawns;
} Survey;

static void need(Survey *survey, const Node *node) {
  if (node) survey->needed[node->serial] = true;
}

_Noreturn static void refuse(Loader *loader, const Rule *rule, const char *what) {
  loader_fail(
      loader, rule->origin,
      "on sites, a turn reaches only the adjacent sites, so this rule cannot %s; leave its type out of "
      "'order' or 'activation', or use 'patches' or no space in place of 'sites'",
      what);
}

static void note_search(Loader *loader, Survey *survey, const Rule *rule, int search) {
  if (loader->model->searches.items[search].type) refuse(loader, rule, "ask about links or groups");
  survey->searches = true;
}

static void note_actions(Loader *loader, Survey *survey, const Rule *rule, const ActionList *actions) {
  for (size_t i = 0; i < actions->count; i++) {
    const Action *action = &actions->items[i];
    const Node *operands[] = {action->value[0], action->value[1], action->value[2], action->target,
                              action->where};
    for (size_t k = 0; k < LENGTH(operands); k++) need(survey, operands[k]);
    if (action->search != NO_INDEX) note_search(loader, survey, rule, action->search);
    if (action->kind == ACTION_FEATURE && action->type != &TRANSPORT_ACTION)
      refuse(loader, rule, "change links or make transfers");
    if (action_writes_field(action) && !action->on_newborn)
      (action->target ? survey->writes_of_others : survey->writes)[action->field] = true;
    survey->leaves |= action->kind == ACTION_REMOVE;
    survey->spawns |= action->kind == ACTION_SPAWN;
    survey->takes_sites |= action->kind == ACTION_SPAWN || action->type == &TRANSPORT_ACTION;
    survey->changes_others |= action_is_influence(action) || action->kind == ACTION_INVITE;
  }
}

// A claim counts as a change, since only agents whose turns are taken together would compete.
static void note_rule(Loader *loader, Survey *survey, const Rule *rule, FieldUse *use) {
  const Graph *graph = &loader->model->graph;
  bool *needed = memset(survey->needed, 0, graph->nodes.count * sizeof *needed);
  for (size_t i = 0; i < rule->conditions.count; i++) need(survey, rule->conditions.items[i]);
  need(survey, rule->weight);
  note_actions(loader, survey, rule, &rule->actions);
  note_actions(loader, survey, rule, &rule->invitations);
  graph_mark_needed(graph, needed);
  for (size_t serial = 0; serial < graph->nodes.count; serial++) {
    const Node *node = graph->nodes.items[serial];
    if (needed[serial] && op_is_neighbour_query(node->op)) note_search(loader, survey, rule, node->index);
    survey->changes_others |= needed[serial] && node->op == OP_CLAIM;
    if (needed[serial] && node->op == OP_FACT) survey->reads_fact[node->index] = true;
  }
  field_use_add_rule(use, rule);
}

static PassPlan plan_pass(Loader *loader, TypeSet types, bool *reads_fact) {
  const Model *model = loader->model;
  Survey survey = {.needed = ARENA_NEW(&loader->scratch, bool, model->graph.nodes.count)};
  survey.reads_fact = reads_fact;
  survey.writes[FIELD_VELOCITY] = true; // a turn without a move leaves it 0
  FieldUse use = {0};
  for (unsigned type = 0; type < model->types.count; type++)
    for (size_t i = 0; types_hold(types, type) && i < model->types.items[type].rules.count; i++)
      note_rule(loader, &survey, &model->types.items[type].rules.items[i], &use);
  bool reads_changes = survey.searches && survey.leaves;
  for (size_t field = 0; field < model->fields.count; field++) {
    reads_changes |= use.reads_of_others[field] && survey.writes[field];
    site_settings(model)->is_set_in_turns[field] |= survey.writes_of_others[field];
  }
  return (PassPlan){.reach = survey.takes_sites || survey.changes_others ? REACH_WRITES
                             : reads_changes                             ? REACH_READS
                                                                         : REACH_NONE,
                    .spawns = survey.spawns};
}

// Every turn would have to wait for all before it. Objects, unlike globals, are meant to read the same all
// through a step.
static void refuse_shared_globals(Loader *loader, const Rule *rule, const bool *reads_fact) {
  for (size_t i = 0; i < rule->actions.count; i++) {
    const Action *action = &rule->actions.items[i];
    if ((action->kind == ACTION_SET_FACT || action->kind == ACTION_ADD_FACT) && reads_fact[action->subject] &&
        loader->model->facts.items[action->subject].role != FACT_OF_THING)
      refuse(loader, rule, "change a global that turns also read");
  }
}

void site_turns_plan(Loader *loader, const Yaml *root) {
  Model *model = loader->model;
  SiteSettings *sites = site_settings(model);
  const Yaml *activation = yaml_get(yaml_get(root, "sites"), "activation");
  if (activation && yaml_get(root, "order"))
    loader_fail(loader, activation->key_origin,
                "'activation' and 'order' both say when agents act; remove one");
  if (sites->activation != ACTIVATION_SYNCHRONOUS)
    LIST_PUSH(model->passes, (TurnPass){model_all_types(model), sites->activation == ACTIVATION_RANDOM});
  bool *reads_fact = ARENA_NEW(&loader->scratch, bool, model->facts.count);
  for (size_t i = 0; i < model->passes.count; i++) {
    sites->plans[i] = plan_pass(loader, model->passes.items[i].types, reads_fact);
    sites->in_turns |= model->passes.items[i].types;
  }
  for (unsigned type = 0; type < model->types.count; type++)
    for (size_t i = 0; types_hold(sites->in_turns, type) && i < model->types.items[type].rules.count; i++)
      refuse_shared_globals(loader, &model->types.items[type].rules.items[i], reads_fact);
}
