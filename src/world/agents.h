// The table of agents, with the columns that the model needs.
#pragma once

#include "model/model.h"
#include "state/table.h"

// A vector in single precision. The fourth word fills a SIMD record; in a velocity it holds the mass.
typedef struct {
  float at[3], mass;
} Vec4f;

typedef struct {
  float at[3];
} Arm;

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

// A role is the level of the agent's group, with this bit unless it leads; or 0 if it is in none.
enum { ROLE_FOLLOWS = 128, NEVER_SHARED = 127 };

// The reaction of an agent that has agreed to another's.
#define REACTION_JOINED UINT32_MAX

// Marks an agent that has no id yet. The other bits are its random key and its seniority among the newborn.
#define NEWBORN (UINT64_C(1) << 63)

typedef struct Agents {
  Table table;
  const Model *model;
  const Box *box;
  uint8_t *type;
  Position *position; // these three are NULL in a model without a space
  Remainder *remainder;
  Vec4f *motion;
  float *cohesion;            // NULL unless the model is cohesive
  void *variable[MAX_FIELDS]; // by field: a uint8_t for a truth or a label, a double for a number, three for
                              // a vector

  void *columns[MAX_FEATURES]; // by feature: its pointers to its own columns
  uint32_t *reaction;          // in this step: the one that it has begun, or 0. NULL if no rule reacts

  // What the step must know of meta-agents. Each is NULL unless an observer has added it.
  uint64_t *parent; // the meta-agent directly above, or 0
  uint8_t *role;    // in a group that runs processes for it
  // These are for agents that sleep in rigid bodies.
  bool is_adaptive; // as the model's `sleeping`
  uint64_t *body;   // the meta-agent at the top, or 0
  Arm *arm;         // from the body's centre, in the body's frame
  uint8_t *held;
  uint32_t *pending;   // a member's rules that are to be run; see rules/pending.h
  uint8_t *changed;    // a member's neighbours have yet to hear of a change in it
  uint8_t *engagement; // 0 for a free agent
} Agents;

// A resumed run keeps the schedule of sleeping that it began with, whatever the model says.
void agents_init(Agents *agents, const Model *model, bool is_adaptive);
void agents_free(Agents *agents);
// For observers. Ghosts get the parent with these flags.
void agents_add_parent(Agents *agents, unsigned flags);
void agents_add_sleep_columns(Agents *agents);

static inline size_t variable_size(const Field *field) {
  return kind_is_byte(field->kind) ? 1 : field->kind == VALUE_VECTOR ? sizeof(Vec) : sizeof(double);
}
static inline Vec agents_point(const Agents *agents, Row row) {
  return box_point_finely(agents->box, agents->position[row], agents->remainder[row]);
}
static inline void agents_place(Agents *agents, Row row, Vec point) {
  agents->position[row] =
      box_position_finely(agents->box, point, agents->position[row].radius, &agents->remainder[row]);
}
// Whether the agent moves as part of a body.
static inline bool agents_attached(const Agents *agents, Row row) {
  return agents->held && agents->held[row];
}
static inline Vec motion_vector(Vec4f motion) {
  return vec(motion.at[0], motion.at[1], motion.at[2]);
}
static inline void motion_set(Vec4f *motion, Vec vector) {
  for (int axis = 0; axis < 3; axis++) motion->at[axis] = (float)vector.at[axis];
}

static inline bool agents_are_at_rest(const Agents *agents, Row row) {
  return agents->held[row] >= HELD_PINNED;
}
// Members with the same key cannot move past each other, so nothing is computed between them; they are
// siblings. On the adaptive schedule, that holds for all that are at rest.
static inline uint64_t agents_sibling_key(const Agents *agents, Row member) {
  return agents->is_adaptive && agents_are_at_rest(agents, member) ? 1 : agents->body[member];
}
static inline bool agents_held_together(const Agents *agents, Row a, Row b) {
  return agents_attached(agents, a) && agents_attached(agents, b) &&
         agents_sibling_key(agents, a) == agents_sibling_key(agents, b);
}
// Between the members of a moving body, the answer does not flicker with the rounding of their places.
bool agents_touch(const Agents *agents, Row a, Row b);

static inline const TypeTriggers *agents_triggers(const Agents *agents, Row row) {
  return &agents->model->types.items[agents->type[row]].triggers;
}
// Something has happened to an agent that touches the member.
static inline void agents_note_contact(Agents *agents, Row member, Row other) {
  agents->pending[member] |= agents_triggers(agents, member)->by_contact[agents->type[other]];
}

float agents_largest_radius(const Agents *agents, Row first, Row end);
// The owned agents from `first` on that are held in this way, or more firmly.
Row agents_count_held(const Agents *agents, Row first, uint8_t how);

// One component of a field, for each of `rows`.
void agents_load(const Agents *agents, const Model *model, int field, int part, const Row *rows, size_t count,
                 double *restrict values);
// A number or a truth is in x.
Vec agents_get(const Agents *agents, const Model *model, int field, Row row);
// Why the field cannot take the value, such as "is negative"; or NULL if it can.
const char *agents_refusal(int field, Vec value);
// What to set a built-in field to, so that a change too small for it is not lost; see base/dither.h.
Vec agents_dither(const Agents *agents, int field, Vec value, double threshold);
// Returns whether the value changed.
bool agents_set(Agents *agents, const Model *model, int field, Row row, Vec value);
