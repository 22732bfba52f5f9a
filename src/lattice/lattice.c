// Shares a lattice's cells among the ranks, and exchanges their ghosts.
#include "lattice/lattice.h"

#include "base/kernel.h"
#include "partition/halo.h"

#include <assert.h>

static uint32_t first_tile(const Lattice *lattice, int axis, uint32_t part) {
  return (uint32_t)((uint64_t)lattice->tiling.tiles[axis] * part / lattice->parts[axis]);
}

static uint32_t first_cell(const Lattice *lattice, int axis, uint32_t part) {
  uint32_t cell = first_tile(lattice, axis, part) * TILE_WIDTH, cells = lattice->cells[axis];
  return cell < cells ? cell : cells;
}

// The time of a sweep on the busiest rank, in that of one cell. Faces across x are scattered in memory.
static double cost_of(const Lattice *lattice, const uint32_t parts[3]) {
  static const double face_cost[] = {12, 4, 4}, exchange_cost = 2000;
  double sides[3], volume = 1, cost = 0;
  for (int axis = 0; axis < 3; axis++) {
    sides[axis] =
        fmin(TILE_WIDTH * ceil((double)lattice->tiling.tiles[axis] / parts[axis]), lattice->cells[axis]);
    volume *= sides[axis];
  }
  for (int axis = 0; axis < 3; axis++)
    if (parts[axis] > 1) cost += exchange_cost + face_cost[axis] * volume / sides[axis];
  return volume + cost;
}

static void choose_parts(Lattice *lattice, uint32_t ranks) {
  const uint32_t *tiles = lattice->tiling.tiles;
  double least = INFINITY;
  for (uint32_t x = 1; x <= tiles[0] && x <= ranks; x++)
    for (uint32_t y = 1; y <= tiles[1] && x * y <= ranks; y++)
      for (uint32_t z = 1; z <= tiles[2] && x * y * z <= ranks; z++) {
        uint32_t parts[] = {x, y, z};
        double cost = cost_of(lattice, parts);
        for (int axis = 0; cost < least && axis < 3; axis++) lattice->parts[axis] = parts[axis];
        least = fmin(least, cost);
      }
}

Lattice lattice_create(const Box *box, const uint32_t cells[3], Vec spacing, const Comm *comm) {
  Lattice lattice = {.box = box,
                     .cells = {cells[0], cells[1], cells[2]},
                     .spacing = spacing,
                     .tiling = tiling_over(cells, TILE_SHIFT, box->dimensions)};
  choose_parts(&lattice, (uint32_t)comm->size);
  if ((uint32_t)comm->rank >= lattice.parts[0] * lattice.parts[1] * lattice.parts[2]) return lattice;
  lattice.size = 1;
  for (int axis = 0, step = 1; axis < 3; step *= (int)lattice.parts[axis++]) {
    int parts = (int)lattice.parts[axis], part = comm->rank / step % parts;
    lattice.own.first[axis] = first_cell(&lattice, axis, (uint32_t)part);
    lattice.own.count[axis] = first_cell(&lattice, axis, (uint32_t)part + 1) - lattice.own.first[axis];
    for (int side = 0; side < 2; side++) {
      int next = part + 2 * side - 1, wrapped = (next + parts) % parts;
      lattice.beside[axis][side] =
          next == wrapped || box->periodic[axis] ? comm->rank + (wrapped - part) * step : NO_RANK;
    }
    if (axis >= box->dimensions) continue;
    // Planes that start lines of the cache can be loaded in one piece.
    if (axis == box->dimensions - 1) lattice.size = (lattice.size + LINE_CELLS - 1) / LINE_CELLS * LINE_CELLS;
    lattice.stride[axis] = lattice.size;
    lattice.size *= lattice.own.count[axis] + 2;
  }
  return lattice;
}

void lattice_free(Lattice *lattice) {
  free(lattice->outgoing.items);
  free(lattice->incoming.items);
}

double *lattice_arrays(const Lattice *lattice, size_t count, double **arrays) {
  // A load waits for an earlier store to the same place in another page, so each array starts elsewhere in
  // one.
  const size_t page = 4096 / sizeof(double), stagger = 13 * LINE_CELLS;
  size_t length = (lattice->size / page + 1) * page + stagger;
  double *block = memory_allocate_aligned(count * length * sizeof(double), LINE_CELLS * sizeof(double));
  for (size_t i = 0; i < count; i++) arrays[i] = block + i * length;
  return block;
}

Layer lattice_layer(const Lattice *lattice, int axis, int side, int depth) {
  int index = side ? (int)lattice->own.count[axis] - depth : 1 + depth;
  Layer layer = {.first = (size_t)index * lattice->stride[axis]};
  for (int other = 0, next = 0; other < 3; other++) {
    if (other == axis) continue;
    layer.count[next] = other < lattice->box->dimensions ? lattice->own.count[other] + 2 : 1;
    layer.stride[next++] = lattice->stride[other];
  }
  return layer;
}

static void pass_on(Lattice *lattice, double *values, int axis, int side, const Comm *comm) {
  Layer sent = lattice_layer(lattice, axis, side, 0), filled = lattice_layer(lattice, axis, !side, -1);
  int to = lattice->beside[axis][side], from = lattice->beside[axis][!side];
  size_t count = sent.count[0] * sent.count[1];
  if (to == comm->rank) {
    LAYER_EACH(filled, index) values[index] = values[index - filled.first + sent.first];
    return;
  }
  if (to == NO_RANK && from == NO_RANK) return;
  LIST_RESERVE(lattice->outgoing, count);
  LIST_RESERVE(lattice->incoming, count);
  double *outgoing = lattice->outgoing.items, *incoming = lattice->incoming.items;
  if (to != NO_RANK) LAYER_EACH(sent, index) *outgoing++ = values[index];
  Segments readers = {.items = &(Segment){to, 0, count}, .count = to != NO_RANK},
           owners = {.items = &(Segment){from, 0, count}, .count = from != NO_RANK};
  halo_swap(&readers, lattice->outgoing.items, &owners, incoming, sizeof(double), comm);
  if (from != NO_RANK) LAYER_EACH(filled, index) values[index] = *incoming++;
}

void lattice_exchange(Lattice *lattice, double *values, int axis, const Comm *comm) {
  for (int side = 0; lattice->size > 0 && side < 2; side++) pass_on(lattice, values, axis, side, comm);
}

Vec lattice_centre(const Lattice *lattice, uint32_t x, uint32_t y, uint32_t z) {
  Vec spacing = lattice->spacing;
  return vec_add(lattice->box->origin, vec((x + 0.5) * spacing.x, (y + 0.5) * spacing.y,
                                           lattice->box->dimensions == 3 ? (z + 0.5) * spacing.z : 0));
}

CellBlock lattice_tile_block(const Lattice *lattice, uint64_t id) {
  assert(id - lattice->tiling.first_id < tiling_count(&lattice->tiling));
  LatticeIndex tile = tiling_tile(&lattice->tiling, id);
  CellBlock block;
  for (int axis = 0; axis < 3; axis++) {
    block.first[axis] = tile.at[axis] * TILE_WIDTH;
    uint32_t rest = lattice->cells[axis] - block.first[axis];
    block.count[axis] = rest < TILE_WIDTH ? rest : TILE_WIDTH;
  }
  return block;
}

int lattice_owner(const Lattice *lattice, uint64_t id) {
  LatticeIndex tile = tiling_tile(&lattice->tiling, id);
  uint64_t rank = 0;
  for (int axis = 2; axis >= 0; axis--)
    rank = rank * lattice->parts[axis] +
           (((uint64_t)tile.at[axis] + 1) * lattice->parts[axis] - 1) / lattice->tiling.tiles[axis];
  return (int)rank;
}

CellBlock lattice_own_tiles(const Lattice *lattice) {
  CellBlock tiles;
  for (int axis = 0; axis < 3; axis++) {
    tiles.first[axis] = lattice->own.first[axis] / TILE_WIDTH;
    tiles.count[axis] = (lattice->own.count[axis] + TILE_WIDTH - 1) / TILE_WIDTH;
  }
  return tiles;
}

size_t lattice_tile_row(const Lattice *lattice, uint64_t id) {
  return lattice_tile_row_of_cell(lattice, tiling_cell(&lattice->tiling, id, 0));
}
