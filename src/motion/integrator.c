// Moves the free agents by one step, and keeps them within walls.
#include "motion/integrator.h"

#include "world/walls.h"

#include <string.h>

enum { LONGEST_STRIDE_IN_RADII = 8 };

double integrator_longest_stride(const World *world) {
  bool collides = world->model->physics.stiffness > 0 && world->largest_radius > 0;
  return collides ? LONGEST_STRIDE_IN_RADII * world->largest_radius
                  : fmin(1e3 * vec_length(world->box->size), 1e18);
}

bool integrator_blow_up(const World *world, double stride, Error *error) {
  return error_at(error, world->model->dt_origin,
                  "the run blew up at step %u: forces moved an agent by %.3g in one step, and "
                  "the most is %.3g; use a time step shorter than %g, or weaker forces",
                  world->step, isnan(stride) ? INFINITY : stride, integrator_longest_stride(world),
                  world->model->dt);
}

// With inertia the agent bounces, and without it slides.
static void deflect(World *world, Row row, Vec normal) {
  Vec4f *motion = &world->agents.motion[row];
  Vec velocity = motion_vector(*motion);
  double approach = lesser_of(vec_dot(velocity, normal), 0);
  motion_set(motion,
             vec_add_scaled(velocity, normal, world->model->physics.inertial ? -2 * approach : -approach));
}

static void place(World *world, Row row, Vec point) {
  agents_place(&world->agents, row,
               agents_dither(&world->agents, FIELD_POSITION, point, dither_of_step(world->step)));
}

// A step such as 0.1 has passed through single precision.
static Vec restore_round(const Box *box, const float step[3]) {
  Vec restored = {0};
  for (int axis = 0; axis < box->dimensions; axis++) {
    RoundNumbers numbers = box->round[axis];
    numbers.tolerance = DISTANCE_ROUNDING * fabsf(step[axis]) * numbers.per_unit;
    restored.at[axis] = round_numbers_snap(numbers, step[axis]);
  }
  return restored;
}

static void move_to(World *world, Row row, Vec from, Vec wanted) {
  WallPassage passage = walls_stop(world->model, from, wanted, world->agents.position[row].radius);
  if (vec_is_zero(vec_sub(passage.reached, wanted))) return;
  place(world, row, passage.reached);
  deflect(world, row, passage.normal);
}

static void take_leap(World *world, Leap leap, Error *error) {
  Vec from = agents_point(&world->agents, leap.row), step = restore_round(world->box, leap.step);
  if (!(leap.stride <= integrator_longest_stride(world)) || !vec_is_finite(step)) {
    integrator_blow_up(world, leap.stride, error);
    return;
  }
  Vec wanted = walls_clamp(world->box, vec_add(from, step), world->agents.position[leap.row].radius);
  place(world, leap.row, wanted);
  for (int axis = 0; axis < 3; axis++) {
    Vec setback = {0};
    setback.at[axis] = wanted.at[axis] - (from.at[axis] + step.at[axis]);
    deflect(world, leap.row, vec_unit(setback));
  }
  move_to(world, leap.row, from, wanted);
}

// In fixed point. False if the agent is where it was put, and so may come to another round coordinate, or if
// it may meet a face of the box.
static bool displace_in_the_open(World *world, Row row, Vec step) {
  const Box *box = world->box;
  Position position = world->agents.position[row];
  Remainder before = world->agents.remainder[row], after = 0;
  double threshold = dither_of_step(world->step);
  if (remainder_is_placed(before, box->dimensions)) return false;
  for (int axis = 0; axis < box->dimensions; axis++) {
    double quanta = step.at[axis] * box->per_length.at[axis],
           margin = position.radius * box->per_length.at[axis] + 2, reached = position.at[axis] + quanta;
    if (!(fabs(quanta) < 0x1p32) ||
        (!box->periodic[axis] && (reached < margin || reached > WALLED_LIMIT - margin)))
      return false;
    uint64_t steps = (uint64_t)position.at[axis] * REMAINDER_STEPS +
                     remainder_on(before, axis) % REMAINDER_STEPS +
                     (uint64_t)(int64_t)maths_nearest_whole(quanta * REMAINDER_STEPS + (threshold - 0.5));
    position.at[axis] = (uint32_t)(steps / REMAINDER_STEPS);
    after |= (Remainder)(steps % REMAINDER_STEPS + REMAINDER_MOVED) << REMAINDER_BITS * axis;
  }
  world->agents.position[row] = position;
  world->agents.remainder[row] = after;
  return true;
}

Vec integrator_displace(World *world, Row row, Vec step) {
  if (world->model->walls.count == 0 && displace_in_the_open(world, row, step)) return step;
  float radius = world->agents.position[row].radius;
  Vec from = agents_point(&world->agents, row), to = walls_clamp(world->box, vec_add(from, step), radius);
  if (world->model->walls.count > 0) to = walls_stop(world->model, from, to, radius).reached;
  place(world, row, to);
  return vec_sub(to, from);
}

static void meet_walls(World *world, Row first, Row count, const Position *before) {
  const Agents *agents = &world->agents;
  uint32_t near[INTEGRATOR_BLOCK];
  size_t near_count = walls_find_near(world->model, before, agents->position + first, count, near);
  for (size_t i = 0; i < near_count; i++) {
    Row row = first + near[i];
    if (agents->motion[row].mass == 0 || agents_attached(agents, row)) continue;
    Vec from = box_point(world->box, before[row - first]),
        way = box_offset(world->box, before[row - first], agents->position[row]);
    for (int axis = 0; axis < world->box->dimensions; axis++)
      way.at[axis] +=
          remainder_quanta(remainder_on(agents->remainder[row], axis)) * world->box->quantum.at[axis];
    move_to(world, row, from, vec_add(from, way));
  }
}

static void keep_to_floors(World *world, Row first, Row count, const Position *before) {
  const Model *model = world->model;
  const Building *building = &model->building;
  Agents *agents = &world->agents;
  const Box box = *world->box;
  double per_second = 1 / world->model->dt;
  for (Row row = first; row < first + count; row++) {
    Position *position = &agents->position[row];
    const Position *old = &before[row - first];
    if (memcmp(position->at, old->at, sizeof position->at) == 0) continue;
    Vec from = box_point(&box, *old), to = box_point(&box, *position);
    if (building->stairs.count > 0 || position->at[2] != old->at[2] ||
        !building_is_open(building, building_floor_at(building, from.z), vec2_of(to),
                          vec2_distance(vec2_of(from), vec2_of(to)), position->radius)) {
      to = building_slide(building, scene_solids(&world->scene), from, vec2_of(to), position->radius);
      *position = box_position(&box, to, position->radius);
      to = box_point(&box, *position);
    }
    motion_set(&agents->motion[row], vec_scale(vec_sub(to, from), per_second));
    if (model->lines.count > 0) scene_note_move(&world->scene, from, to);
  }
}

static Dynamics dynamics_of(const World *world) {
  const Model *model = world->model;
  Dynamics dynamics = {.inertial = model->physics.inertial,
                       .heated = model->physics.temperature > 0,
                       .uniform_drag = world->has_one_drag,
                       .dt = (float)model->dt,
                       .longest_stride = (float)integrator_longest_stride(world),
                       .dither = (float)dither_of_step(world->step),
                       .key = random_key(model->seed, world->step, PURPOSE_HEAT)};
  for (size_t type = 0; type < model->types.count; type++) {
    double drag = model->types.items[type].drag;
    dynamics.drag[type] = (float)drag;
    dynamics.kick[type] = (float)(sqrt(24 * drag * model->physics.temperature / model->dt) * 0x1p-32);
  }
  return dynamics;
}

static void advance_block(World *world, const Forces *forces, const Dynamics *dynamics, Row first, Row count,
                          Error *error) {
  bool has_walls = world->model->walls.count > 0, has_floors = model_has_floors(world->model);
  Position before[INTEGRATOR_BLOCK + MAX_LANES];
  Leap leaps[INTEGRATOR_BLOCK];
  if (has_walls || has_floors)
    memcpy(before, world->agents.position + first, (count + MAX_LANES) * sizeof(Position));
  size_t leap_count = KERNEL_CALL(integrator_block, world, forces, dynamics, first, count, leaps);
  if (has_walls) meet_walls(world, first, count, before);
  for (size_t i = 0; i < leap_count; i++) take_leap(world, leaps[i], error);
  if (has_floors) keep_to_floors(world, first, count, before);
}

void integrator_advance(World *world, const Forces *forces, Error *error) {
  const Dynamics dynamics = dynamics_of(world);
  for (size_t i = 0; i < world->active.stretches.count; i++) {
    RowRange stretch = world->active.stretches.items[i];
    for (Row first = stretch.first; first < stretch.end; first += INTEGRATOR_BLOCK) {
      Row count = stretch.end - first < INTEGRATOR_BLOCK ? stretch.end - first : INTEGRATOR_BLOCK;
      advance_block(world, forces, &dynamics, first, count, error);
      world_note_drift(world, first, first + count);
    }
  }
}

void integrator_advance_rows(World *world, const Forces *forces, const RowList *rows, Error *error) {
  const Dynamics dynamics = dynamics_of(world);
  for (size_t i = 0; i < rows->count; i++) advance_block(world, forces, &dynamics, rows->items[i], 1, error);
}
