// Keeps copies of agents for the log.
#include "world/journal.h"

#include <string.h>

void journal_init(Journal *journal, const Agents *like) {
  agents_init(&journal->agents, like->model, like->is_adaptive);
  TABLE_ADD(&journal->agents.table, "step", COLUMN_U32, 0, journal->step);
}

void journal_add(Journal *journal, const Agents *agents, Row row, uint32_t step) {
  Table *table = &journal->agents.table;
  Row entry = table_append(table, 1);
  for (size_t i = 0; i < agents->table.columns.count; i++) {
    const Column *column = &agents->table.columns.items[i];
    memcpy(table->columns.items[i].data + entry * column->size, column->data + row * column->size,
           column->size);
  }
  journal->step[entry] = step;
}

void journal_clear(Journal *journal) {
  journal->agents.table.owned = journal->agents.table.count = 0;
}
