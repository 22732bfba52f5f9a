// The rigid motion of top-level meta-agents. A body belongs to the rank that owns its centre, and has a ghost
// on every rank that its members could be on. All of these keep it up to date, from sums that they share.
#pragma once

#include "abstraction/bodies/columns.h"
#include "abstraction/bodies/rotation.h"
#include "abstraction/bodies/scales.h"
#include "world/clusters.h"
#include "world/world.h"

// What a body hands on to those that are made from it.
typedef struct {
  uint32_t trial_ends; // the last step of the validation under way, or 0
  uint32_t
      pinned; // it is at rest. On the fixed schedule, only a validation that finds no pinned member ends that
  uint32_t wraps;   // it meets itself around a periodic axis, and so cannot turn
  uint32_t suspect; // its parent broke up, so it is to be validated at once; or see splitting.h
} BodyStatus;

// Its weight is what resists a force: the members' mass or, without inertia, their drag.
typedef struct {
  Quaternion turn;
  Vec velocity, angular_momentum;
  Vec nudge;           // out of walls, in the next step
  double weight, drag; // 0 if it is pinned
  Matrix inertia_root; // of the second moment of the weight, in the body's frame; zeros if it cannot turn
  uint64_t size;
  BodyStatus status;
} Body;

#define NEVER_TESTED UINT32_MAX

// What the adaptive schedule remembers of a body.
typedef struct {
  uint32_t test_at;
  // These three are for one at rest.
  float least_radius; // of its members
  float drift[3];     // how far the changes in their loads would have moved it
  float creep;        // likewise, had they all pointed one way
  // And the rest for one that moves.
  float depth;               // in members, from the surface to the middle
  float pace[3];             // its last load over its weight
  uint32_t has_pace;         // it has taken a step
  float force[3], torque[3]; // of the rules' pushes, when they were last summed
  uint32_t summed_at;
  float coasted;      // since then
  uint32_t regime;    // of those pushes, or 0 if they are to be summed again
  uint32_t restraint; // how many times the length of its coasts is halved
} BodyHistory;

enum { POSE_AXES, POSE_VELOCITY = POSE_AXES + 3, POSE_SPIN, POSE_VECTORS };

// What carries the members. The axes are those of the body's frame.
typedef struct {
  Triple at[POSE_VECTORS];
} Pose;

// Where a body was when the drift of its members was last known.
typedef struct {
  Position centre; // with that drift for a radius
  float turn[4];
} DriftAnchor;

// A body that coasts is not shoved.
enum { LOAD_FORCE, LOAD_TORQUE, LOAD_SHOVE, LOAD_KEPT_FORCE = LOAD_SHOVE, LOAD_KEPT_TORQUE, LOAD_KINDS };

// The sums over a body's members in a step. All zeros between steps.
typedef struct {
  bool loaded, overflowed;
  uint64_t sum[LOAD_KINDS][4];
} BodyForce;

// What the members tell a body after a step. All zeros between steps.
typedef struct {
  float lowest[3], highest[3]; // of the ways out of walls
  float reach;
  bool changed; // it needs a new fit
} MemberReport;

// Of the loads on the members of a body at rest in a step, in quanta of force.
typedef struct {
  Span sum;
  int64_t sizes;
} Excess;

// Must not be moved.
typedef struct {
  World *world;
  Table table;
  Position *centre; // with a radius that takes in every member
  Body *body;
  BodyHistory *history; // NULL on the fixed schedule
  // These are valid in an exchanged world.
  Halo halo;
  Map row_of;
  BodyMembers members;   // see bodies_list_members()
  BodyMembers out;       // on validation
  RowList exposed;       // held by a moving body, and near an outsider or with ghosts
  RowList carried;       // the owned members that moving bodies hold, a body at a time
  RowList first_carried; // by body, and one more
  RowList carrier_of;    // by agent, for those
  LIST(Pose) poses;      // this and the next five are by body
  LIST(DriftAnchor) drift_anchors;
  LIST(BodyForce) body_forces;
  LIST(MemberReport) member_reports;
  LIST(Excess) excesses;
  LIST(bool) behind; // its members are not yet where it has taken them
  bool any_behind;
  uint32_t regime;                // of this step's pushes, or 0 if no body may coast
  bool any, any_moves, any_rests; // on any rank; the last holds members that are not pinned
  uint32_t next_verdict;          // the step in which a validation next ends, or UINT32_MAX
  bool reshaped; // bodies were made or have grown since they were exchanged; set on every rank or none
  uint64_t rebuilds, rebalances, sorts; // the world's, when they were
} Bodies;

void bodies_init(Bodies *bodies, World *world);
void bodies_free(Bodies *bodies);
// Collective. Call after the world has been exchanged.
void bodies_exchange(Bodies *bodies);
// Collective. Enough to change bodies once more, before the world is exchanged again.
void bodies_update_in_place(Bodies *bodies);
void bodies_anchor(Bodies *bodies, Row body, float drift);
// Fills in `members`: the owned ones in order of row, those out on validation included. None is then behind.
void bodies_list_members(Bodies *bodies);
// Likewise, with only those of the bodies that are marked.
void bodies_list_members_of(Bodies *bodies, const bool *marks);
Row bodies_row_of(const Bodies *bodies, Row member);
static inline bool body_moves(const Body *body) {
  return body->weight > 0;
}
// Whether the pushes on a moving body are summed in this step.
static inline bool bodies_ask_for_pushes(const Bodies *bodies, Row body) {
  return !bodies->regime || bodies->history[body].regime != bodies->regime;
}
// Every rank must call this. `values` has an item for each row, and each becomes the merger of all the ranks'
// items for that body. Merging must not depend on order.
void bodies_combine(Bodies *bodies, void *values, size_t size, void (*merge)(void *into, const void *other));
void bodies_combine_flags(Bodies *bodies, bool *flags);
void bodies_combine_counts(Bodies *bodies, uint32_t *counts);

// Where a member belongs, from the body's centre.
Span bodies_expected_offset(const Bodies *bodies, BodyMember member);
// Where it is, from the centre. This may be more than half a periodic box.
Span bodies_actual_offset(const Bodies *bodies, BodyMember member);
