// The equations of a cut grid, as the finest level of the multigrid solver.
#pragma once

#include "lattice/cut_grid.h"
#include "lattice/level.h"

// A face between a node and a fragment that is held.
typedef struct {
  uint32_t node, held; // the second is an index of the grid's
  double conductance;
} HeldFace;

// How the nodes, which are the fragments that are not held, relate to the grid.
typedef struct {
  uint32_t *index; // by node: in the grid's arrays
  LIST(HeldFace) held_faces;
} GridNodes;

// Collective. The arguments are as for multigrid_create().
void finest_level_init(Level *level, GridNodes *nodes, const KeyLayout *layout, CutGrid *grid, Vec coupling,
                       const double *is_held, Comm *comm);
void grid_nodes_free(GridNodes *nodes);
