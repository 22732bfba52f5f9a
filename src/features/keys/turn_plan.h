// What the rules that run in turns ask about groups.
#pragma once

#include "features/keys/settings.h"

// All are new arrays. Release them with free().
typedef struct {
  // By query. Nothing that turns do can change its answers, so they are worked out beforehand.
  bool *is_foreseen;
  bool *needs_roster; // by search
  bool any;
} KeyTurnPlan;

KeyTurnPlan keys_plan_turns(const Model *model);
// Adds the nodes that a rule reads to `needed`, without their arguments, and the searches of its actions to
// `is_listed`.
void keys_mark_rule(const Rule *rule, bool *needed, bool *is_listed);
