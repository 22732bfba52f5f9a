// Counts the uses of each object over time, and writes uses.csv.
#include "jobs/run/object_uses.h"

#include "base/whole_file.h"
#include "io/number_text.h"
#include "jobs/folder/folder.h"

#include <inttypes.h>

void uses_append(Curve *uses, const Model *model, const Simulation *simulation) {
  double *counts = NEW(double, model->objects.count);
  size_t used = 0;
  for (size_t i = 0; i < model->objects.count; i++)
    if (model->objects.items[i].is_used)
      counts[used++] = simulation_fact(simulation, model->objects.items[i].uses);
  curve_append(uses, simulation_steps_taken(simulation), counts, used);
  free(counts);
}

static void write_table(FILE *stream, const Curve *uses, const Model *model) {
  fputs("step,time", stream);
  for (size_t i = 0; i < model->objects.count; i++)
    if (model->objects.items[i].is_used) fprintf(stream, ",%s", model->objects.items[i].name);
  fputc('\n', stream);
  for (size_t row = 0; row < uses->steps.count; row++) {
    uint32_t step = uses->steps.items[row];
    fprintf(stream, "%" PRIu32 ",%s", step, number_exact(step * model->dt).text);
    for (size_t i = 0; i < uses->columns; i++) fprintf(stream, ",%" PRIu64, (uint64_t)curve_at(uses, row, i));
    fputc('\n', stream);
  }
}

bool uses_write(const Curve *uses, const Model *model, const char *folder, Error *error) {
  if (uses->columns == 0) return true;
  char *path = folder_file(folder, FOLDER_USES);
  WholeFile file;
  if (whole_file_open(&file, path, error)) {
    write_table(file.stream, uses, model);
    whole_file_close(&file, error);
  }
  free(path);
  return error->status == STATUS_OK;
}
