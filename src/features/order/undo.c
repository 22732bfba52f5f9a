// Records what speculative turns change, and takes it back.
#include "features/order/turns.h"

#include <string.h>

static char *item_of(const Undo *undo) {
  char *data;
  memcpy((void *)&data, undo->column, sizeof data);
  return data + undo->row * undo->size;
}

void speculation_save(Speculation *speculation, void *column, size_t size, Row row) {
  Undo undo = {UNDO_BYTES, row, column, size};
  LIST_PUSH(speculation->undo, undo);
  LIST_RESIZE(speculation->saved, speculation->saved.count + size);
  memcpy(speculation->saved.items + speculation->saved.count - size, item_of(&undo), size);
}

void speculation_note_move(Speculation *speculation, UndoKind kind, Row row) {
  LIST_PUSH(speculation->undo, (Undo){.kind = kind, .row = row});
}

void speculation_note_birth(Turns *turns, Row child) {
  Speculation *speculation = turns->speculation;
  speculation_note_move(speculation, UNDO_BIRTH, child);
  LIST_PUSH(speculation->is_shared, false);
  LIST_PUSH(speculation->owners, turns->world->comm->rank);
  LIST_PUSH(speculation->changed, (ChangedRow){.row = child, .is_born = true});
}

static void drop_last_row(Turns *turns) {
  Table *table = &turns->world->agents.table;
  table->count--;
  for (const Column *column = table->columns.items; column < table->columns.items + table->columns.count;
       column++)
    memset(column->data + table->count * column->size, 0, column->size);
  turns->world->fate.count--;
  turns->speculation->is_shared.count--;
  turns->speculation->owners.count--;
}

void speculation_undo(Turns *turns, size_t kept) {
  Speculation *speculation = turns->speculation;
  for (size_t end = kept > 0 ? speculation->undo_ends.items[kept - 1] : 0; speculation->undo.count > end;) {
    const Undo *undo = &speculation->undo.items[--speculation->undo.count];
    switch (undo->kind) {
    case UNDO_BYTES:
      memcpy(item_of(undo), speculation->saved.items + (speculation->saved.count -= undo->size), undo->size);
      break;
    case UNDO_DEPARTURE: lookups_note_arrival(turns, undo->row, NULL); break;
    case UNDO_ARRIVAL: lookups_note_departure(turns, undo->row, false); break;
    case UNDO_BIRTH: drop_last_row(turns);
    }
  }
}
