// Sorts rows by id, and finds ranges of ids that have equal work.
#include "features/spaceless/id_ranges.h"

#include "base/key_sort.h"

enum { STRIDE = 64 };

void id_ranges_sort(Table *table) {
  Row count = table->owned;
  bool is_sorted = true;
  for (Row row = 1; row < count; row++) is_sorted &= table->id[row - 1] < table->id[row];
  if (is_sorted) return;
  KeyedRow *unsorted = NEW(KeyedRow, count), *sorted = NEW(KeyedRow, count);
  for (Row row = 0; row < count; row++) unsorted[row] = (KeyedRow){table->id[row], row};
  key_sort(unsorted, sorted, count);
  free(unsorted);
  Row *order = NEW(Row, count);
  for (Row row = 0; row < count; row++) order[row] = sorted[row].row;
  free(sorted);
  table_reorder(table, order);
  free(order);
}

// An agent counts half if it has that very id, so that a heavy one goes to the range that has most of it.
// `sums` has the work before every STRIDE-th row.
static uint64_t work_below(const Table *table, const uint32_t *work, const uint64_t *sums, uint64_t id) {
  Row low = 0;
  for (Row high = table->owned; low < high;) {
    Row middle = low + (high - low) / 2;
    if (table->id[middle] < id)
      low = middle + 1;
    else
      high = middle;
  }
  uint64_t below = sums[low / STRIDE];
  for (Row row = low - low % STRIDE; row < low; row++) below += work[row];
  return below + (low < table->owned && table->id[low] == id ? work[low] / 2 : 0);
}

// The last id before each rank's range, found a bit at a time. Release the result with free().
static uint64_t *find_starts(const Table *table, const uint32_t *work, const Comm *comm) {
  size_t ranks = (size_t)comm->size;
  uint64_t *sums = NEW(uint64_t, table->owned / STRIDE + 1), *starts = NEW(uint64_t, ranks),
           *below = NEW(uint64_t, ranks), total = 0;
  for (Row row = 0; row < table->owned; row++) {
    total += work[row];
    if ((row + 1) % STRIDE == 0) sums[(row + 1) / STRIDE] = total;
  }
  total = comm_total(comm, total);
  for (uint64_t bit = UINT64_C(1) << 63; bit; bit /= 2) {
    for (size_t rank = 0; rank < ranks; rank++)
      below[rank] = work_below(table, work, sums, starts[rank] | bit);
    comm_sum(comm, below, ranks);
    for (size_t rank = 0; rank < ranks; rank++)
      if ((double)below[rank] <= (double)total * (double)rank / (double)ranks) starts[rank] |= bit;
  }
  free(below);
  free(sums);
  return starts;
}

SendList id_ranges_emigrants(const Table *table, const uint32_t *work, const Comm *comm) {
  uint64_t *starts = find_starts(table, work, comm);
  SendList leaving = {0};
  int rank = 0;
  for (Row row = 0; row < table->owned; row++) {
    while (rank + 1 < comm->size && table->id[row] > starts[rank + 1]) rank++;
    if (rank != comm->rank) send_list_add(&leaving, row, rank);
  }
  free(starts);
  return leaving;
}
