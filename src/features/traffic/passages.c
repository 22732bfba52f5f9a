// Appends to passages.csv.
#include "features/traffic/passages.h"

#include "partition/sparse_exchange.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static bool close_file(FILE *file, const char *path, bool is_good, Error *error) {
  is_good = is_good && !ferror(file);
  return (file && fclose(file) == 0 && is_good) ||
         error_set(error, STATUS_FAILED,
                   "%s: cannot write: %s; check the folder's permissions and free space", path,
                   strerror(errno));
}

// A killed run may have left half a row, and a dead node zeros.
static off_t length_kept(FILE *file, uint32_t step, uint64_t *later) {
  char *line = NULL;
  size_t capacity = 0;
  off_t kept = 0;
  for (ssize_t length; (length = getline(&line, &capacity, file)) > 0 && strchr(line, '\n'); kept += length) {
    if (strtoul(line, NULL, 10) <= step) continue;
    if (!later) break;
    *later += (uint64_t)length;
  }
  free(line);
  return kept;
}

bool passages_rewind(const char *path, uint32_t step, uint64_t *later, Error *error) {
  FILE *file = fopen(path, "a+");
  off_t kept = file ? length_kept(file, step, later) : 0;
  bool is_cut = file && ftruncate(fileno(file), kept) == 0 && fseeko(file, 0, SEEK_END) == 0;
  if (is_cut && kept == 0) {
    fputs("step,time,detector,id,type,norm,lane,speed,gap,time_gap,trip_time,trip_length", file);
    for (size_t i = 0; i < LENGTH(VEHICLE_SETTINGS); i++)
      fprintf(file, ",vehicle.%s", VEHICLE_SETTINGS[i].name);
    fputc('\n', file);
  }
  return close_file(file, path, is_cut, error);
}

static int by_time(const void *first, const void *second) {
  const Passing *a = first, *b = second;
  if (a->step != b->step) return a->step < b->step ? -1 : 1;
  if (a->detector != b->detector) return a->detector < b->detector ? -1 : 1;
  return a->id != b->id ? (a->id < b->id ? -1 : 1) : (a->lane > b->lane) - (a->lane < b->lane);
}

static void write_cell(FILE *file, double value) {
  if (isfinite(value))
    fprintf(file, ",%.7g", value);
  else
    fputc(',', file);
}

static void write_row(FILE *file, const Model *model, const Passing *passing) {
  fprintf(file, "%" PRIu32 ",%.12g,%s,%" PRIu64 ",%s,%s,%" PRIu32, passing->step, passing->step * model->dt,
          traffic_settings(model)->detectors.items[passing->detector].name, passing->id,
          model->types.items[passing->type].name,
          passing->norm
              ? model->fields.items[traffic_settings(model)->norm_field].category->labels[passing->norm]
              : "",
          passing->lane);
  const double cells[] = {passing->speed, passing->gap, passing->gap / passing->speed,
                          (passing->step - passing->began) * model->dt, passing->travelled};
  for (size_t i = 0; i < LENGTH(cells); i++) write_cell(file, cells[i]);
  for (size_t i = 0; i < LENGTH(passing->settings); i++) write_cell(file, passing->settings[i]);
  fputc('\n', file);
}

// Returns how many bytes of the text are the next of the file's `later` ones. What differs from it is cut
// off.
static size_t pass_known(FILE *file, const char *text, uint64_t *later) {
  size_t known = 0;
  if (*later == 0 || fseeko(file, -(off_t)*later, SEEK_END) != 0) return 0;
  off_t start = ftello(file);
  while (text[known] && fgetc(file) == (unsigned char)text[known]) known++;
  *later = text[known] ? 0 : *later - known;
  if (text[known] && ftruncate(fileno(file), start + (off_t)known) != 0) return SIZE_MAX;
  fseeko(file, 0, SEEK_END);
  return known;
}

bool passages_append(const char *path, const Model *model, Passings *passings, uint64_t *later, bool syncs,
                     Comm *comm, Error *error) {
  SparseExchange exchange = SPARSE_EXCHANGE_OF(Passing);
  for (size_t i = 0; i < passings->count; i++) sparse_send(&exchange, 0, &passings->items[i]);
  passings->count = 0;
  sparse_exchange(&exchange, comm);
  if (comm->rank == 0 && (syncs || sparse_count(&exchange) > 0)) {
    if (sparse_count(&exchange) > 1)
      qsort(exchange.bytes.items, sparse_count(&exchange), sizeof(Passing), by_time);
    TextStream rows;
    text_open(&rows);
    for (size_t i = 0; i < sparse_count(&exchange); i++)
      write_row(rows.stream, model, sparse_record(&exchange, i));
    char *text = text_close(&rows);
    FILE *file = fopen(path, "a+");
    size_t known = file ? pass_known(file, text, later) : SIZE_MAX;
    close_file(file, path,
               known != SIZE_MAX && fputs(text + known, file) >= 0 && fflush(file) == 0 &&
                   (!syncs || fsync(fileno(file)) == 0),
               error);
    free(text);
  }
  sparse_free(&exchange);
  return comm_agree(comm, error);
}
