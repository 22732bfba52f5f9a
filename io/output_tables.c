// Lists the tables and grids of one step, from a live run or from a file.
#include "io/output_tables.h"

#include <string.h>

OutputTable *output_tables_add(OutputTables *output_tables, const char *name, uint64_t rows) {
  LIST_PUSH(output_tables->all, (OutputTable){.name = name, .rows = rows});
  return &output_tables->all.items[output_tables->all.count - 1];
}

static void fill_from_array(const Hdf5Column *column, size_t first, size_t count, void *values) {
  size_t size = hdf5_column_row_size(column);
  memcpy(values, (const char *)column->source + first * size, count * size);
}

void output_table_add_array(OutputTable *output_table, const char *name, Hdf5Type type, size_t width,
                            const void *array) {
  LIST_PUSH(output_table->columns, (Hdf5Column){name, type, width, fill_from_array, array, 0});
}

typedef struct {
  const char *first;
  size_t stride;
} StridedArray;

static void fill_from_members(const Hdf5Column *column, size_t first, size_t count, void *values) {
  const StridedArray *array = column->source;
  size_t size = hdf5_column_row_size(column);
  for (size_t i = 0; i < count; i++)
    memcpy((char *)values + i * size, array->first + (first + i) * array->stride + column->key, size);
}

void output_tables_add_member(OutputTables *output_tables, Hdf5Column column, size_t stride) {
  StridedArray *array = ARENA_NEW(&output_tables->arena, StridedArray, 1);
  *array = (StridedArray){column.source, stride};
  column.source = array;
  column.fill = fill_from_members;
  LIST_PUSH(output_tables->all.items[output_tables->all.count - 1].columns, column);
}

void output_tables_free(OutputTables *output_tables) {
  for (size_t i = 0; i < output_tables->all.count; i++) {
    free(output_tables->all.items[i].columns.items);
    free((void *)output_tables->all.items[i].names.items);
    free(output_tables->all.items[i].labelled.items);
    free(output_tables->all.items[i].rank_rows.items);
  }
  free(output_tables->all.items);
  free(output_tables->substances.items);
  free(output_tables->patches.items);
  arena_free(&output_tables->arena);
}

const OutputTable *output_tables_find(const OutputTables *output_tables, const char *name) {
  for (size_t i = 0; i < output_tables->all.count; i++)
    if (strcmp(output_tables->all.items[i].name, name) == 0) return &output_tables->all.items[i];
  return NULL;
}

const Raster *rasters_find(const Rasters *rasters, const char *name) {
  for (size_t i = 0; i < rasters->count; i++)
    if (strcmp(rasters->items[i].name, name) == 0) return &rasters->items[i];
  return NULL;
}

const Hdf5Column *output_table_column(const OutputTable *output_table, const char *name) {
  for (size_t i = 0; output_table && i < output_table->columns.count; i++)
    if (strcmp(output_table->columns.items[i].name, name) == 0) return &output_table->columns.items[i];
  return NULL;
}

typedef struct {
  Hdf5Reader *reader;
  const char *path;
} Dataset;

static void fill_from_file(const Hdf5Column *column, size_t first, size_t count, void *values) {
  const Dataset *dataset = column->source;
  hdf5_reader_rows(dataset->reader, dataset->path, hdf5_native_type(column->type), column->width, first,
                   count, values);
}

static Hdf5Type type_of(Hdf5Shape shape) {
  if (shape.is_real) return shape.number_size == sizeof(float) ? HDF5_F32 : HDF5_F64;
  return shape.number_size == 1 ? HDF5_U8 : HDF5_U64;
}

static void read_table(OutputTables *output_tables, Hdf5Reader *reader, const char *group, const char *name) {
  OutputTable *output_table = output_tables_add(output_tables, name, 0);
  StringList names = hdf5_reader_list(reader, group, &output_tables->arena);
  for (size_t i = 0; i < names.count; i++) {
    Dataset *dataset = ARENA_NEW(&output_tables->arena, Dataset, 1);
    *dataset =
        (Dataset){reader, arena_adopt(&output_tables->arena, memory_printf("%s/%s", group, names.items[i]))};
    Hdf5Shape shape = hdf5_reader_shape(reader, dataset->path);
    if (i == 0) output_table->rows = shape.rows;
    reader->good &= shape.rows == output_table->rows && shape.width <= 3;
    if (reader->good)
      LIST_PUSH(output_table->columns,
                (Hdf5Column){names.items[i], type_of(shape), shape.width, fill_from_file, dataset, 0});
  }
  output_table->rank_rows.items =
      hdf5_reader_numbers(reader, group, "rank_rows", &output_table->rank_rows.count);
  free((void *)names.items);
}

static void read_rasters(Rasters *rasters, Hdf5Reader *reader, const char *parent, Arena *arena) {
  StringList names =
      hdf5_reader_has(reader, parent) ? hdf5_reader_list(reader, parent, arena) : (StringList){0};
  for (size_t i = 0; i < names.count; i++) {
    Raster raster =
        raster_read(reader, arena_adopt(arena, memory_printf("%s/%s", parent, names.items[i])), arena);
    if (reader->good) LIST_PUSH(*rasters, raster);
  }
  free((void *)names.items);
}

void output_tables_read_grids(OutputTables *output_tables, Hdf5Reader *reader, const char *group) {
  Arena *arena = &output_tables->arena;
  read_rasters(&output_tables->substances, reader,
               arena_adopt(arena, memory_printf("%s/" SUBSTANCES_GROUP, group)), arena);
  read_rasters(&output_tables->patches, reader, arena_adopt(arena, memory_printf("%s/" PATCHES_GROUP, group)),
               arena);
}

OutputTables output_tables_read(Hdf5Reader *reader, const char *group) {
  static const char *const names[] = {"agents", "meta_agents", "sites", "objects", "stimuli", FLUID_TABLE};
  OutputTables output_tables = {0};
  for (size_t i = 0; i < LENGTH(names) && reader->good; i++) {
    const char *path = arena_adopt(&output_tables.arena, memory_printf("%s/%s", group, names[i]));
    if (hdf5_reader_has(reader, path)) read_table(&output_tables, reader, path, names[i]);
  }
  output_tables_read_grids(&output_tables, reader, group);
  if (output_tables_find(&output_tables, FLUID_TABLE))
    output_tables.fluid_lattice = raster_read_lattice(
        reader, arena_adopt(&output_tables.arena, memory_printf("%s/" FLUID_TABLE, group)));
  return output_tables;
}

// The narrower numbers are widened in place, from the last.
#define WIDEN(type)                                                                                          \
  for (size_t i = count; i-- > 0;) {                                                                         \
    type value;                                                                                              \
    memcpy(&value, (char *)values + i * sizeof value, sizeof value);                                         \
    values[i] = (double)value;                                                                               \
  }                                                                                                          \
  break

void column_load(const Hdf5Column *column, size_t first, size_t count, double *values) {
  if (!column) {
    memset(values, 0, count * sizeof *values);
    return;
  }
  column->fill(column, first, count, values);
  count *= column_parts(column);
  switch (column->type) {
  case HDF5_U8: WIDEN(uint8_t);
  case HDF5_U32: WIDEN(uint32_t);
  case HDF5_U64:
  case HDF5_I64: WIDEN(int64_t);
  case HDF5_F32: WIDEN(float);
  case HDF5_F64: break;
  }
}
