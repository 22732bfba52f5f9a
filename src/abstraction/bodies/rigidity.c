#include "abstraction/bodies/rigidity.h"

#include "world/ties.h"

#include <string.h>

// The slip that heat alone causes in a rigid packing, in the vibrations of one tie: at the most, and
// typically.
static const double most_thermal_slip = 8, usual_thermal_slip = 4;
// The load that heat alone puts on a member, in the thermal forces of one tie.
static const double thermal_loads = 4;
// A tie is deep if breaking it takes this many kT: one in 20,000 relaxation times then does.
static const double deep_energy = 10;
// Two deep ties brace each other if the cosine of the angle between them is over this.
static const double bracing_cosine = 0.3;
// A side of an agent is open if the cosine of the angle from there to every tie is under this.
static const double open_cosine = 0.3;
// A body at rest keeps to one tile, so that what happens to it costs no more than its size. By dimensions,
// the least width in diameters.
static const double tile_widths[] = {[2] = 64, [3] = 24};

// What an agent may be linked as.
enum { FIT_PINNED = 1, FIT_MOBILE = 2, FIT_TRAVELS = 4 };

// One of an agent's ties.
typedef struct {
  Row row;
  uint64_t id;
  Vec now, before;
  bool is_deep;
} Spoke;

typedef struct {
  Bodies *bodies;
  World *world;
  Observation observation;
  double vibration, stiffest;
  RowList starts, tied; // the ties of the owned rows from `first` on
  Row first;
  uint8_t *fitness; // by row
  LIST(Spoke) star;
  RowList fellows;
  uint64_t tested[2]; // their count, and their squared slip in fixed point
  uint32_t tiles[3];
} Survey;

// What an agent's ties can bear.
typedef struct {
  double give, force; // summed over them
  double weakest_bond;
  size_t count, deep;
  bool is_moored; // to something that cannot turn with it
  bool is_anchored;
} Hold;

bool rigidity_is_driven(const Model *model) {
  unsigned driving = 1U << ACTION_PUSH | 1U << ACTION_MOVE | 1U << ACTION_SPAWN | 1U << ACTION_DIVIDE;
  const Field *fields = model->fields.items;
  return model->action_kinds & driving || model->sources.count > 0 || fields[FIELD_POSITION].changes ||
         fields[FIELD_VELOCITY].changes || fields[FIELD_RADIUS].changes;
}

// All motion must then die away.
static bool only_settles(const Model *model) {
  return !rigidity_is_driven(model) && model->physics.temperature == 0;
}

static bool may_join(const World *world, Row row) {
  const Agents *agents = &world->agents;
  const Type *type = &world->model->types.items[agents->type[row]];
  return !type->kept_out && (agents->motion[row].mass == 0 || !kept_out_if_mobile(world->model, type)) &&
         body_columns(agents)->earlier[row].radius == agents->place[row].radius;
}

static void list_ties(Survey *survey, const Pairs *ties) {
  Row first = survey->first, span = survey->world->agents.table.owned - first;
  const Row *const ends[] = {ties->first.items, ties->second.items};
  LIST_RESIZE(survey->starts, (size_t)span + 2);
  // One place late at first, for the second pass to advance.
  Row *starts = memset(survey->starts.items, 0, survey->starts.count * sizeof(Row));
  for (int end = 0; end < 2; end++)
    for (size_t i = 0; i < ties->first.count; i++)
      if (ends[end][i] - first < span) starts[ends[end][i] - first + 2]++;
  for (size_t i = 2; i < survey->starts.count; i++) starts[i] += starts[i - 1];
  LIST_RESIZE(survey->tied, starts[span + 1]);
  for (int end = 0; end < 2; end++)
    for (size_t i = 0; i < ties->first.count; i++)
      if (ends[end][i] - first < span) survey->tied.items[starts[ends[end][i] - first + 1]++] = ends[!end][i];
}

// In order of id, so that sums over them are the same on any partition.
static void add_spoke(Survey *survey, Row row, Row other) {
  const Agents *agents = &survey->world->agents;
  Spoke spoke = {
      other, agents->table.id[other], box_offset(agents->box, agents->place[row], agents->place[other]),
      box_offset(agents->box, body_columns(agents)->earlier[row], body_columns(agents)->earlier[other]),
      false};
  LIST_RESERVE(survey->star, survey->star.count + 1);
  Spoke *at = survey->star.items + survey->star.count++;
  for (; at > survey->star.items && at[-1].id > spoke.id; at--) *at = at[-1];
  *at = spoke;
}

static void draw_star(Survey *survey, Row row) {
  const Row *starts = survey->starts.items + (row - survey->first);
  survey->star.count = survey->fellows.count = 0;
  for (Row i = starts[0]; i < starts[1]; i++) add_spoke(survey, row, survey->tied.items[i]);
  if (!survey->world->agents.held[row]) return;
  size_t end;
  world_fellows(survey->world, (Row[1 + MOST_LANES]){row}, 1, &survey->fellows, &end);
  ties_add_distant_fellows(survey->world, row, &survey->fellows);
  for (size_t i = 0; i < survey->fellows.count; i++) add_spoke(survey, row, survey->fellows.items[i]);
}

static bool is_deep(const Model *model, double stiffness, double slack) {
  return stiffness * slack * slack > 2 * deep_energy * model->physics.temperature;
}

// A bond can be strained by far more than a contact, but counts for no more than a soft one.
static bool add_bond(const Model *model, const SpringLaw *kind, double stretch, double radius, Hold *hold) {
  double slack = greater_of(spring_give(kind) - greater_of(stretch, 0), 0),
         give = lesser_of(slack, radius / 4);
  hold->give += give;
  hold->force += kind->stiffness * give;
  hold->weakest_bond = lesser_of(kind->stiffness * slack, hold->weakest_bond);
  hold->count++;
  return is_deep(model, kind->stiffness, slack);
}

static void add_tie(const World *world, Row row, Spoke *spoke, Hold *hold) {
  const Model *model = world->model;
  const Agents *agents = &world->agents;
  double radius = agents->place[row].radius, reach = radius + agents->place[spoke->row].radius;
  double length = vec_length(spoke->now), overlap = reach - length, stiffness = model->physics.stiffness;
  if (overlap > 0 && stiffness > 0) {
    double cohesion = agents->cohesion ? lesser_of(agents->cohesion[row], agents->cohesion[spoke->row]) : 0;
    hold->give += overlap;
    hold->force += stiffness * overlap;
    hold->count++;
    // Heat makes an overlap waver about the one at which cohesion is balanced.
    spoke->is_deep = is_deep(model, stiffness, (overlap + greater_of(overlap, cohesion / stiffness)) / 2);
  }
  for (size_t i = 0; i < model->physics.springs.count; i++) {
    const SpringLaw *kind = &model->physics.springs.items[i];
    if (world->springs.ops->joins(world, i, row, spoke->id))
      spoke->is_deep |=
          add_bond(model, kind, length - (kind->length < 0 ? reach : kind->length), radius, hold);
  }
  hold->deep += spoke->is_deep;
}

static Hold weigh_star(Survey *survey, Row row) {
  const World *world = survey->world;
  const Model *model = world->model;
  const Agents *agents = &world->agents;
  Hold hold = {.weakest_bond = INFINITY};
  for (Spoke *spoke = survey->star.items; spoke < survey->star.items + survey->star.count; spoke++) {
    add_tie(world, row, spoke, &hold);
    hold.is_moored |= agents_are_at_rest(agents, spoke->row);
  }
  for (size_t i = 0; i < model->physics.springs.count; i++) {
    const Place *anchor = world->springs.ops->anchor(world, i, row);
    if (!anchor) continue;
    const SpringLaw *kind = &model->physics.springs.items[i];
    double radius = agents->place[row].radius,
           length = vec_length(box_offset(world->box, agents->place[row], *anchor));
    hold.is_anchored = true;
    add_bond(model, kind, length - (kind->length < 0 ? radius : kind->length), radius, &hold);
  }
  return hold;
}

// By Cayley's formula, a turn of any angle moves a spoke by a fixed vector crossed with its mean position.
// The best such vector is found by least squares.
static Vec fit_turn(const Spoke *star, size_t count) {
  Matrix inertia = {0};
  Vec moment = {0};
  double spread = 0;
  for (const Spoke *spoke = star; spoke < star + count; spoke++) {
    Vec mean = vec_scale(vec_add(spoke->now, spoke->before), 0.5);
    moment = vec_add(moment, vec_cross(mean, vec_sub(spoke->now, spoke->before)));
    for (int i = 0; i < 3; i++) inertia.row[i] = vec_add_scaled(inertia.row[i], mean, -mean.at[i]);
    spread += vec_dot(mean, mean);
  }
  if (spread == 0) return vec(0, 0, 0);
  for (int i = 0; i < 3; i++) inertia.row[i].at[i] += spread * (1 + 1e-9);
  Matrix root = matrix_root(&inertia);
  return matrix_solve(&root, moment);
}

static Strain measure_strain(const Survey *survey, bool may_turn) {
  const Spoke *star = survey->star.items;
  size_t count = survey->star.count;
  Vec turn = may_turn ? fit_turn(star, count) : vec(0, 0, 0);
  double most = 0, growth = 0;
  for (const Spoke *spoke = star; spoke < star + count; spoke++) {
    Vec mean = vec_scale(vec_add(spoke->now, spoke->before), 0.5);
    Vec slip = vec_sub(vec_sub(spoke->now, spoke->before), vec_cross(turn, mean));
    most = greater_of(vec_dot(slip, slip), most);
    growth += survey->vibration > 0 ? vec_length(spoke->now) - vec_length(spoke->before) : 0;
  }
  return (Strain){.slip = (float)sqrt(most), .dilation = (float)(growth / (double)count)};
}

static bool is_open(const Survey *survey, Vec side) {
  bool open = !vec_is_zero(side);
  for (const Spoke *spoke = survey->star.items; spoke < survey->star.items + survey->star.count; spoke++)
    open &= vec_dot(spoke->now, side) < open_cosine * vec_length(spoke->now) * vec_length(side);
  return open;
}

// The ties of an agent in a chain or a membrane balance, but leave its normal open.
static bool is_on_surface(const Survey *survey) {
  const Spoke *star = survey->star.items;
  bool is_flat = survey->world->box->dimensions == 2;
  Vec outward = {0}, normal = is_flat ? vec_cross(star->now, vec(0, 0, 1)) : vec(0, 0, 0);
  for (const Spoke *spoke = star; spoke < star + survey->star.count; spoke++) {
    outward = vec_sub(outward, vec_unit(spoke->now));
    Vec across = vec_cross(star->now, spoke->now);
    if (!is_flat && vec_dot(across, across) > vec_dot(normal, normal)) normal = across;
  }
  return survey->star.count <= 2 || is_open(survey, outward) || is_open(survey, normal);
}

static double slip_limit(const Survey *survey, double give, double radius) {
  Observation span = survey->observation;
  return adhesion_settings(survey->world->model)->tolerance * give * span.window / span.horizon +
         LEAST_SLIP * radius + most_thermal_slip * survey->vibration;
}

// Most agents that are not rigid show it in the length of a tie, which is far quicker to see.
static bool may_be_rigid(const Survey *survey, Row row) {
  const World *world = survey->world;
  const Agents *agents = &world->agents;
  const Row *starts = survey->starts.items + (row - survey->first);
  if (survey->vibration > 0 && !agents->held[row] && starts[1] - starts[0] < (Row)world->box->dimensions)
    return false;
  Row other = survey->tied.items[starts[0]];
  double radius = agents->place[row].radius;
  return fabs(vec_length(box_offset(world->box, agents->place[row], agents->place[other])) -
              vec_length(box_offset(world->box, body_columns(agents)->earlier[row],
                                    body_columns(agents)->earlier[other]))) <=
         slip_limit(survey, radius, radius);
}

static void note_test(Survey *survey, Row row, Strain strain) {
  double thermal = usual_thermal_slip * survey->vibration, radius = survey->world->agents.place[row].radius;
  double beyond = greater_of((double)strain.slip * strain.slip - thermal * thermal, 0) / (radius * radius);
  survey->tested[0]++;
  survey->tested[1] += (uint64_t)(lesser_of(beyond, 4) * 0x1p32);
}

// A broken bond stays broken, and a model may count them, so not one in the world may be due within the
// horizon.
static bool could_break_by_heat(const Survey *survey, double spare_force) {
  const World *world = survey->world;
  double chances = (double)world->population * survey->observation.horizon;
  return spare_force * spare_force / survey->stiffest <=
         2 * greater_of(maths_log(chances), deep_energy) * world->model->physics.temperature;
}

static bool is_rigid(Survey *survey, Row row, Strain *strain) {
  const Model *model = survey->world->model;
  Agents *agents = &survey->world->agents;
  bool was_tested = body_columns(agents)->yield_state[row] & YIELD_TO_TEST;
  if (!was_tested && !may_be_rigid(survey, row)) return false;
  draw_star(survey, row);
  Hold hold = weigh_star(survey, row);
  double radius = agents->place[row].radius, heat = model->physics.temperature;
  *strain = measure_strain(survey, !hold.is_moored);
  if (was_tested && radius > 0) note_test(survey, row, *strain);
  if (hold.count == 0) return false;
  strain->give = (float)lesser_of(2 * hold.give / (double)hold.count, radius);
  // Settling slows down, so only a body's mean slip is then held to the give.
  if (strain->slip > slip_limit(survey, only_settles(model) ? radius : strain->give, radius)) return false;
  if (heat > 0 &&
      (hold.deep < (size_t)model->box.dimensions || could_break_by_heat(survey, hold.weakest_bond)))
    return false;
  strain->is_on_surface = is_on_surface(survey);
  strain->is_moored = hold.is_moored || hold.is_anchored;
  if (!agents->held[row])
    body_columns(agents)->rest_load[row].allowance =
        (float)(lesser_of(adhesion_settings(model)->tolerance * hold.force, hold.weakest_bond / 2) +
                thermal_loads * sqrt(heat * survey->stiffest) + LEAST_SLIP * radius * survey->stiffest);
  return true;
}

// A body that travels cannot keep to a tile.
static bool travels(const Survey *survey, Row row) {
  const World *world = survey->world;
  const Agents *agents = &world->agents;
  double radius = agents->place[row].radius;
  return survey->vibration > 0 ||
         (rigidity_is_driven(world->model) &&
          vec_length(box_offset(world->box, body_columns(agents)->earlier[row], agents->place[row])) >
              slip_limit(survey, radius, radius));
}

static uint8_t judge(Survey *survey, Row row, const bool *barred, Strain *strain) {
  const Agents *agents = &survey->world->agents;
  const Row *starts = survey->starts.items + (row - survey->first);
  uint32_t window = survey->observation.window;
  if (starts[0] == starts[1] || agents_are_at_rest(agents, row) || !may_join(survey->world, row)) return 0;
  if (agents->motion[row].mass == 0) return FIT_PINNED;
  if (window == 0 || body_columns(agents)->released_at[row] > survey->world->step - window) return 0;
  if (agents->held[row] && (barred[bodies_row_of(survey->bodies, row)] ||
                            body_columns(agents)->yield_state[row] & (YIELD_TO_LOAD | YIELD_TO_PUSH)))
    return 0;
  return !is_rigid(survey, row, strain) ? 0 : travels(survey, row) ? FIT_MOBILE | FIT_TRAVELS : FIT_MOBILE;
}

static void judge_those_at_rest(Survey *survey, const Pairs *ties, const bool *barred) {
  const Agents *agents = &survey->world->agents;
  for (size_t i = 0; i < 2 * ties->first.count; i++) {
    Row row = i % 2 ? ties->first.items[i / 2] : ties->second.items[i / 2];
    if (row >= agents->table.owned || !agents_are_at_rest(agents, row) ||
        barred[bodies_row_of(survey->bodies, row)])
      continue;
    survey->fitness[row] = agents->held[row] == HELD_PINNED ? FIT_PINNED
                           : survey->vibration > 0          ? FIT_MOBILE | FIT_TRAVELS
                                                            : FIT_MOBILE;
  }
}

static bool share_a_tile(const Survey *survey, Place a, Place b) {
  bool same = true;
  for (int axis = 0; axis < 3; axis++)
    same &=
        (uint64_t)a.at[axis] * survey->tiles[axis] >> 32 == (uint64_t)b.at[axis] * survey->tiles[axis] >> 32;
  return same;
}

static bool may_link(const Survey *survey, Row a, Row b) {
  const Agents *agents = &survey->world->agents;
  unsigned both = survey->fitness[a] & survey->fitness[b];
  if (!(both & (FIT_PINNED | FIT_MOBILE))) return false;
  if (agents->held[a] && agents->held[b] && agents->held[a] != agents->held[b]) return false;
  return both & FIT_TRAVELS || share_a_tile(survey, agents->place[a], agents->place[b]);
}

// A tie that is in no triangle is a hinge.
static bool is_braced(const Survey *survey, const Spoke *spoke) {
  bool braced = false;
  for (const Spoke *other = survey->star.items; other < survey->star.items + survey->star.count; other++)
    braced |=
        other != spoke && other->is_deep &&
        vec_dot(spoke->now, other->now) > bracing_cosine * vec_length(spoke->now) * vec_length(other->now);
  return spoke->is_deep && braced;
}

// Of two that are judged by their stars, the one with the lower id makes the link.
static bool is_to_link(const Survey *survey, Row row, Row other) {
  const Agents *agents = &survey->world->agents;
  return (agents_are_at_rest(agents, other) || agents->table.id[row] < agents->table.id[other]) &&
         may_link(survey, row, other);
}

static void link_row(Survey *survey, Row row, Strain *strain, Pairs *links) {
  const Row *starts = survey->starts.items + (row - survey->first);
  bool needs_braces = survey->vibration > 0 && survey->fitness[row] & FIT_MOBILE, is_drawn = false;
  for (Row i = starts[0]; i < starts[1]; i++) {
    Row other = survey->tied.items[i];
    strain->has_loose_tie |= !may_link(survey, row, other);
    if (!is_to_link(survey, row, other)) continue;
    if (needs_braces && !is_drawn) {
      draw_star(survey, row);
      weigh_star(survey, row);
      is_drawn = true;
    }
    const Spoke *spoke = survey->star.items;
    while (needs_braces && spoke->row != other) spoke++;
    if (!needs_braces || is_braced(survey, spoke)) pairs_add(links, row, other);
  }
}

static Survey begin_survey(Bodies *bodies, Observation observation) {
  World *world = bodies->world;
  const Box *box = world->box;
  Survey survey = {.bodies = bodies,
                   .world = world,
                   .observation = observation,
                   .vibration = physics_vibration(world->model),
                   .stiffest = physics_stiffness(world->model).most,
                   .first = world->pair_list.resting.count,
                   .fitness = NEW(uint8_t, world->agents.table.count)};
  // A walled axis has half the range of coordinates.
  for (int axis = 0; axis < box->dimensions; axis++) {
    double tiles = box->size.at[axis] / (tile_widths[box->dimensions] * 2 * world->largest_radius);
    survey.tiles[axis] = (uint32_t)lesser_of(tiles, 1 << 20) * (box->periodic[axis] ? 1 : 2);
  }
  world_catch_up(world, ROW_NONE);
  halo_forward(&world->halo, body_columns(&world->agents)->earlier, sizeof(Place), world->comm);
  return survey;
}

Rigidity rigidity_survey(Bodies *bodies, const bool *barred, Observation observation) {
  World *world = bodies->world;
  Agents *agents = &world->agents;
  Survey survey = begin_survey(bodies, observation);
  Row first = survey.first, owned = agents->table.owned;
  Rigidity rigidity = {.strains = NEW(Strain, owned - first), .first = first};
  const Pairs *ties = springs_find_ties(world);
  list_ties(&survey, ties);
  for (Row row = first; row < owned; row++) {
    survey.fitness[row] = judge(&survey, row, barred, &rigidity.strains[row - first]);
    if (observation.window > 0) body_columns(agents)->yield_state[row] &= (uint8_t)~YIELD_TO_TEST;
  }
  if (world->rota.held > 0) judge_those_at_rest(&survey, ties, barred);
  halo_forward(&world->halo, survey.fitness, sizeof *survey.fitness, world->comm);
  for (Row row = first; row < owned; row++)
    if (survey.fitness[row] && !agents_are_at_rest(agents, row))
      link_row(&survey, row, &rigidity.strains[row - first], &rigidity.links);
  comm_sum(world->comm, survey.tested, LENGTH(survey.tested));
  rigidity.tested = survey.tested[0];
  rigidity.tested_slip =
      rigidity.tested ? sqrt((double)survey.tested[1] * 0x1p-32 / (double)rigidity.tested) : 0;
  void *lists[] = {survey.starts.items, survey.tied.items, survey.fitness, survey.star.items,
                   survey.fellows.items};
  for (size_t i = 0; i < LENGTH(lists); i++) free(lists[i]);
  return rigidity;
}

void rigidity_free(Rigidity *rigidity) {
  pairs_free(&rigidity->links);
  free(rigidity->strains);
}
