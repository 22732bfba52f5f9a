// Adds to a folder of HDF5 files that are named by step, and indexes it.
#include "jobs/run/file_series.h"

#include "jobs/folder/folder.h"
#include "jobs/folder/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

// The index is written whole, which after every file would take quadratic time.
static const double SECONDS_BETWEEN_INDEXES = 5;

static void add_to_index(FileSeries *files, uint32_t step) {
  char *path = folder_step_path(files->folder, files->kind, step),
       *name = folder_step_path(".", files->kind, step);
  xdmf_add_file(&files->index, path, name + strlen("./"));
  free(name);
  free(path);
}

static void index_afresh(FileSeries *files) {
  xdmf_free(&files->index);
  files->index = (XdmfIndex){0};
  Steps steps = folder_steps(files->folder, files->kind);
  for (size_t i = 0; i < steps.count; i++) add_to_index(files, steps.items[i]);
  free(steps.items);
  files->is_index_stale = false;
}

void file_series_free(FileSeries *files) {
  xdmf_free(&files->index);
  free(files->unsynced.items);
}

char *file_series_path(const FileSeries *files, uint32_t step, bool replaces, Error *error) {
  bool leads = files->comm->rank == 0;
  char *path = folder_step_path(files->folder, files->kind, step),
       *folder = folder_file(files->folder, files->kind);
  lock_confirm();
  if (leads && !folder_create(folder, error)) error->status = STATUS_FAILED; // the input is not at fault
  free(folder);
  if (comm_agree(files->comm, error) &&
      (replaces || !comm_any(files->comm, leads && access(path, F_OK) == 0)))
    return path;
  free(path);
  return NULL;
}

static void write_index(FileSeries *files, Error *error) {
  if (files->is_index_stale) index_afresh(files);
  for (size_t i = 0; i < files->index.count && error->status == STATUS_OK; i++) {
    XdmfSeries *series = &files->index.items[i];
    if (series->written == series->grids.count) continue;
    char *path = folder_index_path(files->folder, files->kind, series->infix);
    lock_confirm();
    xdmf_write(series, path, error);
    files->indexed_at = comm_clock();
    files->has_index = true;
    free(path);
  }
}

bool file_series_open(FileSeries *files, int64_t step, Error *error) {
  if (files->is_indexed) folder_remove_indexes(files->folder, files->kind);
  folder_keep_steps(files->folder, files->kind, step < 0 ? UINT32_MAX : 0, step < 0 ? 0 : (uint32_t)step);
  files->last_found = folder_last_step(files->folder, files->kind);
  files->is_index_stale = files->is_indexed;
  write_index(files, error);
  return error->status == STATUS_OK;
}

bool file_series_add(FileSeries *files, uint32_t step, Error *error) {
  LIST_PUSH(files->unsynced, step);
  if (files->is_indexed && files->comm->rank == 0) {
    files->is_index_stale |= step <= files->last_found;
    if (!files->is_index_stale) add_to_index(files, step);
    if (step > files->last_found &&
        (!files->has_index || comm_clock() - files->indexed_at > SECONDS_BETWEEN_INDEXES))
      write_index(files, error);
  }
  return comm_agree(files->comm, error);
}

// A file that has been moved away meanwhile is its owner's concern.
bool file_series_sync(FileSeries *files, Error *error) {
  for (size_t i = 0; i < files->unsynced.count; i++) {
    char *path = folder_step_path(files->folder, files->kind, files->unsynced.items[i]);
    int descriptor = open(path, O_RDONLY);
    if (descriptor >= 0 && fsync(descriptor) != 0 && errno != EINVAL)
      error_set(error, STATUS_FAILED, "%s: cannot write: %s; check the disk", path, strerror(errno));
    if (descriptor >= 0) close(descriptor);
    free(path);
  }
  files->unsynced.count = 0;
  return comm_agree(files->comm, error);
}

bool file_series_index(FileSeries *files, Error *error) {
  write_index(files, error);
  return comm_agree(files->comm, error);
}
