// Casts shadows over the cells of an outline, a quarter of the compass and a column of cells at a time.
// Waypoints cast narrow shadows too, as in Clarkson's graph of cones (1987). Otherwise each corner of a long
// street would be linked to all the others.
#include "geometry/visibility.h"

#include <string.h>

// A full list makes a sweep visit more, never less. Waypoints cast no shadow in the nearest columns.
enum { MAX_GAPS = 128, MAX_RELAYS = 256, EXACT_COLUMNS = 8 };

// In radians, half the angle of a waypoint's shadow. It starts at twice the waypoint's distance, so a way by
// the waypoint is longer by at most half the square of this. Such a way turns by up to twice the angle, and
// perhaps away from the corner, which the second allows for.
#define CONE (1.0 / 16)
static const double turning_tolerance = 3 * CONE;
// In metres. Waypoints stand off their corners, so a short way may miss the tangent by this much.
static const double turning_slack = 1.5;

// A range of slopes that nothing has hidden so far.
typedef struct {
  double low, high;
} SlopeGap;

typedef struct {
  SlopeGap items[MAX_GAPS]; // in order
  int count, room;
} SlopeGaps;

// A waypoint that is to cast a shadow from some depth on.
typedef struct {
  Vec2 at;
  double depth, slope;
} Relay;

// In a quadrant's frame, x is the depth and y points to the left.
typedef struct {
  Visibility *view;
  const Outline *outline;
  Vec2 forward;
  int axis;
  double near, far; // the depths of the present column
  SlopeGaps gaps;
  Relay relays[MAX_RELAYS]; // a ring
  size_t first_relay, end_relay;
} Quadrant;

static Vec2 turned(const Quadrant *quadrant, Vec2 way) {
  return (Vec2){vec2_dot(quadrant->forward, way), vec2_cross(quadrant->forward, way)};
}

static Vec2 in_frame(const Quadrant *quadrant, Vec2 point) {
  return turned(quadrant, vec2_sub(point, quadrant->view->from));
}

// The first gap, from `first` on, that does not lie below the slope.
static int first_reaching(const SlopeGaps *gaps, int first, double slope) {
  while (first < gaps->count && gaps->items[first].high < slope) first++;
  return first;
}

static bool gaps_meet(const SlopeGaps *gaps, double low, double high) {
  int first = first_reaching(gaps, 0, low);
  return first < gaps->count && gaps->items[first].low <= high;
}

// Leaves the gaps before `first` alone.
static void gaps_hide(SlopeGaps *gaps, int first, double low, double high) {
  int end = first = first_reaching(gaps, first, low), kept = 0;
  while (end < gaps->count && gaps->items[end].low <= high) end++;
  if (end == first || !(low < high)) return;
  SlopeGap left[2];
  if (gaps->items[first].low < low) left[kept++] = (SlopeGap){gaps->items[first].low, low};
  if (gaps->items[end - 1].high > high) left[kept++] = (SlopeGap){high, gaps->items[end - 1].high};
  if (gaps->count + kept - (end - first) > gaps->room) return;
  if (first + kept != end && end < gaps->count)
    memmove(gaps->items + first + kept, gaps->items + end, (size_t)(gaps->count - end) * sizeof(SlopeGap));
  for (int i = 0; i < kept; i++) gaps->items[first + i] = left[i];
  gaps->count += kept - (end - first);
}

// The slope that passes an end of an edge by the margin, on the side that the sign gives. Only the part of
// the edge that is within the columns so far counts.
static double slope_past(const Quadrant *quadrant, Vec2 end, Vec2 other, double sign) {
  double margin = quadrant->view->margin, far = quadrant->far;
  if (end.x > far) return (other.y + (far - other.x) / (end.x - other.x) * (end.y - other.y)) / far;
  return end.x > 0 ? (end.y + (end.x > margin ? sign * margin : 0)) / end.x : sign * INFINITY;
}

// What is left of the gap is in the list from `first` on.
static void cast_edges(Quadrant *quadrant, size_t cell, SlopeGap gap, int first) {
  double margin = quadrant->view->margin;
  for (EdgeRun run = outline_in_cell(quadrant->outline, cell); run.next < run.end; run.next++) {
    const Edge2 *edge = &quadrant->outline->edges.items[*run.next];
    Vec2 from = in_frame(quadrant, edge->from), to = in_frame(quadrant, edge->to);
    // One branch for all the tests, which most edges fail: it faces the start, meets the column, and meets
    // the gap.
    double faces = vec2_cross(from, to),
           in_column =
               lesser_of(greater_of(from.x, to.x) - quadrant->near, quadrant->far - lesser_of(from.x, to.x)),
           in_gap = margin + lesser_of(greater_of(from.y - gap.low * from.x, to.y - gap.low * to.x),
                                       greater_of(gap.high * from.x - from.y, gap.high * to.x - to.y));
    if (lesser_of(faces, lesser_of(in_column, in_gap)) > 0 &&
        edge_bars(edge, quadrant->view->passages->barriers))
      gaps_hide(&quadrant->gaps, first, slope_past(quadrant, from, to, -1),
                slope_past(quadrant, to, from, 1));
  }
}

// How far a way is from turning round the waypoint's corner, in metres to the side.
static double off_tangent(const Waypoint *point, Vec2 way, double distance) {
  return fabs(vec2_dot(way, point->outward)) - point->spread * distance;
}

static void visit_waypoints(Quadrant *quadrant, size_t cell, SlopeGap gap) {
  Visibility *view = quadrant->view;
  const Waypoints *waypoints = view->passages->waypoints;
  for (WaypointRun run = waypoints_in_cell(waypoints, view->floor, cell); run.next < run.end; run.next++) {
    const Waypoint *point = &waypoints->points.items[*run.next];
    Vec2 way = vec2_sub(point->at, view->from), seen = turned(quadrant, way);
    if (lesser_of(seen.y - gap.low * seen.x, gap.high * seen.x - seen.y) < 0) continue;
    double distance = vec2_length(way), off = off_tangent(point, way, distance),
           worse = view->turning ? greater_of(off, off_tangent(view->turning, way, distance)) : off;
    if (worse > turning_slack + turning_tolerance * distance || !(seen.x > 0) ||
        !view->passages->point_is_open[*run.next])
      continue;
    view->visit(view, *run.next, distance);
    if (point->twin < 0 && off < CONE / 2 * distance &&
        quadrant->end_relay - quadrant->first_relay < MAX_RELAYS)
      quadrant->relays[quadrant->end_relay++ % MAX_RELAYS] = (Relay){point->at, 2 * seen.x, seen.y / seen.x};
  }
}

static void cast_relays(Quadrant *quadrant) {
  const Visibility *view = quadrant->view;
  for (; quadrant->first_relay < quadrant->end_relay; quadrant->first_relay++) {
    const Relay *relay = &quadrant->relays[quadrant->first_relay % MAX_RELAYS];
    double low = relay->slope - CONE, high = relay->slope + CONE;
    if (relay->depth > quadrant->far) return;
    if (gaps_meet(&quadrant->gaps, low, high) &&
        outline_is_clear(quadrant->outline, view->passages->barriers, view->from, relay->at, view->margin))
      gaps_hide(&quadrant->gaps, 0, low, high);
  }
}

// Hides the directions in which no way that turns at the start goes on beyond the present column.
static void hide_off_tangent(Quadrant *quadrant) {
  const Waypoint *point = quadrant->view->turning;
  double cosine = point->spread + turning_tolerance + turning_slack / quadrant->far;
  for (int side = -1; side <= 1 && cosine < 1; side += 2) {
    Vec2 middle = vec2_add_scaled((Vec2){0}, turned(quadrant, point->outward), side * cosine),
         across = vec2_add_scaled((Vec2){0}, vec2_left(middle), sqrt(1 - cosine * cosine) / cosine),
         from = vec2_sub(middle, across), to = vec2_add_scaled(middle, across, 1);
    if (from.x > 0 || to.x > 0)
      gaps_hide(&quadrant->gaps, 0, from.x > 0 ? from.y / from.x : -INFINITY,
                to.x > 0 ? to.y / to.x : INFINITY);
  }
}

// Drops the gaps through which even the straightest way to a disc round the goal is too long.
static void hide_detours(Quadrant *quadrant) {
  const Visibility *view = quadrant->view;
  Vec2 goal = in_frame(quadrant, vec2_of(bounds_centre(view->goal)));
  double far = quadrant->far, limit = view->limit + bounds_diagonal(view->goal) / 2,
         best = goal.y / (far + fabs(goal.x - far));
  SlopeGaps *gaps = &quadrant->gaps;
  int kept = 0;
  for (int i = 0; i < gaps->count; i++) {
    Vec2 through = {far, far * greater_of(gaps->items[i].low, lesser_of(best, gaps->items[i].high))};
    gaps->items[kept] = gaps->items[i];
    kept += vec2_length(through) + vec2_distance(through, goal) < limit;
  }
  gaps->count = kept;
}

// With the cells around it, which list edges from a little farther and which a traced line may stray into.
static void note_searched(CellRange *searched, int axis, int first, int last) {
  if (first - 1 < searched->first[axis]) searched->first[axis] = first - 1;
  if (last + 1 > searched->last[axis]) searched->last[axis] = last + 1;
}

// Adds what the column leaves of the gap to the list.
static void sweep_gap(Quadrant *quadrant, int column, SlopeGap gap) {
  const Outline *outline = quadrant->outline;
  Visibility *view = quadrant->view;
  int axis = quadrant->axis, first = quadrant->gaps.count;
  double start = axis ? view->from.x : view->from.y, leftward = quadrant->forward.x - quadrant->forward.y,
         right = leftward * lesser_of(gap.low * quadrant->near, gap.low * quadrant->far),
         left = leftward * greater_of(gap.high * quadrant->near, gap.high * quadrant->far);
  int first_row = outline_cell_along(outline, !axis, start + lesser_of(left, right)),
      last_row = outline_cell_along(outline, !axis, start + greater_of(left, right));
  quadrant->gaps.items[quadrant->gaps.count++] = gap;
  for (int row = first_row; row <= last_row; row++) {
    size_t cell = axis ? outline_cell_index(outline, row, column) : outline_cell_index(outline, column, row);
    visit_waypoints(quadrant, cell, gap);
    cast_edges(quadrant, cell, gap, first);
  }
  note_searched(&view->searched, !axis, first_row, last_row);
}

static void sweep_column(Quadrant *quadrant, int column) {
  SlopeGap entering[MAX_GAPS];
  int count = quadrant->gaps.count;
  memcpy(entering, quadrant->gaps.items, (size_t)count * sizeof *entering);
  quadrant->gaps.count = 0;
  for (int i = 0; i < count; i++) {
    quadrant->gaps.room = MAX_GAPS - (count - 1 - i);
    sweep_gap(quadrant, column, entering[i]);
  }
  note_searched(&quadrant->view->searched, quadrant->axis, column, column);
}

static void sweep_quadrant(Visibility *view, Vec2 forward) {
  const Outline *outline = passages_outline(view->passages, view->floor);
  int axis = forward.x == 0, step = (int)(forward.x + forward.y);
  double start = axis ? view->from.y : view->from.x, low = axis ? outline->low.y : outline->low.x;
  Quadrant quadrant; // its lists are too long to clear
  quadrant.view = view;
  quadrant.outline = outline;
  quadrant.forward = forward;
  quadrant.axis = axis;
  quadrant.far = 0;
  quadrant.gaps.items[0] = (SlopeGap){-1, 1};
  quadrant.gaps.count = 1;
  quadrant.first_relay = quadrant.end_relay = 0;
  for (int column = outline_cell_along(outline, axis, start), swept = 1;
       quadrant.gaps.count > 0 && column >= 0 && column < outline->counts[axis]; column += step, swept++) {
    quadrant.near = quadrant.far;
    quadrant.far = greater_of(step * (low + (column + (step > 0)) * outline->spacing - start), 1e-9);
    sweep_column(&quadrant, column);
    if (view->turning && (swept & (swept - 1)) == 0) hide_off_tangent(&quadrant);
    if (isfinite(view->limit)) hide_detours(&quadrant);
    if (swept >= EXACT_COLUMNS) cast_relays(&quadrant);
  }
}

// The quadrant of the goal comes first, since a short way rules out most of the others.
void visibility_sweep(Visibility *view) {
  Vec2 way = vec2_sub(vec2_of(bounds_centre(view->goal)), view->from),
       forward = fabs(way.x) > fabs(way.y) ? (Vec2){copysign(1, way.x), 0} : (Vec2){0, copysign(1, way.y)};
  double side = copysign(1, vec2_cross(forward, way));
  Vec2 aside = {-side * forward.y, side * forward.x};
  view->searched = (CellRange){{INT32_MAX, INT32_MAX}, {-1, -1}};
  sweep_quadrant(view, forward);
  sweep_quadrant(view, aside);
  sweep_quadrant(view, vec2_sub((Vec2){0}, aside));
  sweep_quadrant(view, vec2_sub((Vec2){0}, forward));
}
