// How obstacles cut one cell. Its open space falls into fragments, each of which is connected: one for most
// cells, two where a thin wall passes through. Around a pore the cell is first halved into smaller boxes, the
// leaves, so that the pore's resistance is resolved. Two places are only ever joined by a segment that is
// clear, so nothing leaks. No call is collective, and each gives the same bits on any rank.
#pragma once

#include "base/memory.h"
#include "lattice/obstacles.h"

#define NO_FRAGMENT UINT32_MAX
enum { FRAGMENT_BITS = 16 }; // hold the number of a fragment in its cell

typedef struct {
  double volume; // as a share of the cell's; above 0
  Vec centre;    // of its leaf, where its value is taken to lie. It may be in a wall
  Vec inside;    // a point of it, near its centroid
} CellFragment;

// A point of the open space, which stands for some volume around it.
typedef struct {
  Vec at;
  double volume;
  uint32_t fragment;
} CutSample;

typedef struct {
  Bounds box;
  uint32_t first_sample, sample_count;
  double finest; // the width of the finest detail that was seen near it
  bool is_whole; // no surface is near; it has one sample if it is open
} CutLeaf;

// All zeros is ready for use, and its memory is used again.
typedef struct {
  Bounds box;
  LIST(CellFragment) fragments; // the largest first; none if it is solid
  LIST(CutLeaf) leaves;
  LIST(CutSample) samples;
} CutCell;

// In two dimensions the box's low and high z are equal.
void cut_cell(CutCell *cell, const Obstacles *obstacles, Bounds box);
void cut_cell_free(CutCell *cell);
// Whether it is all open or all solid, with no surface near.
static inline bool cut_cell_is_whole(const CutCell *cell) {
  return cell->leaves.count == 1 && cell->leaves.items->is_whole;
}
// The fragment to which a clear segment leads from a point in or near the cell, or NO_FRAGMENT.
uint32_t cut_cell_locate(const CutCell *cell, const Obstacles *obstacles, Vec point);
// Likewise, among those of one leaf.
uint32_t cut_leaf_locate(const CutCell *cell, const CutLeaf *leaf, const Obstacles *obstacles, Vec point);
// A surface that is nearer than this to one of its faces counts as lying on it.
double cut_cell_margin(const CutCell *cell);

// Where two fragments meet. Diffusion passes in proportion to aperture / distance.
typedef struct {
  uint32_t lower, upper; // along the axis; NO_FRAGMENT beyond a face of the space
  int axis;
  double aperture; // the open area, as a share of a cell's face
  double distance; // between the fragments' centres, or from one to the space's face, as a share of a cell
  Vec centroid;    // of the open area
} CutFace;

typedef LIST(CutFace) CutFaces;

// Appends the faces between a cell and the next along an axis, one for each pair of fragments. At a face of
// the space one of the two is NULL. Across a periodic seam their boxes need not touch.
void cut_cell_add_faces(const CutCell *lower, const CutCell *upper, int axis, const Obstacles *obstacles,
                        CutFaces *faces);
// Appends those between the leaves of one cell.
void cut_cell_add_inner_faces(const CutCell *cell, const Obstacles *obstacles, CutFaces *faces);

// A small piece of the surface that bounds a fragment, as it is seen along one axis. Each part of the surface
// is seen along every axis, so a velocity u carries the sum of u[axis] * aperture out through it, in units of
// a cell's faces.
typedef struct {
  uint32_t fragment;
  int axis;
  double aperture;    // its projection, as a share of a cell's face; negative if it bounds from below
  Vec point, outward; // the second is the surface's unit normal, away from the fragment
} WallElement;

typedef LIST(WallElement) WallElements;

void cut_cell_add_walls(const CutCell *cell, const Obstacles *obstacles, WallElements *elements);
