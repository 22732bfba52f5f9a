// Bonds: springs between agents, and from agents to fixed points. Each of two agents keeps the other's id,
// and both work out the same length, so that they agree on a break without a message.
#pragma once

#include "features/links/bond_settings.h"
#include "world/world.h"

typedef struct {
  uint64_t *partners[MAX_BOND_KINDS]; // see bonds_of()
  Position *anchor[MAX_BOND_KINDS];
} BondColumns;

// All zeros is none. It is valid in an exchanged world.
typedef struct {
  Map row_of;         // of the ghosts, and of the owned agents that have bonds
  uint64_t listed_at; // the world's count of rebuilds, when its springs were listed; or 0 if they are stale
} Bonds;

static inline BondColumns *bond_columns(const Agents *agents) {
  return agents->columns[bonds_feature.slot];
}
static inline Bonds *bonds_in(const World *world) {
  return world->states[bonds_feature.slot];
}

extern const SpringOps BONDS_AS_SPRINGS;

// Collective, as the last part of an exchange. Breaks the bonds that are stretched too far or have lost an
// end, and finds the forces of the rest.
void bonds_review(World *world);
// An agent's partners of one kind, in rising order. Zeros follow the last.
static inline uint64_t *bonds_of(const Agents *agents, const Model *model, size_t kind, Row row) {
  return bond_columns(agents)->partners[kind] + (size_t)row * bond_settings(model)->bond_kinds[kind].most;
}
uint32_t bonds_count(const Agents *agents, const Model *model, size_t kind, Row row);
bool bonds_include(const Agents *agents, const Model *model, size_t kind, Row row, uint64_t partner);
// Adds the rows of an owned agent's partners.
void bonds_add_partners(const World *world, size_t kind, Row row, RowList *found);
static inline bool bonds_anchored(const Agents *agents, const Model *model, size_t kind, Row row) {
  return ((const uint8_t *)
              agents->variable[bond_settings(model)->bond_kinds[kind].first_field + BOND_ANCHORED])[row];
}

// These change the end that an owned agent has. There must be room for a new one.
void bonds_attach(World *world, size_t kind, Row row, Row partner);
void bonds_detach(World *world, size_t kind, Row row, uint64_t partner);
// NULL releases the anchor.
void bonds_set_anchor(World *world, size_t kind, Row row, const Position *anchor);
// For a new agent whose fields are copies of another's.
void bonds_forget(Agents *agents, const Model *model, Row row);
