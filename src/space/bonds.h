// Springs between agents, and from agents to fixed points. Each of two agents keeps the other's id, and both
// work out the same length, so that they agree on a break without a word.
#pragma once

#include "base/map.h"
#include "space/agents.h"
#include "space/pairs.h"

// The end of a bond that an owned agent has.
typedef struct {
  Row row, partner; // the second is ROW_NONE if the bond is an anchor
  uint32_t kind;
  float force[3];
} Spring;

// All zeros is none. It holds while the world is settled.
typedef struct {
  LIST(Spring) springs; // all but those between fellows
  Map row_of;           // of the ghosts, and of the owned agents that have bonds
  bool is_listed;       // for the present rows
  Pairs ties;
} Bonds;

struct World;

void bonds_free(Bonds *bonds);
// Collective, as the last part of settling. Breaks the bonds that are stretched too far or have lost an end,
// and finds the forces of the rest.
void bonds_review(struct World *world);
// Finds the force of a spring. False if it breaks.
bool bonds_stretch(const struct World *world, Spring *spring);
// The contacts, and after them the pairs that have a spring and do not touch.
const Pairs *bonds_find_ties(struct World *world);

// An agent's partners of one kind, in rising order. Zeros follow the last.
static inline uint64_t *bonds_of(const Agents *agents, const Model *model, size_t kind, Row row) {
  return agents->partners[kind] + (size_t)row * model->matter.bond_kinds[kind].most;
}
uint32_t bonds_count(const Agents *agents, const Model *model, size_t kind, Row row);
bool bonds_include(const Agents *agents, const Model *model, size_t kind, Row row, uint64_t partner);
static inline bool bonds_anchored(const Agents *agents, const Model *model, size_t kind, Row row) {
  return ((const uint8_t *)agents->variable[model->matter.bond_kinds[kind].first_field + BOND_ANCHORED])[row];
}

// These change the end that an owned agent has. There must be room for a new one.
void bonds_attach(struct World *world, size_t kind, Row row, Row partner);
void bonds_detach(struct World *world, size_t kind, Row row, uint64_t partner);
// NULL releases the anchor.
void bonds_set_anchor(struct World *world, size_t kind, Row row, const Place *anchor);
// For a new agent whose fields are copies of another's.
void bonds_forget(Agents *agents, const Model *model, Row row);
