// Closes the openings of a surface with triangles.
#include "geometry/caps.h"

#include <string.h>

// Vertices in order around an opening.
typedef struct {
  uint32_t *vertices;
  size_t count;
  Vec normal; // as long as twice the area
} Loop;

typedef struct {
  Surface *surface;
  bool *is_used;       // for each open edge
  LIST(uint32_t) path; // the vertices walked since the last loop closed
  uint32_t *place;     // for each vertex, 1 more than its index in the path, or 0
  MeshHoles holes;
} Walk;

static Vec loop_point(const Surface *surface, const Loop *loop, size_t index) {
  return surface->vertices.items[loop->vertices[index % loop->count]];
}

static Vec loop_centre(const Surface *surface, const Loop *loop) {
  Vec first = loop_point(surface, loop, 0), sum = vec(0, 0, 0);
  for (size_t i = 1; i < loop->count; i++) sum = vec_add(sum, vec_sub(loop_point(surface, loop, i), first));
  return vec_add_scaled(first, sum, 1 / (double)loop->count);
}

// Positive if the three points turn the same way as the loop.
static double loop_turn(const Loop *loop, Vec a, Vec b, Vec c) {
  return vec_dot(vec_cross(vec_sub(b, a), vec_sub(c, a)), loop->normal);
}

static bool loop_is_seen_whole_from(const Surface *surface, const Loop *loop, Vec centre) {
  for (size_t i = 0; i < loop->count; i++)
    if (loop_turn(loop, centre, loop_point(surface, loop, i), loop_point(surface, loop, i + 1)) < 0)
      return false;
  return true;
}

// Whether the triangle of three vertices, from `first` on, lies within the loop.
static bool loop_has_ear(const Surface *surface, const Loop *loop, size_t first) {
  Vec a = loop_point(surface, loop, first), b = loop_point(surface, loop, first + 1),
      c = loop_point(surface, loop, first + 2);
  if (loop_turn(loop, a, b, c) <= 0) return false;
  for (size_t i = 3; i < loop->count; i++) {
    Vec other = loop_point(surface, loop, first + i);
    if (loop_turn(loop, c, a, other) >= 0 && loop_turn(loop, a, b, other) >= 0 &&
        loop_turn(loop, b, c, other) >= 0)
      return false;
  }
  return true;
}

// Leaves what remains of the loop when it has no more ears.
static void loop_clip_ears(Surface *surface, Loop *loop) {
  uint32_t *vertices = loop->vertices;
  for (size_t first = 0, misses = 0; loop->count >= 3 && misses < loop->count;
       first = (first + 1) % loop->count) {
    misses++;
    if (!loop_has_ear(surface, loop, first)) continue;
    size_t tip = (first + 1) % loop->count;
    LIST_PUSH(surface->faces, (Face){{vertices[first], vertices[tip], vertices[(tip + 1) % loop->count]}});
    memmove(vertices + tip, vertices + tip + 1, (--loop->count - tip) * sizeof *vertices);
    misses = 0;
  }
}

static void loop_add_fan(Surface *surface, const Loop *loop) {
  Vec centre = loop_centre(surface, loop);
  uint32_t hub = (uint32_t)surface->vertices.count;
  LIST_PUSH(surface->vertices, centre);
  for (size_t i = 0; i < loop->count; i++)
    LIST_PUSH(surface->faces, (Face){{hub, loop->vertices[i], loop->vertices[(i + 1) % loop->count]}});
}

static MeshHole loop_measure(const Surface *surface, const Loop *loop, Vec centre) {
  VesselEnd face = {.centre = centre, .normal = vec_unit(loop->normal), .area = vec_length(loop->normal) / 2};
  for (size_t i = 0; i < loop->count; i++) ends_include(&face, loop_point(surface, loop, i));
  return (MeshHole){face, loop->count};
}

// A fan suits an opening that is not quite flat, but would stick out of one shaped like a C. The loop joins
// the holes if it has an area to speak of.
static void loop_cap(Surface *surface, Loop loop, MeshHoles *holes) {
  Vec centre = loop_centre(surface, &loop);
  double perimeter = 0;
  for (size_t i = 0; i < loop.count; i++) {
    Vec from = vec_sub(loop_point(surface, &loop, i), centre),
        to = vec_sub(loop_point(surface, &loop, i + 1), centre);
    loop.normal = vec_add(loop.normal, vec_cross(from, to));
    perimeter += vec_length(vec_sub(to, from));
  }
  if (vec_length(loop.normal) > 1e-5 * perimeter * perimeter)
    LIST_PUSH(*holes, loop_measure(surface, &loop, centre));
  if (!loop_is_seen_whole_from(surface, &loop, centre)) loop_clip_ears(surface, &loop);
  if (loop.count >= 3) loop_add_fan(surface, &loop);
}

// The index of the first edge that does not sort before the given one.
static size_t edges_search(const Edges *edges, uint32_t from, uint32_t to) {
  size_t low = 0, high = edges->count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    Edge edge = edges->items[middle];
    if (edge.from < from || (edge.from == from && edge.to < to))
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

// Where loops touch, the sharpest turn goes back along the other side of a slit. Going straight on could
// circle a vessel along a seam, and put a lid across it.
static size_t walk_choose_edge(const Walk *walk, Edge last) {
  const Edges *edges = &walk->surface->open_edges;
  const Vec *vertices = walk->surface->vertices.items;
  Vec back = vec_unit(vec_sub(vertices[last.from], vertices[last.to]));
  size_t chosen = edges->count;
  double sharpest = -INFINITY;
  for (size_t i = edges_search(edges, last.to, 0); i < edges->count && edges->items[i].from == last.to; i++) {
    double turn = vec_dot(back, vec_unit(vec_sub(vertices[edges->items[i].to], vertices[last.to])));
    if (walk->is_used[i] || turn <= sharpest) continue;
    sharpest = turn;
    chosen = i;
  }
  return chosen;
}

// Coming back to a vertex of the path closes a loop.
static void walk_visit(Walk *walk, uint32_t vertex) {
  if (walk->place[vertex]) {
    size_t start = walk->place[vertex] - 1;
    for (size_t i = start; i < walk->path.count; i++) walk->place[walk->path.items[i]] = 0;
    loop_cap(walk->surface, (Loop){.vertices = walk->path.items + start, .count = walk->path.count - start},
             &walk->holes);
    walk->path.count = start;
  }
  LIST_PUSH(walk->path, vertex);
  walk->place[vertex] = (uint32_t)walk->path.count;
}

// Can only get stuck where it started.
static void walk_from(Walk *walk, size_t index) {
  const Edges *edges = &walk->surface->open_edges;
  uint32_t start = edges->items[index].from;
  walk_visit(walk, start);
  while (index < edges->count) {
    Edge edge = edges->items[index];
    walk->is_used[index] = walk->is_used[edges_search(edges, edge.to, edge.from)] = true;
    walk_visit(walk, edge.to);
    index = walk_choose_edge(walk, edge);
  }
  walk->place[start] = 0;
  walk->path.count = 0;
}

MeshHoles caps_add(Surface *surface) {
  Walk walk = {.surface = surface,
               .is_used = NEW(bool, surface->open_edges.count),
               .place = NEW(uint32_t, surface->vertices.count)};
  LIST_RESERVE(walk.path, 1);
  for (size_t i = 0; i < surface->open_edges.count; i++)
    if (!walk.is_used[i]) walk_from(&walk, i);
  surface->open_edges.count = 0;
  free(walk.is_used);
  free(walk.path.items);
  free(walk.place);
  return walk.holes;
}
