// The fixed schedule's test of a body, in which some members are let out.
#include "abstraction/bodies/release_test.h"

#include "abstraction/bodies/fitting.h"
#include "abstraction/bodies/regrouping.h"
#include "base/random.h"

// A member is on the surface if the directions to the siblings that it touches average out longer than this.
static const double least_lopsidedness = 0.25;

// The random priorities that a body's members have drawn.
typedef struct {
  uint64_t highest, chosen;
  uint64_t fittest; // the highest fitness: being on the surface counts first, and then a low priority
} Draw;

static bool is_on_surface(const World *world, Row row, const Row *siblings, size_t count) {
  Span pull = {0}; // in fixed point, since the siblings come in any order
  for (size_t i = 0; i < count; i++) {
    Vec direction =
        vec_unit(box_offset(world->box, world->agents.position[row], world->agents.position[siblings[i]]));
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
  BodyMember member;
  uint64_t priority, fitness;
  bool drawn;
} TestedMember;

typedef LIST(TestedMember) TestedMembers;

static TestedMembers draw_priorities(const Bodies *bodies, const bool *tested) {
  const World *world = bodies->world;
  RandomKey key = random_key(world->model->seed, world->step, PURPOSE_TRIAL);
  TestedMembers tested_members = {0};
  for (size_t i = 0; i < bodies->members.count; i++) {
    BodyMember member = bodies->members.items[i];
    if (!tested[member.body]) continue;
    uint64_t priority = random_word(key, world->agents.table.id[member.row], 0);
    bool drawn =
        random_fraction((uint32_t)(priority >> 32)) < adhesion_settings(world->model)->validate_share;
    LIST_PUSH(tested_members, (TestedMember){member, priority, ~priority >> 1, drawn});
  }
  return tested_members;
}

// Finding the surface is costly. Those who were not drawn matter only to a body that has no one else to send.
static void find_surface(const World *world, TestedMembers *tested_members, bool drawn, Draw *draws) {
  enum { BATCH = 256 };
  RowList siblings = {0};
  for (size_t next = 0; next < tested_members->count;) {
    TestedMember *batch[BATCH];
    Row rows[BATCH + MAX_LANES] = {0};
    size_t count = 0, ends[1 + BATCH] = {0};
    for (; next < tested_members->count && count < BATCH; next++) {
      TestedMember *tested_member = batch[count] = &tested_members->items[next];
      rows[count] = tested_member->member.row;
      count += tested_member->drawn == drawn && (drawn || draws[tested_member->member.body].chosen == 0);
    }
    siblings.count = 0;
    LIST_RESERVE(siblings, BATCH);
    world_siblings(world, rows, count, &siblings, ends + 1);
    for (size_t i = 0; i < count; i++) {
      if (!is_on_surface(world, rows[i], siblings.items + ends[i], ends[i + 1] - ends[i])) continue;
      batch[i]->fitness |= ON_SURFACE;
      draws[batch[i]->member.body].chosen += drawn;
    }
  }
  free(siblings.items);
}

// A share of the members on the surface go, or else the fittest. The one with the highest priority stays.
static void let_out(Bodies *bodies, const bool *tested, uint32_t ends) {
  TestedMembers tested_members = draw_priorities(bodies, tested);
  Draw *draws = NEW(Draw, bodies->table.count);
  find_surface(bodies->world, &tested_members, true, draws);
  find_surface(bodies->world, &tested_members, false, draws);
  for (size_t i = 0; i < tested_members.count; i++) {
    const TestedMember *tested_member = &tested_members.items[i];
    merge_draws(&draws[tested_member->member.body],
                &(Draw){tested_member->priority, 0, tested_member->fitness});
  }
  bodies_combine(bodies, draws, sizeof *draws, merge_draws);
  for (size_t i = 0; i < tested_members.count; i++) {
    const TestedMember *tested_member = &tested_members.items[i];
    const Draw *draw = &draws[tested_member->member.body];
    bool goes = draw->chosen ? tested_member->drawn && tested_member->fitness & ON_SURFACE
                             : tested_member->fitness == draw->fittest;
    if (goes && tested_member->priority != draw->highest)
      body_columns(&bodies->world->agents)->trial_ends[tested_member->member.row] = ends;
  }
  free(draws);
  free(tested_members.items);
}

static bool any_marked(const Bodies *bodies, const bool *marks) {
  bool any = false;
  for (Row row = 0; row < bodies->table.owned; row++) any |= marks[row];
  return bodies->any && comm_any(bodies->world->comm, any);
}

bool release_test_has_suspects(const Bodies *bodies) {
  bool any = false;
  for (Row row = 0; row < bodies->table.owned; row++) any |= bodies->body[row].status.suspect;
  return comm_any(bodies->world->comm, any);
}

bool release_test_begin(Bodies *bodies, bool all) {
  uint32_t ends = bodies->world->step + adhesion_settings(bodies->world->model)->validate_for;
  bool *tested = NEW(bool, bodies->table.count);
  for (Row row = 0; row < bodies->table.count; row++) {
    BodyStatus *status = &bodies->body[row].status;
    tested[row] = !status->trial_ends && (all || status->suspect);
    if (!tested[row]) continue;
    status->trial_ends = ends;
    status->suspect = false;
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

void release_test_watch(Bodies *bodies) {
  World *world = bodies->world;
  const Agents *agents = &world->agents;
  if (bodies->out.count == 0) return;
  bool *in_touch = find_those_in_touch(world);
  for (size_t i = 0; i < bodies->out.count; i++) {
    BodyMember member = bodies->out.items[i];
    Position expected = position_shift(bodies->centre[member.body], bodies_expected_offset(bodies, member)),
             actual = agents->position[member.row];
    body_columns(agents)->failed[member.row] |=
        !in_touch[member.row] || !(vec_length(box_offset(world->box, expected, actual)) < actual.radius);
  }
  free(in_touch);
}

bool release_test_conclude(Bodies *bodies, Hierarchy *hierarchy) {
  if (!bodies->any || bodies->next_verdict != bodies->world->step) return false;
  bool *ending = NEW(bool, bodies->table.count);
  for (Row row = 0; row < bodies->table.count; row++)
    ending[row] = bodies->body[row].status.trial_ends == bodies->world->step;
  regrouping_carry_out(bodies, hierarchy, ending, true);
  free(ending);
  return true;
}
