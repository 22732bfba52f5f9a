// The vector loop of the contact forces.
// Soft spheres: a spring on the overlap, less the weaker cohesion of the two, with a dashpot and Coulomb
// friction. Every formula is odd in the pair, so either agent's rank finds the same force.
#include "base/simd.h"
#include "motion/forces.h"

enum { BATCH = CONTACTS_AHEAD };

typedef struct {
  Floats normal[3]; // from the first agent to the second
  Floats overlap;
} Geometry;

// Agents at one point part along a direction that their ids choose.
static void part_coincident(const World *world, uint32_t step, const Row *firsts, const Row *seconds,
                            unsigned lanes, Geometry *geometry) {
  RandomKey key = random_key(world->model->seed, step, PURPOSE_PARTING);
  for (; lanes; lanes &= lanes - 1) {
    int lane = __builtin_ctz(lanes);
    uint64_t a = world->agents.table.id[firsts[lane]], b = world->agents.table.id[seconds[lane]];
    RandomBits bits = random_bits(key, a < b ? a : b, a < b ? b : a);
    Vec direction = {0};
    for (int axis = 0; axis < world->box->dimensions; axis++) direction.at[axis] = random_kick(bits.v[axis]);
    direction = vec_scale(vec_unit(direction), a < b ? 1 : -1);
    for (int axis = 0; axis < 3; axis++) geometry->normal[axis][lane] = (float)direction.at[axis];
  }
}

SIMD Geometry measure(const World *world, uint32_t step, const Row *firsts, const Row *seconds) {
  Quads a = simd_gather_quads(world->agents.position, firsts),
        b = simd_gather_quads(world->agents.position, seconds);
  Floats d[3];
  for (int axis = 0; axis < 3; axis++)
    d[axis] = simd_signed_to_floats(b.at[axis] - a.at[axis]) * world->box->narrow_quantum[axis];
  Floats distance = simd_sqrt(simd_dot(d, d)), inverse = 1 / distance;
  Geometry geometry = {{d[0] * inverse, d[1] * inverse, d[2] * inverse},
                       (Floats)a.at[3] + (Floats)b.at[3] - distance};
  unsigned coincident = simd_bits(distance == 0);
  if (coincident) part_coincident(world, step, firsts, seconds, coincident, &geometry);
  return geometry;
}

SIMD Floats weaker_cohesion(const float *cohesion, const Row *firsts, const Row *seconds) {
  return simd_min((Floats)simd_gather(cohesion, simd_load(firsts)),
                  (Floats)simd_gather(cohesion, simd_load(seconds)));
}

// The force per speed of sliding with which the lighter agent would lose a tenth of that speed in a step.
// Friction stays below this, or it would reverse a slow slide instead of stopping it.
SIMD Floats grip(const World *world, const Row *rows, Floats mass) {
  const Model *model = world->model;
  Floats resistance = mass / (float)model->dt;
  if (!model->physics.inertial && world->has_one_drag) {
    resistance = simd_floats((float)model->types.items[0].drag);
  } else if (!model->physics.inertial) {
    float drags[LANES];
    for (int lane = 0; lane < LANES; lane++)
      drags[lane] = (float)model->types.items[world->agents.type[rows[lane]]].drag;
    resistance = (Floats)simd_load(drags);
  }
  return simd_choose(mass > 0, resistance * 0.1F, simd_floats(INFINITY));
}

// Adds damping to `repulsion`, and sets `friction` to the force along the surface on the first agent.
SIMD void add_rubbing(const World *world, const Row *firsts, const Row *seconds, const Geometry *geometry,
                      Floats spring, Floats *repulsion, Floats friction[3]) {
  const Physics *physics = &world->model->physics;
  Quads a = simd_gather_quads(world->agents.motion, firsts),
        b = simd_gather_quads(world->agents.motion, seconds);
  Floats slide[3];
  for (int axis = 0; axis < 3; axis++) slide[axis] = (Floats)b.at[axis] - (Floats)a.at[axis];
  Floats parting = simd_dot(slide, geometry->normal);
  *repulsion -= parting * (float)physics->damping;
  for (int axis = 0; axis < 3; axis++) slide[axis] -= parting * geometry->normal[axis];
  Floats speed = simd_sqrt(simd_dot(slide, slide));
  Floats most = simd_min(grip(world, firsts, (Floats)a.at[3]), grip(world, seconds, (Floats)b.at[3]));
  Floats per_speed = simd_keep(speed > 0, simd_min(spring * (float)physics->friction / speed, most));
  for (int axis = 0; axis < 3; axis++) friction[axis] = slide[axis] * per_speed;
}

// The force on the first agent of each pair in quanta, and its strain.
SIMD Quads contact_forces(const World *world, const Row *firsts, const Row *seconds, const Geometry *geometry,
                          float per_quantum) {
  const Physics *physics = &world->model->physics;
  Floats spring = geometry->overlap * (float)physics->stiffness, repulsion = spring, friction[3] = {0},
         size = {0};
  if (world->agents.cohesion) repulsion -= weaker_cohesion(world->agents.cohesion, firsts, seconds);
  if (physics->friction > 0 || physics->damping > 0)
    add_rubbing(world, firsts, seconds, geometry, spring, &repulsion, friction);
  Quads quanta;
  for (int axis = 0; axis < 3; axis++) {
    Floats force = (friction[axis] - repulsion * geometry->normal[axis]) * per_quantum;
    force = simd_choose(simd_abs(force) < 0x1p30F, force, simd_floats(0x1p30F));
    size = simd_max(simd_abs(force), size);
    quanta.at[axis] = simd_round(force);
  }
  quanta.at[3] = (simd_round(size) >> STRAIN_SHIFT) + 1;
  quanta.at[3] |= (Words)(size >= 0x1p30F) & MAX_STRAIN;
  return quanta;
}

// The processor overlaps the turns of short loops better than those of one long one.
SIMD void find_batch(const World *world, uint32_t step, const Row *firsts, const Row *seconds, size_t count,
                     float quantum, Quad *forces) {
  Geometry geometries[BATCH / LANES];
  for (size_t i = 0; i < count; i += LANES)
    geometries[i / LANES] = measure(world, step, firsts + i, seconds + i);
  for (size_t i = 0; i < count; i += LANES)
    simd_store_quads(forces + i,
                     contact_forces(world, firsts + i, seconds + i, &geometries[i / LANES], 1 / quantum));
}

SIMD void look_ahead(const Agents *agents, const Quad *totals, Row row, bool rubs) {
  __builtin_prefetch(totals + row, 1);
  if (!rubs) return;
  __builtin_prefetch(agents->motion + row);
  __builtin_prefetch(agents->position + row);
}

SIMD Quad add_batch(const Agents *agents, const Row *firsts, const Row *seconds, size_t count, size_t known,
                    const Quad *forces, Quad *totals, bool rubs) {
  const Quad reverse = {UINT32_MAX, UINT32_MAX, UINT32_MAX, 0};
  Quad seen = {0};
  for (size_t i = 0; i < count; i++) {
    size_t ahead = i + CONTACTS_AHEAD < known ? i + CONTACTS_AHEAD : i;
    look_ahead(agents, totals, firsts[ahead], rubs);
    look_ahead(agents, totals, seconds[ahead], rubs);
    Row a = firsts[i], b = seconds[i];
    Quad force = forces[i];
    seen |= totals[a] += force;
    seen |= totals[b] += (force ^ reverse) - reverse;
  }
  return seen;
}

uint32_t KERNEL(forces_add_contacts)(const World *world, uint32_t step, size_t first, size_t end,
                                     float quantum, ContactForce *sums) {
  bool rubs = world->model->physics.friction > 0 || world->model->physics.damping > 0;
  Quad forces[BATCH], seen = {0};
  for (; first < end; first += BATCH) {
    const Row *firsts = world->contacts.first.items + first, *seconds = world->contacts.second.items + first;
    size_t count = end - first < BATCH ? end - first : BATCH, known = world->contacts.first.count - first;
    find_batch(world, step, firsts, seconds, count, quantum, forces);
    seen |= rubs ? add_batch(&world->agents, firsts, seconds, count, known, forces, (Quad *)sums, true)
                 : add_batch(&world->agents, firsts, seconds, count, known, forces, (Quad *)sums, false);
  }
  return seen[3];
}

void KERNEL(forces_of_contacts)(const World *world, const Pairs *pairs, float quantum, ContactForce *forces) {
  for (size_t i = 0, count = pairs->first.count; i < count; i += BATCH)
    find_batch(world, world->step, pairs->first.items + i, pairs->second.items + i,
               count - i < BATCH ? count - i : BATCH, quantum, (Quad *)forces + i);
}
