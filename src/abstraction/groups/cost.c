// Counts the sharing observer's work against the work that it saves.
#include "abstraction/groups/cost.h"

#include <string.h>

// In steps.
enum { REVIEW_EVERY = 16, SHORTEST_REST = 16, LONGEST_DOUBLED_REST = 1024 };
enum { STARTING_TESTS = 3, FEW_FAILURES = 16 };

// Failed attempts may cost this share of the run.
static const double attempts_share = 0.005;
static const double seeking_work = 150, copying_work = 2;
// What a follower spares by walking as its leader does.
static const double following_gain = 350;

static const Layout state_layout[] = {LAYOUT("signature", COLUMN_U64, SharingCostState, signature),
                                      LAYOUT("has_groups", COLUMN_U64, SharingCostState, has_groups),
                                      LAYOUT("radius", COLUMN_F64, SharingCostState, radius),
                                      LAYOUT("spared", COLUMN_F64, SharingCostState, spared),
                                      LAYOUT("plain", COLUMN_F64, SharingCostState, plain),
                                      LAYOUT("largest_drift", COLUMN_F64, SharingCostState, largest_drift),
                                      LAYOUT("tests", COLUMN_U64, SharingCostState, tests),
                                      LAYOUT("causes", COLUMN_U64, SharingCostState, causes),
                                      LAYOUT("accounts", COLUMN_U64, SharingCostState, accounts),
                                      LAYOUT("scales", COLUMN_F64, SharingCostState, scales),
                                      {0}};

void sharing_cost_init(SharingCost *cost) {
  table_init(&cost->table, "sharing");
  TABLE_ADD(&cost->table, "state", COLUMN_U64, 0, cost->stored);
  table_lay_out(&cost->table, state_layout);
}

void sharing_cost_store(SharingCost *cost) {
  if (cost->table.owned > 0) *cost->stored = cost->state;
}

static bool is_estimated(const ProcessTerms *shared) {
  return shared->count > 0 && !shared->follows_leader;
}

static void begin_phase(TermsAccount *account, TermsPhase phase, uint64_t ends) {
  account->phase = phase;
  account->review = ends;
  account->balance = 0;
  account->tests = account->failures = 0;
}

// At the start, and after an edit of the model has changed the terms.
static void open_accounts(SharingCostState *state, const World *world) {
  const Model *model = world->model;
  state->signature = sharing_settings(model)->signature | 1;
  term_scales_init(&state->scales);
  for (size_t i = 0; i < model->processes.count; i++) {
    const ProcessTerms *shared = &shared_process(model, i)->shared;
    state->accounts[i] = (TermsAccount){.work = shared->work};
    if (is_estimated(shared))
      begin_phase(&state->accounts[i], TERMS_ON_TRIAL, (uint64_t)world->step + TRIAL_STEPS);
  }
}

void sharing_cost_start(SharingCost *cost, const World *world) {
  uint64_t words[sizeof(SharingCostState) / sizeof(uint64_t)] = {0};
  if (cost->table.owned > 0) memcpy(words, cost->stored, sizeof words);
  comm_sum(world->comm, words, LENGTH(words));
  memcpy(&cost->state, words, sizeof words);
  if (cost->state.signature != (sharing_settings(world->model)->signature | 1))
    open_accounts(&cost->state, world);
  cost->table.owned = 0;
  table_append(&cost->table, world->comm->rank == 0);
  if (cost->table.owned > 0) cost->table.id[0] = 1;
  sharing_cost_store(cost);
}

static size_t count_in_phase(const SharingCostState *state, TermsPhase phase) {
  size_t count = 0;
  for (size_t i = 0; i < MAX_PROCESSES; i++) count += state->accounts[i].phase == phase;
  return count;
}

// Whether there would be groups though no terms were shared.
static bool keeps_groups(const World *world) {
  return sharing_settings(world->model)->walking_level != NEVER_SHARED;
}

// The shared processes bear it in equal parts.
static void book_group_work(SharingCostState *state, const World *world, double work) {
  size_t count = count_in_phase(state, TERMS_SHARED);
  state->spared -= work;
  for (size_t i = 0; !keeps_groups(world) && i < MAX_PROCESSES; i++)
    if (state->accounts[i].phase == TERMS_SHARED) state->accounts[i].balance -= work / (double)count;
}

static double work_of_computing(const ProcessTerms *shared, const TermsTally *tally) {
  return shared->work + shared->pair_work * (double)tally->pairs / fmax((double)tally->computed, 1);
}

static void book_terms(SharingCost *cost, const Model *model, size_t process) {
  const ProcessTerms *shared = &shared_process(model, process)->shared;
  const TermsTally *tally = &cost->tally.processes[process];
  TermsAccount *account = &cost->state.accounts[process];
  double computing = work_of_computing(shared, tally), plain = 0, agents = (double)tally->agents;
  for (size_t i = shared->first; i < shared->first + shared->count; i++)
    plain += computing * sharing_settings(model)->terms[i].share * (double)cost->tally.recalled[i];
  double spent = shared->follows_leader
                     ? (double)tally->computed * computing + agents * copying_work
                     : (double)tally->computed * (computing + shared->recording) + agents * shared->upkeep;
  account->tests += tally->tests;
  account->failures += tally->failures;
  account->computing = computing + shared->recording;
  cost->state.tests += tally->tests;
  account->agents = tally->agents;
  account->work = plain / fmax(agents, 1);
  account->balance += plain - spent;
  cost->state.spared += plain - spent;
}

static double work_of_step(const SharingCostState *state, const World *world) {
  double work = sharing_settings(world->model)->other_work;
  for (size_t i = 0; i < MAX_PROCESSES; i++) work += state->accounts[i].work;
  return work * (double)world->population;
}

// Each rest is twice the last, and long enough to make the loss before it small.
static void back_off(TermsAccount *account, const World *world, double step_work) {
  double repaying = -account->balance / (attempts_share * fmax(step_work, 1));
  account->rest = (uint64_t)fmax(fmin(2 * (double)account->rest, LONGEST_DOUBLED_REST),
                                 fmin(fmax(repaying, SHORTEST_REST), MAX_STEPS));
  begin_phase(account, TERMS_RESTING, world->step + account->rest);
}

// Whether it would pay if the steady agents were members, at half the longest period.
static bool is_promising(const SharingCost *cost, const World *world, size_t process) {
  const SharingSettings *sharing = sharing_settings(world->model);
  const ProcessTerms *shared = &shared_process(world->model, process)->shared;
  const TermsTally *tally = &cost->tally.processes[process];
  const TermsAccount *account = &cost->state.accounts[process];
  // Where all change together, a leader foresees what no trend does.
  double agents = (double)tally->agents, steady = account->are_alike ? agents : (double)tally->steady,
         computed = agents - steady * (1 - 1.0 / sharing->largest - 2.0 / LONGEST_TEST_PERIOD);
  return steady > 0 &&
         agents * account->work >
             computed * account->computing +
                 agents * (shared->upkeep + (keeps_groups(world) ? 0 : sharing_group_work(sharing)));
}

// A few failures are only the periods finding their lengths.
static bool fails_too_often(const TermsAccount *account, double tolerance) {
  return (double)account->failures > tolerance * (double)account->tests + FEW_FAILURES;
}

// Forming the groups, and the tests by which the periods grow, are paid for once.
static double starting_work(const TermsAccount *account) {
  return (double)account->agents * (GROUP_UPDATE_WORK + seeking_work + STARTING_TESTS * account->computing);
}

static void review(SharingCost *cost, const World *world, size_t process, double step_work) {
  TermsAccount *account = &cost->state.accounts[process];
  if (account->phase == TERMS_RESTING) {
    begin_phase(account, TERMS_ON_TRIAL, (uint64_t)world->step + TRIAL_STEPS);
  } else if (account->phase == TERMS_ON_TRIAL && is_promising(cost, world, process)) {
    begin_phase(account, TERMS_SHARED, (uint64_t)world->step + REVIEW_EVERY);
  } else if (account->phase == TERMS_SHARED && account->balance + starting_work(account) > 0) {
    // Half of a gain is kept against a lean spell, and the whole of a loss.
    if (account->balance > 0) {
      account->balance /= 2;
      account->rest /= 2;
    }
    account->review += REVIEW_EVERY;
    account->tests /= 2;
    account->failures /= 2;
  } else {
    back_off(account, world, step_work);
  }
}

static void add_up(SharingCost *cost, const World *world) {
  SharingCostState *state = &cost->state;
  SharingTally *tally = &cost->tally;
  comm_sum(world->comm, (uint64_t *)tally, sizeof *tally / sizeof(uint64_t));
  state->largest_drift = fmax(state->largest_drift, comm_largest(world->comm, cost->drift));
  state->spared += following_gain * (double)tally->followers;
  for (size_t i = 0; i < SHARING_CAUSES; i++) state->causes[i] += tally->causes[i];
  for (size_t i = 0; i < world->model->processes.count; i++)
    if (tally->processes[i].agents > 0) book_terms(cost, world->model, i);
  if (state->has_groups) book_group_work(state, world, GROUP_UPKEEP_WORK * (double)world->population);
}

bool sharing_cost_close_step(SharingCost *cost, const World *world) {
  const Model *model = world->model;
  SharingCostState *state = &cost->state;
  bool begins = false;
  if (state->has_groups || count_in_phase(state, TERMS_RESTING) < MAX_PROCESSES) add_up(cost, world);
  double step_work = work_of_step(state, world);
  state->plain += step_work;
  for (size_t i = 0; i < model->processes.count; i++) {
    TermsAccount *account = &state->accounts[i];
    if (fails_too_often(account, sharing_settings(model)->tolerance)) back_off(account, world, step_work);
    if (!is_estimated(&shared_process(model, i)->shared) || account->review != world->step) continue;
    bool was_on_trial = account->phase == TERMS_ON_TRIAL;
    review(cost, world, i, step_work);
    begins |= was_on_trial && account->phase == TERMS_SHARED;
  }
  state->has_groups = keeps_groups(world) || count_in_phase(state, TERMS_SHARED) > 0;
  cost->tally = (SharingTally){0};
  cost->drift = 0;
  return begins;
}

void sharing_cost_book_update(SharingCost *cost, const World *world, uint64_t ungrouped) {
  book_group_work(&cost->state, world,
                  GROUP_UPDATE_WORK * (double)world->population +
                      seeking_work * (double)comm_total(world->comm, ungrouped));
}

void sharing_cost_book_end(SharingCost *cost, const World *world, uint64_t members) {
  cost->state.causes[CAUSE_BACKED_OFF] += comm_total(world->comm, members);
}

Evidence sharing_cost_evidence(const SharingCost *cost, const Model *model) {
  const SharingCostState *state = &cost->state;
  Evidence evidence = {
      .observer = "sharing",
      .tolerance = sharing_settings(model)->tolerance,
      .work_spared = state->plain > 0 ? state->spared / state->plain : 0,
      .tests = state->tests,
      .largest_drift = state->largest_drift,
      .cause_count = SHARING_CAUSES,
      .causes = {
          [CAUSE_BRANCH] = {"branch", "a member took another branch, or an input jumped", 0},
          [CAUSE_DRIFT] = {"drift", "an estimate failed its test", 0},
          [CAUSE_RANGE] = {"range", "an estimate left the range of true values", 0},
          [CAUSE_LEADER] = {"leader", "the leader's values jumped", 0},
          [CAUSE_SHOCK] = {"shock", "what neighbours read jumped in some agent, or agents came or went", 0},
          [CAUSE_PARTED] = {"parted", "a member strayed, queued, chose another way or lost its leader", 0},
          [CAUSE_BACKED_OFF] = {"backed_off", "sharing did not pay, or too many estimates failed", 0}}};
  for (size_t i = 0; i < SHARING_CAUSES; i++) evidence.causes[i].agents = state->causes[i];
  return evidence;
}
