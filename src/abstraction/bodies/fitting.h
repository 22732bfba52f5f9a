// Computes bodies from their members: centre, weight, inertia and momentum.
#pragma once

#include "abstraction/bodies/bodies.h"

// An owned agent whose `body` column names the body to be made.
typedef struct {
  BodyMember member;  // of the body that it was in, or of ROW_NONE
  BodyStatus status;  // that of that body
  Position reference; // the same for all members of the new body
  uint32_t test_at;   // the new body is tested by then, and no later than the old one would have been
  Span offset;        // from the reference
} Joiner;

typedef LIST(Joiner) Joiners;

// A member of the body that it is in now. One that is out on validation keeps the place where it is expected.
Joiner fitting_rejoin(const Bodies *bodies, BodyMember member);
// Collective. Drops the bodies that are marked in `replaced`, makes the joiners' bodies, and frees the list.
// The world must then be exchanged.
void fitting_replace(Bodies *bodies, const bool *replaced, Joiners *joiners);
