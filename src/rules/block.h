// The block of agents that routines are running for, and what they have found out about it. Rules read the
// state from before the step, so what one rule has found serves those after it.
#pragma once

#include "geometry/points.h"
#include "rules/frame.h"
#include "world/agents.h"

// A block remembers this many conditions. Later ones take the place of those whose serials are congruent.
enum { REMEMBERED_CONDITIONS = 64 };

// Each part is worked out when it is first asked for.
typedef struct {
  const Agents *agents;
  uint64_t number; // counts the blocks
  size_t count;
  Row rows[BLOCK + MAX_LANES];
  uint32_t slots[BLOCK]; // 0, 1, 2 and so on
  bool has_points, knows_placed, any_placed;
  double *points[3], *scratch[3]; // registers: the positions of all, and of some
  struct {
    uint64_t number;
    const Node *condition;
  } unmet[REMEMBERED_CONDITIONS];
} AgentBlock;

void block_init(AgentBlock *block, const Agents *agents);
void block_free(AgentBlock *block);
// The agents must stay as they are until the next block begins.
void block_begin(AgentBlock *block, const Row *rows, size_t count);

// The same for one agent. The rows after it stay as they were, and so must be rows that exist.
static inline void block_begin_alone(AgentBlock *block, Row row) {
  block->number++;
  block->count = 1;
  block->has_points = block->knows_placed = false;
  block->rows[0] = row;
}

// Likewise, with as many owned rows as fit from this one on.
void block_begin_stretch(AgentBlock *block, Row first);

// Puts all its agents in the frame.
void block_fill_frame(const AgentBlock *block, Frame *frame);
// The positions of some of its agents, given in its order. They last until the next call. Pads the rows.
Points block_points(AgentBlock *block, Row *rows, size_t count);
// Whether remainder_is_placed() holds for any agent.
bool block_any_placed(AgentBlock *block);

// Notes that a CODE_FILTER has dropped all of the block.
static inline void block_note_unmet(AgentBlock *block, const Node *condition) {
  block->unmet[condition->serial % REMEMBERED_CONDITIONS].number = block->number;
  block->unmet[condition->serial % REMEMBERED_CONDITIONS].condition = condition;
}
// Whether the routine has a plain condition that no agent in the block meets, as far as is known.
bool block_rules_out(const AgentBlock *block, const Routine *routine);
