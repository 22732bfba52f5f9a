// The vector loop that turns a body's pose into its members' positions.
#include "abstraction/bodies/member_positions.h"
#include "base/simd.h"

SIMD void place_member(const Pose *pose, const Position *centre, const Arm *from_centre,
                       const WideTriple *per_length, Position *position, Vec4f *motion) {
  Triple arm = member_arm(from_centre, pose);
  Triple velocity = pose->at[POSE_VELOCITY] + triple_cross(pose->at[POSE_SPIN], arm);
  // The low bits of a sum whose last place is 1 are the rounded offset, wrapped round the box.
  LongTriple quanta = (LongTriple)(VECTOR_CONVERT(arm, WideTriple) * *per_length + MATHS_ROUNDER);
  Quad at = *(const Quad *)centre + VECTOR_CONVERT(quanta, Quad);
  *(Quad *)position = VECTOR_SHUFFLE(at, *(Quad *)position, 0, 1, 2, 7);
  *(Triple *)motion = VECTOR_SHUFFLE(velocity, *(Triple *)motion, 0, 1, 2, 7);
}

void KERNEL(member_positions_update)(const Bodies *bodies, const Row *rows, size_t count) {
  enum { LOOK_AHEAD = 32 };
  // Copied, so that the stores cannot seem to change them.
  const World *world = bodies->world;
  const Arm *arms = world->agents.arm;
  const uint8_t *fates = world->fate.items;
  const Row *carrier_of = bodies->carrier_of.items;
  const Pose *poses = bodies->poses.items;
  const Position *centres = bodies->centre;
  Position *positions = world->agents.position;
  Vec4f *motions = world->agents.motion;
  const WideTriple per_length = {world->box->per_length.x, world->box->per_length.y, world->box->per_length.z,
                                 0};
  for (size_t i = 0; i < count; i++) {
    Row row = rows[i], ahead = rows[i + LOOK_AHEAD < count ? i + LOOK_AHEAD : count - 1],
        body = carrier_of[row];
    __builtin_prefetch(&arms[ahead]);
    __builtin_prefetch(&positions[ahead], 1);
    __builtin_prefetch(&motions[ahead], 1);
    __builtin_prefetch(&carrier_of[ahead]);
    __builtin_prefetch(&fates[ahead]);
    if (!(fates[row] & FATE_LEAVES))
      place_member(&poses[body], &centres[body], &arms[row], &per_length, &positions[row], &motions[row]);
  }
}
