// Measures whether agents have moved as one piece since the last search for bodies.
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
} TieGeometry;

typedef struct {
  Bodies *bodies;
  World *world;
  Observation observation;
  double vibration, stiffest;
  RowList starts, tied; // the ties of the owned rows from `first` on
  Row first;
  uint8_t *fitness; // by row
  LIST(TieGeometry) star;
  RowList siblings;
  uint64_t tested[2]; // their count, and their squared slip in fixed point
  uint32_t tiles[3];
} RigidityTest;

// What an agent's ties can bear.
typedef struct {
  double give, force; // summed over them
  double weakest_bond;
  size_t count, deep;
  bool is_tied_to_fixed; // to something that cannot turn with it
  bool is_anchored;
} TieStrength;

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
         body_columns(agents)->earlier[row].radius == agents->position[row].radius;
}

static void list_ties(RigidityTest *test, const Pairs *ties) {
  Row first = test->first, span = test->world->agents.table.owned - first;
  const Row *const ends[] = {ties->first.items, ties->second.items};
  LIST_RESIZE(test->starts, (size_t)span + 2);
  // One place late at first, for the second pass to advance.
  Row *starts = memset(test->starts.items, 0, test->starts.count * sizeof(Row));
  for (int end = 0; end < 2; end++)
    for (size_t i = 0; i < ties->first.count; i++)
      if (ends[end][i] - first < span) starts[ends[end][i] - first + 2]++;
  for (size_t i = 2; i < test->starts.count; i++) starts[i] += starts[i - 1];
  LIST_RESIZE(test->tied, starts[span + 1]);
  for (int end = 0; end < 2; end++)
    for (size_t i = 0; i < ties->first.count; i++)
      if (ends[end][i] - first < span) test->tied.items[starts[ends[end][i] - first + 1]++] = ends[!end][i];
}

// In order of id, so that sums over them are the same on any partition.
static void add_spoke(RigidityTest *test, Row row, Row other) {
  const Agents *agents = &test->world->agents;
  TieGeometry spoke = {
      other, agents->table.id[other], box_offset(agents->box, agents->position[row], agents->position[other]),
      box_offset(agents->box, body_columns(agents)->earlier[row], body_columns(agents)->earlier[other]),
      false};
  LIST_RESERVE(test->star, test->star.count + 1);
  TieGeometry *at = test->star.items + test->star.count++;
  for (; at > test->star.items && at[-1].id > spoke.id; at--) *at = at[-1];
  *at = spoke;
}

static void draw_star(RigidityTest *test, Row row) {
  const Row *starts = test->starts.items + (row - test->first);
  test->star.count = test->siblings.count = 0;
  for (Row i = starts[0]; i < starts[1]; i++) add_spoke(test, row, test->tied.items[i]);
  if (!test->world->agents.held[row]) return;
  size_t end;
  world_siblings(test->world, (Row[1 + MAX_LANES]){row}, 1, &test->siblings, &end);
  ties_add_distant_siblings(test->world, row, &test->siblings);
  for (size_t i = 0; i < test->siblings.count; i++) add_spoke(test, row, test->siblings.items[i]);
}

static bool is_deep(const Model *model, double stiffness, double slack) {
  return stiffness * slack * slack > 2 * deep_energy * model->physics.temperature;
}

// A bond can be strained by far more than a contact, but counts for no more than a soft one.
static bool add_bond(const Model *model, const SpringLaw *kind, double stretch, double radius,
                     TieStrength *hold) {
  double slack = greater_of(spring_give(kind) - greater_of(stretch, 0), 0),
         give = lesser_of(slack, radius / 4);
  hold->give += give;
  hold->force += kind->stiffness * give;
  hold->weakest_bond = lesser_of(kind->stiffness * slack, hold->weakest_bond);
  hold->count++;
  return is_deep(model, kind->stiffness, slack);
}

static void add_tie(const World *world, Row row, TieGeometry *spoke, TieStrength *hold) {
  const Model *model = world->model;
  const Agents *agents = &world->agents;
  double radius = agents->position[row].radius, reach = radius + agents->position[spoke->row].radius;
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

static TieStrength weigh_star(RigidityTest *test, Row row) {
  const World *world = test->world;
  const Model *model = world->model;
  const Agents *agents = &world->agents;
  TieStrength hold = {.weakest_bond = INFINITY};
  for (TieGeometry *spoke = test->star.items; spoke < test->star.items + test->star.count; spoke++) {
    add_tie(world, row, spoke, &hold);
    hold.is_tied_to_fixed |= agents_are_at_rest(agents, spoke->row);
  }
  for (size_t i = 0; i < model->physics.springs.count; i++) {
    const Position *anchor = world->springs.ops->anchor(world, i, row);
    if (!anchor) continue;
    const SpringLaw *kind = &model->physics.springs.items[i];
    double radius = agents->position[row].radius,
           length = vec_length(box_offset(world->box, agents->position[row], *anchor));
    hold.is_anchored = true;
    add_bond(model, kind, length - (kind->length < 0 ? radius : kind->length), radius, &hold);
  }
  return hold;
}

// By Cayley's formula, a turn of any angle moves a spoke by a fixed vector crossed with its mean position.
// The best such vector is found by least squares.
static Vec fit_turn(const TieGeometry *star, size_t count) {
  Matrix inertia = {0};
  Vec moment = {0};
  double spread = 0;
  for (const TieGeometry *spoke = star; spoke < star + count; spoke++) {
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

static Strain measure_strain(const RigidityTest *test, bool may_turn) {
  const TieGeometry *star = test->star.items;
  size_t count = test->star.count;
  Vec turn = may_turn ? fit_turn(star, count) : vec(0, 0, 0);
  double most = 0, growth = 0;
  for (const TieGeometry *spoke = star; spoke < star + count; spoke++) {
    Vec mean = vec_scale(vec_add(spoke->now, spoke->before), 0.5);
    Vec slip = vec_sub(vec_sub(spoke->now, spoke->before), vec_cross(turn, mean));
    most = greater_of(vec_dot(slip, slip), most);
    growth += test->vibration > 0 ? vec_length(spoke->now) - vec_length(spoke->before) : 0;
  }
  return (Strain){.slip = (float)sqrt(most), .dilation = (float)(growth / (double)count)};
}

static bool is_open(const RigidityTest *test, Vec side) {
  bool open = !vec_is_zero(side);
  for (const TieGeometry *spoke = test->star.items; spoke < test->star.items + test->star.count; spoke++)
    open &= vec_dot(spoke->now, side) < open_cosine * vec_length(spoke->now) * vec_length(side);
  return open;
}

// The ties of an agent in a chain or a membrane balance, but leave its normal open.
static bool is_on_surface(const RigidityTest *test) {
  const TieGeometry *star = test->star.items;
  bool is_flat = test->world->box->dimensions == 2;
  Vec outward = {0}, normal = is_flat ? vec_cross(star->now, vec(0, 0, 1)) : vec(0, 0, 0);
  for (const TieGeometry *spoke = star; spoke < star + test->star.count; spoke++) {
    outward = vec_sub(outward, vec_unit(spoke->now));
    Vec across = vec_cross(star->now, spoke->now);
    if (!is_flat && vec_dot(across, across) > vec_dot(normal, normal)) normal = across;
  }
  return test->star.count <= 2 || is_open(test, outward) || is_open(test, normal);
}

static double slip_limit(const RigidityTest *test, double give, double radius) {
  Observation span = test->observation;
  return adhesion_settings(test->world->model)->tolerance * give * span.window / span.horizon +
         LEAST_SLIP * radius + most_thermal_slip * test->vibration;
}

// Most agents that are not rigid show it in the length of a tie, which is far quicker to see.
static bool may_be_rigid(const RigidityTest *test, Row row) {
  const World *world = test->world;
  const Agents *agents = &world->agents;
  const Row *starts = test->starts.items + (row - test->first);
  if (test->vibration > 0 && !agents->held[row] && starts[1] - starts[0] < (Row)world->box->dimensions)
    return false;
  Row other = test->tied.items[starts[0]];
  double radius = agents->position[row].radius;
  return fabs(vec_length(box_offset(world->box, agents->position[row], agents->position[other])) -
              vec_length(box_offset(world->box, body_columns(agents)->earlier[row],
                                    body_columns(agents)->earlier[other]))) <=
         slip_limit(test, radius, radius);
}

static void note_test(RigidityTest *test, Row row, Strain strain) {
  double thermal = usual_thermal_slip * test->vibration, radius = test->world->agents.position[row].radius;
  double beyond = greater_of((double)strain.slip * strain.slip - thermal * thermal, 0) / (radius * radius);
  test->tested[0]++;
  test->tested[1] += (uint64_t)(lesser_of(beyond, 4) * 0x1p32);
}

// A broken bond stays broken, and a model may count them, so not one in the world may be due within the
// horizon.
static bool could_break_by_heat(const RigidityTest *test, double spare_force) {
  const World *world = test->world;
  double chances = (double)world->population * test->observation.horizon;
  return spare_force * spare_force / test->stiffest <=
         2 * greater_of(maths_log(chances), deep_energy) * world->model->physics.temperature;
}

static bool is_rigid(RigidityTest *test, Row row, Strain *strain) {
  const Model *model = test->world->model;
  Agents *agents = &test->world->agents;
  bool was_tested = body_columns(agents)->yield_state[row] & YIELD_TO_TEST;
  if (!was_tested && !may_be_rigid(test, row)) return false;
  draw_star(test, row);
  TieStrength hold = weigh_star(test, row);
  double radius = agents->position[row].radius, heat = model->physics.temperature;
  *strain = measure_strain(test, !hold.is_tied_to_fixed);
  if (was_tested && radius > 0) note_test(test, row, *strain);
  if (hold.count == 0) return false;
  strain->give = (float)lesser_of(2 * hold.give / (double)hold.count, radius);
  // Settling slows down, so only a body's mean slip is then held to the give.
  if (strain->slip > slip_limit(test, only_settles(model) ? radius : strain->give, radius)) return false;
  if (heat > 0 && (hold.deep < (size_t)model->box.dimensions || could_break_by_heat(test, hold.weakest_bond)))
    return false;
  strain->is_on_surface = is_on_surface(test);
  strain->is_tied_to_fixed = hold.is_tied_to_fixed || hold.is_anchored;
  if (!agents->held[row])
    body_columns(agents)->rest_load[row].allowance =
        (float)(lesser_of(adhesion_settings(model)->tolerance * hold.force, hold.weakest_bond / 2) +
                thermal_loads * sqrt(heat * test->stiffest) + LEAST_SLIP * radius * test->stiffest);
  return true;
}

// A body that travels cannot keep to a tile.
static bool travels(const RigidityTest *test, Row row) {
  const World *world = test->world;
  const Agents *agents = &world->agents;
  double radius = agents->position[row].radius;
  return test->vibration > 0 ||
         (rigidity_is_driven(world->model) &&
          vec_length(box_offset(world->box, body_columns(agents)->earlier[row], agents->position[row])) >
              slip_limit(test, radius, radius));
}

static uint8_t judge(RigidityTest *test, Row row, const bool *barred, Strain *strain) {
  const Agents *agents = &test->world->agents;
  const Row *starts = test->starts.items + (row - test->first);
  uint32_t window = test->observation.window;
  if (starts[0] == starts[1] || agents_are_at_rest(agents, row) || !may_join(test->world, row)) return 0;
  if (agents->motion[row].mass == 0) return FIT_PINNED;
  if (window == 0 || body_columns(agents)->released_at[row] > test->world->step - window) return 0;
  if (agents->held[row] && (barred[bodies_row_of(test->bodies, row)] ||
                            body_columns(agents)->yield_state[row] & (YIELD_TO_LOAD | YIELD_TO_PUSH)))
    return 0;
  return !is_rigid(test, row, strain) ? 0 : travels(test, row) ? FIT_MOBILE | FIT_TRAVELS : FIT_MOBILE;
}

static void judge_those_at_rest(RigidityTest *test, const Pairs *ties, const bool *barred) {
  const Agents *agents = &test->world->agents;
  for (size_t i = 0; i < 2 * ties->first.count; i++) {
    Row row = i % 2 ? ties->first.items[i / 2] : ties->second.items[i / 2];
    if (row >= agents->table.owned || !agents_are_at_rest(agents, row) ||
        barred[bodies_row_of(test->bodies, row)])
      continue;
    test->fitness[row] = agents->held[row] == HELD_PINNED ? FIT_PINNED
                         : test->vibration > 0            ? FIT_MOBILE | FIT_TRAVELS
                                                          : FIT_MOBILE;
  }
}

static bool share_a_tile(const RigidityTest *test, Position a, Position b) {
  bool same = true;
  for (int axis = 0; axis < 3; axis++)
    same &= (uint64_t)a.at[axis] * test->tiles[axis] >> 32 == (uint64_t)b.at[axis] * test->tiles[axis] >> 32;
  return same;
}

static bool may_link(const RigidityTest *test, Row a, Row b) {
  const Agents *agents = &test->world->agents;
  unsigned both = test->fitness[a] & test->fitness[b];
  if (!(both & (FIT_PINNED | FIT_MOBILE))) return false;
  if (agents->held[a] && agents->held[b] && agents->held[a] != agents->held[b]) return false;
  return both & FIT_TRAVELS || share_a_tile(test, agents->position[a], agents->position[b]);
}

// A tie that is in no triangle is a hinge.
static bool is_braced(const RigidityTest *test, const TieGeometry *spoke) {
  bool braced = false;
  for (const TieGeometry *other = test->star.items; other < test->star.items + test->star.count; other++)
    braced |=
        other != spoke && other->is_deep &&
        vec_dot(spoke->now, other->now) > bracing_cosine * vec_length(spoke->now) * vec_length(other->now);
  return spoke->is_deep && braced;
}

// Of two that are judged by their stars, the one with the lower id makes the link.
static bool is_to_link(const RigidityTest *test, Row row, Row other) {
  const Agents *agents = &test->world->agents;
  return (agents_are_at_rest(agents, other) || agents->table.id[row] < agents->table.id[other]) &&
         may_link(test, row, other);
}

static void link_row(RigidityTest *test, Row row, Strain *strain, Pairs *links) {
  const Row *starts = test->starts.items + (row - test->first);
  bool needs_braces = test->vibration > 0 && test->fitness[row] & FIT_MOBILE, is_drawn = false;
  for (Row i = starts[0]; i < starts[1]; i++) {
    Row other = test->tied.items[i];
    strain->has_loose_tie |= !may_link(test, row, other);
    if (!is_to_link(test, row, other)) continue;
    if (needs_braces && !is_drawn) {
      draw_star(test, row);
      weigh_star(test, row);
      is_drawn = true;
    }
    const TieGeometry *spoke = test->star.items;
    while (needs_braces && spoke->row != other) spoke++;
    if (!needs_braces || is_braced(test, spoke)) pairs_add(links, row, other);
  }
}

static RigidityTest begin_survey(Bodies *bodies, Observation observation) {
  World *world = bodies->world;
  const Box *box = world->box;
  RigidityTest test = {.bodies = bodies,
                       .world = world,
                       .observation = observation,
                       .vibration = physics_vibration(world->model),
                       .stiffest = physics_stiffness(world->model).most,
                       .first = world->pair_list.sleeping.count,
                       .fitness = NEW(uint8_t, world->agents.table.count)};
  // A walled axis has half the range of coordinates.
  for (int axis = 0; axis < box->dimensions; axis++) {
    double tiles = box->size.at[axis] / (tile_widths[box->dimensions] * 2 * world->largest_radius);
    test.tiles[axis] = (uint32_t)lesser_of(tiles, 1 << 20) * (box->periodic[axis] ? 1 : 2);
  }
  world_update_members(world, ROW_NONE);
  halo_forward(&world->halo, body_columns(&world->agents)->earlier, sizeof(Position), world->comm);
  return test;
}

Rigidity rigidity_survey(Bodies *bodies, const bool *barred, Observation observation) {
  World *world = bodies->world;
  Agents *agents = &world->agents;
  RigidityTest test = begin_survey(bodies, observation);
  Row first = test.first, owned = agents->table.owned;
  Rigidity rigidity = {.strains = NEW(Strain, owned - first), .first = first};
  const Pairs *ties = springs_find_ties(world);
  list_ties(&test, ties);
  for (Row row = first; row < owned; row++) {
    test.fitness[row] = judge(&test, row, barred, &rigidity.strains[row - first]);
    if (observation.window > 0) body_columns(agents)->yield_state[row] &= (uint8_t)~YIELD_TO_TEST;
  }
  if (world->active.held > 0) judge_those_at_rest(&test, ties, barred);
  halo_forward(&world->halo, test.fitness, sizeof *test.fitness, world->comm);
  for (Row row = first; row < owned; row++)
    if (test.fitness[row] && !agents_are_at_rest(agents, row))
      link_row(&test, row, &rigidity.strains[row - first], &rigidity.links);
  comm_sum(world->comm, test.tested, LENGTH(test.tested));
  rigidity.tested = test.tested[0];
  rigidity.tested_slip =
      rigidity.tested ? sqrt((double)test.tested[1] * 0x1p-32 / (double)rigidity.tested) : 0;
  void *lists[] = {test.starts.items, test.tied.items, test.fitness, test.star.items, test.siblings.items};
  for (size_t i = 0; i < LENGTH(lists); i++) free(lists[i]);
  return rigidity;
}

void rigidity_free(Rigidity *rigidity) {
  pairs_free(&rigidity->links);
  free(rigidity->strains);
}
