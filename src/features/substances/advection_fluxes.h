// The volume of fluid that crosses each face of a cut grid in a unit of time, as a share of a cell's volume.
#pragma once

#include "features/flows/medium.h"
#include "lattice/multigrid.h"

// Where fluid enters or leaves the grid.
typedef struct {
  uint32_t fragment;
  int face;      // of the space, as 2 * axis + side; or NO_INDEX
  int opening;   // of the computed fluid, or NO_INDEX
  double inflow; // negative where it leaves
} FluxPort;

// A piece of a face of the space, or of a wall that is an opening.
typedef struct {
  uint32_t fragment;
  int face, opening, axis;
  double aperture; // negative if it bounds from below
  Vec point;
} BoundaryElement;

typedef struct {
  LIST(double) at[3];
} PointList;

// The open faces across one axis that lie between fragments.
typedef struct {
  RowList plain, others; // the indices of `across`, and of `of_faces`
  PointList centroids;   // of both, in that order
} InnerFaces;

// Each flux is towards the upper side. Those of any one fragment are in the same order on any ranks.
typedef struct {
  CutGrid *grid;
  double *across[3]; // laid out as the grid's apertures, but 0 on the faces of the space
  double *of_faces;  // for each of the grid's other faces, likewise
  LIST(FluxPort) ports;
  LIST(BoundaryElement) boundary;
  // These two are made when first needed. A steady flow has no use for them afterwards.
  InnerFaces open[3];
  Multigrid *solver;
  uint64_t finds; // so far
} Fluxes;

// Borrows the grid. All fluxes start at 0.
void fluxes_init(Fluxes *fluxes, CutGrid *grid, const World *world);
void fluxes_free(Fluxes *fluxes);
// Collective. Those of the medium and the computed fluid, as they are now. A failure may be on one rank
// alone.
void fluxes_find(Fluxes *fluxes, Medium *medium, World *world, Error *error);
// Gives a grid without walls the fluxes of one that has walls, and the same cells.
void fluxes_merge_fragments(Fluxes *whole, const Fluxes *cut);
// Fills an array over the rank's fragments with what leaves each, less what enters if `is_net`.
void fluxes_sum_outflows(const Fluxes *fluxes, bool is_net, double *outflows);

// In advection_projection.c, for fluxes_find(). Collective. Corrects the fluxes by the gradient of a
// potential, so that each fragment's net outflow is its `target`. Unless `is_certain`, a chamber whose flow
// that would largely undo is left as it is. False if the solver fails.
bool fluxes_project(Fluxes *fluxes, const double *target, bool is_certain, Comm *comm);

static inline bool face_is_inner(const CutFace *face) {
  return face->lower != NO_FRAGMENT && face->upper != NO_FRAGMENT;
}
