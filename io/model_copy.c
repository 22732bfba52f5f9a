// Writes the resolved model into a folder of results.
#include "io/model_copy.h"

#include "base/whole_file.h"
#include "io/input_copy.h"
#include "io/json_file.h"
#include "model/copy_notes.h"

#include <string.h>

static char *heading_of(const Model *model, Error *error) {
  json_t *notes = json_pack("{s:s}", "version", PACKAGE_VERSION),
         *replaced = json_put_object(notes, "replaced");
  for (size_t i = 0; i < model->replacements.count; i++)
    json_put_text(replaced, model->replacements.items[i].key, model->replacements.items[i].original);
  json_object_set_new(notes, "inputs", inputs_hashes(model, error));
  TextStream heading;
  fputs(COPY_MARK COPY_NOTES_LEAD, text_open(&heading));
  json_dumpf(notes, heading.stream, JSON_ENSURE_ASCII);
  fputc('\n', heading.stream);
  json_decref(notes);
  return text_close(&heading);
}

bool model_copy_write(const Model *model, const char *path, Error *error) {
  char *text = model_resolved_text(model, error), *heading = heading_of(model, error);
  if (error->status == STATUS_OK) whole_file_write(path, heading, text, error);
  free(heading);
  free(text);
  return error->status == STATUS_OK;
}

bool model_copy_is_at(const char *path) {
  json_t *notes = copy_notes_read(path);
  bool is_copy = notes;
  json_decref(notes);
  return is_copy;
}

bool model_copy_is_of_this_version(const char *path) {
  json_t *notes = copy_notes_read(path);
  const char *version = json_string_value(json_object_get(notes, "version"));
  bool is_same = version && strcmp(version, PACKAGE_VERSION) == 0;
  json_decref(notes);
  return is_same;
}
