// Implements the public C API of holon.h, over the lower layers. holon_main() is in cli/program.c.
#include "engine/holon.h"

#include "rules/native_call.h"

HolonBehaviour *holon_behaviour_register(const char *name, unsigned version, HolonFunction *function,
                                         void *context) {
  return natives_register(name, version, function, context);
}

static void add_port(HolonBehaviour *behaviour, const char *name, HolonKind kind, bool is_output) {
  if (kind != HOLON_NUMBER && kind != HOLON_TRUTH && kind != HOLON_VECTOR)
    natives_reject(behaviour, "the kind of '%s' is %d; give HOLON_NUMBER, HOLON_TRUTH or HOLON_VECTOR",
                   name ? name : "", (int)kind);
  ValueKind held = kind == HOLON_VECTOR ? VALUE_VECTOR : kind == HOLON_TRUTH ? VALUE_TRUTH : VALUE_NUMBER;
  natives_add_port(behaviour, name, held, is_output);
}

void holon_behaviour_add_input(HolonBehaviour *behaviour, const char *name, HolonKind kind) {
  add_port(behaviour, name, kind, false);
}

void holon_behaviour_add_output(HolonBehaviour *behaviour, const char *name, HolonKind kind) {
  add_port(behaviour, name, kind, true);
}

size_t holon_block_size(const HolonBlock *block) {
  return block->count;
}

const double *holon_block_input(HolonBlock *block, const char *name) {
  return native_block_column(block, name ? name : "", false);
}

double *holon_block_output(HolonBlock *block, const char *name) {
  return native_block_column(block, name ? name : "", true);
}

void holon_block_fail(HolonBlock *block, const char *message) {
  native_block_fail(block, message ? message : "it gave no reason");
}

double holon_maths_exp(double x) {
  return maths_exp(x);
}

double holon_maths_log(double x) {
  return maths_log(x);
}

double holon_maths_pow(double x, double y) {
  return maths_pow(x, y);
}

double holon_maths_sin(double x) {
  return maths_sin(x);
}

double holon_maths_cos(double x) {
  return maths_cos(x);
}
