#include "io/model_copy.h"

#include "base/whole_file.h"

#include <string.h>

static const char MARK[] =
    "# Written by holon: the model as it was run. Running this file repeats the run.\n";

// NULL on failure. Release with free().
static char *read_text(const char *path, Error *error) {
  char *text = NULL;
  size_t capacity = 0;
  FILE *stream = fopen(path, "r");
  bool read = stream && getdelim(&text, &capacity, '\0', stream) > 0;
  if (stream) fclose(stream);
  if (read) return text;
  free(text);
  error_set(error, STATUS_FAILED, "%s: cannot read back what was just written; check the disk", path);
  return NULL;
}

bool model_copy_write(const Model *model, const char *path, Error *error) {
  char *draft = whole_file_draft(path);
  char *text = model_write_resolved(model, draft, error) ? read_text(draft, error) : NULL;
  remove(draft);
  WholeFile file;
  if (text && whole_file_open(&file, path, error)) {
    fprintf(file.stream, "%s%s", MARK, text);
    whole_file_close(&file, error);
  }
  free(text);
  free(draft);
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
