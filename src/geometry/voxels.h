// A grid over a closed surface that makes the common queries quick. Each voxel knows on which side its centre
// lies, and has a slab that tells how far the surface is at least. One near the surface also lists every
// facet that is the nearest to any of its points, which includes all that pass through it.
#pragma once

#include "geometry/slab.h"
#include "geometry/tree.h"

typedef struct {
  Slab slab;
  bool is_clear;       // known to be wholly on one side
  bool is_inside;      // at the centre
  uint32_t list_start; // into `lists`; 0 for a voxel that leaves its queries to the tree
} VoxelRecord;

typedef struct {
  Vec low;
  double spacing, inverse_spacing;
  int counts[3];
  uint32_t *record_of;       // by voxel
  LIST(VoxelRecord) records; // voxels that know only their side and clearance share theirs
  LIST(uint32_t) lists;      // each a count and then that many facets
} Voxels;

// Where a point is in the grid.
typedef struct {
  int at[3];
  const VoxelRecord *record;
  Vec offset; // from the centre, in spacings
} Voxel;

// The solid's area and volume set the resolution, and how far from the surface lists are kept.
Voxels voxels_create(const Tree *tree, double area, double volume);
void voxels_free(Voxels *voxels);

// For a point in the voxel. `nearby` is the facet nearest to it if that is known, which saves time, or NULL.
bool voxels_contains(const Voxels *voxels, const Tree *tree, const Voxel *voxel, const Vec *point,
                     const Facet *nearby);
void voxels_find_nearest(const Voxels *voxels, const Tree *tree, const Voxel *voxel, const Vec *point,
                         Nearest *nearest);

static inline size_t voxels_index(const Voxels *voxels, int x, int y, int z) {
  return ((size_t)z * (size_t)voxels->counts[1] + (size_t)y) * (size_t)voxels->counts[0] + (size_t)x;
}

// False for a point beyond the grid, which is outside the surface.
static inline bool voxels_locate(const Voxels *voxels, const Vec *point, Voxel *voxel) {
  Vec position = vec_scale(vec_sub(*point, voxels->low), voxels->inverse_spacing);
  const int *counts = voxels->counts;
  if (!(position.x >= 0 && position.y >= 0 && position.z >= 0 && position.x < counts[0] &&
        position.y < counts[1] && position.z < counts[2]))
    return false;
  int x = (int)position.x, y = (int)position.y, z = (int)position.z;
  const VoxelRecord *record = &voxels->records.items[voxels->record_of[voxels_index(voxels, x, y, z)]];
  *voxel = (Voxel){{x, y, z}, record, vec_sub(position, vec(x + 0.5, y + 0.5, z + 0.5))};
  return true;
}

// Something between 0 and the signed distance of the point that was located.
static inline double voxels_estimate(const Voxels *voxels, const Voxel *voxel) {
  return slab_estimate(&voxel->record->slab, voxel->offset) * voxels->spacing;
}
