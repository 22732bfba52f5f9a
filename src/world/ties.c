// Finds the contacts and bonds within bodies.
#include "world/ties.h"
#include "neighbours/broad_phase.h"

static void add_contacts(const World *world, const RowList *rows, Pairs *ties) {
  const Agents *agents = &world->agents;
  double reach = world_contact_reach(world);
  Spheres input = {.positions = agents->position,
                   .rows = rows ? rows->items : NULL,
                   .count = rows ? (Row)rows->count : agents->table.count};
  if (reach == 0 || input.count == 0) return;
  BroadPhase phase = {0};
  Pairs near = {0};
  PairSearch search = {(float)(reach * (PAIR_LIST_SLACK - 1)), agents->table.owned, SIZE_MAX, NULL};
  broad_phase_find(&phase, world->box, input, search, &near);
  broad_phase_free(&phase);
  for (size_t i = 0; i < near.first.count; i++)
    if (agents_touch(agents, near.first.items[i], near.second.items[i]))
      pairs_add(ties, near.first.items[i], near.second.items[i]);
  pairs_free(&near);
}

void ties_among(const World *world, const RowList *rows, Pairs *ties) {
  const Table *table = &world->agents.table;
  world_update_members(world, ROW_NONE);
  add_contacts(world, rows, ties);
  if (world->model->physics.springs.count == 0) return;
  bool *is_among = rows ? NEW(bool, table->count) : NULL;
  for (size_t i = 0; rows && i < rows->count; i++) is_among[rows->items[i]] = true;
  RowList partners = {0};
  for (size_t i = 0, count = rows ? rows->count : table->owned; i < count; i++) {
    Row row = rows ? rows->items[i] : (Row)i;
    partners.count = 0;
    if (row < table->owned) world->springs.ops->add_partners(world, row, &partners);
    for (size_t k = 0; k < partners.count; k++)
      if (row < partners.items[k] && (!is_among || is_among[partners.items[k]]))
        pairs_add(ties, row, partners.items[k]);
  }
  free(partners.items);
  free(is_among);
}

void ties_add_distant_siblings(const World *world, Row member, RowList *found) {
  const Agents *agents = &world->agents;
  size_t first = found->count, kept = first;
  if (world->springs.ops) world->springs.ops->add_partners(world, member, found);
  for (size_t i = first; i < found->count; i++) {
    Row partner = found->items[i];
    bool is_new = agents_held_together(agents, member, partner) && !agents_touch(agents, member, partner);
    for (size_t k = first; k < kept; k++) is_new &= found->items[k] != partner;
    if (is_new) found->items[kept++] = partner;
  }
  found->count = kept;
}
