// Gathers a bounded sample of a table's rows on rank 0.
#include "view/sample.h"

#include "base/random.h"
#include "io/json_file.h"
#include "partition/sparse_exchange.h"

#include <string.h>

enum { MAX_PLANES = 8, CHUNK = 1 << 14 };

// Records that begin with an id, as a double.
typedef struct {
  SparseExchange records;
  size_t most;
  double share; // of all ids, those that pass
} Thinning;

static double priority_of(double id) {
  uint64_t bits;
  memcpy(&bits, &id, sizeof bits);
  return random_fraction((uint32_t)random_scramble(bits));
}

static void thin_to(Thinning *thinning, double share) {
  SparseExchange *records = &thinning->records;
  size_t kept = 0;
  for (size_t i = 0; i < sparse_count(records); i++)
    if (priority_of(*(const double *)sparse_record(records, i)) < share)
      memmove(sparse_record(records, kept++), sparse_record(records, i), records->size);
  sparse_truncate(records, kept);
  thinning->share = share;
}

static void offer(Thinning *thinning, const void *record) {
  sparse_send(&thinning->records, 0, record);
  if (sparse_count(&thinning->records) > 2 * thinning->most) thin_to(thinning, thinning->share / 2);
}

// `total` is NAN if it is to be estimated.
static Answer gather(Thinning *thinning, double total, Comm *comm) {
  SparseExchange *records = &thinning->records;
  thin_to(thinning, -comm_largest(comm, -thinning->share));
  while (comm_total(comm, sparse_count(records)) > thinning->most) thin_to(thinning, thinning->share * 0.84);
  sparse_exchange(records, comm);
  double heading[] = {isnan(total) ? round((double)sparse_count(records) / thinning->share) : total,
                      thinning->share};
  size_t size = sparse_count(records) * records->size;
  char *bytes = memcpy(NEW(char, sizeof heading + size), heading, sizeof heading);
  if (size > 0) memcpy(bytes + sizeof heading, records->bytes.items, size);
  sparse_free(records);
  return answer_bytes(bytes, sizeof heading + size);
}

typedef struct {
  double planes[MAX_PLANES][4];
  size_t count;
} View;

static View view_of(const json_t *planes) {
  View view = {.count = json_array_size(planes) < MAX_PLANES ? json_array_size(planes) : MAX_PLANES};
  for (size_t i = 0; i < view.count; i++)
    for (size_t k = 0; k < 4; k++)
      view.planes[i][k] = json_number_value(json_array_get(json_array_get(planes, i), k));
  return view;
}

static bool is_in_view(const View *view, const Dot *dot) {
  bool is_in = true;
  for (size_t i = 0; i < view->count; i++)
    is_in &= view->planes[i][0] * dot->at[0] + view->planes[i][1] * dot->at[1] +
                 view->planes[i][2] * dot->at[2] + view->planes[i][3] >=
             -dot->radius;
  return is_in;
}

enum { ID, POSITION, RADIUS, TYPE, VALUE, USED_COLUMNS };

typedef struct {
  const Hdf5Column *columns[USED_COLUMNS];
  size_t parts[USED_COLUMNS];
  double values[USED_COLUMNS][3 * CHUNK];
} Chunk;

static Dot dot_at(const Chunk *chunk, size_t i, Vec origin) {
  Vec value = {0};
  memcpy(value.at, &chunk->values[VALUE][i * chunk->parts[VALUE]], chunk->parts[VALUE] * sizeof(double));
  double type = chunk->values[TYPE][i];
  Dot dot = {.id = chunk->values[ID][i],
             .value = chunk->parts[VALUE] > 1 ? vec_length(value) : value.x,
             .radius = (float)chunk->values[RADIUS][i],
             .type = type >= 0 && type < MAX_TYPES ? (uint32_t)type : 0};
  for (size_t axis = 0; axis < chunk->parts[POSITION]; axis++)
    dot.at[axis] = (float)(chunk->values[POSITION][i * chunk->parts[POSITION] + axis] - origin.at[axis]);
  return dot;
}

// Roberts's sequence, which spreads any run of ids evenly over a square.
static void lay_out_by_id(Dot *dot, Vec size) {
  static const uint64_t strides[] = {UINT64_C(0xc13fa9a902a6328f), UINT64_C(0x91e10da5c79e7b1c)};
  for (size_t axis = 0; axis < LENGTH(strides); axis++)
    dot->at[axis] = (float)((double)((uint64_t)dot->id * strides[axis] >> 32) * 0x1p-32 * size.at[axis]);
  dot->radius = 0;
}

Answer sample_dots(const OutputTable *output_table, const json_t *request, const Model *model, Comm *comm) {
  const char *const names[USED_COLUMNS] = {"id", "position", "radius", "type",
                                           request_text(request, "value")};
  const View view = view_of(json_object_get(request, "planes"));
  Thinning thinning = {
      SPARSE_EXCHANGE_OF(Dot),
      (size_t)fmin(fmax(json_number_value(json_object_get(request, "most")), 1), MAX_SAMPLED), 1};
  Chunk *chunk = NEW(Chunk, 1);
  for (int k = 0; k < USED_COLUMNS; k++)
    chunk->parts[k] = (chunk->columns[k] = output_table_column(output_table, names[k]))
                          ? column_parts(chunk->columns[k])
                          : 1;
  bool is_placed = model_has_space(model);
  size_t writer = 0,
         rows = chunk->columns[ID] && (chunk->columns[POSITION] || !is_placed) ? output_table->rows : 0;
  double before = 0; // the rows of earlier writers
  for (size_t first = 0; first < rows; first += CHUNK) {
    size_t count = rows - first < CHUNK ? rows - first : CHUNK;
    for (int k = 0; k < USED_COLUMNS; k++) column_load(chunk->columns[k], first, count, chunk->values[k]);
    for (size_t i = 0; i < count; i++) {
      if (!(priority_of(chunk->values[ID][i]) < thinning.share)) continue;
      while (writer + 1 < output_table->rank_rows.count &&
             (double)(first + i) >= before + output_table->rank_rows.items[writer])
        before += output_table->rank_rows.items[writer++];
      Dot dot = dot_at(chunk, i, model->box.origin);
      if (!is_placed) lay_out_by_id(&dot, model->box.size);
      dot.rank = (uint32_t)writer + (uint32_t)comm->rank;
      if (is_in_view(&view, &dot)) offer(&thinning, &dot);
    }
  }
  free(chunk);
  return gather(&thinning, NAN, comm);
}

Answer sample_ids(const uint64_t *ids, const Row *rows, size_t count, Comm *comm) {
  Thinning thinning = {SPARSE_EXCHANGE_OF(double), MAX_SAMPLED, 1};
  for (size_t i = 0; i < count; i++)
    if (priority_of((double)ids[rows[i]]) < thinning.share) offer(&thinning, &(double){(double)ids[rows[i]]});
  return gather(&thinning, (double)comm_total(comm, count), comm);
}

// JSON has no infinity.
static json_t *json_of(double value) {
  return isfinite(value) ? json_real(value)
                         : json_string(isnan(value) ? "nan"
                                       : value > 0  ? "infinity"
                                                    : "-infinity");
}

// A record has three places for each column.
static json_t *row_of(const OutputTable *output_table, const double *record) {
  json_t *row = json_object();
  for (const Hdf5Column *column = output_table->columns.items;
       column < output_table->columns.items + output_table->columns.count; column++, record += 3) {
    json_t *value = column->width ? json_array() : json_of(*record);
    for (size_t part = 0; part < column->width; part++) json_array_append_new(value, json_of(record[part]));
    json_object_set_new(row, column->name, value);
  }
  return row;
}

static uint64_t post_rows(SparseExchange *records, const OutputTable *output_table, const Hdf5Column *key,
                          double value) {
  double *keys = NEW(double, 3 * (size_t)CHUNK);
  uint64_t found = 0;
  for (size_t first = 0; first < output_table->rows; first += CHUNK) {
    size_t count = output_table->rows - first < CHUNK ? output_table->rows - first : CHUNK;
    column_load(key, first, count, keys);
    for (size_t i = 0; i < count; i++) {
      if (keys[i] != value || found++ >= MAX_ROWS_LOOKED_UP) continue;
      double *record = memset(sparse_extend(records, &(int){0}, 1), 0, records->size);
      for (size_t k = 0; k < output_table->columns.count; k++)
        column_load(&output_table->columns.items[k], first + i, 1, record + 3 * k);
    }
  }
  free(keys);
  return found;
}

json_t *sample_rows(const OutputTable *output_table, const char *column, double value, Comm *comm) {
  const Hdf5Column *key = column ? output_table_column(output_table, column) : NULL;
  if (!output_table || output_table->columns.count == 0 || (column && !key))
    return json_pack("{si s[]}", "count", 0, "rows");
  SparseExchange records = {.size = 3 * output_table->columns.count * sizeof(double)};
  uint64_t found = post_rows(&records, output_table, key, column ? value : 0),
           earlier = comm_offset(comm, found);
  sparse_truncate(&records, earlier < MAX_ROWS_LOOKED_UP ? MAX_ROWS_LOOKED_UP - earlier : 0);
  sparse_exchange(&records, comm);
  json_t *rows = json_array(), *result = json_pack("{so}", "rows", rows);
  json_put_count(result, "count", comm_total(comm, found));
  for (size_t i = 0; i < sparse_count(&records); i++)
    json_array_append_new(rows, row_of(output_table, sparse_record(&records, i)));
  sparse_free(&records);
  return result;
}
