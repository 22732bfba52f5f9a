// The rows that a step must attend to: every free agent, and those members of bodies that are awake.
#pragma once

#include "space/agents.h"
#include "space/pairs.h"

typedef struct {
  Row first, end;
} Stretch;

// All zeros is an empty rota.
typedef struct {
  LIST(Stretch) stretches; // take in every free agent, and few others
  Row held;                // owned agents that bodies hold
  float largest_held_radius;
  RowList awake;
  TypeSet ignored[MAX_TYPES]; // by type: those whose touch means nothing to a member's rules
} Rota;

void rota_free(Rota *rota);
// After rows have moved, or been attached or released. Those before `first` are held, and no larger than
// `largest_radius`.
void rota_draw_up(Rota *rota, const Agents *agents, Row first, float largest_radius);
// Lists the members that are touched, or whose time has come. A pinned one sleeps through a touch that it
// ignores.
void rota_wake(Rota *rota, Agents *agents, const Pairs *contacts, uint32_t step);

KERNEL_DECLARE(void, rota_list_awake, const Agents *agents, uint32_t step, RowList *awake);
