// Turns components of rigid links into bodies.
#include "abstraction/bodies/forming.h"

#include "abstraction/bodies/merging.h"
#include "abstraction/bodies/yielding.h"

// Moving a smaller body would cost more than moving its members.
enum { SMALLEST_MOVING_BODY = 8 };
// A body is tested after this many horizons at most, and one body in so many after the first in any case.
enum { MAX_HORIZONS = 4, SAMPLED_ONE_IN = 64 };
// How far heat alone takes a member from its mean place, and changes a mean over members, in vibrations.
static const double thermal_shift = 6, thermal_noise = 4;
// A body is slender if its surface has more than so many times the members of a cross-section. A disc has
// under 4, and a ball under 5. By dimensions.
static const double slender_surface[] = {[2] = 6, [3] = 8};
// A piece of something larger may be part of a slender whole, if over this share of its members are on the
// surface.
static const double thin_surface = 1 / 3.0;

// Sums over a component, in fixed point. Lengths are in the largest radius.
enum {
  SUM_JOINERS,
  SUM_PINNED, // these four are of those
  SUM_ON_SURFACE,
  SUM_ANCHORED,
  SUM_LOOSELY_TIED,
  SUM_RESTING_BODIES,
  SUM_MOVING_BODIES,
  SUM_MEMBERS,
  SUM_BODY_IDS,
  SUM_SHIFT,                    // over the window
  SUM_DISTANCE = SUM_SHIFT + 3, // the length of that
  SUM_SLIP,
  SUM_DILATION,
  SUM_GIVE,
  SUM_RADIUS,
  SUMS
};
static const double per_length = 0x1p28, longest = 4;

typedef enum { BECOMES_NOTHING, BECOMES_PINNED, BECOMES_RESTING, BECOMES_MOVING } BodyFate;

typedef struct {
  uint64_t label, sums[SUMS];
  Row root;
  BodyFate outcome;
  double error; // the share of the tolerance that its members' motion would use up in a horizon
} BodyCandidate;

typedef struct {
  Merger merger;
  SparseExchange all; // of candidates
  Map index_of;       // by root + 1
  Observation observation;
} BodyCandidates;

static BodyCandidate *candidate_at(BodyCandidates *candidates, Row root) {
  uint32_t index =
      map_add(&candidates->index_of, (uint64_t)root + 1, (uint32_t)sparse_count(&candidates->all));
  if (index == sparse_count(&candidates->all)) {
    const Membership *best = &candidates->merger.components.best[root];
    const Comm *comm = candidates->merger.bodies->world->comm;
    sparse_send(&candidates->all, best->shared ? best->home : comm->rank,
                &(BodyCandidate){.label = best->label, .root = root});
  }
  return sparse_record(&candidates->all, index);
}

static uint64_t fixed(double length) {
  return (uint64_t)llrint(greater_of(lesser_of(length, longest), -longest) * per_length);
}

static void add_joiner(uint64_t sums[SUMS], const World *world, Row row, Strain strain) {
  const Agents *agents = &world->agents;
  double scale = 1 / (double)world->largest_radius;
  sums[SUM_JOINERS]++;
  sums[SUM_PINNED] += agents->motion[row].mass == 0;
  if (agents->motion[row].mass == 0) return;
  sums[SUM_ON_SURFACE] += strain.is_on_surface;
  sums[SUM_ANCHORED] += strain.is_tied_to_fixed;
  sums[SUM_LOOSELY_TIED] += strain.has_loose_tie;
  Vec shift =
      vec_scale(box_offset(world->box, body_columns(agents)->earlier[row], agents->position[row]), scale);
  for (int axis = 0; axis < 3; axis++) sums[SUM_SHIFT + axis] += fixed(shift.at[axis]);
  sums[SUM_DISTANCE] += fixed(vec_length(shift));
  sums[SUM_SLIP] += fixed(strain.slip * scale);
  sums[SUM_DILATION] += fixed(strain.dilation * scale);
  sums[SUM_GIVE] += fixed(strain.give * scale);
  sums[SUM_RADIUS] += fixed(agents->position[row].radius * scale);
}

static void tally(BodyCandidates *candidates, const Rigidity *rigidity) {
  Merger *merger = &candidates->merger;
  const Bodies *bodies = merger->bodies;
  for (size_t i = 0; i < merger->agents.count; i++) {
    BodyMember member = merger->agents.items[i];
    BodyCandidate *candidate = candidate_at(candidates, merger_root(merger, member.row));
    if (member.body == ROW_NONE)
      add_joiner(candidate->sums, bodies->world, member.row, rigidity->strains[member.row - rigidity->first]);
  }
  for (Row row = 0; row < bodies->table.owned; row++) {
    Row root = merger_root_of_body(merger, row);
    if (!merger_has_agents(merger, root)) continue;
    uint64_t *sums = candidate_at(candidates, root)->sums;
    sums[body_moves(&bodies->body[row]) ? SUM_MOVING_BODIES : SUM_RESTING_BODIES]++;
    sums[SUM_MEMBERS] += bodies->body[row].size;
    sums[SUM_BODY_IDS] += bodies->table.id[row];
  }
}

// Afterwards every rank that knows of a component has the sums over all of it.
static void share_sums(BodyCandidates *candidates, Comm *comm) {
  SparseExchange *all = &candidates->all;
  if (comm->size == 1) return;
  sparse_exchange(all, comm);
  BodyCandidate *items = (BodyCandidate *)all->bytes.items;
  Map first_of = {0};
  for (uint32_t i = 0; i < sparse_count(all); i++) {
    uint32_t first = map_add(&first_of, items[i].label, i);
    for (int k = 0; first != i && k < SUMS; k++) items[first].sums[k] += items[i].sums[k];
  }
  for (uint32_t i = 0; i < sparse_count(all); i++) {
    const BodyCandidate *first = &items[map_find(&first_of, items[i].label)];
    for (int k = 0; k < SUMS; k++) items[i].sums[k] = first->sums[k];
  }
  map_free(&first_of);
  sparse_exchange(all, comm);
  map_free(&candidates->index_of);
  for (uint32_t i = 0; i < sparse_count(all); i++)
    map_add(&candidates->index_of, (uint64_t)((BodyCandidate *)sparse_record(all, i))->root + 1, i);
}

static double mean_of(const BodyCandidate *candidate, int sum, const World *world) {
  return (double)(int64_t)candidate->sums[sum] / per_length / (double)candidate->sums[SUM_JOINERS] *
         world->largest_radius;
}

// What is beyond the noise, over what the tolerance allows for a length of this scale.
static double error_of(const BodyCandidates *candidates, double motion, double noise, double scale) {
  const World *world = candidates->merger.bodies->world;
  double beyond = motion - noise - LEAST_SLIP * world->largest_radius;
  return beyond <= 0
             ? 0
             : beyond * candidates->observation.horizon /
                   (candidates->observation.window * adhesion_settings(world->model)->tolerance * scale);
}

static bool is_slender(const BodyCandidates *candidates, const BodyCandidate *candidate) {
  int dimensions = candidates->merger.bodies->world->box->dimensions;
  double size = (double)(candidate->sums[SUM_JOINERS] + candidate->sums[SUM_MEMBERS]);
  return (double)candidate->sums[SUM_ON_SURFACE] >
         slender_surface[dimensions] * size / (dimensions == 2 ? sqrt(size) : maths_cbrt(size));
}

static Vec mean_shift(const BodyCandidate *candidate, const World *world) {
  return vec(mean_of(candidate, SUM_SHIFT, world), mean_of(candidate, SUM_SHIFT + 1, world),
             mean_of(candidate, SUM_SHIFT + 2, world));
}

// But for rounding, which moves single agents to and fro.
static bool has_stopped(const BodyCandidates *candidates, const BodyCandidate *candidate) {
  const World *world = candidates->merger.bodies->world;
  double quantum = vec_length(world->box->quantum);
  double rounding =
      2 * (quantum + candidates->observation.force_quantum / physics_stiffness(world->model).least);
  return mean_of(candidate, SUM_DISTANCE, world) <= rounding &&
         vec_length(mean_shift(candidate, world)) <= rounding / sqrt((double)candidate->sums[SUM_JOINERS]);
}

// A creep under load, or that of a slender body, may be all that the model is about, however slow it is: a
// beam that sags, or a column that has begun to buckle. So it must have stopped. What is left of the settling
// of a bulk may add up to the tolerance.
static double cold_error_at_rest(const BodyCandidates *candidates, const BodyCandidate *candidate) {
  const World *world = candidates->merger.bodies->world;
  const uint64_t *sums = candidate->sums;
  if (has_stopped(candidates, candidate)) return 0;
  bool is_thin_piece =
      sums[SUM_LOOSELY_TIED] > 0 &&
      (double)sums[SUM_ON_SURFACE] > thin_surface * (double)(sums[SUM_JOINERS] + sums[SUM_MEMBERS]);
  if (candidates->observation.is_loaded || is_thin_piece || is_slender(candidates, candidate))
    return INFINITY;
  if (rigidity_is_driven(world->model))
    return error_of(candidates, mean_of(candidate, SUM_DISTANCE, world), 0,
                    mean_of(candidate, SUM_GIVE, world));
  return error_of(candidates, vec_length(mean_shift(candidate, world)), 0,
                  2 * mean_of(candidate, SUM_RADIUS, world));
}

static double hot_error_at_rest(const BodyCandidates *candidates, const BodyCandidate *candidate) {
  const World *world = candidates->merger.bodies->world;
  const Model *model = world->model;
  double vibration = physics_vibration(model), radius = mean_of(candidate, SUM_RADIUS, world);
  double shift = vec_length(mean_shift(candidate, world)), noise = thermal_shift * vibration;
  if (candidate->sums[SUM_RESTING_BODIES] == 0) {
    double diffusion = 2 * model->physics.temperature * model->dt /
                       ((double)candidate->sums[SUM_JOINERS] * physics_drag(model).least);
    if (model->box.dimensions * diffusion * candidates->observation.horizon >
        pow(adhesion_settings(model)->tolerance * radius, 2))
      return INFINITY;
    noise = thermal_noise * sqrt(diffusion * candidates->observation.window);
  }
  if (!rigidity_is_driven(model)) return error_of(candidates, shift, noise, radius);
  double give = mean_of(candidate, SUM_GIVE, world);
  return greater_of(
      error_of(candidates, shift, noise, give),
      error_of(candidates, mean_of(candidate, SUM_DISTANCE, world), thermal_shift * vibration, give));
}

// A piece of something larger, or a slender body, would bend under loads that its members can bear. Without
// heat, one whose motion is not nearly all rigid is still settling.
static bool may_move(const BodyCandidates *candidates, const BodyCandidate *candidate) {
  const World *world = candidates->merger.bodies->world;
  const uint64_t *sums = candidate->sums;
  if (sums[SUM_RESTING_BODIES] > 0 || sums[SUM_ANCHORED] > 0 ||
      sums[SUM_JOINERS] + sums[SUM_MEMBERS] < SMALLEST_MOVING_BODY || is_slender(candidates, candidate))
    return false;
  return world->model->physics.temperature > 0 ||
         (rigidity_is_driven(world->model) && sums[SUM_LOOSELY_TIED] == 0 &&
          mean_of(candidate, SUM_SLIP, world) <=
              adhesion_settings(world->model)->tolerance * mean_of(candidate, SUM_DISTANCE, world));
}

// Slips add up along a body. Under heat they are lost in the noise, but a steady swelling is not.
static double error_in_shape(const BodyCandidates *candidates, const BodyCandidate *candidate, bool moves) {
  const World *world = candidates->merger.bodies->world;
  double vibration = physics_vibration(world->model), joiners = (double)candidate->sums[SUM_JOINERS];
  double give = mean_of(candidate, SUM_GIVE, world), slip = mean_of(candidate, SUM_SLIP, world);
  if (vibration > 0)
    return error_of(candidates, fabs(mean_of(candidate, SUM_DILATION, world)),
                    thermal_noise * vibration / sqrt(joiners), give);
  double across = world->box->dimensions == 2 ? sqrt(joiners) : maths_cbrt(joiners);
  return greater_of(error_of(candidates, slip, 0, give),
                    moves ? error_of(candidates, slip, 0, mean_of(candidate, SUM_RADIUS, world) / across)
                          : 0);
}

static void judge(const BodyCandidates *candidates, BodyCandidate *candidate) {
  const uint64_t *sums = candidate->sums;
  if (sums[SUM_PINNED] > 0 || sums[SUM_JOINERS] == 0) {
    candidate->outcome = sums[SUM_PINNED] > 0 ? BECOMES_PINNED : BECOMES_MOVING;
    return;
  }
  bool is_hot = candidates->merger.bodies->world->model->physics.temperature > 0;
  // Heat bends a slender body by more than its members show.
  if (is_hot && is_slender(candidates, candidate)) return;
  double at_rest = sums[SUM_MOVING_BODIES] > 0
                       ? INFINITY
                       : (is_hot ? hot_error_at_rest : cold_error_at_rest)(candidates, candidate);
  bool moves = at_rest > 1;
  if (moves && !may_move(candidates, candidate)) return;
  candidate->error = greater_of(error_in_shape(candidates, candidate, moves), moves ? 0 : at_rest);
  if (candidate->error <= 1) candidate->outcome = moves ? BECOMES_MOVING : BECOMES_RESTING;
}

static uint64_t body_count(const BodyCandidate *candidate) {
  return candidate->sums[SUM_RESTING_BODIES] + candidate->sums[SUM_MOVING_BODIES];
}

// A body that only takes in free agents keeps its id. Bodies that join get a parent.
static void name(BodyCandidates *candidates, Hierarchy *hierarchy, Error *error) {
  Merger *merger = &candidates->merger;
  Founders founders = {0};
  for (size_t i = 0; i < merger->agents.count; i++) {
    Row row = merger->agents.items[i].row;
    if (!merger_is_led_by(merger, row)) continue;
    const BodyCandidate *candidate = candidate_at(candidates, merger_root(merger, row));
    if (candidate->outcome != BECOMES_NOTHING && body_count(candidate) != 1)
      LIST_PUSH(founders, (Founder){row, 1 - candidate->error / 2});
  }
  merger_found(merger, hierarchy, &founders, error);
  for (size_t i = 0; i < sparse_count(&candidates->all); i++) {
    const BodyCandidate *candidate = sparse_record(&candidates->all, i);
    if (candidate->outcome != BECOMES_NOTHING && body_count(candidate) == 1)
      merger->ids[candidate->root] = candidate->sums[SUM_BODY_IDS];
  }
}

// The smaller the error, the longer it takes to matter.
static uint32_t time_of_test(const BodyCandidates *candidates, const BodyCandidate *candidate) {
  const uint64_t *sums = candidate->sums;
  double share = (double)sums[SUM_JOINERS] / (double)(sums[SUM_JOINERS] + sums[SUM_MEMBERS]);
  double horizons = lesser_of(greater_of(0.5 / (candidate->error * share + 1e-9), 1), MAX_HORIZONS);
  if (body_count(candidate) == 0 && map_hash(candidate->label) % SAMPLED_ONE_IN == 1) horizons = 1;
  return (uint32_t)lesser_of(
      candidates->merger.bodies->world->step + horizons * candidates->observation.horizon, NEVER_TESTED - 1);
}

static void prepare_joiner(BodyCandidates *candidates, Joiner *joiner) {
  Agents *agents = &candidates->merger.bodies->world->agents;
  Row row = joiner->member.row;
  const BodyCandidate *candidate = candidate_at(candidates, merger_root(&candidates->merger, row));
  joiner->status.pinned = candidate->outcome != BECOMES_MOVING;
  body_columns(agents)->earlier[row] = agents->position[row];
  agents->changed[row] = true;
  if (candidate->outcome == BECOMES_PINNED) return;
  joiner->test_at = time_of_test(candidates, candidate);
  RestLoad *rest = &body_columns(agents)->rest_load[row];
  *rest = (RestLoad){.push = {rest->push[0], rest->push[1], rest->push[2]}, .allowance = rest->allowance};
  body_columns(agents)->yield_state[row] = candidate->outcome == BECOMES_MOVING ? YIELD_REBASES_PUSH : 0;
}

static void subsume(BodyCandidates *candidates, Hierarchy *hierarchy, Error *error) {
  Merger *merger = &candidates->merger;
  World *world = merger->bodies->world;
  name(candidates, hierarchy, error);
  bool *replaced = merger_adopt(merger, hierarchy);
  const Pairs *ties = springs_find_ties(world);
  Joiners joiners = merger_enrol(merger);
  for (size_t i = 0; i < joiners.count; i++)
    if (joiners.items[i].member.body == ROW_NONE) prepare_joiner(candidates, &joiners.items[i]);
  fitting_replace(merger->bodies, replaced, &joiners);
  free(replaced);
  bodies_update_in_place(merger->bodies);
  yielding_note_unions(world, ties);
}

Formed forming_carry_out(Bodies *bodies, Hierarchy *hierarchy, const Rigidity *rigidity,
                         Observation observation, uint64_t fewest_joiners, Error *error) {
  Comm *comm = bodies->world->comm;
  uint64_t links = comm_total(comm, rigidity->links.first.count);
  if (links == 0 || 2 * links < fewest_joiners) return (Formed){0};
  BodyCandidates candidates = {
      merger_of_bodies(bodies, &rigidity->links), SPARSE_EXCHANGE_OF(BodyCandidate), {0}, observation};
  Merger *merger = &candidates.merger;
  tally(&candidates, rigidity);
  share_sums(&candidates, comm);
  for (size_t i = 0; i < sparse_count(&candidates.all); i++)
    judge(&candidates, sparse_record(&candidates.all, i));
  enum { LINKED, JOINERS, ACCEPTED };
  uint64_t counts[] = {[LINKED] = merger->agents.count, [JOINERS] = 0, [ACCEPTED] = 0};
  for (size_t i = 0; i < merger->agents.count; i++) {
    BodyMember member = merger->agents.items[i];
    if (candidate_at(&candidates, merger_root(merger, member.row))->outcome == BECOMES_NOTHING) continue;
    counts[ACCEPTED]++;
    counts[JOINERS] += member.body == ROW_NONE;
  }
  comm_sum(comm, counts, LENGTH(counts));
  bool any = counts[ACCEPTED] > 0 && counts[JOINERS] >= fewest_joiners;
  if (any) subsume(&candidates, hierarchy, error);
  sparse_free(&candidates.all);
  map_free(&candidates.index_of);
  merger_free(merger);
  return (Formed){counts[LINKED], any ? counts[JOINERS] : 0, any};
}
