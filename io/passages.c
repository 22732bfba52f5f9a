#include "io/passages.h"

#include "partition/mail.h"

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

// A killed run may have left half a row.
static off_t length_until(FILE *file, uint32_t step) {
  char *line = NULL;
  size_t capacity = 0;
  off_t kept = 0;
  for (ssize_t length; (length = getline(&line, &capacity, file)) > 0 && line[length - 1] == '\n' &&
                       strtoul(line, NULL, 10) <= step;)
    kept += length;
  free(line);
  return kept;
}

bool passages_rewind(const char *path, uint32_t step, Error *error) {
  FILE *file = fopen(path, "a+");
  off_t kept = file && step > 0 ? length_until(file, step) : 0;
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
          model->roads.detectors.items[passing->detector].name, passing->id,
          model->types.items[passing->type].name,
          passing->norm ? model->norm_names.items[passing->norm - 1] : "", passing->lane);
  const double cells[] = {passing->speed, passing->gap, passing->gap / passing->speed,
                          (passing->step - passing->began) * model->dt, passing->travelled};
  for (size_t i = 0; i < LENGTH(cells); i++) write_cell(file, cells[i]);
  for (size_t i = 0; i < LENGTH(passing->settings); i++) write_cell(file, passing->settings[i]);
  fputc('\n', file);
}

bool passages_append(const char *path, const Model *model, Passings *passings, bool syncs, Comm *comm,
                     Error *error) {
  Mail mail = MAIL_OF(Passing);
  for (size_t i = 0; i < passings->count; i++) mail_post(&mail, 0, &passings->items[i]);
  passings->count = 0;
  mail_deliver(&mail, comm);
  if (comm->rank == 0 && (syncs || mail_count(&mail) > 0)) {
    if (mail_count(&mail) > 1) qsort(mail.bytes.items, mail_count(&mail), sizeof(Passing), by_time);
    FILE *file = fopen(path, "a");
    for (size_t i = 0; file && i < mail_count(&mail); i++) write_row(file, model, mail_record(&mail, i));
    close_file(file, path, file && fflush(file) == 0 && (!syncs || fsync(fileno(file)) == 0), error);
  }
  mail_free(&mail);
  return comm_agree(comm, error);
}
