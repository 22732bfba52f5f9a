// Keeps the fluxes on each carried substance's grid up to date with the flow, and moves the substance by
// them.
#include "features/substances/advection.h"

#include "features/fluid/fluid.h"
#include "features/substances/advection_scheme.h"
#include "world/wall_obstacles.h"

// The fluid's own geometry, for a substance that passes through walls.
typedef struct {
  Obstacles obstacles;
  CutGrid grid;
  Fluxes fluxes;
} Channels;

// The flow on one grid. Substances that have the same grid and updates share it.
typedef struct {
  Fluxes fluxes;
  Channels *channels; // or NULL
  AdvectionScheme scheme;
  bool is_known;
  uint64_t signature, revision; // of the medium and of the fluid, when it was found
} GridFlow;

struct Advection {
  World *world;
  Medium medium;
  GridFlow *flows[MAX_SUBSTANCES]; // each at the first of its substances
  double *openings;
};

static size_t first_alike(const Model *model, const Substance *substance) {
  const Substance *all = substance_settings(model)->substances, *other = all;
  while (!other->is_carried || memcmp(other->cells, substance->cells, sizeof other->cells) != 0 ||
         other->through_walls != substance->through_walls || other->every != substance->every)
    other++;
  return (size_t)(other - all);
}

static bool needs_channels(const Model *model, const Substance *substance) {
  return substance->through_walls && model->walls.count > 0 && fluid_is_computed(model);
}

double advection_bytes(const Model *model, size_t substance) {
  const Substance *its = &substance_settings(model)->substances[substance];
  if (!its->is_carried || first_alike(model, its) != substance) return 0;
  // Any cell has its fluxes, the scheme's arrays and the projection's. An open one has the centroids of its
  // faces, and a place in the solver.
  const double of_any = 17, of_open = 26, of_cut_grid = 6;
  double grids = its->through_walls + 1.5 * needs_channels(model, its);
  return (of_any + grids * of_cut_grid + of_open * substance_open_share(its, model)) * sizeof(double);
}

Advection *advection_create(Machine *machine) {
  const SubstanceSettings *settings = substance_settings(machine->world->model);
  bool is_needed = false;
  for (size_t i = 0; i < settings->substance_count; i++) is_needed |= settings->substances[i].is_carried;
  if (!is_needed) return NULL;
  Advection *advection = NEW(Advection, 1);
  advection->world = machine->world;
  advection->openings = NEW(double, fluid_opening_count(machine->world->model));
  medium_init(&advection->medium, machine);
  return advection;
}

// Collective.
static GridFlow *grid_flow_create(Concentration *concentration, World *world) {
  GridFlow *flow = NEW(GridFlow, 1);
  CutGrid *grid = concentration_grid(concentration, world);
  fluxes_init(&flow->fluxes, grid, world);
  advection_scheme_init(&flow->scheme, &flow->fluxes);
  if (!needs_channels(world->model, concentration->substance)) return flow;
  Channels *channels = flow->channels = NEW(Channels, 1);
  channels->obstacles = wall_obstacles_create(world->model);
  cut_grid_init(&channels->grid, grid->lattice, &channels->obstacles, world->comm);
  fluxes_init(&channels->fluxes, &channels->grid, world);
  return flow;
}

static void grid_flow_free(GridFlow *flow) {
  if (!flow) return;
  if (flow->channels) {
    fluxes_free(&flow->channels->fluxes);
    cut_grid_free(&flow->channels->grid);
    wall_obstacles_free(&flow->channels->obstacles);
    free(flow->channels);
  }
  advection_scheme_free(&flow->scheme);
  fluxes_free(&flow->fluxes);
  free(flow);
}

void advection_free(Advection *advection) {
  if (!advection) return;
  for (size_t i = 0; i < MAX_SUBSTANCES; i++) grid_flow_free(advection->flows[i]);
  medium_free(&advection->medium);
  free(advection->openings);
  free(advection);
}

// Collective. The fluxes follow from the present flow alone, so it does not matter when they were last found.
static void follow_flow(Advection *advection, GridFlow *flow, double time, Error *error) {
  World *world = advection->world;
  uint64_t signature = medium_signature(&advection->medium),
           revision = fluid_is_computed(world->model) ? fluid_revision(world) : 0;
  if (flow->is_known && signature == flow->signature && revision == flow->revision) return;
  flow->is_known = true;
  flow->signature = signature;
  flow->revision = revision;
  Channels *channels = flow->channels;
  fluxes_find(channels ? &channels->fluxes : &flow->fluxes, &advection->medium, world, error);
  if (channels) fluxes_merge_fragments(&flow->fluxes, &channels->fluxes);
  advection_scheme_plan(&flow->scheme, time, world->comm);
}

static AdvectionBoundary boundary_of(Advection *advection, const Concentration *concentration,
                                     const double *levels, Error *error) {
  const Substance *substance = concentration->substance;
  const World *world = advection->world;
  AdvectionBoundary boundary = {.openings = advection->openings, .held = &concentration->diffusion.fixed};
  for (int face = 0; face < 6; face++) {
    const Node *held = substance->faces[face / 2][face % 2];
    boundary.faces[face] = held ? levels[held->serial] : 0;
  }
  for (size_t i = 0; i < fluid_opening_count(world->model); i++) {
    const Node *given = substance->openings[i];
    double level = advection->openings[i] = given ? levels[given->serial] : NAN;
    if (given && !(level >= 0 && isfinite(level)))
      error_at(error, substance->origin,
               "at step %u, '%s' would enter by '%s' at %g; keep that value finite, and 0 or more",
               world->step, substance->name, fluid_opening_name(world->model, i), level);
  }
  return boundary;
}

uint32_t advection_plan(Advection *advection, Concentration *concentration, Error *error) {
  World *world = advection->world;
  const Substance *substance = concentration->substance;
  GridFlow **flow = &advection->flows[first_alike(world->model, substance)];
  if (!*flow) *flow = grid_flow_create(concentration, world);
  follow_flow(advection, *flow, world->model->dt * substance->every, error);
  uint32_t count = (*flow)->scheme.sub_steps;
  if (count <= MAX_SUB_STEPS) return count > 0 ? count : 1;
  error_at(
      error, substance->origin,
      "at step %u, the flow would take '%s' through over %d cells in an update; check the units, shorten "
      "the step, or widen 'spacing'",
      world->step, substance->name, MAX_SUB_STEPS / 2);
  return 0;
}

void advection_step(Advection *advection, Concentration *concentration, const double *levels, Error *error) {
  const World *world = advection->world;
  AdvectionScheme *scheme = &advection->flows[first_alike(world->model, concentration->substance)]->scheme;
  if (scheme->sub_steps == 0) return;
  AdvectionBoundary boundary = boundary_of(advection, concentration, levels, error);
  diffusion_hold_fixed(&concentration->diffusion, levels);
  advection_scheme_step(scheme, &boundary, concentration_values(concentration), world->comm);
  concentration_commit(concentration, world->comm);
}
