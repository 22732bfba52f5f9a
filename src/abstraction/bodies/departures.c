#include "abstraction/bodies/departures.h"

#include "abstraction/bodies/yielding.h"
#include "motion/integrator.h"
#include "world/ties.h"

#include <string.h>

enum { BATCH = 256 };

void partings_free(Partings *partings) {
  free(partings->members.items);
  pairs_free(&partings->fellows);
  free(partings->forces.items);
}

static int rising(const void *first, const void *second) {
  Row a = *(const Row *)first, b = *(const Row *)second;
  return (a > b) - (a < b);
}

static void list_once(RowList *members, const RowList *changing) {
  LIST_RESERVE(*members, changing->count + MOST_LANES);
  memcpy(members->items, changing->items, changing->count * sizeof(Row));
  qsort(members->items, changing->count, sizeof(Row), rising);
  for (size_t i = 0; i < changing->count; i++)
    if (i == 0 || members->items[i] != members->items[members->count - 1])
      members->items[members->count++] = members->items[i];
  memset(members->items + members->count, 0, MOST_LANES * sizeof(Row));
}

static void find_touching(Partings *partings, const World *world) {
  const RowList *members = &partings->members;
  Pairs *fellows = &partings->fellows;
  for (size_t first = 0; first < members->count; first += BATCH) {
    size_t count = members->count - first < BATCH ? members->count - first : BATCH, ends[BATCH];
    world_fellows(world, members->items + first, count, &fellows->second, ends);
    for (size_t i = 0; i < count; i++)
      while (fellows->first.count < ends[i]) LIST_PUSH(fellows->first, members->items[first + i]);
  }
}

static void add_springs(Partings *partings, const World *world, const Loads *loads) {
  Pairs *fellows = &partings->fellows;
  for (size_t i = 0; i < partings->members.count; i++) {
    ties_add_distant_fellows(world, partings->members.items[i], &fellows->second);
    while (fellows->first.count < fellows->second.count) {
      LIST_PUSH(fellows->first, partings->members.items[i]);
      LIST_PUSH(partings->forces, (ContactForce){0});
    }
  }
  for (size_t i = 0; i < fellows->first.count; i++)
    for (uint32_t kind = 0; kind < world->model->physics.springs.count; kind++) {
      Spring spring = {fellows->first.items[i], fellows->second.items[i], kind, {0}};
      if (!world->springs.ops->joins(world, kind, spring.row, world->agents.table.id[spring.partner]))
        continue;
      springs_stretch(world, &spring);
      contact_force_add(&partings->forces.items[i], loads_of_spring(loads, &spring));
    }
}

void partings_foresee(Partings *partings, World *world, const Loads *loads, const RowList *changing) {
  Pairs *fellows = &partings->fellows;
  partings->members.count = fellows->first.count = fellows->second.count = 0;
  if (changing->count == 0) return;
  list_once(&partings->members, changing);
  for (size_t i = 0; i < partings->members.count; i++) world_catch_up(world, partings->members.items[i]);
  find_touching(partings, world);
  pairs_pad(fellows);
  LIST_RESERVE(partings->forces, fellows->first.count + MOST_LANES);
  partings->forces.count = fellows->first.count;
  memset(partings->forces.items, 0, partings->forces.count * sizeof(ContactForce));
  if (world->model->physics.stiffness > 0)
    KERNEL_CALL(loads_of_contacts, world, fellows, loads->force_quantum, partings->forces.items);
  if (world->model->physics.springs.count > 0) add_springs(partings, world, loads);
}

static bool leaves(const World *world, Row member) {
  return world->fate.items[member] & (FATE_REMOVED | FATE_LEAVES);
}

size_t partings_let_go(Partings *partings, Bodies *bodies, Loads *loads, Error *error) {
  World *world = bodies->world;
  RowList *members = &partings->members;
  Pairs *fellows = &partings->fellows;
  size_t leaving = 0, kept = 0;
  for (size_t i = 0; i < members->count; i++) {
    Row row = members->items[i];
    if (!leaves(world, row)) continue;
    loads_engage(loads, world, row);
    yielding_recall_push(bodies, loads, row);
    world->agents.held[row] = HELD_NOT;
    world->fate.items[row] |= FATE_LEAVES;
    members->items[leaving++] = row;
  }
  for (size_t i = 0; i < fellows->first.count; i++) {
    Row row = fellows->first.items[i];
    if (!leaves(world, row)) continue;
    if (loads->contact.items) contact_force_add(&loads->contact.items[row], partings->forces.items[i]);
    fellows->second.items[kept++] = fellows->second.items[i];
  }
  members->count = leaving;
  fellows->second.count = kept;
  fellows->first.count = 0;
  if (leaving > 0) integrator_advance_rows(world, loads, members, error);
  return leaving;
}

static void tell(World *world, Row fellow) {
  Agents *agents = &world->agents;
  if (!agents->held[fellow]) return;
  agents->pending[fellow] |= agents_triggers(agents, fellow)->by_any_contact;
  if (agents->held[fellow] != HELD_PINNED) world->fate.items[fellow] |= FATE_YIELDS;
}

void partings_tell_fellows(const Partings *partings, World *world) {
  const RowList *fellows = &partings->fellows.second;
  bool *is_told = NEW(bool, world->agents.table.count);
  for (size_t i = 0; i < fellows->count; i++) {
    is_told[fellows->items[i]] = true;
    if (fellows->items[i] < world->agents.table.owned) tell(world, fellows->items[i]);
  }
  const bool *heard = halo_reverse(&world->halo, is_told, sizeof *is_told, world->comm);
  for (size_t i = 0; i < world->halo.rows.count; i++)
    if (heard[i]) tell(world, world->halo.rows.items[i]);
  free(is_told);
}
