// The rigid motion of top-level meta-agents. A body belongs to the rank that owns its centre, and has a ghost
// on every rank that its members could be on. All of these keep it up to date, from sums that they share.
#pragma once

#include "abstraction/rotation.h"
#include "space/world.h"

// What a body hands on to those that are made from it.
typedef struct {
  uint32_t trial_ends; // the last step of the validation under way, or 0
  uint32_t pinned;     // once set, cleared only by a validation that finds no pinned member
  uint32_t wraps;      // it meets itself around a periodic axis, and so cannot turn
  uint32_t suspect;    // its parent broke up, so it is to be validated at once
} Standing;

// Its weight is what resists a force: the members' mass or, without inertia, their drag.
typedef struct {
  Turn turn;
  Vec velocity, angular_momentum;
  Vec nudge;           // out of walls, in the next step
  double weight, drag; // 0 if it is pinned
  Matrix inertia_root; // of the second moment of the weight, in the body's frame; zeros if it cannot turn
  uint64_t size;
  Standing standing;
} Body;

typedef struct {
  Row row, body;
} Member;

// Must not be moved.
typedef struct {
  World *world;
  Table table;
  Place *centre; // with a radius that takes in every member
  Body *body;
  // These hold while the world is settled.
  Halo halo;
  LIST(Member) members;  // the owned ones, including those out on validation
  bool any, any_moves;   // on any rank
  uint32_t next_verdict; // the step in which a validation next ends, or UINT32_MAX
  bool reshaped;         // bodies were made or have grown since they were settled; set on every rank or none
  uint64_t rebuilds, rebalances; // the world's, when they were
} Bodies;

void bodies_init(Bodies *bodies, World *world);
void bodies_free(Bodies *bodies);
// Collective. Call after the world has been settled.
void bodies_settle(Bodies *bodies);
static inline bool body_moves(const Body *body) {
  return body->weight > 0;
}
// Every rank must call this. `values` has an item for each row, and each becomes the merger of all the ranks'
// items for that body. Merging must not depend on order.
void bodies_combine(Bodies *bodies, void *values, size_t size, void (*merge)(void *into, const void *other));

// Where a member belongs, from the body's centre.
Span bodies_expected_offset(const Bodies *bodies, Member member);
// Where it is, from the centre. This may be more than half a periodic box.
Span bodies_actual_offset(const Bodies *bodies, Member member);
