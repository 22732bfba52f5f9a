// Lets members leave a body in the step in which a rule changes them.
#include "abstraction/bodies/departures.h"

#include "abstraction/bodies/yielding.h"
#include "motion/integrator.h"
#include "world/ties.h"

#include <string.h>

enum { BATCH = 256 };

void departures_free(Departures *departing) {
  free(departing->members.items);
  pairs_free(&departing->siblings);
  free(departing->forces.items);
}

static int rising(const void *first, const void *second) {
  Row a = *(const Row *)first, b = *(const Row *)second;
  return (a > b) - (a < b);
}

static void list_once(RowList *members, const RowList *changing) {
  LIST_RESERVE(*members, changing->count + MAX_LANES);
  memcpy(members->items, changing->items, changing->count * sizeof(Row));
  qsort(members->items, changing->count, sizeof(Row), rising);
  for (size_t i = 0; i < changing->count; i++)
    if (i == 0 || members->items[i] != members->items[members->count - 1])
      members->items[members->count++] = members->items[i];
  memset(members->items + members->count, 0, MAX_LANES * sizeof(Row));
}

static void find_touching(Departures *departing, const World *world) {
  const RowList *members = &departing->members;
  Pairs *siblings = &departing->siblings;
  for (size_t first = 0; first < members->count; first += BATCH) {
    size_t count = members->count - first < BATCH ? members->count - first : BATCH, ends[BATCH];
    world_siblings(world, members->items + first, count, &siblings->second, ends);
    for (size_t i = 0; i < count; i++)
      while (siblings->first.count < ends[i]) LIST_PUSH(siblings->first, members->items[first + i]);
  }
}

static void add_springs(Departures *departing, const World *world, const Forces *forces) {
  Pairs *siblings = &departing->siblings;
  for (size_t i = 0; i < departing->members.count; i++) {
    ties_add_distant_siblings(world, departing->members.items[i], &siblings->second);
    while (siblings->first.count < siblings->second.count) {
      LIST_PUSH(siblings->first, departing->members.items[i]);
      LIST_PUSH(departing->forces, (ContactForce){0});
    }
  }
  for (size_t i = 0; i < siblings->first.count; i++)
    for (uint32_t kind = 0; kind < world->model->physics.springs.count; kind++) {
      Spring spring = {siblings->first.items[i], siblings->second.items[i], kind, {0}};
      if (!world->springs.ops->joins(world, kind, spring.row, world->agents.table.id[spring.partner]))
        continue;
      springs_stretch(world, &spring);
      contact_force_add(&departing->forces.items[i], forces_of_spring(forces, &spring));
    }
}

void departures_prepare(Departures *departing, World *world, const Forces *forces, const RowList *changing) {
  Pairs *siblings = &departing->siblings;
  departing->members.count = siblings->first.count = siblings->second.count = 0;
  if (changing->count == 0) return;
  list_once(&departing->members, changing);
  for (size_t i = 0; i < departing->members.count; i++)
    world_update_members(world, departing->members.items[i]);
  find_touching(departing, world);
  pairs_pad(siblings);
  LIST_RESERVE(departing->forces, siblings->first.count + MAX_LANES);
  departing->forces.count = siblings->first.count;
  memset(departing->forces.items, 0, departing->forces.count * sizeof(ContactForce));
  if (world->model->physics.stiffness > 0)
    KERNEL_CALL(forces_of_contacts, world, siblings, forces->force_quantum, departing->forces.items);
  if (world->model->physics.springs.count > 0) add_springs(departing, world, forces);
}

static bool leaves(const World *world, Row member) {
  return world->fate.items[member] & (FATE_REMOVED | FATE_LEAVES);
}

size_t departures_move(Departures *departing, Bodies *bodies, Forces *forces, Error *error) {
  World *world = bodies->world;
  RowList *members = &departing->members;
  Pairs *siblings = &departing->siblings;
  size_t leaving = 0, kept = 0;
  for (size_t i = 0; i < members->count; i++) {
    Row row = members->items[i];
    if (!leaves(world, row)) continue;
    forces_engage(forces, world, row);
    yielding_recall_push(bodies, forces, row);
    world->agents.held[row] = HELD_NOT;
    world->fate.items[row] |= FATE_LEAVES;
    members->items[leaving++] = row;
  }
  for (size_t i = 0; i < siblings->first.count; i++) {
    Row row = siblings->first.items[i];
    if (!leaves(world, row)) continue;
    if (forces->contact.items) contact_force_add(&forces->contact.items[row], departing->forces.items[i]);
    siblings->second.items[kept++] = siblings->second.items[i];
  }
  members->count = leaving;
  siblings->second.count = kept;
  siblings->first.count = 0;
  if (leaving > 0) integrator_advance_rows(world, forces, members, error);
  return leaving;
}

static void tell(World *world, Row sibling) {
  Agents *agents = &world->agents;
  if (!agents->held[sibling]) return;
  agents->pending[sibling] |= agents_triggers(agents, sibling)->by_any_contact;
  if (agents->held[sibling] != HELD_PINNED) world->fate.items[sibling] |= FATE_YIELDS;
}

void departures_wake_neighbours(const Departures *departing, World *world) {
  const RowList *siblings = &departing->siblings.second;
  bool *is_told = NEW(bool, world->agents.table.count);
  for (size_t i = 0; i < siblings->count; i++) {
    is_told[siblings->items[i]] = true;
    if (siblings->items[i] < world->agents.table.owned) tell(world, siblings->items[i]);
  }
  const bool *heard = halo_reverse(&world->halo, is_told, sizeof *is_told, world->comm);
  for (size_t i = 0; i < world->halo.rows.count; i++)
    if (heard[i]) tell(world, world->halo.rows.items[i]);
  free(is_told);
}
