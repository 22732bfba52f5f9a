// What stands in the way of a substance: solids, and sheets that have no thickness. Each answer must depend
// on its arguments alone. Along a periodic axis, points may lie a little beyond the space.
#pragma once

#include "geometry/bounds.h"

typedef struct {
  void *context;
  int dimensions; // in two, every z is that of the cell that is asked about
  // To the nearest surface, from either side; it may be less, and never negative. Below `limit`, `towards`
  // (which may be NULL) gets the unit direction to that surface.
  double (*distance)(void *context, Vec point, double limit, Vec *towards);
  bool (*is_open)(void *context, Vec point);
  // Whether a segment starts in the open and meets no obstacle, however thin.
  bool (*is_clear)(void *context, Vec from, Vec to);
  // Appends, in any order, the shares of the way at which a segment meets a surface, or passes the rim of a
  // hole in a sheet. More do no harm.
  void (*add_cuts)(void *context, Vec from, Vec way, Cuts *cuts);
  // May be NULL. The width of the finest shape whose surface is within `reach`, or INFINITY: a hint of how
  // closely to look for pores.
  double (*finest_width)(void *context, Vec point, double reach);
  struct CutCache *cache; // or NULL; see lattice/cut_cache.h
} Obstacles;
