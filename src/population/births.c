// Makes the agents that rules and sources ask for in a step.
#include "population/births.h"

#include "base/distributions.h"
#include "world/walls.h"

// Set down exactly in contact, parent and child would touch or not by rounding alone.
static const double spawn_gap = 1 + 1.0 / 64;

static Vec random_direction(const World *world, uint64_t id) {
  RandomKey key = random_key(world->model->seed, world->step, PURPOSE_BIRTH);
  for (uint64_t try = 0;; try++) {
    RandomBits bits = random_bits(key, id, try);
    Vec point = {0};
    for (int axis = 0; axis < world->box->dimensions; axis++)
      point.at[axis] = random_fraction(bits.v[axis]) - 0.5;
    if (vec_length(point) < 0.5) return vec_unit(point);
  }
}

static void step_aside(World *world, Row row, Vec offset) {
  Position *position = &world->agents.position[row];
  Vec from = box_point(world->box, *position),
      to = walls_clamp(world->box, vec_add(from, offset), position->radius);
  *position = box_position(world->box, walls_stop(world->model, from, to, position->radius).reached,
                           position->radius);
}

uint64_t births_key(const World *world, int purpose, Row parent) {
  RandomKey key = random_key(world->model->seed, world->step, (uint64_t)purpose);
  return NEWBORN | random_word(key, world->agents.table.id[parent], 0);
}

static uint64_t newborn_id(const World *world, Birth birth) {
  return births_key(world, birth.action->purpose, birth.parent);
}

static void tell_features(World *world, Row child, Row parent, bool divides) {
  // What a patch spawns has no parent.
  if (parent != ROW_NONE && types_hold(world->model->patches, world->agents.type[parent])) parent = ROW_NONE;
  FOR_FEATURES (feature, world->model->features, note_birth)
    feature->note_birth(world, child, parent, divides);
}

static void copy_parent(World *world, Birth birth, Row child) {
  table_copy_row(&world->agents.table, child, birth.parent);
  tell_features(world, child, birth.parent, true);
  world->agents.table.id[child] = newborn_id(world, birth);
}

// The two halves share the volume and the mass, and have the same state.
void births_divide(World *world, Birth birth, Row child) {
  Agents *agents = &world->agents;
  if (!agents->position) {
    copy_parent(world, birth, child);
    return;
  }
  float radius = agents->position[birth.parent].radius *=
      world->box->dimensions == 3 ? 0.79370053F : 0.70710678F;
  agents->motion[birth.parent].mass /= 2;
  copy_parent(world, birth, child);
  Vec offset = vec_scale(random_direction(world, agents->table.id[child]), radius / 2);
  step_aside(world, child, offset);
  step_aside(world, birth.parent, vec_scale(offset, -1));
}

void births_begin(World *world, Birth birth, Row child) {
  Agents *agents = &world->agents;
  agents->table.id[child] = newborn_id(world, birth);
  agents->type[child] = birth.type;
  if (agents->position) {
    agents->position[child] = agents->position[birth.parent];
    agents->position[child].radius = 0;
  }
  tell_features(world, child, birth.parent, false);
}

void births_set_down(World *world, Row parent, Row child) {
  const Agents *agents = &world->agents;
  double apart =
      agents->position ? (agents->position[parent].radius + agents->position[child].radius) * spawn_gap : 0;
  if (apart == 0 && world->model->patches) agents->remainder[child] = agents->remainder[parent];
  if (apart > 0) step_aside(world, child, vec_scale(random_direction(world, agents->table.id[child]), apart));
}

static void spawn_all(Initialiser *initialiser, Error *error) {
  World *world = initialiser->machine->world;
  Agents *agents = &world->agents;
  const Effects *effects = &initialiser->machine->effects;
  const SiteOps *sites = world->model->space->sites;
  Row first = agents->table.owned, *child_of = NEW(Row, effects->births.count);
  for (size_t i = 0; i < effects->births.count; i++) {
    Birth birth = effects->births.items[i];
    Row child = child_of[i] = birth.action->kind == ACTION_SPAWN ? world_add_agents(world, 1) : ROW_NONE;
    if (child == ROW_NONE) continue;
    births_begin(world, birth, child);
    if (sites) sites->place_child(world, child, birth.parent);
  }
  initialiser_set_defaults(initialiser, first, error);
  bool *placed = NEW(bool, effects->births.count);
  for (size_t i = 0; i < effects->birth_settings.count; i++) {
    BirthSetting setting = effects->birth_settings.items[i];
    effects_assign(world, setting.action, child_of[setting.birth], setting.value, error);
    placed[setting.birth] |= setting.action->field == FIELD_POSITION;
  }
  for (size_t i = 0; i < effects->births.count; i++)
    if (child_of[i] != ROW_NONE && !placed[i] && !sites)
      births_set_down(world, effects->births.items[i].parent, child_of[i]);
  free(placed);
  free(child_of);
}

// The profiles of a mix share their total. The last counters are those of ids.
static uint64_t poisson_arrivals(const World *world, const Source *source, double mean) {
  RandomKey key = random_key(world->model->seed, world->step,
                             (uint64_t)(source->profile ? source->mix_purpose : source->purpose));
  double fraction = ((double)(random_word(key, UINT64_MAX, UINT64_MAX - 1) >> 12) + 0.5) * 0x1p-52;
  return (uint64_t)distribution_poisson(mean, fraction);
}

static uint64_t due_by_formula(const World *world, const Source *source, const double *values, Error *error) {
  double amount = values[source->amount->serial], most = source->profile ? 1e7 : 1e12;
  if (amount >= 0 && amount <= most)
    return source->is_poisson ? poisson_arrivals(world, source, amount)
                              : (uint64_t)values[source->due->serial];
  error_at(error, source->origin,
           "at step %u, this would add %g agents; keep the number from 0 to %g, as with max(0, ...)",
           world->step, isnan(amount) ? NAN : amount, most);
  return 0;
}

// A fraction of an agent is carried over, so the number added so far is the rate times the times, rounded
// down.
static uint64_t due_from(const World *world, const Source *source, const double *values, Error *error) {
  const Schedule *schedule = &source->schedule;
  uint32_t step = world->step;
  if (!schedule_holds(schedule, step, values)) return 0;
  if (source->placement && source->placement->count_due)
    return source->placement->count_due(world, source, values, error);
  if (source->due) return due_by_formula(world, source, values, error);
  if (source->is_poisson) return poisson_arrivals(world, source, source->count);
  double times = schedule_periods(schedule, step) - schedule_periods(schedule, fmax(schedule->from - 1.0, 0));
  double whole = floor(source->count), fraction = source->count - whole, nudge = source->carried + 1e-9;
  return (uint64_t)(whole + floor(fraction * times + nudge) - floor(fraction * (times - 1) + nudge));
}

// The profiles of a mix draw the same random fractions, so each agent falls to one of them.
static uint64_t share_of(const World *world, const Source *source, uint64_t total) {
  if (!source->profile || total == 0) return total;
  RandomKey key = random_key(world->model->seed, world->step, (uint64_t)source->mix_purpose);
  uint64_t count = 0;
  for (uint64_t index = 0; index < total; index++) {
    double drawn = random_fraction(random_bits(key, index, 0).v[0]);
    count += drawn >= source->share_from && drawn < source->share_until;
  }
  return count;
}

void births_deliver(Initialiser *initialiser, Error *error) {
  World *world = initialiser->machine->world;
  const Effects *effects = &initialiser->machine->effects;
  size_t count = effects->births.count;
  if (count > 0 && initialiser_has_room(initialiser, count, effects->births.items[0].action->origin, error)) {
    spawn_all(initialiser, error);
    for (size_t i = 0; i < count; i++)
      if (effects->births.items[i].action->kind == ACTION_DIVIDE)
        births_divide(world, effects->births.items[i], world_add_agents(world, 1));
  }
}

bool births_from_sources(Initialiser *initialiser, Error *error) {
  World *world = initialiser->machine->world;
  Row first = world->agents.table.owned;
  bool any = false;
  for (size_t i = 0; i < world->model->sources.count; i++) {
    const Source *source = &world->model->sources.items[i];
    uint64_t count = share_of(world, source, due_from(world, source, initialiser->machine->values, error));
    if (count > 0)
      initialiser_finish(initialiser, source, initialiser_scatter(initialiser, source, count, 0, error),
                         error);
    any |= count > 0;
  }
  for (Row row = first; row < world->agents.table.owned; row++) tell_features(world, row, ROW_NONE, false);
  return any;
}
