#include "rules/repertoire.h"

enum { DEEPEST_CONTACT_TEST = 8, FEWEST_KEYED_RULES = 4 };

static bool is_touching_query(const Model *model, const Node *node) {
  return op_is_neighbour_query(node->op) && model->searches.items[node->index].touching;
}

// Whether the condition is false for an agent that touches nothing.
static bool needs_contact(const Model *model, const Node *condition, int depth) {
  const Node *a = condition->argument[0], *b = condition->argument[1];
  if (depth == DEEPEST_CONTACT_TEST) return false;
  switch (condition->op) {
  case OP_OR: return needs_contact(model, a, depth + 1) && needs_contact(model, b, depth + 1);
  case OP_AND: return needs_contact(model, a, depth + 1) || needs_contact(model, b, depth + 1);
  case OP_LESS: return node_is(a, 0) && b->op == OP_PART && is_touching_query(model, b->argument[0]);
  case OP_AT_MOST: return node_is(a, 0) && b->op == OP_NEIGHBOUR_PICK && is_touching_query(model, b);
  default: return false;
  }
}

static bool may_unpin(const Rule *rule) {
  bool may = false;
  for (const Action *action = rule->actions.items; action < rule->actions.items + rule->actions.count;
       action++)
    may |= action->field == FIELD_MASS && !action->on_newborn && !node_is(action->value[0], 0);
  return may;
}

static unsigned needs_of(const Model *model, const Rule *rule) {
  bool only_moves = true, only_touches = true, asks_for_contact = false;
  for (size_t i = 0; i < rule->actions.count; i++) {
    const Action *action = &rule->actions.items[i];
    only_moves &= !action->target && (action->kind == ACTION_PUSH || action->kind == ACTION_MOVE);
    only_touches &= action->search != NO_INDEX && model->searches.items[action->search].touching;
  }
  for (size_t i = 0; i < rule->conditions.count; i++)
    asks_for_contact |= needs_contact(model, rule->conditions.items[i], 0);
  return (only_moves ? CIRCUMSTANCE_MOBILE : 0U) |
         (only_touches || asks_for_contact ? CIRCUMSTANCE_TOUCHED : 0U);
}

static uint64_t circumstances_with(unsigned needs) {
  uint64_t set = 0;
  for (unsigned circumstances = 0; circumstances <= ALL_CIRCUMSTANCES; circumstances++)
    set |= (uint64_t)((needs & ~circumstances) == 0) << circumstances;
  return set;
}

typedef enum { ALL_CONDITIONS, ALL_BUT_CHANCE, ALL_BUT_CLAIM, REACTION_ALONE, SHARED_CONDITIONS } Selection;

static bool is_selected(const Rule *rule, const Node *condition, Selection selection) {
  switch (selection) {
  case ALL_BUT_CHANCE: return condition != rule->chance;
  case ALL_BUT_CLAIM: return !node_is_contested(condition);
  case REACTION_ALONE: return condition->op == OP_REACT;
  case SHARED_CONDITIONS: return !(condition->reads & READS_SELF);
  default: return true;
  }
}

// Cheap conditions go first, to spare the costly ones some agents. Conditions that are the same for every
// agent are left to the caller.
static NodeList select_conditions(const Rule *rule, Selection selection) {
  NodeList selected = {0};
  for (unsigned costly = 0; costly <= READS_COSTLY; costly += READS_COSTLY)
    for (size_t i = 0; i < rule->conditions.count; i++) {
      const Node *condition = rule->conditions.items[i];
      if ((condition->reads & READS_COSTLY) == costly && !node_is_uniform(condition) &&
          is_selected(rule, condition, selection))
        LIST_PUSH(selected, condition);
    }
  return selected;
}

static const Routine *compile(Library *library, const Rule *rule, Selection selection, const Node *result) {
  bool acts = selection != SHARED_CONDITIONS;
  const ActionList *actions = selection == ALL_BUT_CLAIM ? &rule->invitations : &rule->actions;
  Recipe recipe = {select_conditions(rule, selection), actions->items, acts ? actions->count : 0, {result}};
  const Routine *routine = acts || recipe.conditions.count > 0 ? routine_compile(library, &recipe) : NULL;
  free((void *)recipe.conditions.items);
  return routine;
}

static void note_shared_state(Repertoire *repertoire, const Routine *guard) {
  NodeList *loads = &repertoire->shared_state;
  for (size_t i = 0; i < guard->instructions.count; i++) {
    const Node *node = guard->instructions.items[i].node;
    size_t at = 0;
    while (at < loads->count && loads->items[at] != node) at++;
    if (node && node->op == OP_LOAD && at == loads->count) LIST_PUSH(*loads, node);
  }
}

static void note_driving(const Model *model, const Type *type, CompiledRule *compiled) {
  const Rule *rule = compiled->rule;
  for (size_t i = 0; i < rule->actions.count; i++) {
    const Action *action = &rule->actions.items[i];
    bool moves = action->kind == ACTION_PUSH || action->kind == ACTION_MOVE;
    compiled->drives |= moves && (action->target || !type->opts_out);
    compiled->driving.fickle |= action->kind != ACTION_PUSH || action->target;
    dependence_add_search(&compiled->driving, model, action->search);
    for (int axis = 0; axis < 3; axis++) dependence_add(&compiled->driving, model, action->value[axis]);
  }
  for (size_t i = 0; i < rule->conditions.count; i++)
    dependence_add(&compiled->driving, model, rule->conditions.items[i]);
}

static void note_guarding(const Model *model, const Rule *rule, Dependence *guarding) {
  NodeList conditions = select_conditions(rule, SHARED_CONDITIONS);
  for (size_t i = 0; i < conditions.count; i++) dependence_add(guarding, model, conditions.items[i]);
  free((void *)conditions.items);
}

// The load that the rule's first condition compares with a whole number, or NULL.
static const Node *key_of(const Rule *rule, int *value) {
  const Node *first = rule->conditions.count > 0 ? rule->conditions.items[0] : NULL;
  for (int side = 0; first && first->op == OP_EQUAL && side < 2; side++) {
    const Node *load = first->argument[side], *number = first->argument[!side];
    if (load->op != OP_LOAD || load->argument[0] || load->index < FIRST_VARIABLE ||
        number->op != OP_CONSTANT || !(number->value >= 0 && number->value < KEY_VALUES) ||
        number->value != floor(number->value))
      continue;
    *value = (int)number->value;
    return load;
  }
  return NULL;
}

static void choose_key(Repertoire *repertoire) {
  CompiledRule *rules = repertoire->rules.items;
  size_t run = 0, longest = FEWEST_KEYED_RULES - 1;
  const Node *last = NULL;
  int value = 0;
  for (size_t i = 0; i < repertoire->rules.count; i++) {
    const Node *key = key_of(rules[i].rule, &value);
    run = key == last ? run + 1 : 1;
    last = key;
    if (!key || run <= longest) continue;
    longest = run;
    repertoire->key = key;
  }
  for (size_t i = 0; i < repertoire->rules.count; i++)
    rules[i].key = repertoire->key && key_of(rules[i].rule, &value) == repertoire->key ? value : NO_INDEX;
}

Repertoire repertoire_compile(const Model *model, const Type *type, int process, uint32_t first_number,
                              Library *library) {
  Repertoire repertoire = {0};
  for (uint32_t index = 0; index < type->rules.count; index++) {
    const Rule *rule = &type->rules.items[index];
    if (rule->process != process) continue;
    CompiledRule compiled = {.rule = rule,
                             .number = first_number + index,
                             .needs = needs_of(model, rule),
                             .may_unpin = may_unpin(rule)};
    // Those whose partners have agreed met the other conditions when they asked.
    bool reacts = rule->invitations.count > 0;
    compiled.for_members = compiled.for_free =
        compile(library, rule, reacts ? REACTION_ALONE : ALL_CONDITIONS, NULL);
    if (rule->option == 1) repertoire.choice = routine_compile(library, &(Recipe){.results = {rule->choice}});
    for (size_t i = 0; i < rule->conditions.count; i++)
      if (node_is_contested(rule->conditions.items[i]))
        compiled.bid = compile(library, rule, ALL_BUT_CLAIM, rule->conditions.items[i]->argument[0]);
    if (model->adhesion.on) {
      compiled.guard = compile(library, rule, SHARED_CONDITIONS, NULL);
      note_guarding(model, rule, &repertoire.guarding);
      note_driving(model, type, &compiled);
    }
    if (compiled.guard) note_shared_state(&repertoire, compiled.guard);
    if (model->adhesion.on && rule->chance && !compiled.bid && repertoire.alarms.count < MAX_ALARMS) {
      compiled.needs |= (unsigned)CIRCUMSTANCE_ALARM << repertoire.alarms.count;
      compiled.for_members = compile(library, rule, ALL_BUT_CHANCE, NULL);
      LIST_PUSH(repertoire.alarms, rule->chance);
    }
    compiled.runs_in = circumstances_with(compiled.needs);
    repertoire.needs |= compiled.needs;
    if (compiled.needs & CIRCUMSTANCE_TOUCHED) repertoire.touching |= compiled.driving.touching;
    LIST_PUSH(repertoire.rules, compiled);
  }
  choose_key(&repertoire);
  return repertoire;
}

void repertoire_free(Repertoire *repertoire) {
  for (size_t i = 0; i < repertoire->rules.count; i++) dependence_free(&repertoire->rules.items[i].driving);
  dependence_free(&repertoire->guarding);
  free(repertoire->rules.items);
  free((void *)repertoire->alarms.items);
  free((void *)repertoire->shared_state.items);
}
