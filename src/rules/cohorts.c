#include "rules/cohorts.h"

#include <xxhash.h>

// Where members are mostly unlike, finding cohorts would cost more than running their rules.
enum { FREE_COHORTS = 32, MEMBERS_PER_COHORT = 64 };

static bool passes_guard(Cohorts *cohorts, const CompiledRule *rule, Row member) {
  if (!rule->guard) return true;
  Frame frame;
  frame.count = 1;
  frame.rows[0] = member;
  frame.slots[0] = frame.others[0] = 0;
  machine_run(cohorts->machine, rule->guard, &frame);
  cohorts->guards_run++;
  return frame.count > 0;
}

// Given `due`, the cohort passes the guard of every such rule, and needs no member.
static void add_cohort(Cohorts *cohorts, const bool *due, Row member) {
  Cohort cohort = {.first_rule = cohorts->passed.count};
  for (size_t i = 0; i < cohorts->repertoire->rules.count; i++) {
    const CompiledRule *rule = &cohorts->repertoire->rules.items[i];
    bool passed = due ? due[i] : cohorts->passed.items[i] && passes_guard(cohorts, rule, member);
    LIST_PUSH(cohorts->passed, passed);
    if (passed) cohort.busy_in |= rule->runs_in;
  }
  LIST_PUSH(cohorts->cohorts, cohort);
}

void cohorts_begin(Cohorts *cohorts, const bool *due) {
  const World *world = cohorts->machine->world;
  cohorts->cohorts.count = cohorts->passed.count = cohorts->members = 0;
  map_free(&cohorts->cohort_of);
  add_cohort(cohorts, due, ROW_NONE);
  for (size_t i = 0; i < cohorts->repertoire->alarms.count; i++) {
    const Node *draw = cohorts->repertoire->alarms.items[i]->argument[0]->argument[0];
    cohorts->alarm_keys[i] = random_key(world->model->seed, world->step, (uint64_t)draw->index);
  }
}

void cohorts_free(Cohorts *cohorts) {
  free(cohorts->cohorts.items);
  free(cohorts->passed.items);
  map_free(&cohorts->cohort_of);
}

static uint64_t likeness_of(const Cohorts *cohorts, Row member) {
  const World *world = cohorts->machine->world;
  uint64_t hash = 0;
  for (size_t i = 0; i < cohorts->repertoire->shared_state.count; i++) {
    const Node *load = cohorts->repertoire->shared_state.items[i];
    double value;
    agents_load(&world->agents, world->model, load->index, load->part, &member, 1, &value);
    hash = XXH3_64bits_withSeed(&value, sizeof value, hash);
  }
  return hash | 1;
}

Cohort cohorts_find(Cohorts *cohorts, Row member) {
  if (cohorts->repertoire->shared_state.count == 0) return cohorts->cohorts.items[0];
  uint64_t *likeness = &cohorts->machine->world->agents.likeness[member];
  if (*likeness == 0) *likeness = likeness_of(cohorts, member);
  uint32_t index = map_find(&cohorts->cohort_of, *likeness);
  cohorts->members++;
  if (index != MAP_ABSENT) return cohorts->cohorts.items[index];
  if (cohorts->cohorts.count > FREE_COHORTS + cohorts->members / MEMBERS_PER_COHORT)
    return cohorts->cohorts.items[0];
  index = map_add(&cohorts->cohort_of, *likeness, (uint32_t)cohorts->cohorts.count);
  add_cohort(cohorts, NULL, member);
  return cohorts->cohorts.items[index];
}

// The first step, from this one on, in which a chance comes up.
static uint32_t next_firing(double chance, double fraction, uint32_t step) {
  if (chance >= 1) return step;
  double wait = 1 - chance < 1 ? floor(maths_log(fraction) / maths_log(1 - chance)) : INFINITY;
  return wait < UINT32_MAX - step ? step + (uint32_t)wait : UINT32_MAX;
}

unsigned cohorts_circumstances(Cohorts *cohorts, Row member) {
  World *world = cohorts->machine->world;
  Agents *agents = &world->agents;
  bool driven = agents->held[member] == HELD_MOVING && agents->wakes[member] == WAKES_DRIVEN;
  unsigned circumstances = driven ? CIRCUMSTANCE_MOBILE : 0;
  if (cohorts->repertoire->needs & CIRCUMSTANCE_TOUCHED &&
      neighbours_is_touched(&cohorts->machine->neighbours, member))
    circumstances |= CIRCUMSTANCE_TOUCHED;
  for (size_t i = 0; i < cohorts->repertoire->alarms.count; i++) {
    uint32_t *alarm = &agents->alarm[i][member];
    if (*alarm < world->step) {
      double fraction =
          random_fraction(random_bits(cohorts->alarm_keys[i], agents->table.id[member], 0).v[0]);
      *alarm = next_firing(cohorts->repertoire->alarms.items[i]->argument[1]->value, fraction, world->step);
    }
    if (*alarm == world->step) circumstances |= (unsigned)CIRCUMSTANCE_ALARM << i;
  }
  return circumstances;
}

uint32_t cohorts_next_waking(const Cohorts *cohorts, Cohort cohort, Row member) {
  const World *world = cohorts->machine->world;
  uint32_t waking = cohort.busy_in & 1 ? 0 : WAKES_NEVER;
  for (size_t i = 0; i < cohorts->repertoire->alarms.count; i++)
    waking = world->agents.alarm[i][member] < waking ? world->agents.alarm[i][member] : waking;
  return waking > WAKES_NOW ? waking : WAKES_NOW;
}
