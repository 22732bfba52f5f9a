// Updates the positions of the members of moving bodies. That is put off until they are read, so a step costs
// nothing for a member that nothing is near.
#pragma once

#include "abstraction/bodies/bodies.h"

static inline Triple member_arm(const Arm *in_frame, const Pose *pose) {
  const float *arm = in_frame->at;
  const Triple *axes = pose->at + POSE_AXES;
  return axes[0] * arm[0] + axes[1] * arm[1] + axes[2] * arm[2];
}

// All of a body's members, if they are behind.
void member_positions_catch_up(Bodies *bodies, Row body);
// The same, and returns the farthest that any has come since the pair list was made.
double member_positions_drift(Bodies *bodies, Row body);
// As the world's MemberUpdater, with the bodies for context.
void member_positions_on_request(void *context, Row member);
// The members that are near an outsider, or have ghosts. Call it when the bodies have moved.
void member_positions_update_exposed(Bodies *bodies);
// For a body that has just moved near a wall, with members that were not behind until then. One that it takes
// through the wall stays, and is marked as leaving.
void member_positions_past_walls(Bodies *bodies, Row body, MemberReport *report);

KERNEL_DECLARE(void, member_positions_update, const Bodies *bodies, const Row *rows, size_t count);
