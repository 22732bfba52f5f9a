// Writes a file under a temporary name, and renames it when it is whole.
#include "base/whole_file.h"

#include "base/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

// What only the original's group may read is not for another group.
static void keep_as_private(int original, int copy) {
  struct stat from, to;
  if (fstat(original, &from) != 0 || fstat(copy, &to) != 0) return;
  mode_t allowed = from.st_mode | S_IRWXU;
  if (from.st_gid != to.st_gid && !(from.st_mode & S_IROTH)) allowed &= ~(mode_t)S_IRWXG;
  fchmod(copy, to.st_mode & allowed);
}

bool whole_file_copy(const char *original, const char *path, Error *error) {
  FILE *source = fopen(original, "rb");
  if (!source)
    return error_at(error, (Origin){original, 0}, "cannot read: %s; check its permissions", strerror(errno));
  WholeFile file;
  if (whole_file_open(&file, path, error)) {
    keep_as_private(fileno(source), fileno(file.stream));
    char buffer[1 << 16];
    for (size_t count; (count = fread(buffer, 1, sizeof buffer, source)) > 0;)
      fwrite(buffer, 1, count, file.stream);
    if (ferror(source) || fflush(file.stream) != 0 || fsync(fileno(file.stream)) != 0) report(path, error);
    whole_file_close(&file, error);
  }
  fclose(source);
  return error->status == STATUS_OK;
}

char *whole_file_text(const char *path) {
  FILE *stream = fopen(path, "r");
  char *text = NULL;
  bool has_text = stream && getdelim(&text, &(size_t){0}, '\0', stream) > 0;
  if (stream) fclose(stream);
  if (has_text) return text;
  free(text);
  return NEW(char, 1);
}
