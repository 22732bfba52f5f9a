// Runs the parts of a query that are about the member alone, once for each member.
#include "features/keys/candidates.h"

#include <string.h>

void key_candidates_compile(KeyCandidates *candidates, Machine *machine) {
  const Node *condition = candidates->condition;
  candidates->result = candidates->among ? NO_INDEX
                                         : byte_counts_compile(&candidates->bytes, machine->world->model,
                                                               condition, condition);
  if (candidates->result == NO_INDEX)
    candidates->routine = routine_compile(&machine->library, &(Recipe){.conditions = {&condition, 1, 1}});
}

void key_candidates_free(KeyCandidates *candidates) {
  byte_counts_free(&candidates->bytes);
  free(candidates->rows.items);
  free(candidates->is_among.items);
}

static void test_bytes(KeyCandidates *candidates, const Machine *machine, Row first, size_t count) {
  byte_counts_run(&candidates->bytes, machine, first, count);
  memcpy(candidates->is_among.items + first, byte_counts_truths(&candidates->bytes, candidates->result),
         count);
}

static void keep_members(const KeyMembers *members, const Agents *agents, Frame *frame) {
  size_t kept = 0;
  for (size_t i = 0; i < frame->count; i++) {
    Row row = frame->rows[kept] = frame->rows[i];
    frame->slots[kept] = frame->slots[i];
    kept += members->index->group_of.items[row] != NO_GROUP && types_hold(members->types, agents->type[row]);
  }
  frame->count = kept;
  frame->is_rearranged = true;
}

static void run_routine(KeyCandidates *candidates, Machine *machine, Row first, size_t count) {
  uint8_t *is_among = candidates->is_among.items;
  memset(is_among + first, 0, count);
  for (Row done = 0; done < count; done += BLOCK) {
    Frame frame;
    block_begin_stretch(&machine->block, first + done);
    block_fill_frame(&machine->block, &frame);
    if (candidates->among) keep_members(candidates->among, &machine->world->agents, &frame);
    machine_run(machine, candidates->routine, &frame);
    for (size_t i = 0; i < frame.count; i++) is_among[frame.rows[i]] = true;
  }
}

void key_candidates_find(KeyCandidates *candidates, Machine *machine) {
  Row owned = machine->world->agents.table.owned;
  candidates->rows.count = 0;
  LIST_RESIZE(candidates->is_among, (size_t)owned + MAX_LANES);
  memset(candidates->is_among.items + owned, 0, MAX_LANES);
  for (Row first = 0; first < owned; first += BYTE_STRETCH) {
    size_t count = owned - first < BYTE_STRETCH ? owned - first : BYTE_STRETCH;
    if (candidates->routine)
      run_routine(candidates, machine, first, count);
    else
      test_bytes(candidates, machine, first, count);
    KERNEL_CALL(key_rows_listed, candidates->is_among.items + first, first, count, &candidates->rows);
  }
}

void keys_evaluate(Machine *machine, const Routine *routine, const RowList *rows, KeyColumn *by_row) {
  const double *values = routine_results(routine)[0];
  LIST_RESIZE(*by_row, machine->world->agents.table.owned);
  for (size_t first = 0; first < rows->count; first += BLOCK) {
    Frame frame;
    machine_begin_block(machine, rows->items + first,
                        rows->count - first < BLOCK ? rows->count - first : BLOCK, &frame);
    machine_run(machine, routine, &frame);
    for (size_t i = 0; i < frame.count; i++) by_row->items[frame.rows[i]] = values[i];
  }
}

void keys_check_levels(const KeyInputs *inputs, const World *world, size_t levels, Error *error) {
  if (levels > MAX_COMPARED)
    error_at(error, inputs->query->origin,
             "at step %u, what this compares with the asker has over %d different values in one group; round "
             "it, as in floor(other.wealth) > floor(wealth)",
             world->step, MAX_COMPARED);
}
