// The faces through which the fluid enters and leaves. Every rank knows them all.
#pragma once

#include "features/fluid/links.h"
#include "features/fluid/profile.h"

// A connected piece of an opening, in the model's units.
typedef struct {
  int opening;
  bool is_flat;
  bool is_end; // it faces one way. Otherwise it is a porous wall, which the fluid crosses evenly
  Vec centre, outward, along[2];
  double least_alignment; // the cosine between `outward` and the normal of a point on it
  double behind, ahead;   // how far it reaches from the plane through its centre
  Vec2 low, high;         // in that plane
  Bounds bounds;
  DuctProfile profile; // in spacings
  // In the lattice's units: its area, and the flux of its profile as taken at the boundary and at the cells.
  double area, unit_flux, unit_flux_in_cells, peak;
} OpeningFace;

typedef struct {
  const FluidDomain *domain;
  LIST(OpeningFace) faces;
  OpeningLinks own_links,
      own_rim; // the second end on a face's rim and count as wall, but have the face's normal
} FluidOpenings;

// Collective, and fails on all ranks alike. Takes over the candidates. Free the openings even if this fails.
bool openings_init(FluidOpenings *openings, const FluidDomain *domain, OpeningLinks candidates, Comm *comm,
                   Error *error);
void openings_free(FluidOpenings *openings);

// The face to which a point of the boundary belongs, or NULL.
const OpeningFace *openings_face_at(const FluidOpenings *openings, Vec point, Vec outward);
// One that may be within this distance of a point, or NULL.
const OpeningFace *openings_face_near(const FluidOpenings *openings, Vec point, double distance);
double face_profile_at(const FluidDomain *domain, const OpeningFace *face, Vec point);
// Where the normal through a point of the face's plane meets the face itself. False if it misses.
bool face_point_over(const FluidDomain *domain, FluidBoundary *boundary, const OpeningFace *face,
                     Vec2 in_plane, BoundaryHit *hit);

static inline Vec face_plane_point(const OpeningFace *face, Vec2 in_plane) {
  return vec_add_scaled(vec_add_scaled(face->centre, face->along[0], in_plane.x), face->along[1], in_plane.y);
}
// The way by which the fluid leaves through a link.
static inline Vec face_outward_at(const OpeningFace *face, const OpeningLink *link) {
  return face->is_end ? face->outward : link->hit.outward;
}
// The flux through a link of a unit speed, and so the share of the area that the link stands for.
static inline double link_area(const FluidDomain *domain, const OpeningLink *link, Vec outward) {
  return 6 * direction_weight(domain->dimensions, link->direction) *
         vec_dot(direction_vector(link->direction), outward);
}
