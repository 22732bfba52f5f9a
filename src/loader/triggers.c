// Works out from the expression graph what each rule depends on.
#include "language/value.h"
#include "loader/sections.h"

enum {
  VARIES_ALWAYS = 1, // with chance, the clock, or anything else whose changes are not noticed
  VARIES_WITH_POSITION = 2,
  VARIES_WITH_STATE = 4, // the agent's own, or its neighbours'
};

// A guard is worked out from no deeper in a condition.
enum { DEEPEST_GUARD = 12 };

typedef struct {
  Loader *loader;
  LIST(uint8_t) varies; // by serial
  unsigned unnoticed;   // the kinds of variation that the guard in hand may not have
} Analysis;

// holon writes its other fields in bulk.
static bool changes_are_noticed(const Model *model, int field) {
  const Field *about = &model->fields.items[field];
  return (about->access == FIELD_WRITABLE || about->is_history) && field != FIELD_VELOCITY;
}

static unsigned variation_of_field(const Model *model, int field) {
  if (!changes_are_noticed(model, field)) return VARIES_ALWAYS;
  if (field == FIELD_POSITION) return VARIES_WITH_POSITION;
  // A member whose radius changes leaves its body.
  return model->fields.items[field].changes && field != FIELD_RADIUS ? VARIES_WITH_STATE : 0;
}

static unsigned variation_of_search(const Model *model, int index) {
  const Search *search = &model->searches.items[index];
  if (search->type) return VARIES_ALWAYS;
  return VARIES_WITH_STATE | (search->touching ? 0 : VARIES_WITH_POSITION) |
         (search->flag == NO_INDEX ? 0 : variation_of_field(model, search->flag));
}

static unsigned own_variation(const Model *model, const Node *node) {
  if (op_is_pure(node->op)) return 0;
  if (op_is_neighbour_query(node->op)) return variation_of_search(model, node->index);
  switch (node->op) {
  case OP_CONSTANT:
  case OP_FACT:
  case OP_PART:
  case OP_OTHER:
  case OP_INSIDE:
  case OP_DISTANCE:
  case OP_ROUTE: return 0;
  case OP_LOAD: return variation_of_field(model, node->index);
  case OP_OFFSET: return VARIES_WITH_POSITION;
  case OP_SAMPLE: return node->type->is_steady && node->type->is_steady(model, node) ? 0 : VARIES_ALWAYS;
  default: return VARIES_ALWAYS;
  }
}

// Such a function of the clock keeps its value for many steps, and can be watched once for all agents.
static bool is_stepwise(const Node *node) {
  return node_is_uniform(node) && (node->op == OP_LESS || node->op == OP_AT_MOST || node->op == OP_EQUAL ||
                                   node->op == OP_FLOOR || node->op == OP_CEIL);
}

static unsigned variation(Analysis *analysis, const Node *node) {
  const Model *model = analysis->loader->model;
  LIST_RESERVE(analysis->varies, model->graph.nodes.count + 1);
  while (node && analysis->varies.count <= node->serial) {
    const Node *next = model->graph.nodes.items[analysis->varies.count];
    unsigned varies = own_variation(model, next);
    for (int i = 0; i < NODE_ARGUMENTS; i++)
      if (next->argument[i]) varies |= analysis->varies.items[next->argument[i]->serial];
    LIST_PUSH(analysis->varies, (uint8_t)(is_stepwise(next) ? 0 : varies));
  }
  return node ? analysis->varies.items[node->serial] : 0;
}

static bool is_steady(Analysis *analysis, const Node *node) {
  return !(variation(analysis, node) & analysis->unnoticed);
}

static const Node *possible(Analysis *analysis, const Node *condition, int depth);

static const Node *any_possible(Analysis *analysis, int search, const Node *where, int depth) {
  Loader *loader = analysis->loader;
  if (variation_of_search(loader->model, search) & analysis->unnoticed) return node_constant(loader, 1);
  Node count = {.op = OP_NEIGHBOUR_SUM,
                .index = search,
                .reads = READS_SELF | READS_COSTLY,
                .argument = {possible(analysis, where, depth + 1)}};
  return node_binary(loader, OP_LESS, node_constant(loader, 0),
                     node_part(loader, graph_add(&loader->model->graph, count), NEIGHBOUR_COUNT_PART));
}

// A steady condition that holds wherever the number may be other than 0.
static const Node *possibly_nonzero(Analysis *analysis, const Node *number, int depth) {
  Loader *loader = analysis->loader;
  const Node *const *in = number->argument;
  if (is_steady(analysis, number))
    return node_unary(loader, OP_NOT, node_binary(loader, OP_EQUAL, number, node_constant(loader, 0)));
  if (depth < DEEPEST_GUARD && number->op == OP_PART && in[0]->op == OP_NEIGHBOUR_SUM)
    return any_possible(analysis, in[0]->index, in[0]->argument[0], depth);
  if (depth < DEEPEST_GUARD && number->op == OP_MULTIPLY && in[0]->op == OP_CONSTANT &&
      isfinite(in[0]->value))
    return possibly_nonzero(analysis, in[1], depth + 1);
  if (depth < DEEPEST_GUARD && number->op == OP_MULTIPLY && in[1]->op == OP_CONSTANT &&
      isfinite(in[1]->value))
    return possibly_nonzero(analysis, in[0], depth + 1);
  return node_constant(loader, 1);
}

static bool is_random_fraction(const Node *node) {
  return node->op == OP_PART && node->argument[0]->op == OP_RANDOM;
}

// A steady condition that holds wherever this one may.
static const Node *possible(Analysis *analysis, const Node *condition, int depth) {
  Loader *loader = analysis->loader;
  const Node *a = condition->argument[0], *b = condition->argument[1];
  if (is_steady(analysis, condition)) return condition;
  if (depth >= DEEPEST_GUARD) return node_constant(loader, 1);
  if (condition->op == OP_AND || condition->op == OP_OR) {
    const Node *first = possible(analysis, a, depth + 1);
    return node_binary(loader, condition->op, first, possible(analysis, b, depth + 1));
  }
  if (condition->op == OP_LESS && (node_is(a, 0) || is_random_fraction(a)))
    return possibly_nonzero(analysis, b, depth + 1);
  if (condition->op == OP_AT_MOST && node_is(a, 0) && b->op == OP_NEIGHBOUR_PICK)
    return any_possible(analysis, b->index, b->argument[0], depth);
  return node_constant(loader, 1);
}

static bool writes_own(const Action *action, int field) {
  return action_writes_field(action) && !action->target && !action->on_newborn && action->field == field;
}

static size_t count_writers(const Type *type, int field) {
  size_t writers = 0;
  for (const Rule *rule = type->rules.items; rule < type->rules.items + type->rules.count; rule++)
    for (size_t i = 0; i < rule->actions.count; i++) writers += writes_own(&rule->actions.items[i], field);
  return writers;
}

static bool is_own_load(const Node *node, int field) {
  return node->op == OP_LOAD && !node->argument[0] && node->index == field;
}

// A steady condition that holds wherever the action may have an effect. Setting a variable to its old value
// has one if that undoes another rule.
static const Node *possibly_effective(Analysis *analysis, const Type *type, const Action *action) {
  Loader *loader = analysis->loader;
  const Node *value = action->value[0];
  if (action->search != NO_INDEX) return any_possible(analysis, action->search, action->where, 0);
  if (!action_writes_own_state(action) || action->value[1]) return node_constant(loader, 1);
  if (action->kind == ACTION_ADD) return possibly_nonzero(analysis, value, 0);
  if (action->kind != ACTION_SET || count_writers(type, action->field) > 1) return node_constant(loader, 1);
  if (value->op == OP_SELECT && is_own_load(value->argument[2], action->field))
    return possible(analysis, value->argument[0], 0);
  for (int side = 0; value->op == OP_OR && side < 2; side++)
    if (is_own_load(value->argument[side], action->field)) {
      const Node *is_unset = node_unary(loader, OP_NOT, value->argument[side]);
      return node_binary(loader, OP_AND, possible(analysis, is_unset, 0),
                         possible(analysis, value->argument[!side], 0));
    }
  return node_constant(loader, 1);
}

static unsigned variation_of_rule(Analysis *analysis, const Rule *rule) {
  unsigned varies = rule->option ? VARIES_ALWAYS : 0;
  for (size_t i = 0; i < rule->conditions.count; i++)
    if (!node_is_uniform(rule->conditions.items[i])) varies |= variation(analysis, rule->conditions.items[i]);
  for (const Action *action = rule->actions.items; action < rule->actions.items + rule->actions.count;
       action++)
    for (int part = 0; part < 3; part++) varies |= variation(analysis, action->value[part]);
  return varies;
}

static bool drives(const Action *action) {
  return !action->target && (action->kind == ACTION_PUSH || action->kind == ACTION_MOVE);
}

// Whether taking the actions again, with the same values, would do nothing new. A steady push is remembered.
// What a process does to the body takes effect only with the rules after it, and so is always done anew.
static bool is_idempotent(const Rule *rule) {
  bool idempotent = true;
  for (const Action *action = rule->actions.items; action < rule->actions.items + rule->actions.count;
       action++) {
    bool sets = action->kind == ACTION_SET && writes_own(action, action->field);
    idempotent &=
        rule->process == NO_INDEX ? sets || drives(action) : sets && action->field >= FIRST_VARIABLE;
  }
  return idempotent;
}

static Guard find_guard(Analysis *analysis, const Type *type, const Rule *rule, GuardKind kind) {
  Loader *loader = analysis->loader;
  analysis->unnoticed = VARIES_ALWAYS | (kind == GUARD_IN_MOTION ? VARIES_WITH_POSITION : 0);
  if (is_idempotent(rule) && !(variation_of_rule(analysis, rule) & analysis->unnoticed)) return (Guard){0};
  Rule guarded = {0};
  for (size_t i = 0; i < rule->conditions.count; i++)
    if (!node_is_uniform(rule->conditions.items[i]))
      rule_add_conditions(&guarded, possible(analysis, rule->conditions.items[i], 0));
  const Node *effective = node_constant(loader, rule->invitations.count > 0);
  for (size_t i = 0; i < rule->actions.count; i++)
    effective =
        node_binary(loader, OP_OR, effective, possibly_effective(analysis, type, &rule->actions.items[i]));
  rule_add_conditions(&guarded, effective);
  arena_adopt(&loader->model->arena, (void *)guarded.conditions.items);
  return (Guard){true, guarded.conditions};
}

static void note_search(const Search *search, uint32_t bit, TypeTriggers *triggers) {
  for (unsigned type = 0; search->touching && type < MAX_TYPES; type++)
    triggers->by_contact[type] |= types_hold(search->types, type) ? bit : 0;
  *(search->touching ? &triggers->by_any_contact : &triggers->by_proximity) |= bit;
  if (!search->touching) triggers->near |= search->types;
}

// Takes over the list of expressions.
static void note_inputs(Model *model, NodeList pending, RuleTriggers *rule, TypeTriggers *type) {
  Map seen = {0};
  while (pending.count > 0) {
    const Node *node = pending.items[--pending.count];
    uint32_t visit = (uint32_t)seen.count;
    if (!node || node->op == OP_CONSTANT || map_add(&seen, node->serial + 1, visit) != visit) continue;
    if (node_is_uniform(node)) {
      LIST_PUSH(rule->settings, node);
      continue;
    }
    if (node->op == OP_LOAD && node->argument[0]) model->fields.items[node->index].is_watched = true;
    if (node->op == OP_LOAD && !node->argument[0]) type->by_field[node->index] |= rule->bit;
    if (op_is_neighbour_query(node->op)) {
      const Search *search = &model->searches.items[node->index];
      note_search(search, rule->bit, type);
      rule->asks_who_touches |= search->touching;
    }
    for (int i = 0; i < NODE_ARGUMENTS; i++) LIST_PUSH(pending, node->argument[i]);
  }
  arena_adopt(&model->arena, (void *)rule->settings.items);
  map_free(&seen);
  free((void *)pending.items);
}

static void plan_rule(Analysis *analysis, Type *type, Rule *rule) {
  RuleTriggers *triggers = &rule->triggers;
  NodeList inputs = {0};
  triggers->pushes_by_position = !(variation_of_rule(analysis, rule) & ~(unsigned)VARIES_WITH_POSITION);
  for (size_t i = 0; i < rule->actions.count; i++)
    triggers->pushes_by_position &= rule->actions.items[i].kind == ACTION_PUSH;
  for (GuardKind kind = 0; kind < GUARD_KINDS; kind++) {
    Guard guard = triggers->guards[kind] = find_guard(analysis, type, rule, kind);
    for (size_t i = 0; i < guard.conditions.count; i++) LIST_PUSH(inputs, guard.conditions.items[i]);
  }
  bool is_remembered = !triggers->guards[GUARD_AT_REST].repeats || triggers->pushes_by_position;
  for (size_t i = 0; is_remembered && i < rule->conditions.count; i++)
    if (!node_is_uniform(rule->conditions.items[i])) LIST_PUSH(inputs, rule->conditions.items[i]);
  for (size_t i = 0; is_remembered && i < rule->actions.count; i++) {
    const Action *action = &rule->actions.items[i];
    for (int part = 0; part < 3; part++) LIST_PUSH(inputs, action->value[part]);
    if (writes_own(action, action->field)) type->triggers.by_field[action->field] |= triggers->bit;
  }
  note_inputs(analysis->loader->model, inputs, triggers, &type->triggers);
  if (triggers->drives) type->triggers.driving |= triggers->bit | RULES_PUSHES_WANTED;
}

// Of two rules that write one field, the order decides; so one that is left out must not be overtaken.
static bool must_accompany(const Rule *sleeper, const Rule *runner) {
  if (sleeper->triggers.guards[GUARD_AT_REST].repeats) return false;
  bool shares = false;
  for (const Action *set = sleeper->actions.items; set < sleeper->actions.items + sleeper->actions.count;
       set++)
    for (size_t i = 0; set->kind == ACTION_SET && i < runner->actions.count; i++)
      shares |= writes_own(&runner->actions.items[i], set->field) &&
                (sleeper->process == runner->process || set->field < FIRST_VARIABLE);
  return shares;
}

static uint32_t with_companions(const Type *type, uint32_t bits) {
  for (uint32_t before = 0; bits != before;) {
    before = bits;
    for (size_t i = 0; i < type->rules.count; i++)
      if (bits & type->rules.items[i].triggers.bit) bits |= type->rules.items[i].triggers.companions;
  }
  return bits;
}

// Pushes are summed, so they are all worked out together. An agent that is unpinned moves in the same step.
static void find_companions(Type *type) {
  Rule *rules = type->rules.items, *end = rules + type->rules.count;
  uint32_t late_driving = RULES_PUSHES_WANTED;
  for (const Rule *rule = rules; rule < end; rule++)
    if (rule->triggers.drives && rule->process == NO_INDEX) late_driving |= rule->triggers.bit;
  for (Rule *rule = rules; rule < end; rule++) {
    if (rule->triggers.drives || rule->triggers.may_unpin_self) rule->triggers.companions = late_driving;
    for (const Rule *other = rules; other < end && other->triggers.bit != RULES_OVERFLOW; other++)
      if (must_accompany(other, rule)) rule->triggers.companions |= other->triggers.bit;
  }
  for (Rule *rule = rules; rule < end; rule++)
    rule->triggers.companions = with_companions(type, rule->triggers.companions);
}

static void note_effects(Rule *rule) {
  RuleTriggers *triggers = &rule->triggers;
  triggers->only_drives = true;
  for (const Action *action = rule->actions.items; action < rule->actions.items + rule->actions.count;
       action++) {
    bool unpins = (action->kind == ACTION_SET || action->kind == ACTION_ADD) && action->field == FIELD_MASS &&
                  !action->on_newborn && !node_is(action->value[0], 0);
    triggers->drives |= drives(action);
    triggers->only_drives &= drives(action);
    *(action->target ? &triggers->may_unpin_others : &triggers->may_unpin_self) |= unpins;
  }
}

void triggers_plan(Loader *loader) {
  Model *model = loader->model;
  Analysis analysis = {.loader = loader};
  for (Type *type = model->types.items; type < model->types.items + model->types.count; type++) {
    for (size_t i = 0; i < type->rules.count; i++) note_effects(&type->rules.items[i]);
    if (!model->sleeping.on) continue;
    type->triggers.by_field = ARENA_NEW(&model->arena, uint32_t, model->fields.count);
    if (type->kept_out) continue;
    for (size_t i = 0; i < type->rules.count; i++) {
      type->rules.items[i].triggers.bit = i < 30 ? UINT32_C(2) << i : RULES_OVERFLOW;
      plan_rule(&analysis, type, &type->rules.items[i]);
    }
    find_companions(type);
  }
  free(analysis.varies.items);
}
