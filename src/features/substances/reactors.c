// Gives the integrator a network's concentrations, with the cells in which each reaction may take place.
#include "features/substances/reactors.h"

#include "features/substances/kinetics.h"
#include "lattice/region_shares.h"

#include <string.h>

typedef struct Reactor {
  const ReactionNetwork *network;
  size_t cells; // in the arrays of the concentrations
  bool *is_open;
  float **factors;
  uint32_t parts; // of the present update, or 0 if none is due
} Reactor;

// Collective. A reaction in a region that holds no open place would silently do nothing.
static void find_shares(const Reactor *reactor, const Lattice *lattice, const CutGrid *grid, int region,
                        const World *world, float *shares, Error *error) {
  region_shares_find(lattice, grid, world->model->regions.items[region].shape, shares);
  bool any = false;
  for (size_t i = 0; i < reactor->cells; i++) any |= shares[i] > 0;
  if (comm_any(world->comm, any)) return;
  const ChemicalReaction *reaction = substance_settings(world->model)->reactions;
  while (reaction->region != region) reaction++;
  error_at(error, reaction->origin,
           "no open cell lies in the region of '%.80s'; move or widen it, or narrow 'spacing'",
           reaction->equation);
}

static void find_free(const Reactor *reactor, const Concentration *concentration, float *is_free) {
  const FixedCells *fixed = &concentration->diffusion.fixed;
  for (size_t i = 0; i < reactor->cells; i++) is_free[i] = 1;
  for (size_t i = 0; i < fixed->count; i++) is_free[fixed->items[i].index] = 0;
}

// Collective.
static void start(Reactor *reactor, const Concentration *concentrations, const World *world, Error *error) {
  const ReactionNetwork *network = reactor->network;
  const Concentration *first = &concentrations[network->substances[0]];
  const Lattice *lattice = &first->diffusion.lattice;
  const CutGrid *grid = first->substance->through_walls ? NULL : first->diffusion.grid;
  reactor->cells = grid ? grid->count : lattice->size;
  reactor->is_open = NEW(bool, reactor->cells + KINETICS_LANES);
  for (size_t i = 0; grid && i < grid->own.count; i++) reactor->is_open[grid->own.items[i]] = true;
  if (!grid) BLOCK_EACH(lattice->own) reactor->is_open[lattice_index(lattice, x, y, z)] = true;
  reactor->factors = NEW(float *, network->factor_count);
  for (size_t i = 0; i < network->factor_count; i++) {
    float *factor = reactor->factors[i] = NEW(float, reactor->cells + KINETICS_LANES);
    if (network->factors[i] >= RATE_INPUT_REGION)
      find_shares(reactor, lattice, grid, network->factors[i] - RATE_INPUT_REGION, world, factor, error);
    else
      find_free(reactor, &concentrations[network->factors[i] - RATE_INPUT_FREE], factor);
  }
}

void reactors_init(Reactors *reactors, const Model *model, TableList *tables) {
  const SubstanceSettings *settings = substance_settings(model);
  reactors->items = NEW(Reactor, reactors->count = settings->network_count);
  for (size_t i = 0; i < reactors->count; i++) reactors->items[i].network = &settings->networks[i];
  splitting_init(&reactors->splitting, model, tables);
}

bool reactors_start(Reactors *reactors, const Concentration *concentrations, const World *world,
                    Error *error) {
  for (size_t i = 0; i < reactors->count; i++) start(&reactors->items[i], concentrations, world, error);
  splitting_start(&reactors->splitting, world);
  return comm_agree(world->comm, error);
}

void reactors_free(Reactors *reactors) {
  for (size_t i = 0; i < reactors->count; i++) {
    Reactor *reactor = &reactors->items[i];
    for (size_t k = 0; reactor->factors && k < reactor->network->factor_count; k++) free(reactor->factors[k]);
    free((void *)reactor->factors);
    free(reactor->is_open);
  }
  free(reactors->items);
  splitting_free(&reactors->splitting);
}

// Species share their grid and their times, so all that the flow carries have the same parts.
void reactors_divide_updates(Reactors *reactors, uint32_t *parts) {
  for (size_t k = 0; k < reactors->count; k++) {
    const ReactionNetwork *network = reactors->items[k].network;
    double by_flow = 0, wanted = 1;
    for (size_t i = 0; i < network->size; i++) {
      by_flow = greater_of(parts[network->substances[i]], by_flow);
      wanted = greater_of(reactors->splitting.needs[network->substances[i]].parts, wanted);
    }
    reactors->items[k].parts = by_flow > 0 ? (uint32_t)(by_flow * ceil(wanted / by_flow)) : 0;
    for (size_t i = 0; i < network->size; i++)
      if (parts[network->substances[i]] > 0) parts[network->substances[i]] = reactors->items[k].parts;
  }
}

// Blames the fastest reaction, of those in the cell that failed.
static void refuse(const World *world, const double *rates, Error *error) {
  const SubstanceSettings *settings = substance_settings(world->model);
  size_t fastest = 0;
  for (size_t i = 1; i < settings->reaction_count && !isnan(rates[fastest]); i++)
    if (!(fabs(rates[i]) <= fabs(rates[fastest]))) fastest = i;
  const ChemicalReaction *reaction = &settings->reactions[fastest];
  if (isfinite(rates[fastest]))
    error_at(
        error, reaction->origin,
        "at step %u, the reactions cannot be followed in %d steps of their own, and '%.80s' has the rate "
        "%g; check for runaway growth and for jumps in a rate, or shorten the time step",
        world->step, MAX_KINETICS_STEPS, reaction->equation, rates[fastest]);
  else
    error_at(
        error, reaction->origin,
        "at step %u, the rate of '%.80s' is infinite or not a number; check for runaway growth, and guard "
        "against dividing by 0",
        world->step, reaction->equation);
}

static Kinetics pose(const Reactor *reactor, const Concentration *concentrations, uint32_t part,
                     const World *world, const double *levels) {
  const ReactionNetwork *network = reactor->network;
  uint32_t every = concentrations[network->substances[0]].substance->every;
  double span = every * world->model->dt / reactor->parts;
  Kinetics kinetics = {.network = network,
                       .cells = reactor->cells,
                       .factors = (const float *const *)reactor->factors,
                       .is_open = reactor->is_open,
                       .from = (world->step - every) * world->model->dt + part * span,
                       .span = span,
                       .levels = levels};
  for (size_t i = 0; i < network->size; i++) {
    kinetics.values[i] = concentration_values(&concentrations[network->substances[i]]);
    kinetics.highest[i] = concentrations[network->substances[i]].highest;
  }
  return kinetics;
}

// Collective.
static void advance(const Reactor *reactor, const Kinetics *kinetics, Splitting *judge,
                    Concentration *concentrations, const World *world, Error *error) {
  const ReactionNetwork *network = reactor->network;
  double rates[MAX_CHEMICAL_REACTIONS], *before[MAX_SUBSTANCES] = {0};
  for (size_t i = 0; judge && i < network->size; i++)
    if (splitting_matters(concentrations[network->substances[i]].substance, world->model))
      before[i] = memcpy(memory_resize(NULL, reactor->cells + 1, sizeof(double)), kinetics->values[i],
                         reactor->cells * sizeof(double));
  if (!KERNEL_CALL(kinetics_integrate, kinetics, rates, substance_settings(world->model)->reaction_count))
    refuse(world, rates, error);
  for (size_t i = 0; i < network->size; i++) {
    ReactedPart part = {before[i], kinetics->values[i], reactor->is_open, reactor->cells, reactor->parts};
    if (before[i]) splitting_judge(judge, network->substances[i], part, world, error);
    free(before[i]);
    concentration_commit(&concentrations[network->substances[i]], world->comm);
  }
}

void reactors_advance(Reactors *reactors, Concentration *concentrations, uint32_t part, const World *world,
                      const double *levels, Error *error) {
  for (const Reactor *reactor = reactors->items; reactor < reactors->items + reactors->count; reactor++) {
    if (part >= reactor->parts) continue;
    Kinetics kinetics = pose(reactor, concentrations, part, world, levels);
    advance(reactor, &kinetics, part + 1 == reactor->parts ? &reactors->splitting : NULL, concentrations,
            world, error);
  }
}
