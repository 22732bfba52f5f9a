// Computes or extrapolates each agent's values of the shared terms.
#include "abstraction/groups/estimates.h"

#include "abstraction/groups/estimates_kernel.h"
#include "features/crowds/columns.h"

#include <float.h>
#include <string.h>

// As shares of the tolerance. An error grows as the square of the period, so one under the first allows twice
// the period, and one over the second needs half. After one over the third, the period starts again from 1.
static const double lengthening_drift = 0.125, shortening_drift = 0.5, gross_drift = 4;
// An input has jumped if its rate of change has altered this many times more than most agents' does.
static const double jump_ratio = 4;

// One process, in one step.
typedef struct {
  Estimates *estimates;
  World *world;
  const ProcessTerms *shared;
  const TermRoutines *routines;
  EstimateColumns *columns;
  EstimateClock clock;
  TermScales *scales;
  TermsTally *tally;
  size_t sources; // the groups + 1
  uint8_t *due;
} Pass;

// NULL unless the input is a number that lies in a column of its own.
static const double *column_of(const World *world, const Node *input) {
  bool is = input->op == OP_LOAD && input->index >= FIRST_VARIABLE &&
            world->model->fields.items[input->index].kind == VALUE_NUMBER;
  return is ? world->agents.variable[input->index] : NULL;
}

static TermRoutines compile(Machine *machine, const ProcessTerms *shared) {
  const SharingSettings *settings = sharing_settings(machine->world->model);
  NodeList all = {0}, inputs = {0};
  for (size_t i = 0; i < shared->count; i++) LIST_PUSH(all, settings->terms[shared->first + i].node);
  for (size_t i = 0; i < shared->input_count; i++) {
    const Node *input = settings->inputs[shared->first_input + i].node;
    if (!column_of(machine->world, input)) LIST_PUSH(inputs, input);
  }
  LIST_PUSH(all, shared->is_resolved);
  TermRoutines routines = {inputs.count > 0 ? routine_compile_stores(&machine->library, &inputs) : NULL,
                           routine_compile_stores(&machine->library, &all)};
  free((void *)all.items);
  free((void *)inputs.items);
  return routines;
}

void estimates_init(Estimates *estimates, Machine *machine, SharingCost *cost) {
  machine->estimates = group_columns(&machine->world->agents)->estimates.value;
  const Model *model = machine->world->model;
  estimates->machine = machine;
  estimates->cost = cost;
  estimates->stores =
      memory_allocate(sharing_settings(model)->term_count + sharing_settings(model)->input_count + 1,
                      sizeof *estimates->stores);
  for (size_t i = 0; i < model->processes.count; i++)
    if (shared_process(model, i)->shared.count > 0)
      estimates->routines[i] = compile(machine, &shared_process(model, i)->shared);
}

void estimates_free(Estimates *estimates) {
  free(estimates->stores);
  free(estimates->survey.sample.items);
  free(estimates->due.items);
  free(estimates->surprises.items);
  free(estimates->has_jumped.items);
}

static void run(const Pass *pass, const Routine *routine, const Row *rows, size_t count) {
  Machine *machine = pass->estimates->machine;
  Frame frame;
  machine->stores = pass->estimates->stores;
  machine_begin_block(machine, rows, count, &frame);
  machine_run(machine, routine, &frame);
  machine->stores = NULL;
}

static const double *inputs_of_block(const Pass *pass, size_t input, Row first, size_t *stored) {
  const double *column = column_of(pass->world, sharing_settings(pass->world->model)->inputs[input].node);
  return column ? column + first : pass->estimates->stores[(*stored)++];
}

// `sampled` is the first of the survey's sample that is not in an earlier block.
static void survey_input(const Pass *pass, size_t input, const double *now, Row first, Row end,
                         size_t sampled) {
  TermSurvey *survey = &pass->estimates->survey;
  for (; sampled < survey->sample.count && survey->sample.items[sampled] < end; sampled++) {
    Row row = survey->sample.items[sampled];
    term_survey_add_acceleration(
        survey, input - pass->shared->first_input,
        fabs(now[row - first] - pass->columns->input[input][row] - pass->columns->input_change[input][row]));
  }
}

static void age_block(const Pass *pass, Row first, size_t count) {
  const uint8_t *restrict knows = pass->clock.knows + first, *restrict period = pass->clock.period + first;
  uint8_t *restrict age = pass->clock.age + first, *restrict due = pass->due + first;
  for (size_t i = 0; i < count; i++) {
    age[i] = (uint8_t)(age[i] + (knows[i] != KNOWS_NOTHING));
    due[i] = (uint8_t)((age[i] >= period[i]) * DUE_IN_TURN | (knows[i] == KNOWS_NOTHING) * DUE_JUMPED);
  }
}

// Carries the estimates on by a step, and marks the agents whose inputs have jumped. Agents of other types
// know nothing, and have only zeros for the inputs that no neighbour reads. Returns whether any has jumped so
// as to concern its neighbours.
static bool advance_block(const Pass *pass, Row first, size_t count, size_t sampled) {
  const ProcessTerms *shared = pass->shared;
  Row rows[BLOCK];
  uint8_t watched[BLOCK], everyone[BLOCK];
  bool is_shock = false;
  memset(everyone, true, sizeof everyone);
  for (Row i = 0; i < count; i++) {
    rows[i] = first + i;
    watched[i] = types_hold(shared->types, pass->world->agents.type[first + i]);
  }
  age_block(pass, first, count);
  if (pass->routines->inputs) run(pass, pass->routines->inputs, rows, count);
  for (size_t i = shared->first_input, stored = 0; i < shared->first_input + shared->input_count; i++) {
    const double *now = inputs_of_block(pass, i, first, &stored);
    survey_input(pass, i, now, first, first + (Row)count, sampled);
    WatchedInput input = {now, pass->columns->input[i] + first, pass->columns->input_change[i] + first,
                          jump_ratio * pass->scales->acceleration[i],
                          sharing_settings(pass->world->model)->tolerance};
    bool is_of_neighbours = sharing_settings(pass->world->model)->inputs[i].is_of_neighbours;
    if (is_of_neighbours)
      is_shock |= KERNEL_CALL(estimates_find_shock, &input, pass->scales->spread[i], count);
    KERNEL_CALL(estimates_watch, &input, is_of_neighbours ? everyone : watched, pass->due + first, count);
  }
  for (size_t i = shared->first; i < shared->first + shared->count; i++)
    if (pass->columns->trend[i])
      KERNEL_CALL(estimates_extrapolate, pass->columns->trend[i] + first, pass->columns->value[i] + first,
                  count);
  return is_shock;
}

static bool advance(const Pass *pass) {
  bool is_shock = false;
  const RowList *sample = &pass->estimates->survey.sample;
  size_t sampled = 0;
  for (Row first = 0, owned = pass->world->agents.table.owned; first < owned; first += BLOCK) {
    while (sampled < sample->count && sample->items[sampled] < first) sampled++;
    is_shock |= advance_block(pass, first, owned - first < BLOCK ? owned - first : BLOCK, sampled);
  }
  return is_shock;
}

// A leader may be out of reach of what befalls a follower's neighbours, so after a shock anywhere, all
// compute.
static void heed_shocks(const Pass *pass, TermsAccount *account, bool is_shock) {
  const World *world = pass->world;
  is_shock = comm_any(world->comm, is_shock) || account->population != world->population;
  account->population = world->population;
  for (Row row = 0; is_shock && row < world->agents.table.owned; row++)
    pass->due[row] |= DUE_JUMPED | DUE_NEIGHBOUR_JUMPED;
}

// A term that keeps its sign may span many magnitudes, so there an error also matters against the value.
static void measure_drift(const Pass *pass, size_t term, const double *truths, const Row *rows, size_t count,
                          double *restrict drifts) {
  const double *values = pass->columns->value[term];
  double scale = pass->scales->scale[term];
  bool has_both_signs = pass->scales->least[term] < 0 && pass->scales->greatest[term] > 0;
  for (size_t i = 0; i < count; i++) {
    double error = fabs(truths[i] - values[rows[i]]),
           size = greater_of(fabs(truths[i]), fabs(values[rows[i]]));
    double drift = error == 0 ? 0 : error / (has_both_signs ? scale : lesser_of(size, scale));
    drifts[i] = drift <= drifts[i] ? drifts[i] : isnan(drift) ? INFINITY : drift;
  }
}

static void note_values(const Pass *pass, size_t term, const double *truths, const Row *rows, size_t count) {
  double *values = pass->columns->value[term], *trends = pass->columns->trend[term];
  for (size_t i = 0; i < count; i++) {
    Row row = rows[i];
    if (trends) {
      double trend =
          pass->due[row] & DUE_JUMPED ? 0 : trends[row] + (truths[i] - values[row]) / pass->clock.age[row];
      trends[row] = isfinite(trend) ? trend : 0;
    }
    // Processors disagree on the sign of a NaN.
    values[row] = isnan(truths[i]) ? NAN : truths[i];
  }
}

static uint8_t next_period(uint8_t period, uint8_t age, double share) {
  if (share > gross_drift) return 1;
  if (share > shortening_drift) return age > 1 ? age / 2 : 1;
  if (share > lengthening_drift || age < period) return period;
  return period < LONGEST_TEST_PERIOD / 2 ? (uint8_t)(2 * period) : LONGEST_TEST_PERIOD;
}

// Only a follower whose estimate was used counts as evidence.
static void note_evidence(const Pass *pass, Row row, double drift, double share) {
  SharingCost *cost = pass->estimates->cost;
  uint8_t due = pass->due[row];
  if (!(pass->world->agents.role[row] & ROLE_FOLLOWS) || pass->clock.period[row] < 2) return;
  if (due != DUE_IN_TURN) {
    if (due)
      cost->tally.causes[due & DUE_NEIGHBOUR_JUMPED ? CAUSE_SHOCK
                         : due & DUE_JUMPED         ? CAUSE_BRANCH
                         : due & DUE_LEADER_JUMPED  ? CAUSE_LEADER
                                                    : CAUSE_RANGE]++;
    return;
  }
  pass->tally->tests++;
  cost->tally.causes[CAUSE_DRIFT] += share > 1;
  // A gross failure is a sign of others that came and went between two tests, so it counts as many.
  if (share > 1) pass->tally->failures += (uint64_t)lesser_of(share * share, 1e6);
  cost->drift = greater_of(lesser_of(drift, 1), cost->drift);
}

static void reset_clock(const Pass *pass, Row row, double drift, bool is_resolved) {
  EstimateClock clock = pass->clock;
  double share = drift == 0 ? 0 : drift / sharing_settings(pass->world->model)->tolerance;
  // One who has missed its leader's last correction gets a wrong trend, which the next step mends.
  bool was_told = pass->world->agents.role[row] & ROLE_FOLLOWS && !(pass->due[row] & DUE_LEADER_JUMPED);
  bool has_trends = !(pass->due[row] & DUE_JUMPED) && (was_told || clock.age[row] == 1);
  bool is_test = has_trends && clock.knows[row] == KNOWS_TRENDS && is_resolved;
  note_evidence(pass, row, drift, share);
  pass->tally->steady += is_test && share <= lengthening_drift;
  clock.period[row] = is_test ? next_period(clock.period[row], clock.age[row], share) : 1;
  clock.knows[row] = has_trends ? KNOWS_TRENDS : KNOWS_VALUES;
  clock.age[row] = 0;
}

// Puts what `all` has stored in place of the estimates, which it tests.
static void record(const Pass *pass, const Row *rows, size_t count) {
  const ProcessTerms *shared = pass->shared;
  double(*stores)[BLOCK] = pass->estimates->stores, drifts[BLOCK] = {0};
  for (size_t term = shared->first; term < shared->first + shared->count; term++, stores++) {
    measure_drift(pass, term, *stores, rows, count, drifts);
    note_values(pass, term, *stores, rows, count);
  }
  for (size_t i = 0; i < count; i++) reset_clock(pass, rows[i], drifts[i], (*stores)[i] != 0);
}

static void compute(const Pass *pass, const Row *rows, size_t count) {
  Machine *machine = pass->estimates->machine;
  machine->pairs_visited = 0;
  run(pass, pass->routines->all, rows, count);
  pass->tally->computed += count;
  pass->tally->pairs += machine->pairs_visited;
}

// What the leaders did not foresee of the values that `all` has stored. It tells followers nothing if the
// leader has jumped, or was itself estimating a step ago.
static void note_surprises(const Pass *pass, const Row *rows, size_t count) {
  const ProcessTerms *shared = pass->shared;
  const Row *slots = group_columns(&pass->world->agents)->slot;
  uint8_t *has_jumped = pass->estimates->has_jumped.items;
  for (size_t k = 0, term = shared->first; k < shared->count; k++, term++) {
    const double *truths = pass->estimates->stores[k];
    double *surprises = pass->estimates->surprises.items + k * pass->sources,
           limit = pass->columns->trend[term]
                       ? DBL_MAX
                       : sharing_settings(pass->world->model)->tolerance * pass->scales->scale[term];
    for (size_t i = 0; i < count; i++) {
      Row source = slots[rows[i]] + 1;
      surprises[source] = truths[i] - pass->columns->value[term][rows[i]];
      has_jumped[source] |= !(fabs(surprises[source]) <= limit) || pass->due[rows[i]] & DUE_JUMPED ||
                            pass->clock.knows[rows[i]] != KNOWS_TRENDS || pass->clock.age[rows[i]] > 1;
      if (truths[i] < pass->scales->least[term]) pass->scales->least[term] = truths[i] + 0;
      if (truths[i] > pass->scales->greatest[term]) pass->scales->greatest[term] = truths[i] + 0;
    }
  }
}

static void share_ranges(const Pass *pass) {
  double ends[2 * MAX_TERMS];
  double *least = pass->scales->least + pass->shared->first,
         *greatest = pass->scales->greatest + pass->shared->first;
  for (size_t k = 0; k < pass->shared->count; k++) {
    ends[2 * k] = -least[k];
    ends[2 * k + 1] = greatest[k];
  }
  comm_max(pass->world->comm, ends, 2 * pass->shared->count);
  for (size_t k = 0; k < pass->shared->count; k++) {
    least[k] = -ends[2 * k];
    greatest[k] = ends[2 * k + 1];
  }
}

static bool is_in_sharing_group(const Pass *pass, Row row) {
  return pass->world->agents.role[row] % ROLE_FOLLOWS >= pass->shared->level &&
         types_hold(pass->shared->types, pass->world->agents.type[row]);
}

static void tell_followers(const Pass *pass) {
  Groups *groups = groups_of(pass->world);
  uint8_t *has_jumped = pass->estimates->has_jumped.items;
  for (size_t k = 0; k < pass->shared->count; k++) {
    double *surprises = pass->estimates->surprises.items + k * pass->sources;
    for (size_t source = 1; source <= groups->table.owned; source++)
      if (has_jumped[source]) surprises[source] = 0;
    halo_forward(&groups->halo, surprises + 1, sizeof *surprises, pass->world->comm);
  }
  halo_forward(&groups->halo, has_jumped + 1, sizeof *has_jumped, pass->world->comm);
}

static void ask_leaders(const Pass *pass) {
  Estimates *estimates = pass->estimates;
  const Groups *groups = groups_of(pass->world);
  LIST_RESIZE(estimates->surprises, pass->shared->count * pass->sources);
  LIST_RESIZE(estimates->has_jumped, pass->sources);
  memset(estimates->surprises.items, 0, estimates->surprises.count * sizeof(double));
  memset(estimates->has_jumped.items, 0, pass->sources);
  Row rows[BLOCK] = {0};
  for (Row group = 0; group < groups->table.owned;) {
    size_t count = 0;
    for (; count < BLOCK && group < groups->table.owned; group++) {
      rows[count] = groups->leader_rows.items[group];
      count += groups->leader[group] && is_in_sharing_group(pass, rows[count]);
    }
    if (count == 0) break;
    compute(pass, rows, count);
    note_surprises(pass, rows, count);
    record(pass, rows, count);
  }
  share_ranges(pass);
  tell_followers(pass);
}

// Corrects the followers' estimates, and adds to `rows` the agents that must compute. Returns their count.
static size_t correct_block(const Pass *pass, Row first, size_t count, Row *rows) {
  const ProcessTerms *shared = pass->shared;
  const Agents *agents = &pass->world->agents;
  const uint8_t *restrict roles = agents->role + first, *restrict types = agents->type + first,
                          *restrict has_jumped = pass->estimates->has_jumped.items;
  const Row *restrict slots = group_columns(agents)->slot + first;
  uint8_t *restrict due = pass->due + first;
  uint32_t sources[BLOCK];
  const unsigned level = shared->level;
  const TypeSet sharers = shared->types;
  size_t listed = 0, held = 0;
  for (size_t i = 0; i < count; i++) sources[i] = roles[i] >= (ROLE_FOLLOWS | level) ? slots[i] + 1 : 0;
  for (size_t k = 0, term = shared->first; k < shared->count; k++, term++)
    KERNEL_CALL(estimates_correct, pass->estimates->surprises.items + k * pass->sources, sources,
                pass->scales->least[term], pass->scales->greatest[term], pass->columns->value[term] + first,
                pass->columns->trend[term] ? pass->columns->trend[term] + first : NULL, due, count);
  for (size_t i = 0; i < count; i++) {
    bool is_sharer = types_hold(sharers, types[i]), is_alone = roles[i] % ROLE_FOLLOWS < level;
    due[i] |= (uint8_t)(has_jumped[sources[i]] * DUE_LEADER_JUMPED);
    rows[listed] = first + (Row)i;
    listed += is_sharer & (is_alone | ((sources[i] != 0) & (due[i] != 0)));
    held += is_sharer;
  }
  pass->tally->agents += held;
  return listed;
}

static void correct(const Pass *pass) {
  Row rows[2 * BLOCK], owned = pass->world->agents.table.owned;
  size_t listed = 0;
  for (Row first = 0; first < owned || listed > 0; first += BLOCK) {
    if (first < owned)
      listed += correct_block(pass, first, owned - first < BLOCK ? owned - first : BLOCK, rows + listed);
    if (listed == 0 || (listed < BLOCK && first + BLOCK < owned)) continue;
    size_t count = listed < BLOCK ? listed : BLOCK;
    compute(pass, rows, count);
    record(pass, rows, count);
    listed -= count;
    memmove(rows, rows + count, listed * sizeof *rows);
  }
}

static void estimate(Pass *pass, TermsAccount *account) {
  Estimates *estimates = pass->estimates;
  World *world = pass->world;
  bool surveys = sharing_cost_surveys(account, world->step);
  LIST_RESIZE(estimates->due, world->agents.table.owned);
  pass->due = estimates->due.items;
  if (sharing_cost_begins_trial(account, world->step)) {
    memset(pass->clock.knows, KNOWS_NOTHING, world->agents.table.owned);
    memset(pass->clock.period, 0, world->agents.table.owned);
  }
  estimates->survey.sample.count = 0;
  if (surveys) term_survey_begin(&estimates->survey, world, pass->shared, account->agents);
  bool is_shock = advance(pass);
  if (pass->shared->perceives) heed_shocks(pass, account, is_shock);
  ask_leaders(pass);
  correct(pass);
  if (surveys) account->are_alike = term_survey_finish(&estimates->survey, world, pass->shared, pass->scales);
}

// The macroscopic level: those who walk as one perceive as one.
static void take_leaders_percepts(const Pass *pass) {
  const ProcessTerms *shared = pass->shared;
  Agents *agents = &pass->world->agents;
  Groups *groups = groups_of(pass->world);
  unsigned taking_role = (unsigned)fmax(walker_columns(agents)->carried_role, ROLE_FOLLOWS | shared->level);
  for (Row row = 0; row < agents->table.owned;) {
    Row rows[BLOCK];
    size_t count = 0;
    for (; count < BLOCK && row < agents->table.owned; row++) {
      bool is_sharer = types_hold(shared->types, agents->type[row]);
      rows[count] = row;
      count += is_sharer && agents->role[row] < taking_role;
      pass->tally->agents += is_sharer;
    }
    compute(pass, rows, count);
    for (size_t k = 0; k < shared->count; k++)
      for (size_t i = 0; i < count; i++)
        pass->columns->value[shared->first + k][rows[i]] = pass->estimates->stores[k][i];
  }
  LIST_RESIZE(pass->estimates->surprises, pass->sources);
  double *percepts = pass->estimates->surprises.items;
  for (size_t term = shared->first; term < shared->first + shared->count; term++) {
    double *values = pass->columns->value[term];
    for (Row group = 0; group < groups->table.owned; group++)
      percepts[group] = groups->leader[group] ? values[groups->leader_rows.items[group]] : 0;
    halo_forward(&groups->halo, percepts, sizeof *percepts, pass->world->comm);
    for (Row row = 0; row < agents->table.owned; row++)
      if (agents->role[row] >= taking_role) values[row] = percepts[group_columns(agents)->slot[row]];
  }
}

void estimates_begin(Estimates *estimates, size_t process) {
  World *world = estimates->machine->world;
  SharingCost *cost = estimates->cost;
  TermsAccount *account = &cost->state.accounts[process];
  Pass pass = {.estimates = estimates,
               .world = world,
               .shared = &shared_process(world->model, process)->shared,
               .routines = &estimates->routines[process],
               .columns = &group_columns(&world->agents)->estimates,
               .clock = group_columns(&world->agents)->estimates.clock[process],
               .scales = &cost->state.scales,
               .tally = &cost->tally.processes[process],
               .sources = (size_t)groups_of(world)->table.count + 1};
  if (pass.shared->follows_leader)
    take_leaders_percepts(&pass);
  else if (account->phase != TERMS_RESTING)
    estimate(&pass, account);
  else
    return;
  estimates->machine->recalled = cost->tally.recalled;
}

void estimates_end(Estimates *estimates) {
  estimates->machine->recalled = NULL;
}
