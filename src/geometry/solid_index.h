// Finds which of many solids are near a point. It is an octree, or a quadtree in the plane, in which each
// cell lists the solids nearest to it. A uniform table leads past the upper levels.
#pragma once

#include "geometry/region.h"

// A region, or all that lies outside it.
typedef struct {
  const Region *region;
  bool is_complement;
} IndexedSolid;

enum { NO_SOLID = -1, MAX_IRREGULAR_SOLIDS = 4 };

// A cell's list is in rising order of gaps. It ends with NO_SOLID, which stands for all the rest and has a
// positive gap.
typedef struct {
  float gap; // no point of the cell is nearer to the solid; negative if one may be within it
  int solid;
} NearSolid;

typedef struct {
  uint32_t list, parent, children; // the first of each; 0 for no children
  float margin;                    // the last gap in its list
} SolidCell;

// A ball or a half-space that holds the nearest solid of one of the table's cells. Lengths are in spacings,
// from the cell's centre.
typedef struct {
  float at[3];  // the ball's centre, or the outward normal
  float offset; // the radius; or, if negative, how far the centre is beyond the plane, less HULL_BIAS
} SolidHull;

enum { HULL_BIAS = 16 };

struct SolidIndex {
  LIST(IndexedSolid) solids;
  int dimensions;
  Bounds bounds;
  Vec period;
  LIST(SolidCell) cells;
  LIST(NearSolid) lists;
  // The table.
  int counts[3];
  double inverse_spacing;
  uint32_t *cell_of;
  SolidHull *hulls;
  float *other_gaps; // to all that is not in the hull, in spacings
  // If only a few solids have no hull, the table leaves them to their own vector loops.
  int irregular[MAX_IRREGULAR_SOLIDS], irregular_count;
};

// Borrows the regions. Along a periodic axis the bounds are those of the space, whatever is given. Time and
// memory are in proportion to the count.
SolidIndex *solid_index_create(const IndexedSolid *solids, size_t count, Bounds bounds);
// Accepts NULL.
void solid_index_free(SolidIndex *index);

// The list of the smallest cell at a point. For a point beyond the bounds, this and the gaps of a batch hold
// only if the solids lie within the bounds.
const NearSolid *solid_index_nearest(const SolidIndex *index, Vec point);
// No solid is nearer to each point of a batch than this, which is not positive where one may hold it. Limits
// are as for region_estimate_batch().
void solid_index_gaps(const SolidIndex *index, const Points *points, const double *limits, double *gaps);
// The part of that which the table gives.
KERNEL_DECLARE(void, solid_table_gaps, const SolidIndex *index, const Points *points, double *restrict gaps);

// Goes through the solids that may be within some reach of a point, which may be anywhere.
typedef struct {
  const NearSolid *next;
  double reach;
} SolidCursor;

SolidCursor solid_index_within(const SolidIndex *index, Vec point, double reach);
// NO_SOLID after the last.
static inline int solid_cursor_next(SolidCursor *cursor) {
  return cursor->next->gap <= cursor->reach ? cursor->next++->solid : NO_SOLID;
}
