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
    // The last stride also lets the cells of one colour, in the next plane, start a line of the cache.
    size_t multiple = axis == box->dimensions - 1 ? 2 * LINE_CELLS : 2;
    lattice.size = (lattice.size + multiple - 2) / multiple * multiple + 1;
    lattice.stride[axis] = lattice.size;
    lattice.size *= lattice.own.count[axis] + 2;
  }
  return lattice;
}

void lattice_free(Lattice *lattice) {
  free(lattice->outgoing.items);
  free(lattice->incoming.items);
}

double *lattice_array(const Lattice *lattice) {
  return NEW(double, lattice->size + MAX_LANES);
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

static size_t count_in(Layer layer, Colour colour) {
  size_t all = layer.count[0] * layer.count[1];
  return colour == BOTH_COLOURS ? all : (all + (layer.first % 2 == colour)) / 2;
}

static inline void copy_layer(Layer layer, Colour colour, double *values, double *buffer, bool packs) {
  unsigned shift = colour != BOTH_COLOURS;
  for (size_t line = 0; line < layer.count[1]; line++) {
    size_t first = layer.first + line * layer.stride[1], skipped = (first ^ colour) & shift;
    size_t index = (first + skipped * layer.stride[0]) >> shift,
           count = (layer.count[0] - skipped + shift) >> shift;
    for (size_t i = 0; i < count; i++, index += layer.stride[0])
      if (packs)
        *buffer++ = values[index];
      else
        values[index] = *buffer++;
  }
}

static void pass_on(Lattice *lattice, double *values, Colour colour, int axis, int side, const Comm *comm) {
  int to = lattice->beside[axis][side], from = lattice->beside[axis][!side];
  if (to == NO_RANK && from == NO_RANK) return;
  Layer sent = lattice_layer(lattice, axis, side, 0), filled = lattice_layer(lattice, axis, !side, -1);
  LIST_RESERVE(lattice->outgoing, count_in(sent, colour));
  LIST_RESERVE(lattice->incoming, count_in(filled, colour));
  double *outgoing = lattice->outgoing.items,
         *incoming = to == comm->rank ? outgoing : lattice->incoming.items;
  if (to != NO_RANK) copy_layer(sent, colour, values, outgoing, true);
  Segments readers = {.items = &(Segment){to, 0, count_in(sent, colour)}, .count = to != NO_RANK},
           owners = {.items = &(Segment){from, 0, count_in(filled, colour)}, .count = from != NO_RANK};
  if (to != comm->rank) halo_swap(&readers, outgoing, &owners, incoming, sizeof(double), comm);
  if (from != NO_RANK) copy_layer(filled, colour, values, incoming, false);
}

void lattice_exchange(Lattice *lattice, double *values, Colour colour, int axis, const Comm *comm) {
  for (int side = 0; lattice->size > 0 && side < 2; side++)
    pass_on(lattice, values, colour, axis, side, comm);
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
