// The columns of walkers: each one's desired velocity, and its progress towards its target.
#pragma once

#include "features/crowds/settings.h"
#include "world/agents.h"

// Where a walker wishes to step: a unit vector, shorter as it slows to a stop, and 0 if it stands.
typedef struct {
  float at[2];
  float left, pace; // the way that it has still to go, and its free speed
} DesiredVelocity;

// In metres a second.
#define MAX_WALKING_SPEED 20.0

// One that is arriving has arrived, and makes for a spot of its own. One that is redirected has been given
// its target by a group, and has yet to find the way.
enum {
  COURSE_NONE,
  COURSE_ON_WAY,
  COURSE_STRAIGHT,
  COURSE_BLOCKED,
  COURSE_ARRIVING,
  COURSE_ARRIVED,
  COURSE_REDIRECTED
};

// How a walker is getting on.
typedef struct {
  uint32_t goal, trip; // the orders that this is for
  uint32_t target, state;
  uint32_t waypoint; // that of its leg, + 1
  float stalled;     // seconds, which progress wears off
  Vec2 aim;
  double beyond;
} Course;

typedef struct {
  DesiredVelocity *desired_velocity; // these two are NULL without walkers
  Course *course;
  // Where agents have roles: the least of one who leaves walking to its leader, and the least level from
  // which a group chooses the destination.
  unsigned carried_role, steering_level;
} WalkerColumns;

static inline WalkerColumns *walker_columns(const Agents *agents) {
  return agents->columns[crowds_feature.slot];
}
static inline bool agents_carried(const Agents *agents, Row row) {
  return agents->role && agents->role[row] >= walker_columns(agents)->carried_role;
}
