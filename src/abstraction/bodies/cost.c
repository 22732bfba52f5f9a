// Counts the adaptive schedule's work against the work that it saves.
#include "abstraction/bodies/cost.h"

#include "base/vector.h"

#include <string.h>

// What each of these costs in a step.
static const double step_upkeep = 1, body_upkeep = 2;
static const double free_upkeep = 0.04;  // a free agent where there are bodies, beyond its own work
static const double moving_upkeep = 0.2; // a member of a moving body
static const double wall_upkeep = 1;     // more, if that is near a wall
static const double tied_upkeep = 0.5;   // a member that is tied to an outsider
static const double driven_upkeep = 0.9; // one whose pushes are worked out
static const double search_upkeep = 0.7; // a search for a member's siblings
// What a look, a release or a search for a split costs: in any case, and for each agent that there is.
static const double event_cost = 60, scan_cost = 0.05;
// What each of these costs in such an event: an agent that is judged, or in a new pair list; one that is
// linked; one that joins; and a member at rest, or a moving one, whose body loses another.
static const double judging_cost = 1.5, relisting_cost = 1, linking_cost = 4, joining_cost = 10,
                    recount_cost = 0.3, refit_cost = 5;
// Looks that gain nothing may take this share of the work of a run. A small one counts as this large.
static const double idle_share = 0.01, least_population = 500;
// Pinned agents are looked for this often, however slowly the others relax.
enum { LONGEST_FIRST_WAIT = 64, MEMBERS_ONE_IN = 16, MAX_DOUBLINGS = 20 };

static const Layout account_layout[] = {LAYOUT("plain", COLUMN_F64, CostTotals, plain),
                                        LAYOUT("spared", COLUMN_F64, CostTotals, spared),
                                        LAYOUT("earned", COLUMN_F64, CostTotals, earned),
                                        LAYOUT("invested", COLUMN_F64, CostTotals, invested),
                                        LAYOUT("largest_drift", COLUMN_F64, CostTotals, largest_drift),
                                        LAYOUT("tests", COLUMN_U64, CostTotals, tests),
                                        LAYOUT("woken", COLUMN_U64, CostTotals, woken),
                                        LAYOUT("freed", COLUMN_U64, CostTotals, freed),
                                        LAYOUT("looked_at", COLUMN_U64, CostTotals, looked_at),
                                        LAYOUT("noted_at", COLUMN_U64, CostTotals, noted_at),
                                        LAYOUT("next_look", COLUMN_U64, CostTotals, next_look),
                                        LAYOUT("window", COLUMN_U64, CostTotals, window),
                                        LAYOUT("is_loaded", COLUMN_U64, CostTotals, is_loaded),
                                        LAYOUT("setbacks", COLUMN_U64, CostTotals, setbacks),
                                        {0}};

void cost_init(AdaptiveCost *cost) {
  *cost = (AdaptiveCost){0};
  table_init(&cost->table, "body_ledger");
  TABLE_ADD(&cost->table, "account", COLUMN_U64, 0, cost->stored);
  table_lay_out(&cost->table, account_layout);
}

void cost_start(AdaptiveCost *cost, Comm *comm) {
  uint64_t words[sizeof(CostTotals) / sizeof(uint64_t)] = {0};
  if (cost->table.owned > 0) memcpy(words, cost->stored, sizeof words);
  comm_sum(comm, words, LENGTH(words));
  memcpy(&cost->account, words, sizeof words);
  cost->table.owned = 0;
  table_append(&cost->table, comm->rank == 0);
  if (comm->rank == 0) cost->table.id[0] = 1;
}

void cost_store(AdaptiveCost *cost) {
  if (cost->table.owned > 0) *cost->stored = cost->account;
}

static double shortest_wait(const CostTotals *account) {
  return fmin((double)account->window, LONGEST_FIRST_WAIT);
}

void cost_plan_first_look(CostTotals *account) {
  account->next_look = account->looked_at + (uint64_t)shortest_wait(account);
}

static void earn(CostTotals *account, double work) {
  account->earned += work;
  account->spared += work;
}

void cost_book_step(CostTotals *account, WorkCounts census) {
  account->plain += (double)census.population;
  if (census.held == 0) return;
  earn(account, (double)census.held - free_upkeep * (double)(census.population - census.held) -
                    moving_upkeep * (double)census.moving - body_upkeep * (double)census.bodies -
                    tied_upkeep * (double)census.tied - search_upkeep * (double)census.searches -
                    driven_upkeep * (double)census.driven - wall_upkeep * (double)census.near_walls -
                    step_upkeep);
}

void cost_book_release(CostTotals *account, WorkCounts census, uint64_t resting, uint64_t moving) {
  earn(account, -(event_cost + scan_cost * (double)census.population +
                  relisting_cost * (double)(census.population - census.held + census.moving) +
                  recount_cost * (double)resting + refit_cost * (double)moving));
}

void cost_book_search(CostTotals *account, uint64_t population, uint64_t members) {
  if (members > 0)
    earn(account, -(event_cost + 4 * scan_cost * (double)population + linking_cost * (double)members));
}

// A few agents cost so little either way that they are left to form bodies.
bool cost_is_losing(const CostTotals *account) {
  return account->earned < -idle_share * least_population * (double)(account->next_look - account->looked_at);
}

// Each rule is run for members in a batch of its own, which costs as much as a few agents do.
uint64_t cost_fewest_members(uint64_t population, uint64_t rules) {
  enum { MEMBERS_PER_RULE = 4, NEGLIGIBLE_POPULATION = 64 };
  uint64_t by_share = population / MEMBERS_ONE_IN,
           by_rules = population > NEGLIGIBLE_POPULATION ? MEMBERS_PER_RULE * rules : 0;
  return by_share > by_rules ? by_share : by_rules;
}

// Agents that wait to join cost the more, the longer the wait; and looks cost the less. The two balance here.
static double best_wait(const CostTotals *account, double cost, double waited, uint64_t joiners) {
  double rate = (double)(joiners + account->freed + 1) / waited;
  return fmin(sqrt(2 * cost / rate), 2 * waited);
}

void cost_book_look(CostTotals *account, uint32_t step, LookCounts yield, bool began_tests) {
  double population = (double)yield.population, waited = fmax((double)(step - account->looked_at), 1);
  double cost = event_cost + scan_cost * population + judging_cost * (population - (double)yield.at_rest) +
                linking_cost * (double)yield.linked;
  double shortest = shortest_wait(account);
  double wait = fmin(best_wait(account, cost, waited, yield.joiners), step / 4.0);
  bool has_bodies = yield.held + yield.joiners > 0, has_paid = account->earned >= account->invested;
  bool is_setback = account->earned != 0 && !has_paid;
  account->setbacks = is_setback ? account->setbacks + 1 : has_paid ? 0 : account->setbacks;
  if (!has_bodies || is_setback) {
    double idle =
        fmax(cost, is_setback ? account->invested : 0) / (idle_share * fmax(population, least_population));
    wait = fmax(wait, fmin(idle, 2 * waited));
    if (account->setbacks > 0)
      wait = fmax(wait,
                  fmin(idle, shortest * (double)(1 << (account->setbacks < MAX_DOUBLINGS ? account->setbacks
                                                                                         : MAX_DOUBLINGS))));
  }
  if (began_tests) wait = (double)account->window;
  // A test is paid for by what the bodies have earned before it.
  account->earned = began_tests ? fmax(account->earned - account->invested, 0) : 0;
  account->invested = cost + joining_cost * (double)yield.joiners;
  account->spared -= account->invested;
  account->freed = 0;
  account->looked_at = step;
  account->next_look = step + (uint64_t)fmax(wait, shortest);
  // A look just before a window is over would find only the pinned.
  uint64_t window_end = account->noted_at + account->window;
  if (window_end > account->next_look && window_end - step <= 2 * (account->next_look - step))
    account->next_look = window_end;
}

Evidence cost_evidence(const CostTotals *account, double tolerance) {
  Evidence evidence = {
      .observer = "adhesion",
      .tolerance = tolerance,
      .work_spared = account->plain > 0 ? account->spared / account->plain : 0,
      .tests = account->tests,
      .largest_drift = account->largest_drift,
      .cause_count = WAKE_CAUSES,
      .causes = {[WOKEN_BY_CHANGE] = {"change", "a rule changed or removed them", 0},
                 [WOKEN_BY_NEIGHBOUR] = {"neighbour", "a neighbour left, or a bond was made", 0},
                 [WOKEN_BY_LOAD] = {"load", "the load of their contacts and bonds changed", 0},
                 [WOKEN_BY_PUSH] = {"push", "their pushes changed", 0},
                 [WOKEN_BY_DRIFT] = {"drift", "small loads added up across their body", 0},
                 [WOKEN_BY_WALL] = {"wall", "their body met a wall", 0},
                 [WOKEN_BY_TEST] = {"test", "their body was tested", 0},
                 [WOKEN_BY_COST] = {"cost", "bodies cost more than they saved", 0}}};
  for (int cause = 0; cause < WAKE_CAUSES; cause++) evidence.causes[cause].agents = account->woken[cause];
  return evidence;
}
