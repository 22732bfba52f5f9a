// Releases members whose load has changed by more than their contacts could bear.
#include "abstraction/bodies/yielding.h"

#include "abstraction/bodies/member_positions.h"
#include "abstraction/bodies/rigidity.h"

#include <string.h>

// A body at rest may have the pushes on its members change by this share of the tolerance. Its strain, which
// is linear in them, is then as close.
static const double push_share = 0.2;
// Likewise for how far it may be overdue to move, in the radii of its smallest member: if something drives
// it, and if it only settles. Under heat, the outsiders' jostling gets this many vibrations more.
static const double driven_drift_share = 0.04, settling_drift_share = 2, drift_vibrations = 3;
// Its creep may be this many times as much, since most loads that balance are borne by the next members.
static const double creep_drifts = 10;
// A member of a moving body cannot wait if its load is over this many allowances.
static const float urgent = 4;
// Its body gives way to a load at once, so its ties need a check only this often.
enum { MOVING_CHECK_EVERY = 4, LOOK_AHEAD = 16 };

static inline Triple triple_of(const float at[3]) {
  return (Triple){at[0], at[1], at[2], 0};
}

static inline void put_triple(float at[3], Triple value) {
  for (int axis = 0; axis < 3; axis++) at[axis] = value[axis];
}

static inline float squared(Triple a) {
  return a[0] * a[0] + a[1] * a[1] + a[2] * a[2];
}

static inline Triple into_frame(const Pose *pose, Triple a) {
  const Triple *axes = pose->at + POSE_AXES;
  Triple x = axes[0] * a, y = axes[1] * a, z = axes[2] * a;
  return (Triple){x[0] + x[1] + x[2], y[0] + y[1] + y[2], z[0] + z[1] + z[2], 0};
}

static inline float weight_of(const World *world, Row row) {
  return world->model->physics.inertial ? world->agents.motion[row].mass
                                        : (float)world->model->types.items[world->agents.type[row]].drag;
}

// A move counts as the force that would make it.
static Triple push_on(const World *world, const Forces *forces, Row row) {
  Triple push = forces->push.items ? triple_of(forces->push.items[row].at) : (Triple){0};
  if (!forces->shift.items) return push;
  double dt = world->model->dt, per_time = world->model->physics.inertial ? 1 / (dt * dt) : 1 / dt;
  return push + triple_of(forces->shift.items[row].at) * (weight_of(world, row) * (float)per_time);
}

// The part of a member's push that only keeps it up with its body strains nothing.
static Triple share_of_motion(const Bodies *bodies, Row row) {
  return triple_of(bodies->history[bodies->carrier_of.items[row]].pace) * weight_of(bodies->world, row);
}

// Returns the change over what is allowed, squared. The strain that pushes cause grows with the body's depth.
static float check_moving_push(Bodies *bodies, Row row, Triple push) {
  Agents *agents = &bodies->world->agents;
  RestLoad *rest = &body_columns(agents)->rest_load[row];
  Row body = bodies->carrier_of.items[row];
  const BodyHistory *history = &bodies->history[body];
  float limit = rest->allowance * rest->allowance;
  Triple straining = into_frame(&bodies->poses.items[body], push - share_of_motion(bodies, row));
  if (!(body_columns(agents)->yield_state[row] & YIELD_REBASES_PUSH))
    return history->has_pace
               ? squared(straining - triple_of(rest->push)) * history->depth * history->depth / limit
               : 0;
  float change = squared(push - triple_of(rest->push)) / limit;
  put_triple(rest->push, history->has_pace ? straining : push);
  if (history->has_pace) body_columns(agents)->yield_state[row] &= (uint8_t)~YIELD_REBASES_PUSH;
  return change;
}

void yielding_check_pushes(Bodies *bodies, const Forces *forces, RowList *changing) {
  World *world = bodies->world;
  Agents *agents = &world->agents;
  float share = (float)(push_share * adhesion_settings(world->model)->tolerance),
        rounding = 2 * forces->force_quantum;
  for (size_t i = 0; i < world->active.engaged.count; i++) {
    Row row = world->active.engaged.items[i];
    if (!(agents->engagement[row] & ENGAGED_DRIVEN) || agents->held[row] == HELD_PINNED) continue;
    Triple push = push_on(world, forces, row), before = triple_of(body_columns(agents)->rest_load[row].push);
    bool jumps = squared(push - before) > share * share * squared(before) + rounding * rounding;
    if (agents->held[row] == HELD_MOVING) {
      float change = bodies_ask_for_pushes(bodies, bodies->carrier_of.items[row])
                         ? check_moving_push(bodies, row, push)
                         : 0;
      if (change > 1) body_columns(agents)->yield_state[row] |= YIELD_TO_PUSH;
      jumps = change > urgent * urgent;
    }
    if (!jumps) continue;
    body_columns(agents)->yield_state[row] |= YIELD_TO_PUSH;
    world->fate.items[row] |= FATE_LEAVES;
    LIST_PUSH(*changing, row);
  }
}

void yielding_recall_push(const Bodies *bodies, Forces *forces, Row member) {
  const Agents *agents = &bodies->world->agents;
  bool is_moving = agents->held[member] == HELD_MOVING;
  bool is_known = is_moving ? bodies_ask_for_pushes(bodies, bodies->carrier_of.items[member])
                            : agents->engagement[member] & ENGAGED_DRIVEN;
  if (is_known || !forces->push.items || agents->held[member] == HELD_PINNED) return;
  const RestLoad *rest = &body_columns(agents)->rest_load[member];
  Triple push = triple_of(rest->push);
  if (is_moving && !(body_columns(agents)->yield_state[member] & YIELD_REBASES_PUSH))
    push = member_arm(&(Arm){{push[0], push[1], push[2]}},
                      &bodies->poses.items[bodies->carrier_of.items[member]]) +
           share_of_motion(bodies, member);
  put_triple(forces->push.items[member].at, push);
}

bool yielding_remember_pushes(World *world, const Forces *forces) {
  Agents *agents = &world->agents;
  bool any = false;
  if (!forces->push.items && !forces->shift.items) return false;
  for (const RowRange *stretch = world->active.stretches.items;
       stretch < world->active.stretches.items + world->active.stretches.count; stretch++)
    for (Row row = stretch->first; row < stretch->end; row++) {
      if (agents->held[row] || agents->motion[row].mass == 0) continue;
      Triple push = push_on(world, forces, row);
      put_triple(body_columns(agents)->rest_load[row].push, push);
      any |= push[0] != 0 || push[1] != 0 || push[2] != 0;
    }
  return any;
}

static void rebase(Agents *agents, Row row) {
  if (row >= agents->table.owned || agents->held[row] == HELD_NOT || agents->held[row] == HELD_PINNED) return;
  body_columns(agents)->yield_state[row] |= YIELD_REBASES_TIES;
  agents->engagement[row] |= ENGAGED | ENGAGED_STRAINED;
}

void yielding_note_releases(World *world) {
  Agents *agents = &world->agents;
  const Pairs *ties = springs_find_ties(world);
  for (size_t i = 0; i < ties->first.count; i++) {
    Row a = ties->first.items[i], b = ties->second.items[i];
    if (body_columns(agents)->released_at[a] == world->step - 1 && world->step > 1) rebase(agents, b);
    if (body_columns(agents)->released_at[b] == world->step - 1 && world->step > 1) rebase(agents, a);
  }
}

void yielding_note_unions(World *world, const Pairs *ties) {
  for (size_t i = 0; i < ties->first.count; i++) {
    Row a = ties->first.items[i], b = ties->second.items[i];
    if (!agents_held_together(&world->agents, a, b)) continue;
    rebase(&world->agents, a);
    rebase(&world->agents, b);
  }
}

// Returns the excess, in the body's frame.
static Triple check_member(Bodies *bodies, const Forces *forces, Row row) {
  World *world = bodies->world;
  Agents *agents = &world->agents;
  RestLoad *rest = &body_columns(agents)->rest_load[row];
  uint8_t *state = &body_columns(agents)->yield_state[row];
  bool is_moving = agents->held[row] == HELD_MOVING;
  const int32_t *quanta = forces->contact.items[row].at;
  Triple tied = (Triple){(float)quanta[0], (float)quanta[1], (float)quanta[2], 0} * forces->force_quantum;
  if (is_moving) tied = into_frame(&bodies->poses.items[bodies->carrier_of.items[row]], tied);
  // Adding 0 leaves one zero, so that a member with no load is the same whether or not it was engaged.
  if (*state & YIELD_REBASES_TIES) put_triple(rest->tied, tied - triple_of(rest->excess) + 0);
  *state &= (uint8_t)~YIELD_REBASES_TIES;
  Triple excess = tied - triple_of(rest->tied) + 0;
  put_triple(rest->excess, excess);
  float size = squared(excess), limit = rest->allowance * rest->allowance;
  if (size > limit) *state |= YIELD_TO_LOAD;
  if (size > (is_moving ? urgent * urgent * limit : limit)) world->fate.items[row] |= FATE_YIELDS;
  // Without a load, a moving member's excess stays as it is. That of one at rest goes on adding to the drift.
  bool is_loaded = squared(tied) > 0 || (!is_moving && size > 0);
  agents->engagement[row] = is_loaded ? ENGAGED | ENGAGED_STRAINED : 0;
  return excess;
}

static void add_excesses(void *into, const void *other) {
  Excess *a = into;
  const Excess *b = other;
  *a = (Excess){span_add(a->sum, b->sum), a->sizes + b->sizes};
}

// A body drifts no faster than if it had no supports, and all its members had the least drag. Loads that
// balance each other would strain it instead, which only heat makes too noisy to tell.
static void check_drift(Bodies *bodies, const Forces *forces) {
  const Model *model = bodies->world->model;
  double per_quantum = forces->force_quantum * model->dt / physics_drag(model).least,
         vibration = physics_vibration(model);
  double drift_share = rigidity_is_driven(model) ? driven_drift_share : settling_drift_share;
  bool *overdue = NULL;
  bodies_combine(bodies, bodies->excesses.items, sizeof(Excess), add_excesses);
  for (Row body = 0; body < bodies->table.count; body++) {
    Excess *excess = &bodies->excesses.items[body];
    if (excess->sizes == 0) continue;
    BodyHistory *history = &bodies->history[body];
    double per_member = per_quantum / (double)bodies->body[body].size;
    for (int axis = 0; axis < 3; axis++)
      history->drift[axis] += (float)((double)excess->sum.at[axis] * per_member);
    if (vibration == 0) history->creep += (float)((double)excess->sizes * per_member);
    *excess = (Excess){0};
    double limit = drift_share * adhesion_settings(model)->tolerance * history->least_radius +
                   drift_vibrations * vibration;
    if (squared(triple_of(history->drift)) <= limit * limit && history->creep <= creep_drifts * limit)
      continue;
    if (!overdue) overdue = NEW(bool, bodies->table.count);
    overdue[body] = true;
  }
  if (overdue) yielding_dissolve(bodies, overdue, YIELD_TO_DRIFT);
  free(overdue);
}

size_t yielding_check_ties(Bodies *bodies, const Forces *forces) {
  World *world = bodies->world;
  Agents *agents = &world->agents;
  const RowList *engaged = &world->active.engaged;
  bool checks_moving = world->step % MOVING_CHECK_EVERY == 0;
  size_t tied = 0;
  for (size_t i = 0; i < engaged->count; i++) {
    if (checks_moving && i + LOOK_AHEAD < engaged->count)
      __builtin_prefetch(&body_columns(agents)->rest_load[engaged->items[i + LOOK_AHEAD]], 1);
    Row row = engaged->items[i];
    uint8_t held = agents->held[row], engagement = agents->engagement[row];
    bool is_strained =
        engagement & (ENGAGED_TIED | ENGAGED_STRAINED) && held != HELD_NOT && held != HELD_PINNED;
    tied += (engagement & ENGAGED_TIED) != 0;
    agents->engagement[row] = is_strained ? ENGAGED | ENGAGED_STRAINED : 0;
    if (!is_strained || (held == HELD_MOVING && !checks_moving &&
                         !(body_columns(agents)->yield_state[row] & YIELD_REBASES_TIES)))
      continue;
    Triple excess = check_member(bodies, forces, row);
    if (agents->held[row] == HELD_MOVING || squared(excess) == 0) continue;
    Excess *total = &bodies->excesses.items[bodies_row_of(bodies, row)];
    for (int axis = 0; axis < 3; axis++) total->sum.at[axis] += llrintf(excess[axis] / forces->force_quantum);
    total->sizes += llrintf(sqrtf(squared(excess)) / forces->force_quantum);
  }
  if (bodies->any_rests) check_drift(bodies, forces);
  return tied;
}

bool yielding_collect_overdue(World *world) {
  const uint8_t *states = body_columns(&world->agents)->yield_state;
  uint8_t *fates = world->fate.items, any = 0;
  for (Row row = world->pair_list.sleeping.count, owned = world->agents.table.owned; row < owned; row++) {
    uint8_t fate = states[row] & (YIELD_TO_LOAD | YIELD_TO_PUSH) ? FATE_YIELDS : 0;
    fates[row] |= fate;
    any |= fate;
  }
  return any;
}

void yielding_dissolve(Bodies *bodies, const bool *marks, uint8_t cause) {
  bodies_list_members_of(bodies, marks);
  for (size_t i = 0; i < bodies->members.count; i++) {
    Row row = bodies->members.items[i].row;
    bodies->world->fate.items[row] |= FATE_YIELDS;
    body_columns(&bodies->world->agents)->yield_state[row] |= cause;
  }
}
