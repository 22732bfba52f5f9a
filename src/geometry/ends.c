// Lists and numbers the ends of any region.
#include "geometry/ends.h"

#include "base/maths.h"
#include "geometry/mesh_ends.h"
#include "geometry/solid.h"

// As shares of an end's radius: how far its region reaches beyond the face, and how far a probe lies from it.
static const double end_margin = 0.1, probe_depth = 0.02;
// Areas and places that agree this nearly count as equal, so that rounding does not decide the numbers.
static const double equal_share = 1e-3;

Vec ends_point_around(Vec centre, Vec axis, double distance, double turn) {
  Vec first = vec_unit(vec_cross(axis, fabs(axis.z) < 0.9 ? vec(0, 0, 1) : vec(1, 0, 0)));
  double angle = 2 * MATHS_PI * turn;
  return vec_add_scaled(vec_add_scaled(centre, first, distance * maths_cos(angle)), vec_cross(axis, first),
                        distance * maths_sin(angle));
}

void ends_include(VesselEnd *end, Vec point) {
  Vec offset = vec_sub(point, end->centre);
  end->radius = greater_of(end->radius, vec_length(vec_cross(offset, end->normal)));
  end->low = lesser_of(end->low, vec_dot(offset, end->normal));
  end->high = greater_of(end->high, vec_dot(offset, end->normal));
}

static void add_cylinder_ends(const Region *region, VesselEnds *ends) {
  const Cylinder *cylinder = &region->drawn_cylinder;
  double area = region->volume / cylinder->length;
  LIST_PUSH(*ends, (VesselEnd){cylinder->from, vec_scale(cylinder->axis, -1), area, cylinder->radius, 0, 0});
  LIST_PUSH(*ends, (VesselEnd){vec_add_scaled(cylinder->from, cylinder->axis, cylinder->length),
                               cylinder->axis, area, cylinder->radius, 0, 0});
}

static void add_ends_of_parts(const Region *region, VesselEnds *ends) {
  if (region->kind == SOLID_CYLINDER) add_cylinder_ends(region, ends);
  if (region->kind == SOLID_MESH) {
    const VesselEnds *found = mesh_ends(region->mesh);
    for (size_t i = 0; i < found->count; i++) LIST_PUSH(*ends, found->items[i]);
  }
  if (region->kind != SOLID_COMBINATION) return;
  add_ends_of_parts(region->combination.first, ends);
  if (region->combination.operation != REGION_DIFFERENCE) add_ends_of_parts(region->combination.second, ends);
}

// Nothing of the whole may lie in front of the face, as it does at a joint, and something must lie behind it.
static bool is_exposed(const Region *region, const VesselEnd *end) {
  double depth = probe_depth * end->radius;
  bool is_backed = false;
  for (int probe = 0; probe <= 8; probe++) {
    double distance = probe == 8 ? 0 : (probe < 4 ? 0.5 : 0.9) * end->radius;
    Vec point = ends_point_around(end->centre, end->normal, distance, probe / 4.0);
    if (region_contains(region, vec_add_scaled(point, end->normal, end->high + depth))) return false;
    is_backed |= region_contains(region, vec_add_scaled(point, end->normal, end->low - depth));
  }
  return is_backed;
}

static bool comes_before(const VesselEnd *a, const VesselEnd *b) {
  if (fabs(a->area - b->area) > equal_share * b->area) return a->area > b->area;
  for (int axis = 0; axis < 3; axis++)
    if (fabs(a->centre.at[axis] - b->centre.at[axis]) > equal_share * b->radius)
      return a->centre.at[axis] < b->centre.at[axis];
  return false;
}

// An insertion sort, since an order with a tolerance is not one that qsort() may be given.
static void sort_ends(VesselEnds *ends) {
  for (size_t i = 1; i < ends->count; i++) {
    VesselEnd end = ends->items[i];
    size_t at = i;
    for (; at > 0 && comes_before(&end, &ends->items[at - 1]); at--) ends->items[at] = ends->items[at - 1];
    ends->items[at] = end;
  }
}

VesselEnds region_ends(const Region *region) {
  VesselEnds ends = {0};
  add_ends_of_parts(region, &ends);
  size_t kept = 0;
  for (size_t i = 0; i < ends.count; i++)
    if (region->kind != SOLID_COMBINATION || is_exposed(region, &ends.items[i]))
      ends.items[kept++] = ends.items[i];
  ends.count = kept;
  if (kept <= MAX_VESSEL_ENDS) sort_ends(&ends);
  return ends;
}

Region *region_around_end(int dimensions, const VesselEnd *end) {
  double margin = end_margin * end->radius;
  return region_cylinder(dimensions, vec_add_scaled(end->centre, end->normal, end->low - margin),
                         vec_add_scaled(end->centre, end->normal, end->high + margin), end->radius + margin);
}
