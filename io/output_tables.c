#include "io/output_tables.h"

#include <string.h>

Sheet *sheets_add(Sheets *sheets, const char *name, uint64_t rows) {
  LIST_PUSH(sheets->all, (Sheet){.name = name, .rows = rows});
  return &sheets->all.items[sheets->all.count - 1];
}

static void fill_from_array(const Hdf5Column *column, size_t first, size_t count, void *values) {
  size_t size = hdf5_column_row_size(column);
  memcpy(values, (const char *)column->source + first * size, count * size);
}

void sheet_add_array(Sheet *sheet, const char *name, Hdf5Type type, size_t width, const void *array) {
  LIST_PUSH(sheet->columns, (Hdf5Column){name, type, width, fill_from_array, array, 0});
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

void sheets_add_member(Sheets *sheets, Hdf5Column column, size_t stride) {
  StridedArray *array = ARENA_NEW(&sheets->arena, StridedArray, 1);
  *array = (StridedArray){column.source, stride};
  column.source = array;
  column.fill = fill_from_members;
  LIST_PUSH(sheets->all.items[sheets->all.count - 1].columns, column);
}

void sheets_free(Sheets *sheets) {
  for (size_t i = 0; i < sheets->all.count; i++) {
    free(sheets->all.items[i].columns.items);
    free((void *)sheets->all.items[i].names.items);
    free(sheets->all.items[i].rank_rows.items);
  }
  free(sheets->all.items);
  free(sheets->substances.items);
  arena_free(&sheets->arena);
}

const Sheet *sheets_find(const Sheets *sheets, const char *name) {
  for (size_t i = 0; i < sheets->all.count; i++)
    if (strcmp(sheets->all.items[i].name, name) == 0) return &sheets->all.items[i];
  return NULL;
}

const Raster *sheets_substance(const Sheets *sheets, const char *name) {
  for (size_t i = 0; i < sheets->substances.count; i++)
    if (strcmp(sheets->substances.items[i].name, name) == 0) return &sheets->substances.items[i];
  return NULL;
}

const Hdf5Column *sheet_column(const Sheet *sheet, const char *name) {
  for (size_t i = 0; sheet && i < sheet->columns.count; i++)
    if (strcmp(sheet->columns.items[i].name, name) == 0) return &sheet->columns.items[i];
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

static void read_sheet(Sheets *sheets, Hdf5Reader *reader, const char *group, const char *name) {
  Sheet *sheet = sheets_add(sheets, name, 0);
  Texts names = hdf5_reader_list(reader, group, &sheets->arena);
  for (size_t i = 0; i < names.count; i++) {
    Dataset *dataset = ARENA_NEW(&sheets->arena, Dataset, 1);
    *dataset = (Dataset){reader, arena_adopt(&sheets->arena, memory_printf("%s/%s", group, names.items[i]))};
    Hdf5Shape shape = hdf5_reader_shape(reader, dataset->path);
    if (i == 0) sheet->rows = shape.rows;
    reader->good &= shape.rows == sheet->rows && shape.width <= 3;
    if (reader->good)
      LIST_PUSH(sheet->columns,
                (Hdf5Column){names.items[i], type_of(shape), shape.width, fill_from_file, dataset, 0});
  }
  sheet->rank_rows.items = hdf5_reader_numbers(reader, group, "rank_rows", &sheet->rank_rows.count);
  free((void *)names.items);
}

void sheets_read_substances(Sheets *sheets, Hdf5Reader *reader, const char *group) {
  Arena *arena = &sheets->arena;
  const char *parent = arena_adopt(arena, memory_printf("%s/" SUBSTANCES_GROUP, group));
  Texts names = hdf5_reader_has(reader, parent) ? hdf5_reader_list(reader, parent, arena) : (Texts){0};
  for (size_t i = 0; i < names.count; i++) {
    Raster raster =
        raster_read(reader, arena_adopt(arena, memory_printf("%s/%s", parent, names.items[i])), arena);
    if (reader->good) LIST_PUSH(sheets->substances, raster);
  }
  free((void *)names.items);
}

Sheets sheets_read(Hdf5Reader *reader, const char *group) {
  static const char *const names[] = {"agents", "meta_agents", "sites", "objects", "stimuli"};
  Sheets sheets = {0};
  for (size_t i = 0; i < LENGTH(names) && reader->good; i++) {
    const char *path = arena_adopt(&sheets.arena, memory_printf("%s/%s", group, names[i]));
    if (hdf5_reader_has(reader, path)) read_sheet(&sheets, reader, path, names[i]);
  }
  sheets_read_substances(&sheets, reader, group);
  return sheets;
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
