// Checks the decomposition, the ghosts of a table, and the uniqueness of its ids.
#include "partition/validate.h"

#include "base/invariant.h"
#include "partition/sparse_exchange.h"

#include <string.h>
#include <xxhash.h>

bool decomposition_validate(const Decomposition *decomposition, const Comm *comm, Error *error) {
  const int *nodes = decomposition->nodes.items;
  size_t count = decomposition->nodes.count, halved = 0;
  // The greatest and the least of the ranks' hashes, cut to what a double holds.
  double hash = (double)(XXH3_64bits(nodes, count * sizeof *nodes) >> 11), extremes[] = {hash, -hash};
  comm_max(comm, extremes, LENGTH(extremes));
  bool all_ranks_agree = extremes[0] == -extremes[1], good = INVARIANT(error, all_ranks_agree);
  for (size_t node = 0; good && node < count; node++) {
    size_t lower_half = (size_t) - (int64_t)nodes[node];
    halved += nodes[node] < 0;
    good = nodes[node] < 0 ? INVARIANT(error, lower_half > node && lower_half + 1 < count)
                           : INVARIANT(error, nodes[node] < comm->size);
  }
  return good && INVARIANT(error, count == 2 * halved + 1);
}

static bool segments_validate(const Segments *segments, size_t total, const Comm *comm, Error *error) {
  size_t sum = 0;
  for (const Segment *peer = segments->items; peer < segments->items + segments->count; peer++) {
    if (!INVARIANT(error, peer->rank >= 0 && peer->rank < comm->size && peer->rank != comm->rank) ||
        !INVARIANT(error, peer->first + peer->count <= total))
      return false;
    sum += peer->count;
  }
  return INVARIANT(error, sum == total);
}

static uint64_t row_hash(const Table *table, unsigned flags, Row row) {
  uint64_t hash = table->id[row];
  for (const Column *column = table->columns.items; column < table->columns.items + table->columns.count;
       column++)
    if (column->flags & flags && !(column->flags & COLUMN_MAY_LAG))
      hash = XXH3_64bits_withSeed(column->data + row * column->size, column->size, hash);
  return hash;
}

bool halo_validate(const Halo *halo, const Table *table, unsigned flags, const Comm *comm, Error *error) {
  bool good = INVARIANT(error, halo->ghost_count == table->count - table->owned) &&
              INVARIANT(error, halo->ghost_count == 0 || halo->first_ghost == table->owned) &&
              segments_validate(&halo->readers, halo->rows.count, comm, error) &&
              segments_validate(&halo->owners, halo->ghost_count, comm, error);
  uint64_t *sent = NEW(uint64_t, halo->rows.count), *owners = NEW(uint64_t, halo->ghost_count);
  for (size_t i = 0; good && i < halo->rows.count; i++)
    if ((good = INVARIANT(error, halo->rows.items[i] < table->owned)))
      sent[i] = row_hash(table, flags, halo->rows.items[i]);
  halo_swap(&halo->readers, sent, &halo->owners, owners, sizeof *sent, comm);
  for (Row ghost = 0; good && ghost < halo->ghost_count; ghost++)
    good = INVARIANT(error, row_hash(table, flags, table->owned + ghost) == owners[ghost]);
  free(sent);
  free(owners);
  return good;
}

bool ids_validate(const Table *table, Comm *comm, Error *error) {
  SparseExchange ids = SPARSE_EXCHANGE_OF(uint64_t);
  for (Row row = 0; row < table->owned; row++)
    sparse_send(&ids, sparse_home_rank(comm, table->id[row]), &table->id[row]);
  sparse_exchange(&ids, comm);
  Map first_with = {0};
  bool good = true;
  for (uint32_t i = 0; good && i < sparse_count(&ids); i++) {
    uint64_t id = *(const uint64_t *)sparse_record(&ids, i);
    good = INVARIANT(error, id != 0) && INVARIANT(error, map_add(&first_with, id, i) == i);
  }
  map_free(&first_with);
  sparse_free(&ids);
  return good;
}
