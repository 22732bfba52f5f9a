// Runs a behaviour that is written in C over a block of agents.
#pragma once

#include "language/natives.h"
#include "rules/routine.h"

// The function gets copies, so it cannot spoil a register.
typedef double NativeColumn[BLOCK];

typedef struct HolonBlock {
  const NativeCall *call;
  NativeColumn *columns;
  size_t count;
  uint32_t step;
  Error *error;
} NativeBlock;

// Enough for any of the model's calls. Release with free().
NativeColumn *native_columns_create(const Model *model);
// OP_PASS, OP_CALL or OP_FETCH.
void native_block_perform(NativeBlock *block, const Instruction *instruction);
// Fails, and gives a spare column, if the behaviour has no such input or output.
double *native_block_column(NativeBlock *block, const char *name, bool is_output);
void native_block_fail(NativeBlock *block, const char *message);
