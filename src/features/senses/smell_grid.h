// A smell's grid, which exists only in rectangles around where there is some. Each of those is a lattice of
// its own that all ranks share, with the open fractions and the solver of substances. Lengths here are in
// cells, counted from SMELL_BLOCK cells before the space.
#pragma once

#include "lattice/cut_cache.h"
#include "lattice/multigrid.h"
#include "world/floor_obstacles.h"

// Rectangles consist of blocks, which are so many cells wide.
enum { SMELL_BLOCK = 16, SMELL_AXIS_BITS = 20 };

typedef struct {
  uint32_t floor, first[2], end[2];
} SmellArea;

typedef LIST(SmellArea) SmellAreas;

// It must not be moved.
typedef struct {
  FloorFrame frame;
  CutCache cache;
  Obstacles obstacles;
} SmellFloor;

typedef struct {
  SmellArea area;
  Box box;
  Lattice lattice;
  CutGrid grid;
  Multigrid *solver;
  double *levels, *amounts; // by fragment: per square metre, and that times the volume
  bool is_loaded;           // `levels` has the state
} SmellPatch;

// Start with smell_grid_init().
typedef struct {
  SmellFloor *floors;
  size_t floor_count;
  double coupling; // diffusion times the time between updates
  LIST(SmellPatch *) patches;
} SmellGrid;

typedef struct {
  uint32_t floor;
  Vec at;
} SmellPoint;

// `frame` is for any floor. `outlines` are by floor, or NULL for the building's own.
void smell_grid_init(SmellGrid *grid, FloorFrame frame, const Outline *outlines, double coupling);
void smell_grid_free(SmellGrid *grid);

// Adds the block that holds a cell and those around it, and merges the areas that then overlap.
void smell_grid_want(const SmellGrid *grid, SmellAreas *areas, uint32_t floor, uint32_t x, uint32_t y);
// Collective. Makes the patches those that all ranks' areas merge into. Takes over the list.
void smell_grid_cover(SmellGrid *grid, SmellAreas areas, Comm *comm);
// Every rank must call it when an obstacle has become solid or ceased to be. Drops the patches near it.
void smell_grid_change(SmellGrid *grid, int obstacle);

// NULL if there is none there.
SmellPatch *smell_grid_patch_at(const SmellGrid *grid, SmellPoint point);
// The rank that has the cell of a point in the patch.
int smell_patch_owner(const SmellPatch *patch, Vec point);
// On that rank: the fragment of the cell that has this number, or the one that holds the point; or
// NO_FRAGMENT.
uint32_t smell_patch_fragment(const SmellPatch *patch, Vec point, uint32_t number);
uint32_t smell_patch_locate(const SmellPatch *patch, Vec point);
