#include "io/series.h"

#include "base/whole_file.h"
#include "io/number_text.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static bool report(const Series *series, Error *error) {
  return error_set(error, STATUS_FAILED,
                   "%s: cannot write: %s; check the folder's permissions and free space", series->path,
                   strerror(errno));
}

static void remember(Series *series, const char *text) {
  size_t length = series->text.count;
  LIST_RESIZE(series->text, length + strlen(text));
  memcpy(series->text.items + length, text, series->text.count - length);
}

static char *header_of(const Model *model) {
  TextStream header;
  fputs("step,time,agents,subsumed,meta_agents", text_open(&header));
  for (size_t i = 0; i < model->measures.count; i++)
    fprintf(header.stream, ",%s", model->measures.items[i].name);
  fputc('\n', header.stream);
  return text_close(&header);
}

bool series_open(Series *series, const char *path, const Model *model, const char *earlier, Error *error) {
  *series = (Series){.model = model, .path = memory_printf("%s", path)};
  char *header = header_of(model);
  remember(series, earlier ? earlier : header);
  series->before_last = series->text.count;
  free(header);
  WholeFile file;
  if (!whole_file_open(&file, path, error)) return false;
  fwrite(series->text.items, 1, series->text.count, file.stream);
  if (!whole_file_close(&file, error)) return false;
  series->stream = fopen(path, "a");
  return series->stream || report(series, error);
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

bool series_append(Series *series, const Reading *reading, Error *error) {
  char *row = row_of(series->model, reading);
  if (fputs(row, series->stream) >= 0 && fflush(series->stream) == 0) {
    series->before_last = series->text.count;
    series->last_step = reading->step;
    remember(series, row);
  } else {
    // Half a row would be read as a row with a wrong number in it, so it is taken back.
    report(series, error);
    fclose(series->stream);
    series->stream = NULL;
    if (truncate(series->path, (off_t)series->text.count) != 0) report(series, error);
  }
  free(row);
  return error->status == STATUS_OK;
}

char *series_before(const Series *series, uint32_t step) {
  size_t length = series->last_step >= step ? series->before_last : series->text.count;
  return memcpy(NEW(char, length + 1), series->text.items, length);
}

bool series_close(Series *series, Error *error) {
  if (series->stream && fclose(series->stream) != 0) report(series, error);
  free(series->path);
  free(series->text.items);
  *series = (Series){0};
  return error->status == STATUS_OK;
}
