// Has the Python package plot inferred norms.
#include "jobs/compare/norms_plot.h"

#include "base/whole_file.h"
#include "io/json_file.h"
#include "jobs/folder/process.h"
#include "jobs/folder/python.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { MAX_DOTS = 2000, SECONDS_TO_DRAW = 300 };

// With these, Debian's h5py would take itself for a rank and start MPI.
static const char *const LAUNCHER_VARIABLES[] = {"OMPI_", "PMI", "MPIR_", NULL};

static json_t *describe_column(const Inference *inference, const Records *records, const char *name,
                               size_t column) {
  json_t *domains = json_array(), *defaults = json_array(), *dots = json_array();
  for (size_t i = 0; i < inference->count; i++) {
    TruncatedNormal domain = inference->norms[i].parameters[column];
    json_array_append_new(domains, json_pack("[ff]", domain.low, domain.high));
    json_array_append_new(defaults, json_real(inference->norms[i].usual[column]));
  }
  for (size_t row = 0; row < records->count; row += 1 + (records->count - 1) / MAX_DOTS)
    json_array_append_new(dots, json_real(records_row(records, row)[column]));
  return json_pack("{ss so so so}", "name", name, "domains", domains, "defaults", defaults, "records", dots);
}

// As holon/_norms_plot.py reads it, in a file that goes when it is closed. NULL on failure.
static FILE *describe(const Inference *inference, const Records *records, const Selection *selection,
                      Error *error) {
  json_t *counts = json_array(), *columns = json_array();
  for (size_t i = 0; i < inference->count; i++)
    json_array_append_new(counts, json_integer((json_int_t)inference->norms[i].count));
  for (size_t column = 0; column < inference->width; column++)
    json_array_append_new(columns, describe_column(inference, records, selection->fields[column], column));
  json_t *root = json_pack("{so so}", "counts", counts, "columns", columns);
  FILE *file = tmpfile();
  if (!file || json_dumpf(root, file, JSON_COMPACT) != 0 || fflush(file) != 0) {
    error_set(error, STATUS_FAILED, "cannot write a temporary file: %s", strerror(errno));
    if (file) fclose(file);
    file = NULL;
  }
  json_decref(root);
  return file;
}

// The SVG, which `arena` keeps; or NULL.
static const char *draw(FILE *description, Arena *arena, Error *error) {
  static const char lead[] = "holon: ";
  StringList command = {0};
  if (!python_add_command(&command, "holon._norms_plot", arena, error)) return NULL;
  LIST_PUSH(command, NULL);
  const char *input = arena_adopt(arena, memory_printf("/proc/self/fd/%d", fileno(description)));
  Reply reply = process_ask_without(LAUNCHER_VARIABLES, command.items, NULL, input, SECONDS_TO_DRAW);
  // A script in HOLON_PYTHON may print something first.
  const char *picture = strstr(arena_adopt(arena, reply.output), "<?xml");
  const char *complaint = arena_adopt(arena, reply.complaint);
  if (strncmp(complaint, lead, strlen(lead)) == 0) complaint += strlen(lead);
  if (reply.status != 0 || !picture)
    error_set(error, STATUS_FAILED, "Python did not draw it (%s); check HOLON_PYTHON",
              complaint[0] ? complaint : "it gave no picture");
  free((void *)command.items);
  return error->status == STATUS_OK ? picture : NULL;
}

bool plot_norms(const Inference *inference, const Records *records, const Selection *selection,
                const char *path, Error *error) {
  // An earlier plot would pass for that of the new norms.
  unlink(path);
  Arena arena = {0};
  Error obstacle = {0};
  FILE *description = describe(inference, records, selection, &obstacle);
  const char *picture = description ? draw(description, &arena, &obstacle) : NULL;
  if (!picture) fprintf(stderr, "holon: warning: the norms have no plot: %s\n", obstacle.message);
  bool is_written = picture && whole_file_write(path, "", picture, error);
  if (description) fclose(description);
  arena_free(&arena);
  return is_written;
}
