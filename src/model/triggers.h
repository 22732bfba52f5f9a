// The triggers that make a member of a body run a rule. Leaving a rule out never changes a result: it is left
// out only while it would not fire, or would only repeat what it has done.
#pragma once

#include "model/basics.h"
#include "model/graph.h"

// Each of a type's rules has a bit. Those that have no room of their own share the last, and always run.
#define RULES_PUSHES_WANTED UINT32_C(1)
#define RULES_OVERFLOW (UINT32_C(1) << 31)
#define RULES_ALL UINT32_MAX

// A member's place is among the things that rarely change only if its body is at rest.
typedef enum { GUARD_AT_REST, GUARD_IN_MOTION, GUARD_KINDS } GuardKind;

typedef struct {
  bool repeats;        // the rule must run in every step in which the conditions hold
  NodeList conditions; // those that it cannot fire without, and whose changes are all noticed
} Guard;

typedef struct {
  bool drives, only_drives; // it pushes or moves the agent itself
  bool may_unpin_self, may_unpin_others;
  // The rest is filled in only for the adhesion observer.
  bool pushes_by_position; // it only pushes, by the agent's place and by what never changes
  bool asks_who_touches;
  uint32_t bit, companions; // the second must run whenever it does
  Guard guards[GUARD_KINDS];
  NodeList settings; // the parts that are the same for all agents, and change now and then
} RuleTriggers;

// The rules of one type that each kind of change concerns.
typedef struct {
  uint32_t *by_field;             // of the member itself
  uint32_t by_contact[MAX_TYPES]; // with an agent of that type, which has come, gone or changed
  uint32_t by_any_contact, by_proximity;
  TypeSet near; // the types that `by_proximity` is about
  uint32_t driving;
} TypeTriggers;
