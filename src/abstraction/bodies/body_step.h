// One step of the rigid motion of many bodies, by the same schemes as for free agents.
#pragma once

#include "abstraction/bodies/bodies.h"

enum { BODY_BLOCK = 64 };

// Bodies lie along the last index, so that the compiler can give each a lane.
typedef double BodyNumbers[BODY_BLOCK];

typedef struct {
  size_t count;
  Row rows[BODY_BLOCK];
  BodyNumbers force[3], torque[3], shove[3]; // the last is the force that would make the rules' moves
  // The kernel fills in the rest.
  BodyNumbers stride; // the part of the step that forces made
  BodyNumbers swept,
      carried; // at least as far as any member has gone, in this step and since the last rebuild
  uint32_t centre[3][BODY_BLOCK];
  BodyNumbers turn[4], velocity[3], angular_momentum[3];
  float pose[POSE_VECTORS][3][BODY_BLOCK];
} BodyBlock;

// The bodies must be ones that move. Changes none of them.
KERNEL_DECLARE(void, body_step, const Bodies *bodies, BodyBlock *block);
