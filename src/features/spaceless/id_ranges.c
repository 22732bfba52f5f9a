// Sorts rows by id, and finds ranges of ids that have equal work.
#include "features/spaceless/id_ranges.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, ID_BITS = 53, STRIDE = 64 };

typedef struct {
  uint64_t *ids;
  Row *rows;
} Keyed;

static void sort_by_digit(Keyed from, Keyed to, Row count, int shift) {
  Row starts[DIGITS + 1] = {0};
  for (Row i = 0; i < count; i++) starts[(from.ids[i] >> shift) % DIGITS + 1]++;
  for (size_t digit = 0; digit < DIGITS; digit++) starts[digit + 1] += starts[digit];
  for (Row i = 0; i < count; i++) {
    Row at = starts[(from.ids[i] >> shift) % DIGITS]++;
    to.ids[at] = from.ids[i];
    to.rows[at] = from.rows[i];
  }
}

// A radix sort, which passes over the digits that all ids share.
void id_ranges_sort(Table *table) {
  Row count = table->owned;
  uint64_t varying = 0;
  bool is_sorted = true;
  for (Row row = 1; row < count; row++) {
    varying |= table->id[row] ^ table->id[0];
    is_sorted &= table->id[row - 1] < table->id[row];
  }
  if (is_sorted) return;
  Keyed sorted = {NEW(uint64_t, count), NEW(Row, count)}, spare = {NEW(uint64_t, count), NEW(Row, count)};
  for (Row row = 0; row < count; row++) {
    sorted.ids[row] = table->id[row];
    sorted.rows[row] = row;
  }
  for (int shift = 0; shift < ID_BITS; shift += DIGIT_BITS) {
    if ((varying >> shift) % DIGITS == 0) continue;
    sort_by_digit(sorted, spare, count, shift);
    Keyed used = sorted;
    sorted = spare;
    spare = used;
  }
  free(spare.ids);
  free(spare.rows);
  free(sorted.ids);
  table_reorder(table, sorted.rows);
  free(sorted.rows);
}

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
  return below;
}

// The first id of each rank, found a bit at a time. Release the result with free().
static uint64_t *find_starts(const Table *table, const uint32_t *work, const Comm *comm) {
  size_t ranks = (size_t)comm->size;
  uint64_t *sums = NEW(uint64_t, table->owned / STRIDE + 1), *starts = NEW(uint64_t, ranks),
           *below = NEW(uint64_t, ranks), total = 0;
  for (Row row = 0; row < table->owned; row++) {
    total += work[row];
    if ((row + 1) % STRIDE == 0) sums[(row + 1) / STRIDE] = total;
  }
  total = comm_total(comm, total);
  for (uint64_t bit = UINT64_C(1) << (ID_BITS - 1); bit; bit /= 2) {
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
    while (rank + 1 < comm->size && table->id[row] >= starts[rank + 1]) rank++;
    if (rank != comm->rank) send_list_add(&leaving, row, rank);
  }
  free(starts);
  return leaving;
}
