// The vector loop of the integrator.
// With inertia, leapfrog with the drag taken at the mean of the old and new velocities, which gives the
// bath's temperature at any time step. Without, Euler and Maruyama's method. Kicks are uniform: only their
// variance matters (Dünweg and Paul).
#include "base/simd.h"
#include "motion/integrator.h"

SIMD Floats by_type(const Dynamics *dynamics, const float *table, const uint8_t *types) {
  if (dynamics->uniform_drag) return simd_floats(table[0]);
  return (Floats)simd_gather(table, simd_load_bytes(types) % MAX_TYPES);
}

SIMD void add_forces(const World *world, const Forces *forces, const Dynamics *dynamics, Row row,
                     Floats force[3]) {
  if (forces->contact.items) {
    Quads contact = simd_load_quads(forces->contact.items + row);
    for (int axis = 0; axis < 3; axis++)
      force[axis] = simd_signed_to_floats(contact.at[axis]) * forces->force_quantum;
  }
  if (forces->push.items) {
    Quads push = simd_load_quads(forces->push.items + row);
    for (int axis = 0; axis < 3; axis++) force[axis] += (Floats)push.at[axis];
  }
  if (!dynamics->heated) return;
  Quads bits = simd_random_bits(dynamics->key, world->agents.table.id + row, NULL);
  Floats kick = by_type(dynamics, dynamics->kick, world->agents.type + row);
  for (int axis = 0; axis < 3; axis++)
    if (axis < world->box->dimensions) force[axis] += simd_signed_to_floats(bits.at[axis]) * kick;
}

// As dither_narrow(), of the sum.
SIMD Floats add_dithered(Floats value, Floats change, float threshold) {
  Floats nearer = value + change, error = change - (nearer - value);
  Floats farther = (Floats)((Ints)nearer + (((Ints)nearer ^ (Ints)error) >> 31 | 1));
  return simd_choose(simd_abs(error) > threshold * simd_abs(farther - nearer), farther, nearer);
}

// A weak force or drag changes a velocity by less than its last place, unless there is heat to stir it.
SIMD void find_velocity(const Dynamics *dynamics, const Floats force[3], Floats drag, Quads motion,
                        Floats velocity[3]) {
  Floats mobility = 1 / (dynamics->inertial ? (Floats)motion.at[3] / dynamics->dt + drag * 0.5F : drag);
#pragma GCC unroll 3
  for (int axis = 0; axis < 3; axis++) {
    Floats old = (Floats)motion.at[axis], change = (force[axis] - drag * old) * mobility;
    velocity[axis] = !dynamics->inertial ? force[axis] * mobility
                     : dynamics->heated  ? old + change
                                         : add_dithered(old, change, dynamics->dither);
  }
}

// Returns the whole quanta of a move, and leaves the rest in the remainder of that axis. A long move has no
// rest.
SIMD Ints carry(Floats quanta, float dither, int axis, Words *remainders) {
  const uint32_t mask = (REMAINDER_STEPS - 1U) << REMAINDER_BITS * axis;
  Ints is_short = simd_abs(quanta) < 0x1p21F;
  Ints steps = (Ints)((*remainders & mask) >> REMAINDER_BITS * axis) +
               (Ints)simd_round(simd_keep(is_short, quanta) * (float)REMAINDER_STEPS + (dither - 0.5F));
  *remainders = (*remainders & ~mask) | ((Words)steps << REMAINDER_BITS * axis & mask);
  return (steps >> (REMAINDER_BITS - 1)) +
         (Ints)simd_round(simd_keep(~is_short & (simd_abs(quanta) < 0x1p30F), quanta));
}

// Cuts a move short at the faces of the box. With inertia, the agent bounces.
SIMD Ints stop_at_faces(Ints quanta, Ints at, Floats radius_in_quanta, bool inertial, Floats *velocity) {
  // It errs low, so that one who was put a radius from the face stays there.
  Floats least = simd_max(radius_in_quanta * (1 - DISTANCE_ROUNDING) - 1, simd_floats(0));
  Ints margin = (Ints)simd_round(simd_min(least, simd_floats(0x1p30F - 64)));
  Ints lowest = margin - at, highest = (Ints)(WALLED_LIMIT - (Words)margin - (Words)at);
  Ints heading_out = ((quanta < lowest) & (*velocity < 0)) | ((quanta > highest) & (*velocity > 0));
  *velocity = simd_choose(heading_out, inertial ? -*velocity : simd_floats(0), *velocity);
  return simd_ints_max(simd_ints_min(quanta, highest), lowest);
}

SIMD Ints free_lanes(const Agents *agents, Row row, Row end) {
  Ints lanes = simd_first(end - row);
  return agents->held ? lanes & (simd_load_bytes(agents->held + row) == 0) : lanes;
}

SIMD size_t note_leaps(unsigned lanes, Row row, const Floats step[3], Floats stride_squared, Leap *leaps) {
  size_t count = 0;
  for (; lanes; lanes &= lanes - 1) {
    int lane = __builtin_ctz(lanes);
    leaps[count++] =
        (Leap){row + (Row)lane, {step[0][lane], step[1][lane], step[2][lane]}, sqrtf(stride_squared[lane])};
  }
  return count;
}

SIMD void look_ahead(const Agents *agents, const Forces *forces, bool heated, Row row) {
  enum { DISTANCE = INTEGRATOR_BLOCK, ROWS_IN_LINE = 4 };
  if (row + DISTANCE + LANES > agents->table.owned) return;
  __builtin_prefetch(agents->remainder + row + DISTANCE, 1);
  for (Row ahead = row + DISTANCE; ahead < row + DISTANCE + LANES; ahead += ROWS_IN_LINE) {
    __builtin_prefetch(agents->motion + ahead, 1);
    __builtin_prefetch(agents->position + ahead, 1);
    if (heated) __builtin_prefetch(agents->table.id + ahead);

    if (forces->contact.items) __builtin_prefetch(forces->contact.items + ahead);
    if (forces->push.items) __builtin_prefetch(forces->push.items + ahead);
    if (forces->shift.items) __builtin_prefetch(forces->shift.items + ahead);
  }
}

size_t KERNEL(integrator_block)(World *world, const Forces *forces, const Dynamics *restrict dynamics,
                                Row first, Row count, Leap *leaps) {
  const Box box = *world->box;
  Agents *agents = &world->agents;
  size_t leap_count = 0;
  for (Row row = first; row < first + count; row += LANES) {
    Ints free = free_lanes(agents, row, first + count);
    if (!simd_bits(free)) continue;
    look_ahead(agents, forces, dynamics->heated, row);
    Quads motion = simd_load_quads(agents->motion + row), position = simd_load_quads(agents->position + row),
          shift = {0};
    if (forces->shift.items) shift = simd_load_quads(forces->shift.items + row);
    Floats force[3] = {0}, velocity[3], step[3], quanta[3];
    add_forces(world, forces, dynamics, row, force);
    find_velocity(dynamics, force, by_type(dynamics, dynamics->drag, agents->type + row), motion, velocity);
    Ints moves = free & ((Floats)motion.at[3] > 0);
    for (int axis = 0; axis < 3; axis++) step[axis] = velocity[axis] * dynamics->dt;
    Floats stride_squared = simd_dot(step, step);
    Ints modest = stride_squared <= dynamics->longest_stride * dynamics->longest_stride;
    Words remainders = simd_load(agents->remainder + row), left = remainders;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
      step[axis] += (Floats)shift.at[axis];
      quanta[axis] = step[axis] * (float)box.per_length.at[axis];
      modest &=
          (simd_abs(quanta[axis]) < 0x1p30F) &
          (((remainders & (uint32_t)REMAINDER_MOVED << REMAINDER_BITS * axis) != 0) | (step[axis] == 0));
      // Without inertia, an agent's velocity is simply how it last moved.
      if (!dynamics->inertial) velocity[axis] += (Floats)shift.at[axis] / dynamics->dt;
    }
    leap_count += note_leaps(simd_bits(moves & ~modest), row, step, stride_squared, leaps + leap_count);

#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
      Ints whole = axis == box.dimensions
                       ? (Ints){0}
                       : carry(quanta[axis], dynamics->dither, axis, &left) & moves & modest;
      if (axis < box.dimensions && !box.periodic[axis])
        whole = stop_at_faces(whole, (Ints)position.at[axis] & moves,
                              (Floats)position.at[3] * (float)box.per_length.at[axis], dynamics->inertial,
                              &velocity[axis]);
      position.at[axis] += (Words)(whole & moves & modest);
      motion.at[axis] = (Words)simd_choose(free, simd_keep(moves, velocity[axis]), (Floats)motion.at[axis]);
    }
    simd_store_quads(agents->position + row, position);
    simd_store(agents->remainder + row, (Words)simd_choose(moves & modest, (Floats)left, (Floats)remainders));
    simd_store_quads(agents->motion + row, motion);
  }
  return leap_count;
}
