// The adaptive schedule's step: when to search for new bodies, to test them, and to release their members.
#include "abstraction/bodies/adaptive.h"

#include "abstraction/bodies/body_motion.h"
#include "abstraction/bodies/forming.h"
#include "abstraction/bodies/regrouping.h"
#include "abstraction/bodies/splitting.h"
#include "abstraction/bodies/yielding.h"

// In relaxation times. Under heat, a creep needs longer to stand out from the vibration.
static const double cold_window = 8, hot_window = 32, least_horizon = 64;
// Motion is carried forward for this share of the run so far, since a run that has lasted is likely to last.
// The errors of successive horizons then add up only as the logarithm of its length.
static const double horizon_share = 0.5;
// In steps. Members of moving bodies that can wait are released together, twice in a window but no more
// often.
enum { SHORTEST_WINDOW = 16, SHORTEST_RELEASE_INTERVAL = 40 };

void adaptive_init(Adaptive *adaptive, Bodies *bodies, Hierarchy *hierarchy) {
  *adaptive = (Adaptive){.bodies = bodies, .hierarchy = hierarchy, .has_released = true};
  cost_init(&adaptive->cost);
}

void adaptive_free(Adaptive *adaptive) {
  table_free(&adaptive->cost.table);
  departures_free(&adaptive->departing);
}

// Of the softest tie on the most sluggish agent, in steps. An oscillation takes 2m / drag to die away.
static double relaxation_time(const World *world) {
  const Model *model = world->model;
  Extremes drag = physics_drag(model);
  double time = drag.most / physics_stiffness(model).least, mass = 0;
  if (model->physics.inertial) {
    for (Row row = 0; row < world->agents.table.owned; row++)
      if (!model->types.items[world->agents.type[row]].kept_out)
        mass = greater_of(world->agents.motion[row].mass, mass);
    time = greater_of(time, 2 * comm_largest(world->comm, mass) / drag.least);
  }
  return lesser_of(time / model->dt, MAX_STEPS / least_horizon);
}

static uint64_t window_of(const World *world, double relaxation) {
  return (uint64_t)greater_of(
      ceil(relaxation * (world->model->physics.temperature > 0 ? hot_window : cold_window)), SHORTEST_WINDOW);
}

// Those at rest have their places noted for good. Pinned agents need no window.
static void note_places(World *world, bool of_mobile) {
  Agents *agents = &world->agents;
  for (Row row = world->pair_list.sleeping.count; row < agents->table.owned; row++)
    if (of_mobile || agents->motion[row].mass == 0)
      body_columns(agents)->earlier[row] = agents->position[row];
}

static bool can_form_bodies(const World *world) {
  bool can = false;
  for (size_t i = 0; i < world->model->types.count; i++) can |= !world->model->types.items[i].kept_out;
  return can && world->has_contacts;
}

void adaptive_start(Adaptive *adaptive) {
  World *world = adaptive->bodies->world;
  CostTotals *account = &adaptive->cost.account;
  cost_start(&adaptive->cost, world->comm);
  if (account->next_look == 0 && can_form_bodies(world)) {
    note_places(world, true);
    account->window = window_of(world, relaxation_time(world));
    account->noted_at = account->looked_at = world->step;
    cost_plan_first_look(account);
  }
  cost_store(&adaptive->cost);
}

void adaptive_begin_step(Adaptive *adaptive) {
  World *world = adaptive->bodies->world;
  if (adaptive->has_released && world->active.held > 0) yielding_note_releases(world);
  adaptive->has_released = false;
}

void adaptive_prepare_departures(Adaptive *adaptive, const Forces *forces, RowList *changing) {
  if (!adaptive->bodies->any) return;
  yielding_check_pushes(adaptive->bodies, forces, changing);
  departures_prepare(&adaptive->departing, adaptive->bodies->world, forces, changing);
}

static WakeCause cause_of(uint8_t fate, uint8_t state) {
  static const struct {
    uint8_t state;
    WakeCause cause;
  } causes[] = {{YIELD_TO_WALL, WOKEN_BY_WALL}, {YIELD_TO_PUSH, WOKEN_BY_PUSH},
                {YIELD_TO_LOAD, WOKEN_BY_LOAD}, {YIELD_TO_DRIFT, WOKEN_BY_DRIFT},
                {YIELD_TO_TEST, WOKEN_BY_TEST}, {YIELD_TO_COST, WOKEN_BY_COST}};
  for (size_t i = 0; i < LENGTH(causes); i++)
    if (state & causes[i].state) return causes[i].cause;
  return fate & FATE_LEAVES ? WOKEN_BY_CHANGE : WOKEN_BY_NEIGHBOUR;
}

static void merge_suspicions(void *into, const void *other) {
  *(uint8_t *)into |= *(const uint8_t *)other;
}

// Takes the members whose fate it is out of their bodies.
static void release(Adaptive *adaptive) {
  enum { RESTING = WAKE_CAUSES, MOVING, COUNTS };
  Bodies *bodies = adaptive->bodies;
  World *world = bodies->world;
  CostTotals *account = &adaptive->cost.account;
  uint64_t counts[COUNTS] = {0};
  uint8_t *suspicions = NEW(uint8_t, bodies->table.count);
  bool *affected = NEW(bool, bodies->table.count);
  for (Row row = 0; (row = world_next_fated_member(world, row)) != ROW_NONE; row++) {
    uint8_t fate = world->fate.items[row];
    Row body = bodies_row_of(bodies, row);
    counts[cause_of(fate, body_columns(&world->agents)->yield_state[row])]++;
    suspicions[body] |=
        fate & FATE_LEAVES || body_moves(&bodies->body[body]) ? SUSPECT_NOW : SUSPECT_AT_NEXT_LOOK;
  }
  bodies_combine(bodies, suspicions, sizeof *suspicions, merge_suspicions);
  for (Row row = 0; row < bodies->table.count; row++) {
    Body *body = &bodies->body[row];
    body->status.suspect |= suspicions[row];
    affected[row] = suspicions[row];
    if (affected[row] && row < bodies->table.owned) counts[body_moves(body) ? MOVING : RESTING] += body->size;
  }
  regrouping_carry_out(bodies, adaptive->hierarchy, affected, false);
  comm_sum(world->comm, counts, COUNTS);
  for (int cause = 0; cause < WAKE_CAUSES; cause++) {
    account->woken[cause] += counts[cause];
    account->freed += counts[cause];
  }
  cost_book_release(account, adaptive->census, counts[RESTING], counts[MOVING]);
  adaptive->has_released = true;
  free(affected);
  free(suspicions);
}

void adaptive_move(Adaptive *adaptive, Forces *forces, Error *error) {
  enum { HELD, MOVING, BODIES, TIED, SEARCHES, DRIVEN, NEAR_WALLS, LEAVING, FATED, NEWS };
  Bodies *bodies = adaptive->bodies;
  World *world = bodies->world;
  uint64_t news[NEWS] = {0};
  CostTotals *account = &adaptive->cost.account;
  adaptive->force_quantum = forces->force_quantum;
  if (world->step == account->next_look)
    account->is_loaded |= comm_any(world->comm, yielding_remember_pushes(world, forces));
  if (bodies->any) {
    news[HELD] = world->active.held;
    news[MOVING] = bodies->carried.count;
    news[BODIES] = bodies->any_moves ? bodies->table.owned : 0;
    news[SEARCHES] = world->searches_for_members;
    news[DRIVEN] = world->driven_members;
    news[LEAVING] = departures_move(&adaptive->departing, bodies, forces, error);
    news[TIED] = yielding_check_ties(bodies, forces);
    news[NEAR_WALLS] = body_motion_carry(bodies, forces, error);
    news[FATED] = world_next_fated_member(world, 0) != ROW_NONE;
    comm_sum(world->comm, news, NEWS);
  }
  world->searches_for_members = world->driven_members = 0;
  adaptive->census = (WorkCounts){world->population, news[HELD],     news[MOVING], news[BODIES],
                                  news[TIED],        news[SEARCHES], news[DRIVEN], news[NEAR_WALLS]};
  cost_book_step(account, adaptive->census);
  if (news[LEAVING] > 0) {
    departures_wake_neighbours(&adaptive->departing, world);
    world->departures++;
  }
  if (news[FATED] > 0) release(adaptive);
}

// By body: those that are to be let go at this look. Returns how many there are on all ranks.
static uint64_t choose_dissolved(const Bodies *bodies, bool all, bool tests, bool *marks) {
  uint64_t count = 0;
  for (Row row = 0; row < bodies->table.count; row++) {
    marks[row] = all || (tests && bodies->history[row].test_at <= bodies->world->step);
    count += marks[row] && row < bodies->table.owned;
  }
  return comm_total(bodies->world->comm, count);
}

static uint64_t count_member_rules(const Model *model) {
  uint64_t count = 0;
  for (const Type *type = model->types.items; type < model->types.items + model->types.count; type++)
    count += type->kept_out ? 0 : type->rules.count;
  return count;
}

static Formed form(Adaptive *adaptive, Observation observation, uint64_t held, Error *error) {
  Bodies *bodies = adaptive->bodies;
  CostTotals *account = &adaptive->cost.account;
  bool *barred = NEW(bool, bodies->table.count);
  choose_dissolved(bodies, false, observation.window > 0, barred);
  Rigidity rigidity = rigidity_survey(bodies, barred, observation);
  free(barred);
  account->largest_drift = greater_of(rigidity.tested_slip, account->largest_drift);
  uint64_t fewest = cost_fewest_members(bodies->world->population, count_member_rules(bodies->world->model));
  Formed formed = forming_carry_out(bodies, adaptive->hierarchy, &rigidity, observation,
                                    held < fewest ? fewest - held : 0, error);
  rigidity_free(&rigidity);
  return formed;
}

typedef struct {
  bool has_changed; // the bodies have changed, and have been updated in place
  bool has_yielders;
} ObserverResult;

// Forms bodies, and has those yield that are due for a test or do not pay.
static ObserverResult look(Adaptive *adaptive, Error *error) {
  Bodies *bodies = adaptive->bodies;
  World *world = bodies->world;
  CostTotals *account = &adaptive->cost.account;
  double relaxation = relaxation_time(world);
  uint32_t waited = world->step - (uint32_t)account->noted_at;
  Observation observation = {
      waited >= account->window ? waited : 0,
      (uint32_t)greater_of(greater_of(least_horizon * relaxation, horizon_share * world->step), waited),
      account->is_loaded, adaptive->force_quantum};
  uint64_t held[] = {world->active.held, world->active.at_rest};
  comm_sum(world->comm, held, LENGTH(held));
  bool is_losing = cost_is_losing(account);
  Formed formed = is_losing ? (Formed){0} : form(adaptive, observation, held[0], error);
  bool *marks = NEW(bool, bodies->table.count);
  uint64_t dissolved = bodies->any ? choose_dissolved(bodies, is_losing, observation.window > 0, marks) : 0;
  if (dissolved > 0) yielding_dissolve(bodies, marks, is_losing ? YIELD_TO_COST : YIELD_TO_TEST);
  free(marks);
  world_update_members(world, ROW_NONE);
  note_places(world, observation.window > 0);
  if (observation.window > 0) account->noted_at = world->step;
  account->window = window_of(world, relaxation);
  account->tests += is_losing ? 0 : dissolved;
  LookCounts yield = {world->population, is_losing ? 0 : held[0], held[1], formed.linked, formed.joiners};
  cost_book_look(account, world->step, yield, dissolved > 0 && !is_losing);
  return (ObserverResult){formed.any, dissolved > 0};
}

bool adaptive_observe(Adaptive *adaptive, Error *error) {
  Bodies *bodies = adaptive->bodies;
  World *world = bodies->world;
  CostTotals *account = &adaptive->cost.account;
  bool looks = world->step == account->next_look;
  ObserverResult result = looks ? look(adaptive, error) : (ObserverResult){0};
  uint32_t interval = (uint32_t)greater_of((double)account->window / 2, SHORTEST_RELEASE_INTERVAL);
  if (bodies->any_moves && world->step % interval == 0)
    result.has_yielders |= comm_any(world->comm, yielding_collect_overdue(world));
  if (result.has_yielders) {
    release(adaptive);
    bodies_update_in_place(bodies);
  }
  Splits splits = {0};
  if (bodies->any && (looks || adaptive->has_released))
    splits = splitting_carry_out(bodies, adaptive->hierarchy,
                                 looks ? SUSPECT_NOW | SUSPECT_AT_NEXT_LOOK : SUSPECT_NOW, error);
  cost_book_search(account, world->population, splits.examined);
  adaptive->has_released |= splits.any_split;
  cost_store(&adaptive->cost);
  return result.has_changed || result.has_yielders || splits.any_split;
}
