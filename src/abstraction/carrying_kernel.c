#include "abstraction/carrying.h"
#include "base/simd.h"

SIMD void place_member(const Bodies *bodies, Row row, Row body, const WideTriple *per_length) {
  const Agents *agents = &bodies->world->agents;
  if (bodies->world->fate.items[row] & FATE_LEAVES) return;
  const Pose *pose = &bodies->poses.items[body];
  Triple arm = carrying_arm(agents, row, pose);
  Triple velocity = pose->at[POSE_VELOCITY] + triple_cross(pose->at[POSE_SPIN], arm);
  // The low bits of a sum whose last place is 1 are the rounded offset, wrapped round the box.
  LongTriple quanta = (LongTriple)(__builtin_convertvector(arm, WideTriple) * *per_length + MATHS_ROUNDER);
  Quad at = *(const Quad *)&bodies->centre[body] + __builtin_convertvector(quanta, Quad);
  Quad *place = (Quad *)&agents->place[row];
  Triple *motion = (Triple *)&agents->motion[row];
  *place = __builtin_shufflevector(at, *place, 0, 1, 2, 7);
  *motion = __builtin_shufflevector(velocity, *motion, 0, 1, 2, 7);
}

void KERNEL(carrying_place)(const Bodies *bodies, const Row *rows, size_t count) {
  enum { LOOK_AHEAD = 12 };
  const Agents *agents = &bodies->world->agents;
  const Vec per_length = bodies->world->box->per_length;
  const WideTriple scale = {per_length.x, per_length.y, per_length.z, 0};
  for (size_t i = 0; i < count; i++) {
    Row ahead = rows[i + LOOK_AHEAD < count ? i + LOOK_AHEAD : i];
    __builtin_prefetch(&agents->arm[ahead]);
    __builtin_prefetch(&agents->place[ahead], 1);
    __builtin_prefetch(&agents->motion[ahead], 1);
    __builtin_prefetch(&bodies->carrier_of.items[ahead]);
    place_member(bodies, rows[i], bodies->carrier_of.items[rows[i]], &scale);
  }
}
