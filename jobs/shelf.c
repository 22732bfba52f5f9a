#include "jobs/shelf.h"

#include "jobs/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

// The index is written whole, which after every file would take quadratic time.
static const double SECONDS_BETWEEN_INDEXES = 5;

static char *index_path(const Shelf *shelf) {
  char *path = folder_file(shelf->folder, shelf->kind),
       *with_suffix = memory_printf("%s" FOLDER_INDEX_SUFFIX, path);
  free(path);
  return with_suffix;
}

static void add_to_index(Shelf *shelf, uint32_t step) {
  char *path = folder_step_path(shelf->folder, shelf->kind, step),
       *name = folder_step_path(".", shelf->kind, step);
  xdmf_add_file(&shelf->index, path, name + strlen("./"));
  free(name);
  free(path);
}

void shelf_rewind(Shelf *shelf, int64_t step) {
  char *index = index_path(shelf);
  if (shelf->is_indexed) unlink(index);
  free(index);
  folder_keep_steps(shelf->folder, shelf->kind, step < 0 ? UINT32_MAX : 0, step < 0 ? 0 : (uint32_t)step);
  Steps steps = shelf->is_indexed ? folder_steps(shelf->folder, shelf->kind) : (Steps){0};
  for (size_t i = 0; i < steps.count; i++) add_to_index(shelf, steps.items[i]);
  free(steps.items);
}

void shelf_free(Shelf *shelf) {
  xdmf_free(&shelf->index);
  free(shelf->unsynced.items);
}

char *shelf_vacant_path(const Shelf *shelf, uint32_t step, Error *error) {
  bool leads = shelf->comm->rank == 0;
  char *path = folder_step_path(shelf->folder, shelf->kind, step),
       *folder = folder_file(shelf->folder, shelf->kind);
  if (leads && !folder_create(folder, error)) error->status = STATUS_FAILED; // the input is not at fault
  free(folder);
  if (comm_agree(shelf->comm, error) && !comm_any(shelf->comm, leads && access(path, F_OK) == 0)) return path;
  free(path);
  return NULL;
}

static void write_index(Shelf *shelf, Error *error) {
  if (shelf->index.written == shelf->index.grids.count) return;
  char *path = index_path(shelf);
  xdmf_write(&shelf->index, path, error);
  shelf->indexed_at = comm_clock();
  free(path);
}

bool shelf_add(Shelf *shelf, uint32_t step, Error *error) {
  LIST_PUSH(shelf->unsynced, step);
  if (shelf->is_indexed && shelf->comm->rank == 0) {
    add_to_index(shelf, step);
    if (shelf->index.written == 0 || comm_clock() - shelf->indexed_at > SECONDS_BETWEEN_INDEXES)
      write_index(shelf, error);
  }
  return comm_agree(shelf->comm, error);
}

// A file that has been moved away meanwhile is its owner's concern.
bool shelf_sync(Shelf *shelf, Error *error) {
  for (size_t i = 0; i < shelf->unsynced.count; i++) {
    char *path = folder_step_path(shelf->folder, shelf->kind, shelf->unsynced.items[i]);
    int descriptor = open(path, O_RDONLY);
    if (descriptor >= 0 && fsync(descriptor) != 0 && errno != EINVAL)
      error_set(error, STATUS_FAILED, "%s: cannot write: %s; check the disk", path, strerror(errno));
    if (descriptor >= 0) close(descriptor);
    free(path);
  }
  shelf->unsynced.count = 0;
  return comm_agree(shelf->comm, error);
}

bool shelf_index(Shelf *shelf, Error *error) {
  write_index(shelf, error);
  return comm_agree(shelf->comm, error);
}
