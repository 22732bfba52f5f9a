// Works out which rules run in their agents' turns, and what those rules need.
#include "features/keys/transfers.h"
#include "features/links/settings.h"
#include "features/order/load.h"
#include "features/order/settings.h"
#include "features/patches/vacancies.h"

static bool takes_effect_at_once(const Action *action) {
  return action->kind == ACTION_FEATURE
             ? action->type->is_for_turns || action->type == &JUMP_ACTION || action->type == &TRANSFER_ACTION
             : action->kind != ACTION_PUSH;
}

static bool changes_position(const Action *action) {
  return action->kind == ACTION_MOVE || action->kind == ACTION_DIVIDE || action->type == &JUMP_ACTION ||
         (action_writes_field(action) && !action->on_newborn && action->field == FIELD_POSITION);
}

// The rules that features add have no schedule. Like forces, they act on all agents at once.
static bool runs_in_turn(Loader *loader, const Rule *rule) {
  size_t prompt = 0;
  if (rule->schedule.every == 0) return false;
  for (size_t i = 0; i < rule->actions.count; i++) prompt += takes_effect_at_once(&rule->actions.items[i]);
  if (prompt < rule->actions.count && (prompt > 0 || rule->option))
    loader_fail(
        loader, rule->origin,
        "with 'order', pushes, secretions, signals and walks come after all the turns, and other actions "
        "in the agent's own; give the first kind a rule of their own under 'rules'");
  if (prompt > 0 && rule->invitations.count > 0)
    loader_fail(
        loader, rule->origin,
        "with 'order', one agent acts at a time and needs no agreement; in place of react(), pick the "
        "partner under 'let', and test it with exists() or claim()");
  return prompt > 0;
}

static void note_search(OrderSettings *settings, const Search *search) {
  settings->touches |= search->touching;
  if (search->type && search->type->draw) settings->far_types |= search->types;
  settings->looks_far |= !search->touching && search->radius == 0;
}

static void mark(bool *needed, const Node *node) {
  if (node) needed[node->serial] = true;
}

// Returns whether the rule reads a field that is kept on a grid.
static bool note_reads(Loader *loader, const Rule *rule) {
  const Model *model = loader->model;
  OrderSettings *settings = order_settings(model);
  bool *needed = NEW(bool, model->graph.nodes.count), samples = false;
  mark(needed, rule->choice);
  for (size_t i = 0; i < rule->conditions.count; i++) mark(needed, rule->conditions.items[i]);
  for (const Action *action = rule->actions.items; action < rule->actions.items + rule->actions.count;
       action++) {
    const Node *operands[] = {action->value[0], action->value[1], action->value[2], action->target,
                              action->where};
    for (size_t i = 0; i < LENGTH(operands); i++) mark(needed, operands[i]);
    if (action->search != NO_INDEX) note_search(settings, &model->searches.items[action->search]);
  }
  graph_mark_needed(&model->graph, needed);
  for (size_t serial = 0; serial < model->graph.nodes.count; serial++) {
    const Node *node = model->graph.nodes.items[serial];
    if (!needed[serial]) continue;
    if (op_is_neighbour_query(node->op)) note_search(settings, &model->searches.items[node->index]);
    settings->claims |= node->op == OP_CLAIM;
    settings->reads_facts |= node->op == OP_FACT;
    settings->counts_links |= node->op == OP_LOAD && links_are_counted_by(model, node->index);
    samples |= node->op == OP_SAMPLE;
  }
  free(needed);
  settings->samples |= samples;
  return samples;
}

// A ghost is changed where it is, so it needs the fields that others change.
static void note_action(Loader *loader, const Action *action, unsigned type) {
  Model *model = loader->model;
  OrderSettings *settings = order_settings(model);
  Field *fields = model->fields.items;
  if (changes_position(action) && (model_has_floors(model) || model->guided))
    loader_fail(
        loader, action->origin,
        "on floors and roads, all agents move at once; leave '%s' out of 'order', or move it by go_to() or "
        "push()",
        model->types.items[type].name);
  if (action->kind == ACTION_MOVE && !action->target && !model->physics.inertial)
    settings->movers |= UINT64_C(1) << type;
  settings->jumps |= action->type == &JUMP_ACTION;
  if (!action->target) return;
  settings->influences = true;
  if (action_writes_field(action) || action->type == &TRANSFER_ACTION)
    fields[action->field].read_by_others = true;
  if (action->kind == ACTION_MOVE)
    fields[FIELD_POSITION].read_by_others = fields[FIELD_MASS].read_by_others = true;
}

// A rank has the parts of a grid that its agents were in as the step began.
static void plan_type(Loader *loader, unsigned index) {
  Type *type = &loader->model->types.items[index];
  bool has_moved = false;
  for (Rule *rule = type->rules.items; rule < type->rules.items + type->rules.count; rule++) {
    if (!(rule->is_in_turn = runs_in_turn(loader, rule))) continue;
    if (note_reads(loader, rule) && has_moved && !rule->option)
      loader_fail(loader, rule->origin,
                  "in its turn, an agent reads substances and flows where it began; put this rule before the "
                  "one that moves it");
    for (const Action *action = rule->actions.items; action < rule->actions.items + rule->actions.count;
         action++) {
      note_action(loader, action, index);
      *(action->target ? &order_settings(loader->model)->moves_others : &has_moved) |=
          changes_position(action);
    }
  }
}

static bool moves_outside_turns(const Model *model) {
  bool moves = false;
  for (const Type *type = model->types.items; type < model->types.items + model->types.count; type++)
    for (const Rule *rule = type->rules.items; rule < type->rules.items + type->rules.count; rule++)
      for (size_t i = 0; !rule->is_in_turn && i < rule->actions.count; i++) {
        const Action *action = &rule->actions.items[i];
        moves |= action->kind == ACTION_PUSH || action->kind == ACTION_MOVE ||
                 action->kind == ACTION_FEATURE ||
                 (action_writes_field(action) && !action->on_newborn && action->field < FIRST_VARIABLE);
      }
  return moves;
}

static void refuse_parts(Loader *loader, const Yaml *root) {
  if (loader->overrides->has_abstraction && loader->overrides->abstraction)
    loader_fail(loader, (Origin){"--abstraction", 0},
                "agents that take turns are never merged; leave this out");
  for (const char *const *key = KEYS("observers", "bonds"); *key; key++)
    if (yaml_get(root, *key))
      loader_fail(loader, yaml_get(root, *key)->key_origin,
                  "'%s' needs agents that act at once; remove it, or 'order'", *key);
}

void order_plan(Loader *loader, Yaml *root) {
  Model *model = loader->model;
  const Physics *physics = &model->physics;
  if (!model->ordered) return;
  refuse_parts(loader, root);
  for (unsigned type = 0; type < model->types.count; type++)
    if (types_hold(model->ordered, type)) plan_type(loader, type);
  order_settings(model)->influences |= order_settings(model)->claims;
  if (order_settings(model)->moves_others && order_settings(model)->samples)
    loader_fail(
        loader, yaml_get(root, "order")->key_origin,
        "in its turn, an agent reads substances and flows where it began the step, so no other may move "
        "it; have each move itself");
  model->is_still = !physics->inertial && physics->temperature == 0 && physics->stiffness == 0 &&
                    !model_has_floors(model) && !moves_outside_turns(model);
  if (model->is_still) model->action_kinds &= ~(1U << ACTION_MOVE);
}
