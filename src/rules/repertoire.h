// A type's rules, compiled, with what each needs before it is worth running for an agent.
#pragma once

#include "rules/dependence.h"
#include "rules/routine.h"
#include "space/agents.h"

// An agent's circumstances in a step, as bits. Alarm k is CIRCUMSTANCE_ALARM << k.
enum {
  CIRCUMSTANCE_MOBILE = 1,  // it is not pinned
  CIRCUMSTANCE_TOUCHED = 2, // by an agent outside its body
  CIRCUMSTANCE_ALARM = 4,
  ALL_CIRCUMSTANCES = (CIRCUMSTANCE_ALARM << MAX_ALARMS) - 1
};

enum { KEY_VALUES = 1024 };

typedef struct {
  const Rule *rule;
  uint32_t number;  // among all the types' rules
  unsigned needs;   // circumstances
  uint64_t runs_in; // bit c is set if circumstances c meet those needs
  bool may_unpin;
  int key;                               // the value that it needs of the repertoire's key, or NO_INDEX
  bool drives;                           // it may push or move a member of a body
  Dependence driving;                    // of that; fickle unless it only pushes the agent itself
  const Routine *for_free, *for_members; // a member's alarm stands in for the draw of chance
  const Routine *guard;                  // the conditions that like agents have in common, or NULL
  const Routine *bid;                    // gives the target of its claim, or sends its invitations; or NULL
} CompiledRule;

typedef struct {
  LIST(CompiledRule) rules;
  unsigned needs;            // of any of them
  TypeSet touching;          // the types that those which need a contact ask about
  LIST(const Node *) alarms; // the chance that each stands for
  NodeList shared_state;     // the loads that the guards make
  Dependence guarding;
  const Routine *choice; // gives the option that an agent takes; or NULL
  const Node *key; // a load that many of them compare with a whole number, as plans do their task; or NULL
} Repertoire;

// Those of one process or, given NO_INDEX, of none. They are numbered by their places among the type's rules,
// from `first_number`.
Repertoire repertoire_compile(const Model *model, const Type *type, int process, uint32_t first_number,
                              Library *library);
void repertoire_free(Repertoire *repertoire);
