// Welds triangles at their corners, and finds the open edges.
#include "geometry/surface.h"

#include "geometry/bounds.h"

// A gap is a crack if it is below both these shares: of the whole surface, and of the open edges beside it.
static const double CRACK_PER_SIZE = 1e-4, CRACK_PER_EDGE = 0.01;

typedef struct {
  Vec position;
  uint32_t index;
} Corner;

typedef struct {
  double along, reach;
  uint32_t vertex;
} OpenVertex;
typedef LIST(OpenVertex) OpenVertices;

// Items that compare equal are interchangeable in every sort here, so the C library's method does not matter.
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int corner_compare(const void *first, const void *second) {
  const Vec *a = &((const Corner *)first)->position, *b = &((const Corner *)second)->position;
  return a->x != b->x ? ORDER(a->x, b->x) : a->y != b->y ? ORDER(a->y, b->y) : ORDER(a->z, b->z);
}

static int face_compare(const void *first, const void *second) {
  const uint32_t *a = ((const Face *)first)->corners, *b = ((const Face *)second)->corners;
  return a[0] != b[0] ? ORDER(a[0], b[0]) : a[1] != b[1] ? ORDER(a[1], b[1]) : ORDER(a[2], b[2]);
}

static int edge_compare(const void *first, const void *second) {
  const Edge *a = first, *b = second;
  return a->from != b->from ? ORDER(a->from, b->from) : ORDER(a->to, b->to);
}

static int open_vertex_compare(const void *first, const void *second) {
  const OpenVertex *a = first, *b = second;
  return a->along != b->along ? ORDER(a->along, b->along) : ORDER(a->vertex, b->vertex);
}

static void surface_join_equal_corners(Surface *surface, const Triangles *triangles) {
  size_t count = 3 * triangles->count;
  Corner *corners = NEW(Corner, count);
  // Adding 0 turns -0 into 0.
  for (uint32_t i = 0; i < count; i++)
    corners[i] = (Corner){vec_add(triangles->items[i / 3].corners[i % 3], vec(0, 0, 0)), i};
  qsort(corners, count, sizeof *corners, corner_compare);
  LIST_RESIZE(surface->faces, triangles->count);
  for (size_t i = 0; i < count; i++) {
    if (i == 0 || corner_compare(&corners[i - 1], &corners[i]))
      LIST_PUSH(surface->vertices, corners[i].position);
    surface->faces.items[corners[i].index / 3].corners[corners[i].index % 3] =
        (uint32_t)surface->vertices.count - 1;
  }
  free(corners);
}

static void sort_pair(uint32_t *pair) {
  uint32_t first = pair[0];
  if (first <= pair[1]) return;
  pair[0] = pair[1];
  pair[1] = first;
}

static void surface_drop_redundant_faces(Surface *surface) {
  Face *faces = surface->faces.items;
  for (size_t i = 0; i < surface->faces.count; i++)
    for (int pass = 0; pass < 3; pass++) sort_pair(faces[i].corners + pass % 2);
  qsort(faces, surface->faces.count, sizeof *faces, face_compare);
  size_t kept = 0;
  for (size_t i = 0; i < surface->faces.count; i++) {
    const uint32_t *corners = faces[i].corners;
    if (corners[0] == corners[1] || corners[1] == corners[2]) continue;
    if (kept == 0 || face_compare(&faces[kept - 1], &faces[i])) faces[kept++] = faces[i];
  }
  surface->faces.count = kept;
}

// Needs each face's corners in rising order.
static void surface_find_open_edges(Surface *surface) {
  size_t count = 3 * surface->faces.count;
  Edge *edges = NEW(Edge, count);
  for (size_t i = 0; i < count; i++) {
    const uint32_t *corners = surface->faces.items[i / 3].corners;
    edges[i] = (Edge){corners[i % 3 == 2], corners[i % 3 == 0 ? 1 : 2]};
  }
  qsort(edges, count, sizeof *edges, edge_compare);
  Edges *open = &surface->open_edges;
  LIST_RESERVE(*open, 1);
  open->count = 0;
  for (size_t i = 0; i < count; i++) {
    if (i + 1 < count && edge_compare(&edges[i], &edges[i + 1]) == 0) {
      i++;
      continue;
    }
    LIST_PUSH(*open, edges[i]);
    LIST_PUSH(*open, (Edge){edges[i].to, edges[i].from});
  }
  qsort(open->items, open->count, sizeof *open->items, edge_compare);
  free(edges);
}

static double surface_size(const Surface *surface) {
  Bounds bounds = bounds_empty();
  for (size_t i = 0; i < surface->vertices.count; i++)
    bounds = bounds_include(bounds, surface->vertices.items[i]);
  return bounds_diagonal(bounds);
}

// Sorted along a direction that no flat opening is likely to face, so that close vertices are close in the
// list.
static OpenVertices surface_list_open_vertices(const Surface *surface) {
  const Vec *vertices = surface->vertices.items, direction = vec_unit(vec(0.82, 0.67, 0.55));
  double widest = CRACK_PER_SIZE * surface_size(surface);
  OpenVertices open = {0};
  for (size_t i = 0; i < surface->open_edges.count; i++) {
    Edge edge = surface->open_edges.items[i];
    if (open.count == 0 || open.items[open.count - 1].vertex != edge.from)
      LIST_PUSH(open, (OpenVertex){vec_dot(vertices[edge.from], direction), 0, edge.from});
    double length = vec_length(vec_sub(vertices[edge.to], vertices[edge.from]));
    double *reach = &open.items[open.count - 1].reach;
    *reach = greater_of(*reach, lesser_of(widest, CRACK_PER_EDGE * length));
  }
  qsort(open.items, open.count, sizeof *open.items, open_vertex_compare);
  return open;
}

static void surface_close_cracks(Surface *surface) {
  const Vec *vertices = surface->vertices.items;
  OpenVertices open = surface_list_open_vertices(surface);
  uint32_t *merged = NEW(uint32_t, surface->vertices.count);
  for (uint32_t i = 0; i < surface->vertices.count; i++) merged[i] = i;
  for (const OpenVertex *a = open.items, *end = a + open.count; a < end; a++) {
    if (merged[a->vertex] != a->vertex) continue;
    for (const OpenVertex *b = a + 1; b < end && b->along - a->along <= a->reach; b++)
      if (vec_length(vec_sub(vertices[a->vertex], vertices[b->vertex])) <= lesser_of(a->reach, b->reach))
        merged[b->vertex] = a->vertex;
  }
  for (size_t i = 0; i < 3 * surface->faces.count; i++) {
    uint32_t *corner = &surface->faces.items[i / 3].corners[i % 3];
    *corner = merged[*corner];
  }
  free(merged);
  free(open.items);
}

Surface surface_weld(const Triangles *triangles) {
  Surface surface = {0};
  surface_join_equal_corners(&surface, triangles);
  surface_drop_redundant_faces(&surface);
  surface_find_open_edges(&surface);
  if (surface.open_edges.count == 0) return surface;
  surface_close_cracks(&surface);
  surface_drop_redundant_faces(&surface);
  surface_find_open_edges(&surface);
  return surface;
}

void surface_free(Surface *surface) {
  free(surface->vertices.items);
  free(surface->faces.items);
  free(surface->open_edges.items);
}
