// What a model says of the fluid that holon computes.
#pragma once

#include "features/fluid/fluid.h"

enum { MAX_OPENINGS = 64, MAX_LOADED_REGIONS = 16, BOX_FACES = 6 };

// The numbers that set the fluid in motion: the body force, the velocity of each face of the space, and each
// opening's pressure or flow rate.
enum { DRIVE_FORCE = 0, DRIVE_FACES = 3, DRIVE_OPENINGS = DRIVE_FACES + 3 * BOX_FACES };
enum { MAX_DRIVES = DRIVE_OPENINGS + MAX_OPENINGS };

typedef struct {
  double at[MAX_DRIVES];
} Drives;

typedef struct {
  const char *name;
  Origin origin;
  int region;
  bool by_pressure; // or else by flow rate
} FluidOpening;

typedef struct {
  bool is_on;
  Origin origin, spacing_origin;
  double viscosity, density, spacing;
  bool starts_at_rest; // and is followed in time, whatever drives it
  FluidGrid grid;
  FluidOpening openings[MAX_OPENINGS];
  size_t opening_count;
  const Node *drives[MAX_DRIVES];         // NULL where there is none
  NodeList drive_nodes;                   // all that those are made of, in order
  int loaded_regions[MAX_LOADED_REGIONS]; // those whose force the model reads
  size_t loaded_count;
  int force_field, blocks_field;

} FluidSettings;

extern Feature fluid_feature;

static inline FluidSettings *fluid_settings(const Model *model) {
  return model->settings[fluid_feature.slot];
}

static inline bool fluid_face_moves(const FluidSettings *settings, int face) {
  return settings->drives[DRIVE_FACES + 3 * face] != NULL;
}

static inline Vec drives_vector(const Drives *drives, int first) {
  return vec(drives->at[first], drives->at[first + 1], drives->at[first + 2]);
}

// Three copies of the populations, their sources, the moments, and an allowance for the walls.
static inline double fluid_bytes_per_cell(const Model *model) {
  return model->box.dimensions == 3 ? 600 : 300;
}
