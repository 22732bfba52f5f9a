// Distances to the edges of polygons, and crossings of them.
#include "geometry/outline.h"

enum { CELLS_PER_EDGE = 4, SPARE_CELLS = 256 };

static EdgeRun run_of(const Outline *outline, int x, int y) {
  return outline_in_cell(outline, outline_cell_index(outline, x, y));
}

bool outline_is_far(const Outline *outline, Vec2 point, double distance) {
  bool is_far = true;
  for (EdgeRun run = outline_near(outline, point, distance); run.next < run.end; run.next++)
    is_far &= edge_box_gap(&outline->edges.items[*run.next], point) > distance;
  return is_far;
}

static Vec2 cell_centre(const Outline *outline, int x, int y) {
  return vec2_add_scaled(outline->low, (Vec2){x + 0.5, y + 0.5}, outline->spacing);
}

// Counts the edge in its cells or, once there is a list, enters it. `first` is one place late meanwhile.
static void enter_edge(Outline *outline, uint32_t index) {
  const Edge2 *edge = &outline->edges.items[index];
  double margin = outline->margin, reach = margin + 0.71 * outline->spacing;
  int left = outline_cell_along(outline, 0, fmin(edge->from.x, edge->to.x) - margin),
      right = outline_cell_along(outline, 0, fmax(edge->from.x, edge->to.x) + margin),
      top = outline_cell_along(outline, 1, fmax(edge->from.y, edge->to.y) + margin);
  for (int y = outline_cell_along(outline, 1, fmin(edge->from.y, edge->to.y) - margin); y <= top; y++)
    for (int x = left; x <= right; x++) {
      Vec2 centre = cell_centre(outline, x, y);
      if (vec2_distance(centre, edge_nearest(edge, centre)) > reach) continue;
      uint32_t *first = outline->first + outline_cell_index(outline, x, y);
      if (outline->listed)
        outline->listed[first[1]++] = index;
      else
        first[2]++;
    }
}

// Where the edge crosses a height, or minus infinity.
static double crossing(const Edge2 *edge, double y) {
  if ((edge->from.y > y) == (edge->to.y > y)) return -INFINITY;
  return edge->from.x + (y - edge->from.y) / (edge->to.y - edge->from.y) * (edge->to.x - edge->from.x);
}

// Whether an odd number of edges cross a ray from the point towards +x, within one cell.
static bool crosses_oddly(const Outline *outline, int x, int y, Vec2 point) {
  bool odd = false;
  for (EdgeRun run = run_of(outline, x, y); run.next < run.end; run.next++) {
    const Edge2 *edge = &outline->edges.items[*run.next];
    double at = crossing(edge, point.y);
    odd ^= edge->owner == NO_OWNER && at > point.x && outline_cell_along(outline, 0, at) == x;
  }
  return odd;
}

// Whether the cell's right side is inside at just one of two heights. Each corner that lies between them,
// beyond that side, is counted for both its edges. That changes no parity, and makes the sum 0 for every edge
// that is not in the cell.
static bool differs_along_side(const Outline *outline, int x, int y, double first, double second) {
  bool odd = false;
  for (EdgeRun run = run_of(outline, x, y); run.next < run.end; run.next++) {
    const Edge2 *edge = &outline->edges.items[*run.next];
    if (edge->owner != NO_OWNER) continue;
    odd ^= (outline_cell_along(outline, 0, crossing(edge, first)) > x) !=
           (outline_cell_along(outline, 0, crossing(edge, second)) > x);
    odd ^=
        (edge->from.y > first) != (edge->from.y > second) && outline_cell_along(outline, 0, edge->from.x) > x;
    odd ^= (edge->to.y > first) != (edge->to.y > second) && outline_cell_along(outline, 0, edge->to.x) > x;
  }
  return odd;
}

static void mark_inside(Outline *outline) {
  for (int y = 0; y < outline->counts[1]; y++) {
    bool inside = false;
    for (int x = outline->counts[0]; x-- > 0;) {
      inside ^= crosses_oddly(outline, x, y, (Vec2){-INFINITY, cell_centre(outline, x, y).y});
      outline->inside[outline_cell_index(outline, x, y)] = inside;
    }
  }
}

static uint64_t find_clearances(const Outline *outline, int x, int y) {
  enum { PATCHES = OUTLINE_PATCHES * OUTLINE_PATCHES };
  double side = outline->spacing / OUTLINE_PATCHES;
  Vec2 first = vec2_add_scaled(cell_centre(outline, x, y), (Vec2){1, 1}, (side - outline->spacing) / 2);
  EdgeRun run = run_of(outline, x, y);
  if (run.next == run.end) return UINT64_MAX;
  double least[PATCHES], centres[2][PATCHES];
  for (int patch = 0; patch < PATCHES; patch++) {
    int row = patch / OUTLINE_PATCHES;
    least[patch] = INFINITY;
    centres[0][patch] = first.x + side * (patch % OUTLINE_PATCHES);
    centres[1][patch] = first.y + side * row;
  }
  // The gap to an edge's bounding box bounds the distance from below, and so does that to its line.
  for (; run.next < run.end; run.next++) {
    const Edge2 edge = outline->edges.items[*run.next];
    Vec2 along = vec2_unit(vec2_sub(edge.to, edge.from));
    double half_width = side / 2 * (fabs(along.x) + fabs(along.y));
    for (int patch = 0; patch < PATCHES; patch++) {
      Vec2 centre = {centres[0][patch], centres[1][patch]};
      least[patch] = lesser_of(least[patch],
                               greater_of(edge_box_gap(&edge, centre) - side / 2,
                                          fabs(vec2_cross(along, vec2_sub(centre, edge.from))) - half_width));
    }
  }
  uint64_t clearances = 0;
  for (int patch = 0; patch < PATCHES; patch++)
    clearances |= (uint64_t)lesser_of(greater_of(0.999 * CLEARANCE_STEPS / outline->margin * least[patch], 0),
                                      CLEARANCE_STEPS)
                  << 4 * patch;
  return clearances;
}

static void measure(Outline *outline) {
  Vec2 origin = outline->edges.items[0].from;
  outline->bounds = bounds_empty();
  for (const Edge2 *edge = outline->edges.items; edge < outline->edges.items + outline->edges.count; edge++) {
    outline->bounds = bounds_include(outline->bounds, vec(edge->from.x, edge->from.y, 0));
    if (edge->owner == NO_OWNER)
      outline->area += vec2_cross(vec2_sub(edge->from, origin), vec2_sub(edge->to, origin)) / 2;
  }
}

Outline outline_create(Edges2 edges, double margin) {
  Outline outline = {.edges = edges};
  measure(&outline);
  Vec size = bounds_size(outline.bounds);
  double wanted = (double)(CELLS_PER_EDGE * edges.count + SPARE_CELLS);
  outline.spacing = fmax(margin, fmax(sqrt(size.x * size.y / wanted), fmax(size.x, size.y) / wanted));
  outline.per_spacing = 1 / outline.spacing;
  outline.margin = margin > 0 ? margin : outline.spacing / 2;
  outline.low = vec2_add_scaled(vec2_of(outline.bounds.low), (Vec2){1, 1}, -outline.margin);
  for (int axis = 0; axis < 2; axis++)
    outline.counts[axis] = (int)((size.at[axis] + 2 * outline.margin) * outline.per_spacing) + 1;
  size_t cells = outline_cell_index(&outline, 0, outline.counts[1]);
  outline.first = NEW(uint32_t, cells + 2);
  for (uint32_t i = 0; i < edges.count; i++) enter_edge(&outline, i);
  for (size_t i = 2; i < cells + 2; i++) outline.first[i] += outline.first[i - 1];
  outline.listed = NEW(uint32_t, outline.first[cells + 1]);
  for (uint32_t i = 0; i < edges.count; i++) enter_edge(&outline, i);
  outline.inside = NEW(bool, cells);
  mark_inside(&outline);
  outline.clearances = margin > 0 ? NEW(uint64_t, cells) : NULL;
  for (int y = 0; margin > 0 && y < outline.counts[1]; y++)
    for (int x = 0; x < outline.counts[0]; x++)
      outline.clearances[outline_cell_index(&outline, x, y)] = find_clearances(&outline, x, y);
  return outline;
}

void outline_free(Outline *outline) {
  free(outline->edges.items);
  free(outline->first);
  free(outline->listed);
  free(outline->clearances);
  free(outline->inside);
}

static double gap_to_bounds(const Outline *outline, Vec2 point) {
  return sqrt(bounds_gap_squared(&outline->bounds, vec(point.x, point.y, 0)));
}

bool outline_contains(const Outline *outline, Vec2 point) {
  if (!(gap_to_bounds(outline, point) == 0)) return false;
  int x = outline_cell_along(outline, 0, point.x), y = outline_cell_along(outline, 1, point.y);
  bool beyond = x + 1 < outline->counts[0] && outline->inside[outline_cell_index(outline, x + 1, y)];
  return beyond ^ differs_along_side(outline, x, y, point.y, cell_centre(outline, x, y).y) ^
         crosses_oddly(outline, x, y, point);
}

typedef struct {
  double squared;
  Vec2 point;
} NearestPoint;

static void look_in_cell(const Outline *outline, int x, int y, Vec2 point, NearestPoint *best) {
  for (EdgeRun run = run_of(outline, x, y); run.next < run.end; run.next++) {
    const Edge2 *edge = &outline->edges.items[*run.next];
    Vec2 on = edge_nearest(edge, point), gap = vec2_sub(on, point);
    if (edge->owner == NO_OWNER && vec2_dot(gap, gap) < best->squared)
      *best = (NearestPoint){vec2_dot(gap, gap), on};
  }
}

static void look_in_ring(const Outline *outline, int x, int y, int ring, Vec2 point, NearestPoint *best) {
  for (int row = y > ring ? y - ring : 0; row <= y + ring && row < outline->counts[1]; row++) {
    int stride = abs(row - y) == ring ? 1 : 2 * ring;
    for (int column = x - ring; column <= x + ring; column += stride)
      if (column >= 0 && column < outline->counts[0]) look_in_cell(outline, column, row, point, best);
  }
}

double outline_distance(const Outline *outline, Vec2 point, double limit, Vec2 *nearest) {
  double gap = gap_to_bounds(outline, point);
  if (gap > limit) return gap;
  int x = outline_cell_along(outline, 0, point.x), y = outline_cell_along(outline, 1, point.y);
  int rings = outline->counts[0] > outline->counts[1] ? outline->counts[0] : outline->counts[1];
  NearestPoint best = {INFINITY, point};
  for (int ring = 0; ring < rings; ring++) {
    look_in_ring(outline, x, y, ring, point, &best);
    double covered = ring * outline->spacing + outline->margin;
    if (covered >= limit || covered * covered >= best.squared) break;
  }
  if (nearest) *nearest = best.point;
  double distance = lesser_of(sqrt(best.squared), greater_of(limit, 0x1p-1000));
  return outline_contains(outline, point) ? -distance : distance;
}

double outline_estimate(const Outline *outline, Vec2 point) {
  return isfinite(point.x + point.y) ? outline_distance(outline, point, outline->margin, NULL) : 0;
}

// Visits the cells along a way, by Amanatides and Woo's method.
typedef struct {
  int cell[2], step[2];
  double next[2], stride[2]; // shares of the way: where each axis next changes cell, and how often
  double entered, left;
} CellWalk;

static CellWalk ray_start(const Outline *outline, Vec2 from, Vec2 way) {
  CellWalk ray = {.entered = -INFINITY};
  for (int axis = 0; axis < 2; axis++) {
    double start = axis ? from.y : from.x, along = axis ? way.y : way.x;
    ray.cell[axis] = outline_cell_along(outline, axis, start);
    ray.step[axis] = along > 0 ? 1 : -1;
    double side =
        (axis ? outline->low.y : outline->low.x) + (ray.cell[axis] + (along > 0)) * outline->spacing;
    ray.next[axis] = along != 0 ? (side - start) / along : INFINITY;
    ray.stride[axis] = along != 0 ? outline->spacing / fabs(along) : INFINITY;
  }
  ray.left = lesser_of(ray.next[0], ray.next[1]);
  return ray;
}

static inline bool ray_advance(CellWalk *ray, const Outline *outline) {
  if (!(ray->left <= 1)) return false;
  int axis = ray->next[1] < ray->next[0];
  ray->cell[axis] += ray->step[axis];
  ray->next[axis] += ray->stride[axis];
  ray->entered = ray->left;
  ray->left = lesser_of(ray->next[0], ray->next[1]);
  return ray->cell[axis] >= 0 && ray->cell[axis] < outline->counts[axis];
}

// A way, and the band along it that no corner may be in.
typedef struct {
  Vec2 from, way;
  double squared, width; // the second is the margin times the length
} ClearBand;

static inline ClearBand band_along(Vec2 from, Vec2 to, double margin) {
  Vec2 way = vec2_sub(to, from);
  return (ClearBand){from, way, vec2_dot(way, way), margin * vec2_length(way)};
}

// Most edges lie to one side, and the first test passes them by.
static inline bool band_is_clear(const Outline *outline, Barriers barriers, const ClearBand *band,
                                 EdgeRun run) {
  for (; run.next < run.end; run.next++) {
    const Edge2 *edge = &outline->edges.items[*run.next];
    Vec2 corner = vec2_sub(edge->from, band->from);
    double first = vec2_cross(band->way, corner),
           second = vec2_cross(band->way, vec2_sub(edge->to, band->from));
    if (greater_of(first, -greater_of(first, second)) > band->width) continue;
    double along = vec2_dot(band->way, corner);
    bool grazes = (fabs(first) < band->width) & (along > 0) & (along < band->squared);
    if ((grazes | edge_is_left(edge, band->from, band->way)) && edge_bars(edge, barriers)) return false;
  }
  return true;
}

bool outline_is_clear_at(const Outline *outline, Barriers barriers, Vec2 from, Vec2 to, double margin,
                         Vec2 point) {
  ClearBand band = band_along(from, to, margin);
  return band_is_clear(outline, barriers, &band, outline_near(outline, point, INFINITY));
}

// The cells that a way passes through in one row are one run of the list.
bool outline_is_clear(const Outline *outline, Barriers barriers, Vec2 from, Vec2 to, double margin) {
  ClearBand band = band_along(from, to, margin);
  int x = outline_cell_along(outline, 0, from.x), y = outline_cell_along(outline, 1, from.y),
      last_y = outline_cell_along(outline, 1, to.y), step = last_y > y ? 1 : -1;
  double slope = band.way.x / band.way.y;
  for (;; y += step) {
    double side = outline->low.y + (y + (step > 0)) * outline->spacing;
    int next = outline_cell_along(outline, 0, y == last_y ? to.x : from.x + (side - from.y) * slope);
    CellRange cells = {.first[0] = x < next ? x : next, .last[0] = x < next ? next : x};
    if (!band_is_clear(outline, barriers, &band, outline_row(outline, cells, y))) return false;
    if (y == last_y) return true;
    x = next;
  }
}

int outline_count_walls(const Outline *outline, Barriers barriers, Vec2 from, Vec2 to, int most) {
  Vec2 way = vec2_sub(to, from);
  CellWalk ray = ray_start(outline, from, way);
  int walls = 0;
  do {
    for (EdgeRun run = run_of(outline, ray.cell[0], ray.cell[1]); run.next < run.end; run.next++) {
      const Edge2 *edge = &outline->edges.items[*run.next];
      if (!edge_is_left(edge, from, way) || !edge_bars(edge, barriers)) continue;
      Vec2 along = vec2_sub(edge->to, edge->from);
      double share = vec2_cross(vec2_sub(edge->from, from), along) / vec2_cross(way, along);
      walls += share >= ray.entered && (share < ray.left || ray.left > 1);
    }
  } while (walls <= most && ray_advance(&ray, outline));
  return walls;
}

void outline_add_cuts(const Outline *outline, Vec2 from, Vec2 way, Cuts *cuts) {
  Bounds bounds = bounds_widen(outline->bounds, vec(outline->margin / 2, outline->margin / 2, 0));
  double first = 0, last = 1;
  if (!bounds_clip(&bounds, vec(from.x, from.y, 0), vec(way.x, way.y, 0), &first, &last)) return;
  CellWalk ray =
      ray_start(outline, vec2_add_scaled(from, way, first), vec2_add_scaled((Vec2){0}, way, last - first));
  do {
    for (EdgeRun run = run_of(outline, ray.cell[0], ray.cell[1]); run.next < run.end; run.next++) {
      const Edge2 *edge = &outline->edges.items[*run.next];
      Vec2 start = vec2_sub(edge->from, from), end = vec2_sub(edge->to, from), along = vec2_sub(end, start);
      if (vec2_cross(way, start) * vec2_cross(way, end) > 0) continue;
      double share = vec2_cross(start, along) / vec2_cross(way, along);
      if (share > 0 && share < 1) LIST_PUSH(*cuts, share);
    }
  } while (ray_advance(&ray, outline));
}

// An edge is taken in the cell that holds its nearest point.
void outline_list_near(const Outline *outline, Vec2 point, double reach, FacetList *edges) {
  Vec centre = vec(point.x, point.y, 0);
  CellRange cells = outline_cells(outline, bounds_widen((Bounds){centre, centre}, vec(reach, reach, 0)));
  for (int y = cells.first[1]; y <= cells.last[1]; y++)
    for (int x = cells.first[0]; x <= cells.last[0]; x++)
      for (EdgeRun run = run_of(outline, x, y); run.next < run.end; run.next++) {
        Vec2 on = edge_nearest(&outline->edges.items[*run.next], point);
        if (vec2_distance(on, point) < reach && outline_cell_along(outline, 0, on.x) == x &&
            outline_cell_along(outline, 1, on.y) == y)
          LIST_PUSH(*edges, *run.next);
      }
}
