#include "engine/site_life.h"

void site_life_init(SiteLife *life, Machine *machine) {
  *life = (SiteLife){.world = machine->world};
  site_fields_init(&life->fields, machine);
}

void site_life_free(SiteLife *life) {
  sites_free(&life->sites);
  site_fields_free(&life->fields);
  transport_free(&life->transport);
  turns_free(&life->turns);
}

static bool is_synchronous(const SiteLife *life) {
  return life->world->model->sites.activation == ACTIVATION_SYNCHRONOUS;
}

void site_life_begin_step(SiteLife *life) {
  const World *world = life->world;
  life->waves = 0;
  life->sites.salt = random_word(random_key(world->model->seed, world->step, PURPOSE_TIE), 0, 0);
  if (!is_synchronous(life)) turns_deal(&life->turns, world);
}

// There is always one wave, since objects change in it.
bool site_life_next_wave(SiteLife *life) {
  bool has_more = !is_synchronous(life) && turns_next_wave(&life->turns, life->world);
  return life->waves++ == 0 || has_more;
}

// An agent's velocity is that of its latest turn.
void site_life_move(SiteLife *life, Row first_newborn) {
  World *world = life->world;
  for (size_t i = 0; i < world->rota.stretches.count; i++)
    for (Row row = world->rota.stretches.items[i].first, end = world->rota.stretches.items[i].end; row < end;
         row++)
      motion_set(&world->agents.motion[row], vec(0, 0, 0));
  if (world->model->action_kinds & (1U << ACTION_TRANSPORT | 1U << ACTION_SPAWN))
    transport_carry_out(&life->transport, world, first_newborn);
}

bool site_life_rebalance(World *world, Error *error) {
  if (!world_is_due_for_rebalance(world) || !sites_rebalance(world)) return true;
  world->rebalances++;
  return world_settle(world, error);
}

bool site_life_spread(SiteLife *life, Error *error) {
  site_fields_update(&life->fields, error);
  return life->world->model->sites.field_count == 0 || comm_agree(life->world->comm, error);
}
