// The table of groups: agents that share processes. On the fixed schedule, a group has one value for each
// pooled field. A member's own column keeps what it had when the two were last in step, and that is its
// memory: the group's change since then is added to it on demand.
#pragma once

#include "abstraction/groups/columns.h"
#include "partition/decomposition.h"
#include "partition/halo.h"
#include "world/world.h"

typedef struct {
  double value;
  double base; // the value when members were last in step; NaN once a rule has set it without regard to them
} Pooled;

// Where an agent's own rules and plans would have it walk.
typedef struct {
  double task, goal;
  Vec2 point;
} Intent;

// What those who follow need to know of their leader's walk.
typedef struct {
  float velocity[2], left;
  uint32_t goal, target;
  Intent intent;
  bool on_way, arrived, blocked;
} Lead;

// A group lives with its leader, and has a ghost wherever that has one. Groups must not be moved.
typedef struct {
  Table table; // the ids are those of meta-agents
  const Model *model;
  double distance;      // the unit of the strain between two agents
  double radius, reach; // within which they may join, and a member stays near its leader
  uint64_t *leader;     // 0 once it has broken up
  uint8_t *level;
  float *confidence;
  Position *position; // the leader's, at the end of the last step
  uint32_t *size;
  Lead *lead;
  Pooled *pooled[MAX_FIELDS]; // by field; three in a row for a vector
  Halo halo;

  // Those who were members when the world was last exchanged, ghosts too.
  LIST(uint32_t) starts;
  RowList members, leader_rows; // the second is ROW_NONE for a group that has broken up
} Groups;

// They are the first part of the observer's state.
static inline Groups *groups_of(const World *world) {
  return world->states[groups_feature.slot];
}

void groups_init(Groups *groups, const Model *model);
// Gives an empty table its columns of pooled values. On the fixed schedule, it has them from the start.
void groups_add_pooled(Groups *groups);
void groups_free(Groups *groups);

// Collective. Sends the groups after their leaders, which must just have migrated.
void groups_migrate(Groups *groups, const Decomposition *decomposition, Comm *comm);
// Collective. Makes a ghost of a group wherever `halo` has one of its leader.
void groups_make_ghosts(Groups *groups, const Agents *agents, const Halo *halo, Comm *comm);
// Lists the members, and sets their slots and the sizes of the owned groups.
void groups_list_members(Groups *groups, Agents *agents);
// Collective. Every member has its group, and each group has one leader, on its own rank. See
// base/invariant.h.
bool groups_validate(const Groups *groups, const World *world, Error *error);
// Fills `rows` with those below `end` that are members still, and returns their count.
size_t groups_members(const Groups *groups, const Agents *agents, Row group, Row end,
                      Row rows[LARGEST_GROUP]);

static inline int groups_parts(const Groups *groups, int field) {
  return groups->model->fields.items[field].kind == VALUE_VECTOR ? 3 : 1;
}
static inline Pooled *groups_pooled(const Groups *groups, int field, Row group) {
  return groups->pooled[field] + (size_t)group * (size_t)groups_parts(groups, field);
}
static inline bool pooled_has_changed(Pooled pooled) {
  return !(pooled.value == pooled.base);
}
