// Joins each cell of fluid to those around it, and finds the links that the boundary cuts.
#include "features/fluid/links.h"

#include "geometry/region.h"

enum { BLOCK_WIDTH = TILE_WIDTH + 2, BLOCK_CELLS = BLOCK_WIDTH * BLOCK_WIDTH * BLOCK_WIDTH };

// Marks the number of a copy, until the count of cut links is known.
#define COPY_MARK (UINT32_C(1) << 31)

// In spacings. Two cells that are this far from the boundary have none between them.
static const double ample_clearance = 0.72;

// In spacings: how far a region may fall short of the boundary, and still hold it.
static const double region_margin = 1e-3;
static const double share_quantum = 0x1p-20;

// A tile and the layer of cells around it.
typedef struct {
  CellHome homes[BLOCK_CELLS];
  double clearances[BLOCK_CELLS];
} TileBlock;

typedef struct {
  FluidLinks *links;
  const FluidDomain *domain;
  OpeningLinks *candidates;
  FluidBoundary boundary;
  TileBlock block;
  uint64_t wall_weight; // in 36ths
  int64_t overhang;     // of the fluid beyond its cells along the axes, in units of `share_quantum`
} Linker;

bool links_region_holds(const FluidDomain *domain, int region, Vec point) {
  double margin = region_margin * domain->spacing;
  return region_distance(domain->model->regions.items[region].shape, point, margin, NULL) < margin;
}

static size_t place_in_block(FluidCell local) {
  int place = local.at[0] + 1 + BLOCK_WIDTH * (local.at[1] + 1 + BLOCK_WIDTH * (local.at[2] + 1));
  return (size_t)place;
}

// As its owner sees it, so that both ends of a link across a periodic face find the same.
static Vec wrapped_centre(const FluidDomain *domain, FluidCell cell) {
  LatticeIndex at = {0};
  domain_wrap(domain, cell, &at);
  return domain_centre(domain, (FluidCell){{(int)at.at[0], (int)at.at[1], (int)at.at[2]}});
}

static void survey_block(Linker *linker, FluidCell first) {
  const FluidDomain *domain = linker->domain;
  const int half[3] = {TILE_WIDTH / 2, TILE_WIDTH / 2, TILE_WIDTH / 2};
  double ample = ample_clearance * domain->spacing, radius = BLOCK_WIDTH * domain->spacing;
  bool is_deep = boundary_clearance(domain->model, domain_centre(domain, cell_shifted(first, half, 1)),
                                    radius) >= radius;
  int depth = domain->dimensions == 3;
  for (int z = -depth; z <= TILE_WIDTH * depth; z++)
    for (int y = -1; y <= TILE_WIDTH; y++)
      for (int x = -1; x <= TILE_WIDTH; x++) {
        FluidCell local = {{x, y, z}}, cell = cell_shifted(first, local.at, 1);
        size_t place = place_in_block(local);
        linker->block.homes[place] = domain_find(domain, cell);
        linker->block.clearances[place] =
            is_deep || linker->block.homes[place].owner == NO_RANK
                ? ample
                : boundary_clearance(domain->model, wrapped_centre(domain, cell), 2 * ample);
      }
}

// Both ends must agree, so the test always starts from the same one.
static bool wall_lies_between(Linker *linker, FluidCell cell, int direction) {
  if (direction % 2 == 0) cell = cell_shifted(cell, DIRECTION[direction--], 1);
  BoundaryHit hit;
  return boundary_hit(&linker->boundary, wrapped_centre(linker->domain, cell),
                      domain_way(linker->domain, DIRECTION[direction]), &hit);
}

BoundaryHit links_find_hit(FluidBoundary *boundary, const FluidDomain *domain, FluidCell cell,
                           const int step[3]) {
  // The far centre may lie on the boundary itself.
  const double overshoot = 1.01;
  Vec from = domain_centre(domain, cell), way = domain_way(domain, step);
  BoundaryHit hit;
  if (!boundary_hit(boundary, from, vec_scale(way, overshoot), &hit))
    return (BoundaryHit){1, vec_add(from, way), vec_unit(way), NO_BOX_FACE};
  hit.share = lesser_of(hit.share * overshoot, 1);
  return hit;
}

// Round numbers put many links exactly on the line where a region's surface cuts across the wall.
static void note_loaded_regions(const FluidDomain *domain, const BoundaryHit *hit, CutLink *link) {
  const FluidSettings *settings = fluid_settings(domain->model);
  double margin = region_margin * domain->spacing;
  for (size_t i = 0; i < settings->loaded_count; i++) {
    Vec outward = {0};
    double distance = region_distance(domain->model->regions.items[settings->loaded_regions[i]].shape,
                                      hit->point, margin, &outward);
    if (distance < margin) link->loaded |= (uint16_t)(1U << i);
    if (fabs(distance) < margin && fabs(vec_dot(outward, hit->outward)) < 0.3)
      link->halved |= (uint16_t)(1U << i);
  }
}

// Returns the link's slot.
static uint32_t cut_link(Linker *linker, FluidCell cell, uint32_t index, int direction) {
  const FluidDomain *domain = linker->domain;
  const FluidSettings *settings = fluid_settings(domain->model);
  FluidLinks *links = linker->links;
  BoundaryHit hit = links_find_hit(&linker->boundary, domain, cell, DIRECTION[direction]);
  CutLink link = {index, (float)hit.share, .direction = (uint8_t)direction, .box_face = (int8_t)hit.box_face};
  note_loaded_regions(domain, &hit, &link);
  for (int i = 0; i < (int)settings->opening_count; i++)
    if (links_region_holds(domain, settings->openings[i].region, hit.point))
      LIST_PUSH(*linker->candidates,
                (OpeningLink){domain_cell_key(domain, cell), cell, direction, domain->rank, i, NO_INDEX,
                              (uint32_t)links->cut.count, hit});
  linker->wall_weight += (uint64_t)lrint(36 * direction_weight(domain->dimensions, direction));
  if (step_squared(DIRECTION[direction]) == 1) linker->overhang += llrint((hit.share - 0.5) / share_quantum);
  LIST_PUSH(links->cut, link);
  return links->first_link_slot + (uint32_t)links->cut.count - 1;
}

static void link_cell(Linker *linker, FluidCell first, FluidCell local) {
  FluidLinks *links = linker->links;
  const TileBlock *block = &linker->block;
  FluidCell cell = cell_shifted(first, local.at, 1);
  size_t here = place_in_block(local);
  for (int direction = 0; direction < links->directions; direction++) {
    size_t there = place_in_block(cell_shifted(local, DIRECTION[direction], 1));
    int inward = direction_opposite(direction);
    CellHome home = block->homes[there];
    uint32_t source = population_slot(links->directions, home.index, inward);
    bool is_close = direction > 0 && block->clearances[here] + block->clearances[there] <
                                         2 * ample_clearance * linker->domain->spacing;
    if (home.owner == NO_RANK || (is_close && wall_lies_between(linker, cell, direction)))
      source = cut_link(linker, cell, block->homes[here].index, direction);
    else if (home.owner != linker->domain->rank)
      source = COPY_MARK | remote_want(&links->copies, home.owner, source);
    links->sources[population_slot(links->directions, block->homes[here].index, inward)] = source;
  }
}

static void link_tile(Linker *linker, const FluidTile *tile) {
  FluidCell first = domain_cell(linker->domain, tile->id, 0);
  survey_block(linker, first);
  for (uint32_t offset = 0; offset < linker->domain->tile_cells; offset++)
    if (fluid_tile_has(tile, offset))
      link_cell(linker, first, cell_shifted(domain_cell(linker->domain, tile->id, offset), first.at, -1));
}

void links_init(FluidLinks *links, const FluidDomain *domain, OpeningLinks *candidates, Comm *comm) {
  *links = (FluidLinks){.directions = direction_count(domain->dimensions),
                        .padded_cells = (uint32_t)points_padded(domain->own_cells)};
  links->first_link_slot = links->padded_cells * (uint32_t)links->directions;
  links->sources = memory_allocate_aligned(((size_t)links->padded_cells + NEAR_AHEAD) *
                                               (size_t)links->directions * sizeof(uint32_t),
                                           MAX_LANES * sizeof(uint32_t));
  for (uint32_t slot = 0; slot < links->first_link_slot; slot++) links->sources[slot] = slot;
  Linker *linker = NEW(Linker, 1);
  *linker = (Linker){links, domain, candidates, .boundary = {.model = domain->model}};
  for (size_t row = 0; row < domain->own.count; row++)
    if (domain->own.items[row]->cells > 0) link_tile(linker, domain->own.items[row]);
  // For a unit of a wall's area, the weights of the links that cross it add up to about a sixth.
  links->wall_area = (double)comm_total(comm, linker->wall_weight) / 6;
  links->volume = (double)domain->cells + (double)(int64_t)comm_total(comm, (uint64_t)linker->overhang) *
                                              share_quantum / domain->dimensions;
  boundary_free(&linker->boundary);
  free(linker);
  links->first_copy_slot = links->first_link_slot + (uint32_t)points_padded(links->cut.count);
  links->slots = links->first_copy_slot + (uint32_t)links->copies.wanted.count;
  for (uint32_t slot = 0; slot < links->first_link_slot; slot++)
    if (links->sources[slot] & COPY_MARK) links->sources[slot] += links->first_copy_slot - COPY_MARK;
  remote_plan(&links->copies, comm);
}

void links_free(FluidLinks *links) {
  free(links->sources);
  free(links->cut.items);
  remote_free(&links->copies);
}
