// Which files in a folder are holon's, and their removal.
#include "base/whole_file.h"
#include "io/model_copy.h"
#include "io/xdmf.h"
#include "jobs/folder/folder.h"
#include "jobs/folder/lock.h"
#include "model/feature.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// What holon puts in a folder. In a name, # stands for a whole number, * for a word, @ for the start of a
// hash, and a final + for anything. A list ends with an empty entry.
typedef struct FolderEntry {
  const char *name;
  const struct FolderEntry *contents; // NULL for a file
  bool incidental;                    // it is no result by itself
  bool vouches;                       // it speaks for the results, so it must not outlast any of them
  bool is_input;
  bool is_table;       // its name is the model's choice, so it is known by its header
  bool is_of_features; // it stands for all the files that features write
} FolderEntry;

static const FolderEntry STEP_ENTRIES[] = {{.name = "step-#.h5"}, {0}};
static const FolderEntry CHECKPOINT_ENTRIES[] = {
    {.name = "step-#.h5", .vouches = true}, {.name = FOLDER_SERIES, .incidental = true}, {0}};
static const FolderEntry MEASURE_ENTRIES[] = {{.name = "*.csv", .is_table = true}, {0}};
static const FolderEntry INPUT_ENTRIES[] = {{.name = "+", .incidental = true, .is_input = true}, {0}};
static const FolderEntry HASH_ENTRIES[] = {{.name = "@", .contents = INPUT_ENTRIES}, {0}};
// clang-format off
#define RUN_ENTRIES                                                 \
  {.name = FOLDER_STATUS, .incidental = true, .vouches = true},     \
  {.name = FOLDER_SUMMARY, .vouches = true},                        \
  {.name = FOLDER_PROVENANCE, .vouches = true},                     \
  {.name = FOLDER_MODEL}, {.name = FOLDER_EDITS},                   \
  {.name = FOLDER_FLOORS}, {.name = "", .is_of_features = true},\
  {.name = FOLDER_SERIES}, {.name = FOLDER_TIMING},                 \
  {.name = FOLDER_MEASURES, .contents = MEASURE_ENTRIES},           \
  {.name = FOLDER_SNAPSHOTS, .contents = STEP_ENTRIES},             \
  {.name = FOLDER_FRAMES, .contents = STEP_ENTRIES},                \
  {.name = FOLDER_LOG, .contents = STEP_ENTRIES},                   \
  {.name = FOLDER_CHECKPOINTS, .contents = CHECKPOINT_ENTRIES},     \
  {.name = FOLDER_SNAPSHOTS INDEX}, {.name = FOLDER_FRAMES INDEX},  \
  {.name = FOLDER_SNAPSHOTS XDMF_SUBSTANCE_INFIX "*" INDEX},        \
  {.name = FOLDER_FRAMES XDMF_SUBSTANCE_INFIX "*" INDEX},           \
  {.name = FOLDER_SNAPSHOTS XDMF_PATCH_INFIX "*" INDEX},            \
  {.name = FOLDER_FRAMES XDMF_PATCH_INFIX "*" INDEX},               \
  {.name = FOLDER_SNAPSHOTS XDMF_FLUID_INFIX INDEX},                \
  {.name = FOLDER_FRAMES XDMF_FLUID_INFIX INDEX},                   \
  {.name = KEPT_INPUTS, .contents = HASH_ENTRIES},                  \
  {.name = FOLDER_REPORT, .incidental = true},                      \
  {.name = FOLDER_LOCK, .incidental = true}
// clang-format on
#define INDEX FOLDER_INDEX_SUFFIX
static const FolderEntry INNER_RUN_ENTRIES[] = {RUN_ENTRIES,
                                                {.name = FOLDER_USES},
                                                {.name = FOLDER_NORMS},
                                                {.name = FOLDER_NORMS_PLOT},
                                                {.name = FOLDER_CALIBRATED_NORMS},
                                                {0}};
static const FolderEntry SEED_ENTRIES[] = {{.name = "on", .contents = INNER_RUN_ENTRIES},
                                           {.name = "unvalidated", .contents = INNER_RUN_ENTRIES},
                                           {.name = "off", .contents = INNER_RUN_ENTRIES},
                                           {.name = "candidate-#", .contents = INNER_RUN_ENTRIES},
                                           {0}};
static const FolderEntry SEARCH_ENTRIES[] = {
    {.name = FOLDER_MODEL}, {.name = "seed-#", .contents = SEED_ENTRIES}, {0}};
static const FolderEntry JOB_ENTRIES[] = {{.name = FOLDER_MODEL, .incidental = true, .vouches = true}, {0}};
static const FolderEntry TOP_ENTRIES[] = {RUN_ENTRIES,
                                          {.name = FOLDER_COMPARISON},
                                          {.name = FOLDER_ROUND_TRIP},
                                          {.name = FOLDER_CURVES},
                                          {.name = FOLDER_TUNED_MODEL},
                                          {.name = FOLDER_JOB, .contents = JOB_ENTRIES},
                                          {.name = FOLDER_SUPERSEDED "#", .contents = INNER_RUN_ENTRIES},
                                          {.name = "population-#", .contents = INNER_RUN_ENTRIES},
                                          {.name = FOLDER_SEARCH, .contents = SEARCH_ENTRIES},
                                          {.name = "seed-#", .contents = SEED_ENTRIES},
                                          {0}};

typedef struct {
  const char *path;
  const FolderEntry *entry;
} Item;

// holon's own files, and the folders that hold them, innermost first.
typedef struct {
  LIST(Item) files, folders;
  bool has_results;
  Arena arena;
} Inventory;

// How much of the start of `name` this letter of a pattern stands for.
static size_t matched_length(char letter, const char *name) {
  switch (letter) {
  case '#': return strspn(name, "0123456789");
  case '*': return strcspn(name, ".");
  case '+': return strspn(name, ".") < strlen(name) ? strlen(name) : 0;
  case '@': return strspn(name, "0123456789abcdef") == KEPT_INPUT_DIGITS ? KEPT_INPUT_DIGITS : 0;
  default: return letter == *name;
  }
}

// A file's temporary copy, which a killed run leaves, matches too.
static bool entry_matches(const FolderEntry *entry, const char *name) {
  FOR_FEATURES (feature, FEATURES, files)
    for (const char *const *file = feature->files; entry->is_of_features && *file; file++)
      if (entry_matches(&(FolderEntry){.name = *file}, name)) return true;
  if (entry->is_of_features) return false;
  for (const char *pattern = entry->name; *pattern; pattern++) {
    size_t length = matched_length(*pattern, name);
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

static bool is_measure_file(const char *path) {
  static const char start[] = "step,time,", end[] = ",value\n";
  FILE *file = fopen(path, "r");
  char *header = NULL;
  size_t room = 0;
  ssize_t length = file ? getline(&header, &room, file) : 0;
  bool is = length > (ssize_t)strlen(start) && strncmp(header, start, strlen(start)) == 0 &&
            strcmp(header + length - strlen(end), end) == 0;
  free(header);
  if (file) fclose(file);
  return is;
}

static bool is_holons(const FolderEntry *entry, const char *name, const char *path) {
  if (entry->is_table) return is_draft(name) || is_measure_file(path);
  return entry->is_input || !is_model(name) || model_copy_is_at(path);
}

static bool is_same_file(const char *path, const char *other) {
  struct stat first, second;
  return stat(path, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

static void inventory_add(Inventory *inventory, const char *folder, const FolderEntry *entries) {
  DIR *listing = opendir(folder);
  if (!listing) return;
  for (const struct dirent *item; (item = readdir(listing));) {
    const FolderEntry *entry = entries;
    while (entry->name && !entry_matches(entry, item->d_name)) entry++;
    if (!entry->name) continue;
    char *path = arena_adopt(&inventory->arena, folder_file(folder, item->d_name));
    if (entry->contents) {
      inventory_add(inventory, path, entry->contents);
      LIST_PUSH(inventory->folders, (Item){path, entry});
    } else if (is_holons(entry, item->d_name, path)) {
      LIST_PUSH(inventory->files, (Item){path, entry});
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
    if (!is_draft(inventory.files.items[i].path)) LIST_PUSH(steps, step_of(inventory.files.items[i].path));
  if (steps.count > 1) qsort(steps.items, steps.count, sizeof *steps.items, rising);
  inventory_free(&inventory);
  return steps;
}

int64_t folder_last_step(const char *folder, const char *kind) {
  Steps steps = folder_steps(folder, kind);
  int64_t last = steps.count > 0 ? (int64_t)steps.items[steps.count - 1] : -1;
  free(steps.items);
  return last;
}

void folder_keep_steps(const char *folder, const char *kind, uint32_t first, uint32_t last) {
  Inventory inventory = step_files(folder, kind);
  for (size_t i = 0; i < inventory.files.count; i++) {
    const char *path = inventory.files.items[i].path;
    if (is_draft(path) || step_of(path) < first || step_of(path) > last) unlink(path);
  }
  inventory_free(&inventory);
}

void folder_remove_indexes(const char *folder, const char *kind) {
  Inventory inventory = {0};
  Arena *arena = &inventory.arena;
  const FolderEntry indexes[] = {
      {.name = arena_adopt(arena, memory_printf("%s" FOLDER_INDEX_SUFFIX, kind))},
      {.name = arena_adopt(arena, memory_printf("%s" XDMF_SUBSTANCE_INFIX "*" FOLDER_INDEX_SUFFIX, kind))},
      {.name = arena_adopt(arena, memory_printf("%s" XDMF_PATCH_INFIX "*" FOLDER_INDEX_SUFFIX, kind))},
      {.name = arena_adopt(arena, memory_printf("%s" XDMF_FLUID_INFIX FOLDER_INDEX_SUFFIX, kind))},
      {0}};
  inventory_add(&inventory, folder, indexes);
  for (size_t i = 0; i < inventory.files.count; i++) unlink(inventory.files.items[i].path);
  inventory_free(&inventory);
}

bool folder_copy_measures(const char *folder, const char *other, Error *error) {
  Inventory inventory = {0};
  Arena *arena = &inventory.arena;
  const char *copies = arena_adopt(arena, folder_file(other, FOLDER_MEASURES));
  inventory_add(&inventory, arena_adopt(arena, folder_file(folder, FOLDER_MEASURES)), MEASURE_ENTRIES);
  for (size_t i = 0; i < inventory.files.count && folder_create(copies, error); i++) {
    const char *path = inventory.files.items[i].path;
    if (!is_draft(path))
      whole_file_copy(path, arena_adopt(arena, folder_file(copies, strrchr(path, '/') + 1)), error);
  }
  inventory_free(&inventory);
  return error->status == STATUS_OK;
}

bool folder_holds_results(const char *folder) {
  Inventory inventory = {0};
  inventory_add(&inventory, folder, TOP_ENTRIES);
  bool holds = inventory.has_results;
  inventory_free(&inventory);
  return holds;
}

// The input that is this very file, or NULL. A hard link does not count, since its removal loses nothing.
static const Input *input_at(const char *path, const Model *model) {
  char *real = model->inputs.count > 0 ? realpath(path, NULL) : NULL;
  const Input *found = NULL;
  for (const Input *input = model->inputs.items; real && input < model->inputs.items + model->inputs.count;
       input++)
    if (strcmp(real, input->path) == 0) found = input;
  free(real);
  return found;
}

static bool check_clear(const Inventory *inventory, const Model *model, Error *error) {
  for (const Item *file = inventory->files.items;
       file && file < inventory->files.items + inventory->files.count; file++)
    if (!file->entry->is_input && input_at(file->path, model))
      return error_at(
          error, (Origin){file->path, 0},
          "the model reads this file, and --overwrite would remove it; choose another folder with "
          "--out, or have the model read a copy");
  for (size_t i = 0; i < inventory->folders.count; i++)
    if (inventory->folders.items[i].entry->contents == INNER_RUN_ENTRIES &&
        !lock_check_free(inventory->folders.items[i].path, error))
      return false;
  return true;
}

bool folder_check_clear(const char *folder, const Model *model, Error *error) {
  Inventory inventory = {0};
  inventory_add(&inventory, folder, TOP_ENTRIES);
  bool may_clear = check_clear(&inventory, model, error);
  inventory_free(&inventory);
  return may_clear;
}

static void remove_files(const Inventory *inventory, bool that_vouch, const Model *model, Error *error) {
  for (size_t i = 0; i < inventory->files.count && error->status == STATUS_OK; i++) {
    const Item *file = &inventory->files.items[i];
    if (file->entry->vouches == that_vouch && !is_same_file(file->path, model->path) &&
        !(file->entry->is_input && input_at(file->path, model)) && unlink(file->path) != 0 && errno != ENOENT)
      error_at(error, (Origin){file->path, 0}, "cannot remove: %s; choose another folder with --out",
               strerror(errno));
  }
}

bool folder_is_jobs_model(const char *folder, const Model *model) {
  char *path = folder_file(folder, FOLDER_JOB_MODEL);
  bool is_same = is_same_file(path, model->path);
  free(path);
  return is_same;
}

// The model that was to overwrite goes too, or it would pass for that of the results.
void folder_forget_jobs(const char *folder) {
  if (folder_has(folder, FOLDER_JOB_OVERWRITE)) folder_remove(folder, FOLDER_JOB_MODEL);
  folder_remove(folder, FOLDER_JOB_OVERWRITE);
  folder_remove(folder, FOLDER_JOB_ATTEMPT);
  folder_remove(folder, FOLDER_JOB_SUBMISSION);
  folder_remove(folder, FOLDER_JOB_CANCELLED);
  folder_remove(folder, FOLDER_JOB_WAS_CANCELLED);
}

bool folder_clear(const char *folder, const Model *model, Error *error) {
  Inventory inventory = {0};
  inventory_add(&inventory, folder, TOP_ENTRIES);
  if (check_clear(&inventory, model, error)) {
    // What `holon status` reads goes first of all.
    folder_remove(folder, FOLDER_STATUS);
    folder_remove(folder, FOLDER_COMPARISON);
    folder_remove(folder, FOLDER_ROUND_TRIP);
    remove_files(&inventory, true, model, error);
    remove_files(&inventory, false, model, error);
  }
  for (size_t i = 0; i < inventory.folders.count && error->status == STATUS_OK; i++) {
    lock_remove_stale(inventory.folders.items[i].path);
    rmdir(inventory.folders.items[i].path); // fails, as it should, on one that holds anything else
  }
  inventory_free(&inventory);
  return error->status == STATUS_OK;
}
