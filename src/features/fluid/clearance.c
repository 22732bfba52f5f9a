// Finds a cell's distance to the walls. Near an opening, the boundary's own distance would be that to the
// opening.
#include "features/fluid/clearance.h"

// In spacings.
static const double deepest = 2.8, near_opening = 1.8;

// The cell itself if it has fluid, or else the nearest that has.
static FluidCell nearest_fluid(const FluidDomain *domain, FluidCell cell) {
  for (int squared = 0; squared <= 3; squared++)
    STEPS_EACH (domain, 1, step)
      if (step_squared(step) == squared && domain_find(domain, cell_shifted(cell, step, 1)).owner != NO_RANK)
        return cell_shifted(cell, step, 1);
  return cell;
}

// To the tangent plane of the side wall that rays meet first.
static double clearance_beside(const FluidDomain *domain, const OpeningFace *face, FluidCell cell) {
  FluidBoundary boundary = {.model = domain->model};
  Vec from = domain_centre(domain, nearest_fluid(domain, cell));
  double nearest = INFINITY, clearance = deepest * domain->spacing;
  STEPS_EACH (domain, 1, step) {
    BoundaryHit hit;
    if (step_squared(step) == 0 ||
        !boundary_hit(&boundary, from,
                      vec_scale(vec_unit(domain_way(domain, step)), deepest * domain->spacing), &hit) ||
        hit.share >= nearest || vec_dot(hit.outward, face->outward) > face->least_alignment)
      continue;
    nearest = hit.share;
    clearance = vec_dot(vec_sub(hit.point, domain_centre(domain, cell)), hit.outward);
  }
  boundary_free(&boundary);
  return clearance;
}

float clearance_of_cell(const FluidOpenings *openings, FluidCell cell) {
  const FluidDomain *domain = openings->domain;
  Vec centre = domain_centre(domain, cell);
  double clearance = boundary_clearance(domain->model, centre, deepest * domain->spacing);
  const OpeningFace *face = openings_face_near(openings, centre, near_opening * domain->spacing);
  if (face) clearance = face->is_flat ? clearance_beside(domain, face, cell) : NAN;
  return (float)(clearance / domain->spacing);
}
