// Types, their state variables, and their starting values.
#include "language/parser.h"
#include "loader/sections.h"

#include <string.h>

static void declare_built_in_fields(Model *model) {
  static const Field fields[FIRST_VARIABLE] = {
      {.name = "id", .kind = VALUE_NUMBER},       {.name = "type", .kind = VALUE_TYPE},
      {.name = "position", .kind = VALUE_VECTOR}, {.name = "velocity", .kind = VALUE_VECTOR},
      {.name = "radius", .kind = VALUE_NUMBER},   {.name = "mass", .kind = VALUE_NUMBER},
      {.name = "cohesion", .kind = VALUE_NUMBER}};
  for (size_t i = 0; i < LENGTH(fields); i++) {
    LIST_PUSH(model->fields, fields[i]);
    model->fields.items[i].holders = UINT64_MAX;
  }
  // Without a space, agents lack these, and their names are free for state.
  for (size_t i = FIELD_POSITION; i < FIRST_VARIABLE && !model_has_space(model); i++)
    model->fields.items[i] = (Field){.name = "no place", .kind = fields[i].kind, .access = FIELD_HIDDEN};
}

static void declare_variable(Loader *loader, const Yaml *entry, Scope scope, Type *type) {
  Model *model = loader->model;
  definitions_check_unused(loader, entry, "a state variable");
  int field = fields_find(model, entry->key);
  if ((field != NO_INDEX && field < FIRST_VARIABLE) || strcmp(entry->key, "parent") == 0)
    loader_fail(loader, entry->key_origin,
                "every agent has '%s' already; give the variable another name, or set radius, "
                "mass and cohesion beside 'state'",
                entry->key);
  if (field != NO_INDEX) scope.expected = model->fields.items[field].category;
  Value value = expression_read(loader, entry, scope);
  if (value.kind > VALUE_VECTOR && value.kind != VALUE_CATEGORY)
    loader_fail(loader, entry->origin,
                "'%s' would hold %s; state is a number, true or false, a vector or a label", entry->key,
                value_kind_name(value.kind));
  if (field == NO_INDEX)
    field = fields_add(loader, (Field){.name = entry->key, .kind = value.kind, .category = value.category},
                       entry->key_origin);
  Field *about = &model->fields.items[field];
  if (about->kind != value.kind)
    loader_fail(loader, entry->origin,
                "'%s' is %s here but %s in an earlier type; make them alike, or rename one", entry->key,
                value_kind_name(value.kind), value_kind_name(about->kind));
  parser_need_like(&(Parser){.loader = loader, .source = entry}, value, value_like_field(about),
                   "a variable that an earlier type has too");
  about->holders |= scope.self;
  LIST_PUSH(type->defaults, (Action){.kind = ACTION_SET,
                                     .origin = entry->origin,
                                     .field = field,
                                     .search = NO_INDEX,
                                     .value = {value.at[0], value.at[1], value.at[2]}});
}

void types_give_heading(Loader *loader, unsigned type, Origin origin) {
  Model *model = loader->model;

  int known = fields_find(model, "heading");
  if (known == NO_INDEX || !types_hold(model->fields.items[known].holders, type) ||
      model->fields.items[known].kind != VALUE_VECTOR) {
    const Yaml east = {.key = "heading",
                       .key_origin = origin,
                       .origin = origin,
                       .text = loader->dimensions == 2 ? "[1, 0]" : "[1, 0, 0]"};
    declare_variable(loader, &east, (Scope){.self = UINT64_C(1) << type}, &model->types.items[type]);
  }
  model->heading = fields_find(model, "heading");
  model->facing |= UINT64_C(1) << type;
  model->fields.items[model->heading].changes = true;
}

static void read_body(Loader *loader, const Yaml *yaml, Scope scope, Type *type) {
  if (model_has_space(loader->model) && !yaml_get(yaml, "mass") && scope.self != loader->model->patches)
    actions_add_setting(loader, &(Yaml){.key = "mass", .text = "1", .origin = yaml->key_origin}, scope,
                        &type->defaults);
  for (int field = FIELD_VELOCITY; field < FIRST_VARIABLE; field++)
    if (yaml_get(yaml, loader->model->fields.items[field].name)) scope.unset |= 1U << field;
  // In the order written, so that one may use those above it.
  for (size_t i = 0; i < yaml->count; i++) {
    const Yaml *entry = &yaml->items[i];
    if (strcmp(entry->key, "state") == 0) {
      loader_expect_map(loader, entry, "'state'");
      for (size_t k = 0; k < entry->count; k++) declare_variable(loader, &entry->items[k], scope, type);
    }
    int field = fields_find(loader->model, entry->key);
    if (field == NO_INDEX || field >= FIRST_VARIABLE) continue;
    actions_add_setting(loader, entry, scope, &type->defaults);
    scope.unset &= ~(1U << field);
    const Node *value = type->defaults.items[type->defaults.count - 1].value[0];
    if (field != FIELD_VELOCITY && value->op == OP_CONSTANT && !isnan(value->value))
      loader_check_number(loader, entry, value->value, NOT_NEGATIVE);
  }
}

void types_declare(Loader *loader, const Yaml *types) {
  Model *model = loader->model;
  loader_expect_map(loader, types, "'types'");
  if ((types->count == 0 && !model->patches) || types->count > MAX_TYPES)
    loader_fail(loader, types->key_origin, "a model needs 1 to %d types", MAX_TYPES);
  declare_built_in_fields(model);
  // The patches' entry follows the others.
  size_t count = types->count + (model->patches != 0);
  for (size_t i = 0; i < count; i++) {
    definitions_check_unused(loader, &types->items[i], "a type");
    LIST_PUSH(model->types, (Type){.name = types->items[i].key});
  }
  for (size_t i = 0; i < count; i++) {
    const Yaml *yaml = &types->items[i];
    Type *type = &model->types.items[i];
    loader_check_keys(loader, yaml, arena_adopt(&loader->scratch, memory_printf("type '%s'", type->name)),
                      loader_keys(loader,
                                  KEYS("radius", "mass", "drag", "cohesion", "velocity", "state", "rules",
                                       "abstract", "actions"),
                                  KEYS_OF_TYPE));
    FOR_FEATURES (feature, FEATURES, begin_type) feature->begin_type(loader, yaml, (unsigned)i);
    bool inertial = model->physics.inertial;
    type->drag =
        loader_number(loader, yaml_get(yaml, "drag"), inertial ? NOT_NEGATIVE : POSITIVE, inertial ? 0 : 1);
    type->opts_out = !loader_truth(loader, yaml_get(yaml, "abstract"), true);
    type->kept_out = type->opts_out            ? "it has 'abstract: false'"
                     : model_has_floors(model) ? "a body cannot follow a floor plan"
                     : model->patches          ? "patches must know where each agent is"
                                               : NULL;
    read_body(loader, yaml, (Scope){.self = UINT64_C(1) << i, .at_birth = true, .unnumbered = true}, type);
    FOR_FEATURES (feature, FEATURES, end_type) feature->end_type(loader, yaml, (unsigned)i);
  }
}
