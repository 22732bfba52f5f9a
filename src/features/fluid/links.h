// Where each population comes from in a step: a cell beside its own, or a link that the boundary cuts.
#pragma once

#include "features/fluid/boundary.h"
#include "features/fluid/domain.h"
#include "features/fluid/remote_values.h"
#include "features/fluid/velocity_set.h"

typedef struct {
  uint32_t cell;
  float share;             // of the link that lies in the fluid
  uint16_t loaded, halved; // a bit for each of the model's loaded regions that it ends on, and on the edge of
  uint8_t direction;       // out of the fluid
  int8_t box_face;         // or NO_BOX_FACE

} CutLink;

// A cut link that ends in an opening's region. It may yet belong to a wall beside the opening.
typedef struct {
  uint64_t key; // its cell's
  FluidCell cell;
  int direction, rank, opening;
  int face; // the opening's, or NO_INDEX
  uint32_t link;
  BoundaryHit hit;
} OpeningLink;

typedef LIST(OpeningLink) OpeningLinks;

// An array of populations has those of the rank's cells, then one for each cut link, and then copies of other
// ranks'.
typedef struct {
  int directions;
  uint32_t padded_cells, first_link_slot, first_copy_slot, slots;
  uint32_t *sources; // for each slot of a cell, the slot that streams into it
  LIST(CutLink) cut; // by cell
  RemoteValues copies;
  double wall_area, volume; // of the whole fluid, in cells
} FluidLinks;

// Collective. Adds this rank's links that may belong to openings to `candidates`.
void links_init(FluidLinks *links, const FluidDomain *domain, OpeningLinks *candidates, Comm *comm);
void links_free(FluidLinks *links);

static inline bool links_slot_is_cut(const FluidLinks *links, uint32_t slot) {
  return slot >= links->first_link_slot && slot < links->first_copy_slot;
}

// Whether a point of the boundary is in the region, or on its surface.
bool links_region_holds(const FluidDomain *domain, int region, Vec point);
// Where the way from a cell of fluid to a solid one leaves the fluid.
BoundaryHit links_find_hit(FluidBoundary *boundary, const FluidDomain *domain, FluidCell cell,
                           const int step[3]);
