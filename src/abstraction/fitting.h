// Makes bodies to fit their members: centre, weight, inertia and momentum.
#pragma once

#include "abstraction/bodies.h"

// An owned agent whose `body` column names the body to be made.
typedef struct {
  Row row;
  Standing standing; // that of the body it was in
  Place reference;   // the same for all members of the new body
  Span offset;       // from there
  Vec nudge;         // that the body it was in had still to take
  uint32_t tests_spared;
  uint32_t restraint; // of the body that it was in
} Joiner;

typedef LIST(Joiner) Joiners;

// A member of the body that it is in now. One that is out on validation keeps the place where it is expected.
Joiner fitting_rejoin(const Bodies *bodies, Member member);
// Collective. Drops the bodies that are marked in `replaced`, makes the joiners' bodies, and frees the list.
// The world must then be settled.
void fitting_replace(Bodies *bodies, const bool *replaced, Joiners *joiners);
