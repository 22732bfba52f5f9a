// The lattice Boltzmann solver. All here is in the lattice's units: a cell's side, a lattice step, and the
// fluid's density are 1. Its state is the populations after a collision.
#pragma once

#include "features/fluid/boltzmann_kernel.h"
#include "features/fluid/leaks.h"
#include "features/fluid/openings.h"

// Up to this, a collision leaves enough of the viscous stress to tell what that was.
#define MOST_UNSTEADY_VISCOSITY 0.1

// A cut link whose end moves: with a face of the space, or as an opening's flow rate has it.
typedef struct {
  uint32_t link, drive;
  float gain, inflow; // for each unit of the drive: what the population gains, and the mass that is meant to
} DrivenLink;

// A cut link of an opening. All but the first four follow from its face's profile.
typedef struct {
  uint32_t link;
  int face;
  float area, depth; // the second is of its cell's centre, behind the face
  float outward[3];
  float beyond;               // how far its middle lies outside the face
  float at_cell, at_middle;   // of the profile
  float slope, slope_at_cell; // of that, along the link
} FaceLink;

typedef struct {
  FluidDomain domain;
  FluidLinks links;
  FluidOpenings openings;
  Bounces bounces;
  WallPatches patches;
  LIST(DrivenLink) driven; // these two are in the order of their links
  LIST(FaceLink) face_links;
  double *amplitudes;               // by face: the multiple of its profile that enters
  double unit_fluxes[MAX_OPENINGS]; // of an opening's profiles together
  float *populations, *next, *leaks;
  float *resistance;    // by cell
  bool is_porous;       // anywhere on this rank
  CellMoments *moments; // by cell
  double viscosity;
  bool is_unsteady; // so that the profile at an opening need not be the developed one
  double relief; // added to the density of every opening that is held at a pressure; see conditions_relieve()
  Drives drives; // a pressure is given as a density
  Comm *comm;
  uint64_t steps;
  double seconds;
} Boltzmann;

// Collective, and fails on all ranks alike. The fluid is at rest. Free the solver even if this fails.
bool boltzmann_init(Boltzmann *solver, const Model *model, Comm *comm, Error *error);
void boltzmann_free(Boltzmann *solver);

// Call after writing `resistance`.
void boltzmann_note_resistance(Boltzmann *solver);
// Collective. Updates what the openings need to know of the flow through them. It should come every few
// steps.
void boltzmann_gauge(Boltzmann *solver);
// Collective.
void boltzmann_step(Boltzmann *solver);
// Collective. Fills the moments and the cut links' populations, and changes no state. Returns the peak speed,
// which is infinite if the solver has blown up.
double boltzmann_observe(Boltzmann *solver);
// Keeps the flow as it is, for a step that is `factor` times as long. That scales the viscosity too.
void boltzmann_rescale(Boltzmann *solver, double factor);

// How many of each are done in this step. Start with zeros.
typedef struct {
  size_t links, driven, face_links, wall_cells;
} ConditionCursor;

// In boundary_conditions.c.
void conditions_init(Boltzmann *solver);
// Collective, before each streaming. Sets `relief`.
void conditions_relieve(Boltzmann *solver);
// Fills the cut links' populations and the leaks of the tiles up to this one, and perhaps some more.
void conditions_apply(Boltzmann *solver, ConditionCursor *cursor, const FluidTile *tile);
// How the pressure of the developed flow rises towards the outside of a link's face.
double conditions_gradient(const Boltzmann *solver, const FaceLink *link);

static inline Vec moments_velocity(const CellMoments *moments) {
  return vec(moments->velocity[0], moments->velocity[1], moments->velocity[2]);
}

static inline Vec boltzmann_momentum(const Boltzmann *solver, uint32_t cell) {
  const float *f = solver->populations + population_slot(solver->links.directions, cell, 0);
  Vec sum = {0};
  for (int i = 1; i < solver->links.directions; i += 2)
    sum = vec_add_scaled(sum, direction_vector(i), f[(size_t)i * MAX_LANES] - f[(size_t)(i + 1) * MAX_LANES]);
  return sum;
}
