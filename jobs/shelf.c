#include "jobs/shelf.h"

#include "jobs/folder.h"
#include "jobs/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

// The index is written whole, which after every file would take quadratic time.
static const double SECONDS_BETWEEN_INDEXES = 5;

static void add_to_index(Shelf *shelf, uint32_t step) {
  char *path = folder_step_path(shelf->folder, shelf->kind, step),
       *name = folder_step_path(".", shelf->kind, step);
  xdmf_add_file(&shelf->index, path, name + strlen("./"));
  free(name);
  free(path);
}

static void index_afresh(Shelf *shelf) {
  xdmf_free(&shelf->index);
  shelf->index = (XdmfIndex){0};
  Steps steps = folder_steps(shelf->folder, shelf->kind);
  for (size_t i = 0; i < steps.count; i++) add_to_index(shelf, steps.items[i]);
  free(steps.items);
  shelf->is_index_stale = false;
}

void shelf_free(Shelf *shelf) {
  xdmf_free(&shelf->index);
  free(shelf->unsynced.items);
}

char *shelf_path(const Shelf *shelf, uint32_t step, bool replaces, Error *error) {
  bool leads = shelf->comm->rank == 0;
  char *path = folder_step_path(shelf->folder, shelf->kind, step),
       *folder = folder_file(shelf->folder, shelf->kind);
  lock_confirm();
  if (leads && !folder_create(folder, error)) error->status = STATUS_FAILED; // the input is not at fault
  free(folder);
  if (comm_agree(shelf->comm, error) &&
      (replaces || !comm_any(shelf->comm, leads && access(path, F_OK) == 0)))
    return path;
  free(path);
  return NULL;
}

static void write_index(Shelf *shelf, Error *error) {
  if (shelf->is_index_stale) index_afresh(shelf);
  for (size_t i = 0; i < shelf->index.count && error->status == STATUS_OK; i++) {
    XdmfSeries *series = &shelf->index.items[i];
    if (series->written == series->grids.count) continue;
    char *path = folder_index_path(shelf->folder, shelf->kind, series->substance);
    lock_confirm();
    xdmf_write(series, path, error);
    shelf->indexed_at = comm_clock();
    shelf->has_index = true;
    free(path);
  }
}

bool shelf_open(Shelf *shelf, int64_t step, Error *error) {
  if (shelf->is_indexed) folder_remove_indexes(shelf->folder, shelf->kind);
  folder_keep_steps(shelf->folder, shelf->kind, step < 0 ? UINT32_MAX : 0, step < 0 ? 0 : (uint32_t)step);
  shelf->last_found = folder_last_step(shelf->folder, shelf->kind);
  shelf->is_index_stale = shelf->is_indexed;
  write_index(shelf, error);
  return error->status == STATUS_OK;
}

bool shelf_add(Shelf *shelf, uint32_t step, Error *error) {
  LIST_PUSH(shelf->unsynced, step);
  if (shelf->is_indexed && shelf->comm->rank == 0) {
    shelf->is_index_stale |= step <= shelf->last_found;
    if (!shelf->is_index_stale) add_to_index(shelf, step);
    if (step > shelf->last_found &&
        (!shelf->has_index || comm_clock() - shelf->indexed_at > SECONDS_BETWEEN_INDEXES))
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
