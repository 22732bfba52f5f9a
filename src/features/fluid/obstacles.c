// Decides which agents block the fluid: those that are pinned or anchored, and all that bonds or cohesion
// hold to them. Whether an observer has made a body of them makes no difference.
#include "features/fluid/porous.h"
#include "features/fluid/state.h"
#include "partition/components.h"
#include "world/ties.h"

// The solid is made anew once the share of it that has changed, added up over the steps, comes to this; and
// after so many steps at the latest.
static const double most_overdue = 0.05, longest_wait = 100;
// In spacings: a move or a growth that counts as a change.
static const double least_move = 0.25;
// In cells. Volumes are added up in fixed point, which no order changes.
static const double volume_quantum = 0x1p-28;

// The lowest of all labels, so it spreads to the whole cluster.
enum { HELD_LABEL = 0 };

typedef LIST(PorousSphere) PorousSpheres;

static Position *blocked_at(const World *world) {
  return ((FluidColumns *)world->agents.columns[fluid_feature.slot])->blocked_at;
}

static uint8_t *blocks(const World *world) {
  return world->agents.variable[fluid_settings(world->model)->blocks_field];
}

static bool is_fixed(const World *world, Row row) {
  bool fixed = world->agents.motion[row].mass == 0;
  for (size_t kind = 0; world->springs.ops && kind < world->model->physics.springs.count; kind++)
    fixed |= world->springs.ops->anchor(world, kind, row) != NULL;
  return fixed;
}

static void join_cohering(const World *world, const Pairs *ties, Components *components) {
  const Agents *agents = &world->agents;
  for (size_t i = 0; i < ties->first.count; i++) {
    Row a = ties->first.items[i], b = ties->second.items[i];
    if (agents->cohesion[a] > 0 && agents->cohesion[b] > 0) components_join(components, a, b);
  }
}

// The world's contacts leave out those between members.
static void join_by_cohesion(World *world, Components *components) {
  join_cohering(world, world_find_contacts(world), components);
  RowList members = {0};
  for (Row row = 0; world->agents.held && row < world->agents.table.count; row++)
    if (world->agents.held[row]) LIST_PUSH(members, row);
  Pairs ties = {0};
  if (members.count > 0) ties_among(world, &members, &ties);
  join_cohering(world, &ties, components);
  pairs_free(&ties);
  free(members.items);
}

// Collective.
static void spread_holds(World *world, bool *is_held) {
  const Table *table = &world->agents.table;
  Components components = components_create(table->count);
  for (Row row = 0; row < table->count; row++)
    components.best[row].label = row < table->owned && is_held[row] ? HELD_LABEL : table->id[row];
  RowList partners = {0};
  for (Row row = 0; world->springs.ops && row < table->owned; row++) {
    partners.count = 0;
    world->springs.ops->add_partners(world, row, &partners);
    for (size_t i = 0; i < partners.count; i++) components_join(&components, row, partners.items[i]);
  }
  free(partners.items);
  if (world->model->physics.cohesive) join_by_cohesion(world, &components);
  components_flatten(&components);
  components_resolve(&components, &(NodeRange){&world->halo, 0}, 1, world->comm);
  for (Row row = 0; row < table->owned; row++)
    is_held[row] = components.best[components.parent[row]].label == HELD_LABEL;
  components_free(&components);
}

static uint64_t volume_of(const World *world, Position position) {
  double volume =
      porous_volume(world->box->dimensions, position.radius / fluid_settings(world->model)->spacing);
  return (uint64_t)ceil(fmin(volume, 0x1p30) / volume_quantum);
}

static PorousSpheres list_spheres(const World *world) {
  const FluidDomain *domain = &fluid_state(world)->stepper.solver.domain;
  PorousSpheres spheres = {0};
  for (Row row = 0; row < world->agents.table.owned; row++)
    if (blocks(world)[row])
      LIST_PUSH(spheres,
                (PorousSphere){domain_coordinates(domain, box_point(world->box, blocked_at(world)[row])),
                               blocked_at(world)[row].radius / domain->spacing});
  return spheres;
}

static void release(World *world, Row row) {
  blocks(world)[row] = false;
  blocked_at(world)[row] = (Position){0};
  ((Vec *)world->agents.variable[fluid_settings(world->model)->force_field])[row] = vec(0, 0, 0);
}

static void make_solid(World *world, const bool *is_held) {
  FluidState *state = fluid_state(world);
  uint64_t volume = 0;
  world_update_members(world, ROW_NONE);
  for (Row row = 0; row < world->agents.table.owned; row++) {
    Position position = world->agents.position[row];
    if (!is_held[row] || position.radius <= 0) {
      release(world, row);
      continue;
    }
    blocks(world)[row] = true;
    blocked_at(world)[row] = position;
    volume += volume_of(world, position);
  }
  PorousSpheres spheres = list_spheres(world);
  porous_deposit(&state->stepper.solver, spheres.items, spheres.count, state->dilute);
  free(spheres.items);
  state->blocked = (double)comm_total(world->comm, volume) * volume_quantum;
  state->overdue = 0;
}

void obstacles_begin(World *world) {
  bool *is_held = NEW(bool, world->agents.table.owned);
  for (Row row = 0; row < world->agents.table.owned; row++)
    is_held[row] = world->agents.motion[row].mass == 0;
  make_solid(world, is_held);
  free(is_held);
}

static bool has_stayed(const World *world, Row row) {
  if (agents_attached(&world->agents, row) && !agents_are_at_rest(&world->agents, row))
    world_update_members(world, row);
  Position now = world->agents.position[row], then = blocked_at(world)[row];
  return vec_length(box_offset(world->box, then, now)) + fabsf(now.radius - then.radius) <
         least_move * fluid_settings(world->model)->spacing;
}

// Collective. What has been removed is missed in the sum of those that have stayed.
static double changed_share(World *world, const bool *is_held) {
  enum { STAYED, ARRIVED };
  uint64_t volumes[2] = {0};
  const uint8_t *is_solid = blocks(world);
  for (Row row = 0; row < world->agents.table.owned; row++) {
    if (is_solid[row] && !is_held[row]) release(world, row);
    if (!is_held[row]) continue;
    if (is_solid[row] && has_stayed(world, row))
      volumes[STAYED] += volume_of(world, blocked_at(world)[row]);
    else
      volumes[ARRIVED] += volume_of(world, world->agents.position[row]);
  }
  comm_sum(world->comm, volumes, LENGTH(volumes));
  double blocked = fluid_state(world)->blocked,
         change = fabs(blocked - (double)volumes[STAYED] * volume_quantum) +
                  (double)volumes[ARRIVED] * volume_quantum;
  // A solid that is small for the vessel hardly alters the flow, however it changes.
  double least = porous_volume(world->box->dimensions, fluid_state(world)->stepper.radius / 2);
  return change > 0 ? fmax(change / fmax(blocked, least), most_overdue / longest_wait) : 0;
}

bool obstacles_update(World *world) {
  FluidState *state = fluid_state(world);
  bool *is_held = NEW(bool, world->agents.table.owned);
  for (Row row = 0; row < world->agents.table.owned; row++) is_held[row] = is_fixed(world, row);
  if (world->springs.ops || world->model->physics.cohesive) spread_holds(world, is_held);
  state->overdue += changed_share(world, is_held);
  bool is_due = state->overdue >= most_overdue;
  if (is_due) make_solid(world, is_held);
  free(is_held);
  return is_due;
}

void obstacles_feel(World *world) {
  const FluidState *state = fluid_state(world);
  if (state->blocked == 0) return;
  PorousSpheres spheres = list_spheres(world);
  Vec *forces = NEW(Vec, spheres.count),
      *felt = world->agents.variable[fluid_settings(world->model)->force_field];
  porous_forces(&state->stepper.solver, spheres.items, spheres.count, state->dilute, forces);
  size_t next = 0;
  for (Row row = 0; row < world->agents.table.owned; row++)
    if (blocks(world)[row]) felt[row] = vec_scale(forces[next++], state->field.units.force);
  free(forces);
  free(spheres.items);
}
