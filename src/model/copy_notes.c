// Writes and reads the comment lines that head holon's copy of a model.
#include "model/copy_notes.h"

#include "base/memory.h"

#include <string.h>
#include <sys/stat.h>

// The copies of 0.1.0 have no second line, and their inputs' hashes are in the file beside them.
static json_t *notes_from_provenance(const char *path) {
  const char *slash = strrchr(path, '/');
  char *beside = memory_printf("%.*sprovenance.json", slash ? (int)(slash + 1 - path) : 0, path);
  json_t *provenance = json_load_file(beside, 0, NULL), *notes = json_object();
  json_object_set(notes, "inputs", json_object_get(provenance, "inputs"));
  json_decref(provenance);
  free(beside);
  return notes;
}

json_t *copy_notes_read(const char *path) {
  // What is read from a pipe here would be missing from the model.
  struct stat file;
  FILE *stream = stat(path, &file) == 0 && S_ISREG(file.st_mode) ? fopen(path, "r") : NULL;
  if (!stream) return NULL;
  char mark[sizeof COPY_MARK], lead[sizeof COPY_NOTES_LEAD];
  json_t *notes = NULL;
  if (fgets(mark, sizeof mark, stream) && strcmp(mark, COPY_MARK) == 0) {
    if (fgets(lead, sizeof lead, stream) && strcmp(lead, COPY_NOTES_LEAD) == 0)
      notes = json_loadf(stream, JSON_DISABLE_EOF_CHECK, NULL);
    if (!notes) notes = notes_from_provenance(path);
  }
  fclose(stream);
  return notes;
}
