// Sums over neighbours whose term lies along the way to the neighbour, with a size that depends smoothly on
// the distance alone. The size is replaced by a polynomial in single precision, and the terms are added as
// integers.
#pragma once

#include "rules/frame.h"
#include "world/agents.h"

enum {
  RADIAL_TERMS = 16,
  RADIAL_BITS = 22, // of the largest size
  RADIAL_FAINT = 32 // sizes that average less than the largest over this would lose too many digits
};

// Lengths are shares of the longest distance at which the law holds.
typedef struct {
  float quantum[3];
  // The query's condition holds between the inner bounds, and fails beyond the outer.
  float inner[2], outer[2];
  float middle, stretch; // the polynomial is in (distance - middle) * stretch
  int term_count;        // even; or 0 if the query has no such law
  float terms[RADIAL_TERMS];
  double unit; // of the polynomial's values
} RadialLaw;

// All zeros is none.
typedef struct {
  LIST(RadialLaw) laws;
  Map law_of; // by query
} RadialLaws;

// For an OP_NEIGHBOUR_SUM. NULL unless it has a law that a polynomial matches to within 2^-20 of its largest
// size. The result lasts until the next call.
const RadialLaw *radial_law_of(RadialLaws *known, const Model *model, const Node *query);
void radial_laws_free(RadialLaws *known);

// Answers the query for the listed lanes of the frame, whose neighbours lie in `others` at the `ranges` of
// their slots. `others` is padded with rows that exist. Leaves in the list, and returns the number of, the
// lanes that need double precision: where the agent's ways are round, a distance is too near a bound, or the
// terms are faint.
KERNEL_DECLARE(size_t, radial_sum, const RadialLaw *law, const Agents *agents, const Frame *frame,
               const Row *others, const Range *ranges, uint32_t *lanes, size_t count, double *const out[]);
