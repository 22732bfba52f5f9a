// Runs the adhesion observer in each step, on the fixed schedule or the adaptive one.
#include "abstraction/bodies/observer.h"

#include "abstraction/bodies/body_forces.h"
#include "abstraction/bodies/body_motion.h"
#include "abstraction/bodies/learning.h"
#include "abstraction/bodies/regrouping.h"
#include "abstraction/bodies/release_test.h"

void observer_init(Observer *observer, World *world, TableList *tables) {
  *observer = (Observer){.world = world, .is_adaptive = world->agents.is_adaptive};
  bodies_init(&observer->bodies, world);
  hierarchy_init(&observer->hierarchy, world);
  LIST_PUSH(*tables, &observer->bodies.table);
  LIST_PUSH(*tables, &observer->hierarchy.table);
  if (observer->is_adaptive) {
    adaptive_init(&observer->adaptive, &observer->bodies, &observer->hierarchy);
    LIST_PUSH(*tables, &observer->adaptive.cost.table);
  } else {
    adhesion_init(&observer->adhesion, world);
  }
}

void observer_free(Observer *observer) {
  if (observer->is_adaptive)
    adaptive_free(&observer->adaptive);
  else
    adhesion_free(&observer->adhesion);
  bodies_free(&observer->bodies);
  hierarchy_free(&observer->hierarchy);
}

void observer_distrust(Observer *observer) {
  World *world = observer->world;
  if (!observer->is_adaptive) return;
  for (Row row = 0; row < world->agents.table.owned; row++)
    if (world->agents.body[row]) regrouping_release(world, row);
  observer->bodies.table.owned = observer->bodies.table.count = 0;
  observer->hierarchy.table.owned = observer->hierarchy.table.count = 0;
}

// What members had still to do is not saved, so they are to do all.
void observer_start(Observer *observer) {
  Agents *agents = &observer->world->agents;
  for (Row row = 0; row < agents->table.owned; row++) {
    agents->pending[row] = agents->held[row] ? RULES_ALL : 0;
    agents->engagement[row] = agents->held[row] ? ENGAGED | ENGAGED_STRAINED : 0;
  }
  hierarchy_send_home(&observer->hierarchy);
  bodies_exchange(&observer->bodies);
  if (observer->is_adaptive) adaptive_start(&observer->adaptive);
}

void observer_begin_step(Observer *observer, Drive drive) {
  body_forces_request(&observer->bodies, drive);
  if (observer->is_adaptive) adaptive_begin_step(&observer->adaptive);
}

void observer_prepare_departures(Observer *observer, const Forces *forces, RowList *changing) {
  if (observer->is_adaptive) adaptive_prepare_departures(&observer->adaptive, forces, changing);
}

void observer_move(Observer *observer, Forces *forces, Error *error) {
  Bodies *bodies = &observer->bodies;
  if (observer->is_adaptive) adaptive_move(&observer->adaptive, forces, error);
  if (observer->is_adaptive || !bodies->any) return;
  bool *changed = NEW(bool, bodies->table.count);
  if (body_motion_advance(bodies, forces, changed, error))
    regrouping_carry_out(bodies, &observer->hierarchy, changed, false);
  free(changed);
}

static bool exchange(Observer *observer, Error *error) {
  if (!world_exchange(observer->world, error)) return false;
  bodies_exchange(&observer->bodies);
  return true;
}

static bool follow_fixed_schedule(Observer *observer, Error *error) {
  World *world = observer->world;
  Bodies *bodies = &observer->bodies;
  const AdhesionSettings *settings = adhesion_settings(world->model);
  bool learns = world->step > settings->wait && world->step % settings->learn_every == 0;
  bool tests = settings->validates && world->step % settings->validate_every == 0;
  adhesion_log(&observer->adhesion);
  release_test_watch(bodies);
  bool concluded = release_test_conclude(bodies, &observer->hierarchy), regrouped = concluded && !learns;
  if (concluded && learns && !exchange(observer, error)) return false;
  regrouped |= learns && learning_abstract(&observer->adhesion, bodies, &observer->hierarchy, error);
  if (tests || (concluded && release_test_has_suspects(bodies))) {
    if (regrouped) bodies_update_in_place(bodies);
    regrouped |= release_test_begin(bodies, tests);
  }
  return !regrouped || exchange(observer, error);
}

bool observer_observe(Observer *observer, Error *error) {
  bodies_exchange(&observer->bodies);
  if (!observer->is_adaptive) return follow_fixed_schedule(observer, error);
  return !adaptive_observe(&observer->adaptive, error) || exchange(observer, error);
}

MetaAgents observer_meta_agents(Observer *observer) {
  Bodies *bodies = &observer->bodies;
  bodies_list_members(bodies);
  Tallies tallies = tallies_open();
  for (size_t i = 0; i < bodies->members.count; i++) {
    BodyMember member = bodies->members.items[i];
    Tally *tally = tallies_for(&tallies, observer->world, member.row);
    tally->staying++;
    tally->reference = bodies->centre[member.body];
    tally->offsets = span_add(tally->offsets, bodies_actual_offset(bodies, member));
  }
  return hierarchy_list(&observer->hierarchy, &tallies);
}

uint64_t observer_spanning(Observer *observer) {
  Bodies *bodies = &observer->bodies;
  bodies_list_members(bodies);
  uint32_t *ranks = NEW(uint32_t, bodies->table.count);
  for (size_t i = 0; i < bodies->members.count; i++) ranks[bodies->members.items[i].body] = 1;
  bodies_combine_counts(bodies, ranks);
  uint64_t spanning = 0;
  for (Row row = 0; row < bodies->table.owned; row++) spanning += ranks[row] > 1;
  free(ranks);
  return comm_total(observer->world->comm, spanning);
}

Evidence observer_evidence(const Observer *observer) {
  if (!observer->is_adaptive) return (Evidence){0};
  Evidence evidence =
      cost_evidence(&observer->adaptive.cost.account, adhesion_settings(observer->world->model)->tolerance);
  evidence.drift_unit = " radii";
  evidence.leaving = "woken";
  return evidence;
}
