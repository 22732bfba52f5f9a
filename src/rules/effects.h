// What rules have decided in a step. Nothing changes until every agent has decided, so all read the old
// state; but each process commits its state before the next.
#pragma once

#include "base/random.h"
#include "motion/forces.h"
#include "partition/sparse_exchange.h"
#include "rules/reactions.h"
#include "rules/writes.h"

typedef struct {
  const Action *action; // ACTION_SPAWN or ACTION_DIVIDE
  Row parent;
  uint8_t type;
} Birth;

typedef struct {
  const Action *action;
  size_t birth;
  Vec value;
} BirthSetting;

// Stands between the machine and the agents while rules are run for an observer's meta-agents, each on the
// row of one member. Each call returns false to leave the matter to that member.
typedef struct {
  void *context;
  bool (*load)(void *context, const Node *load, const Row *rows, size_t count, double *values);
  bool (*record)(void *context, const Instruction *instruction, const Row *rows, size_t count);
} Proxy;

// Start with the world and the loads, and zeros.
typedef struct Effects {
  World *world;
  Forces *forces;
  Error *error;
  const Proxy *proxy;   // or NULL
  Writes state, body;   // to one's own state variables, and built-in fields
  bool for_members;     // the rows that act are members of bodies
  Writes members_state; // is kept apart, since each change must be noticed
  RowList changing;     // the members that may be about to leave their bodies, some of them twice

  SparseExchange influences; // on other agents
  Requests requests;
  Reactions reactions;
  // An agent's births and their settings are in the order of its rules.
  LIST(Birth) births;
  LIST(BirthSetting) birth_settings;
} Effects;

void effects_begin(Effects *effects, Error *error);
void effects_free(Effects *effects);
void effects_record(Effects *effects, const Instruction *instruction, const Row *rows, size_t count);
// Each agent's writes to its own state variables take effect, in the order of its rules.
void effects_commit_state(Effects *effects);
// Collective. Takes what agents do to others to their ranks, and completes `changing`.
void effects_deliver(Effects *effects, const Library *library);
// Of those that have been delivered, until they are committed.
static inline size_t effects_count_influences(const Effects *effects) {
  return sparse_count(&effects->influences);
}
Row effects_target(const Effects *effects, size_t influence);
// Then an agent's other writes take effect, and then those of others. Births are left for the caller.
void effects_commit(Effects *effects, const Library *library);

// Says that the action, unless it is NULL, has given a value that is not a number.
void effects_refuse_nan(Effects *effects, const Action *action);
// Likewise a push or a move that is not finite; and the type of a missing agent, to spawn().
void effects_refuse_motion(const Effects *effects, const Action *action);
void effects_refuse_type(const Effects *effects, const Action *action);
// What `+=`, `*=` or `/=` would make of a row's field.
Vec effects_changed_value(const World *world, const Action *action, Row row, Vec change);
// Sets a field now, or says in `error` why it cannot take the value. Returns whether that changed it.
bool effects_assign(World *world, const Action *action, Row row, Vec value, Error *error);
static inline Vec operand_vector(const double *const in[], size_t lane) {
  return in[1] ? vec(in[0][lane], in[1][lane], in[2][lane]) : vec(in[0] ? in[0][lane] : 0, 0, 0);
}
