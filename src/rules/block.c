// Keeps what the routines of one block of agents share.
#include "rules/block.h"

#include "rules/lanes.h"

void block_init(AgentBlock *block, const Agents *agents) {
  *block = (AgentBlock){.agents = agents};
  for (uint32_t slot = 0; slot < BLOCK; slot++) block->slots[slot] = slot;
  for (int axis = 0; axis < 3; axis++) {
    block->points[axis] = register_create();
    block->scratch[axis] = register_create();
  }
}

void block_free(AgentBlock *block) {
  for (int axis = 0; axis < 3; axis++) {
    free(block->points[axis]);
    free(block->scratch[axis]);
  }
}

void block_begin(AgentBlock *block, const Row *rows, size_t count) {
  block->number++;
  block->count = count;
  block->has_points = block->knows_placed = false;
  rows_padded(memcpy(block->rows, rows, count * sizeof *rows), count);
}

void block_begin_stretch(AgentBlock *block, Row first) {
  Row rows[BLOCK], left = block->agents->table.owned - first;
  for (Row i = 0; i < BLOCK; i++) rows[i] = first + i;
  block_begin(block, rows, left < BLOCK ? left : BLOCK);
}

void block_fill_frame(const AgentBlock *block, Frame *frame) {
  memcpy(frame->rows, block->rows, block->count * sizeof *frame->rows);
  memcpy(frame->slots, block->slots, block->count * sizeof *frame->slots);
  frame->count = block->count;
  frame->is_rearranged = false;
}

static Points all_points(AgentBlock *block) {
  if (!block->has_points)
    KERNEL_CALL(lanes_load_vector, block->agents, FIELD_POSITION, block->rows, block->points, block->count);
  block->has_points = true;
  return (Points){{block->points[0], block->points[1], block->points[2]}, block->count};
}

Points block_points(AgentBlock *block, Row *rows, size_t count) {
  if (count == block->count) return all_points(block);
  KERNEL_CALL(lanes_load_vector, block->agents, FIELD_POSITION, rows_padded(rows, count), block->scratch,
              count);
  return (Points){{block->scratch[0], block->scratch[1], block->scratch[2]}, count};
}

bool block_any_placed(AgentBlock *block) {
  if (block->knows_placed) return block->any_placed;
  Remainder common = ~(Remainder)0;
  for (size_t i = 0; i < block->count; i++) common &= block->agents->remainder[block->rows[i]];
  block->knows_placed = true;
  return block->any_placed = remainder_is_placed(common, block->agents->box->dimensions);
}

bool block_rules_out(const AgentBlock *block, const Routine *routine) {
  for (size_t i = 0; i < routine->plain_conditions.count; i++) {
    const Node *condition = routine->plain_conditions.items[i];
    size_t place = condition->serial % REMEMBERED_CONDITIONS;
    if (block->unmet[place].number == block->number && block->unmet[place].condition == condition)
      return true;
  }
  return false;
}
