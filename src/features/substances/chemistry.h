// What a model says of the reactions among its substances, and the form in which a run evaluates them.
#pragma once

#include "features/substances/settings.h"

enum { MAX_CHEMICAL_REACTIONS = 1000 };

// Bit i is substance i, or species i of a network.
typedef uint64_t SubstanceSet;
_Static_assert(MAX_SUBSTANCES <= 64, "a set of substances is one word");

// The `index` of an OP_INPUT in a rate. A concentration has that of its substance.
enum {
  RATE_INPUT_TIME = MAX_SUBSTANCES,
  RATE_INPUT_FREE,                                     // + a substance: 0 where it is held, and otherwise 1
  RATE_INPUT_REGION = RATE_INPUT_FREE + MAX_SUBSTANCES // + a region: the share of the cell that lies in it
};

typedef struct ChemicalReaction {
  const char *equation, *law; // as written
  Origin origin;
  int region;                    // or NO_INDEX for everywhere
  const Node *rate;              // forward less backward
  double change[MAX_SUBSTANCES]; // products less reactants
  SubstanceSet involved;         // in the equation or in the rate
} ChemicalReaction;

typedef struct {
  Op op;
  uint32_t out, in[3]; // registers
} RateOperation;

// A register that has the same value in all cells throughout an update.
typedef struct {
  uint32_t out;
  const Node *node;
} RateSetting;

// Substances that reactions join, which are its species. Its registers begin with their concentrations, the
// time and the factors, in that order.
typedef struct ReactionNetwork {
  size_t size;
  int substances[MAX_SUBSTANCES];
  double tolerance; // of a step's error, as a share of a concentration
  bool reads_time;

  int *factors; // the other inputs, which differ by cell and never change
  RateSetting *settings;
  RateOperation *operations; // first those for the rates and the changes, and then those for the derivatives
  size_t factor_count, setting_count, change_operations, operation_count, register_count;

  // These are registers.
  uint32_t change[MAX_SUBSTANCES], change_by_time[MAX_SUBSTANCES], *jacobian; // the last is by rows
  uint32_t *rates; // of the model's reactions, or 0 for those of other networks

  SubstanceSet pattern[MAX_SUBSTANCES]; // by row: the entries of the Jacobian's LU factors that may not be 0
  double *invariants;                   // rows of weights, whose sums over the species no reaction changes
  size_t invariant_count;
} ReactionNetwork;

static inline const Node *rate_input(Graph *graph, int index) {
  return graph_add(graph, (Node){.op = OP_INPUT, .index = index, .reads = READS_SELF});
}

// Groups the model's reactions into networks, which belong to the model.
void networks_compile(Model *model);
