// Appends to a measure's table, and cuts it back for a resumed run.
#include "io/measure_file.h"

#include "base/whole_file.h"
#include "io/number_text.h"
#include "io/quoting.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static bool report(const MeasureFile *file, Error *error) {
  return error_set(error, STATUS_FAILED,
                   "%s: cannot write: %s; check the folder's permissions and free space", file->path,
                   strerror(errno));
}

static void print_heading(FILE *stream, const char *name, const char *ending) {
  char *heading = memory_printf("%s%s", name, ending);
  quoting_print_cell(stream, heading);
  fputc(',', stream);
  free(heading);
}

static char *header_of(const MeasureTable *table) {
  TextStream header;
  fputs("step,time,", text_open(&header));
  for (const Factor *factor = table->factors; factor < table->factors + table->factor_count; factor++) {
    print_heading(header.stream, factor->name, factor->kind == FACTOR_BINS ? "_from" : "");
    if (factor->kind == FACTOR_BINS) print_heading(header.stream, factor->name, "_to");
  }
  fputs("value\n", header.stream);
  return text_close(&header);
}

static void print_level(FILE *stream, const Grouping *grouping, size_t index, size_t level) {
  const Factor *factor = &grouping->table->factors[index];
  if (factor->kind == FACTOR_NAMED)
    quoting_print_cell(stream, factor->names[level]);
  else if (factor->kind == FACTOR_BINS)
    fprintf(stream, "%s,%s", number_exact(factor->edges[level]).text,
            number_exact(factor->edges[level + 1]).text);
  else
    fputs(number_exact(grouping->wholes[index].numbers.items[level]).text, stream);
  fputc(',', stream);
}

static char *rows_of(const Grouping *grouping, uint32_t step, double dt) {
  TextStream rows;
  FILE *stream = text_open(&rows);
  NumberText time = number_exact(step * dt);
  for (size_t group = 0; group < grouping->groups; group++) {
    fprintf(stream, "%" PRIu32 ",%s,", step, time.text);
    for (size_t i = 0, span = grouping->groups; i < grouping->table->factor_count; i++) {
      span /= grouping->levels[i];
      print_level(stream, grouping, i, group / span % grouping->levels[i]);
    }
    fprintf(stream, "%s\n", number_exact(grouping->values.items[group]).text);
  }
  return text_close(&rows);
}

// Whether the text is what comes next.
static bool is_ahead(const MeasureFile *file, const char *text) {
  if (file->passed + strlen(text) > file->size || fseeko(file->stream, (off_t)file->passed, SEEK_SET) != 0)
    return false;
  while (*text && getc(file->stream) == (unsigned char)*text) text++;
  return !*text;
}

static bool cut(MeasureFile *file) {
  bool is_whole = file->size == file->passed;
  file->size = file->passed;
  return is_whole || ftruncate(fileno(file->stream), (off_t)file->size) == 0;
}

bool measure_file_open(MeasureFile *file, const char *path, const Model *model, const MeasureTable *table,
                       Error *error) {
  *file = (MeasureFile){.path = memory_printf("%s", path), .model = model, .last_step = -1};
  char *header = header_of(table);
  if (access(path, F_OK) != 0) whole_file_write(path, "", header, error);
  bool good = error->status == STATUS_OK && (file->stream = fopen(path, "r+")) &&
              fseeko(file->stream, 0, SEEK_END) == 0;
  file->size = good ? (uint64_t)ftello(file->stream) : 0;
  if (good && !is_ahead(file, header)) {
    good = cut(file) && fseeko(file->stream, 0, SEEK_SET) == 0 && fputs(header, file->stream) >= 0 &&
           fflush(file->stream) == 0;
    file->size = strlen(header);
  }
  file->passed = strlen(header);
  free(header);
  return good || report(file, error);
}

// The rows that were found for one step.
typedef struct {
  int64_t step; // -1 if there are none
  uint64_t end;
  bool is_last;
} FoundRows;

// A killed run may have left half a row, and a dead node zeros.
static FoundRows find_next_rows(const MeasureFile *file) {
  FoundRows found = {-1, file->passed, true};
  if (file->passed == file->size || fseeko(file->stream, (off_t)file->passed, SEEK_SET) != 0) return found;
  char *row = NULL;
  size_t room = 0;
  for (ssize_t length; found.is_last && (length = getline(&row, &room, file->stream)) > 0;) {
    if (row[length - 1] != '\n' || strlen(row) != (size_t)length) break;
    int64_t step = strtoll(row, NULL, 10);
    if (found.step < 0) found.step = step;
    found.is_last = step == found.step;
    found.end += found.is_last ? (uint64_t)length : 0;
  }
  free(row);
  return found;
}

// The step at which a run ended is not in the table of one that goes further.
static FoundRows pass_rows_before(MeasureFile *file, uint32_t step) {
  FoundRows found = find_next_rows(file);
  for (; found.step >= 0 && found.step < step; found = find_next_rows(file)) {
    if (found.is_last && found.step % file->model->output.series_every != 0) break;
    file->passed = found.end;
  }
  return found;
}

bool measure_file_resume(MeasureFile *file, uint32_t step, uint64_t length, bool keeps_later, Error *error) {
  FoundRows found = pass_rows_before(file, step);
  if (found.step < step && found.end == length) file->passed = length;
  return keeps_later || cut(file) || report(file, error);
}

static bool write_rows(MeasureFile *file, const char *rows, Error *error) {
  size_t length = strlen(rows), written = 0;
  // Reading may have left the stream with bytes that are about to change.
  bool good = fflush(file->stream) == 0 && cut(file);
  for (ssize_t done; good && written < length; written += good ? (size_t)done : 0)
    good = (done = pwrite(fileno(file->stream), rows + written, length - written,
                          (off_t)(file->size + written))) > 0;
  file->size += written;
  if (good) return true;
  // Some of a step's rows would pass for all of them.
  report(file, error);
  cut(file);
  return false;
}

bool measure_file_append(MeasureFile *file, const Grouping *grouping, uint32_t step, Error *error) {
  if (pass_rows_before(file, step).step > step) return true;
  char *rows = rows_of(grouping, step, file->model->dt);
  if (is_ahead(file, rows) || write_rows(file, rows, error)) {
    file->before_last = file->passed;
    file->last_step = step;
    file->passed += strlen(rows);
  }
  free(rows);
  return error->status == STATUS_OK;
}

uint64_t measure_file_mark(MeasureFile *file, uint32_t step, Error *error) {
  pass_rows_before(file, step);
  if (fsync(fileno(file->stream)) != 0) report(file, error);
  return file->last_step >= step ? file->before_last : file->passed;
}

bool measure_file_close(MeasureFile *file, Error *error) {
  if (file->stream && fclose(file->stream) != 0) report(file, error);
  free(file->path);
  *file = (MeasureFile){0};
  return error->status == STATUS_OK;
}
