// The fluid as tables: a row for each cell that has fluid, and the mesh of those cells for ParaView. No
// values are copied until a column is filled, a tile at a time.
#include "features/fluid/output.h"

#include "features/fluid/fluid.h"

#include <string.h>

// Within this many cells of 0, a float places a corner to a thousandth of a cell.
enum { FLOAT_REACH = 8192 };

// This rank's tiles. Each numbers the corners of its own cells, so no rank asks another for any.
typedef struct {
  const World *world;
  const FluidGrid *grid;
  int dimensions;
  const uint64_t *ids;
  size_t count, tile_cells, tile_corners;
  size_t corner_strides[3];
  bool *is_fluid;                         // for each cell of each tile
  uint64_t *cells_before, *points_before; // for each tile, and then the totals
  uint64_t first_point;                   // of this rank, among those of all
} WrittenTiles;

// Writes a column's rows of one tile. `scratch` has a word for each of its corners.
typedef void PackTile(const Hdf5Column *column, const WrittenTiles *tiles, size_t tile, void *scratch,
                      void *rows);

typedef struct {
  const WrittenTiles *tiles;
  const uint64_t *rows_before;
  PackTile *pack;
} TileColumn;

static const bool *fluid_cells(const WrittenTiles *tiles, size_t tile) {
  return tiles->is_fluid + tile * tiles->tile_cells;
}

// In the order of VTK's quadrilaterals and hexahedra.
static size_t corner_of(const WrittenTiles *tiles, uint32_t offset, unsigned corner) {
  static const unsigned char steps[8] = {0, 1, 3, 2, 4, 5, 7, 6};
  size_t place = 0;
  for (int axis = 0; axis < 3; offset >>= tiles->grid->tiling.shift[axis++])
    place += ((offset & ((1U << tiles->grid->tiling.shift[axis]) - 1)) + (steps[corner] >> axis & 1U)) *
             tiles->corner_strides[axis];
  return place;
}

// Numbers the corners that a tile's fluid cells have from 1, and gives the others 0. Returns how many.
static uint32_t number_corners(const WrittenTiles *tiles, size_t tile, uint32_t *numbers) {
  memset(numbers, 0, tiles->tile_corners * sizeof *numbers);
  for (uint32_t cell = 0; cell < tiles->tile_cells; cell++)
    for (unsigned corner = 0; fluid_cells(tiles, tile)[cell] && corner < 1U << tiles->dimensions; corner++)
      numbers[corner_of(tiles, cell, corner)] = 1;
  uint32_t count = 0;
  for (size_t place = 0; place < tiles->tile_corners; place++)
    if (numbers[place]) numbers[place] = ++count;
  return count;
}

static void pack_cells(const Hdf5Column *column, const WrittenTiles *tiles, size_t tile, void *scratch,
                       void *rows) {
  (void)scratch;
  uint32_t *next = rows;
  for (uint32_t cell = 0; cell < tiles->tile_cells; cell++)
    for (size_t axis = 0; fluid_cells(tiles, tile)[cell] && axis < column->width; axis++)
      *next++ = tiling_cell(&tiles->grid->tiling, tiles->ids[tile], cell).at[axis];
}

// The column's key is its first part.
static void pack_values(const Hdf5Column *column, const WrittenTiles *tiles, size_t tile, void *scratch,
                        void *rows) {
  float *values = scratch;
  for (size_t part = 0; part < column_parts(column); part++) {
    fluid_tile_values(tiles->world, tile, (int)(column->key + part), values);
    for (size_t cell = 0, at = part; cell < tiles->tile_cells; cell++)
      if (fluid_cells(tiles, tile)[cell]) {
        ((float *)rows)[at] = values[cell];
        at += column_parts(column);
      }
  }
}

static void pack_corners(const Hdf5Column *column, const WrittenTiles *tiles, size_t tile, void *scratch,
                         void *rows) {
  uint32_t *numbers = scratch;
  number_corners(tiles, tile, numbers);
  size_t at = 0;
  for (uint32_t cell = 0; cell < tiles->tile_cells; cell++)
    for (unsigned corner = 0; fluid_cells(tiles, tile)[cell] && corner < column->width; corner++, at++) {
      uint64_t point =
          tiles->first_point + tiles->points_before[tile] + numbers[corner_of(tiles, cell, corner)] - 1;
      if (column->type == HDF5_U32)
        ((uint32_t *)rows)[at] = (uint32_t)point;
      else
        ((uint64_t *)rows)[at] = point;
    }
}

static void pack_points(const Hdf5Column *column, const WrittenTiles *tiles, size_t tile, void *scratch,
                        void *rows) {
  const FluidGrid *grid = tiles->grid;
  uint32_t *numbers = scratch;
  number_corners(tiles, tile, numbers);
  LatticeIndex first = tiling_cell(&grid->tiling, tiles->ids[tile], 0);
  for (size_t place = 0, at = 0; place < tiles->tile_corners; place++)
    for (size_t axis = 0; numbers[place] && axis < column->width; axis++, at++) {
      size_t along = place / tiles->corner_strides[axis] % ((1U << grid->tiling.shift[axis]) + 1);
      double position = grid->origin.at[axis] + grid->spacing.at[axis] * (double)(first.at[axis] + along);
      if (column->type == HDF5_F32)
        ((float *)rows)[at] = (float)position;
      else
        ((double *)rows)[at] = position;
    }
}

// The last tile that begins at or before a row.
static size_t tile_of_row(const TileColumn *source, uint64_t row) {
  size_t low = 0, high = source->tiles->count;
  while (high - low > 1) {
    size_t middle = (low + high) / 2;
    *(source->rows_before[middle] <= row ? &low : &high) = middle;
  }
  return low;
}

static void fill_from_tiles(const Hdf5Column *column, size_t first, size_t count, void *values) {
  const TileColumn *source = column->source;
  const uint64_t *before = source->rows_before;
  size_t size = hdf5_column_row_size(column), end = first + count;
  void *scratch = memory_allocate(source->tiles->tile_corners, sizeof(uint32_t));
  char *rows = memory_allocate(source->tiles->tile_corners, size);
  for (size_t tile = tile_of_row(source, first), row = first; row < end; tile++) {
    size_t taken = (before[tile + 1] < end ? before[tile + 1] : end) - row;
    source->pack(column, source->tiles, tile, scratch, rows);
    memcpy((char *)values + (row - first) * size, rows + (row - before[tile]) * size, taken * size);
    row += taken;
  }
  free(rows);
  free(scratch);
}

// To the latest table.
static void add_column(OutputTables *output_tables, Hdf5Column column, TileColumn source) {
  column.fill = fill_from_tiles;
  column.source = memcpy(ARENA_NEW(&output_tables->arena, TileColumn, 1), &source, sizeof source);
  LIST_PUSH(output_tables->all.items[output_tables->all.count - 1].columns, column);
}

static WrittenTiles *list_tiles(Arena *arena, const Snapshot *snapshot) {
  WrittenTiles *tiles = ARENA_NEW(arena, WrittenTiles, 1);
  *tiles = (WrittenTiles){.world = snapshot->world,
                          .grid = fluid_grid(snapshot->model),
                          .dimensions = snapshot->model->box.dimensions,
                          .tile_corners = 1};
  tiles->ids = fluid_own_tiles(snapshot->world, &tiles->count);
  tiles->tile_cells = tiling_tile_cells(&tiles->grid->tiling);
  for (int axis = 0; axis < tiles->dimensions; axis++) {
    tiles->corner_strides[axis] = tiles->tile_corners;
    tiles->tile_corners *= (1U << tiles->grid->tiling.shift[axis]) + 1;
  }
  tiles->is_fluid = ARENA_NEW(arena, bool, tiles->count * tiles->tile_cells + 1);
  tiles->cells_before = ARENA_NEW(arena, uint64_t, tiles->count + 1);
  float *pressures = NEW(float, tiles->tile_cells);
  for (size_t tile = 0, count = 0; tile < tiles->count; tiles->cells_before[++tile] = count) {
    fluid_tile_values(tiles->world, tile, FLUID_PRESSURE, pressures);
    for (size_t cell = 0; cell < tiles->tile_cells; cell++)
      count += tiles->is_fluid[tile * tiles->tile_cells + cell] = !isnan(pressures[cell]);
  }
  free(pressures);
  return tiles;
}

static void add_cells(OutputTables *output_tables, const WrittenTiles *tiles) {
  const FluidGrid *grid = tiles->grid;
  size_t dimensions = (size_t)tiles->dimensions;
  output_tables->fluid_lattice = (Raster){.dimensions = tiles->dimensions,
                                          .cells = {grid->cells[0], grid->cells[1], grid->cells[2]},
                                          .origin = grid->origin,
                                          .spacing = grid->spacing};
  output_tables_add(output_tables, FLUID_TABLE, tiles->cells_before[tiles->count]);
  add_column(output_tables, (Hdf5Column){"cell", HDF5_U32, .width = dimensions},
             (TileColumn){tiles, tiles->cells_before, pack_cells});
  TileColumn values = {tiles, tiles->cells_before, pack_values};
  add_column(output_tables, (Hdf5Column){"velocity", HDF5_F32, dimensions, .key = FLUID_VELOCITY}, values);
  add_column(output_tables, (Hdf5Column){"pressure", HDF5_F32, .key = FLUID_PRESSURE}, values);
  add_column(output_tables, (Hdf5Column){"shear_rate", HDF5_F32, .key = FLUID_SHEAR_RATE}, values);
}

static bool floats_place_corners(const WrittenTiles *tiles) {
  const FluidGrid *grid = tiles->grid;
  for (int axis = 0; axis < tiles->dimensions; axis++) {
    double low = grid->origin.at[axis] / grid->spacing.at[axis];
    if (low < -FLOAT_REACH || low + grid->cells[axis] > FLOAT_REACH) return false;
  }
  return true;
}

static void add_mesh(OutputTables *output_tables, WrittenTiles *tiles, const Comm *comm) {
  uint64_t *before = tiles->points_before = ARENA_NEW(&output_tables->arena, uint64_t, tiles->count + 1);
  uint32_t *numbers = NEW(uint32_t, tiles->tile_corners);
  for (size_t tile = 0; tile < tiles->count; tile++)
    before[tile + 1] = before[tile] + number_corners(tiles, tile, numbers);
  free(numbers);
  tiles->first_point = comm_offset(comm, before[tiles->count]);
  Hdf5Type number = comm_total(comm, before[tiles->count]) <= INT32_MAX ? HDF5_U32 : HDF5_U64;
  output_tables_add(output_tables, FLUID_MESH "/cells", tiles->cells_before[tiles->count]);
  add_column(output_tables, (Hdf5Column){"corners", number, .width = (size_t)1 << tiles->dimensions},
             (TileColumn){tiles, tiles->cells_before, pack_corners});
  output_tables_add(output_tables, FLUID_MESH "/points", before[tiles->count]);
  add_column(output_tables,
             (Hdf5Column){"position", floats_place_corners(tiles) ? HDF5_F32 : HDF5_F64,
                          .width = (size_t)tiles->dimensions},
             (TileColumn){tiles, before, pack_points});
}

void fluid_add_tables(OutputTables *output_tables, const Snapshot *snapshot) {
  const Extract *extract = snapshot->extract;
  if (!extract_takes(extract, FLUID_TABLE, extract->takes_space || extract_takes(extract, FLUID_MESH, false)))
    return;
  WrittenTiles *tiles = list_tiles(&output_tables->arena, snapshot);
  add_cells(output_tables, tiles);
  if (extract_takes(extract, FLUID_MESH, true)) add_mesh(output_tables, tiles, snapshot->world->comm);
}
