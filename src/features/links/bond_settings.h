// What a model says of bonds.
#pragma once

#include "model/model.h"

enum { MAX_BOND_KINDS = 8, MAX_BONDS = 64 };

// The fields that holon keeps for a kind of bond, from its first.
enum { BOND_COUNT, BOND_ANCHORED, BOND_BROKEN, BOND_FIELDS };

typedef struct {
  const char *name, *partners_name, *anchor_name; // the last two are of its columns
  Origin origin;
  SpringLaw law; // the model has a copy, by the same index
  uint32_t most; // that an agent has with others
  int first_field;
  bool joins_agents; // some rule bonds one to another
} BondKind;

typedef struct {
  BondKind bond_kinds[MAX_BOND_KINDS];
  size_t bond_kind_count;
  bool agents_bond; // some rule joins two
} BondSettings;

extern Feature bonds_feature;

// The subject of each is the kind. The first joins the target, if its value holds; the second the region that
// is its value. The third releases the target, or else all.
extern const ActionType BOND_ACTION, ANCHOR_ACTION, UNBOND_ACTION;

static inline BondSettings *bond_settings(const Model *model) {
  return model->settings[bonds_feature.slot];
}
