// Runs a model's fact events, in order.
#include "rules/world_events.h"

// The bits form a ring, in which a step takes the place of the one that is `delay` before it.
static void pass_through_delay(World *world, const FactEvent *event, bool holds, Error *error) {
  uint32_t place = world->step % event->delay;
  int word = event->fact + 1 + (int)(place / BITS_IN_A_FACT);
  uint64_t bits = (uint64_t)world->scene.facts[word], bit = UINT64_C(1) << place % BITS_IN_A_FACT;
  scene_set(&world->scene, event->fact, (bits & bit) != 0, event->origin, world->step, error);
  scene_set(&world->scene, word, (double)(holds ? bits | bit : bits & ~bit), event->origin, world->step,
            error);
}

// Returns whether a fact has changed.
static bool apply(Machine *machine, const FactEvent *event, Error *error) {
  World *world = machine->world;
  double *values = machine->values;
  if (!schedule_holds(&event->schedule, world->step, values)) return false;
  if (event->kind == FACT_GUARD) {
    values[event->value->serial] = values[event->value->argument[0]->serial];
    return false;
  }
  double before = world->scene.facts[event->fact], value = values[event->value->serial];
  machine_check_event(machine, event, error);
  if (event->kind == FACT_DELAY)
    pass_through_delay(world, event, value != 0, error);
  else
    scene_set(&world->scene, event->fact, value, event->origin, world->step, error);
  return world->scene.facts[event->fact] != before;
}

void world_events_apply(Machine *machine, Error *error) {
  const Model *model = machine->world->model;
  const FactEvent *events = model->fact_events.items;
  if (model->fact_events.count > 0) machine_prepare(machine);
  for (size_t i = 0; i < model->fact_events.count; i++)
    if (events[i].kind != FACT_SET_LAST && apply(machine, &events[i], error)) machine_prepare(machine);
  for (size_t i = 0; i < model->fact_events.count; i++)
    if (events[i].kind == FACT_SET_LAST) apply(machine, &events[i], error);
}
