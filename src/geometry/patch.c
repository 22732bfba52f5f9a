// Finds the nearest point of the patch of a mesh that lies within a ball, such as a wound in a vessel's wall.
//
// A ball is convex, so from within it the way to the nearest point of what the mesh leaves of it ends on that
// patch. This is several times as quick as the general search in exposed_surface.c.
#include "geometry/solid.h"

typedef struct {
  const Tree *tree;
  Ball ball;
  Vec point, nearest;
  double squared; // the distance to `nearest`; at first, the limit
} PatchSearch;

static bool ball_holds(const Ball *ball, Vec point) {
  Vec offset = vec_sub(point, ball->centre);
  return vec_dot(offset, offset) <= ball->radius * ball->radius;
}

static void consider(PatchSearch *search, Vec candidate) {
  Vec offset = vec_sub(candidate, search->point);
  if (!(vec_dot(offset, offset) < search->squared)) return;
  search->squared = vec_dot(offset, offset);
  search->nearest = candidate;
}

static void consider_where_side_leaves(PatchSearch *search, Vec from, Vec to) {
  Vec way = vec_sub(to, from), offset = vec_sub(from, search->ball.centre);
  double squared = vec_dot(way, way), closest = -vec_dot(offset, way) / squared;
  Vec miss = vec_add_scaled(offset, way, closest);
  double half = sqrt((search->ball.radius * search->ball.radius - vec_dot(miss, miss)) / squared);
  for (int end = -1; end <= 1; end += 2) {
    double share = closest + end * half;
    if (share >= 0 && share <= 1) consider(search, vec_add_scaled(from, way, share));
  }
}

// The ball's surface meets the facet in arcs of a circle. The nearest point of those is that of the whole
// circle, or else an end.
static void consider_arcs(PatchSearch *search, uint32_t number) {
  const Facet *facet = &search->tree->facets[number];
  double height = facet_height(facet, search->ball.centre),
         radius = sqrt(search->ball.radius * search->ball.radius - height * height);
  if (!(radius > 0)) return;
  Vec centre = vec_add_scaled(search->ball.centre, facet->normal, -height),
      foot = vec_add_scaled(search->point, facet->normal, -facet_height(facet, search->point)),
      on_circle = vec_add_scaled(centre, vec_unit(vec_sub(foot, centre)), radius),
      offset = vec_sub(on_circle, facet->origin);
  if (facet_covers(facet, vec_dot(offset, facet->along), vec_dot(offset, facet->up))) {
    consider(search, on_circle);
    return;
  }
  const Vec *corners = search->tree->triangles[number].corners;
  for (int i = 0; i < 3; i++) consider_where_side_leaves(search, corners[i], corners[(i + 1) % 3]);
}

static void consider_facet(PatchSearch *search, uint32_t number) {
  const Facet *facet = &search->tree->facets[number];
  double height = facet_height(facet, search->point);
  if (height * height >= search->squared || facet_distance_squared(facet, search->point) >= search->squared)
    return;
  Vec nearest = vec_sub(search->point, facet_offset(facet, search->point));
  if (ball_holds(&search->ball, nearest))
    consider(search, nearest);
  else
    consider_arcs(search, number);
}

static void search_node(PatchSearch *search, const TreeNode *node) {
  if (bounds_gap_squared(&node->bounds, search->ball.centre) > search->ball.radius * search->ball.radius)
    return;
  for (uint32_t i = 0; i < node->count; i++) consider_facet(search, node->first + i);
  if (node->count > 0) return;
  const TreeNode *children = &search->tree->nodes.items[node->first];
  double gaps[] = {bounds_gap_squared(&children[0].bounds, search->point),
                   bounds_gap_squared(&children[1].bounds, search->point)};
  int nearer = gaps[1] < gaps[0];
  if (gaps[nearer] < search->squared) search_node(search, &children[nearer]);
  if (gaps[!nearer] < search->squared) search_node(search, &children[!nearer]);
}

// Near the mesh, a voxel's list gives its nearest point, which mostly lies in the ball.
static bool search_voxel(PatchSearch *search, const Mesh *mesh) {
  Voxel voxel;
  if (!voxels_locate(&mesh->voxels, &search->point, &voxel)) return false;
  double least = voxels_estimate(&mesh->voxels, &voxel);
  if (least * least >= search->squared) return true;
  if (voxel.record->list_start == 0) return false;
  Nearest nearest = {NULL, search->squared};
  voxels_find_nearest(&mesh->voxels, &mesh->tree, &voxel, &search->point, &nearest);
  if (!nearest.facet) return true;
  Vec found = vec_sub(search->point, facet_offset(nearest.facet, search->point));
  if (ball_holds(&search->ball, found)) consider(search, found);
  return ball_holds(&search->ball, found);
}

bool patch_distance(const Region *region, Vec point, double limit, double *distance, Vec *outward) {
  const RegionCombination *parts = &region->combination;
  if (region->kind != SOLID_COMBINATION || parts->operation == REGION_UNION || region->is_periodic)
    return false;
  bool intersects = parts->operation == REGION_INTERSECTION,
       swaps = intersects && parts->first->kind == SOLID_MESH;
  const Region *ball = swaps ? parts->second : parts->first, *cutter = swaps ? parts->first : parts->second;
  if (ball->kind != SOLID_BALL || cutter->kind != SOLID_MESH || !ball_holds(&ball->ball, point) ||
      mesh_contains(cutter->mesh, &point) == intersects)
    return false;
  PatchSearch search = {&cutter->mesh->tree, ball->ball, point, .squared = limit * limit};
  if (!search_voxel(&search, cutter->mesh)) search_node(&search, search.tree->nodes.items);
  *distance = search.squared < limit * limit ? sqrt(search.squared) : limit;
  if (outward && *distance < limit) *outward = vec_unit(vec_sub(point, search.nearest));
  // On the surface itself, rounding decides the side and the direction.
  return *distance > solid_tolerance(region, point);
}
