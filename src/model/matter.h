// The parts of a model that living matter needs: substances that diffuse, bonds, and lineage.
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "model/graph.h"

enum { MOST_SUBSTANCES = 32, MOST_SWEEPS = 100000, MOST_BOND_KINDS = 8, MOST_BONDS = 64 };

// A value in the cells whose centres lie in a region.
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
  Patch *start, *fixed;    // later ones override earlier ones
  size_t start_count, fixed_count;
} Substance;

// The fields that holon keeps for a kind of bond, from its first.
enum { BOND_COUNT, BOND_ANCHORED, BOND_BROKEN, BOND_FIELDS };

typedef struct {
  const char *name, *partners_name, *anchor_name; // the last two are of its columns
  Origin origin;
  double stiffness, strength;
  double length; // at rest; negative for the sum of the radii
  uint32_t most; // that an agent has with others
  int first_field;
} BondKind;

enum { LINEAGE_MOTHER, LINEAGE_BORN, LINEAGE_GENERATION };

typedef struct {
  Substance substances[MOST_SUBSTANCES];
  BondKind bond_kinds[MOST_BOND_KINDS];
  size_t substance_count, bond_kind_count;
  int lineage_field; // the first of them, or 0 if none are kept
} Matter;

// How far beyond its length at rest a bond can be stretched.
static inline double bond_give(const BondKind *kind) {
  return kind->strength / kind->stiffness;
}

// What an update of a substance solves, by Jacobi's iteration with Chebyshev's acceleration.
typedef struct {
  double coupling[3]; // by axis: diffusion times the time between updates, over the spacing squared
  double retention;   // 1, and what decays in that time
  double least, most; // bounds on the eigenvalues of the iteration
  uint32_t sweeps;    // above MOST_SWEEPS if they are too many
} DiffusionPlan;

DiffusionPlan substance_plan(const Substance *substance, int dimensions, double dt, bool has_walls);
