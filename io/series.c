#include "io/series.h"

#include "io/number_text.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static bool report(const Series *series, Status status, Error *error) {
  return error_set(error, status, "%s: cannot write: %s; check the folder's permissions and free space",
                   series->path, strerror(errno));
}

// Half a row would be read as a row with a wrong number in it, so a failure takes it back.
static bool end_row(Series *series, Error *error) {
  fputc('\n', series->stream);
  if (fflush(series->stream) == 0 && !ferror(series->stream)) {
    series->whole_length = ftell(series->stream);
    return true;
  }
  report(series, STATUS_FAILED, error);
  fclose(series->stream);
  series->stream = NULL;
  if (series->whole_length == 0)
    remove(series->path);
  else if (truncate(series->path, series->whole_length) != 0)
    report(series, STATUS_FAILED, error);
  return false;
}

bool series_open(Series *series, const char *path, const Model *model, Error *error) {
  *series = (Series){.model = model, .path = memory_printf("%s", path)};
  series->stream = fopen(path, "wx");
  if (!series->stream) return report(series, STATUS_BAD_INPUT, error);
  fputs("step,time,agents,subsumed,meta_agents", series->stream);
  for (size_t i = 0; i < model->measures.count; i++)
    fprintf(series->stream, ",%s", model->measures.items[i].name);
  return end_row(series, error);
}

bool series_append(Series *series, const Reading *reading, Error *error) {
  const Model *model = series->model;
  fprintf(series->stream, "%" PRIu32 ",%s,%" PRIu64 ",%" PRIu64 ",%" PRIu64, reading->step,
          number_exact(reading->step * model->dt).text, reading->agents, reading->subsumed,
          reading->meta_agents);
  for (size_t i = 0; i < model->measures.count; i++)
    fprintf(series->stream, ",%s", number_exact(reading->measures[i]).text);
  return end_row(series, error);
}

bool series_close(Series *series, Error *error) {
  if (series->stream && fclose(series->stream) != 0) report(series, STATUS_FAILED, error);
  free(series->path);
  *series = (Series){0};
  return error->status == STATUS_OK;
}
