// Hands out ids to new agents and meta-agents, from a counter for each cell.
#include "partition/ids.h"

#include "partition/sparse_exchange.h"

#include <string.h>

void ids_init(IdCounters *counters) {
  *counters = (IdCounters){0};
  table_init(&counters->table, "id_counters");
  TABLE_ADD(&counters->table, "issued", COLUMN_U32, 0, counters->issued);
}

void ids_free(IdCounters *counters) {
  table_free(&counters->table);
  map_free(&counters->row_of);
}

// A counter's key is the first id that it issues.
static int counter_bits(IdRange range) {
  return (range == ID_BORN ? 52 : 51) - CELL_BITS;
}

static uint64_t key_of(IdRange range, uint32_t cell) {
  return ((UINT64_C(1) << CELL_BITS) | cell) << counter_bits(range);
}

static uint32_t cell_of(uint64_t key) {
  return (uint32_t)(key >> counter_bits(key >> 52 ? ID_BORN : ID_META_AGENT)) & ((1U << CELL_BITS) - 1);
}

static int by_seniority(const void *first, const void *second) {
  const IdRequest *a = first, *b = second;
  return (a->seniority > b->seniority) - (a->seniority < b->seniority);
}

// Only the order within a cell matters, so many are first dealt out by a hash of theirs.
static void sort_requests(IdRequest *id_requests, size_t count) {
  enum { MANY = 64 };
  if (count > 1 && count < MANY) qsort(id_requests, count, sizeof *id_requests, by_seniority);
  if (count < MANY) return;
  IdRequest *unsorted =
      memcpy(memory_resize(NULL, count, sizeof *unsorted), id_requests, count * sizeof *unsorted);
  uint32_t *ends = NEW(uint32_t, count + 1);
  for (size_t i = 0; i < count; i++) ends[(map_hash(unsorted[i].cell) * count >> 32) + 1]++;
  for (size_t i = 1; i < count; i++) ends[i] += ends[i - 1];
  for (size_t i = 0; i < count; i++)
    id_requests[ends[map_hash(unsorted[i].cell) * count >> 32]++] = unsorted[i];
  for (size_t i = 0, first = 0; i < count; first = ends[i++]) {
    IdRequest *run = id_requests + first;
    if (ends[i] - first > 1 && (ends[i] - first > 2 || run[0].seniority > run[1].seniority))
      qsort(run, ends[i] - first, sizeof *run, by_seniority);
  }
  free(ends);
  free(unsorted);
}

static Row counter_row(IdCounters *counters, uint64_t key) {
  Row row = map_add(&counters->row_of, key, counters->table.owned);
  if (row == counters->table.owned) {
    table_append(&counters->table, 1);
    counters->table.id[row] = key;
  }
  return row;
}

void ids_take_over(IdCounters *counters, const uint64_t *ids, size_t count, Comm *comm) {
  SparseExchange born = SPARSE_EXCHANGE_OF(uint64_t);
  for (size_t i = 0; i < count; i++)
    if (ids[i] >> 52 == 1)
      sparse_send(&born, sparse_home_rank(comm, key_of(ID_BORN, cell_of(ids[i]))), &ids[i]);
  sparse_exchange(&born, comm);
  for (size_t i = 0; i < sparse_count(&born); i++) {
    uint64_t id = *(uint64_t *)sparse_record(&born, i), key = key_of(ID_BORN, cell_of(id));
    Row row = counter_row(counters, key);
    if (id - key >= counters->issued[row]) counters->issued[row] = (uint32_t)(id - key + 1);
  }
  sparse_free(&born);
}

static void serve(IdCounters *counters, IdRange range, IdRequest *id_requests, size_t count, Error *error) {
  for (size_t i = 0; i < count; i++) {
    uint64_t key = key_of(range, id_requests[i].cell);
    Row row = counter_row(counters, key);
    id_requests[i].id = key + counters->issued[row]++;
    if (counters->issued[row] >> counter_bits(range))
      error_set(error, STATUS_FAILED,
                "2^%d agents have been made at one spot, and its ids have run out; "
                "spread the births over more of the space",
                counter_bits(range));
  }
}

static int keeper_of(const IdCounters *counters, uint32_t cell) {
  if (!counters->decomposition) return sparse_home_rank(counters->comm, key_of(ID_BORN, cell));
  return decomposition_owner(counters->decomposition,
                             decomposition_cell_corner(counters->decomposition, cell));
}

// The keepers of the counters serve all who have applied in one queue, and send the ids back.
static void request_remotely(IdCounters *counters, IdRange range, IdRequest *id_requests, size_t count,
                             Error *error) {
  SparseExchange forms = SPARSE_EXCHANGE_OF(IdRequest);
  for (size_t i = 0; i < count; i++)
    sparse_send(&forms, keeper_of(counters, id_requests[i].cell),
                &(IdRequest){.seniority = id_requests[i].seniority,
                             .cell = id_requests[i].cell,
                             .index = (uint32_t)i});
  sparse_exchange(&forms, counters->comm);
  size_t waiting = sparse_count(&forms);
  IdRequest *form = (IdRequest *)forms.bytes.items, *queue = NEW(IdRequest, waiting);
  for (size_t i = 0; i < waiting; i++)
    queue[i] = (IdRequest){.seniority = form[i].seniority, .cell = form[i].cell, .index = (uint32_t)i};
  sort_requests(queue, waiting);
  serve(counters, range, queue, waiting, error);
  for (size_t i = 0; i < waiting; i++) form[queue[i].index].id = queue[i].id;
  free(queue);
  sparse_exchange(&forms, counters->comm);
  form = (IdRequest *)forms.bytes.items;
  for (size_t i = 0; i < sparse_count(&forms); i++) id_requests[form[i].index].id = form[i].id;
  sparse_free(&forms);
}

bool ids_issue(IdCounters *counters, IdRange range, IdRequest *id_requests, size_t count, Error *error) {
  sort_requests(id_requests, count);
  // Meta-agents form between migrations, when a requester may have left its rank's blocks.
  const Decomposition *decomposition = counters->decomposition;
  if (counters->comm && (!decomposition || decomposition->splits_cells || range == ID_META_AGENT))
    request_remotely(counters, range, id_requests, count, error);
  else
    serve(counters, range, id_requests, count, error);
  return error->status == STATUS_OK;
}

void ids_migrate(IdCounters *counters, const Decomposition *decomposition, Comm *comm) {
  counters->decomposition = decomposition;
  counters->comm = comm;
  SendList leaving = {0};
  for (Row row = 0; row < counters->table.owned; row++) {
    int keeper = keeper_of(counters, cell_of(counters->table.id[row]));
    if (keeper != comm->rank) send_list_add(&leaving, row, keeper);
  }
  migrate_rows(&counters->table, &leaving, comm);
  map_index(&counters->row_of, counters->table.id, counters->table.owned);
}
