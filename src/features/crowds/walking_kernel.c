// The vector loops of the walking model, which take one walker and a vector of its neighbours at a time.
#include "base/simd.h"
#include "features/crowds/walking.h"

// Sums are taken in fixed point, so that the order of the neighbours does not matter.
static const float unit = 0x1p14F;
// In metres. Those farther above or below are on another floor. A walker who meets another head on, or up to
// the second of these to the right, passes on the right.
static const float storey = 1.5F, keep_right = 0.05F, passing_margin = 0.15F, avoidance_range = 0.8F;

// For each metre a second by which the one ahead is slower.
static const float overtaking = 2;

// Within 1% of e^x from -6 to 2.
SIMD Floats rough_exp(Floats x) {
  Floats y = simd_max(simd_min(x, simd_floats(2)), simd_floats(-24)) * (1.0F / 16);
  y = 1 + y * (1 + y * (0.5F + y * (1.0F / 6)));
  for (int i = 0; i < 4; i++) y *= y;
  return y;
}

typedef struct {
  Floats x, y, distance, contact; // the last is the sum of the radii
  Ints heeded;
} NeighbourVectors;

SIMD NeighbourVectors look_at(const Agents *agents, const Walker *walker, const Row *others,
                              size_t remaining) {
  Position own = agents->position[walker->row];
  Quads positions = simd_gather_quads(agents->position, others);
  Floats d[3];
  for (int axis = 0; axis < 3; axis++)
    d[axis] = simd_signed_to_floats(positions.at[axis] - own.at[axis]) * agents->box->narrow_quantum[axis];
  NeighbourVectors nearby = {d[0], d[1], simd_sqrt(d[0] * d[0] + d[1] * d[1]),
                             (Floats)positions.at[3] + own.radius, simd_first(remaining)};
  nearby.heeded &= (simd_abs(d[2]) < storey) & ((Floats)positions.at[3] > 0) & (nearby.distance > 0);
  for (const Screen *wall = walker->screens; wall < walker->screens + walker->screen_count; wall++)
    nearby.heeded &= (d[0] * wall->from[1] - d[1] * wall->from[0] > 0) |
                     (d[0] * wall->to[1] - d[1] * wall->to[0] <= 0) |
                     ((wall->to[0] - wall->from[0]) * (d[1] - wall->from[1]) -
                          (wall->to[1] - wall->from[1]) * (d[0] - wall->from[0]) >=
                      0);
  if (walker->squeeze > 0) {
    const float *desired_velocity = walker_columns(agents)->desired_velocity[walker->row].at;
    Quads desired_velocities = simd_gather_quads(walker_columns(agents)->desired_velocity, others);
    Floats meeting = -((Floats)desired_velocities.at[0] * desired_velocity[0] +
                       (Floats)desired_velocities.at[1] * desired_velocity[1]);
    nearby.contact *= 1 - walker->squeeze * simd_min(simd_max(2 * meeting, simd_floats(0)), simd_floats(1));
  }
  return nearby;
}

SIMD float total(Words sums) {
  uint32_t sum = 0;
  for (int lane = 0; lane < LANES; lane++) sum += sums[lane];
  return (float)(int32_t)sum / unit;
}

// Steps aside, early, from those ahead who stand, are slower or come the other way. Positive is to the left.
SIMD Floats sidestep(NeighbourVectors nearby, DesiredVelocity own, const Floats their[4], float strength) {
  Floats ahead = nearby.x * own.at[0] + nearby.y * own.at[1],
         aside = nearby.y * own.at[0] - nearby.x * own.at[1];
  Floats meeting = -2 * (their[0] * own.at[0] + their[1] * own.at[1]) - 1,
         gaining = (own.pace - their[3]) * overtaking;
  Floats size = simd_min(simd_max(simd_max(meeting, gaining), simd_floats(0)), simd_floats(1)) * strength *
                rough_exp((nearby.contact - nearby.distance) * (1 / avoidance_range));
  Ints in_the_way = (ahead > 0) & (simd_abs(aside) < nearby.contact + passing_margin);
  return simd_keep(in_the_way, simd_choose(aside > -keep_right, -size, size));
}

SIMD void find_direction(const Agents *agents, const Gait *gait, const Walker *walker, const Row *others,
                         size_t count, WalkerStep *walker_step) {
  DesiredVelocity own = walker_columns(agents)->desired_velocity[walker->row];
  bool stands = own.at[0] == 0 && own.at[1] == 0;
  float repulsion = (float)gait->repulsion, per_range = 1 / (float)gait->repulsion_range;
  Words sums[2] = {0};
  for (size_t i = 0; i < count; i += LANES) {
    NeighbourVectors nearby = look_at(agents, walker, others + i, count - i);
    Quads desired_velocities = simd_gather_quads(walker_columns(agents)->desired_velocity, others + i);
    const Floats their[] = {(Floats)desired_velocities.at[0], (Floats)desired_velocities.at[1],
                            (Floats)desired_velocities.at[2], (Floats)desired_velocities.at[3]};
    // Of two who press on, the one with less far to go has the right of way. As equals they would block a
    // door.
    Floats push = simd_choose(their[2] > own.left, simd_floats(repulsion * (float)gait->deference),
                              simd_floats(repulsion)) *
                  rough_exp((nearby.contact - nearby.distance) * per_range) / nearby.distance;
    Floats left = sidestep(nearby, own, their, (float)gait->avoidance);
    // One who stands gives way only to those who want to pass.
    Ints presses = their[0] * nearby.x + their[1] * nearby.y < 0;
    if (stands) nearby.heeded &= presses;
    // No one backs away from those who are leaving, or a dense crowd would drift backwards.
    Floats ahead = nearby.x * own.at[0] + nearby.y * own.at[1];
    Floats forward = simd_keep((ahead > 0) & ~presses, push * ahead * (1 - (float)gait->deference));
    sums[0] += simd_round(
        simd_keep(nearby.heeded, (forward * own.at[0] - push * nearby.x - left * own.at[1]) * unit));
    sums[1] += simd_round(
        simd_keep(nearby.heeded, (forward * own.at[1] - push * nearby.y + left * own.at[0]) * unit));
  }
  float x = own.at[0] + walker->urge[0] + total(sums[0]), y = own.at[1] + walker->urge[1] + total(sums[1]);
  walker_step->pressure = sqrtf(x * x + y * y);
  walker_step->direction[0] = walker_step->pressure > 0 ? x / walker_step->pressure : 0;
  walker_step->direction[1] = walker_step->pressure > 0 ? y / walker_step->pressure : 0;
}

WalkerStep KERNEL(walking_choose_step)(const Agents *agents, const Gait *gait, const Walker *walker,
                                       const Row *others, size_t count) {
  WalkerStep walker_step = {.gap = INFINITY};
  find_direction(agents, gait, walker, others, count, &walker_step);
  float x = walker_step.direction[0], y = walker_step.direction[1];
  Floats gaps = simd_floats(INFINITY);
  for (size_t i = 0; i < count; i += LANES) {
    NeighbourVectors nearby = look_at(agents, walker, others + i, count - i);
    Ints ahead = nearby.heeded & (nearby.x * x + nearby.y * y > 0) &
                 (simd_abs(nearby.y * x - nearby.x * y) < nearby.contact);
    gaps = simd_choose(ahead, simd_min(nearby.distance - nearby.contact, gaps), gaps);
  }
  for (int lane = 0; lane < LANES; lane++)
    walker_step.gap = gaps[lane] < walker_step.gap ? gaps[lane] : walker_step.gap;
  return walker_step;
}
