#include "abstraction/bodies/validation.h"

#include "abstraction/bodies/fitting.h"
#include "abstraction/bodies/regrouping.h"
#include "base/random.h"

// A member is on the surface if the directions to the fellows that it touches average out longer than this.
static const double least_lopsidedness = 0.25;

// The lots that a body's members have drawn.
typedef struct {
  uint64_t highest, chosen;
  uint64_t fittest; // the highest fitness: being on the surface counts first, and then a low lot
} Draw;

static bool is_on_surface(const World *world, Row row, const Row *fellows, size_t count) {
  Span pull = {0}; // in fixed point, since the fellows come in any order
  for (size_t i = 0; i < count; i++) {
    Vec direction =
        vec_unit(box_offset(world->box, world->agents.place[row], world->agents.place[fellows[i]]));
    for (int axis = 0; axis < 3; axis++) pull.at[axis] += llrint(direction.at[axis] * 0x1p20);
  }
  double length = vec_length(vec((double)pull.at[0], (double)pull.at[1], (double)pull.at[2])) * 0x1p-20;
  return count <= (size_t)world->box->dimensions || length > least_lopsidedness * (double)count;
}

static void merge_draws(void *into, const void *other) {
  Draw *a = into;
  const Draw *b = other;
  if (b->highest > a->highest) a->highest = b->highest;
  if (b->fittest > a->fittest) a->fittest = b->fittest;
  a->chosen += b->chosen;
}

#define ON_SURFACE (UINT64_C(1) << 63)

// A member of a body that is tested.
typedef struct {
  Member member;
  uint64_t lot, fitness;
  bool drawn;
} Entrant;

typedef LIST(Entrant) Entrants;

static Entrants draw_lots(const Bodies *bodies, const bool *tested) {
  const World *world = bodies->world;
  RandomKey key = random_key(world->model->seed, world->step, PURPOSE_TRIAL);
  Entrants entrants = {0};
  for (size_t i = 0; i < bodies->members.count; i++) {
    Member member = bodies->members.items[i];
    if (!tested[member.body]) continue;
    uint64_t lot = random_word(key, world->agents.table.id[member.row], 0);
    bool drawn = random_fraction((uint32_t)(lot >> 32)) < adhesion_settings(world->model)->validate_share;
    LIST_PUSH(entrants, (Entrant){member, lot, ~lot >> 1, drawn});
  }
  return entrants;
}

// Finding the surface is costly. Those who were not drawn matter only to a body that has no one else to send.
static void find_surface(const World *world, Entrants *entrants, bool drawn, Draw *draws) {
  enum { BATCH = 256 };
  RowList fellows = {0};
  for (size_t next = 0; next < entrants->count;) {
    Entrant *batch[BATCH];
    Row rows[BATCH + MOST_LANES] = {0};
    size_t count = 0, ends[1 + BATCH] = {0};
    for (; next < entrants->count && count < BATCH; next++) {
      Entrant *entrant = batch[count] = &entrants->items[next];
      rows[count] = entrant->member.row;
      count += entrant->drawn == drawn && (drawn || draws[entrant->member.body].chosen == 0);
    }
    fellows.count = 0;
    LIST_RESERVE(fellows, BATCH);
    world_fellows(world, rows, count, &fellows, ends + 1);
    for (size_t i = 0; i < count; i++) {
      if (!is_on_surface(world, rows[i], fellows.items + ends[i], ends[i + 1] - ends[i])) continue;
      batch[i]->fitness |= ON_SURFACE;
      draws[batch[i]->member.body].chosen += drawn;
    }
  }
  free(fellows.items);
}

// A share of the members on the surface go, or else the fittest. The one with the highest lot stays.
static void let_out(Bodies *bodies, const bool *tested, uint32_t ends) {
  Entrants entrants = draw_lots(bodies, tested);
  Draw *draws = NEW(Draw, bodies->table.count);
  find_surface(bodies->world, &entrants, true, draws);
  find_surface(bodies->world, &entrants, false, draws);
  for (size_t i = 0; i < entrants.count; i++) {
    const Entrant *entrant = &entrants.items[i];
    merge_draws(&draws[entrant->member.body], &(Draw){entrant->lot, 0, entrant->fitness});
  }
  bodies_combine(bodies, draws, sizeof *draws, merge_draws);
  for (size_t i = 0; i < entrants.count; i++) {
    const Entrant *entrant = &entrants.items[i];
    const Draw *draw = &draws[entrant->member.body];
    bool goes =
        draw->chosen ? entrant->drawn && entrant->fitness & ON_SURFACE : entrant->fitness == draw->fittest;
    if (goes && entrant->lot != draw->highest)
      body_columns(&bodies->world->agents)->trial_ends[entrant->member.row] = ends;
  }
  free(draws);
  free(entrants.items);
}

static bool any_marked(const Bodies *bodies, const bool *marks) {
  bool any = false;
  for (Row row = 0; row < bodies->table.owned; row++) any |= marks[row];
  return bodies->any && comm_any(bodies->world->comm, any);
}

bool validation_has_suspects(const Bodies *bodies) {
  bool any = false;
  for (Row row = 0; row < bodies->table.owned; row++) any |= bodies->body[row].standing.suspect;
  return comm_any(bodies->world->comm, any);
}

bool validation_begin(Bodies *bodies, bool all) {
  uint32_t ends = bodies->world->step + adhesion_settings(bodies->world->model)->validate_for;
  bool *tested = NEW(bool, bodies->table.count);
  for (Row row = 0; row < bodies->table.count; row++) {
    Standing *standing = &bodies->body[row].standing;
    tested[row] = !standing->trial_ends && (all || standing->suspect);
    if (!tested[row]) continue;
    standing->trial_ends = ends;
    standing->suspect = false;
  }
  bool any = any_marked(bodies, tested);
  if (any) {
    bodies_list_members(bodies);
    let_out(bodies, tested, ends);
    Joiners joiners = {0};
    for (size_t i = 0; i < bodies->members.count; i++)
      if (tested[bodies->members.items[i].body])
        LIST_PUSH(joiners, fitting_rejoin(bodies, bodies->members.items[i]));
    fitting_replace(bodies, tested, &joiners);
  }
  free(tested);
  return any;
}

static bool *find_those_in_touch(World *world) {
  const Pairs *ties = springs_find_ties(world);
  const uint64_t *body = world->agents.body;
  bool *in_touch = NEW(bool, world->agents.table.count);
  for (size_t i = 0; i < ties->first.count; i++) {
    Row a = ties->first.items[i], b = ties->second.items[i];
    if (body[a] == body[b]) in_touch[a] = in_touch[b] = true;
  }
  return in_touch;
}

void validation_watch(Bodies *bodies) {
  World *world = bodies->world;
  const Agents *agents = &world->agents;
  if (bodies->out.count == 0) return;
  bool *in_touch = find_those_in_touch(world);
  for (size_t i = 0; i < bodies->out.count; i++) {
    Member member = bodies->out.items[i];
    Place expected = place_shift(bodies->centre[member.body], bodies_expected_offset(bodies, member)),
          actual = agents->place[member.row];
    body_columns(agents)->failed[member.row] |=
        !in_touch[member.row] || !(vec_length(box_offset(world->box, expected, actual)) < actual.radius);
  }
  free(in_touch);
}

bool validation_conclude(Bodies *bodies, Hierarchy *hierarchy) {
  if (!bodies->any || bodies->next_verdict != bodies->world->step) return false;
  bool *ending = NEW(bool, bodies->table.count);
  for (Row row = 0; row < bodies->table.count; row++)
    ending[row] = bodies->body[row].standing.trial_ends == bodies->world->step;
  regrouping_carry_out(bodies, hierarchy, ending, true);
  free(ending);
  return true;
}
