// Remembers how cells were cut, for a lattice that is made again when it grows or when an obstacle changes.
// The cells must lie on one grid, from 0 on, and their boxes must have the same bits each time. Nothing here
// is collective.
#pragma once

#include "base/map.h"
#include "lattice/cut_cell.h"

// The cut of a cell depends on no obstacle that is more cells away than this.
enum { CUT_REACH = 10 };

// All zeros is an empty one.
typedef struct CutCache {
  LIST(struct CachedCut *) entries;
  Map by_cell;
} CutCache;

// The cache may be used again.
void cut_cache_clear(CutCache *cache);
// Forgets the cells that reach into the bounds.
void cut_cache_forget(CutCache *cache, Bounds bounds);
// The obstacles must have a cache, to which the result belongs.
const CutCell *cut_cache_find(const Obstacles *obstacles, Bounds box);

// As the calls of cut_cell.h, but through the obstacles' cache if they have one.
void cut_cache_cut(CutCell *cell, const Obstacles *obstacles, Bounds box);
void cut_cache_add_faces(const CutCell *lower, const CutCell *upper, int axis, const Obstacles *obstacles,
                         CutFaces *faces);
void cut_cache_add_inner_faces(const CutCell *cell, const Obstacles *obstacles, CutFaces *faces);
