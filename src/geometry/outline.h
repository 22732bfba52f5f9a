// The edges of flat polygons, in a grid. Every edge has its free side, the inside of the polygon, on its
// left.
#pragma once

#include "base/memory.h"
#include "base/vec2.h"
#include "geometry/bounds.h"

enum { NO_OWNER = -1 };
// A cell has so many patches along each side, and their clearances count in so many steps of the margin.
enum { OUTLINE_PATCHES = 4, CLEARANCE_STEPS = 15 };

typedef struct {
  Vec2 from, to;
  Vec2 before; // the corner that comes before `from`
  int owner;   // the obstacle that it bounds, or NO_OWNER
} Edge2;

typedef LIST(Edge2) Edges2;

typedef struct {
  Edges2 edges;
  Bounds bounds;
  double area, margin;
  // A cell lists the edges that come within the margin of it.
  Vec2 low;
  double spacing, per_spacing;
  int counts[2];
  uint32_t *first, *listed;
  // By cell, four bits for each patch: no edge is nearer to it. NULL unless the margin was given.
  uint64_t *clearances;
  bool *inside; // by cell: whether the middle of its left side is
} Outline;

// Which obstacles count. Edges without an owner always do.
typedef struct {
  const bool *blocks; // by owner; NULL for none
  int except;
} Barriers;

#define NO_OBSTACLES ((Barriers){NULL, NO_OWNER})

// Takes over the edges, of which there must be some. With a margin of 0, it chooses one, and cannot be asked
// what is near a point.
Outline outline_create(Edges2 edges, double margin);
void outline_free(Outline *outline);

// These three ignore obstacles.
bool outline_contains(const Outline *outline, Vec2 point);
// Negative inside. At `limit` or farther, the size is just the limit. Nearer, `nearest` is set unless NULL.
double outline_distance(const Outline *outline, Vec2 point, double limit, Vec2 *nearest);
// Between 0 and the distance, without a search.
double outline_estimate(const Outline *outline, Vec2 point);

// Whether the way leaves the free side of no edge, and passes no corner nearer than `margin`, which is at
// most the margin. It starts within the bounds.
bool outline_is_clear(const Outline *outline, Barriers barriers, Vec2 from, Vec2 to, double margin);
// Likewise for the edges near one point alone. That is quicker, and settles it if the way is not clear there.
bool outline_is_clear_at(const Outline *outline, Barriers barriers, Vec2 from, Vec2 to, double margin,
                         Vec2 point);
// How often it leaves the free side. It may stop counting once that is over `most`.
int outline_count_walls(const Outline *outline, Barriers barriers, Vec2 from, Vec2 to, int most);
// Adds the shares of the way, strictly between 0 and 1, at which a segment meets an edge. Some may come
// twice.
void outline_add_cuts(const Outline *outline, Vec2 from, Vec2 way, Cuts *cuts);
// Adds the edges within `reach` of the point, each once.
void outline_list_near(const Outline *outline, Vec2 point, double reach, FacetList *edges);

typedef struct {
  const uint32_t *next, *end;
} EdgeRun;

// True only if no edge is within the distance, or else within the margin. It errs towards false.
bool outline_is_far(const Outline *outline, Vec2 point, double distance);

typedef struct {
  int first[2], last[2];
} CellRange;

// The nearest cell, for a coordinate beyond the grid.
static inline int outline_cell_along(const Outline *outline, int axis, double coordinate) {
  double position = (coordinate - (axis ? outline->low.y : outline->low.x)) * outline->per_spacing;
  return (int)lesser_of(greater_of(position, 0), outline->counts[axis] - 1);
}
static inline size_t outline_cell_index(const Outline *outline, int x, int y) {
  return (size_t)y * (size_t)outline->counts[0] + (size_t)x;
}
static inline EdgeRun outline_in_cell(const Outline *outline, size_t cell) {
  return (EdgeRun){outline->listed + outline->first[cell], outline->listed + outline->first[cell + 1]};
}
// All the edges within the distance of the point, or else within the margin, and some more.
static inline EdgeRun outline_near(const Outline *outline, Vec2 point, double distance) {
  unsigned at[2];
  for (int axis = 0; axis < 2; axis++) {
    double position = (axis ? point.y - outline->low.y : point.x - outline->low.x) * outline->per_spacing;
    at[axis] = (unsigned)lesser_of(greater_of(position * OUTLINE_PATCHES, 0),
                                   outline->counts[axis] * (double)OUTLINE_PATCHES - 1);
  }
  size_t cell = outline_cell_index(outline, (int)(at[0] / OUTLINE_PATCHES), (int)(at[1] / OUTLINE_PATCHES));
  unsigned patch = at[1] % OUTLINE_PATCHES * OUTLINE_PATCHES + at[0] % OUTLINE_PATCHES;
  int steps = outline->clearances[cell] >> 4 * patch & 15;
  EdgeRun run = outline_in_cell(outline, cell);
  bool is_clear = steps * outline->margin >= CLEARANCE_STEPS * lesser_of(distance, outline->margin);
  return (EdgeRun){run.next, is_clear ? run.next : run.end};
}
static inline CellRange outline_cells(const Outline *outline, Bounds bounds) {
  return (CellRange){
      {outline_cell_along(outline, 0, bounds.low.x), outline_cell_along(outline, 1, bounds.low.y)},
      {outline_cell_along(outline, 0, bounds.high.x), outline_cell_along(outline, 1, bounds.high.y)}};
}
// What one row of those cells lists. An edge may come more than once.
static inline EdgeRun outline_row(const Outline *outline, CellRange cells, int y) {
  return (EdgeRun){outline_in_cell(outline, outline_cell_index(outline, cells.first[0], y)).next,
                   outline_in_cell(outline, outline_cell_index(outline, cells.last[0], y)).end};
}
static inline bool cell_range_holds(CellRange cells, int x, int y) {
  return x >= cells.first[0] && x <= cells.last[0] && y >= cells.first[1] && y <= cells.last[1];
}

static inline Vec2 edge_nearest(const Edge2 *edge, Vec2 point) {
  Vec2 along = vec2_sub(edge->to, edge->from);
  double share = vec2_dot(vec2_sub(point, edge->from), along) / vec2_dot(along, along);
  return vec2_add_scaled(edge->from, along, greater_of(0, lesser_of(share, 1)));
}
// How far the point is from the edge's bounding box, along the axis on which that is farther.
static inline double edge_box_gap(const Edge2 *edge, Vec2 point) {
  Vec2 from = vec2_sub(edge->from, point), to = vec2_sub(edge->to, point);
  return greater_of(greater_of(lesser_of(from.x, to.x), -greater_of(from.x, to.x)),
                    greater_of(lesser_of(from.y, to.y), -greater_of(from.y, to.y)));
}
static inline bool edge_faces(const Edge2 *edge, Vec2 point) {
  return vec2_cross(vec2_sub(edge->to, edge->from), vec2_sub(point, edge->from)) >= 0;
}
// Whether a way passes through it, from its free side.
static inline bool edge_is_left(const Edge2 *edge, Vec2 from, Vec2 way) {
  Vec2 first = vec2_sub(edge->from, from), second = vec2_sub(edge->to, from);
  double before = vec2_cross(first, second);
  double to_first = vec2_cross(way, first), to_second = vec2_cross(way, second),
         whole = vec2_cross(way, vec2_sub(second, first));
  return (to_first <= 0) & (to_second > 0) & (before >= 0) & (before < whole);
}
static inline bool edge_bars(const Edge2 *edge, Barriers barriers) {
  return edge->owner == NO_OWNER ||
         (barriers.blocks && barriers.blocks[edge->owner] && edge->owner != barriers.except);
}
