// The behaviours that the program has registered through holon.h. They last as long as the process.
#pragma once

#include "base/spelling.h"
#include "model/model.h"

struct HolonBlock;
typedef void NativeFunction(struct HolonBlock *block, void *context);

// An input or an output.
typedef struct {
  char *name;
  ValueKind kind;
  bool is_output;
  int column; // the first of three, for a vector
} Port;

struct HolonBehaviour {
  char *name;
  unsigned version;
  NativeFunction *function;
  void *context;
  LIST(Port) ports;
  int columns;
};

// These come before MPI starts, so the first mistake waits for natives_check().
Native *natives_register(const char *name, unsigned version, NativeFunction *function, void *context);
void natives_add_port(Native *native, const char *name, ValueKind kind, bool is_output);
void natives_reject(const Native *native, const char *format, ...) PRINTF_LIKE(2);
// False if there was a mistake. From then on, the behaviours cannot change.
bool natives_check(Error *error);

// NULL if there is none.
const Native *natives_find(const char *name);
void natives_offer_names(Spelling *spelling);

// ACTION_PUSH, ACTION_MOVE or ACTION_SET.
ActionKind port_action(const Port *output);
