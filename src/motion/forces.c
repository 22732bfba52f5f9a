// Sums the forces of contacts, springs and rules on each agent.
#include "motion/forces.h"

#include "motion/overload.h"

#include <string.h>

// The force between the two largest agents at one point is this many quanta, so a thousand such fit in a sum.
static const double quanta_in_full_overlap = 0x1p21;

enum { LOOK_AHEAD = 48 };

// Clears the rows of the active set, and the ghosts. A load is a record of four words.
static void clear_for_active_set(void *forces, const World *world, Row end) {
  Vec4f *items = forces;
  const ActiveSet *active = &world->active;
  for (size_t i = 0; i < active->stretches.count; i++) {
    RowRange stretch = active->stretches.items[i];
    memset(items + stretch.first, 0, (stretch.end - stretch.first) * sizeof *items);
  }
  const Row *engaged = active->engaged.items;
  for (size_t i = 0, count = active->engaged.count; i < count; i++) {
    if (i + LOOK_AHEAD < count) __builtin_prefetch(items + engaged[i + LOOK_AHEAD], 1);
    items[engaged[i]] = (Vec4f){0};
  }
  Row owned = world->agents.table.owned;
  memset(items + owned, 0, ((size_t)(end - owned) + MAX_LANES) * sizeof *items);
}

static void clear_if_used(Vec4fList *list, const World *world, ActionKind kind) {
  if (!(world->model->action_kinds >> kind & 1)) return;
  LIST_RESERVE(*list, (size_t)world->agents.table.owned + MAX_LANES);
  clear_for_active_set(list->items, world, world->agents.table.owned);
}

static void engage_members(World *world) {
  Agents *agents = &world->agents;
  for (size_t i = 0; i < world->springs.list.count; i++) {
    Row row = world->springs.list.items[i].row;
    if (agents->held[row]) agents->engagement[row] |= ENGAGED | ENGAGED_TIED;
  }
  active_set_engage(&world->active, agents, world_find_contacts(world));
}

ContactForce forces_of_spring(const Forces *forces, const Spring *spring) {
  ContactForce force = {.strain = (uint32_t)quanta_in_full_overlap >> STRAIN_SHIFT};
  float per_force = 1 / forces->force_quantum;
  for (int axis = 0; axis < 3; axis++) force.at[axis] = (int32_t)(spring->force[axis] * per_force);
  return force;
}

static uint32_t add_springs(Forces *forces, const World *world) {
  uint32_t strain = 0;
  for (size_t i = 0; i < world->springs.list.count; i++) {
    const Spring *spring = &world->springs.list.items[i];
    ContactForce *sum = &forces->contact.items[spring->row];
    contact_force_add(sum, forces_of_spring(forces, spring));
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

static void begin_sums(Forces *forces, const World *world) {
  float quantum = (float)(largest_force(world) / quanta_in_full_overlap);
  if (forces->exchanges == world->exchanges && forces->rebuilds == world->rebuilds &&
      forces->force_quantum == quantum)
    return;
  LIST_RESERVE(forces->contact, (size_t)world->agents.table.count + MAX_LANES);
  clear_for_active_set(forces->contact.items, world, world->agents.table.count);
  forces->force_quantum = quantum;
  forces->exchanges = world->exchanges;
  forces->rebuilds = world->rebuilds;
  forces->contacts_added = forces->strain = 0;
}

// Takes the pair list's next page before `end`, and returns whether any are left.
static bool add_some_contacts(Forces *forces, World *world, uint32_t step, size_t end) {
  bool more = world_find_some_contacts(world, end);
  size_t found = world->contacts.first.count, first = forces->contacts_added;
  forces->contacts_added = !more ? found
                           : found - first < CONTACTS_AHEAD
                               ? first
                               : found - CONTACTS_AHEAD - (found - first) % MAX_LANES;
  forces->strain |= KERNEL_CALL(forces_add_contacts, world, step, first, forces->contacts_added,
                                forces->force_quantum, forces->contact.items);
  return more;
}

bool forces_work_ahead(void *forces, World *world) {
  size_t interior = world->pair_list.near.interior_pages;
  // Which members have loads is known only once all contacts are.
  if (world->active.held > 0 || world->model->physics.stiffness == 0)
    return world_find_some_contacts(world, interior);
  begin_sums(forces, world);
  return add_some_contacts(forces, world, world->step + 1, interior);
}

void forces_begin(Forces *forces, World *world, Error *error) {
  const Model *model = world->model;
  if (world->active.held > 0) engage_members(world);
  if (model->physics.stiffness == 0) world_find_contacts(world);
  clear_if_used(&forces->push, world, ACTION_PUSH);
  clear_if_used(&forces->shift, world, ACTION_MOVE);
  if (model->physics.stiffness == 0 && model->physics.springs.count == 0) return;
  begin_sums(forces, world);
  while (model->physics.stiffness > 0 && add_some_contacts(forces, world, world->step, SIZE_MAX)) continue;
  uint32_t strain = forces->strain | add_springs(forces, world);
  // Past the first bound, a strain may itself have overflowed.
  if (strain > INT32_MAX || (strain >= MAX_STRAIN && !overload_is_borne(forces, world)))
    error_at(error, model->dt_origin,
             "at step %u, the forces on one agent are those of a thousand full overlaps; use a "
             "shorter time step, spread the agents out, or lower 'cohesion' and 'damping'",
             world->step);
}

void forces_engage(Forces *forces, World *world, Row member) {
  if (world->agents.engagement[member]) return;
  world->agents.engagement[member] = ENGAGED;
  LIST_PUSH(world->active.engaged, member);
  if (forces->contact.items) forces->contact.items[member] = (ContactForce){0};
  if (forces->push.items) forces->push.items[member] = (Vec4f){0};
  if (forces->shift.items) forces->shift.items[member] = (Vec4f){0};
}

void forces_free(Forces *forces) {
  free(forces->contact.items);
  free(forces->push.items);
  free(forces->shift.items);
}
