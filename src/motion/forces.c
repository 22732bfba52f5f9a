#include "motion/forces.h"

#include <string.h>

// The force between the two largest agents at one point is this many quanta, so a thousand such fit in a sum.
static const double quanta_in_full_overlap = 0x1p21;

// As many as the cache holds the agents of.
enum { PAIRS_AT_ONCE = 4096 };

// Clears the rows of the rota, and the ghosts. A load is a record of four words.
static void clear_for_rota(void *loads, const World *world, Row end) {
  Motion *items = loads;
  const Rota *rota = &world->rota;
  for (size_t i = 0; i < rota->stretches.count; i++) {
    Stretch stretch = rota->stretches.items[i];
    memset(items + stretch.first, 0, (stretch.end - stretch.first) * sizeof *items);
  }
  for (size_t i = 0; i < rota->engaged.count; i++) memset(items + rota->engaged.items[i], 0, sizeof *items);
  Row owned = world->agents.table.owned;
  memset(items + owned, 0, ((size_t)(end - owned) + MOST_LANES) * sizeof *items);
}

static void clear_if_used(MotionList *list, const World *world, ActionKind kind) {
  if (!(world->model->action_kinds >> kind & 1)) return;
  LIST_RESERVE(*list, (size_t)world->agents.table.owned + MOST_LANES);
  clear_for_rota(list->items, world, world->agents.table.owned);
}

static uint32_t add_contacts(Loads *loads, World *world) {
  uint32_t strain = 0;
  size_t done = 0;
  for (bool more = true; more;) {
    more = world_find_some_contacts(world, PAIRS_AT_ONCE);
    size_t found = world->contacts.first.count, end = more ? found - found % MOST_LANES : found;
    strain |= KERNEL_CALL(loads_add_contacts, world, done, end, loads->force_quantum, loads->contact.items);
    done = end;
  }
  return strain;
}

static void engage_members(World *world) {
  Agents *agents = &world->agents;
  for (size_t i = 0; i < world->springs.list.count; i++) {
    Row row = world->springs.list.items[i].row;
    if (agents->held[row]) agents->engagement[row] |= ENGAGED | ENGAGED_TIED;
  }
  rota_engage(&world->rota, agents, world_find_contacts(world));
}

ContactForce loads_of_spring(const Loads *loads, const Spring *spring) {
  ContactForce force = {.strain = (uint32_t)quanta_in_full_overlap >> STRAIN_SHIFT};
  float per_force = 1 / loads->force_quantum;
  for (int axis = 0; axis < 3; axis++) force.at[axis] = (int32_t)(spring->force[axis] * per_force);
  return force;
}

static uint32_t add_springs(Loads *loads, const World *world) {
  uint32_t strain = 0;
  for (size_t i = 0; i < world->springs.list.count; i++) {
    const Spring *spring = &world->springs.list.items[i];
    ContactForce *sum = &loads->contact.items[spring->row];
    contact_force_add(sum, loads_of_spring(loads, spring));
    strain |= sum->strain;
  }
  return strain;
}

// Of one contact or bond.
static double largest_force(const World *world) {
  const Model *model = world->model;
  double diameter = 2.0 * world->largest_radius, largest = model->physics.stiffness * diameter;
  for (size_t i = 0; i < model->physics.springs.count; i++) {
    const SpringLaw *kind = &model->physics.springs.items[i];
    largest =
        fmax(largest, fmax(kind->strength, kind->stiffness * (kind->length < 0 ? diameter : kind->length)));
  }
  return largest;
}

void loads_begin(Loads *loads, World *world, Error *error) {
  const Model *model = world->model;
  if (world->rota.held > 0) engage_members(world);
  if (model->physics.stiffness == 0) world_find_contacts(world);
  clear_if_used(&loads->push, world, ACTION_PUSH);
  clear_if_used(&loads->shift, world, ACTION_MOVE);
  if (model->physics.stiffness == 0 && model->physics.springs.count == 0) return;
  LIST_RESERVE(loads->contact, (size_t)world->agents.table.count + MOST_LANES);
  clear_for_rota(loads->contact.items, world, world->agents.table.count);
  loads->force_quantum = (float)(largest_force(world) / quanta_in_full_overlap);
  uint32_t strain = model->physics.stiffness > 0 ? add_contacts(loads, world) : 0;
  if ((strain | add_springs(loads, world)) >= MOST_STRAIN)
    error_at(error, model->dt_origin,
             "at step %u, the forces on one agent are those of a thousand full overlaps; use a "
             "shorter time step, spread the agents out, or lower 'cohesion' and 'damping'",
             world->step);
}

void loads_engage(Loads *loads, World *world, Row member) {
  if (world->agents.engagement[member]) return;
  world->agents.engagement[member] = ENGAGED;
  LIST_PUSH(world->rota.engaged, member);
  if (loads->contact.items) loads->contact.items[member] = (ContactForce){0};
  if (loads->push.items) loads->push.items[member] = (Motion){0};
  if (loads->shift.items) loads->shift.items[member] = (Motion){0};
}

void loads_free(Loads *loads) {
  free(loads->contact.items);
  free(loads->push.items);
  free(loads->shift.items);
}
