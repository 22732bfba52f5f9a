// Finds the ends of the vessel that a mesh bounds: holes, flat faces with a sharp rim, and the tips of tubes.
// Rays tell what lies behind each, so that neither a sac nor a stub counts.
#include "geometry/mesh_ends.h"

#include "base/map.h"
#include "base/maths.h"

enum { SPOKES = 8, FEWEST_HOLE_EDGES = 5 };

// Cosines: the facets of a flat face agree within 3 degrees, and at its rim the surface turns by 55 or more.
static const double flat_cosine = 0.9986, rim_cosine = 0.57;

typedef struct {
  const Mesh *mesh;
  VesselEnds *ends;
  Cuts cuts;
} EndSearch;

// Where a plane cuts the vessel: the middle, and the mean and the extreme distances from there to the wall.
typedef struct {
  Vec centre;
  double mean, least, most;
} TubeSection;

// The distance to the surface along a unit direction; infinite if that is beyond `reach`.
static double cast_ray(EndSearch *search, Vec from, Vec direction, double reach) {
  search->cuts.count = 0;
  tree_add_cuts(&search->mesh->tree, from, vec_scale(direction, reach), &search->cuts);
  double first = INFINITY;
  for (size_t i = 0; i < search->cuts.count; i++) first = lesser_of(first, search->cuts.items[i]);
  return first * reach;
}

// False if the point is outside, or the wall is beyond reach on some side.
static bool cast_spokes(EndSearch *search, Vec point, Vec axis, double reach, TubeSection *section) {
  *section = (TubeSection){.centre = point, .least = INFINITY};
  if (!mesh_contains(search->mesh, &point)) return false;
  for (int i = 0; i < SPOKES; i++) {
    Vec spoke = ends_point_around(vec(0, 0, 0), axis, 1, (i + 0.3) / SPOKES);
    double length = cast_ray(search, point, spoke, reach);
    if (isinf(length)) return false;
    section->centre = vec_add_scaled(section->centre, spoke, 2 * length / SPOKES);
    section->mean += length / SPOKES;
    section->least = lesser_of(section->least, length);
    section->most = greater_of(section->most, length);
  }
  return true;
}

// The first spokes find the middle, and the second the distances.
static bool find_section(EndSearch *search, Vec point, Vec axis, double reach, TubeSection *section) {
  return cast_spokes(search, point, axis, reach, section) &&
         cast_spokes(search, section->centre, axis, reach, section);
}

static bool is_near_an_end(const VesselEnds *ends, Vec point) {
  for (size_t i = 0; i < ends->count; i++) {
    const VesselEnd *end = &ends->items[i];
    Vec offset = vec_sub(point, end->centre);
    if (vec_length(offset) < 1.5 * end->radius &&
        vec_length(vec_cross(offset, end->normal)) < 1.1 * end->radius)
      return true;
  }
  return false;
}

// Whether a face spans the vessel, which goes on behind it.
static bool spans_vessel(EndSearch *search, const VesselEnd *end) {
  Vec behind = vec_add_scaled(end->centre, end->normal, end->low - 0.4 * sqrt(end->area / MATHS_PI));
  TubeSection section;
  return cast_spokes(search, behind, end->normal, 2 * end->radius, &section) &&
         isinf(cast_ray(search, behind, vec_scale(end->normal, -1), 0.6 * end->radius));
}

// A hole with few edges may be only a facet that is missing from the wall.
static void add_holes(EndSearch *search) {
  const Mesh *mesh = search->mesh;
  for (size_t i = 0; i < mesh->holes.count; i++) {
    VesselEnd end = mesh->holes.items[i].face;
    Nearest cap = {NULL, INFINITY};
    tree_find_nearest(&mesh->tree, &end.centre, &cap);
    if (cap.facet && vec_dot(cap.facet->normal, end.normal) < 0)
      end = (VesselEnd){end.centre, vec_scale(end.normal, -1), end.area, end.radius, -end.high, -end.low};
    if (mesh->holes.items[i].edges >= FEWEST_HOLE_EDGES || spans_vessel(search, &end))
      LIST_PUSH(*search->ends, end);
  }
}

static uint64_t hash_corner(Vec corner) {
  uint64_t hash = 0;
  for (int axis = 0; axis < 3; axis++) {
    hash = (hash ^ maths_bits(corner.at[axis])) * UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
    hash ^= hash >> 32;
  }
  return hash;
}

// For side s of facet f, at 3 f + s, the facet beyond it; or f itself if there is none.
static uint32_t *find_neighbours(const Tree *tree) {
  uint32_t *neighbours = NEW(uint32_t, 3 * (size_t)tree->count);
  Map sides = {0};
  for (uint32_t side = 0; side < 3 * tree->count; side++) {
    const Vec *corners = tree->triangles[side / 3].corners;
    uint32_t twin =
        map_add(&sides, (hash_corner(corners[side % 3]) + hash_corner(corners[(side + 1) % 3])) | 1, side);
    neighbours[twin] = side / 3;
    neighbours[side] = twin / 3;
  }
  map_free(&sides);
  return neighbours;
}

static Vec triangle_centre(const Triangle *triangle) {
  return vec_scale(vec_add(triangle->corners[0], vec_add(triangle->corners[1], triangle->corners[2])),
                   1 / 3.0);
}

// Lists the facets that are joined to the seed and face as it does, and returns whether their rim is sharp.
// `faces` has for each facet 1 more than the seed of its face, or 0.
static bool fill_flat_face(const Tree *tree, const uint32_t *neighbours, uint32_t seed, uint32_t *faces,
                           FacetList *members) {
  const Facet *plane = &tree->facets[seed];
  double rim = 0, cosines = 0;
  members->count = 0;
  LIST_PUSH(*members, seed);
  faces[seed] = seed + 1;
  for (size_t side = 0; side < 3 * members->count; side++) {
    uint32_t facet = members->items[side / 3], other = neighbours[3 * (size_t)facet + side % 3];
    if (faces[other] == seed + 1) continue;
    double cosine = vec_dot(plane->normal, tree->facets[other].normal);
    if (cosine > flat_cosine && !faces[other]) {
      faces[other] = seed + 1;
      LIST_PUSH(*members, other);
      continue;
    }
    const Vec *corners = tree->triangles[facet].corners;
    double length = vec_length(vec_sub(corners[side % 3], corners[(side + 1) % 3]));
    bool is_convex = facet_height(plane, triangle_centre(&tree->triangles[other])) < 0;
    rim += length;
    cosines += length * (is_convex ? cosine : 1);
  }
  return members->count > 1 && cosines < rim_cosine * rim;
}

static VesselEnd measure_face(const Tree *tree, const FacetList *members) {
  VesselEnd end = {0};
  for (size_t i = 0; i < members->count; i++) {
    const Facet *facet = &tree->facets[members->items[i]];
    double area = facet->base * facet->apex_y / 2;
    end.area += area;
    end.normal = vec_add_scaled(end.normal, facet->normal, area);
    end.centre = vec_add_scaled(end.centre, triangle_centre(&tree->triangles[members->items[i]]), area);
  }
  end.centre = vec_scale(end.centre, 1 / end.area);
  end.normal = vec_unit(end.normal);
  for (size_t i = 0; i < 3 * members->count; i++)
    ends_include(&end, tree->triangles[members->items[i / 3]].corners[i % 3]);
  return end;
}

static void add_flat_faces(EndSearch *search) {
  const Tree *tree = &search->mesh->tree;
  uint32_t *neighbours = find_neighbours(tree), *faces = NEW(uint32_t, tree->count);
  FacetList members = {0};
  for (uint32_t seed = 0; seed < tree->count && search->ends->count <= MAX_VESSEL_ENDS; seed++) {
    if (faces[seed] || !fill_flat_face(tree, neighbours, seed, faces, &members)) continue;
    VesselEnd end = measure_face(tree, &members);
    if (end.area > 0 && !is_near_an_end(search->ends, end.centre) && spans_vessel(search, &end))
      LIST_PUSH(*search->ends, end);
  }
  free(members.items);
  free(faces);
  free(neighbours);
}

// The section whose depth behind a point of the surface equals its radius. Behind a side wall the vessel is
// longer than it is deep, and there is none.
static bool find_first_section(EndSearch *search, Vec point, Vec inward, double chord, TubeSection *section) {
  double depth = chord / 16;
  for (int round = 0; round < 4; round++) {
    if (!find_section(search, vec_add_scaled(point, inward, depth), inward, 0.7 * chord, section))
      return false;
    depth = section->mean;
  }
  return true;
}

// Goes on by one radius, and turns `inward` along the centre line. False unless the vessel is still a tube of
// about that radius.
static bool follow_tube(EndSearch *search, double radius, TubeSection *section, Vec *inward) {
  Vec from = section->centre;
  if (!isinf(cast_ray(search, from, *inward, radius)) ||
      !find_section(search, vec_add_scaled(from, *inward, radius), *inward, 2 * radius, section))
    return false;
  *inward = vec_unit(vec_sub(section->centre, from));
  return section->mean > 0.75 * radius && section->mean < 1.33 * radius && section->most < 2 * section->least;
}

// If the point is near the tip of a tube that is three radii long or more, moves it to the tip, turns
// `inward` along the tube, and gives the section one radius behind.
static bool approach_tip(EndSearch *search, Vec *point, Vec *inward, TubeSection *first) {
  double diagonal = bounds_diagonal(search->mesh->tree.bounds);
  double chord = cast_ray(search, vec_add_scaled(*point, *inward, 1e-7 * diagonal), *inward, diagonal);
  if (isinf(chord) || !find_first_section(search, *point, *inward, chord, first)) return false;
  TubeSection section = *first;
  if (!follow_tube(search, first->mean, &section, inward)) return false;
  Vec onward = *inward;
  double depth = cast_ray(search, first->centre, vec_scale(*inward, -1), 1.6 * first->mean);
  if (isinf(depth) || !follow_tube(search, first->mean, &section, &onward)) return false;
  *point = vec_add_scaled(first->centre, *inward, -depth);
  return true;
}

// The face is what the section sees ahead. At a fork it sees past the tip, into the branches.
static void add_tip(EndSearch *search, Vec tip, Vec outward, const TubeSection *section) {
  double reach = vec_length(vec_sub(tip, section->centre)) + 0.75 * section->mean;
  VesselEnd end = {tip, outward, MATHS_PI * section->mean * section->mean, section->most, 0, 0};
  for (int i = 0; i < 2 * SPOKES; i++) {
    Vec from = ends_point_around(section->centre, outward, (i < SPOKES ? 0.45 : 0.85) * section->least,
                                 (double)i / SPOKES);
    double depth = cast_ray(search, from, outward, reach);
    if (isinf(depth)) return;
    ends_include(&end, vec_add_scaled(from, outward, depth));
  }
  LIST_PUSH(*search->ends, end);
}

// Whether a facet is so like the one that was last tried that it would fare the same. `thickness` is the
// mesh's volume over its area, which is half the radius of a pipe.
static bool repeats(const Facet *facet, const Facet *tried, double thickness) {
  return vec_dot(facet->normal, tried->normal) > 0.97 &&
         vec_length(vec_sub(facet->origin, tried->origin)) < 0.25 * thickness;
}

static void add_tips(EndSearch *search) {
  const Mesh *mesh = search->mesh;
  const Facet *tried = NULL;
  for (uint32_t i = 0; i < mesh->tree.count && search->ends->count <= MAX_VESSEL_ENDS; i++) {
    if (tried && repeats(&mesh->tree.facets[i], tried, mesh->volume / mesh->area)) continue;
    tried = &mesh->tree.facets[i];
    Vec point = triangle_centre(&mesh->tree.triangles[i]), inward = vec_scale(tried->normal, -1);
    TubeSection section;
    bool is_tip = true;
    for (int round = 0; round < 4 && is_tip; round++)
      is_tip = approach_tip(search, &point, &inward, &section) && !is_near_an_end(search->ends, point);
    if (is_tip) add_tip(search, point, vec_scale(inward, -1), &section);
  }
}

const VesselEnds *mesh_ends(Mesh *mesh) {
  if (mesh->has_ends) return &mesh->ends;
  EndSearch search = {.mesh = mesh, .ends = &mesh->ends};
  add_holes(&search);
  if (mesh->ends.count < 2) {
    add_flat_faces(&search);
    add_tips(&search);
  }
  free(search.cuts.items);
  mesh->has_ends = true;
  return &mesh->ends;
}
