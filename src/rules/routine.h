// Routines: the bytecode of rules and expressions. Each instruction works on a block of agents at once, so
// dispatch costs nothing per agent.
#pragma once

#include "model/model.h"

enum { BLOCK = 256, MAX_RESULTS = 4, CACHE_LINE = 64 };

typedef enum {
  CODE_COMPUTE, // a node of the graph
  CODE_GATHER,  // gives each pair the value of its agent, from the routine outside
  CODE_FILTER,  // drops the lanes in which a lone operand is false, or the first of two is not less
  CODE_ACT,
  CODE_RECALL, // each agent's estimate of a node that is estimable
  CODE_STORE,  // copies its operand out for the caller
  CODE_RESULT  // ends a routine, leaving its operands for the caller
} Code;

typedef LIST(double *) Registers; // each has BLOCK lanes, and a vector to spare

// A condition on a column of bytes, of the agent's own or of the neighbour, which needs no registers.
typedef struct {
  const Node *load; // NULL if the condition is no such one
  uint8_t value;
  bool is_equal; // to that, or else unequal
} ByteTest;

typedef struct Instruction {
  Code code;
  Op op; // the node's, or one that does an operand's work too
  const Node *node;
  const Action *action;
  uint32_t ordinal;      // of the action, in Library.actions; or of the term, or the store
  struct Routine *inner; // run for each neighbour
  const double *in[NODE_ARGUMENTS];
  double *out[MAX_RESULTS];
  ByteTest byte_test; // of a filter, in place of its operands
  Registers live;     // what a filter must compact
  bool may_narrow;    // a sum over neighbours, of which single precision is enough
  bool is_here;       // a question about the agent's own position, which then takes no registers
} Instruction;

typedef struct Routine {
  LIST(Instruction) instructions;
  bool has_pairs;
  NodeList plain_conditions;        // its first ones, as far as they need only the agent's own fields
  const struct Routine *estimating; // the same with estimates in place of the estimable nodes, or NULL
} Routine;

// A node that is the same for all agents, and the register that is kept full of its value.
typedef struct {
  const Node *node;
  double *lanes;
} Uniform;

// Owns routines, and the registers that they share. Start with the model, and zeros.
typedef struct {
  LIST(Routine *) routines;
  LIST(const Action *) actions;
  Registers temporaries[2]; // for agents, and for pairs
  LIST(Uniform) uniforms;
  Map uniform_of;
  const Model *model;
  double *discard; // takes the results that nothing reads
} Library;

// Keeps the agents that meet each condition in turn, takes the actions, and leaves the results.
typedef struct {
  NodeList conditions;
  const Action *actions;
  size_t action_count;
  const Node *results[3];
  bool may_narrow; // see rules/narrowing.h
} Recipe;

// Release with free().
double *register_create(void);

const Routine *routine_compile(Library *library, const Recipe *recipe);
// One that copies each node's values to the machine's stores, in order.
const Routine *routine_compile_stores(Library *library, const NodeList *nodes);
void library_free(Library *library);

static inline const double *const *routine_results(const Routine *routine) {
  return routine->instructions.items[routine->instructions.count - 1].in;
}
// An instruction's results, with NULL for those that nothing reads.
static inline void wanted_results(const Library *library, const Instruction *instruction,
                                  double *out[MAX_RESULTS]) {
  for (int part = 0; part < MAX_RESULTS; part++)
    out[part] = instruction->out[part] == library->discard ? NULL : instruction->out[part];
}
// The parts of these lie together, so one instruction has all three as its results.
static inline bool node_loads_whole_vector(const Node *node) {
  return node->op == OP_LOAD && (node->index == FIELD_POSITION || node->index == FIELD_VELOCITY);
}
// Such a node is given the neighbour's row directly, not through a register.
static inline bool node_reads_neighbour(const Node *node) {
  bool draws = node->op == OP_RANDOM || node->op == OP_RANDOM_POINT;
  bool reads =
      node->op == OP_LOAD || node->op == OP_OFFSET || node->op == OP_FEATURE || node->op == OP_PARTNER;
  return (reads || draws) && node->argument[0] && node->argument[0]->op == OP_OTHER;
}
