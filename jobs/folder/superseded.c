// Moves results that a resumed run will not repeat into a folder of their own.
#include "jobs/folder/superseded.h"

#include "base/whole_file.h"
#include "jobs/folder/folder.h"
#include "jobs/folder/process.h"
#include "model/feature.h"

#include <errno.h>
#include <string.h>

static char *unused_folder(const char *folder) {
  for (unsigned number = 1;; number++) {
    char name[32];
    snprintf(name, sizeof name, FOLDER_SUPERSEDED "%u", number);
    if (!folder_has(folder, name)) return folder_file(folder, name);
  }
}

static void move_steps(const char *folder, const char *aside, const char *kind, int64_t step, Error *error) {
  Steps steps = folder_steps(folder, kind);
  Arena paths = {0};
  for (size_t i = steps.count; i-- > 0 && steps.items[i] > step && error->status == STATUS_OK;) {
    const char *path = arena_adopt(&paths, folder_step_path(folder, kind, steps.items[i]));
    if (folder_create(arena_adopt(&paths, folder_file(aside, kind)), error) &&
        rename(path, arena_adopt(&paths, folder_step_path(aside, kind, steps.items[i]))) != 0)
      error_at(error, (Origin){path, 0}, "cannot move it to %s: %s; move it yourself", aside,
               strerror(errno));
  }
  arena_free(&paths);
  free(steps.items);
}

static void copy_files(const char *folder, const char *aside, const char *const *names, Error *error) {
  for (; *names && error->status == STATUS_OK; names++) {
    char *from = folder_file(folder, *names), *to = folder_file(aside, *names);
    if (folder_has(folder, *names)) whole_file_copy(from, to, error);
    free(from);
    free(to);
  }
}

bool superseded_set_aside(const char *folder, int64_t step, const char *cause, Error *error) {
  Arena paths = {0};
  const char *aside = arena_adopt(&paths, unused_folder(folder));
  folder_create(aside, error);
  copy_files(folder, aside,
             WORDS(FOLDER_PROVENANCE, FOLDER_MODEL, FOLDER_EDITS, FOLDER_FLOORS, FOLDER_SERIES, FOLDER_TIMING,
                   FOLDER_SUMMARY),
             error);
  FOR_FEATURES (feature, FEATURES, files) copy_files(folder, aside, feature->files, error);
  if (error->status == STATUS_OK) folder_copy_measures(folder, aside, error);
  for (const char *const *kind = WORDS(FOLDER_SNAPSHOTS, FOLDER_FRAMES, FOLDER_LOG); *kind; kind++)
    move_steps(folder, aside, *kind, step, error);
  if (error->status == STATUS_OK)
    fprintf(stderr, "holon: warning: %s; the results that are made again are kept in %s\n", cause, aside);
  arena_free(&paths);
  return error->status == STATUS_OK;
}
