// Paths within a folder of results, and checks of what it holds.
#include "jobs/folder/folder.h"

#include "io/model_copy.h"
#include "jobs/folder/process.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_DEFAULT_NAME = 100 };

char *folder_default(const Model *model, const char *suffix) {
  char name[LONGEST_DEFAULT_NAME];
  snprintf(name, sizeof name, "%s", model->name[0] ? model->name : "model");
  for (char *at = name; *at; at++) {
    unsigned char letter = (unsigned char)*at;
    if (letter < 0x80 && !isalnum(letter) && letter != '-' && (letter != '.' || at == name)) *at = '_';
  }
  return memory_printf("results/%s%s", name, suffix);
}

char *folder_file(const char *folder, const char *name) {
  return memory_printf("%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
}

char *folder_measure_name(const MeasureTable *table) {
  return memory_printf(FOLDER_MEASURES "/%s.csv", table->measure.name);
}

char *folder_absolute(const char *folder) {
  char *here = folder[0] == '/' ? NULL : getcwd(NULL, 0);
  char *path = here ? folder_file(here, folder) : memory_printf("%s", folder);
  free(here);
  return path;
}

bool folder_has(const char *folder, const char *name) {
  char *path = folder_file(folder, name);
  bool exists = access(path, F_OK) == 0;
  free(path);
  return exists;
}

int64_t folder_file_size(const char *folder, const char *name) {
  char *path = folder_file(folder, name);
  struct stat file;
  int64_t size = stat(path, &file) == 0 ? file.st_size : -1;
  free(path);
  return size;
}

bool folder_touch(const char *folder, const char *name) {
  char *path = folder_file(folder, name);
  FILE *file = fopen(path, "a");
  free(path);
  return file && fclose(file) == 0;
}

void folder_remove(const char *folder, const char *name) {
  char *path = folder_file(folder, name);
  unlink(path);
  free(path);
}

char *folder_step_path(const char *folder, const char *kind, uint32_t step) {
  char name[64];
  snprintf(name, sizeof name, "%s/step-%010" PRIu32 ".h5", kind, step);
  return folder_file(folder, name);
}

char *folder_index_path(const char *folder, const char *kind, const char *infix) {
  char *name = memory_printf("%s%s" FOLDER_INDEX_SUFFIX, kind, infix), *path = folder_file(folder, name);
  free(name);
  return path;
}

char *folder_compared_run_path(const char *folder, uint64_t seed, const char *side) {
  char name[64];
  snprintf(name, sizeof name, "seed-%" PRIu64 "/%s", seed, side);
  return folder_file(folder, name);
}

static bool is_folder(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool folder_refuse(const char *folder, int cause, Error *error) {
  return error_set(error, STATUS_BAD_INPUT,
                   "%s: cannot write results there: %s; choose another folder with --out", folder,
                   strerror(cause));
}

// Permissions do not tell: root has them all, even where no file can be made.
static int obstacle_to_new_file(const char *folder) {
  char *path = folder_file(folder, ".holon-XXXXXX");
  int descriptor = mkstemp(path);
  // The folder exists, but /proc answers as if it did not.
  int obstacle = descriptor >= 0 ? 0 : errno == ENOENT ? EPERM : errno;
  if (descriptor >= 0) {
    close(descriptor);
    unlink(path);
  }
  free(path);
  return obstacle;
}

// Why the folder cannot be written to, or made in the nearest one that exists: an errno, or 0.
static int obstacle_to_writing(const char *folder) {
  if (is_folder(folder)) return obstacle_to_new_file(folder);
  if (access(folder, F_OK) == 0) return ENOTDIR;
  if (errno != ENOENT) return errno;
  char *copy = memory_printf("%s", folder);
  const char *above = dirname(copy);
  int obstacle = strcmp(above, folder) == 0 ? ENOENT : obstacle_to_writing(above);
  free(copy);
  return obstacle;
}

bool folder_check_model(const char *folder, const char *name, Error *error) {
  char *path = folder_file(folder, name);
  if (access(path, F_OK) == 0 && !model_copy_is_at(path))
    error_at(error, (Origin){path, 0},
             "holon did not write this file, and a run would replace it; rename it, or choose another folder "
             "with --out");
  free(path);
  return error->status == STATUS_OK;
}

bool folder_check(const char *folder, bool overwrite, Error *error) {
  int obstacle = obstacle_to_writing(folder);
  if (obstacle) return folder_refuse(folder, obstacle, error);
  if (!folder_check_model(folder, FOLDER_MODEL, error)) return false;
  if (overwrite || !folder_holds_results(folder)) return true;
  bool can_resume = folder_last_step(folder, FOLDER_CHECKPOINTS) >= 0;
  return error_at(
      error, (Origin){folder, 0},
      "already holds results; %sadd --overwrite to replace them, or choose another folder with --out",
      can_resume ? "continue them with 'holon run --resume', " : "");
}

bool folder_create(const char *folder, Error *error) {
  char *path = folder_file(folder, "");
  for (char *slash = path; error->status == STATUS_OK && (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    int cause = mkdir(path, 0777) == 0 ? 0 : errno;
    if (cause && !is_folder(path)) folder_refuse(folder, cause == EEXIST ? ENOTDIR : cause, error);
    *slash = '/';
  }
  free(path);
  return error->status == STATUS_OK;
}

static char *model_copy_in(const char *folder, const char *name) {
  char *path = folder_file(folder, name);
  if (model_copy_is_at(path)) return path;
  free(path);
  return NULL;
}

char *folder_model_copy(const char *folder) {
  // A job that has yet to overwrite the results has a model of the run to come, not of the one that is there.
  char *of_job = folder_has(folder, FOLDER_JOB_OVERWRITE) ? NULL : model_copy_in(folder, FOLDER_JOB_MODEL);
  return of_job ? of_job : model_copy_in(folder, FOLDER_MODEL);
}
