// Finds distances to the fluid's boundary, and where segments cross it.
#include "features/fluid/boundary.h"

#include "features/fluid/settings.h"
#include "world/walls.h"

// Cuts that are this near, as shares of the way, are one.
static const double coincidence = 1e-7;

struct BoundaryCut {
  double share;
  const Region *region; // or NULL, for a face of the space
  int box_face;
};

void boundary_free(FluidBoundary *boundary) {
  free(boundary->of_region.items);
  free(boundary->cuts.items);
}

static const Region *shape(const Model *model, int region) {
  return model->regions.items[region].shape;
}

static Vec wrapped(const Box *box, Vec point) {
  Period period = {.low = box->origin};
  for (int axis = 0; axis < 3; axis++) period.size.at[axis] = box->periodic[axis] ? box->size.at[axis] : 0;
  return period_wrap(&period, point);
}

bool boundary_holds(const Model *model, Vec point) {
  return walls_allow(model, wrapped(&model->box, point));
}

double boundary_clearance(const Model *model, Vec point, double limit) {
  const Box *box = &model->box;
  double least = limit;
  point = wrapped(box, point);
  for (int axis = 0; axis < box->dimensions; axis++) {
    double along = point.at[axis] - box->origin.at[axis];
    if (!box->periodic[axis]) least = lesser_of(least, lesser_of(along, box->size.at[axis] - along));
  }
  SolidCursor nearby = walls_within(model, point, limit);
  for (const Wall *wall; least > -limit && (wall = walls_next(model, &nearby));) {
    double distance = region_distance(shape(model, wall->region), point, limit, NULL);
    if (wall->keeps_inside) distance = -distance;
    if (wall->except != NO_INDEX)
      distance = greater_of(distance, -region_distance(shape(model, wall->except), point, limit, NULL));
    least = lesser_of(least, distance);
  }
  return greater_of(least, -limit);
}

static void add_cut(FluidBoundary *boundary, struct BoundaryCut cut) {
  LIST_PUSH(boundary->cuts, cut);
  struct BoundaryCut *cuts = boundary->cuts.items;
  size_t place = boundary->cuts.count - 1;
  for (; place > 0 && cuts[place - 1].share > cut.share; place--) cuts[place] = cuts[place - 1];
  cuts[place] = cut;
}

static void cut_by_region(FluidBoundary *boundary, const Region *region, Vec from, Vec way) {
  region_crossings(region, from, way, &boundary->of_region);
  for (size_t i = 0; i < boundary->of_region.count; i++)
    add_cut(boundary, (struct BoundaryCut){boundary->of_region.items[i], region, NO_BOX_FACE});
}

static void find_cuts(FluidBoundary *boundary, Vec from, Vec way) {
  const Model *model = boundary->model;
  const Box *box = &model->box;
  boundary->cuts.count = 0;
  for (int axis = 0; axis < box->dimensions; axis++) {
    if (box->periodic[axis] || way.at[axis] == 0) continue;
    int side = way.at[axis] > 0;
    double share = (box->origin.at[axis] + side * box->size.at[axis] - from.at[axis]) / way.at[axis];
    if (share < 1) add_cut(boundary, (struct BoundaryCut){greater_of(share, 0), NULL, 2 * axis + side});
  }
  SolidCursor nearby = walls_within(model, from, vec_length(way));
  for (const Wall *wall; (wall = walls_next(model, &nearby));) {
    cut_by_region(boundary, shape(model, wall->region), from, way);
    if (wall->except != NO_INDEX) cut_by_region(boundary, shape(model, wall->except), from, way);
  }
}

// At an edge a moving face counts, so that the two links of a cell beneath it balance.
static int precedence(const Model *model, const struct BoundaryCut *cut) {
  return cut->region ? 0 : 1 + fluid_face_moves(fluid_settings(model), cut->box_face);
}

static BoundaryHit hit_at(const struct BoundaryCut *cut, Vec from, Vec way) {
  BoundaryHit hit = {cut->share, vec_add_scaled(from, way, cut->share), .box_face = cut->box_face};
  if (cut->region)
    region_distance(cut->region, vec_add_scaled(hit.point, way, -1e-4), vec_length(way), &hit.outward);
  else
    hit.outward.at[cut->box_face / 2] = 1;
  if (vec_dot(hit.outward, way) < 0) hit.outward = vec_scale(hit.outward, -1);
  return hit;
}

bool boundary_hit(FluidBoundary *boundary, Vec from, Vec way, BoundaryHit *hit) {
  const Model *model = boundary->model;
  Vec start = wrapped(&model->box, from);
  find_cuts(boundary, start, way);
  const struct BoundaryCut *cuts = boundary->cuts.items;
  for (size_t first = 0, next = 0; first < boundary->cuts.count; first = next) {
    const struct BoundaryCut *chosen = &cuts[first];
    for (; next < boundary->cuts.count && cuts[next].share <= cuts[first].share + coincidence; next++)
      if (precedence(model, &cuts[next]) > precedence(model, chosen)) chosen = &cuts[next];
    double end = next < boundary->cuts.count ? cuts[next].share : 1;
    if (chosen->region && boundary_holds(model, vec_add_scaled(start, way, (chosen->share + end) / 2)))
      continue;
    *hit = hit_at(chosen, start, way);
    hit->point = vec_add_scaled(from, way, hit->share);
    return true;
  }
  return false;
}
