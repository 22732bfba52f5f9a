// Types, their state variables, and their starting values.
#include "model/driven.h"
#include "model/situated.h"

#include <string.h>

int types_find(const Model *model, const char *name) {
  for (size_t i = 0; i < model->types.count; i++)
    if (strcmp(model->types.items[i].name, name) == 0) return (int)i;
  return NO_INDEX;
}

int types_require(Loader *loader, const char *name, Origin origin) {
  int type = types_find(loader->model, name);
  if (type != NO_INDEX) return type;
  Spelling spelling = {.word = name};
  for (size_t i = 0; i < loader->model->types.count; i++)
    spelling_offer(&spelling, loader->model->types.items[i].name);
  loader_fail(loader, origin, "unknown type '%.80s'%s", name, spelling_hint(&spelling));
}

TypeSet types_read(Loader *loader, Yaml *names) {
  size_t count = 0;
  TypeSet types = 0;
  for (const Yaml *name = loader_items(names, &count); count-- > 0; name++)
    types |= UINT64_C(1) << types_require(loader, loader_text(loader, name), name->origin);
  return types ? types : model_all_types(loader->model);
}

double types_constant(const Type *type, int field) {
  for (size_t i = 0; i < type->defaults.count; i++) {
    const Action *setting = &type->defaults.items[i];
    if (setting->field == field) return setting->value[0]->op == OP_CONSTANT ? setting->value[0]->value : NAN;
  }
  return 0;
}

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
  Value value = expression_read(loader, entry, scope);
  if (value.kind > VALUE_VECTOR)
    loader_fail(loader, entry->origin, "'%s' would hold %s; state is a number, true or false, or a vector",
                entry->key, value_kind_name(value.kind));
  if (field == NO_INDEX)
    field = fields_add(loader, (Field){.name = entry->key, .kind = value.kind}, entry->key_origin);
  Field *about = &model->fields.items[field];
  if (about->kind != value.kind)
    loader_fail(loader, entry->origin,
                "'%s' is %s here but %s in an earlier type; make them alike, or rename one", entry->key,
                value_kind_name(value.kind), value_kind_name(about->kind));
  about->holders |= scope.self;
  LIST_PUSH(type->defaults, (Action){.kind = ACTION_SET,
                                     .origin = entry->origin,
                                     .field = field,
                                     .search = NO_INDEX,
                                     .value = {value.at[0], value.at[1], value.at[2]}});
}

void types_give_heading(Loader *loader, unsigned type, Origin origin) {
  Model *model = loader->model;
  Situation *situation = &model->situation;
  int known = fields_find(model, "heading");
  if (known == NO_INDEX || !types_hold(model->fields.items[known].holders, type) ||
      model->fields.items[known].kind != VALUE_VECTOR) {
    const Yaml east = {.key = "heading",
                       .key_origin = origin,
                       .origin = origin,
                       .text = loader->dimensions == 2 ? "[1, 0]" : "[1, 0, 0]"};
    declare_variable(loader, &east, (Scope){.self = UINT64_C(1) << type}, &model->types.items[type]);
  }
  situation->heading = fields_find(model, "heading");
  situation->facing |= UINT64_C(1) << type;
  model->fields.items[situation->heading].changes = true;
}

static bool has_faculty(Loader *loader, const Yaml *type, const char *key) {
  const Yaml *yaml = yaml_get(type, key);
  return yaml && (yaml_is_empty(yaml) || yaml->kind != YAML_TEXT || loader_truth(loader, yaml, true));
}

static bool walks(Loader *loader, const Yaml *type) {
  return has_faculty(loader, type, "walks");
}

static void read_body(Loader *loader, const Yaml *yaml, Scope scope, Type *type) {
  if (!yaml_get(yaml, "radius") && walks(loader, yaml))
    actions_add_set(FIELD_RADIUS, value_number(node_constant(loader, WALKER_RADIUS)), yaml->key_origin,
                    &type->defaults);
  if (!yaml_get(yaml, "mass"))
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
    if (field != FIELD_VELOCITY && !isnan(types_constant(type, field)))
      loader_number(loader, entry, NOT_NEGATIVE, 0);
  }
}

void types_declare(Loader *loader, const Yaml *types) {
  Model *model = loader->model;
  loader_expect_map(loader, types, "'types'");
  if (types->count == 0 || types->count > MAX_TYPES)
    loader_fail(loader, types->key_origin, "a model needs 1 to %d types", MAX_TYPES);
  declare_built_in_fields(model);
  for (size_t i = 0; i < types->count; i++) {
    definitions_check_unused(loader, &types->items[i], "a type");
    LIST_PUSH(model->types, (Type){.name = types->items[i].key});
  }
  for (size_t i = 0; i < types->count; i++) {
    const Yaml *yaml = &types->items[i];
    Type *type = &model->types.items[i];
    loader_check_keys(loader, yaml, arena_adopt(&loader->scratch, memory_printf("type '%s'", type->name)),
                      KEYS("radius", "mass", "drag", "cohesion", "velocity", "state", "rules", "abstract",
                           "walks", "senses", "goals", "reactions", "drives", "persistence", "actions",
                           "perceives", "vehicle"));
    if (model_has_sites(model) && (walks(loader, yaml) || yaml_get(yaml, "senses")))
      loader_fail(loader, yaml->key_origin,
                  "'walks' and 'senses' need a continuous space; on sites, use transport() and 'fields'");
    bool inertial = model->physics.inertial;
    type->drag =
        loader_number(loader, yaml_get(yaml, "drag"), inertial ? NOT_NEGATIVE : POSITIVE, inertial ? 0 : 1);
    type->opts_out = !loader_truth(loader, yaml_get(yaml, "abstract"), true);
    read_body(loader, yaml, (Scope){.self = UINT64_C(1) << i, .at_birth = true, .unnumbered = true}, type);
    if (walks(loader, yaml)) walking_declare(loader, yaml_get(yaml, "walks"), (unsigned)i);
    if (has_faculty(loader, yaml, "vehicle"))
      vehicles_declare(loader, yaml_get(yaml, "vehicle"), (unsigned)i);
    senses_declare(loader, yaml_get(yaml, "senses"), (unsigned)i);
    minds_declare(loader, yaml, (unsigned)i);
  }
}
