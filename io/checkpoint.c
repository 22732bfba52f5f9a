// Writes every table of a simulation to one HDF5 file, and reads them back on any number of ranks.
#include "io/checkpoint.h"

#include "formats/hdf5_reader.h"
#include "io/hdf5_file.h"
#include "partition/migration.h"

#include <string.h>

// Before format 3, the number told the schedule of the adhesion observer: 1 for fixed, and 2 for adaptive.
enum { FORMAT_OF_FIXED_SCHEDULE = 1, FORMAT_VERSION = 3 };

// Of the series: the length and the CRC of the text before it, if there is any.
#define ARCHIVE "archive"

static Hdf5Type type_of(const Part *part) {
  static const Hdf5Type types[] = {[COLUMN_U8] = HDF5_U8,
                                   [COLUMN_U32] = HDF5_U32,
                                   [COLUMN_U64] = HDF5_U64,
                                   [COLUMN_F32] = HDF5_F32,
                                   [COLUMN_F64] = HDF5_F64};
  return types[part->type];
}

// The source is a part.
static void fill_from_part(const Hdf5Column *column, size_t first, size_t count, void *values) {
  const Part *part = column->source;
  size_t size = hdf5_column_row_size(column);
  for (size_t i = 0; i < count; i++)
    memcpy((char *)values + i * size, part->data + (first + i) * part->stride, size);
}

static Hdf5Column dataset_for(const Part *part) {
  return (Hdf5Column){part->name, type_of(part), part->width > 1 ? part->width : 0, fill_from_part, part, 0};
}

// Of each row of a parent table. The children follow each other in that order.
static Part child_counts(const Table *child, uint32_t *counts) {
  Part part = {"", COLUMN_U32, 1, sizeof *counts, (char *)counts};
  snprintf(part.name, sizeof part.name, "%s", child->count_name);
  return part;
}

static void write_part(Hdf5File *file, const char *group, const Part *part, Hdf5Rows rows) {
  Hdf5Column column = dataset_for(part);
  hdf5_file_add_column(file, group, &column, rows);
}

static void write_table(Hdf5File *file, Table *table) {
  Hdf5Rows rows = hdf5_rows(file->comm, table->owned);
  Parts parts = table_parts(table);
  hdf5_file_add_group(file, table->name);
  for (size_t i = 0; i < parts.count; i++) write_part(file, table->name, &parts.items[i], rows);
  free(parts.items);
  FOR_CHILD_TABLES(child, table) {
    uint32_t *counts = table_sort_children(table, child);
    Part part = child_counts(child, counts);
    write_part(file, table->name, &part, rows);
    free(counts);
    write_table(file, child);
  }
}

static void write_text(Hdf5File *file, const char *name, char *text) {
  Part part = {.type = COLUMN_U8, .width = 1, .stride = 1, .data = text};
  snprintf(part.name, sizeof part.name, "%s", name);
  write_part(file, "", &part, hdf5_rows(file->comm, file->comm->rank == 0 ? strlen(text) : 0));
}

static void write_table_bytes(Hdf5File *file, const CheckpointNotes *notes, size_t count) {
  if (count == 0) return;
  uint64_t bytes[MAX_MEASURE_TABLES];
  comm_broadcast(file->comm, memcpy(bytes, notes->table_bytes, sizeof bytes), sizeof bytes, 0);
  hdf5_file_add_numbers(file, "/", "measure_bytes", HDF5_U64, count, bytes);
}

bool checkpoint_write(const char *path, const TableList *tables, const CheckpointNotes *notes,
                      const Model *model, const Provenance *provenance, const Comm *comm, Error *error) {
  uint64_t size = comm->rank == 0 ? strlen(notes->identity) + strlen(notes->series.latest) +
                                        strlen(notes->edits) + strlen(provenance->record)
                                  : 0;
  for (size_t i = 0; i < tables->count; i++) size += table_bytes(tables->items[i]);
  Hdf5File file = hdf5_file_create(comm, path, comm_total(comm, size));
  file.has_checksum = true;
  hdf5_file_add_heading(&file, FORMAT_VERSION, notes->step, model, provenance);
  hdf5_file_add_numbers(&file, "/", "adaptive", HDF5_U8, 0, &(uint8_t){notes->adaptive});
  write_text(&file, "identity", notes->identity);
  write_text(&file, "series", notes->series.latest);
  uint64_t archive[] = {notes->series.archived, notes->series.crc};
  FOR_FEATURES (feature, model->features, records) {
    uint64_t bytes = notes->record_bytes[feature->slot];
    comm_broadcast(comm, &bytes, sizeof bytes, 0);
    if (bytes > 0) hdf5_file_add_numbers(&file, "/", feature->records->length_attribute, HDF5_U64, 0, &bytes);
  }
  write_table_bytes(&file, notes, model->measure_tables.count);
  comm_broadcast(comm, archive, sizeof archive, 0);
  if (archive[0] > 0) hdf5_file_add_numbers(&file, "/series", ARCHIVE, HDF5_U64, LENGTH(archive), archive);
  if (notes->edits[0]) write_text(&file, "edits", notes->edits);
  for (size_t i = 0; i < tables->count; i++) write_table(&file, tables->items[i]);
  return hdf5_file_close(&file, error);
}

static bool finish_reading(Hdf5Reader *reader, const char *path, const Comm *comm, Error *error) {
  hdf5_reader_close(reader);
  if (!reader->good)
    error_set(error, STATUS_FAILED,
              "%s: cannot read the state from it; check that every node can read the folder", path);
  return comm_agree(comm, error);
}

// What an earlier format did not have is left as zeros.
static bool is_later_addition(Hdf5Reader *reader, const char *path) {
  return !hdf5_reader_has(reader, path) && hdf5_reader_number(reader, "/", "format_version") < FORMAT_VERSION;
}

static uint64_t count_rows(Hdf5Reader *reader, const char *group, const char *name) {
  char *path = memory_printf("%s/%s", group, name);
  uint64_t rows = hdf5_reader_shape(reader, path).rows;
  free(path);
  return rows;
}

static void read_part(Hdf5Reader *reader, const char *group, const Part *part, uint64_t first,
                      uint64_t count) {
  Hdf5Column column = dataset_for(part);
  size_t size = hdf5_column_row_size(&column);
  char *values = memory_allocate(count < HDF5_SLICE_ROWS ? count : HDF5_SLICE_ROWS, size),
       *path = memory_printf("%s/%s", group, part->name);
  if (count > 0 && is_later_addition(reader, path)) count = 0;
  for (uint64_t done = 0; done < count && reader->good; done += HDF5_SLICE_ROWS) {
    uint64_t slice = count - done < HDF5_SLICE_ROWS ? count - done : HDF5_SLICE_ROWS;
    hdf5_reader_rows(reader, path, hdf5_native_type(column.type), column.width, first + done, slice, values);
    for (size_t i = 0; i < slice; i++)
      memcpy(part->data + (done + i) * part->stride, values + i * size, size);
  }
  free(path);
  free(values);
}

static char *read_text(Hdf5Reader *reader, const char *name) {
  uint64_t length = count_rows(reader, "", name);
  Part part = {.type = COLUMN_U8, .width = 1, .stride = 1, .data = NEW(char, length + 1)};
  snprintf(part.name, sizeof part.name, "%s", name);
  read_part(reader, "", &part, 0, length);
  return part.data;
}

static SeriesMark read_series(Hdf5Reader *reader) {
  SeriesMark mark = {.latest = read_text(reader, "series")};
  size_t count;
  double *archive = hdf5_reader_numbers(reader, "/series", ARCHIVE, &count);
  if (count == 2) mark = (SeriesMark){(uint64_t)archive[0], (uint32_t)archive[1], mark.latest};
  free(archive);
  return mark;
}

static char *read_provenance(Hdf5Reader *reader) {
  Arena arena = {0};
  StringList words = hdf5_reader_words(reader, "/", "provenance", &arena);
  char *record = memory_printf("%s", words.count > 0 ? words.items[0] : "");
  free((void *)words.items);
  arena_free(&arena);
  return record;
}

static void read_table_bytes(Hdf5Reader *reader, CheckpointNotes *notes) {
  size_t count = 0;
  double *bytes = hdf5_reader_numbers(reader, "/", "measure_bytes", &count);
  for (size_t i = 0; bytes && i < count && i < MAX_MEASURE_TABLES; i++)
    notes->table_bytes[i] = (uint64_t)bytes[i];
  free(bytes);
}

bool checkpoint_read_notes(const char *path, CheckpointNotes *notes, const Comm *comm, Error *error) {
  Hdf5Reader reader = hdf5_reader_open(path);
  double version = hdf5_reader_number(&reader, "/", "format_version");
  if (version > FORMAT_VERSION)
    error_at(error, (Origin){path, 0}, "a later holon wrote this, in format %g; resume with that version",
             version);
  notes->is_outdated = version < FORMAT_VERSION;
  notes->adaptive = notes->is_outdated ? version > FORMAT_OF_FIXED_SCHEDULE
                                       : hdf5_reader_number(&reader, "/", "adaptive") != 0;
  notes->step = (uint32_t)hdf5_reader_number(&reader, "/", "step");
  FOR_FEATURES (feature, FEATURES, records)
    if (H5Aexists(reader.id, feature->records->length_attribute) > 0)
      notes->record_bytes[feature->slot] =
          (uint64_t)hdf5_reader_number(&reader, "/", feature->records->length_attribute);
  read_table_bytes(&reader, notes);
  notes->identity = read_text(&reader, "identity");
  if (comm->rank == 0) {
    notes->series = read_series(&reader);
    notes->provenance = read_provenance(&reader);
  }
  notes->edits = hdf5_reader_has(&reader, "edits") ? read_text(&reader, "edits") : NEW(char, 1);
  return finish_reading(&reader, path, comm, error);
}

void checkpoint_notes_free(CheckpointNotes *notes) {
  free(notes->identity);
  free(notes->provenance);
  free(notes->series.latest);
  free(notes->edits);
}

// A rank that has no room reads nothing, but keeps step with the others.
static void read_table(Hdf5Reader *reader, Table *table, uint64_t first, uint64_t count, const Comm *comm,
                       Error *error) {
  if (!migration_has_room(table, count, error) || error->status != STATUS_OK) count = 0;
  table_append(table, count);
  Parts parts = table_parts(table);
  for (size_t i = 0; i < parts.count; i++) read_part(reader, table->name, &parts.items[i], first, count);
  free(parts.items);
  FOR_CHILD_TABLES(child, table) {
    uint32_t *counts = NEW(uint32_t, count);
    Part part = child_counts(child, counts);
    read_part(reader, table->name, &part, first, count);
    uint64_t children = 0;
    for (size_t row = 0; row < count; row++) children += counts[row];
    read_table(reader, child, comm_offset(comm, children), children, comm, error);
    for (Row row = 0, next = 0; row < count && error->status == STATUS_OK; row++)
      for (uint32_t i = 0; i < counts[row]; i++) child->parent_row[next++] = row;
    free(counts);
  }
}

bool checkpoint_read_tables(const char *path, const TableList *tables, const Comm *comm, Error *error) {
  Hdf5Reader reader = hdf5_reader_open(path);
  for (size_t i = 0; i < tables->count; i++) {
    if (is_later_addition(&reader, tables->items[i]->name)) continue;
    if (tables->items[i]->is_optional && !hdf5_reader_has(&reader, tables->items[i]->name)) continue;
    Share share = comm_share(comm, count_rows(&reader, tables->items[i]->name, "id"));
    read_table(&reader, tables->items[i], share.first, share.count, comm, error);
  }
  return finish_reading(&reader, path, comm, error);
}
