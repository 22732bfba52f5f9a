// Appends to series.csv, and cuts it back for a resumed run.
#include "io/series.h"

#include "base/whole_file.h"
#include "io/number_text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

enum { MAX_BYTES_IN_A_CHECKPOINT = 64 << 10 };

static bool report(const char *path, Error *error) {
  return error_set(error, STATUS_FAILED,
                   "%s: cannot write: %s; check the folder's permissions and free space", path,
                   strerror(errno));
}

static void remember(Series *series, const char *text, size_t length) {
  size_t before = series->latest.count;
  LIST_RESIZE(series->latest, before + length);
  memcpy(series->latest.items + before, text, length);
}

static char *header_of(const Model *model) {
  TextStream header;
  fputs("step,time,agents,subsumed,meta_agents", text_open(&header));
  for (size_t i = 0; i < model->measures.count; i++)
    fprintf(header.stream, ",%s", model->measures.items[i].name);
  fputc('\n', header.stream);
  return text_close(&header);
}

// A killed run may have left half a row, and a dead node zeros. Release with free().
static char *read_whole_rows(const char *path) {
  char *text = whole_file_text(path), *last = strrchr(text, '\n');
  *(last ? last + 1 : text) = '\0';
  return text;
}

static char *read_archived(const char *path, const SeriesMark *mark) {
  char *text = whole_file_text(path);
  if (strlen(text) >= mark->archived && crc32_z(0, (const Bytef *)text, mark->archived) == mark->crc)
    return text;
  free(text);
  return NULL;
}

char *series_recall(const char *path, const char *archive, const Model *model, const SeriesMark *mark,
                    bool *is_whole) {
  *is_whole = true;
  if (!mark) return header_of(model);
  char *start = read_archived(archive, mark);
  if (!start) start = read_archived(path, mark);
  *is_whole = start;
  if (!start) start = header_of(model);
  size_t length = *is_whole ? mark->archived : strlen(start), rest = strlen(mark->latest) + 1;
  char *text = memory_resize(start, length + rest, 1);
  memcpy(text + length, mark->latest, rest);
  return text;
}

bool series_departs_from(const char *path, const char *text) {
  char *found = read_whole_rows(path);
  bool departs = strncmp(found, text, strnlen(found, strlen(text))) != 0;
  free(found);
  return departs;
}

int64_t series_last_step(const char *path) {
  int descriptor = open(path, O_RDONLY);
  off_t size = descriptor < 0 ? 0 : lseek(descriptor, 0, SEEK_END);
  char *text = size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, descriptor, 0) : MAP_FAILED;
  if (descriptor >= 0) close(descriptor);
  if (text == MAP_FAILED) return -1;
  const char *end = memrchr(text, '\n', (size_t)size),
             *before = end ? memrchr(text, '\n', (size_t)(end - text)) : NULL;
  int64_t step =
      before && before + 1 < end && before[1] >= '0' && before[1] <= '9' ? strtoll(before + 1, NULL, 10) : -1;
  munmap(text, (size_t)size);
  return step;
}

// The archive is made again from the text where it has been lost, and never loses what older checkpoints
// need.
static void find_archived(Series *series, const char *earlier) {
  char *archived = whole_file_text(series->archive);
  size_t length = 0;
  while (archived[length] && archived[length] == earlier[length]) length++;
  while (length > 0 && earlier[length - 1] != '\n') length--;
  free(archived);
  series->archived = length;
  series->crc = (uint32_t)crc32_z(0, (const Bytef *)earlier, length);
  remember(series, earlier + length, strlen(earlier + length));
  series->before_last = series->latest.count;
}

bool series_open(Series *series, const char *path, const char *archive, const Model *model,
                 const char *earlier, bool keeps_later, Error *error) {
  *series =
      (Series){.model = model, .path = memory_printf("%s", path), .archive = memory_printf("%s", archive)};
  find_archived(series, earlier);
  series->found = keeps_later ? read_whole_rows(path) : NULL;
  if (series->found && strncmp(series->found, earlier, strlen(earlier)) == 0) {
    series->ahead = series->found + strlen(earlier);
    if (truncate(path, (off_t)strlen(series->found)) != 0) return report(path, error);
  } else if (!whole_file_write(path, "", earlier, error)) {
    return false;
  }
  series->stream = fopen(path, "a");
  return series->stream || report(path, error);
}

static char *row_of(const Model *model, const Reading *reading) {
  TextStream row;
  fprintf(text_open(&row), "%" PRIu32 ",%s,%" PRIu64 ",%" PRIu64 ",%" PRIu64, reading->step,
          number_exact(reading->step * model->dt).text, reading->agents, reading->subsumed,
          reading->meta_agents);
  for (size_t i = 0; i < model->measures.count; i++)
    fprintf(row.stream, ",%s", number_exact(reading->measures[i]).text);
  fputc('\n', row.stream);
  return text_close(&row);
}

static uint32_t step_of(const char *row) {
  return (uint32_t)strtoul(row, NULL, 10);
}

static const char *after(const char *row) {
  return strchr(row, '\n') + 1;
}

static const char *first_row_from(const Series *series, uint32_t step) {
  const char *row = series->ahead ? series->ahead : "";
  while (*row && step_of(row) < step) row = after(row);
  return row;
}

bool series_contradicts(const Series *series, const Reading *reading) {
  const char *found = first_row_from(series, reading->step);
  if (!*found || step_of(found) != reading->step) return false;
  char *row = row_of(series->model, reading);
  bool differs = strncmp(found, row, strlen(row)) != 0;
  free(row);
  return differs;
}

// The row of the step at which a run ended is not in the series of one that goes further.
static bool is_final_row(const Series *series, const char *row) {
  return !*after(row) && step_of(row) % series->model->output.series_every != 0;
}

static void pass_rows_before(Series *series, uint32_t step) {
  for (const char *row; (row = series->ahead) && *row && step_of(row) < step && !is_final_row(series, row);) {
    series->ahead = after(row);
    remember(series, row, (size_t)(series->ahead - row));
    series->before_last = series->latest.count;
  }
}

static bool cut_file(const Series *series) {
  return truncate(series->path, (off_t)(series->archived + series->latest.count)) == 0;
}

static bool write_row(Series *series, const char *row, Error *error) {
  bool is_cut = !series->ahead || !*series->ahead || cut_file(series);
  free(series->found);
  series->ahead = series->found = NULL;
  if (is_cut && fputs(row, series->stream) >= 0 && fflush(series->stream) == 0) return true;
  // Half a row would be read as a row with a wrong number in it, so it is taken back.
  report(series->path, error);
  fclose(series->stream);
  series->stream = NULL;
  cut_file(series);
  return false;
}

bool series_append(Series *series, const Reading *reading, Error *error) {
  pass_rows_before(series, reading->step);
  const char *found = first_row_from(series, reading->step);
  if (*found && step_of(found) > reading->step) return true;
  char *row = row_of(series->model, reading);
  if (*found) series->ahead = after(found);
  if (*found || write_row(series, row, error)) {
    series->before_last = series->latest.count;
    series->last_step = reading->step;
    remember(series, row, strlen(row));
  }
  free(row);
  return error->status == STATUS_OK;
}

static bool archive(Series *series, size_t length, Error *error) {
  int descriptor = open(series->archive, O_WRONLY | O_CREAT, 0666);
  FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
  bool good = stream && fseeko(stream, (off_t)series->archived, SEEK_SET) == 0 &&
              fwrite(series->latest.items, 1, length, stream) == length && fflush(stream) == 0 &&
              fsync(descriptor) == 0;
  if (!good) report(series->archive, error);
  if (stream) fclose(stream);
  if (!good) return false;
  series->archived += length;
  series->crc = (uint32_t)crc32_z(series->crc, (const Bytef *)series->latest.items, length);
  series->latest.count -= length;
  series->before_last = 0;
  memmove(series->latest.items, series->latest.items + length, series->latest.count);
  return true;
}

bool series_mark(Series *series, uint32_t step, SeriesMark *mark, Error *error) {
  pass_rows_before(series, step);
  size_t length = series->last_step >= step ? series->before_last : series->latest.count;
  if (length > MAX_BYTES_IN_A_CHECKPOINT && archive(series, length, error)) length = 0;
  *mark = (SeriesMark){series->archived, series->crc,
                       memcpy(NEW(char, length + 1), series->latest.items, length)};
  return error->status == STATUS_OK;
}

bool series_close(Series *series, Error *error) {
  if (series->stream && fclose(series->stream) != 0) report(series->path, error);
  free(series->path);
  free(series->archive);
  free(series->latest.items);
  free(series->found);
  *series = (Series){0};
  return error->status == STATUS_OK;
}
