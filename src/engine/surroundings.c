#include "engine/surroundings.h"

#include "motion/queues.h"
#include "perception/messages.h"
#include "perception/senses.h"

void surroundings_init(Surroundings *surroundings, Machine *machine, TableList *tables) {
  World *world = machine->world;
  *surroundings = (Surroundings){.machine = machine, .atlas = {.scene = &world->scene}};
  stimuli_init(&surroundings->stimuli);
  smells_init(&surroundings->smells);
  if (world->model->situation.facts.count > 0) LIST_PUSH(*tables, &world->scene.table);
  if (world->model->situation.stimuli.count == 0) return;
  LIST_PUSH(*tables, &surroundings->stimuli.table);
  LIST_PUSH(*tables, &surroundings->smells.table);
}

void surroundings_free(Surroundings *surroundings) {
  atlas_free(&surroundings->atlas);
  stimuli_free(&surroundings->stimuli);
  table_free(&surroundings->smells.table);
}

void surroundings_start(Surroundings *surroundings) {
  World *world = surroundings->machine->world;
  scene_start(&world->scene, world->comm);
  if (world->model->situation.stimuli.count > 0) stimuli_start(&surroundings->stimuli, world->comm);
}

void surroundings_begin_step(Surroundings *surroundings, Error *error) {
  Machine *machine = surroundings->machine;
  World *world = machine->world;
  const Situation *situation = &world->model->situation;
  if (situation->happenings.count > 0) machine_prepare(machine);
  for (size_t i = 0; i < situation->happenings.count; i++) {
    const Happening *event = &situation->happenings.items[i];
    if (!event->emits && schedule_holds(event->schedule, world->step))
      scene_set(&world->scene, event->subject, machine->values[event->value[0]->serial], event->origin,
                world->step, error);
  }
}

void surroundings_respond(Surroundings *surroundings, Error *error) {
  Machine *machine = surroundings->machine;
  World *world = machine->world;
  const Requests *requests = &machine->effects.requests;
  if (world->model->situation.stimuli.count > 0) world_catch_up(world, ROW_NONE);
  scene_commit(&world->scene, requests, world->agents.table.id, world->step, world->comm, error);
  stimuli_update(&surroundings->stimuli, world, requests, machine->values, error);
  messages_deliver(world, requests, error);
  queues_settle(world);
}

void surroundings_inform(Surroundings *surroundings) {
  World *world = surroundings->machine->world;
  smells_update(&surroundings->smells, world, &surroundings->stimuli);
  senses_perceive(world, &surroundings->stimuli);
}
