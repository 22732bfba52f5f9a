// Makes, cuts and changes the links that rules have asked for.
#pragma once

#include "features/links/ends.h"
#include "world/request.h"

// The variant of an action. Its subject is the side of the agent's own end, and its field is the link's
// variable.
typedef enum {
  LINK_CUT,
  LINK_CUT_ALL,
  LINK_SET,
  LINK_ADD,
  LINK_SCALE_UP,
  LINK_SCALE_DOWN,
  LINK_MAKE,
  LINK_BEGIN_WITH // gives a value to a link that is new
} LinkChange;

// The second has no target. It is about the child of the birth that has its `purpose`.
extern const ActionType LINK_ACTION, LINK_CHILD_ACTION;

// Collective, before the rows change.
void link_changes_commit(World *world, const Requests *requests, Error *error);
// Not collective. Once the children are born, and before the exchange.
void link_changes_commit_births(World *world, const Requests *requests, Error *error);
// Collective. Both of those, for the requests of one agent's turn.
void link_changes_commit_turn(World *world, const Requests *requests, Error *error);
