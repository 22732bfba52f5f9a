// Answers for a floor's outline what the cutting of cells asks.
#include "world/floor_obstacles.h"

// In metres.
static const double touching = 1e-7;

static double distance_to_edges(void *context, Vec point, double limit, Vec *towards) {
  const FloorFrame *frame = context;
  const Outline *outline = frame->outline;
  Vec2 at = floor_frame_to_plan(frame, point), way = {0};
  double reach = limit * frame->unit, least = reach * reach;
  CellRange cells = outline_cells(
      outline, (Bounds){vec(at.x - reach, at.y - reach, 0), vec(at.x + reach, at.y + reach, 0)});
  const Edge2 *nearest = NULL;
  for (int y = cells.first[1]; y <= cells.last[1]; y++)
    for (EdgeRun run = outline_row(outline, cells, y); run.next < run.end; run.next++) {
      const Edge2 *edge = &outline->edges.items[*run.next];
      if (edge_box_gap(edge, at) >= reach || !edge_bars(edge, frame->barriers)) continue;
      Vec2 offset = vec2_sub(edge_nearest(edge, at), at);
      if (!(vec2_dot(offset, offset) < least)) continue;
      least = vec2_dot(offset, offset);
      nearest = edge;
      way = offset;
    }
  if (!nearest) return limit;
  // On the edge, the way to it is only rounding.
  way = vec2_unit(least > 1e-18 * reach * reach ? way : vec2_left(vec2_sub(nearest->from, nearest->to)));
  if (towards) *towards = vec(way.x, way.y, 0);
  return sqrt(least) / frame->unit;
}

// The first of its edges to the east of the point, which is before `last_x`, tells the side that the point is
// on.
static bool obstacle_contains(const Outline *outline, int owner, Vec2 point, double last_x) {
  int y = outline_cell_along(outline, 1, point.y), last = outline_cell_along(outline, 0, last_x);
  double nearest = INFINITY, least_slant = 0;
  bool is_inside = false;
  for (int x = outline_cell_along(outline, 0, point.x);
       x <= last && nearest > outline->low.x + x * outline->spacing; x++)
    for (EdgeRun run = outline_in_cell(outline, outline_cell_index(outline, x, y)); run.next < run.end;
         run.next++) {
      const Edge2 *edge = &outline->edges.items[*run.next];
      if (edge->owner != owner || (edge->from.y > point.y) == (edge->to.y > point.y)) continue;
      Vec2 along = vec2_sub(edge->to, edge->from);
      Vec2 low = along.y > 0 ? edge->from : edge->to;
      double slant = along.x / along.y, crossing = low.x + (point.y - low.y) * slant;
      // At a corner, the edge that is first just above it counts.
      if (crossing <= point.x || crossing > nearest || (crossing == nearest && slant >= least_slant))
        continue;
      least_slant = slant;
      is_inside = along.y < 0;
      nearest = crossing;
    }
  return is_inside;
}

static bool is_open(void *context, Vec point) {
  const FloorFrame *frame = context;
  const Building *building = frame->building;
  Vec2 at = floor_frame_to_plan(frame, point);
  if (!outline_contains(frame->outline, at)) return false;
  for (BoundsRun run = bounds_grid_near(&building->obstacle_grid, at); run.next < run.end; run.next++) {
    const Bounds *reach = &building->obstacle_reach[*run.next];
    if (at.x > reach->low.x && at.x < reach->high.x && at.y > reach->low.y && at.y < reach->high.y &&
        frame->barriers.blocks[*run.next] && building->obstacles.items[*run.next].floor == frame->floor &&
        obstacle_contains(frame->outline, (int)*run.next, at, reach->high.x))
      return false;
  }
  return true;
}

// Both ways are tried, since an end that lies on an edge stops only one.
static bool is_clear(void *context, Vec from, Vec to) {
  const FloorFrame *frame = context;
  Vec2 start = floor_frame_to_plan(frame, from), end = floor_frame_to_plan(frame, to);
  return outline_is_clear(frame->outline, frame->barriers, start, end, 0) && is_open(context, from) &&
         outline_is_clear(frame->outline, frame->barriers, end, start, 0);
}

static void add_cuts(void *context, Vec from, Vec way, Cuts *cuts) {
  const FloorFrame *frame = context;
  outline_add_cuts(frame->outline, floor_frame_to_plan(frame, from),
                   (Vec2){way.x * frame->unit, way.y * frame->unit}, cuts);
}

// Between two edges that face each other, unless they meet.
static double gap_between(const Edge2 *first, const Edge2 *second) {
  double gap = INFINITY;
  if (vec2_dot(vec2_sub(first->to, first->from), vec2_sub(second->to, second->from)) >= 0) return gap;
  for (int end = 0; end < 2; end++) {
    Vec2 corner = end ? first->to : first->from, nearest = edge_nearest(second, corner);
    double distance = vec2_distance(corner, nearest);
    if (distance < touching) return INFINITY;
    if (edge_faces(second, corner) && edge_faces(first, nearest)) gap = lesser_of(distance, gap);
  }
  return gap;
}

static double narrowest_gap(void *context, Vec point, double reach) {
  const FloorFrame *frame = context;
  const Edge2 *edges = frame->outline->edges.items;
  FacetList near = {0};
  outline_list_near(frame->outline, floor_frame_to_plan(frame, point), reach * frame->unit, &near);
  size_t count = 0;
  for (size_t i = 0; i < near.count; i++)
    if (edge_bars(&edges[near.items[i]], frame->barriers)) near.items[count++] = near.items[i];
  double gap = INFINITY;
  for (size_t i = 0; i < count; i++)
    for (size_t k = 0; k < count; k++)
      gap = lesser_of(gap_between(&edges[near.items[i]], &edges[near.items[k]]), gap);
  free(near.items);
  return gap / frame->unit;
}

Obstacles floor_obstacles(FloorFrame *frame) {
  return (Obstacles){.context = frame,
                     .dimensions = 2,
                     .distance = distance_to_edges,
                     .is_open = is_open,
                     .is_clear = is_clear,
                     .add_cuts = add_cuts,
                     .finest_width = narrowest_gap};
}
