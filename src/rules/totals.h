// Works out expressions about the whole world: measures, and the stop condition.
#pragma once

#include "rules/byte_counts.h"
#include "rules/grouping.h"
#include "rules/order_statistics.h"

typedef struct {
  const Node *node;
  size_t pass;
  const Routine *routine; // NULL if it is counted from bytes, or follows the total before it
  int result;             // in its pass's program of bytes, or NO_INDEX
  size_t first, groups;   // of its accumulators, while its pass is under way
  ValueSample sample;
} Total;

// The totals that some expressions need. One pass over the agents takes all those that need no other; the
// next takes those that need only these, and so on.
typedef struct {
  LIST(Total) totals; // by pass, and then by table
  LIST(ByteProgram) passes;
  LIST(Grouping) groupings; // by table, if those are wanted
  double **group_totals;    // by serial
  bool may_fail;            // some look at neighbours, or need a function that may have no value
  bool *needed;             // by serial: the nodes that must have a value
  bool *asks;               // by cluster question
  RowList *counted;
} Totals;

typedef struct {
  NodeList values;
  bool has_tables;  // all the model's
  RowList *counted; // unless NULL, it is left with the rows that the last total took in
} TotalsWanted;

Totals totals_compile(Machine *machine, TotalsWanted wanted);
void totals_free(Totals *totals);
// Collective. Afterwards the values are in machine->values, and those of tables in the groupings. The cluster
// questions that the totals ask must have been answered.
void totals_take(Totals *totals, Machine *machine, Error *error);

static inline bool total_is_count(const Node *total) {
  return total->op == OP_WORLD_SUM && node_is(total->argument[1], 1);
}
static inline bool total_needs_sample(const Node *total) {
  return total->op == OP_WORLD_QUANTILE || total->op == OP_WORLD_GAPS;
}
