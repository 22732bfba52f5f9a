// The test of rigidity, by which bodies form. An agent is rigid if, since the last search for bodies, it and
// those tied to it have moved as one piece: so nearly that the rest of their motion, extrapolated, stays
// within the tolerance. In a heat bath its ties must also be too deep to break, and enough to fix it.
#pragma once

#include "abstraction/bodies/bodies.h"

// In radii. Rounding moves agents by less.
#define LEAST_SLIP 1e-5

typedef struct {
  uint32_t window;  // the steps since the earlier places were noted; 0 if that is too short to judge any but
                    // the pinned
  uint32_t horizon; // those that motion is carried forward for
  bool is_loaded;   // some agent that can move has been pushed, now or before
  float force_quantum;
} Observation;

// Of a rigid agent's ties, over the window.
typedef struct {
  float slip;            // their largest motion that is no turning
  float dilation;        // their mean growth
  float give;            // by how much they could change before their force had changed as much again
  bool is_on_surface;    // they leave one side of it open
  bool is_tied_to_fixed; // one is to an agent at rest, or to an anchor
  bool has_loose_tie;    // one is to an agent that cannot join its body
} Strain;

typedef struct {
  Pairs links;     // between agents that may be in one body
  Strain *strains; // of the rigid agents, by row from `first`
  Row first;
  // On all ranks: the agents that have been out on a test for the window, and the root mean square of their
  // slip beyond the thermal, in their radii.
  uint64_t tested;
  double tested_slip;
} Rigidity;

// Collective, in an exchanged world. The members of the bodies that are marked in `barred` get no links.
// Gives each free agent that is rigid its allowance of load.
Rigidity rigidity_survey(Bodies *bodies, const bool *barred, Observation observation);
void rigidity_free(Rigidity *rigidity);
// Whether anything but their own ties can set agents in motion.
bool rigidity_is_driven(const Model *model);
