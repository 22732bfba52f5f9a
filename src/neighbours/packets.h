// For kernels: packets of consecutive seekers that lie close together, and the entries of a grid that a whole
// packet must search.
#pragma once

#include "neighbours/cell_runs.h"

enum { PACKET_SEEKERS = 12, PACKET_SLOTS = 6, PACKET_RUNS = 2 * PACKET_SLOTS * PACKET_SLOTS };

// In quanta, along each axis. The fourth means nothing.
typedef int32_t PacketWidths __attribute__((vector_size(16)));

typedef struct {
  size_t count;
  Quad corner; // the lowest, of the seekers' bounding box
  PacketWidths widths;
} Packet;

// A packet may be about as wide as a pencil. It is longer where entries are sparse, since finding its runs
// then costs more than testing them.
SIMD PacketWidths packet_widest(const Grid *grid, float reach) {
  const float entries_along = 10, across = 1.25F;
  float cubes =
      (float)grid->axis[0].slots * (float)grid->axis[1].slots * (float)grid->axis[2].slots / GRID_SPLIT;
  float along = entries_along * cubes / ((float)grid->count + 1);
  along = along < 1 ? 1 : along < 6 ? along : 6;
  PacketWidths widest = {0}; // and at most an eighth of the range, so that no width wraps
  for (int axis = 0; axis < 3; axis++)
    widest[axis] = (int32_t)(box_reach(grid->box, axis, reach * (axis ? across : along) * 4) / 4);
  return widest;
}

// As many of the first rows as fit in one packet.
SIMD Packet packet_take(const Position *positions, const Row *rows, size_t count, PacketWidths widest) {
  const Quad *records = (const Quad *)positions, first = records[rows[0]];
  PacketWidths low = {0}, high = {0};
  size_t taken = 1;
  for (; taken < count && taken < PACKET_SEEKERS; taken++) {
    PacketWidths way = (PacketWidths)(records[rows[taken]] - first);
    PacketWidths lower = low ^ ((low ^ way) & (way < low)), higher = high ^ ((high ^ way) & (way > high));
    PacketWidths is_wide = (Quad)higher - (Quad)lower > (Quad)widest;
    if (is_wide[0] | is_wide[1] | is_wide[2]) break;
    low = lower;
    high = higher;
  }
  // GCC 8 takes no such vectors in an initialiser.
  Packet packet;
  packet.count = taken;
  packet.corner = first + (Quad)low;
  packet.widths = (PacketWidths)((Quad)high - (Quad)low);
  return packet;
}

// `count` slots from `first` on, which wrap round at the end of the axis.
typedef struct {
  uint32_t first, count;
} SlotRange;

// The slots that may have an entry from `start` to `length` quanta further.
SIMD SlotRange slots_over(const GridAxis *axis, uint32_t start, uint64_t length) {
  const SlotRange all = {0, axis->slots};
  uint64_t from = start - axis->origin, to = from + length;
  if (axis->periodic) {
    if ((length >> 32) || (length * axis->bins >> 32) + 1 >= axis->slots) return all;
    uint32_t first = (uint32_t)grid_slot(axis, start),
             last = (uint32_t)grid_slot(axis, start + (uint32_t)length);
    return (SlotRange){first, last - first + (last < first ? axis->slots : 0) + 1};
  }
  if (to >> 32) {
    if (from <= axis->last) return all;
    from = 0;
    to -= UINT64_C(1) << 32;
  }
  if (from > axis->last) return (SlotRange){0, 0};
  uint32_t first = (uint32_t)grid_slot(axis, axis->origin + (uint32_t)from),
           last = (uint32_t)grid_slot(axis, axis->origin + (uint32_t)(to < axis->last ? to : axis->last));
  return (SlotRange){first, last - first + 1};
}

typedef struct {
  int count;
  Row begin[PACKET_RUNS], end[PACKET_RUNS]; // cells
} PacketRuns;

SIMD void packet_add_window(PacketRuns *runs, Pencil pencil, SlotRange x, uint32_t slots) {
  int32_t last = (int32_t)(x.first + x.count - 1);
  Row begin = runs->begin[runs->count] = pencil_cell(pencil, (int32_t)x.first, 0);
  runs->end[runs->count++] = pencil_cell(pencil, last, 1);
  if (last < (int32_t)slots) return;
  // A cell of several slots may hold both ends of a window that wraps.
  Row end = pencil_cell(pencil, last - (int32_t)slots, 1);
  runs->begin[runs->count] = pencil.first_cell;
  runs->end[runs->count++] = end < begin ? end : begin;
}

// `reaches` are in quanta. False if the packet spans too many pencils.
SIMD bool packet_find_runs(const Grid *grid, const Packet *packet, const uint32_t reaches[3],
                           PacketRuns *runs) {
  const GridAxis *axes = grid->axis;
  SlotRange ranges[3];
  for (int axis = 0; axis < 3; axis++)
    ranges[axis] = slots_over(&axes[axis], packet->corner[axis] - reaches[axis],
                              (uint64_t)packet->widths[axis] + 2 * (uint64_t)reaches[axis]);
  if (ranges[1].count > PACKET_SLOTS || ranges[2].count > PACKET_SLOTS) return false;
  runs->count = 0;
  for (uint32_t k = 0, z = ranges[2].first; ranges[0].count > 0 && k < ranges[2].count; k++) {
    const Pencil *layer = grid->pencils.items + (size_t)z * axes[1].slots;
    for (uint32_t j = 0, y = ranges[1].first; j < ranges[1].count; j++) {
      packet_add_window(runs, layer[y], ranges[0], axes[0].slots);
      y = y + 1 < axes[1].slots ? y + 1 : 0;
    }
    z = z + 1 < axes[2].slots ? z + 1 : 0;
  }
  return true;
}
