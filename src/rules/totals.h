// Works out expressions about the whole world: measures, and the stop condition.
#pragma once

#include "rules/machine.h"

typedef struct {
  const Node *node;
  const Routine *routine;
} Total;

// The sums and minima that some expressions need, in an order in which each may read those before it.
typedef struct {
  LIST(Total) totals;
  bool may_fail;    // some look at neighbours, or need a function that may have no value
  bool *needed;     // by serial
  bool *asks;       // by cluster question
  RowList *counted; // unless NULL, it is left with the rows that the last total took in
} Totals;

Totals totals_compile(Machine *machine, NodeList wanted);
void totals_free(Totals *totals);
// Collective. Afterwards the measures' values are in machine->values. The cluster questions that the totals
// ask must have been answered.
void totals_take(const Totals *totals, Machine *machine);
