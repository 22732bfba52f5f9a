#include "partition/ids.h"

#include "partition/mail.h"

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
  const Applicant *a = first, *b = second;
  return (a->seniority > b->seniority) - (a->seniority < b->seniority);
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
  Mail born = MAIL_OF(uint64_t);
  for (size_t i = 0; i < count; i++)
    if (ids[i] >> 52 == 1) mail_post(&born, mail_home(comm, key_of(ID_BORN, cell_of(ids[i]))), &ids[i]);
  mail_deliver(&born, comm);
  for (size_t i = 0; i < mail_count(&born); i++) {
    uint64_t id = *(uint64_t *)mail_record(&born, i), key = key_of(ID_BORN, cell_of(id));
    Row row = counter_row(counters, key);
    if (id - key >= counters->issued[row]) counters->issued[row] = (uint32_t)(id - key + 1);
  }
  mail_free(&born);
}

static void serve(IdCounters *counters, IdRange range, Applicant *applicants, size_t count, Error *error) {
  for (size_t i = 0; i < count; i++) {
    uint64_t key = key_of(range, applicants[i].cell);
    Row row = counter_row(counters, key);
    applicants[i].id = key + counters->issued[row]++;
    if (counters->issued[row] >> counter_bits(range))
      error_set(error, STATUS_FAILED,
                "2^%d agents have been made at one spot, and its ids have run out; "
                "spread the births over more of the space",
                counter_bits(range));
  }
}

static int keeper_of(const IdCounters *counters, uint32_t cell) {
  return territory_owner(counters->territory, territory_cell_corner(counters->territory, cell));
}

// The keepers of the counters serve all who have applied in one queue, and send the ids back.
static void apply_by_mail(IdCounters *counters, IdRange range, Applicant *applicants, size_t count,
                          Error *error) {
  Mail forms = MAIL_OF(Applicant);
  for (size_t i = 0; i < count; i++)
    mail_post(
        &forms, keeper_of(counters, applicants[i].cell),
        &(Applicant){.seniority = applicants[i].seniority, .cell = applicants[i].cell, .index = (uint32_t)i});
  mail_deliver(&forms, counters->comm);
  size_t waiting = mail_count(&forms);
  Applicant *form = (Applicant *)forms.bytes.items, *queue = NEW(Applicant, waiting);
  for (size_t i = 0; i < waiting; i++)
    queue[i] = (Applicant){.seniority = form[i].seniority, .cell = form[i].cell, .index = (uint32_t)i};
  qsort(queue, waiting, sizeof *queue, by_seniority);
  serve(counters, range, queue, waiting, error);
  for (size_t i = 0; i < waiting; i++) form[queue[i].index].id = queue[i].id;
  free(queue);
  mail_deliver(&forms, counters->comm);
  form = (Applicant *)forms.bytes.items;
  for (size_t i = 0; i < mail_count(&forms); i++) applicants[form[i].index].id = form[i].id;
  mail_free(&forms);
}

bool ids_issue(IdCounters *counters, IdRange range, Applicant *applicants, size_t count, Error *error) {
  if (count > 1) qsort(applicants, count, sizeof *applicants, by_seniority);
  // Meta-agents form between migrations, when an applicant may have left its rank's blocks.
  if (counters->territory && (counters->territory->splits_cells || range == ID_META_AGENT))
    apply_by_mail(counters, range, applicants, count, error);
  else
    serve(counters, range, applicants, count, error);
  return error->status == STATUS_OK;
}

void ids_migrate(IdCounters *counters, const Territory *territory, Comm *comm) {
  counters->territory = territory;
  counters->comm = comm;
  Shipment leaving = {0};
  for (Row row = 0; row < counters->table.owned; row++) {
    int keeper = keeper_of(counters, cell_of(counters->table.id[row]));
    if (keeper != comm->rank) shipment_add(&leaving, row, keeper);
  }
  migrate_rows(&counters->table, &leaving, comm);
  map_index(&counters->row_of, counters->table.id, counters->table.owned);
}
