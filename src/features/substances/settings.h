// What a model says of substances that diffuse.
#pragma once

#include "model/model.h"

enum { MAX_SUBSTANCES = 64 };

// A value in the cells, or their fragments, whose centres lie in a region.
typedef struct {
  int region; // or NO_INDEX for all
  const Node *value;
  Origin origin;
} Patch;

// A substance's cells fill the box exactly, and each holds the concentration at its centre.
typedef struct {
  const char *name;
  Origin origin;
  double diffusion, decay;
  double tolerance; // the share of an update's change that may be left unsolved
  uint32_t every;   // steps between updates
  uint32_t cells[3];
  Vec spacing;
  bool through_walls;
  const Node *faces[3][2]; // by axis and side: the value that it is held at, or NULL if it is closed
  const Node **openings;   // by the fluid's opening: what enters there, or NULL for the value of its face
  bool is_carried;
  Patch *start, *fixed; // later ones override earlier ones
  size_t start_count, fixed_count;
} Substance;

// Where absorb() books what it takes of a substance. Both are fields of agents.
typedef struct {
  int substance;
  int into, asked; // the second is hidden. It sums what is asked until an update, and then has what was got
} UptakeBooking;

typedef struct {
  Substance substances[MAX_SUBSTANCES];
  size_t substance_count;
  struct ChemicalReaction *reactions; // these are in chemistry.h
  struct ReactionNetwork *networks;
  size_t reaction_count, network_count;
  UptakeBooking bookings[MAX_FIELDS];
  size_t booking_count;
} SubstanceSettings;

extern Feature substances_feature;
extern const NodeType SUBSTANCE_SAMPLE, SUBSTANCE_AMOUNT;

// Its variant is one of these, and its value is the amount.
extern const ActionType EXCHANGE_ACTION;
enum { SECRETED, WANTED, EXCHANGES };
// An absorb() that books. Its field is the booking's `asked`.
extern const ActionType BOOKING_ACTION;

static inline bool substances_meet_walls(const Model *model) {
  return model->walls.count > 0 || model_has_floors(model);
}

static inline SubstanceSettings *substance_settings(const Model *model) {
  return model->settings[substances_feature.slot];
}

// What an update of a substance solves: by multigrid, or by Jacobi's iteration with Chebyshev's acceleration.
// On a chessboard each pass needs only the cells of one colour, so a sweep makes two: Golub and Varga's
// cyclic method.
typedef struct {
  double coupling[3];  // by axis: diffusion times the time between updates, over the spacing squared
  double retention;    // 1, and what decays in that time
  double radius;       // a bound on the eigenvalues of the iteration
  bool is_chequered;   // unless a periodic axis has an odd number of cells
  bool uses_multigrid; // in place of sweeps
  uint32_t sweeps;
} DiffusionPlan;

DiffusionPlan substance_plan(const Substance *substance, const Box *box, double dt);

// In cells: how far diffusion reaches in an update.
static inline double diffusion_plan_range(const DiffusionPlan *plan) {
  return sqrt(fmax(plan->coupling[0], fmax(plan->coupling[1], plan->coupling[2])) / plan->retention);
}
