#include "io/snapshot.h"

#include <string.h>

enum { FORMAT_VERSION = 1 };

static void add_rank_rows(Hdf5File *file, const char *group, uint64_t own) {
  const Comm *comm = file->comm;
  uint64_t *counts = NEW(uint64_t, (size_t)comm->size);
  counts[comm->rank] = own;
  comm_sum(comm, counts, (size_t)comm->size);
  hdf5_file_add_numbers(file, group, "rank_rows", HDF5_U64, (size_t)comm->size, counts);
  free(counts);
}

static void add_sheet(Hdf5File *file, const char *group, const Sheet *sheet) {
  Hdf5Rows rows = hdf5_rows(file->comm, sheet->rows);
  uint64_t row_size = 0;
  for (size_t i = 0; i < sheet->columns.count; i++)
    row_size += hdf5_column_row_size(&sheet->columns.items[i]);
  hdf5_file_reserve(file, row_size * rows.total, sheet->columns.count);
  hdf5_file_add_group(file, group);
  for (size_t i = 0; i < sheet->columns.count; i++)
    hdf5_file_add_column(file, group, &sheet->columns.items[i], rows);
  add_rank_rows(file, group, sheet->rows);
  if (!sheet->coded) return;
  char *path = memory_printf("%s/%s", group, sheet->coded);
  hdf5_file_add_words(file, path, "names", sheet->names.count, sheet->names.items);
  free(path);
}

// Releases them.
static void add_sheets(Hdf5File *file, const char *prefix, Sheets sheets) {
  for (size_t i = 0; i < sheets.all.count; i++)
    add_sheet(file, arena_adopt(&sheets.arena, memory_printf("%s/%s", prefix, sheets.all.items[i].name)),
              &sheets.all.items[i]);
  const char *substances = arena_adopt(&sheets.arena, memory_printf("%s/" SUBSTANCES_GROUP, prefix));
  if (sheets.substances.count > 0) hdf5_file_add_group(file, substances);
  for (size_t i = 0; i < sheets.substances.count; i++)
    raster_write(&sheets.substances.items[i], file, substances);
  sheets_free(&sheets);
}

Hdf5File snapshot_begin_file(const Snapshot *snapshot, const char *path, const Comm *comm) {
  const Box *box = &snapshot->model->box;
  size_t dimensions = (size_t)box->dimensions;
  uint8_t periodic[3] = {box->periodic[0], box->periodic[1], box->periodic[2]};
  Hdf5File file = hdf5_file_create(comm, path, strlen(snapshot->provenance->record));
  file.compressed = snapshot->extract->compressed;
  hdf5_file_add_heading(&file, FORMAT_VERSION, snapshot->step, snapshot->model, snapshot->provenance);
  hdf5_file_add_numbers(&file, "/", "origin", HDF5_F64, dimensions, box->origin.at);
  hdf5_file_add_numbers(&file, "/", "size", HDF5_F64, dimensions, box->size.at);
  hdf5_file_add_numbers(&file, "/", "periodic", HDF5_U8, dimensions, periodic);
  return file;
}

bool snapshot_write(const Snapshot *snapshot, const char *path, const Comm *comm, Error *error) {
  Hdf5File file = snapshot_begin_file(snapshot, path, comm);
  add_sheets(&file, "", snapshot_sheets(snapshot));
  return hdf5_file_close(&file, error);
}

char *snapshot_frame_group(uint32_t step) {
  return memory_printf("/" FRAME_PREFIX "%010u", step);
}

void snapshot_add_frame(const Snapshot *snapshot, Hdf5File *file) {
  char *frame = snapshot_frame_group(snapshot->step);
  hdf5_file_add_group(file, frame);
  hdf5_file_add_moment(file, frame, snapshot->step, snapshot->model);
  add_sheets(file, frame, snapshot_sheets(snapshot));
  free(frame);
}

bool snapshot_write_log(const Snapshot *snapshot, const Journal *births, const Journal *removals,
                        const char *path, const Comm *comm, Error *error) {
  Hdf5File file = snapshot_begin_file(snapshot, path, comm);
  file.synced = true;
  Sheets sheets = {0};
  snapshot_add_agents(&sheets, "births", snapshot, &births->agents, births->step);
  snapshot_add_agents(&sheets, "removals", snapshot, &removals->agents, removals->step);
  add_sheets(&file, "", sheets);
  return hdf5_file_close(&file, error);
}
