#include "abstraction/observer.h"

#include "abstraction/body_motion.h"
#include "abstraction/burdens.h"
#include "abstraction/learning.h"
#include "abstraction/validation.h"

void observer_init(Observer *observer, World *world, bool adaptive) {
  observer->world = world;
  adhesion_init(&observer->adhesion, world, adaptive);
  bodies_init(&observer->bodies, world, adaptive);
  hierarchy_init(&observer->hierarchy, world);
}

void observer_free(Observer *observer) {
  adhesion_free(&observer->adhesion);
  bodies_free(&observer->bodies);
  hierarchy_free(&observer->hierarchy);
}

void observer_start(Observer *observer) {
  hierarchy_send_home(&observer->hierarchy);
  bodies_settle(&observer->bodies);
}

void observer_rouse(Observer *observer, Drive drive) {
  burdens_rouse(&observer->bodies, drive);
}

void observer_move(Observer *observer, const Loads *loads, Error *error) {
  Bodies *bodies = &observer->bodies;
  if (!bodies->any) return;
  bool *changed = NEW(bool, bodies->table.count);
  if (body_motion_advance(bodies, loads, changed, error))
    validation_see_off(bodies, &observer->hierarchy, changed);
  free(changed);
}

static bool settle(Observer *observer, Error *error) {
  if (!world_settle(observer->world, error)) return false;
  bodies_settle(&observer->bodies);
  return true;
}

bool observer_observe(Observer *observer, Error *error) {
  World *world = observer->world;
  Bodies *bodies = &observer->bodies;
  const AdhesionSettings *settings = &world->model->adhesion;
  bool learns = world->step > settings->wait && world->step % settings->learn_every == 0;
  bool tests = settings->validates && world->step % settings->validate_every == 0;
  if (!settle(observer, error)) return false;
  adhesion_log(&observer->adhesion);
  validation_watch(bodies);
  bool concluded = validation_conclude(bodies, &observer->hierarchy), regrouped = concluded && !learns;
  if (concluded && learns && !settle(observer, error)) return false;
  regrouped |= learns && learning_abstract(&observer->adhesion, bodies, &observer->hierarchy, error);
  if (tests || (concluded && validation_has_suspects(bodies))) {
    if (regrouped) bodies_settle_in_place(bodies);
    regrouped |= validation_begin(bodies, tests);
  }
  return !regrouped || settle(observer, error);
}

MetaAgents observer_meta_agents(Observer *observer) {
  Bodies *bodies = &observer->bodies;
  bodies_list_members(bodies);
  Tallies tallies = tallies_open();
  for (size_t i = 0; i < bodies->members.count; i++) {
    Member member = bodies->members.items[i];
    Tally *tally = tallies_for(&tallies, observer->world, member.row);
    tally->staying++;
    tally->reference = bodies->centre[member.body];
    tally->offsets = span_add(tally->offsets, bodies_actual_offset(bodies, member));
  }
  return hierarchy_list(&observer->hierarchy, &tallies);
}

static void add_counts(void *into, const void *other) {
  *(uint32_t *)into += *(const uint32_t *)other;
}

uint64_t observer_spanning(Observer *observer) {
  Bodies *bodies = &observer->bodies;
  bodies_list_members(bodies);
  uint32_t *ranks = NEW(uint32_t, bodies->table.count);
  for (size_t i = 0; i < bodies->members.count; i++) ranks[bodies->members.items[i].body] = 1;
  bodies_combine(bodies, ranks, sizeof *ranks, add_counts);
  uint64_t spanning = 0;
  for (Row row = 0; row < bodies->table.owned; row++) spanning += ranks[row] > 1;
  free(ranks);
  return comm_total(observer->world->comm, spanning);
}

Evidence observer_evidence(const Observer *observer) {
  return (Evidence){.observer = "adhesion", .tolerance = observer->world->model->adhesion.tolerance};
}
