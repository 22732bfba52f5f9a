// Adds the fields that holon keeps for agents. Their names have a dot, as in "walk.speed", and those that are
// hidden from rules have a space too.
#include "language/parser.h"

#include <string.h>

int fields_add(Loader *loader, Field field, Origin origin) {
  Model *model = loader->model;
  if (model->fields.count == MAX_FIELDS)
    loader_fail(loader, origin,
                "more than %d state variables, with those that senses, messages and plans need",
                MAX_FIELDS - FIRST_VARIABLE);
  LIST_PUSH(model->fields, field);
  return (int)model->fields.count - 1;
}

int fields_add_prefixed(Loader *loader, const char *prefix, const FieldPlan *plans, size_t count,
                        TypeSet holders, Origin origin) {
  Model *model = loader->model;
  int field = NO_INDEX;
  for (size_t i = 0; i < count; i++) {
    const char *name = arena_adopt(&model->arena, memory_printf("%s.%s", prefix, plans[i].name));
    field = fields_find(model, name);
    if (field == NO_INDEX)
      field = fields_add(
          loader, (Field){.name = name, .kind = plans[i].kind, .access = plans[i].access, .changes = true},
          origin);
    model->fields.items[field].holders |= holders;
  }
  return field + 1 - (int)count;
}

bool fields_have_prefix(const Model *model, const char *prefix) {
  size_t length = strlen(prefix);
  for (size_t i = FIRST_VARIABLE; i < model->fields.count; i++)
    if (strncmp(model->fields.items[i].name, prefix, length) == 0 &&
        model->fields.items[i].name[length] == '.')
      return true;
  return false;
}

void fields_check_prefix(Loader *loader, const Yaml *entry, const char *what) {
  definitions_check_unused(loader, entry, what);
  if (fields_find(loader->model, entry->key) != NO_INDEX)
    loader_fail(loader, entry->key_origin, "'%s' already names a variable, and cannot name %s too; rename it",
                entry->key, what);
}

const char *names_dotted(Parser *parser, const char *name) {
  if (!token_is(parser->next, ".") || !fields_have_prefix(parser->loader->model, name)) return name;
  parser->next++;
  return arena_adopt(&parser->loader->scratch, memory_printf("%s.%s", name, parser_name(parser)));
}

void fields_check_value(Loader *loader, int field, double value, Origin origin) {
  const Field *about = &loader->model->fields.items[field];
  if (about->units && !(value >= about->least && value <= about->most))
    loader_fail(loader, origin, "'%s' is %g; it must be from %g to %g, and units are %s",
                strchr(about->name, '.') + 1, value, about->least, about->most, about->units);
}
