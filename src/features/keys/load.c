// Reads `with same KEY` and `anywhere`, and refuses what cannot be meant by them.
#include "features/keys/load.h"

#include "features/keys/settings.h"
#include "features/keys/transfers.h"
#include "language/none.h"

#include <string.h>

static int add_grouping(KeySettings *settings, KeyGrouping grouping) {
  for (size_t i = 0; i < settings->groupings.count; i++) {
    KeyGrouping *known = &settings->groupings.items[i];
    if (memcmp(known->fields, grouping.fields, sizeof grouping.fields) != 0) continue;
    known->is_in_rules |= grouping.is_in_rules;
    return (int)i;
  }
  LIST_PUSH(settings->groupings, grouping);
  return (int)settings->groupings.count - 1;
}

static void use_grouping(Parser *parser, KeyGrouping grouping, AgentSet *set) {
  Model *model = parser->loader->model;

  grouping.is_in_rules = !parser->scope.in_measure;
  grouping.origin = parser->source->origin;
  set->types &= grouping.holders;
  if (!set->types) parser_fail(parser, "no type has all of these keys; give them to one, or name fewer");
  key_settings(model)->members |= set->types;
  set->search = queries_search(model, (Search){.types = set->types,
                                               .type = &KEY_SEARCH,
                                               .subject = add_grouping(key_settings(model), grouping)});
  set->rewrite = keys_rewrite;
}

static int read_key(Parser *parser, const AgentSet *set) {
  Loader *loader = parser->loader;
  Model *model = loader->model;
  const char *name = names_dotted(parser, parser_name(parser));
  int key = names_field(parser, name, set->types);
  for (unsigned type = 0; set->names_types && type < model->types.count; type++)
    if (types_hold(set->types, type)) names_field(parser, name, UINT64_C(1) << type);
  if (parser->scope.self) names_field(parser, name, parser->scope.self);
  Field *field = &model->fields.items[key];
  if (key < FIRST_VARIABLE || field->kind == VALUE_VECTOR)
    parser_fail(parser, "'%s' cannot be a key; use a state variable that is a number, a truth or a category",
                name);
  field->is_key = field->read_by_others = true;
  if (loader->process != NO_INDEX) model->processes.items[loader->process].use.reads_of_others[key] = true;
  bool has_labels = field->kind == VALUE_CATEGORY;
  key_settings(model)->least[key] = has_labels ? NO_LABEL + 1 : 0;
  key_settings(model)->none[key] = has_labels ? category_find(field->category, "none") : -1;
  return key;
}

static void add_key(Parser *parser, KeyGrouping *grouping, int key) {
  for (size_t i = 0; i < grouping->count; i++)
    if (grouping->fields[i] == key) parser_fail(parser, "a key is named twice; remove one");
  if (grouping->count == MAX_KEYS) parser_fail(parser, "a set has at most %d keys; join some", MAX_KEYS);
  size_t at = grouping->count++;
  for (; at > 0 && grouping->fields[at - 1] > key; at--) grouping->fields[at] = grouping->fields[at - 1];
  grouping->fields[at] = key;
  grouping->holders &= parser->loader->model->fields.items[key].holders;
}

static bool accept_next_key(Parser *parser) {
  const Model *model = parser->loader->model;
  const Token *next = parser->next;
  if (!token_is(next, "and") || token_is(next + 1, "other") || token_is(next + 1, "not")) return false;
  parser->next++;
  if (fields_find(model, "same") == NO_INDEX) parser_accept(parser, "same");
  return true;
}

// same KEY [and KEY]...
static void read_with_same(Parser *parser, const Word *word, AgentSet *set) {
  (void)word;
  KeyGrouping grouping = {.holders = UINT64_MAX};
  parser_expect(parser, "same");
  do add_key(parser, &grouping, read_key(parser, set));
  while (accept_next_key(parser));
  use_grouping(parser, grouping, set);
}

// A measure's own totals are over the whole world anyway.
static void read_anywhere(Parser *parser, const Word *word, AgentSet *set) {
  (void)word;
  if (parser->scope.self || !parser->scope.in_measure)
    use_grouping(parser, (KeyGrouping){.holders = UINT64_MAX}, set);
}

static bool precedes_same(const Parser *parser) {
  return token_is(parser->next + 1, "same");
}

static bool follows_type(const Parser *parser) {
  const Token *before = parser->next - 1;
  return token_is(before, "agent") ||
         (before->kind == TOKEN_NAME && types_find(parser->loader->model, before->text) != NO_INDEX);
}

static Value read_none(Parser *parser, const Word *word) {
  (void)word;
  return value_number(none_node(parser->loader));
}

const Word KEY_WORDS[] = {{WORD_SET, "with", .read_set = read_with_same, .applies = precedes_same},
                          {WORD_SET, "anywhere", .read_set = read_anywhere, .applies = follows_type},
                          {WORD_NAME, "none", .read = read_none},
                          {WORD_ACTION, "transfer", .act = transfers_read},
                          {0}};

// As in `floor(uniform(1, 50)) if adult else 0`.
static bool stands_zero_for_none(const Node *value) {
  if (value->op != OP_SELECT) return false;
  for (int side = 1; side <= 2; side++) {
    const Node *branch = value->argument[side], *other = value->argument[3 - side];
    if (stands_zero_for_none(branch) || (node_is(branch, 0) && other->op == OP_FLOOR)) return true;
  }
  return false;
}

static void note_settings_of_keys(Loader *loader, const ActionList *actions) {
  const Model *model = loader->model;
  for (size_t i = 0; i < actions->count; i++) {
    const Action *action = &actions->items[i];
    const Field *field = &model->fields.items[action->field];
    if (action->kind != ACTION_SET || !field->is_key || field->kind != VALUE_NUMBER) continue;
    if (none_may_be_id(action->value[0]))
      key_settings(model)->none[action->field] = 0;
    else if (stands_zero_for_none(action->value[0]))
      loader_refuse(loader, action->origin,
                    "all whose '%s' is 0 would be one group; write none for those who are in no group",
                    field->name);
  }
}

static void note_values_of_keys(Loader *loader) {
  const Model *model = loader->model;
  for (const Type *type = model->types.items; type < model->types.items + model->types.count; type++) {
    note_settings_of_keys(loader, &type->defaults);
    for (size_t i = 0; i < type->rules.count; i++)
      note_settings_of_keys(loader, &type->rules.items[i].actions);
  }
  for (size_t i = 0; i < model->start.count; i++)
    note_settings_of_keys(loader, &model->start.items[i].settings);
  for (size_t i = 0; i < model->sources.count; i++)
    note_settings_of_keys(loader, &model->sources.items[i].settings);
}

void keys_finish(Loader *loader, Yaml *root) {
  (void)root;
  Model *model = loader->model;
  if (key_settings(model)->groupings.count == 0) return;
  note_values_of_keys(loader);
  keys_check_far_reads(loader);
  for (unsigned type = 0; type < model->types.count; type++)
    if (types_hold(key_settings(model)->members, type) && !model->types.items[type].kept_out)
      model->types.items[type].kept_out = "others ask about it from anywhere";
}
