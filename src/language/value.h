// Building typed expressions out of the graph's scalar nodes.
#pragma once

#include "language/loader.h"

const Node *node_constant(Loader *loader, double value);
const Node *node_unary(Loader *loader, Op op, const Node *a);
const Node *node_binary(Loader *loader, Op op, const Node *a, const Node *b);
const Node *node_select(Loader *loader, const Node *condition, const Node *yes, const Node *no);
const Node *node_part(Loader *loader, const Node *several, int part);
const Node *node_step(Loader *loader);
const Node *node_fact(Loader *loader, int fact);
const Node *node_other(Loader *loader);
// Four random fractions, drawn for each neighbour if the scope has one.
const Node *node_random(Loader *loader, Scope scope, int purpose);
// The time that a number of steps take.
const Node *node_time_of(Loader *loader, const Node *steps);
const Node *node_dot(Loader *loader, Value a, Value b);
const Node *node_length(Loader *loader, Value vector);
// Whether the type of the agent in `agent`, or one's own if that is NULL, is one of these.
const Node *node_has_type(Loader *loader, const Node *agent, TypeSet types);

static inline Value value_number(const Node *node) {
  return (Value){.kind = VALUE_NUMBER, .at = {node}};
}
static inline Value value_truth(const Node *node) {
  return (Value){.kind = VALUE_TRUTH, .at = {node}};
}
static inline Value value_label(const Category *category, const Node *node) {
  return (Value){.kind = VALUE_CATEGORY, .at = {node}, .category = category};
}
// It has no nodes, and only says what the field holds.
static inline Value value_like_field(const Field *field) {
  return (Value){.kind = field->kind, .category = field->kind == VALUE_CATEGORY ? field->category : NULL};
}
static inline int value_parts(Value value) {
  return value.kind == VALUE_VECTOR ? 3 : value.kind == VALUE_REGION ? 0 : 1;
}
Value value_vector(Loader *loader, const Node *x, const Node *y, const Node *z);
Value value_fixed_vector(Loader *loader, Vec vector);
// Results `first` and up of an operation, as a vector.
Value value_results(Loader *loader, const Node *several, int first);
// Part by part; a number goes with every part of a vector.
Value value_combine(Loader *loader, Op op, Value a, Value b);
Value value_select(Loader *loader, const Node *condition, Value yes, Value no);
Value value_unit(Loader *loader, Value vector);
// A field of the agent in `agent`, or one's own if that is NULL.
Value value_field(Loader *loader, int field, const Node *agent);
Value value_offset(Loader *loader, const Node *agent);

bool value_is_constant(Value value);
Vec value_as_vec(Value constant);
// With its article: "a number".
const char *value_kind_name(ValueKind kind);
