// The edges of flat polygons, in a grid. Every edge has its free side, the inside of the polygon, on its
// left.
#pragma once

#include "base/memory.h"
#include "geometry/bounds.h"

enum { NO_OWNER = -1 };

typedef struct {
  double x, y;
} Flat;

typedef struct {
  Flat from, to;
  Flat before; // the corner that comes before `from`
  int owner;   // the obstacle that it bounds, or NO_OWNER
} FlatEdge;

typedef LIST(FlatEdge) FlatEdges;

typedef struct {
  FlatEdges edges;
  Bounds bounds;
  double area, margin;
  // A cell lists the edges that come within the margin of it.
  Flat low;
  double spacing, per_spacing;
  int counts[2];
  uint32_t *first, *listed;
  bool *inside; // by cell: whether the middle of its left side is
} Outline;

// Which obstacles count. Edges without an owner always do.
typedef struct {
  const bool *blocks; // by owner; NULL for none
  int except;
} Barriers;

#define NO_OBSTACLES ((Barriers){NULL, NO_OWNER})

// Takes over the edges, of which there must be some. With a margin of 0, it chooses one.
Outline outline_create(FlatEdges edges, double margin);
void outline_free(Outline *outline);

// These three ignore obstacles.
bool outline_contains(const Outline *outline, Flat point);
// Negative inside. At `limit` or farther, the size is just the limit. Nearer, `nearest` is set unless NULL.
double outline_distance(const Outline *outline, Flat point, double limit, Flat *nearest);
// Between 0 and the distance, without a search.
double outline_estimate(const Outline *outline, Flat point);

// Whether the way leaves the free side of no edge, and passes no corner nearer than `berth`, which is at most
// the margin. It starts within the bounds.
bool outline_is_clear(const Outline *outline, Barriers barriers, Flat from, Flat to, double berth);
// How often it leaves the free side.
int outline_count_walls(const Outline *outline, Barriers barriers, Flat from, Flat to);

typedef struct {
  const uint32_t *next, *end;
} EdgeRun;

// All the edges within the margin of the point, and some more.
EdgeRun outline_near(const Outline *outline, Flat point);

// True only if no edge is within the distance, or else within the margin. It errs towards false.
bool outline_is_far(const Outline *outline, Flat point, double distance);

typedef struct {
  int first[2], last[2];
} CellRange;

CellRange outline_cells(const Outline *outline, Bounds bounds);
// What one row of those cells lists. An edge may come more than once.
EdgeRun outline_row(const Outline *outline, CellRange cells, int y);

static inline Flat flat_of(Vec point) {
  return (Flat){point.x, point.y};
}
static inline Flat flat_sub(Flat a, Flat b) {
  return (Flat){a.x - b.x, a.y - b.y};
}
static inline Flat flat_add_scaled(Flat a, Flat b, double factor) {
  return (Flat){a.x + b.x * factor, a.y + b.y * factor};
}
static inline double flat_dot(Flat a, Flat b) {
  return a.x * b.x + a.y * b.y;
}
// Positive if `b` points to the left of `a`.
static inline double flat_cross(Flat a, Flat b) {
  return a.x * b.y - a.y * b.x;
}
static inline Flat flat_left(Flat a) {
  return (Flat){-a.y, a.x};
}
static inline double flat_length(Flat a) {
  return sqrt(flat_dot(a, a));
}
static inline double flat_distance(Flat a, Flat b) {
  return flat_length(flat_sub(a, b));
}
// The zero vector stays zero.
static inline Flat flat_unit(Flat a) {
  double length = flat_length(a);
  return length > 0 ? (Flat){a.x / length, a.y / length} : a;
}

static inline Flat edge_nearest(const FlatEdge *edge, Flat point) {
  Flat along = flat_sub(edge->to, edge->from);
  double share = flat_dot(flat_sub(point, edge->from), along) / flat_dot(along, along);
  return flat_add_scaled(edge->from, along, greater_of(0, lesser_of(share, 1)));
}
static inline bool edge_faces(const FlatEdge *edge, Flat point) {
  return flat_cross(flat_sub(edge->to, edge->from), flat_sub(point, edge->from)) >= 0;
}
// Whether a way passes through it, from its free side.
static inline bool edge_is_left(const FlatEdge *edge, Flat from, Flat way) {
  Flat first = flat_sub(edge->from, from), second = flat_sub(edge->to, from);
  double before = flat_cross(first, second);
  double to_first = flat_cross(way, first), to_second = flat_cross(way, second),
         whole = flat_cross(way, flat_sub(second, first));
  return (to_first <= 0) & (to_second > 0) & (before >= 0) & (before < whole);
}
static inline bool edge_bars(const FlatEdge *edge, Barriers barriers) {
  return edge->owner == NO_OWNER ||
         (barriers.blocks && barriers.blocks[edge->owner] && edge->owner != barriers.except);
}
