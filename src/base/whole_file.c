#include "base/whole_file.h"

#include "base/memory.h"

#include <errno.h>
#include <string.h>

static bool report(const char *path, Error *error) {
  return error_set(error, STATUS_FAILED,
                   "%s: cannot write: %s; check the folder's permissions and free space", path,
                   strerror(errno));
}

char *whole_file_draft(const char *path) {
  return memory_printf("%s.part", path);
}

bool whole_file_publish(const char *draft, const char *path, Error *error) {
  if (error->status == STATUS_OK && rename(draft, path) != 0) report(path, error);
  if (error->status != STATUS_OK) remove(draft);
  return error->status == STATUS_OK;
}

bool whole_file_open(WholeFile *file, const char *path, Error *error) {
  *file = (WholeFile){.path = path, .draft = whole_file_draft(path)};
  file->stream = fopen(file->draft, "w");
  if (file->stream) return true;
  report(path, error);
  free(file->draft);
  return false;
}

bool whole_file_close(WholeFile *file, Error *error) {
  bool damaged = ferror(file->stream);
  if (fclose(file->stream) != 0 || damaged) report(file->path, error);
  bool published = whole_file_publish(file->draft, file->path, error);
  free(file->draft);
  return published;
}

bool whole_file_write(const char *path, const char *heading, const char *text, Error *error) {
  WholeFile file;
  if (!whole_file_open(&file, path, error)) return false;
  fputs(heading, file.stream);
  fputs(text, file.stream);
  return whole_file_close(&file, error);
}
