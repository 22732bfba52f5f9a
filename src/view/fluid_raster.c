// Picks the cells of a slice from the fluid's table, a chunk of rows at a time.
#include "view/fluid_raster.h"

#include <string.h>

enum { CHUNK_CELLS = 4096, VECTOR_LENGTH = -1 };

// The last is only in three dimensions.
static const struct {
  const char *name, *column;
  int part;
} quantities[] = {{"fluid.speed", "velocity", VECTOR_LENGTH}, {"fluid.pressure", "pressure", 0},
                  {"fluid.shear_rate", "shear_rate", 0},      {"fluid.velocity.x", "velocity", 0},
                  {"fluid.velocity.y", "velocity", 1},        {"fluid.velocity.z", "velocity", 2}};

static size_t count_quantities(const OutputTables *output_tables) {
  int dimensions = output_tables->fluid_lattice.dimensions;
  return dimensions == 0 ? 0 : LENGTH(quantities) - (dimensions == 2);
}

json_t *fluid_raster_names(const OutputTables *output_tables) {
  json_t *names = json_array();
  for (size_t i = 0; i < count_quantities(output_tables); i++)
    json_array_append_new(names, json_string(quantities[i].name));
  return names;
}

// False if the cell is not in the slab.
static bool place_in_slab(const Hyperslab *slab, const double *cell, size_t dimensions, size_t *place) {
  *place = 0;
  for (size_t axis = dimensions; axis-- > 0;) {
    double along = (cell[axis] - (double)slab->first[axis]) / (double)slab->stride[axis];
    if (!(along >= 0 && along < (double)slab->count[axis] && along == floor(along))) return false;
    *place = *place * slab->count[axis] + (size_t)along;
  }
  return true;
}

static double part_of(const double *row, size_t width, int part) {
  if (part != VECTOR_LENGTH) return (size_t)part < width ? row[part] : (double)NAN;
  double square = 0;
  for (size_t axis = 0; axis < width; axis++) square += row[axis] * row[axis];
  return sqrt(square);
}

// Values are loaded only for the chunks that reach into the slab.
static double *load_slab(const Raster *raster, const Hyperslab *slab) {
  const OutputTable *table = raster->source;
  const Hdf5Column *where = output_table_column(table, "cell"),
                   *what = output_table_column(table, quantities[raster->key].column);
  double *found = NEW(double, slab_size(slab));
  for (size_t i = 0; i < slab_size(slab); i++) found[i] = NAN;
  if (!where || !what) return found;
  double *cells = NEW(double, CHUNK_CELLS *column_parts(where)),
         *values = NEW(double, CHUNK_CELLS *column_parts(what));
  for (size_t first = 0; first < table->rows; first += CHUNK_CELLS) {
    size_t count = table->rows - first < CHUNK_CELLS ? table->rows - first : CHUNK_CELLS, place, taken = 0;
    column_load(where, first, count, cells);
    for (size_t i = 0; i < count; i++) {
      if (!place_in_slab(slab, cells + i * column_parts(where), column_parts(where), &place)) continue;
      if (taken++ == 0) column_load(what, first, count, values);
      found[place] =
          part_of(values + i * column_parts(what), column_parts(what), quantities[raster->key].part);
    }
  }
  free(values);
  free(cells);
  return found;
}

bool fluid_raster(const OutputTables *output_tables, const char *name, Raster *raster) {
  for (size_t i = 0; i < count_quantities(output_tables); i++) {
    if (strcmp(name, quantities[i].name) != 0) continue;
    *raster = output_tables->fluid_lattice;
    for (int axis = 0; axis < 3; axis++) raster->own.count[axis] = raster->cells[axis];
    raster->load = load_slab;
    raster->source = output_tables_find(output_tables, FLUID_TABLE);
    raster->key = i;
    return true;
  }
  return false;
}
