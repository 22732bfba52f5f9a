// The actions that a group's process has chosen, and that each member must carry out itself: push, spawn,
// emit and the like.
#pragma once

#include "abstraction/groups/groups.h"
#include "rules/routine.h"

// All zeros is an empty set. Both lists are by group, and then by the process's order.
typedef struct {
  const SharedProcess *process;
  LIST(bool) given;
  LIST(Vec) values;
} Orders;

struct Effects;

void orders_begin(Orders *orders, const SharedProcess *process, const Groups *groups);
void orders_free(Orders *orders);
void orders_give(Orders *orders, size_t order, Row group, Vec value);
// Collective. Records the actions of the owned members, as if each had taken them.
void orders_pass_on(Orders *orders, struct Effects *effects);
