// Arithmetic on numbers, vectors and truth values, as nodes of the expression graph.
#include "language/parser.h"

#include "base/random.h"

static const Node *add(Loader *loader, Node shape) {
  return graph_add(&loader->model->graph, shape);
}

const Node *node_constant(Loader *loader, double value) {
  return graph_constant(&loader->model->graph, value);
}

const Node *node_unary(Loader *loader, Op op, const Node *a) {
  return graph_apply(&loader->model->graph, op, a, NULL, NULL);
}

const Node *node_binary(Loader *loader, Op op, const Node *a, const Node *b) {
  if (op == OP_AND || op == OP_OR) b = partial_guard(loader, b, a, op == OP_AND);
  return graph_apply(&loader->model->graph, op, a, b, NULL);
}

const Node *node_select(Loader *loader, const Node *condition, const Node *yes, const Node *no) {
  yes = partial_guard(loader, yes, condition, true);
  no = partial_guard(loader, no, condition, false);
  return graph_apply(&loader->model->graph, OP_SELECT, condition, yes, no);
}

const Node *node_part(Loader *loader, const Node *several, int part) {
  return add(loader, (Node){.op = OP_PART, .part = part, .argument = {several}});
}

const Node *node_step(Loader *loader) {
  return add(loader, (Node){.op = OP_STEP, .reads = READS_STEP});
}

const Node *node_fact(Loader *loader, int fact) {
  const Model *model = loader->model;
  bool is_measure = (size_t)fact < model->facts.count && model->facts.items[fact].role == FACT_MEASURE;
  return add(loader,
             (Node){.op = OP_FACT, .index = fact, .reads = READS_STEP | (is_measure ? READS_MEASURE : 0)});
}

const Node *node_other(Loader *loader) {
  return add(loader, (Node){.op = OP_OTHER, .reads = READS_OTHER});
}

// Three steps of 0.1 are to take 0.3, which a product would miss.
const Node *node_time_of(Loader *loader, const Node *steps) {
  double dt = loader->model->dt, scale = 1;
  while (scale < 1e15 && round(dt * scale) / scale != dt) scale *= 10;
  if (scale == 1e15) return node_binary(loader, OP_MULTIPLY, steps, node_constant(loader, dt));
  const Node *scaled = node_binary(loader, OP_MULTIPLY, steps, node_constant(loader, round(dt * scale)));
  return node_binary(loader, OP_DIVIDE, scaled, node_constant(loader, scale));
}

const Node *node_random(Loader *loader, Scope scope, int purpose) {
  if (scope.of_world)
    return add(loader,
               (Node){.op = OP_RANDOM,
                      .index = purpose,
                      .reads = READS_STEP,
                      .value = (double)(random_word(random_key(loader->model->seed, 0, 0), 0, 0) >> 11)});
  return add(loader, (Node){.op = OP_RANDOM,
                            .index = purpose,
                            .part = scope.there ? SITE_MARK : 0,
                            .reads = READS_SELF,
                            .argument = {scope.other || scope.there ? node_other(loader) : NULL}});
}

const Node *node_dot(Loader *loader, Value a, Value b) {
  Value terms = value_combine(loader, OP_MULTIPLY, a, b);
  return node_binary(loader, OP_ADD, node_binary(loader, OP_ADD, terms.at[0], terms.at[1]), terms.at[2]);
}

const Node *node_length(Loader *loader, Value vector) {
  const Node *whole = vector.at[0]->op == OP_PART ? vector.at[0]->argument[0] : NULL;
  bool is_offset = whole && whole->op == OP_OFFSET;
  for (int i = 0; is_offset && i < loader->dimensions; i++)
    is_offset = vector.at[i] == node_part(loader, whole, i);
  return is_offset ? node_part(loader, whole, OFFSET_LENGTH_PART)
                   : graph_apply(&loader->model->graph, OP_LENGTH, vector.at[0], vector.at[1], vector.at[2]);
}

const Node *node_has_type(Loader *loader, const Node *agent, TypeSet types) {
  if (types == (model_all_types(loader->model) | loader->model->patches)) return node_constant(loader, 1);
  const Node *holds = node_constant(loader, 0), *its = value_field(loader, FIELD_TYPE, agent).at[0];
  for (unsigned type = 0; type < MAX_TYPES; type++)
    if (types_hold(types, type))
      holds =
          node_binary(loader, OP_OR, holds, node_binary(loader, OP_EQUAL, its, node_constant(loader, type)));
  return holds;
}

Value value_vector(Loader *loader, const Node *x, const Node *y, const Node *z) {
  return (Value){.kind = VALUE_VECTOR, .at = {x, y, loader->dimensions == 3 ? z : node_constant(loader, 0)}};
}

Value value_fixed_vector(Loader *loader, Vec vector) {
  const Node *parts[3];
  for (int i = 0; i < 3; i++) parts[i] = node_constant(loader, vector.at[i]);
  return value_vector(loader, parts[0], parts[1], parts[2]);
}

Value value_results(Loader *loader, const Node *several, int first) {
  const Node *parts[3];
  for (int i = 0; i < 3; i++) parts[i] = node_part(loader, several, first + i);
  return value_vector(loader, parts[0], parts[1], parts[2]);
}

Value value_combine(Loader *loader, Op op, Value a, Value b) {
  if (a.kind != VALUE_VECTOR && b.kind != VALUE_VECTOR)
    return value_number(node_binary(loader, op, a.at[0], b.at[0]));
  const Node *parts[3];
  for (int i = 0; i < 3; i++)
    parts[i] =
        node_binary(loader, op, a.at[a.kind == VALUE_VECTOR ? i : 0], b.at[b.kind == VALUE_VECTOR ? i : 0]);
  return value_vector(loader, parts[0], parts[1], parts[2]);
}

Value value_select(Loader *loader, const Node *condition, Value yes, Value no) {
  for (int i = 0; i < value_parts(yes); i++) yes.at[i] = node_select(loader, condition, yes.at[i], no.at[i]);
  yes.types |= no.types;
  return yes;
}

Value value_unit(Loader *loader, Value vector) {
  const Node *inverse =
      node_binary(loader, OP_DIVIDE_OR_ZERO, node_constant(loader, 1), node_length(loader, vector));
  return value_combine(loader, OP_MULTIPLY, vector, value_number(inverse));
}

Value value_field(Loader *loader, int field, const Node *agent) {
  Field *about = &loader->model->fields.items[field];
  about->read_by_others |= agent != NULL;
  bool personal = field == FIELD_ID || field == FIELD_POSITION || field == FIELD_VELOCITY;
  Node shape = {.op = OP_LOAD,
                .index = field,
                .argument = {agent},
                .reads = agent      ? 0
                         : personal ? READS_SELF
                                    : READS_STATE};
  Value value = value_like_field(about);
  value.types = model_all_types(loader->model);
  for (; shape.part < value_parts(value); shape.part++) value.at[shape.part] = add(loader, shape);
  return value.kind == VALUE_VECTOR ? value_vector(loader, value.at[0], value.at[1], value.at[2]) : value;
}

Value value_offset(Loader *loader, const Node *agent) {
  return value_results(loader, add(loader, (Node){.op = OP_OFFSET, .reads = READS_SELF, .argument = {agent}}),
                       0);
}

bool value_is_constant(Value value) {
  for (int i = 0; i < value_parts(value); i++)
    if (value.at[i]->op != OP_CONSTANT) return false;
  return true;
}

Vec value_as_vec(Value constant) {
  Vec vector = {0};
  for (int i = 0; i < value_parts(constant); i++) vector.at[i] = constant.at[i]->value;
  return vector;
}

const char *value_kind_name(ValueKind kind) {
  static const char *const names[] = {"a number", "true or false", "a vector", "an agent",
                                      "a type",   "a region",      "a label"};
  return names[kind];
}
