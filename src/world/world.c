// Makes and frees a world, adds agents to it, and finds their contacts.
#include "world/world.h"

#include <assert.h>
#include <string.h>

void world_init(World *world, const Model *model, bool is_adaptive, Comm *comm) {
  *world =
      (World){.model = model, .box = &model->box, .comm = comm, .disturbed = true, .widest_skin = INFINITY};
  agents_init(&world->agents, model, is_adaptive);
  scene_init(&world->scene, model);
  decomposition_init(&world->decomposition, world->box);
  ids_init(&world->ids);
  world->siblings = siblings_create();
  journal_init(&world->births, &world->agents);
  journal_init(&world->removals, &world->agents);
  world->has_one_drag = true;
  for (size_t i = 1; i < model_agent_type_count(model); i++)
    world->has_one_drag &= model->types.items[i].drag == model->types.items[0].drag;
  world->has_contacts = model_has_contacts(model) || (model->sleeping.on && !is_adaptive);
  for (size_t i = 0; i < model->searches.count; i++)
    world->sensing_reach = fmax(world->sensing_reach, model->searches.items[i].radius);
  for (size_t i = 0; i < model->physics.springs.count; i++) {
    const SpringLaw *law = &model->physics.springs.items[i];
    if (law->length < 0) world->spring_reach = fmax(world->spring_reach, spring_give(law));
    world->sensing_reach = fmax(world->sensing_reach, fmax(law->length, 0) + spring_give(law));
  }
  FOR_FEATURES (feature, model->features, state_size)
    world->states[feature->slot] = memory_allocate(1, feature->state_size);
}

void world_free(World *world) {
  FOR_FEATURES (feature, world->model->features, free_state) feature->free_state(world);
  for (size_t slot = 0; slot < MAX_FEATURES; slot++) free(world->states[slot]);
  agents_free(&world->agents);
  agents_free(&world->births.agents);
  agents_free(&world->removals.agents);
  scene_free(&world->scene);
  decomposition_free(&world->decomposition);
  halo_free(&world->halo);
  ids_free(&world->ids);
  pair_list_free(&world->pair_list);
  siblings_free(world->siblings);
  patch_rows_free(&world->patches);
  active_set_free(&world->active);
  free(world->springs.list.items);
  pairs_free(&world->springs.ties);
  pairs_free(&world->contacts);
  free(world->fate.items);
}

Row world_add_agents(World *world, size_t count) {
  world_update_members(world, ROW_NONE);
  Row first = table_append(&world->agents.table, count);
  LIST_RESIZE(world->fate, first + count);
  memset(world->fate.items + first, 0, count);
  world->disturbed = true;
  return first;
}

void world_clear_fates(World *world) {
  LIST_RESIZE(world->fate, world->agents.table.owned);
  memset(world->fate.items, 0, world->fate.count);
}

Row world_next_fated(const World *world, Row first) {
  enum { AT_ONCE = 64 };
  static const uint8_t none[AT_ONCE];
  const uint8_t *fates = world->fate.items;
  for (Row row = first, owned = world->agents.table.owned; row < owned; row++) {
    while (row % AT_ONCE == 0 && owned - row > AT_ONCE && memcmp(fates + row, none, AT_ONCE) == 0)
      row += AT_ONCE;
    if (fates[row]) return row;
  }
  return ROW_NONE;
}

Row world_next_fated_member(const World *world, Row first) {
  Row row = world_next_fated(world, first);
  while (row != ROW_NONE && !world->agents.body[row]) row = world_next_fated(world, row + 1);
  return row;
}

bool world_rebalance(World *world) {
  uint32_t every = world->model->tuning.rebalance_every;
  if (world->comm->size == 1 || every == 0 || world->step % every != 0 ||
      !world->model->space->rebalance(world))
    return false;
  world->rebalances++;
  return true;
}

bool world_exchange(World *world, Error *error) {
  double began = comm_clock();
  bool settled = world->model->space->exchange(world, error);
  FOR_FEATURES (feature, world->model->features, post_exchange)
    if (settled) feature->post_exchange(world);
  world->exchange_seconds += comm_clock() - began;
  return settled;
}

void world_reveal(const World *world, int field, int part, const Row *rows, size_t count, double *values) {
  FOR_FEATURES (feature, world->model->features, observer)
    if (feature->observer->reveal) feature->observer->reveal(world, field, part, rows, count, values);
}

bool world_find_some_contacts(World *world, size_t end) {
  const PackedPairs *near = &world->pair_list.near;
  end = end < near->pages.count ? end : near->pages.count;
  if (world->pages_tested >= end) {
    pairs_pad(&world->contacts);
    return false;
  }
  world->pairs_tested += near->pages.items[world->pages_tested].count;
  KERNEL_CALL(packed_pairs_touching, near, world->pages_tested++, world->agents.position, world->box,
              &world->contacts);
  return world->pages_tested < end;
}

void world_forward(World *world, int field) {
  assert(world->agents.variable[field]);
  halo_forward(&world->halo, world->agents.variable[field], variable_size(&world->model->fields.items[field]),
               world->comm);
}

void world_note_drift(World *world, Row first, Row end) {
  if (world->pair_list.anchors.word[0])
    KERNEL_CALL(anchors_drift, &world->pair_list.anchors, world->agents.position, first, end, world->box,
                &world->drift);
}

void world_regroup(World *world) {
  Agents *agents = &world->agents;
  halo_forward(&world->halo, agents->body, sizeof *agents->body, world->comm);
  halo_forward(&world->halo, agents->arm, sizeof *agents->arm, world->comm);
  halo_forward(&world->halo, agents->held, sizeof *agents->held, world->comm);
  siblings_forget(world->siblings);
}
