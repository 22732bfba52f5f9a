// A type's rules, compiled.
#pragma once

#include "rules/routine.h"
#include "world/agents.h"

enum { KEY_VALUES = 1024 };

typedef struct {
  const Rule *rule;
  uint32_t number; // among all the types' rules
  int key;         // the value that it needs of the compiled rules' key, or NO_INDEX
  const Routine *routine;
  const Routine *test, *actions;      // its two halves, for a sweep; NULL if it cannot have one
  const Routine *guards[GUARD_KINDS]; // NULL where a guard has no conditions
  const Routine *bid;                 // gives the target of its claim, or sends its invitations; or NULL
} CompiledRule;

typedef struct {
  LIST(CompiledRule) rules;
  bool any_only_drives;
  const Routine *choice; // gives the option that an agent takes; or NULL
  const Node *key; // a load that many of them compare with a whole number, as plans do their task; or NULL
} CompiledRules;

// Those of one process or, given NO_INDEX, of none. They are numbered by their places among the type's rules,
// from `first_number`.
CompiledRules compiled_rules_compile(const Type *type, int process, uint32_t first_number, Library *library);
// One rule by itself. It leaves out the conditions that are the same for all agents.
const Routine *compiled_rules_routine(Library *library, const Rule *rule);
void compiled_rules_free(CompiledRules *compiled_rules);
