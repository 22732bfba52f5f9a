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

// The three components for each vector of a block. A block is taken in several short loops, since the
// processor can then overlap their turns.
typedef Floats BlockVectors[INTEGRATOR_BLOCK / LANES][3];

SIMD void draw_kicks(const Agents *agents, const Dynamics *dynamics, Row first, Row count,
                     BlockVectors kicks) {
  const uint64_t *ids = agents->table.id + first;
  const uint8_t *types = agents->type + first;
  const RandomKey key = dynamics->key;
  for (Row i = 0; i < count; i += LANES) {
    __builtin_prefetch(ids + i + INTEGRATOR_BLOCK);
    __builtin_prefetch(ids + i + INTEGRATOR_BLOCK + LANES / 2);
    Quads bits = simd_random_bits(key, ids + i, NULL);
    Floats kick = by_type(dynamics, dynamics->kick, types + i);
    for (int axis = 0; axis < 3; axis++) kicks[i / LANES][axis] = simd_signed_to_floats(bits.at[axis]) * kick;
  }
}

SIMD Quads load_ahead(const void *records) {
  enum { RECORDS_IN_LINE = 4 };
  for (size_t i = 0; i < LANES; i += RECORDS_IN_LINE)
    __builtin_prefetch((const Quad *)records + INTEGRATOR_BLOCK + i);
  return simd_load_quads(records);
}

SIMD void add_forces(const Forces *forces, Row row, Floats force[3]) {
  if (forces->contact.items) {
    Quads contact = load_ahead(forces->contact.items + row);
    for (int axis = 0; axis < 3; axis++)
      force[axis] = simd_signed_to_floats(contact.at[axis]) * forces->force_quantum;
  }
  if (forces->push.items) {
    Quads push = load_ahead(forces->push.items + row);
    for (int axis = 0; axis < 3; axis++) force[axis] += (Floats)push.at[axis];
  }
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

// What the first loop over a block leaves for the second.
typedef struct {
  BlockVectors velocity;
  Ints moves[INTEGRATOR_BLOCK / LANES];
} Velocities;

// Returns whether any agent moves.
SIMD bool find_velocities(Agents *agents, const Forces *shared, const Dynamics *dynamics, Row first,
                          Row count, Velocities *found) {
  const Forces forces = *shared;
  Vec4f *motions = agents->motion;
  int dimensions = agents->box->dimensions;
  unsigned any = 0;
  if (dynamics->heated) draw_kicks(agents, dynamics, first, count, found->velocity);
  for (Row row = first, i = 0; i * LANES < count; row += LANES, i++) {
    Ints free = free_lanes(agents, row, first + count);
    Quads motion = load_ahead(motions + row);
    Ints moves = found->moves[i] = free & ((Floats)motion.at[3] > 0);
    if (!simd_bits(moves | (free & ((motion.at[0] | motion.at[1] | motion.at[2]) != 0)))) continue;
    any |= simd_bits(moves);
    Floats force[3] = {0}, *velocity = found->velocity[i];
    add_forces(&forces, row, force);
    for (int axis = 0; dynamics->heated && axis < 3; axis++)
      if (axis < dimensions) force[axis] += velocity[axis];
    find_velocity(dynamics, force, by_type(dynamics, dynamics->drag, agents->type + row), motion, velocity);
    for (int axis = 0; axis < 3; axis++)
      motion.at[axis] = (Words)simd_choose(free, simd_keep(moves, velocity[axis]), (Floats)motion.at[axis]);
    simd_store_quads(motions + row, motion);
  }
  return any;
}

SIMD void set_velocities(Vec4f *motions, Ints moves, const Floats velocity[3]) {
  Quads motion = simd_load_quads(motions);
  for (int axis = 0; axis < 3; axis++)
    motion.at[axis] = (Words)simd_choose(moves, velocity[axis], (Floats)motion.at[axis]);
  simd_store_quads(motions, motion);
}

// Unless it `is_free`, of faces and of displacements that rules ask for, a move may change the velocity.
SIMD size_t move_block(Agents *agents, const Vec4f *shifts, const Dynamics *dynamics, Row first, Row count,
                       const Velocities *found, bool is_free, Leap *leaps) {
  const Box *box = agents->box;
  const float per_length[3] = {(float)box->per_length.x, (float)box->per_length.y, (float)box->per_length.z},
              dt = dynamics->dt, dither = dynamics->dither, longest = dynamics->longest_stride;
  const int dimensions = box->dimensions;
  Position *positions = agents->position;
  Remainder *remainder = agents->remainder;
  size_t leap_count = 0;
  for (Row row = first, i = 0; i * LANES < count; row += LANES, i++) {
    Ints moves = found->moves[i];
    if (!simd_bits(moves)) continue;
    __builtin_prefetch(remainder + row + INTEGRATOR_BLOCK, 1);
    Quads position = load_ahead(positions + row),
          shift = !is_free && shifts ? load_ahead(shifts + row) : (Quads){0};
    Floats velocity[3], step[3], quanta[3];
    for (int axis = 0; axis < 3; axis++) step[axis] = (velocity[axis] = found->velocity[i][axis]) * dt;
    Floats stride_squared = simd_dot(step, step);
    Ints modest = stride_squared <= longest * longest;
    Words remainders = simd_load(remainder + row), left = remainders;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
      if (!is_free) step[axis] += (Floats)shift.at[axis];
      quanta[axis] = step[axis] * per_length[axis];
      modest &=
          (simd_abs(quanta[axis]) < 0x1p30F) &
          (((remainders & (uint32_t)REMAINDER_MOVED << REMAINDER_BITS * axis) != 0) | (step[axis] == 0));
      // Without inertia, an agent's velocity is simply how it last moved.
      if (!is_free && !dynamics->inertial) velocity[axis] += (Floats)shift.at[axis] / dt;
    }
    leap_count += note_leaps(simd_bits(moves & ~modest), row, step, stride_squared, leaps + leap_count);
    modest &= moves;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
      if (axis == dimensions) break;
      Ints whole = carry(quanta[axis], dither, axis, &left) & modest;
      if (!is_free && !box->periodic[axis])
        whole = modest & stop_at_faces(whole, (Ints)position.at[axis] & moves,
                                       (Floats)position.at[3] * per_length[axis], dynamics->inertial,
                                       &velocity[axis]);
      position.at[axis] += (Words)whole;
    }
    simd_store_quads(positions + row, position);
    simd_store(remainder + row, (Words)simd_choose(modest, (Floats)left, (Floats)remainders));
    if (!is_free) set_velocities(agents->motion + row, moves, velocity);
  }
  return leap_count;
}

size_t KERNEL(integrator_block)(World *world, const Forces *forces, const Dynamics *restrict dynamics,
                                Row first, Row count, Leap *leaps) {
  const Box *box = world->box;
  Velocities found;
  if (!find_velocities(&world->agents, forces, dynamics, first, count, &found)) return 0;
  if (forces->shift.items || !box->periodic[0] || !box->periodic[1] ||
      (box->dimensions == 3 && !box->periodic[2]))
    return move_block(&world->agents, forces->shift.items, dynamics, first, count, &found, false, leaps);
  return move_block(&world->agents, NULL, dynamics, first, count, &found, true, leaps);
}
