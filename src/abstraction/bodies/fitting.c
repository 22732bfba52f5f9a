// Computes a body's centre, mass, inertia and momentum from its members.
#include "abstraction/bodies/fitting.h"

#include "base/exact.h"
#include "partition/sparse_exchange.h"

enum {
  WEIGHT,
  DRAG,
  GIRTH, // weight times radius squared
  FIRST_MOMENT,
  SECOND_MOMENT = FIRST_MOMENT + 3, // the lower triangle, by rows
  MOMENTUM = SECOND_MOMENT + 6,
  ANGULAR_MOMENTUM = MOMENTUM + 3,
  MOMENTS = ANGULAR_MOMENTUM + 3
};

// One rank's members of a new body, about their reference.
typedef struct {
  uint64_t id, size;
  BodyStatus status;
  uint32_t test_at, restraint; // the earliest of their bodies', and the greatest
  float least_radius;
  Position reference;
  double squared_extent;
  Bounds nudges, drifts; // taking in 0
  float creep;
  ExactSum moments[MOMENTS];
} Fit;

typedef struct {
  uint64_t id;
  Span centre; // from the reference
  bool pinned;
} FitResult;

// A new body begins with short coasts.
enum { FIRST_RESTRAINT = 2 };

// Agents do not spin, so a line of them would have no inertia about its axis. Each gets this little.
static const double spin_share = 0.02;

Joiner fitting_rejoin(const Bodies *bodies, BodyMember member) {
  bool is_out = agents_are_on_trial(&bodies->world->agents, member.row);
  return (Joiner){member, bodies->body[member.body].status, bodies->centre[member.body], NEVER_TESTED,
                  is_out ? bodies_expected_offset(bodies, member) : bodies_actual_offset(bodies, member)};
}

static void merge_statuses(BodyStatus *into, BodyStatus other) {
  if (other.trial_ends > into->trial_ends) into->trial_ends = other.trial_ends;
  into->pinned |= other.pinned;
  into->wraps |= other.wraps;
  into->suspect |= other.suspect;
}

static void add_moments(ExactSum *moments, const World *world, Row row, Vec at) {
  const Agents *agents = &world->agents;
  double drag = world->model->types.items[agents->type[row]].drag, radius = agents->position[row].radius;
  double weight = world->model->physics.inertial ? agents->motion[row].mass : drag;
  exact_add(&moments[WEIGHT], weight);
  exact_add(&moments[DRAG], drag);
  exact_add(&moments[GIRTH], weight * radius * radius);
  ExactSum *second = &moments[SECOND_MOMENT];
  for (int i = 0; i < 3; i++) {
    exact_add(&moments[FIRST_MOMENT + i], weight * at.at[i]);
    for (int j = 0; j <= i; j++) exact_add(second++, weight * at.at[i] * at.at[j]);
  }
  if (!world->model->physics.inertial) return;
  Vec momentum = vec_scale(motion_vector(agents->motion[row]), weight), turning = vec_cross(at, momentum);
  for (int i = 0; i < 3; i++) {
    exact_add(&moments[MOMENTUM + i], momentum.at[i]);
    exact_add(&moments[ANGULAR_MOMENTUM + i], turning.at[i]);
  }
}

static void turn_load(const Matrix *orientation, float load[3]) {
  Vec turned = matrix_apply(orientation, vec(load[0], load[1], load[2]));
  for (int axis = 0; axis < 3; axis++) load[axis] = (float)turned.at[axis] + 0;
}

// The new body's frame is the world's.
static void inherit_history(Fit *fit, const Bodies *bodies, BodyMember member) {
  const BodyHistory *history = &bodies->history[member.body];
  const Agents *agents = &bodies->world->agents;
  if (history->restraint > fit->restraint) fit->restraint = history->restraint;
  if (history->test_at < fit->test_at) fit->test_at = history->test_at;
  fit->drifts = bounds_include(fit->drifts, vec(history->drift[0], history->drift[1], history->drift[2]));
  fit->creep = fmaxf(history->creep, fit->creep);
  if (!body_moves(&bodies->body[member.body])) return;
  Matrix orientation = quaternion_matrix(bodies->body[member.body].turn);
  RestLoad *rest = &body_columns(agents)->rest_load[member.row];
  turn_load(&orientation, rest->tied);
  turn_load(&orientation, rest->excess);
  if (!(body_columns(agents)->yield_state[member.row] & YIELD_REBASES_PUSH))
    turn_load(&orientation, rest->push);
}

static void add_joiner(Fit *fit, const Bodies *bodies, const Joiner *joiner) {
  const World *world = bodies->world;
  const Agents *agents = &world->agents;
  Row row = joiner->member.row, old = joiner->member.body;
  Vec at = box_span_length(world->box, joiner->offset),
      way = box_offset(world->box, joiner->reference, agents->position[row]);
  fit->size++;
  fit->squared_extent = greater_of(fit->squared_extent, greater_of(vec_dot(at, at), vec_dot(way, way)));
  fit->least_radius = (float)lesser_of(agents->position[row].radius, fit->least_radius);
  if (joiner->test_at < fit->test_at) fit->test_at = joiner->test_at;
  if (old == ROW_NONE && fit->restraint < FIRST_RESTRAINT) fit->restraint = FIRST_RESTRAINT;
  if (old != ROW_NONE && bodies->history) inherit_history(fit, bodies, joiner->member);
  if (old != ROW_NONE && !bodies->history) fit->nudges = bounds_include(fit->nudges, bodies->body[old].nudge);
  merge_statuses(&fit->status, joiner->status);
  fit->status.pinned |= agents->motion[row].mass == 0;
  // A pinned body has no use for its moments.
  if (!fit->status.pinned && !agents_are_on_trial(agents, row)) add_moments(fit->moments, world, row, at);
}

static void merge_fits(Fit *into, const Fit *other) {
  into->size += other->size;
  if (other->restraint > into->restraint) into->restraint = other->restraint;
  if (other->test_at < into->test_at) into->test_at = other->test_at;
  into->least_radius = fminf(into->least_radius, other->least_radius);
  into->nudges = bounds_union(into->nudges, other->nudges);
  into->drifts = bounds_union(into->drifts, other->drifts);
  into->creep = fmaxf(other->creep, into->creep);
  into->squared_extent = greater_of(into->squared_extent, other->squared_extent);
  merge_statuses(&into->status, other->status);
  for (int i = 0; i < MOMENTS; i++) exact_merge(&into->moments[i], &other->moments[i]);
}

static Vec moment_vector(const Fit *fit, int first) {
  return vec(exact_value(&fit->moments[first]), exact_value(&fit->moments[first + 1]),
             exact_value(&fit->moments[first + 2]));
}

static Matrix inertia_root(const Fit *fit, double weight, Vec centre) {
  Matrix inertia = {0};
  const ExactSum *second = &fit->moments[SECOND_MOMENT];
  for (int i = 0; i < 3; i++)
    for (int j = 0; j <= i; j++)
      inertia.row[i].at[j] = weight * centre.at[i] * centre.at[j] - exact_value(second++);
  double spread = -(inertia.row[0].x + inertia.row[1].y + inertia.row[2].z);
  double diagonal = spread + greater_of(spin_share * exact_value(&fit->moments[GIRTH]),
                                        1e-9 * weight * fit->squared_extent);
  for (int i = 0; i < 3; i++) inertia.row[i].at[i] += diagonal;
  return fit->status.wraps || !(diagonal > 0) ? (Matrix){0} : matrix_root(&inertia);
}

static BodyHistory history_of(const Fit *fit, int dimensions) {
  Vec drift = vec_add(fit->drifts.low, fit->drifts.high);
  double across = dimensions == 2 ? sqrt((double)fit->size) : maths_cbrt((double)fit->size);
  return (BodyHistory){.test_at = fit->test_at,
                       .least_radius = fit->least_radius,
                       .drift = {(float)drift.x + 0, (float)drift.y + 0, (float)drift.z + 0},
                       .creep = fit->creep,
                       .depth = (float)greater_of(across / 2, 1),
                       .restraint = fit->restraint};
}

static FitResult add_body(Bodies *bodies, const Fit *fit) {
  const Box *box = bodies->world->box;
  Body body = {.turn = {.w = 1}, .size = fit->size, .status = fit->status};
  Vec centre = {0};
  if (!fit->status.pinned) body.weight = exact_value(&fit->moments[WEIGHT]);
  if (body.weight > 0) {
    centre = vec_scale(moment_vector(fit, FIRST_MOMENT), 1 / body.weight);
    Vec momentum = moment_vector(fit, MOMENTUM);
    body.nudge = vec_add(fit->nudges.low, fit->nudges.high);
    body.drag = exact_value(&fit->moments[DRAG]);
    body.velocity = vec_scale(momentum, 1 / body.weight);
    body.angular_momentum = vec_sub(moment_vector(fit, ANGULAR_MOMENTUM), vec_cross(centre, momentum));
    body.inertia_root = inertia_root(fit, body.weight, centre);
  }
  FitResult outcome = {fit->id, box_span(box, centre), body.weight == 0};
  Row row = table_append(&bodies->table, 1);
  bodies->table.id[row] = fit->id;
  bodies->body[row] = body;
  if (bodies->history) bodies->history[row] = history_of(fit, box->dimensions);
  bodies->centre[row] = position_shift(fit->reference, outcome.centre);
  bodies->centre[row].radius =
      (float)(sqrt(fit->squared_extent) + vec_length(centre) + 4 * vec_length(box->quantum));
  return outcome;
}

// Each body is made on the rank that gathers its id, and goes to its own when the world is exchanged.
static SparseExchange make_bodies(Bodies *bodies, SparseExchange *fits) {
  SparseExchange outcomes = SPARSE_EXCHANGE_OF(FitResult);
  Map first_of = {0};
  sparse_exchange(fits, bodies->world->comm);
  Fit *fit = (Fit *)fits->bytes.items;
  for (uint32_t i = 0; i < sparse_count(fits); i++) {
    uint32_t first = map_add(&first_of, fit[i].id, i);
    if (first != i) merge_fits(&fit[first], &fit[i]);
  }
  for (uint32_t i = 0; i < sparse_count(fits); i++) {
    uint32_t first = map_find(&first_of, fit[i].id);
    FitResult outcome =
        first == i ? add_body(bodies, &fit[i]) : *(FitResult *)sparse_record(&outcomes, first);
    sparse_send(&outcomes, fits->ranks.items[i], &outcome);
  }
  map_free(&first_of);
  sparse_exchange(&outcomes, bodies->world->comm);
  return outcomes;
}

static uint8_t hold_on(const Agents *agents, Row row, const FitResult *outcome) {
  if (agents_are_on_trial(agents, row)) return HELD_NOT;
  if (!outcome->pinned) return HELD_MOVING;
  return agents->is_adaptive && agents->motion[row].mass > 0 ? HELD_RESTING : HELD_PINNED;
}

static void attach(World *world, const Joiner *joiner, const FitResult *outcome) {
  Agents *agents = &world->agents;
  Row row = joiner->member.row;
  uint8_t hold = hold_on(agents, row, outcome);
  // To one that stays at rest, on the adaptive schedule, its body is only a name.
  if (agents->is_adaptive && hold == agents->held[row] && hold != HELD_MOVING) return;
  Vec arm = box_span_length(world->box, span_sub(joiner->offset, outcome->centre));
  agents->arm[row] = hold == HELD_MOVING || !agents->is_adaptive
                         ? (Arm){{(float)arm.x, (float)arm.y, (float)arm.z}}
                         : (Arm){0};
  agents->held[row] = hold;
  agents->pending[row] = hold == HELD_NOT ? 0 : RULES_ALL;
  if (hold == HELD_NOT) agents->engagement[row] = agents->changed[row] = 0;
  if (agents_are_at_rest(agents, row)) motion_set(&agents->motion[row], vec(0, 0, 0));
  world->pair_list.sleeping.regrouped |= row < world->pair_list.sleeping.count;
}

static void drop_bodies(Bodies *bodies, const bool *replaced) {
  RowList dropped = {0};
  for (Row row = 0; row < bodies->table.owned; row++)
    if (replaced[row]) LIST_PUSH(dropped, row);
  table_remove(&bodies->table, dropped.items, dropped.count);
  free(dropped.items);
}

void fitting_replace(Bodies *bodies, const bool *replaced, Joiners *joiners) {
  World *world = bodies->world;
  const uint64_t *body_of = world->agents.body;
  SparseExchange fits = SPARSE_EXCHANGE_OF(Fit);
  Map index_of = {0};
  for (size_t i = 0; i < joiners->count; i++) {
    const Joiner *joiner = &joiners->items[i];
    uint64_t id = body_of[joiner->member.row];
    uint32_t index = map_add(&index_of, id, (uint32_t)sparse_count(&fits));
    if (index == sparse_count(&fits))
      sparse_send(
          &fits, sparse_home_rank(world->comm, id),
          &(Fit){
              .id = id, .test_at = NEVER_TESTED, .least_radius = INFINITY, .reference = joiner->reference});
    add_joiner(sparse_record(&fits, index), bodies, joiner);
  }
  drop_bodies(bodies, replaced);
  SparseExchange outcomes = make_bodies(bodies, &fits);
  map_free(&index_of);
  for (uint32_t i = 0; i < sparse_count(&outcomes); i++)
    map_add(&index_of, ((FitResult *)sparse_record(&outcomes, i))->id, i);
  for (size_t i = 0; i < joiners->count; i++)
    attach(world, &joiners->items[i],
           sparse_record(&outcomes, map_find(&index_of, body_of[joiners->items[i].member.row])));
  world->disturbed = bodies->reshaped = true;
  world->departures += !world->agents.is_adaptive;
  map_free(&index_of);
  sparse_free(&outcomes);
  sparse_free(&fits);
  free(joiners->items);
}
