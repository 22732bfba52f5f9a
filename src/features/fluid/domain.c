// Finds the tiles that hold fluid, and has METIS share them among the ranks.
#include "features/fluid/domain.h"

#include "base/memory_limits.h"
#include "features/fluid/boundary.h"
#include "partition/work_graph.h"

// A rank's populations are indexed by signed 32-bit lanes.
static const double most_cells_on_a_rank = 8e7;

Vec domain_centre(const FluidDomain *domain, FluidCell cell) {
  Vec centre = {0};
  for (int axis = 0; axis < domain->dimensions; axis++)
    centre.at[axis] = domain->grid->origin.at[axis] + (cell.at[axis] + 0.5) * domain->grid->spacing.at[axis];
  return centre;
}

Vec domain_way(const FluidDomain *domain, const int step[3]) {
  Vec spacing = domain->grid->spacing;
  return vec(step[0] * spacing.x, step[1] * spacing.y, step[2] * spacing.z);
}

CellHome domain_find(const FluidDomain *domain, FluidCell cell) {
  LatticeIndex at;
  const FluidTile *tile = domain_wrap(domain, cell, &at)
                              ? domain_tile(domain, tiling_id_of_cell(&domain->grid->tiling, at))
                              : NULL;
  if (!tile || !fluid_tile_has(tile, lattice_offset(at))) return (CellHome){NO_RANK, 0};
  return (CellHome){tile->owner, fluid_tile_index(tile, lattice_offset(at))};
}

uint64_t domain_cell_key(const FluidDomain *domain, FluidCell cell) {
  const uint32_t *cells = domain->grid->cells;
  LatticeIndex at;
  return domain_wrap(domain, cell, &at) ? 1 + at.at[0] + cells[0] * (at.at[1] + (uint64_t)cells[1] * at.at[2])
                                        : 0;
}

// Along one axis: whether a tile has a cell of the range, which may wrap.
static bool tile_meets(const FluidDomain *domain, int axis, int tile, int low, int high) {
  int count = (int)domain->grid->cells[axis], first = tile * TILE_WIDTH, last = first + TILE_WIDTH - 1;
  if (!domain->model->box.periodic[axis]) return first <= high && last >= low;
  int start = (low % count + count) % count, end = start + high - low;
  return (first <= end && last >= start) || first + count <= end;
}

void domain_tiles_over(const FluidDomain *domain, FluidCell low, FluidCell high, FluidTileList *tiles) {
  const Tiling *tiling = &domain->grid->tiling;
  int first[3], count[3];
  for (int axis = 0; axis < 3; axis++) {
    int cells = (int)domain->grid->cells[axis], most = (high.at[axis] - low.at[axis]) / TILE_WIDTH + 3,
        start = domain->model->box.periodic[axis] ? (low.at[axis] % cells + cells) % cells : low.at[axis];
    first[axis] = start < 0 ? 0 : start / TILE_WIDTH;
    if (most > (int)tiling->tiles[axis]) most = (int)tiling->tiles[axis];
    for (count[axis] = 0; count[axis] < most; count[axis]++) {
      int tile = first[axis] + count[axis];
      if (domain->model->box.periodic[axis]) tile %= (int)tiling->tiles[axis];
      if (tile >= (int)tiling->tiles[axis] || !tile_meets(domain, axis, tile, low.at[axis], high.at[axis]))
        break;
    }
  }
  for (int z = first[2]; z < first[2] + count[2]; z++)
    for (int y = first[1]; y < first[1] + count[1]; y++)
      for (int x = first[0]; x < first[0] + count[0]; x++) {
        LatticeIndex at = {
            {(uint32_t)x % tiling->tiles[0], (uint32_t)y % tiling->tiles[1], (uint32_t)z % tiling->tiles[2]}};
        const FluidTile *tile = domain_tile(domain, tiling_id(tiling, at));
        if (tile) LIST_PUSH(*tiles, tile);
      }
}

// Of a block of tiles and a layer of cells around it: 1 if it is all fluid, -1 if it has none, or else 0.
static int block_side(const FluidDomain *domain, CellBlock block) {
  Vec low = {0}, size = {0};
  for (int axis = 0; axis < domain->dimensions; axis++) {
    double width = TILE_WIDTH * domain->grid->spacing.at[axis];
    low.at[axis] = domain->grid->origin.at[axis] + block.first[axis] * width - domain->spacing;
    size.at[axis] = block.count[axis] * width + 2 * domain->spacing;
  }
  double radius = vec_length(size) / 2,
         clearance = boundary_clearance(domain->model, vec_add_scaled(low, size, 0.5), radius);
  return (clearance >= radius) - (clearance <= -radius);
}

// False once there are more than `most`.
static bool collect_tiles(FluidDomain *domain, CellBlock block, double most) {
  if (block_side(domain, block) < 0) return true;
  int axis = dominant_axis(vec(block.count[0], block.count[1], block.count[2]));
  if (block.count[axis] == 1) {
    LatticeIndex at = {{block.first[0], block.first[1], block.first[2]}};
    LIST_PUSH(domain->tiles, (FluidTile){.id = tiling_id(&domain->grid->tiling, at)});
    return (double)domain->tiles.count <= most;
  }
  CellBlock upper = block;
  block.count[axis] /= 2;
  upper.first[axis] += block.count[axis];
  upper.count[axis] -= block.count[axis];
  return collect_tiles(domain, block, most) && collect_tiles(domain, upper, most);
}

static int by_id(const void *first, const void *second) {
  uint64_t a = ((const FluidTile *)first)->id, b = ((const FluidTile *)second)->id;
  return (a > b) - (a < b);
}

static void find_fluid(const FluidDomain *domain, uint64_t id, uint64_t *layers) {
  LatticeIndex tile = tiling_tile(&domain->grid->tiling, id);
  bool is_full = block_side(domain, (CellBlock){{tile.at[0], tile.at[1], tile.at[2]}, {1, 1, 1}}) > 0;
  // A centre on the boundary is left out, on whichever side rounding has put it.
  double least = 1e-6 * domain->spacing;
  for (uint32_t offset = 0; offset < domain->tile_cells; offset++) {
    FluidCell cell = domain_cell(domain, id, offset);
    if (domain_has_cell(domain, cell) &&
        (is_full || boundary_clearance(domain->model, domain_centre(domain, cell), least) >= least))
      layers[offset / TILE_LAYER] |= UINT64_C(1) << offset % TILE_LAYER;
  }
}

// Collective. Each rank looks at every so-many-th tile, since those at walls cost the most.
static void mark_fluid(FluidDomain *domain, const Comm *comm) {
  uint64_t *layers = NEW(uint64_t, domain->tiles.count * TILE_WIDTH);
  for (size_t i = (size_t)comm->rank; i < domain->tiles.count; i += (size_t)comm->size)
    find_fluid(domain, domain->tiles.items[i].id, layers + i * TILE_WIDTH);
  comm_sum(comm, layers, domain->tiles.count * TILE_WIDTH);
  for (size_t i = 0; i < domain->tiles.count; i++) {
    FluidTile *tile = &domain->tiles.items[i];
    for (size_t layer = 0; layer < TILE_WIDTH; layer++) {
      tile->layers[layer] = layers[i * TILE_WIDTH + layer];
      tile->before[layer] = (uint16_t)tile->cells;
      tile->cells += (uint32_t)__builtin_popcountll(tile->layers[layer]);
    }
    domain->cells += tile->cells;
    map_add(&domain->index_of, tile->id, (uint32_t)i);
  }
  free(layers);
}

static void measure_extent(FluidDomain *domain) {
  Bounds bounds = bounds_empty();
  for (const FluidTile *tile = domain->tiles.items; tile < domain->tiles.items + domain->tiles.count; tile++)
    for (uint32_t offset = 0; tile->cells > 0 && offset < domain->tile_cells; offset++) {
      if (!fluid_tile_has(tile, offset)) continue;
      FluidCell cell = domain_cell(domain, tile->id, offset);
      bounds = bounds_include(bounds, vec(cell.at[0], cell.at[1], cell.at[2]));
      if (tile->cells == domain->tile_cells && offset == 0) offset = tile->cells - 2;
    }
  domain->extent = vec_add(bounds_size(bounds), vec(1, 1, 1));
}

static WorkGraph graph_of_tiles(const FluidDomain *domain) {
  size_t count = domain->tiles.count;
  WorkGraph graph = {count, NEW(uint64_t, count), .centres = NEW(WorkCentre, count)};
  FluidTileList beside = {0};
  for (uint32_t i = 0; i < count; i++) {
    const FluidTile *tile = &domain->tiles.items[i];
    FluidCell low = domain_cell(domain, tile->id, 0),
              high = domain_cell(domain, tile->id, (uint32_t)domain->tile_cells - 1);
    graph.work[i] = tile->cells + 1;
    beside.count = 0;
    for (int axis = 0; axis < domain->dimensions; axis++) {
      graph.centres[i].at[axis] = (uint32_t)low.at[axis];
      if (high.at[axis] >= (int)domain->grid->cells[axis]) high.at[axis] = (int)domain->grid->cells[axis] - 1;
    }
    for (int axis = 0; axis < domain->dimensions; axis++) {
      const int step[3] = {axis == 0, axis == 1, axis == 2};
      domain_tiles_over(domain, cell_shifted(low, step, -1), cell_shifted(high, step, 1), &beside);
    }
    for (size_t k = 0; k < beside.count; k++)
      if (beside.items[k] != tile)
        LIST_PUSH(graph.ties, (WorkEdge){i, (uint32_t)(beside.items[k] - domain->tiles.items),
                                         1 + fmin(tile->cells, beside.items[k]->cells)});
  }
  free((void *)beside.items);
  return graph;
}

// Collective. Returns the most cells that a rank has.
static double share_tiles(FluidDomain *domain, const Comm *comm) {
  int *owners = NEW(int, domain->tiles.count);
  if (comm->rank == 0 && comm->size > 1) {
    WorkGraph graph = graph_of_tiles(domain);
    work_graph_cut(&graph, comm->size, owners);
    free(graph.work);
    free(graph.centres);
    free(graph.ties.items);
  }
  comm_broadcast(comm, owners, domain->tiles.count * sizeof *owners, 0);
  uint64_t *cells = NEW(uint64_t, (size_t)comm->size);
  uint32_t *rows = NEW(uint32_t, (size_t)comm->size);
  for (size_t i = 0; i < domain->tiles.count; i++) {
    FluidTile *tile = &domain->tiles.items[i];
    tile->owner = owners[i];
    tile->first_cell = (uint32_t)cells[tile->owner];
    tile->row = rows[tile->owner]++;
    cells[tile->owner] += tile->cells;
    if (tile->owner != comm->rank) continue;
    LIST_PUSH(domain->own, tile);
    LIST_PUSH(domain->own_ids, tile->id);
  }
  double most = comm_largest(comm, (double)cells[comm->rank]);
  domain->own_cells = (uint32_t)cells[comm->rank];
  free(owners);
  free(cells);
  free(rows);
  return most;
}

bool domain_init(FluidDomain *domain, const Model *model, const Comm *comm, Error *error) {
  const FluidSettings *settings = fluid_settings(model);
  const Tiling *tiling = &settings->grid.tiling;
  *domain = (FluidDomain){.model = model,
                          .grid = &settings->grid,
                          .dimensions = model->box.dimensions,
                          .rank = comm->rank,
                          .spacing = settings->spacing,
                          .tile_cells = tiling_tile_cells(tiling)};
  double room = -comm_largest(comm, -memory_limits_of_rank().total),
         fitting = fmin(room / fluid_bytes_per_cell(model), most_cells_on_a_rank);
  bool fits =
      collect_tiles(domain, (CellBlock){.count = {tiling->tiles[0], tiling->tiles[1], tiling->tiles[2]}},
                    2 * fitting * comm->size / (double)domain->tile_cells);
  if (fits) {
    if (domain->tiles.count > 0) qsort(domain->tiles.items, domain->tiles.count, sizeof(FluidTile), by_id);
    mark_fluid(domain, comm);
    if (domain->cells == 0)
      return error_at(error, settings->spacing_origin,
                      "no cell of the fluid has its centre where the walls leave room; narrow 'spacing'");
    fits = share_tiles(domain, comm) <= fitting;
  }
  if (!fits)
    return error_at(
        error, settings->spacing_origin,
        "the fluid needs more than the %.3g cells for which each rank has room; widen 'spacing', or "
        "use more nodes",
        fitting);
  measure_extent(domain);
  return true;
}

void domain_free(FluidDomain *domain) {
  free(domain->tiles.items);
  free((void *)domain->own.items);
  free(domain->own_ids.items);
  map_free(&domain->index_of);
}
