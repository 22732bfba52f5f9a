// Agents that wait to run the rules of their type together.
#pragma once

#include "motion/forces.h"
#include "rules/frame.h"

// Agents of one type, all held in one way, that wait for a block to fill.
typedef struct {
  size_t count;
  uint32_t lacking; // the rules that any of them does not want
  Row rows[BLOCK + MAX_LANES];
  uint32_t wanted[BLOCK + MAX_LANES];
} AgentBatch;

// What a free agent wants: the rules that only drive are not run while it is pinned.
enum { WANTS_DRIVING = 1, WANTS_OTHERS = 2 };

// Where the free agents of each type go.
typedef struct {
  AgentBatch *of_type[MAX_TYPES]; // NULL if it has no rules to run
  TypeSet spared_if_pinned;
  unsigned level; // the members of groups of this level or more are left out
} Batching;

// Adds the free agents from `*row` on, until it reaches `end` or a batch has no room for more. Returns the
// type of such a batch, or NO_INDEX.
KERNEL_DECLARE(int, batches_fill, const Batching *batching, const Agents *agents, Row *row, Row end);

// Puts in the frame those that want any of the rules in `wish`.
KERNEL_DECLARE(void, batches_choose, const AgentBatch *batch, uint32_t wish, Frame *frame);

// What rules use: fields, and these.
enum { PUSHES = MAX_FIELDS, SHIFTS, COLUMN_USES };

// Rules read many columns, a few lines of each at a time, which the processor does not foresee.
typedef struct {
  struct {
    const char *items;
    size_t size;
  } columns[COLUMN_USES];
  size_t count;
  Row next, end; // the rows that are still to be fetched
} LookAhead;

// Marks what a routine uses for every agent, before any condition has dropped some.
void look_ahead_survey(const Routine *routine, bool is_used[COLUMN_USES]);
void look_ahead_start(LookAhead *look_ahead, const bool is_used[COLUMN_USES], const Agents *agents,
                      const Forces *forces);
// Asks for up to this many more rows.
void look_ahead_advance(LookAhead *look_ahead, Row rows);
