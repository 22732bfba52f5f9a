// What a model says of walkers: their gait, and where they may be sent.
#pragma once

#include "geometry/ways.h"
#include "model/model.h"

#define WALKER_RADIUS 0.2

typedef enum { CHOOSE_QUICKEST, CHOOSE_NEAREST, CHOOSE_ANY } Choice;

// Somewhere to walk to. Each separate patch of it is a target.
typedef struct {
  const char *name;
  Origin origin;
  int region;
  double reach;    // how near is near enough
  bool is_entered; // it is neither an object nor a point, so a walker arrives only inside it
  Choice choice;
  TypeSet users;
  uint32_t first_target, target_count;
} Goal;

// The fields of a walker, in order. A goal is given by its index + 1.
enum { WALK_SPEED, WALK_TIME_GAP, WALK_ARRIVED, WALK_BLOCKED, WALK_GOAL, WALK_POINT, WALK_TRIP };
enum { GOAL_POINT = -1, GOAL_NONE };
typedef struct {
  double repulsion, repulsion_range, deference, wall_repulsion, wall_range, avoidance, noise;
  double upstairs, downstairs; // shares of the speed
} Gait;

// The indices of fields mean something only if a type has them.
typedef struct {
  TypeSet walkers;
  int walk_fields, walk_search;
  Gait gait;
  Waypoints waypoints;
  LIST(Goal) goals;
  LIST(Target) targets;
} CrowdSettings;

extern Feature crowds_feature;

static inline CrowdSettings *crowd_settings(const Model *model) {
  return model->settings[crowds_feature.slot];
}
