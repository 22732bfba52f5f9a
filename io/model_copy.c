#include "io/model_copy.h"

#include "base/whole_file.h"

#include <string.h>

static const char MARK[] =
    "# Written by holon: the model as it was run. Running this file repeats the run.\n";

bool model_copy_write(const Model *model, const char *path, Error *error) {
  char *text = model_resolved_text(model, error);
  if (text) whole_file_write(path, MARK, text, error);
  free(text);
  return error->status == STATUS_OK;
}

bool model_copy_is_at(const char *path) {
  FILE *stream = fopen(path, "r");
  if (!stream) return false;
  char line[sizeof MARK];
  bool marked = fgets(line, sizeof line, stream) && strcmp(line, MARK) == 0;
  fclose(stream);
  return marked;
}
