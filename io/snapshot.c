// Writes snapshots, frames and logs of agents in HDF5.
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

static void add_names(Hdf5File *file, const char *group, const char *column, const char *const *names,
                      size_t count) {
  char *path = memory_printf("%s/%s", group, column);
  hdf5_file_add_words(file, path, "names", count, names);
  free(path);
}

static void add_table(Hdf5File *file, const char *group, const OutputTable *output_table) {
  Hdf5Rows rows = hdf5_rows(file->comm, output_table->rows);
  uint64_t row_size = 0;
  for (size_t i = 0; i < output_table->columns.count; i++)
    row_size += hdf5_column_row_size(&output_table->columns.items[i]);
  hdf5_file_reserve(file, row_size * rows.total, output_table->columns.count);
  hdf5_file_add_group(file, group);
  for (size_t i = 0; i < output_table->columns.count; i++)
    hdf5_file_add_column(file, group, &output_table->columns.items[i], rows);
  add_rank_rows(file, group, output_table->rows);
  for (size_t i = 0; i < output_table->labelled.count; i++) {
    LabelledColumn labelled = output_table->labelled.items[i];
    add_names(file, group, labelled.column, labelled.category->labels, labelled.category->count + 1);
  }
  if (output_table->coded)
    add_names(file, group, output_table->coded, output_table->names.items, output_table->names.count);
}

static void add_rasters(Hdf5File *file, const char *prefix, const char *name, const Rasters *rasters) {
  char *group = memory_printf("%s/%s", prefix, name);
  if (rasters->count > 0) hdf5_file_add_group(file, group);
  for (size_t i = 0; i < rasters->count; i++) raster_write(&rasters->items[i], file, group);
  free(group);
}

// Releases them.
static void add_tables(Hdf5File *file, const char *prefix, OutputTables output_tables) {
  for (size_t i = 0; i < output_tables.all.count; i++)
    add_table(
        file,
        arena_adopt(&output_tables.arena, memory_printf("%s/%s", prefix, output_tables.all.items[i].name)),
        &output_tables.all.items[i]);
  add_rasters(file, prefix, SUBSTANCES_GROUP, &output_tables.substances);
  add_rasters(file, prefix, PATCHES_GROUP, &output_tables.patches);
  if (output_tables.fluid_lattice.dimensions > 0)
    raster_write_lattice(&output_tables.fluid_lattice, file,
                         arena_adopt(&output_tables.arena, memory_printf("%s/" FLUID_TABLE, prefix)));
  output_tables_free(&output_tables);
}

Hdf5File snapshot_begin_file(const Snapshot *snapshot, const char *path, const Comm *comm) {
  const Box *box = &snapshot->model->box;
  size_t dimensions = (size_t)box->dimensions;
  uint8_t periodic[3] = {box->periodic[0], box->periodic[1], box->periodic[2]};
  Hdf5File file = hdf5_file_create(comm, path, strlen(snapshot->provenance->record));
  file.compressed = snapshot->extract->compressed;
  hdf5_file_add_heading(&file, FORMAT_VERSION, snapshot->step, snapshot->model, snapshot->provenance);
  if (!model_has_space(snapshot->model)) return file;
  hdf5_file_add_numbers(&file, "/", "origin", HDF5_F64, dimensions, box->origin.at);
  hdf5_file_add_numbers(&file, "/", "size", HDF5_F64, dimensions, box->size.at);
  hdf5_file_add_numbers(&file, "/", "periodic", HDF5_U8, dimensions, periodic);
  return file;
}

bool snapshot_write(const Snapshot *snapshot, const char *path, const Comm *comm, Error *error) {
  Hdf5File file = snapshot_begin_file(snapshot, path, comm);
  add_tables(&file, "", snapshot_tables(snapshot));
  return hdf5_file_close(&file, error);
}

char *snapshot_frame_group(uint32_t step) {
  return memory_printf("/" FRAME_PREFIX "%010u", step);
}

void snapshot_add_frame(const Snapshot *snapshot, Hdf5File *file) {
  char *frame = snapshot_frame_group(snapshot->step);
  hdf5_file_add_group(file, frame);
  hdf5_file_add_moment(file, frame, snapshot->step, snapshot->model);
  add_tables(file, frame, snapshot_tables(snapshot));
  free(frame);
}

bool snapshot_write_log(const Snapshot *snapshot, const Journal *births, const Journal *removals,
                        const char *path, const Comm *comm, Error *error) {
  Hdf5File file = snapshot_begin_file(snapshot, path, comm);
  file.synced = true;
  OutputTables output_tables = {0};
  snapshot_add_agents(&output_tables, "births", snapshot, &births->agents, births->step);
  snapshot_add_agents(&output_tables, "removals", snapshot, &removals->agents, removals->step);
  add_tables(&file, "", output_tables);
  return hdf5_file_close(&file, error);
}
