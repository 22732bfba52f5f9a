// Compiles the rules of a type into routines.
#include "rules/compiled_rules.h"

enum { FEWEST_KEYED_RULES = 4 };

typedef enum { ALL_CONDITIONS, ALL_BUT_CLAIM, REACTION_ALONE } ConditionChoice;

static bool is_selected(const Node *condition, ConditionChoice selection) {
  switch (selection) {
  case ALL_BUT_CLAIM: return !node_is_contested(condition);
  case REACTION_ALONE: return condition->op == OP_REACT;
  default: return true;
  }
}

// Cheap conditions go first, to spare the costly ones some agents. Conditions that are the same for every
// agent are left to the caller.
static NodeList select_conditions(const NodeList *conditions, ConditionChoice selection) {
  NodeList selected = {0};
  for (unsigned costly = 0; costly <= READS_COSTLY; costly += READS_COSTLY)
    for (size_t i = 0; i < conditions->count; i++) {
      const Node *condition = conditions->items[i];
      if ((condition->reads & READS_COSTLY) == costly && !node_is_uniform(condition) &&
          is_selected(condition, selection))
        LIST_PUSH(selected, condition);
    }
  return selected;
}

static const Routine *compile(Library *library, const Rule *rule, ConditionChoice selection,
                              const Node *result) {
  const ActionList *actions = selection == ALL_BUT_CLAIM ? &rule->invitations : &rule->actions;
  // An observer may work out the terms of a process apart from their rules, and must get the same.
  Recipe recipe = {select_conditions(&rule->conditions, selection),
                   actions->items,
                   actions->count,
                   {result},
                   .may_narrow = rule->process == NO_INDEX};
  const Routine *routine = routine_compile(library, &recipe);
  free((void *)recipe.conditions.items);
  return routine;
}

const Routine *compiled_rules_routine(Library *library, const Rule *rule) {
  return compile(library, rule, ALL_CONDITIONS, NULL);
}

static const Routine *compile_guard(Library *library, const Guard *guard) {
  Recipe recipe = {.conditions = select_conditions(&guard->conditions, ALL_CONDITIONS)};
  const Routine *routine = recipe.conditions.count > 0 ? routine_compile(library, &recipe) : NULL;
  free((void *)recipe.conditions.items);
  return routine;
}

static void compile_halves(Library *library, CompiledRule *compiled) {
  const Rule *rule = compiled->rule;
  Recipe test = {.conditions = select_conditions(&rule->conditions, ALL_CONDITIONS)};
  compiled->test = routine_compile(library, &test);
  compiled->actions = routine_compile(
      library, &(Recipe){.actions = rule->actions.items, .action_count = rule->actions.count});
  free((void *)test.conditions.items);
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

static void choose_key(CompiledRules *compiled_rules) {
  CompiledRule *rules = compiled_rules->rules.items;
  size_t run = 0, longest = FEWEST_KEYED_RULES - 1;
  const Node *last = NULL;
  int value = 0;
  for (size_t i = 0; i < compiled_rules->rules.count; i++) {
    const Node *key = key_of(rules[i].rule, &value);
    run = key == last ? run + 1 : 1;
    last = key;
    if (!key || run <= longest) continue;
    longest = run;
    compiled_rules->key = key;
  }
  for (size_t i = 0; i < compiled_rules->rules.count; i++)
    rules[i].key =
        compiled_rules->key && key_of(rules[i].rule, &value) == compiled_rules->key ? value : NO_INDEX;
}

CompiledRules compiled_rules_compile(const Type *type, int process, uint32_t first_number, Library *library) {
  CompiledRules compiled_rules = {0};
  for (uint32_t index = 0; index < type->rules.count; index++) {
    const Rule *rule = &type->rules.items[index];
    if (rule->process != process || rule->is_in_turn) continue;
    CompiledRule compiled = {.rule = rule, .number = first_number + index};
    // Those whose partners have agreed met the other conditions when they asked.
    bool reacts = rule->invitations.count > 0;
    compiled.routine = compile(library, rule, reacts ? REACTION_ALONE : ALL_CONDITIONS, NULL);
    if (rule->option == 1)
      compiled_rules.choice = routine_compile(library, &(Recipe){.results = {rule->choice}});
    for (size_t i = 0; i < rule->conditions.count; i++)
      if (node_is_contested(rule->conditions.items[i]))
        compiled.bid = compile(library, rule, ALL_BUT_CLAIM, rule->conditions.items[i]->argument[0]);
    if (!model_has_space(library->model) && !compiled.bid && !rule->option)
      compile_halves(library, &compiled);
    for (GuardKind kind = 0; kind < GUARD_KINDS; kind++)
      compiled.guards[kind] = compile_guard(library, &rule->triggers.guards[kind]);
    compiled_rules.any_only_drives |= rule->triggers.only_drives;
    LIST_PUSH(compiled_rules.rules, compiled);
  }
  choose_key(&compiled_rules);
  return compiled_rules;
}

void compiled_rules_free(CompiledRules *compiled_rules) {
  free(compiled_rules->rules.items);
}
