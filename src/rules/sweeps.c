// Fills blocks with the agents that may meet a rule's conditions, and then with those that do.
#include "rules/sweeps.h"

// A rule is rare if no more than one in this many of those who are tested meets its conditions.
enum { RARITY = 16 };

typedef struct {
  Row rows[2 * BLOCK];
  size_t count;
} WaitingRows;

// Runs a routine for a block from the front of the rows, and leaves the rest waiting.
static void run_block(Machine *machine, const Routine *routine, size_t skipped, WaitingRows *waiting,
                      Frame *frame) {
  size_t count = waiting->count < BLOCK ? waiting->count : BLOCK;
  machine_begin_block(machine, waiting->rows, count, frame);
  machine_run_from(machine, routine, skipped, frame);
  waiting->count -= count;
  memmove(waiting->rows, waiting->rows + count, waiting->count * sizeof(Row));
}

// The routine's first test, if it is of bytes; or else one that all pass.
static RowSelection selection_for(const Agents *agents, const Routine *routine, uint8_t type) {
  RowSelection selection = {agents->type, agents->type, type, {NULL, type, true}, 0, agents->table.owned, 0};
  ByteTest test = routine->instructions.items[0].byte_test;
  if (!test.load) return selection;
  selection.test = test;
  if (test.load->index != FIELD_TYPE) selection.column = agents->variable[test.load->index];
  return selection;
}

size_t sweeps_run(Machine *machine, const CompiledRule *rule, uint8_t type, SweepRecord *record) {
  const Routine *routine = record->is_rare ? rule->test : rule->routine;
  RowSelection selection = selection_for(&machine->world->agents, routine, type);
  WaitingRows selected, passed;
  Frame frame;
  size_t tested = 0, met = selected.count = passed.count = 0;
  while ((selected.count = KERNEL_CALL(sweeps_select, &selection, selected.rows, selected.count)) > 0) {
    tested += selected.count;
    run_block(machine, routine, selection.test.load != NULL, &selected, &frame);
    tested -= selected.count;
    met += frame.count;
    if (!record->is_rare) continue;
    memcpy(passed.rows + passed.count, frame.rows, frame.count * sizeof(Row));
    if ((passed.count += frame.count) >= BLOCK) run_block(machine, rule->actions, 0, &passed, &frame);
  }
  if (passed.count > 0) run_block(machine, rule->actions, 0, &passed, &frame);
  record->is_rare = met * RARITY <= tested;
  return selection.of_type;
}
