// Adds ghosts to a halo for part of a step, and drops them again.
#include "partition/halo.h"
#include "partition/sparse_exchange.h"

// Gives each row that the reader has its remote index + 1, or else 0. Returns how many they are.
static Row mark_rows_read(const Halo *halo, int reader, bool clears, Row *marks) {
  Row count = 0;
  for (const Segment *segment = halo->readers.items; segment < halo->readers.items + halo->readers.count;
       segment++)
    for (size_t i = 0; segment->rank == reader && i < segment->count; i++)
      marks[halo->rows.items[segment->first + i]] = clears ? 0 : ++count;
  return count;
}

// `chosen` has the indices of the copies that are for this reader.
static void add_reader(Halo *halo, const SendList *copies, Segment reader, const Row *chosen, Row *marks,
                       Row *remote_indices) {
  Row known = mark_rows_read(halo, reader.rank, false, marks);
  size_t first = halo->rows.count;
  for (size_t i = reader.first; i < reader.first + reader.count; i++) {
    Row row = copies->rows.items[chosen[i]];
    if (!marks[row]) {
      marks[row] = ++known;
      LIST_PUSH(halo->rows, row);
    }
    if (remote_indices) remote_indices[chosen[i]] = marks[row] - 1;
  }
  if (halo->rows.count > first) {
    LIST_PUSH(halo->readers, (Segment){reader.rank, first, halo->rows.count - first});
    halo->added_readers++;
  }
  mark_rows_read(halo, reader.rank, true, marks);
}

static void add_readers(Halo *halo, const Table *table, const SendList *copies, Row *remote_indices) {
  size_t count = copies->rows.count;
  if (count == 0) return;
  Segments readers = {0};
  Row *indices = NEW(Row, count), *chosen = NEW(Row, count), *marks = NEW(Row, table->owned);
  for (size_t i = 0; i < count; i++) indices[i] = (Row)i;
  segments_plan(&readers, copies->ranks.items, count);
  segments_fill(&readers, copies->ranks.items, count, indices, sizeof *indices, chosen);
  for (size_t i = 0; i < readers.count; i++)
    add_reader(halo, copies, readers.items[i], chosen, marks, remote_indices);
  free(readers.items);
  free(indices);
  free(chosen);
  free(marks);
}

static void take_ghosts(Halo *halo, Table *table, const SparseExchange *records) {
  size_t count = sparse_count(records);
  Row first = table->count;
  if (count == 0) return;
  migration_need_room(table, halo->ghost_count + count);
  for (size_t i = 0; i < count; i++) {
    if (i == 0 || records->ranks.items[i] != records->ranks.items[i - 1]) {
      LIST_PUSH(halo->owners, (Segment){records->ranks.items[i], halo->ghost_count + i, 0});
      halo->added_owners++;
    }
    halo->owners.items[halo->owners.count - 1].count++;
  }
  halo->ghost_count += (Row)count;
  table_resize(table, first + count);
  table_unpack(table, COLUMN_SHARED, first, count, records->bytes.items);
}

void halo_extend(Halo *halo, Table *table, const SendList *copies, Row *remote_indices, Comm *comm) {
  size_t first_reader = halo->readers.count, first_row = halo->rows.count;
  add_readers(halo, table, copies, remote_indices);
  SparseExchange records = {.size = table_record_size(table, COLUMN_SHARED)};
  size_t count = halo->rows.count - first_row;
  LIST_RESIZE(records.bytes, count * records.size);
  for (size_t i = first_reader; i < halo->readers.count; i++)
    for (size_t k = 0; k < halo->readers.items[i].count; k++)
      LIST_PUSH(records.ranks, halo->readers.items[i].rank);
  if (count > 0) table_pack(table, COLUMN_SHARED, halo->rows.items + first_row, count, records.bytes.items);
  sparse_exchange(&records, comm);
  take_ghosts(halo, table, &records);
  sparse_free(&records);
}

void halo_retract(Halo *halo, Table *table) {
  for (; halo->added_readers > 0; halo->added_readers--)
    halo->rows.count -= halo->readers.items[--halo->readers.count].count;
  for (; halo->added_owners > 0; halo->added_owners--) {
    Row count = (Row)halo->owners.items[--halo->owners.count].count;
    halo->ghost_count -= count;
    if (table->count > table->owned) table->count -= count;
  }
}
