// Takes each cell through an update in one explicit step of third order, if that is accurate. The other cells
// take steps of their own lengths by RODAS, the Rosenbrock method of fourth order in Hairer and Wanner's
// "Solving Ordinary Differential Equations II". A cell is a lane in every loop.
#include "features/substances/invariants.h"
#include "features/substances/kinetics.h"

#include <float.h>
#include <string.h>

enum { WIDTH = KINETICS_LANES, STAGES = 6 };

typedef double CellLanes[WIDTH];

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a declared name
#define FOR_LANES(lane) for (size_t lane = 0; lane < WIDTH; lane++)

static const double rodas_gamma = 0.25;
static const double rodas_time[STAGES] = {0, 0.386, 0.21, 0.63, 1, 1};
static const double rodas_by_time[STAGES] = {0.25, -0.1043, 0.1035, -0.0362, 0, 0};
// The last stage is added to its own point, and is also the estimate of the error.
static const double rodas_point[STAGES][STAGES] = {
    {0},
    {1.544},
    {0.9466785280815826, 0.2557011698983284},
    {3.314825187068521, 2.896124015972201, 0.9986419139977817},
    {1.221224509226641, 6.019134481288629, 12.53708332932087, -0.6878860361058950},
    {1.221224509226641, 6.019134481288629, 12.53708332932087, -0.6878860361058950, 1}};
static const double rodas_coupling[STAGES][STAGES] = {
    {0},
    {-5.6688},
    {-2.430093356833875, -0.2063599157091915},
    {-0.1073529058151375, -9.594562251023355, -20.47028614809616},
    {7.496443313967647, -10.24680431464352, -33.99990352819905, 11.70890893206160},
    {8.083246795921522, -7.981132988064893, -31.52159432874371, 16.31930543123136, -6.058818238834054}};

// An error is judged against the concentration, or against these shares of others if they are larger: of its
// value as the update began, of its highest anywhere or, if there is none of it yet, of the scarcest species.
static const double share_of_start = 1e-3, share_of_highest = 1e-10;
static const double safety = 0.9, least_growth = 0.1, most_growth = 6;
// Of the time that has passed in the update. A step that short is at a jump in a rate, and is accepted.
static const double shortest_step = 16 * DBL_EPSILON;

// The cells that are taking implicit steps. Lanes from `count` on hold leftovers.
typedef struct {
  size_t count, cell[WIDTH];
  uint32_t steps[WIDTH];
  CellLanes elapsed, step, *values, *start;
} StiffCells;

typedef struct {
  const Kinetics *kinetics;
  const ReactionNetwork *network;
  size_t size;
  double negligible[MAX_SUBSTANCES];
  CellLanes *registers;
  CellLanes *start, *stages, *by_time, *next, *matrix; // by stage, if there are several, and then by species
  StiffCells stiff;
  size_t failed_lane;
} KineticsSolver;

static inline void calculate(RateOperation operation, CellLanes *registers, size_t count) {
  double *restrict out = registers[operation.out];
  const double *in[3] = {registers[operation.in[0]], registers[operation.in[1]], registers[operation.in[2]]};
  switch (operation.op) {
#define CALCULATE(name, formula)                                                                             \
  case OP_##name:                                                                                            \
    for (size_t lane = 0; lane < (op_vectorises(OP_##name) ? WIDTH : count); lane++) {                       \
      __attribute__((unused)) double a = in[0][lane], b = in[1][lane], c = in[2][lane];                      \
      out[lane] = formula;                                                                                   \
    }                                                                                                        \
    break;
    ARITHMETIC(CALCULATE)
  default: break;
  }
}

// Rates are never asked about a negative concentration. Those are the first registers.
static void evaluate(const KineticsSolver *solver, CellLanes *point, size_t operations, size_t lanes) {
  for (size_t i = 0; i < solver->size; i++) {
    double *restrict concentration = solver->registers[i];
    FOR_LANES (lane) concentration[lane] = greater_of(point[i][lane], 0);
  }
  for (size_t i = 0; i < operations; i++) calculate(solver->network->operations[i], solver->registers, lanes);
}

static inline const double *change_of(const KineticsSolver *solver, size_t species) {
  return solver->registers[solver->network->change[species]];
}

static inline double *factor_of(const KineticsSolver *solver, size_t factor) {
  return solver->registers[solver->size + 1 + factor];
}

static inline void add_scaled(double *restrict sum, double weight, const double *restrict term) {
  FOR_LANES (lane) sum[lane] += weight * term[lane];
}

static inline void subtract_product(double *restrict sum, const double *restrict a,
                                    const double *restrict b) {
  FOR_LANES (lane) sum[lane] -= a[lane] * b[lane];
}

// Raises `worst` to the error of one species over what is allowed. Anything that is not a number is too much.
static inline void weigh_error(const KineticsSolver *solver, size_t species, const double *error,
                               const double *start, double *restrict worst) {
  const double *next = solver->next[species];
  double tolerance = solver->network->tolerance, negligible = solver->negligible[species];
  FOR_LANES (lane) {
    double scale = greater_of(greater_of(next[lane], share_of_start * start[lane]), negligible),
           ratio = greater_of(fabs(error[lane]), -next[lane]) / (tolerance * scale);
    ratio = ((ratio <= DBL_MAX) & (fabs(next[lane]) <= DBL_MAX)) ? ratio : DBL_MAX;
    worst[lane] = greater_of(ratio, worst[lane]);
  }
}

static void evaluate_explicit(const KineticsSolver *solver, double share, CellLanes *changes) {
  double *time = solver->registers[solver->size];
  FOR_LANES (lane) time[lane] = solver->kinetics->from + share * solver->kinetics->span;
  evaluate(solver, solver->next, solver->network->change_operations, WIDTH);
  for (size_t i = 0; i < solver->size; i++) {
    const double *change = change_of(solver, i);
    double span = solver->kinetics->span, *restrict out = changes[i];
    FOR_LANES (lane) out[lane] = span * change[lane];
  }
}

static inline void copy_cells(double *out, const double *in, size_t left) {
  if (left >= WIDTH)
    memcpy(out, in, sizeof(CellLanes));
  else
    memcpy(out, in, left * sizeof *in);
}

// Returns whether anything can happen in the cells from `first` on.
static bool begin_explicit(const KineticsSolver *solver, size_t first) {
  const Kinetics *kinetics = solver->kinetics;
  for (size_t i = 0; i < solver->size; i++) {
    copy_cells(solver->start[i], kinetics->values[i] + first, kinetics->cells - first);
    memcpy(solver->next[i], solver->start[i], sizeof(CellLanes));
  }
  for (size_t i = 0; i < solver->network->factor_count; i++)
    FOR_LANES (lane) factor_of(solver, i)[lane] = kinetics->factors[i][first + lane];
  evaluate_explicit(solver, 0, solver->stages);
  uint64_t changes = solver->network->reads_time;
  for (size_t i = 0; i < solver->size; i++)
    FOR_LANES (lane) changes |= solver->stages[i][lane] != 0;
  return changes != 0;
}

// Shu and Osher's method, with Heun's for the error. A cell in which any stage is negative fails.
static void step_explicit(const KineticsSolver *solver, double *restrict worst) {
  size_t size = solver->size;
  CellLanes *k1 = solver->stages, *k2 = k1 + size, *k3 = k2 + size, lowest = {0}, error;
  for (size_t i = 0; i < size; i++) {
    double *restrict next = solver->next[i];
    FOR_LANES (lane) lowest[lane] = lesser_of(next[lane] += k1[i][lane], lowest[lane]);
  }
  evaluate_explicit(solver, 1, k2);
  for (size_t i = 0; i < size; i++) {
    const double *start = solver->start[i];
    double *restrict next = solver->next[i];
    FOR_LANES (lane)
      lowest[lane] = lesser_of(next[lane] = start[lane] + 0.25 * (k1[i][lane] + k2[i][lane]), lowest[lane]);
  }
  evaluate_explicit(solver, 0.5, k3);
  for (size_t i = 0; i < size; i++) {
    const double *start = solver->start[i];
    double *restrict next = solver->next[i];
    FOR_LANES (lane) {
      double mean = 0.5 * (k1[i][lane] + k2[i][lane]);
      error[lane] = 2.0 / 3 * (k3[i][lane] - mean);
      lowest[lane] = lesser_of(next[lane] = start[lane] + (mean + error[lane]), lowest[lane]);
    }
    weigh_error(solver, i, error, start, worst);
  }
  FOR_LANES (lane) worst[lane] = lowest[lane] < 0 ? DBL_MAX : worst[lane];
}

// A derivative that is infinite, as that of a root at 0, is left to the control of errors.
static inline void copy_finite(double *restrict out, double sign, const double *restrict in) {
  FOR_LANES (lane) out[lane] = fabs(in[lane]) <= DBL_MAX ? sign * in[lane] : 0;
}

static inline SubstanceSet below(SubstanceSet columns, size_t limit) {
  return columns & ((UINT64_C(1) << limit) - 1);
}

static inline SubstanceSet above(SubstanceSet columns, size_t limit) {
  return columns & ~UINT64_C(1) << limit;
}

// NOLINTBEGIN(bugprone-macro-parentheses): one argument is a declared name
#define FOR_COLUMNS(column, set)                                                                             \
  for (SubstanceSet left_##column = (set), column = 0;                                                       \
       left_##column && (column = (SubstanceSet)__builtin_ctzll(left_##column), true);                       \
       left_##column &= left_##column - 1)
// NOLINTEND(bugprone-macro-parentheses)

// Makes the LU factors of 1 / (gamma h) - J, with the diagonal inverted. Rows are never swapped, so a species
// that nothing can make stays exactly 0. A negative determinant means growth that the step would not follow.
static void factorise(const KineticsSolver *solver, double *restrict worst) {
  const ReactionNetwork *network = solver->network;
  size_t size = solver->size;
  CellLanes sign;
  FOR_LANES (lane) sign[lane] = 1;
  for (size_t row = 0; row < size; row++) {
    CellLanes *entries = solver->matrix + row * size;
    double *diagonal = entries[row];
    FOR_COLUMNS (column, network->pattern[row])
      copy_finite(entries[column], -1, solver->registers[network->jacobian[row * size + column]]);
    FOR_LANES (lane) diagonal[lane] += 1 / (rodas_gamma * solver->stiff.step[lane]);
    FOR_COLUMNS (pivot, below(network->pattern[row], row)) {
      CellLanes *pivot_row = solver->matrix + pivot * size;
      FOR_LANES (lane) entries[pivot][lane] *= pivot_row[pivot][lane];
      FOR_COLUMNS (column, above(network->pattern[pivot], pivot))
        subtract_product(entries[column], entries[pivot], pivot_row[column]);
    }
    FOR_LANES (lane) {
      sign[lane] = diagonal[lane] < 0 ? -sign[lane] : sign[lane];
      diagonal[lane] = 1 / diagonal[lane];
    }
  }
  FOR_LANES (lane) worst[lane] = sign[lane] < 0 ? DBL_MAX : 0;
}

static void back_substitute(const KineticsSolver *solver, CellLanes *vector) {
  const SubstanceSet *pattern = solver->network->pattern;
  size_t size = solver->size;
  for (size_t row = 0; row < size; row++)
    FOR_COLUMNS (column, below(pattern[row], row))
      subtract_product(vector[row], solver->matrix[row * size + column], vector[column]);
  for (size_t row = size; row-- > 0;) {
    FOR_COLUMNS (column, above(pattern[row], row))
      subtract_product(vector[row], solver->matrix[row * size + column], vector[column]);
    double *restrict entry = vector[row];
    FOR_LANES (lane) entry[lane] *= solver->matrix[row * size + row][lane];
  }
}

static void evaluate_stage(const KineticsSolver *solver, size_t stage) {
  const StiffCells *stiff = &solver->stiff;
  const ReactionNetwork *network = solver->network;
  size_t size = solver->size;
  for (size_t i = 0; i < size; i++) {
    memcpy(solver->next[i], stiff->values[i], sizeof(CellLanes));
    for (size_t k = 0; k < stage; k++)
      add_scaled(solver->next[i], rodas_point[stage][k], solver->stages[k * size + i]);
  }
  double from = solver->kinetics->from, *restrict time = solver->registers[size];
  FOR_LANES (lane) time[lane] = from + (stiff->elapsed[lane] + rodas_time[stage] * stiff->step[lane]);
  evaluate(solver, solver->next, stage == 0 ? network->operation_count : network->change_operations,
           stiff->count);
}

static void solve_stage(const KineticsSolver *solver, size_t stage, const double *per_step) {
  size_t size = solver->size;
  for (size_t i = 0; i < size; i++) {
    CellLanes earlier = {0};
    for (size_t k = 0; k < stage; k++)
      add_scaled(earlier, rodas_coupling[stage][k], solver->stages[k * size + i]);
    const double *change = change_of(solver, i), *by_time = solver->by_time[i];
    double *restrict out = solver->stages[stage * size + i];
    FOR_LANES (lane)
      out[lane] = change[lane] + earlier[lane] * per_step[lane] +
                  rodas_by_time[stage] * solver->stiff.step[lane] * by_time[lane];
  }
  back_substitute(solver, solver->stages + stage * size);
}

// Leaves the new values in `next`.
static void step_implicit(const KineticsSolver *solver, double *restrict worst) {
  const StiffCells *stiff = &solver->stiff;
  CellLanes per_step, *last = solver->stages + (STAGES - 1) * solver->size;
  FOR_LANES (lane) per_step[lane] = 1 / stiff->step[lane];
  evaluate_stage(solver, 0);
  for (size_t i = 0; i < solver->size; i++)
    copy_finite(solver->by_time[i], 1, solver->registers[solver->network->change_by_time[i]]);
  factorise(solver, worst);
  for (size_t stage = 0; stage < STAGES; stage++) {
    if (stage > 0) evaluate_stage(solver, stage);
    solve_stage(solver, stage, per_step);
  }
  for (size_t i = 0; i < solver->size; i++) {
    add_scaled(solver->next[i], 1, last[i]);
    weigh_error(solver, i, last[i], stiff->start[i], worst);
  }
}

static SubstanceSet held_in(const KineticsSolver *solver, size_t lane) {
  const ReactionNetwork *network = solver->network;
  SubstanceSet held = 0;
  for (size_t k = 0; k < network->factor_count; k++)
    for (size_t i = 0; factor_of(solver, k)[lane] == 0 && i < solver->size; i++)
      held |= (SubstanceSet)(network->factors[k] == RATE_INPUT_FREE + network->substances[i]) << i;
  return held;
}

// False if the new values are negative in a way that no other species can make up for.
static bool accept_step(const KineticsSolver *solver, size_t lane, bool is_last) {
  const StiffCells *stiff = &solver->stiff;
  double values[MAX_SUBSTANCES], start[MAX_SUBSTANCES];
  start[0] = 0; // a network has a species, which gcc cannot know
  bool is_negative = false;
  for (size_t i = 0; i < solver->size; i++) {
    start[i] = stiff->start[i][lane];
    is_negative |= (values[i] = solver->next[i][lane]) < 0;
  }
  if ((is_negative || is_last) &&
      !invariants_restore(solver->network, start, held_in(solver, lane), values) && is_negative)
    return false;
  for (size_t i = 0; i < solver->size; i++) stiff->values[i][lane] = values[i];
  return true;
}

// Accepts or rejects a lane's step, and chooses its next. Returns whether the cell has reached the end.
static bool control(KineticsSolver *solver, size_t lane, double error) {
  StiffCells *stiff = &solver->stiff;
  double span = solver->kinetics->span, step = stiff->step[lane], elapsed = stiff->elapsed[lane],
         shortest = shortest_step * (elapsed + (solver->network->reads_time ? solver->kinetics->from : 0));
  bool is_last = step >= span - elapsed, is_accurate = error <= 1 || (step <= shortest && error < DBL_MAX),
       is_accepted = is_accurate && accept_step(solver, lane, is_last);
  if (is_accepted && is_last) return true;
  if (is_accepted) stiff->elapsed[lane] = elapsed += step;
  double growth = is_accurate && !is_accepted ? 0.5 : safety / sqrt(sqrt(error));
  step *= greater_of(lesser_of(growth, most_growth), least_growth);
  if (is_accepted) step = greater_of(step, shortest);
  stiff->step[lane] = lesser_of(step, span - elapsed);
  if (!(elapsed < span)) return accept_step(solver, lane, true);
  if (++stiff->steps[lane] > MAX_KINETICS_STEPS || !(step >= DBL_MIN)) solver->failed_lane = lane;
  return false;
}

// Gives a cell its result, and its lane to the last.
static void retire(KineticsSolver *solver, size_t lane) {
  StiffCells *stiff = &solver->stiff;
  size_t last = --stiff->count;
  for (size_t i = 0; i < solver->size; i++) {
    solver->kinetics->values[i][stiff->cell[lane]] = stiff->values[i][lane];
    stiff->values[i][lane] = stiff->values[i][last];
    stiff->start[i][lane] = stiff->start[i][last];
  }
  stiff->cell[lane] = stiff->cell[last];
  stiff->steps[lane] = stiff->steps[last];
  stiff->elapsed[lane] = stiff->elapsed[last];
  stiff->step[lane] = stiff->step[last];
}

// Takes steps until no more than `most` cells are left, or one has failed.
static bool drain(KineticsSolver *solver, size_t most) {
  StiffCells *stiff = &solver->stiff;
  while (stiff->count > most) {
    for (size_t i = 0; i < solver->network->factor_count; i++)
      for (size_t lane = 0; lane < stiff->count; lane++)
        factor_of(solver, i)[lane] = solver->kinetics->factors[i][stiff->cell[lane]];
    CellLanes worst;
    step_implicit(solver, worst);
    for (size_t lane = stiff->count; lane-- > 0;) {
      if (control(solver, lane, worst[lane])) retire(solver, lane);
      if (solver->failed_lane < WIDTH) return false;
    }
  }
  return true;
}

static void enlist(KineticsSolver *solver, size_t cell) {
  StiffCells *stiff = &solver->stiff;
  size_t lane = stiff->count++;
  stiff->cell[lane] = cell;
  stiff->steps[lane] = 0;
  stiff->elapsed[lane] = 0;
  stiff->step[lane] = solver->kinetics->span;
  for (size_t i = 0; i < solver->size; i++)
    stiff->values[i][lane] = stiff->start[i][lane] = solver->kinetics->values[i][cell];
}

static bool integrate_batch(KineticsSolver *solver, size_t first) {
  static const bool none[WIDTH];
  const bool *is_open = solver->kinetics->is_open + first;
  if (memcmp(is_open, none, sizeof none) == 0 || !begin_explicit(solver, first)) return true;
  CellLanes worst = {0};
  step_explicit(solver, worst);
  FOR_LANES (lane) worst[lane] = is_open[lane] ? worst[lane] : NAN;
  for (size_t i = 0; i < solver->size; i++) {
    double *restrict values = solver->start[i];
    const double *next = solver->next[i];
    FOR_LANES (lane) values[lane] = worst[lane] <= 1 ? next[lane] : values[lane];
    copy_cells(solver->kinetics->values[i] + first, values, solver->kinetics->cells - first);
  }
  FOR_LANES (lane) {
    if (!(worst[lane] > 1)) continue;
    if (!drain(solver, WIDTH - 1)) return false;
    enlist(solver, first + lane);
  }
  return true;
}

// If there is nothing at all yet, sources make the first concentrations, of a size that is not known.
static void set_negligible(KineticsSolver *solver) {
  const double *highest = solver->kinetics->highest, least = 1e-290, unknown = 1e-30;
  double scarcest = INFINITY;
  for (size_t i = 0; i < solver->size; i++)
    if (highest[i] > 0) scarcest = lesser_of(highest[i], scarcest);
  for (size_t i = 0; i < solver->size; i++)
    solver->negligible[i] = greater_of(highest[i] > 0       ? share_of_highest * highest[i]
                                       : isfinite(scarcest) ? share_of_highest * scarcest
                                                            : unknown,
                                       least);
}

// Release its registers with free().
static KineticsSolver create_solver(const Kinetics *kinetics) {
  const ReactionNetwork *network = kinetics->network;
  size_t size = network->size,
         bytes = (network->register_count + (STAGES + 5 + size) * size) * sizeof(CellLanes);
  KineticsSolver solver = {.kinetics = kinetics, .network = network, .size = size, .failed_lane = WIDTH};
  solver.registers = memset(memory_allocate_aligned(bytes, 64), 0, bytes);
  solver.start = solver.registers + network->register_count;
  solver.stages = solver.start + size;
  solver.by_time = solver.stages + STAGES * size;
  solver.next = solver.by_time + size;
  solver.stiff.values = solver.next + size;
  solver.stiff.start = solver.stiff.values + size;
  solver.matrix = solver.stiff.start + size;
  for (const RateSetting *setting = network->settings; setting < network->settings + network->setting_count;
       setting++)
    FOR_LANES (lane) solver.registers[setting->out][lane] = kinetics->levels[setting->node->serial];
  set_negligible(&solver);
  return solver;
}

bool KERNEL(kinetics_integrate)(const Kinetics *kinetics, double *rates, size_t reaction_count) {
  KineticsSolver solver = create_solver(kinetics);
  bool succeeds = true;
  for (size_t first = 0; succeeds && first < kinetics->cells; first += WIDTH)
    succeeds = integrate_batch(&solver, first);
  succeeds = succeeds && drain(&solver, 0);
  if (!succeeds) evaluate_stage(&solver, 0);
  for (size_t i = 0; !succeeds && i < reaction_count; i++)
    rates[i] = solver.network->rates[i] ? solver.registers[solver.network->rates[i]][solver.failed_lane] : 0;
  free(solver.registers);
  return succeeds;
}
