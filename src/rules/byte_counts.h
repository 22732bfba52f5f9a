// Counts the agents that meet conditions on types, truths and labels, straight from their columns of bytes.
#pragma once

#include "rules/machine.h"
#include "rules/tallies.h"

// Each has a register, which holds its truth for a stretch of rows.
typedef struct {
  ByteOp op;
  int field;         // of BYTES_EQUAL
  const Node *value; // that it is compared with, or NULL for true; or that is filled in
  uint32_t operand[2];
} ByteInstruction;

// All zeros is an empty program.
typedef struct {
  LIST(ByteInstruction) instructions;
  Map result_of; // by serial
  uint8_t *registers;
} ByteProgram;

enum { BYTE_STRETCH = 8 * BLOCK };

// Returns the register of the truth that both nodes hold, or NO_INDEX if bytes cannot tell.
int byte_counts_compile(ByteProgram *program, const Model *model, const Node *condition, const Node *also);
// For up to BYTE_STRETCH rows.
void byte_counts_run(ByteProgram *program, const Machine *machine, Row first, size_t count);
static inline const uint8_t *byte_counts_truths(const ByteProgram *program, int result) {
  return program->registers + (size_t)result * BYTE_STRETCH;
}
uint32_t byte_counts_result(const ByteProgram *program, int result, size_t count);
void byte_counts_free(ByteProgram *program);
