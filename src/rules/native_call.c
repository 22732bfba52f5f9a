// Calls a behaviour that is written in C.
#include "rules/native_call.h"

#include <string.h>

NativeColumn *native_columns_create(const Model *model) {
  if (model->native_calls.count == 0) return NULL;
  int most = 0;
  for (size_t i = 0; i < model->native_calls.count; i++)
    if (model->native_calls.items[i].native->columns > most)
      most = model->native_calls.items[i].native->columns;
  return NEW(NativeColumn, (size_t)most + 1); // and the spare one
}

void native_block_perform(NativeBlock *block, const Instruction *instruction) {
  const Node *node = instruction->node;
  const Native *native = block->call->native;
  if (node->op == OP_PASS)
    memcpy(block->columns[node->part], instruction->in[1], block->count * sizeof(double));
  else if (node->op == OP_FETCH)
    memcpy(instruction->out[0], block->columns[node->part], block->count * sizeof(double));
  else
    native->function(block, native->context);
}

// Which part of a port `suffix` names, or NO_INDEX.
static int part_named(const Port *port, const char *suffix) {
  if (port->kind != VALUE_VECTOR) return suffix[0] ? NO_INDEX : 0;
  return suffix[0] == '.' && suffix[1] >= 'x' && suffix[1] <= 'z' && !suffix[2] ? suffix[1] - 'x' : NO_INDEX;
}

double *native_block_column(NativeBlock *block, const char *name, bool is_output) {
  const Native *native = block->call->native;
  size_t length = strcspn(name, ".");
  const char *advice = "declare it when the behaviour is registered";
  for (size_t i = 0; i < native->ports.count; i++) {
    const Port *port = &native->ports.items[i];
    if (port->is_output != is_output || strncmp(port->name, name, length) != 0 || port->name[length])
      continue;
    int part = part_named(port, name + length);
    if (part != NO_INDEX) return block->columns[port->column + part];
    advice = port->kind == VALUE_VECTOR ? "a vector's columns end in .x, .y and .z" : "that is no vector";
  }
  error_set(block->error, STATUS_FAILED, "the C function of '%s' asks for an %s '%.80s', which it lacks; %s",
            native->name, is_output ? "output" : "input", name, advice);
  return block->columns[native->columns];
}

void native_block_fail(NativeBlock *block, const char *message) {
  error_at(block->error, block->call->origin, "at step %u, %s() failed: %s", block->step,
           block->call->native->name, message);
}
