// Refuses a write that a later `=` always discards. Every rule reads the state from before the step, so after
// `x += 1`, the rule `x = min(x, 4)` undoes the addition, where its author meant to cap it.
#include "loader/sections.h"

// A truth table has a bit for each way in which its few atoms can be true or false.
enum { MAX_ATOMS = 6, DEEPEST = 8, MAX_SETTERS = 256 };
typedef uint64_t TruthTable;

typedef struct {
  const Node *atoms[MAX_ATOMS];
  size_t count;
  bool is_full; // one found no room
} Atoms;

// `a < b` and `b <= a` are one atom, which is true for the one and false for the other.
static TruthTable table_of_atom(Atoms *atoms, const Node *node) {
  static const TruthTable columns[MAX_ATOMS] = {0xaaaaaaaaaaaaaaaa, 0xcccccccccccccccc, 0xf0f0f0f0f0f0f0f0,
                                                0xff00ff00ff00ff00, 0xffff0000ffff0000, 0xffffffff00000000};
  for (size_t i = 0; i < atoms->count; i++) {
    const Node *atom = atoms->atoms[i];
    if (atom == node) return columns[i];
    bool are_orders =
        (atom->op == OP_LESS && node->op == OP_AT_MOST) || (atom->op == OP_AT_MOST && node->op == OP_LESS);
    if (are_orders && atom->argument[0] == node->argument[1] && atom->argument[1] == node->argument[0])
      return ~columns[i];
  }
  atoms->is_full |= atoms->count == MAX_ATOMS;
  if (atoms->is_full) return 0;
  atoms->atoms[atoms->count] = node;
  return columns[atoms->count++];
}

static TruthTable table_of(Atoms *atoms, const Node *node, int depth) {
  if (node->op == OP_CONSTANT) return node->value != 0 ? UINT64_MAX : 0;
  if (depth == DEEPEST || (node->op != OP_NOT && node->op != OP_AND && node->op != OP_OR))
    return table_of_atom(atoms, node);
  TruthTable first = table_of(atoms, node->argument[0], depth + 1);
  if (node->op == OP_NOT) return ~first;
  TruthTable second = table_of(atoms, node->argument[1], depth + 1);
  return node->op == OP_AND ? first & second : first | second;
}

static bool has_condition(const Rule *rule, const Node *condition) {
  for (size_t i = 0; i < rule->conditions.count; i++)
    if (rule->conditions.items[i] == condition) return true;
  return false;
}

// Whether the later rule is scheduled in every step in which the earlier one is.
static bool covers(const Rule *later, const Rule *earlier) {
  Schedule own = later->schedule, other = earlier->schedule;
  if (other.every == 0) other = (Schedule){.until = MAX_STEPS, .every = 1};
  return (own.from <= 1 || own.from <= other.from) && own.until >= other.until &&
         (own.every == 1 || fmod(other.from == other.until ? other.from : other.every, own.every) == 0);
}

// When the later rule runs too, given that the earlier one does.
static TruthTable table_of_overlap(Loader *loader, Atoms *atoms, const Rule *later, const Rule *earlier) {
  if (later == earlier) return UINT64_MAX;
  if (later->schedule.every == 0 || later->is_switched || later->option ||
      later->process != earlier->process || !covers(later, earlier))
    return 0;
  Rule scheduled = {0};
  rule_add_conditions(&scheduled, schedule_condition(loader, later->schedule));
  Atoms extended = *atoms;
  TruthTable table = UINT64_MAX;
  for (size_t i = 0; i < later->conditions.count; i++) {
    const Node *condition = later->conditions.items[i];
    if (!has_condition(&scheduled, condition) && !has_condition(earlier, condition))
      table &= table_of(&extended, condition, 0);
  }
  free((void *)scheduled.conditions.items);
  if (extended.is_full) return 0;
  *atoms = extended;
  return table;
}

// The last actions that set one field, from the last one back.
typedef struct {
  size_t count;
  const Rule *rules[MAX_SETTERS];
  const Action *actions[MAX_SETTERS];
} Setters;

static void check_write(Loader *loader, const Rule *rule, const Action *write, const Setters *later) {
  Atoms atoms = {0};
  TruthTable discarded = 0;
  for (size_t i = 0; i < later->count && discarded != UINT64_MAX; i++) {
    discarded |= table_of_overlap(loader, &atoms, later->rules[i], rule);
    if (discarded != UINT64_MAX) continue;
    const char *name = loader->model->fields.items[write->field].name;
    loader_refuse(loader, write->origin,
                  "this change to '%s' is always discarded by the '=' on line %ld, which reads the value "
                  "from before the "
                  "step; write them as one, as in '%s = min(%s + 1, 4)'",
                  name, later->actions[i]->origin.line, name, name);
  }
}

// A missing agent's label sets nothing.
static bool may_set_nothing(const Field *field, const Action *action) {
  const Node *value = action->value[0];
  return action->may_be_void || (field->kind == VALUE_CATEGORY && value->op == OP_LOAD && value->argument[0]);
}

static void check_type(Loader *loader, const Type *type, bool takes_turns, Setters *setters) {
  const Field *fields = loader->model->fields.items;
  for (size_t field = 0; field < loader->model->fields.count; field++) setters[field].count = 0;
  for (size_t r = type->rules.count; r-- > 0;) {
    const Rule *rule = &type->rules.items[r];
    for (size_t a = rule->actions.count; a-- > 0;) {
      const Action *action = &rule->actions.items[a];
      // In a turn, a rule reads what the one before it has written.
      if (takes_turns && a + 1 == rule->actions.count)
        for (size_t field = 0; field < loader->model->fields.count; field++) setters[field].count = 0;
      if (!action_writes_field(action) || action->target || action->on_newborn ||
          fields[action->field].access != FIELD_WRITABLE)
        continue;
      Setters *later = &setters[action->field];
      if (!action->is_implied) check_write(loader, rule, action, later);
      if (action->kind != ACTION_SET || may_set_nothing(&fields[action->field], action) ||
          later->count == MAX_SETTERS)
        continue;
      later->rules[later->count] = rule;
      later->actions[later->count++] = action;
    }
  }
}

void dead_writes_check(Loader *loader) {
  Setters *setters = ARENA_NEW(&loader->scratch, Setters, loader->model->fields.count);
  for (size_t type = 0; type < loader->model->types.count; type++)
    check_type(loader, &loader->model->types.items[type], types_hold(loader->model->ordered, (unsigned)type),
               setters);
}
