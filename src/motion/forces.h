// The forces on each agent during one step.
#pragma once

#include "world/world.h"

// A sum of contact forces in fixed point, which no order changes.
typedef struct {
  int32_t at[3];
  uint32_t strain; // bounds the size of the terms so far, in units of 2^STRAIN_SHIFT
} ContactForce;

enum { STRAIN_SHIFT = 10, MAX_STRAIN = 1 << (31 - STRAIN_SHIFT) };

typedef LIST(Vec4f) Vec4fList;

// All zeros is an empty set of loads. Each list is by row, and has no items if the model does not need it.
// Only the rows of the active set mean anything.
typedef struct Forces {
  LIST(ContactForce) contact;
  float force_quantum;
  // How far the sums have come. They are good while the world has had no further exchange or rebuild.
  uint64_t exchanges, rebuilds;
  size_t contacts_added;
  uint32_t strain;
  Vec4fList push, shift; // what rules ask for: a force, and a displacement
} Forces;

// In an exchanged world: finds the contacts, engages the members, clears the loads, and adds the forces of
// contacts and bonds.
void forces_begin(Forces *forces, World *world, Error *error);
// For an exchange, as its InteriorWork: begins on the next step's sums.
bool forces_work_ahead(void *forces, World *world);
// Gives an owned member loads, if it has none in this step yet.
void forces_engage(Forces *forces, World *world, Row member);
void forces_free(Forces *forces);

ContactForce forces_of_spring(const Forces *forces, const Spring *spring);
static inline void contact_force_add(ContactForce *sum, ContactForce term) {
  for (int axis = 0; axis < 3; axis++)
    sum->at[axis] = (int32_t)((uint32_t)sum->at[axis] + (uint32_t)term.at[axis]);
  sum->strain += term.strain;
}

// The agents of contacts are fetched this far ahead.
enum { CONTACTS_AHEAD = 128 };

// Adds each contact's force to both agents. Returns MAX_STRAIN or more if a sum may have overflowed.
KERNEL_DECLARE(uint32_t, forces_add_contacts, const World *world, uint32_t step, size_t first, size_t end,
               float quantum, ContactForce *sums);
// The force on the first agent of each pair. The pairs are padded, and `forces` has room for the padding.
KERNEL_DECLARE(void, forces_of_contacts, const World *world, const Pairs *pairs, float quantum,
               ContactForce *forces);
