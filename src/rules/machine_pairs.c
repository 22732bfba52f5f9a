// The part of the machine that runs an inner routine for each neighbour of each agent, and combines the
// results.
#include "rules/lanes.h"
#include "rules/machine.h"

#include <string.h>

// Terms are combined once there are this many, while they are still in the cache.
enum { TERM_BATCH = 1024 };

static const Row *neighbours_of(Machine *machine, int search, Row row, uint32_t slot, size_t *count) {
  Acquaintances *known = &machine->acquaintances[search];
  if (known->block != machine->block) known->found.count = 0;
  known->block = machine->block;
  if (known->found_in[slot] != machine->block) {
    LIST_RESERVE(known->found, known->found.count);
    known->found_in[slot] = machine->block;
    known->begin[slot] = known->found.count;
    neighbours_find(&machine->neighbours, search, row, &known->found);
    known->end[slot] = known->found.count;
  }
  *count = known->end[slot] - known->begin[slot];
  return known->found.items + known->begin[slot];
}

#define APPEND(list, at, source, added)                                                                      \
  (LIST_RESIZE(list, (at) + (added)), memcpy((list).items + (at), source, (added) * sizeof *(list).items))

static void run_pairs(Machine *machine, const Instruction *instruction, Frame *pairs) {
  machine_run(machine, instruction->inner, pairs);
  Terms *terms = &machine->terms;
  size_t at = terms->lanes.count, added = instruction->code == CODE_COMPUTE ? pairs->count : 0;
  const double *const *results = routine_results(instruction->inner);
  pairs->count = 0;
  if (added == 0) return;
  APPEND(terms->lanes, at, pairs->slots, added);
  if (instruction->node->op == OP_NEIGHBOUR_PICK) APPEND(terms->others, at, pairs->others, added);
  for (int part = 0; part < 3 && results[part]; part++) APPEND(terms->values[part], at, results[part], added);
}

static double least(const double *values, size_t count) {
  double found = INFINITY;
  for (size_t i = 0; i < count; i++) found = lesser_of(values[i], found);
  return found + 0; // of 0 and -0, neither is less
}

static Row least_neighbour(const double *values, const Row *others, size_t count, const uint64_t *ids) {
  size_t best = 0;
  for (size_t i = 1; i < count; i++)
    if (values[i] < values[best] || (values[i] == values[best] && ids[others[i]] < ids[others[best]]))
      best = i;
  return others[best];
}

static void combine_run(Machine *machine, const Instruction *instruction, size_t begin, size_t count) {
  const Terms *terms = &machine->terms;
  const Node *node = instruction->node;
  double *const *out = instruction->out;
  Row lane = terms->lanes.items[begin];
  if (node->op == OP_NEIGHBOUR_MIN) {
    out[0][lane] = least(terms->values[0].items + begin, count);
  } else if (node->op == OP_NEIGHBOUR_PICK) {
    out[0][lane] = least_neighbour(terms->values[0].items + begin, terms->others.items + begin, count,
                                   machine->world->agents.table.id);
  } else {
    out[NEIGHBOUR_COUNT_PART][lane] = (double)count;
    for (int part = 0; part < 3; part++)
      if (out[part] != machine->library.discard)
        out[part][lane] = KERNEL_CALL(lanes_sum, terms->values[part].items + begin, count);
  }
}

static void combine_terms(Machine *machine, const Instruction *instruction) {
  RowList *lanes = &machine->terms.lanes;
  for (size_t begin = 0, end = 0; begin < lanes->count; begin = end) {
    while (end < lanes->count && lanes->items[end] == lanes->items[begin]) end++;
    combine_run(machine, instruction, begin, end - begin);
  }
  lanes->count = 0;
}

// The answers of an agent that has no neighbours.
static void clear_answers(const Instruction *instruction, size_t count) {
  Op op = instruction->node->op;
  double none = op == OP_NEIGHBOUR_MIN ? INFINITY : op == OP_NEIGHBOUR_PICK ? NO_INDEX : 0;
  for (int part = 0; part < (op == OP_NEIGHBOUR_SUM ? MOST_RESULTS : 1); part++)
    for (size_t lane = 0; lane < count; lane++) instruction->out[part][lane] = none;
}

void machine_visit_neighbours(Machine *machine, const Instruction *instruction, const Frame *frame) {
  bool asks = instruction->code == CODE_COMPUTE;
  int search = asks ? instruction->node->index : instruction->action->search;
  if (asks) clear_answers(instruction, frame->count);
  Frame pairs;
  pairs.count = 0;
  for (uint32_t lane = 0; lane < frame->count; lane++) {
    size_t left;
    Row row = frame->rows[lane];
    for (const Row *next = neighbours_of(machine, search, row, frame->slots[lane], &left); left > 0;) {
      size_t at = pairs.count, taken = left < BLOCK - at ? left : BLOCK - at;
      for (size_t i = 0; i < taken; i++) {
        pairs.rows[at + i] = row;
        pairs.slots[at + i] = lane;
        pairs.others[at + i] = next[i];
      }
      next += taken;
      left -= taken;
      if ((pairs.count += taken) == BLOCK) run_pairs(machine, instruction, &pairs);
    }
    if (machine->terms.lanes.count < TERM_BATCH && lane + 1 < frame->count) continue;
    run_pairs(machine, instruction, &pairs);
    combine_terms(machine, instruction);
  }
}
