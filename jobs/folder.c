#include "jobs/folder.h"

#include "io/model_copy.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_DEFAULT_NAME = 100 };

// What holon puts in a folder. In a name, # stands for a whole number, and * for a word. A list ends with an
// empty entry.
typedef struct Entry {
  const char *name;
  const struct Entry *contents; // NULL for a file
  bool incidental;              // it is no result by itself
} Entry;

static const Entry STEP_ENTRIES[] = {{.name = "step-#.h5"}, {0}};
#define RUN_FILES                                                                                            \
  {.name = FOLDER_MODEL}, {.name = FOLDER_FLOORS}, {.name = FOLDER_TIMING}, {.name = FOLDER_SERIES},         \
      {.name = FOLDER_PASSAGES}, {.name = FOLDER_LANES}, {.name = FOLDER_SUMMARY},                           \
      {.name = FOLDER_PROVENANCE}, {                                                                         \
    .name = FOLDER_STATUS, .incidental = true                                                                \
  }
static const Entry COMPARED_RUN_ENTRIES[] = {
    RUN_FILES, {.name = FOLDER_USES}, {.name = FOLDER_LOCK, .incidental = true}, {0}};
static const Entry SEED_ENTRIES[] = {{.name = "on", .contents = COMPARED_RUN_ENTRIES},
                                     {.name = "unvalidated", .contents = COMPARED_RUN_ENTRIES},
                                     {.name = "off", .contents = COMPARED_RUN_ENTRIES},
                                     {.name = "candidate-#", .contents = COMPARED_RUN_ENTRIES},
                                     {0}};
static const Entry SEARCH_ENTRIES[] = {
    {.name = FOLDER_MODEL}, {.name = "seed-#", .contents = SEED_ENTRIES}, {0}};
static const Entry POPULATION_ENTRIES[] = {RUN_FILES,
                                           {.name = FOLDER_NORMS},
                                           {.name = FOLDER_NORMS_PLOT},
                                           {.name = FOLDER_CALIBRATED_NORMS},
                                           {.name = FOLDER_LOCK, .incidental = true},
                                           {0}};
static const Entry TOP_ENTRIES[] = {RUN_FILES,
                                    {.name = FOLDER_SNAPSHOTS, .contents = STEP_ENTRIES},
                                    {.name = FOLDER_CHECKPOINTS, .contents = STEP_ENTRIES},
                                    {.name = FOLDER_FRAMES, .contents = STEP_ENTRIES},
                                    {.name = FOLDER_LOG, .contents = STEP_ENTRIES},
                                    {.name = FOLDER_SNAPSHOTS FOLDER_INDEX_SUFFIX},
                                    {.name = FOLDER_FRAMES FOLDER_INDEX_SUFFIX},
                                    {.name = FOLDER_SNAPSHOTS FOLDER_SUBSTANCE_INFIX "*" FOLDER_INDEX_SUFFIX},
                                    {.name = FOLDER_FRAMES FOLDER_SUBSTANCE_INFIX "*" FOLDER_INDEX_SUFFIX},
                                    {.name = FOLDER_REPORT, .incidental = true},
                                    {.name = FOLDER_EDITS},
                                    {.name = FOLDER_COMPARISON},
                                    {.name = FOLDER_CURVES},
                                    {.name = FOLDER_TUNED_MODEL},
                                    {.name = FOLDER_ROUND_TRIP},
                                    {.name = "population-#", .contents = POPULATION_ENTRIES},
                                    {.name = FOLDER_SEARCH, .contents = SEARCH_ENTRIES},
                                    {.name = "seed-#", .contents = SEED_ENTRIES},
                                    {0}};

typedef LIST(char *) Paths;

// holon's own files, and the folders that hold them, innermost first.
typedef struct {
  Paths files, folders;
  bool has_results;
  Arena arena;
} Inventory;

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

char *folder_index_path(const char *folder, const char *kind, const char *substance) {
  char *name = memory_printf("%s%s%s" FOLDER_INDEX_SUFFIX, kind, substance ? FOLDER_SUBSTANCE_INFIX : "",
                             substance ? substance : ""),
       *path = folder_file(folder, name);
  free(name);
  return path;
}

char *folder_compared_run_path(const char *folder, uint64_t seed, const char *side) {
  char name[64];
  snprintf(name, sizeof name, "seed-%" PRIu64 "/%s", seed, side);
  return folder_file(folder, name);
}

// A file's draft, which a killed run leaves, matches too.
static bool entry_matches(const Entry *entry, const char *name) {
  for (const char *pattern = entry->name; *pattern; pattern++) {
    size_t length = *pattern == '#'   ? strspn(name, "0123456789")
                    : *pattern == '*' ? strcspn(name, ".")
                                      : *pattern == *name;
    if (length == 0) return false;
    name += length;
  }
  return !*name || (!entry->contents && strcmp(name, ".part") == 0);
}

static bool is_draft(const char *name) {
  return strcmp(strrchr(name, '.'), ".part") == 0;
}

static bool is_model(const char *name) {
  return strcmp(name, FOLDER_MODEL) == 0 || strcmp(name, FOLDER_TUNED_MODEL) == 0;
}

static bool is_folder(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool is_same_file(const char *path, const char *other) {
  struct stat first, second;
  return stat(path, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

static void inventory_add(Inventory *inventory, const char *folder, const Entry *entries) {
  DIR *listing = opendir(folder);
  if (!listing) return;
  for (const struct dirent *item; (item = readdir(listing));) {
    const Entry *entry = entries;
    while (entry->name && !entry_matches(entry, item->d_name)) entry++;
    if (!entry->name) continue;
    char *path = arena_adopt(&inventory->arena, folder_file(folder, item->d_name));
    if (entry->contents) {
      inventory_add(inventory, path, entry->contents);
      LIST_PUSH(inventory->folders, path);
    } else if (!is_model(item->d_name) || model_copy_is_at(path)) {
      LIST_PUSH(inventory->files, path);
      inventory->has_results |= !entry->incidental && !is_draft(item->d_name);
    }
  }
  closedir(listing);
}

static void inventory_free(Inventory *inventory) {
  free(inventory->files.items);
  free(inventory->folders.items);
  arena_free(&inventory->arena);
}

static Inventory step_files(const char *folder, const char *kind) {
  Inventory inventory = {0};
  inventory_add(&inventory, arena_adopt(&inventory.arena, folder_file(folder, kind)), STEP_ENTRIES);
  return inventory;
}

static uint32_t step_of(const char *path) {
  return (uint32_t)strtoul(strrchr(path, '-') + 1, NULL, 10);
}

static int rising(const void *first, const void *second) {
  uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
  return (a > b) - (a < b);
}

Steps folder_steps(const char *folder, const char *kind) {
  Inventory inventory = step_files(folder, kind);
  Steps steps = {0};
  for (size_t i = 0; i < inventory.files.count; i++)
    if (!is_draft(inventory.files.items[i])) LIST_PUSH(steps, step_of(inventory.files.items[i]));
  if (steps.count > 1) qsort(steps.items, steps.count, sizeof *steps.items, rising);
  inventory_free(&inventory);
  return steps;
}

void folder_keep_steps(const char *folder, const char *kind, uint32_t first, uint32_t last) {
  Inventory inventory = step_files(folder, kind);
  for (size_t i = 0; i < inventory.files.count; i++) {
    const char *path = inventory.files.items[i];
    if (is_draft(path) || step_of(path) < first || step_of(path) > last) unlink(path);
  }
  inventory_free(&inventory);
}

void folder_remove_indexes(const char *folder, const char *kind) {
  Inventory inventory = {0};
  Arena *arena = &inventory.arena;
  const Entry indexes[] = {
      {.name = arena_adopt(arena, memory_printf("%s" FOLDER_INDEX_SUFFIX, kind))},
      {.name = arena_adopt(arena, memory_printf("%s" FOLDER_SUBSTANCE_INFIX "*" FOLDER_INDEX_SUFFIX, kind))},
      {0}};
  inventory_add(&inventory, folder, indexes);
  for (size_t i = 0; i < inventory.files.count; i++) unlink(inventory.files.items[i]);
  inventory_free(&inventory);
}

static bool refuse(const char *folder, int cause, Error *error) {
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

bool folder_holds_results(const char *folder) {
  Inventory inventory = {0};
  inventory_add(&inventory, folder, TOP_ENTRIES);
  bool holds = inventory.has_results;
  inventory_free(&inventory);
  return holds;
}

bool folder_check(const char *folder, bool overwrite, Error *error) {
  int obstacle = obstacle_to_writing(folder);
  if (obstacle) return refuse(folder, obstacle, error);
  if (!folder_check_model(folder, FOLDER_MODEL, error)) return false;
  if (overwrite || !folder_holds_results(folder)) return true;
  Steps checkpoints = folder_steps(folder, FOLDER_CHECKPOINTS);
  free(checkpoints.items);
  return error_at(
      error, (Origin){folder, 0},
      "already holds results; %sadd --overwrite to replace them, or choose another folder with --out",
      checkpoints.count > 0 ? "add --resume to continue them, " : "");
}

bool folder_clear(const char *folder, const char *model_path, Error *error) {
  Inventory inventory = {0};
  inventory_add(&inventory, folder, TOP_ENTRIES);
  for (size_t i = 0; i < inventory.files.count && error->status == STATUS_OK; i++) {
    const char *path = inventory.files.items[i];
    if (!is_same_file(path, model_path) && unlink(path) != 0)
      error_at(error, (Origin){path, 0}, "cannot remove: %s; choose another folder with --out",
               strerror(errno));
  }
  // This fails, as it should, on a folder that holds anything else.
  for (size_t i = 0; i < inventory.folders.count; i++) rmdir(inventory.folders.items[i]);
  inventory_free(&inventory);
  return error->status == STATUS_OK;
}

bool folder_create(const char *folder, Error *error) {
  char *path = folder_file(folder, "");
  for (char *slash = path; error->status == STATUS_OK && (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    int cause = mkdir(path, 0777) == 0 ? 0 : errno;
    if (cause && !is_folder(path)) refuse(folder, cause == EEXIST ? ENOTDIR : cause, error);
    *slash = '/';
  }
  free(path);
  return error->status == STATUS_OK;
}
