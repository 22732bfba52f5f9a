// The table of agents, with the columns that the model needs.
#pragma once

#include "model/model.h"
#include "space/estimate_columns.h"
#include "space/trip.h"
#include "state/table.h"

// A vector in single precision. The fourth word fills a SIMD record; in a velocity it holds the mass.
typedef struct {
  float at[3], mass;
} Motion;

typedef struct {
  float at[3];
} Arm;

// Where a walker wishes to step: a unit vector, shorter as it slows to a stop, and 0 if it stands.
typedef struct {
  float at[2];
  float left, pace; // the way that it has still to go, and its free speed
} Wish;

// In metres a second.
#define MOST_WALKING_SPEED 20.0

// One that is settling has arrived, and makes for a spot of its own. One that is redirected has been given
// its target by a group, and has yet to find the way.
enum {
  COURSE_NONE,
  COURSE_ON_WAY,
  COURSE_STRAIGHT,
  COURSE_BLOCKED,
  COURSE_SETTLING,
  COURSE_SETTLED,
  COURSE_REDIRECTED
};

// How a walker is getting on.
typedef struct {
  uint32_t goal, trip; // the orders that this is for
  uint32_t target, state;
  uint32_t waypoint; // that of its leg, + 1
  float stalled;     // seconds, which progress wears off
  Flat aim;
  double beyond;
} Course;

typedef struct {
  uint32_t kind, step; // the kind is a message's index + 1, or 0 for an empty place
  uint64_t sender;
  Vec value;
} Letter;

// How an agent's body holds it. One that is out on validation is not held. A resting member is kept in place
// although it has a mass; on the fixed schedule, such a one counts as pinned.
enum { HELD_NOT, HELD_MOVING, HELD_PINNED, HELD_RESTING };

// What a step has done to an agent, beyond moving it.
enum {
  FATE_REMOVED = 1,
  FATE_LEAVES = 2,    // a change in itself takes it out of its body
  FATE_REWEIGHED = 4, // its mass has changed, on the fixed schedule
  FATE_YIELDS = 8     // it leaves its body as it is
};

// Why a member has loads in this step.
enum {
  ENGAGED = 1,
  ENGAGED_TIED = 2,    // it touches an outsider, or has a spring
  ENGAGED_DRIVEN = 4,  // all its pushes have been worked out
  ENGAGED_STRAINED = 8 // the load of its ties may not be what it was at its last check
};

// The state of a member on the adaptive schedule: which of its rest loads are to be taken anew, and why it is
// to yield. An agent keeps YIELD_TO_TEST until it is judged again.
enum {
  YIELD_REBASES_TIES = 1,
  YIELD_REBASES_PUSH = 2, // until then, its push is remembered whole, and in the world's frame
  YIELD_TO_LOAD = 4,
  YIELD_TO_PUSH = 8,
  YIELD_TO_DRIFT = 16,
  YIELD_TO_WALL = 32,
  YIELD_TO_TEST = 64,
  YIELD_TO_COST = 128
};

// The loads that a member came to rest under, in its body's frame. See abstraction/yielding.h.
typedef struct {
  float tied[3];   // of its contacts and springs with outsiders
  float excess[3]; // what those had come to differ by, when they were last added up
  float push[3];
  float allowance; // of the excess
} RestLoad;

// A role is the level of the agent's group, with this bit unless it leads; or 0 if it is in none.
enum { ROLE_FOLLOWS = 128 };

// The reaction of an agent that has agreed to another's.
#define REACTION_JOINED UINT32_MAX

// Marks an agent that has no id yet. The other bits are its random key and its seniority among the newborn.
#define NEWBORN (UINT64_C(1) << 63)

typedef struct {
  Table table;
  const Model *model;
  const Box *box;
  uint8_t *type;
  Place *place;
  Motion *motion;
  float *cohesion;            // NULL unless the model is cohesive
  void *variable[MAX_FIELDS]; // by field: a uint8_t for a truth, a double for a number, three for a vector

  uint64_t *partners[MOST_BOND_KINDS]; // see bonds_of()
  Place *anchor[MOST_BOND_KINDS];

  Wish *wish; // these two are NULL without walkers
  Course *course;
  Letter *inbox; // as many for each row as an inbox holds, the most urgent first

  Trip *trip;     // these two are NULL without roads
  uint32_t *spot; // where it last was among the vehicles in order

  uint64_t *site; // its id. These two are NULL without sites
  Row *site_row;
  uint32_t *reaction; // in this step: the one that it has begun, or 0. NULL if no rule reacts

  uint64_t *parent; // the meta-agent directly above, or 0. NULL when abstraction is off

  // Membership of groups. These two are NULL unless processes are shared.
  uint8_t *role;
  Row *slot;             // the group's row
  unsigned carried_role; // the least of one who leaves walking to its leader
  EstimateColumns estimates;

  // Membership of bodies. These are NULL without the adhesion observer.
  bool is_adaptive;
  uint64_t *body; // the meta-agent at the top, or 0
  Arm *arm;       // from the body's centre, in the body's frame
  uint8_t *held;
  uint32_t *pending;   // a member's rules that are to be run; see rules/pending.h
  uint8_t *changed;    // a member's neighbours have yet to hear of a change in it
  uint8_t *engagement; // 0 for a free agent
  // These two are for the fixed schedule alone.
  uint32_t *trial_ends; // the last step of the validation for which a member is out, or 0
  uint8_t *failed;      // that validation
  // And these for the adaptive one.
  Place *earlier;        // at the observer's last look
  uint32_t *released_at; // the step at whose end it last left a body
  RestLoad *rest_load;
  uint8_t *yield_state;
} Agents;

// A resumed run keeps the schedule of the adhesion observer that it began with, whatever the model says.
void agents_init(Agents *agents, const Model *model, bool is_adaptive);

static inline size_t variable_size(const Field *field) {
  return field->kind == VALUE_TRUTH ? 1 : field->kind == VALUE_VECTOR ? sizeof(Vec) : sizeof(double);
}
// Whether the agent moves as part of a body.
static inline bool agents_attached(const Agents *agents, Row row) {
  return agents->held && agents->held[row];
}
static inline bool agents_leads(const Agents *agents, Row row) {
  return agents->role[row] != 0 && agents->role[row] < ROLE_FOLLOWS;
}
static inline bool agents_carried(const Agents *agents, Row row) {
  return agents->role && agents->role[row] >= agents->carried_role;
}
static inline Vec motion_vector(Motion motion) {
  return vec(motion.at[0], motion.at[1], motion.at[2]);
}
static inline void motion_set(Motion *motion, Vec vector) {
  for (int axis = 0; axis < 3; axis++) motion->at[axis] = (float)vector.at[axis];
}

static inline bool agents_are_at_rest(const Agents *agents, Row row) {
  return agents->held[row] >= HELD_PINNED;
}
static inline bool agents_are_on_trial(const Agents *agents, Row row) {
  return agents->trial_ends && agents->trial_ends[row];
}
// Members with the same key cannot move past each other, so nothing is computed between them; they are
// fellows. On the adaptive schedule, that holds for all that are at rest.
static inline uint64_t agents_island(const Agents *agents, Row member) {
  return agents->is_adaptive && agents_are_at_rest(agents, member) ? 1 : agents->body[member];
}
static inline bool agents_held_together(const Agents *agents, Row a, Row b) {
  return agents_attached(agents, a) && agents_attached(agents, b) &&
         agents_island(agents, a) == agents_island(agents, b);
}
// Between the members of a moving body, the answer does not flicker with the rounding of their places.
bool agents_touch(const Agents *agents, Row a, Row b);

static inline const TypeTriggers *agents_triggers(const Agents *agents, Row row) {
  return &agents->model->types.items[agents->type[row]].triggers;
}
// Something has happened to an agent that touches the member.
static inline void agents_heed_contact(Agents *agents, Row member, Row other) {
  agents->pending[member] |= agents_triggers(agents, member)->by_contact[agents->type[other]];
}

float agents_largest_radius(const Agents *agents, Row first, Row end);
// The owned agents from `first` on that are held in this way, or more firmly.
Row agents_count_held(const Agents *agents, Row first, uint8_t how);

// Makes the agent a member of nothing.
void agents_release(Agents *agents, Row row);

// One component of a field, for each of `rows`.
void agents_load(const Agents *agents, const Model *model, int field, int part, const Row *rows, size_t count,
                 double *restrict values);
// A number or a truth is in x.
Vec agents_get(const Agents *agents, const Model *model, int field, Row row);
// Why the field cannot take the value, such as "is negative"; or NULL if it can.
const char *agents_objection(int field, Vec value);
// Returns whether the value changed.
bool agents_set(Agents *agents, const Model *model, int field, Row row, Vec value);
