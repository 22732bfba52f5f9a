// Chooses the rectangles in which a smell is solved, and makes their lattices.
#include "features/senses/smell_grid.h"

#include "partition/sparse_exchange.h"

#include <string.h>

void smell_grid_init(SmellGrid *grid, FloorFrame frame, const Outline *outlines, double coupling) {
  size_t floors = frame.building->floors.count;
  *grid = (SmellGrid){.floors = NEW(SmellFloor, floors), .floor_count = floors, .coupling = coupling};
  for (frame.floor = 0; (size_t)frame.floor < floors; frame.floor++) {
    SmellFloor *floor = &grid->floors[frame.floor];
    frame.outline = outlines ? &outlines[frame.floor] : &frame.building->floors.items[frame.floor].outline;
    floor->frame = frame;
    floor->obstacles = floor_obstacles(&floor->frame);
    floor->obstacles.cache = &floor->cache;
  }
}

static void free_patch(SmellPatch *patch) {
  multigrid_free(patch->solver);
  cut_grid_free(&patch->grid);
  lattice_free(&patch->lattice);
  free(patch->levels);
  free(patch->amounts);
  free(patch);
}

void smell_grid_free(SmellGrid *grid) {
  for (size_t i = 0; i < grid->patches.count; i++) free_patch(grid->patches.items[i]);
  free((void *)grid->patches.items);
  for (size_t i = 0; i < grid->floor_count; i++) cut_cache_clear(&grid->floors[i].cache);
  free(grid->floors);
}

static Bounds bounds_of(SmellArea area) {
  return (Bounds){vec(area.first[0], area.first[1], 0), vec(area.end[0], area.end[1], 0)};
}

static Bounds in_frame(const FloorFrame *frame, Bounds bounds) {
  return (Bounds){floor_frame_from_plan(frame, vec2_of(bounds.low)),
                  floor_frame_from_plan(frame, vec2_of(bounds.high))};
}

static bool overlap(SmellArea a, SmellArea b) {
  return a.floor == b.floor && a.first[0] < b.end[0] && b.first[0] < a.end[0] && a.first[1] < b.end[1] &&
         b.first[1] < a.end[1];
}

// The result is the same in whatever order the areas come.
static void merge(SmellAreas *areas, SmellArea area) {
  for (size_t i = areas->count; i-- > 0;) {
    SmellArea other = areas->items[i];
    if (!overlap(area, other)) continue;
    for (int axis = 0; axis < 2; axis++) {
      if (other.first[axis] < area.first[axis]) area.first[axis] = other.first[axis];
      if (other.end[axis] > area.end[axis]) area.end[axis] = other.end[axis];
    }
    if (memcmp(&area, &other, sizeof area) == 0) return;
    areas->items[i] = areas->items[--areas->count];
    i = areas->count;
  }
  LIST_PUSH(*areas, area);
}

// In one update, what has come from a block away is far too faint to matter.
static void want_around(const SmellGrid *grid, SmellAreas *areas, SmellArea block) {
  const FloorFrame *frame = &grid->floors[block.floor].frame;
  Bounds plan = in_frame(frame, frame->outline->bounds);
  for (int axis = 0; axis < 2; axis++) {
    double first = greater_of((double)block.first[axis] - SMELL_BLOCK, floor(plan.low.at[axis])),
           end = lesser_of(block.end[axis] + SMELL_BLOCK, ceil(plan.high.at[axis]));
    if (!(first >= 0 && first < end)) return;
    block.first[axis] = (uint32_t)first;
    block.end[axis] = (uint32_t)end;
  }
  merge(areas, block);
}

// Smell changes floors within a cell of the middle of a flight.
void smell_grid_want(const SmellGrid *grid, SmellAreas *areas, uint32_t floor, uint32_t x, uint32_t y) {
  const FloorFrame *frame = &grid->floors[floor].frame;
  const Floor *plan = &frame->building->floors.items[floor];
  x -= x % SMELL_BLOCK;
  y -= y % SMELL_BLOCK;
  SmellArea block = {floor, {x, y}, {x + SMELL_BLOCK, y + SMELL_BLOCK}};
  Bounds bounds = bounds_of(block);
  want_around(grid, areas, block);
  for (size_t i = 0; i < plan->flights.count; i++) {
    const Stairs *stairs = &frame->building->stairs.items[plan->flights.items[i]];
    Vec middle = floor_frame_from_plan(frame, vec2_of(vec_scale(vec_add(stairs->low, stairs->high), 0.5)));
    double reach = stairs->width / 2 / frame->unit + 2;
    block.floor = 2 * (uint32_t)stairs->lower_floor + 1 - floor;
    if (bounds_gap_squared(&bounds, middle) < reach * reach) want_around(grid, areas, block);
  }
}

static SmellPatch *create_patch(SmellGrid *grid, SmellArea area, Comm *comm) {
  SmellPatch *patch = NEW(SmellPatch, 1);
  const uint32_t cells[3] = {area.end[0] - area.first[0], area.end[1] - area.first[1], 1};
  patch->area = area;
  patch->box = (Box){.dimensions = 2, .origin = bounds_of(area).low, .size = bounds_size(bounds_of(area))};
  patch->lattice = lattice_create(&patch->box, cells, vec(1, 1, 1), comm);
  cut_grid_init(&patch->grid, &patch->lattice, &grid->floors[area.floor].obstacles, comm);
  patch->solver = multigrid_create(&patch->grid, vec(grid->coupling, grid->coupling, 0), NULL,
                                   sqrt(grid->coupling), comm);
  patch->levels = cut_grid_array(&patch->grid);
  patch->amounts = cut_grid_array(&patch->grid);
  return patch;
}

static void drop_patch(SmellGrid *grid, size_t index) {
  free_patch(grid->patches.items[index]);
  grid->patches.items[index] = grid->patches.items[--grid->patches.count];
}

// Returns whether it was there.
static bool remove_area(SparseExchange *areas, SmellArea area) {
  for (size_t i = 0; i < sparse_count(areas); i++) {
    if (memcmp(sparse_record(areas, i), &area, sizeof area) != 0) continue;
    memmove(sparse_record(areas, i), sparse_record(areas, sparse_count(areas) - 1), sizeof area);
    sparse_truncate(areas, sparse_count(areas) - 1);
    return true;
  }
  return false;
}

// Leaves every rank with the same areas in the same order.
static SparseExchange agree_on(SmellAreas areas, Comm *comm) {
  SparseExchange all = SPARSE_EXCHANGE_OF(SmellArea);
  for (size_t i = 0; i < areas.count; i++) sparse_send(&all, 0, &areas.items[i]);
  sparse_exchange(&all, comm);
  areas.count = 0;
  for (size_t i = 0; i < sparse_count(&all); i++) merge(&areas, *(const SmellArea *)sparse_record(&all, i));
  sparse_truncate(&all, 0);
  for (size_t i = 0; i < areas.count; i++) sparse_send(&all, 0, &areas.items[i]);
  sparse_broadcast(&all, comm);
  free(areas.items);
  return all;
}

void smell_grid_cover(SmellGrid *grid, SmellAreas areas, Comm *comm) {
  SparseExchange wanted = agree_on(areas, comm);
  for (size_t i = grid->patches.count; i-- > 0;)
    if (!remove_area(&wanted, grid->patches.items[i]->area)) drop_patch(grid, i);
  for (size_t i = 0; i < sparse_count(&wanted); i++)
    LIST_PUSH(grid->patches, create_patch(grid, *(const SmellArea *)sparse_record(&wanted, i), comm));
  sparse_free(&wanted);
}

void smell_grid_change(SmellGrid *grid, int obstacle) {
  const Building *building = grid->floors->frame.building;
  uint32_t number = (uint32_t)building->obstacles.items[obstacle].floor;
  SmellFloor *floor = &grid->floors[number];
  Bounds near =
      bounds_widen(in_frame(&floor->frame, building->obstacle_reach[obstacle]), vec(CUT_REACH, CUT_REACH, 1));
  cut_cache_forget(&floor->cache, near);
  for (size_t i = grid->patches.count; i-- > 0;) {
    Bounds covered = bounds_of(grid->patches.items[i]->area);
    if (grid->patches.items[i]->area.floor == number && bounds_meet(covered, near)) drop_patch(grid, i);
  }
}

SmellPatch *smell_grid_patch_at(const SmellGrid *grid, SmellPoint point) {
  for (size_t i = 0; i < grid->patches.count; i++) {
    const SmellArea *area = &grid->patches.items[i]->area;
    if (area->floor == point.floor && point.at.x >= area->first[0] && point.at.x < area->end[0] &&
        point.at.y >= area->first[1] && point.at.y < area->end[1])
      return grid->patches.items[i];
  }
  return NULL;
}

static LatticeIndex cell_at(const SmellPatch *patch, Vec point) {
  return (LatticeIndex){
      {(uint32_t)point.x - patch->area.first[0], (uint32_t)point.y - patch->area.first[1], 0}};
}

int smell_patch_owner(const SmellPatch *patch, Vec point) {
  return lattice_owner(&patch->lattice, tiling_id_of_cell(&patch->lattice.tiling, cell_at(patch, point)));
}

uint32_t smell_patch_fragment(const SmellPatch *patch, Vec point, uint32_t number) {
  return cut_grid_index(&patch->grid, fragment_id(&patch->lattice, cell_at(patch, point), number));
}

uint32_t smell_patch_locate(const SmellPatch *patch, Vec point) {
  uint32_t first = smell_patch_fragment(patch, point, 0);
  if (first == NO_FRAGMENT || !patch->grid.is_cut[first]) return first;
  const Obstacles *obstacles = patch->grid.obstacles;
  uint32_t number = cut_cell_locate(
      cut_cache_find(obstacles, cut_grid_box(&patch->lattice, cell_at(patch, point))), obstacles, point);
  return number == NO_FRAGMENT ? NO_FRAGMENT : smell_patch_fragment(patch, point, number);
}
