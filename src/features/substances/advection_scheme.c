// Chooses the sub-step of advection, and takes it.
#include "features/substances/advection_scheme.h"

// Up to this share of its volume may leave a cell in a sub-step, and its limited faces keep it positive.
static const double most_courant = 0.5;
// Rounding must not add a sub-step, or make a whole cell a small one.
static const double slack = 1 + 1e-9;
static const double negligible_influence = 1e-15;

enum { MAX_PASSES = 64 };

static void find_runs(AdvectionScheme *scheme) {
  const CutGrid *grid = scheme->fluxes->grid;
  size_t end = 0;
  BLOCK_EACH(grid->lattice->own) {
    size_t index = lattice_index(grid->lattice, x, y, z);
    if (index < end || grid->volume[index] == 0) continue;
    if (index > end) LIST_PUSH(scheme->runs, (CellRun){index, 0});
    scheme->runs.items[scheme->runs.count - 1].count += RUN_MULTIPLE;
    end = index + RUN_MULTIPLE;
  }
}

void advection_scheme_init(AdvectionScheme *scheme, const Fluxes *fluxes) {
  const CutGrid *grid = fluxes->grid;
  *scheme = (AdvectionScheme){
      .fluxes = fluxes, .small_of = NEW(uint32_t, grid->count), .weight = cut_grid_array(grid)};
  find_runs(scheme);
  AdvectionStage *stage = &scheme->stage;
  *stage = (AdvectionStage){.runs = scheme->runs.items,
                            .run_count = scheme->runs.count,
                            .dimensions = grid->lattice->box->dimensions,
                            .weight = scheme->weight,
                            .values = cut_grid_array(grid),
                            .next = cut_grid_array(grid)};
  for (int axis = 0; axis < stage->dimensions; axis++) {
    stage->stride[axis] = grid->lattice->stride[axis];
    stage->flux[axis] = fluxes->across[axis];
    stage->rise[axis] = lattice_array(grid->lattice);
  }
}

void advection_scheme_free(AdvectionScheme *scheme) {
  for (int axis = 0; axis < 3; axis++) free(scheme->stage.rise[axis]);
  free(scheme->stage.values);
  free(scheme->stage.next);
  free(scheme->weight);
  free(scheme->small_of);
  free(scheme->runs.items);
  free(scheme->small.items);
  free(scheme->inflows.items);
}

static void find_small_cells(AdvectionScheme *scheme, const double *outflows, double sub_step) {
  const CutGrid *grid = scheme->fluxes->grid;
  scheme->small.count = 0;
  for (size_t i = 0; i < grid->own.count; i++) {
    uint32_t index = grid->own.items[i];
    scheme->weight[index] = sub_step / grid->volume[index];
    double courant = scheme->weight[index] * outflows[index];
    bool is_small = courant > most_courant * slack * slack;
    if (is_small)
      LIST_PUSH(
          scheme->small,
          (SmallCell){.index = index, .outflow = outflows[index], .own_share = lesser_of(1 / courant, 1)});
    scheme->small_of[index] = is_small ? (uint32_t)scheme->small.count : 0;
  }
}

static void add_inflow(AdvectionScheme *scheme, uint32_t to, Inflow inflow) {
  inflow.cell = scheme->small_of[to] - 1;
  if (inflow.flux > 0 && scheme->small_of[to]) LIST_PUSH(scheme->inflows, inflow);
}

static void find_inflows(AdvectionScheme *scheme) {
  const Fluxes *fluxes = scheme->fluxes;
  const CutGrid *grid = fluxes->grid;
  scheme->inflows.count = 0;
  for (size_t i = 0; i < scheme->small.count; i++) {
    uint32_t index = scheme->small.items[i].index;
    for (int axis = 0; index < grid->lattice->size && axis < scheme->stage.dimensions; axis++) {
      uint32_t below = index - (uint32_t)scheme->stage.stride[axis],
               above = index + (uint32_t)scheme->stage.stride[axis];
      add_inflow(scheme, index, (Inflow){0, below, axis, 1, fluxes->across[axis][index]});
      add_inflow(scheme, index, (Inflow){0, above, axis, -1, -fluxes->across[axis][above]});
    }
  }
  for (size_t i = 0; i < grid->faces.count; i++) {
    const CutFace *face = &grid->faces.items[i];
    if (!face_is_inner(face)) continue;
    add_inflow(scheme, face->upper, (Inflow){.from = face->lower, .flux = fluxes->of_faces[i]});
    add_inflow(scheme, face->lower, (Inflow){.from = face->upper, .flux = -fluxes->of_faces[i]});
  }
}

static void sum_inflows(AdvectionScheme *scheme, const double *values, bool has_rises) {
  SmallCell *small = scheme->small.items;
  for (size_t i = 0; i < scheme->small.count; i++) small[i].entering = small[i].supply;
  for (size_t i = 0; i < scheme->inflows.count; i++) {
    Inflow inflow = scheme->inflows.items[i];
    double rise = has_rises && inflow.side ? inflow.side * scheme->stage.rise[inflow.axis][inflow.from] : 0;
    small[inflow.cell].entering += inflow.flux * (values[inflow.from] + rise);
  }
}

// Collective. One of Jacobi's passes towards the concentration of what leaves each small cell.
static void pass_through(AdvectionScheme *scheme, double *values, bool has_rises, const Comm *comm) {
  sum_inflows(scheme, values, has_rises);
  for (size_t i = 0; i < scheme->small.count; i++) {
    const SmallCell *cell = &scheme->small.items[i];
    values[cell->index] =
        cell->own_share * cell->content + (1 - cell->own_share) * cell->entering / cell->outflow;
  }
  cut_grid_exchange(scheme->fluxes->grid, values, comm);
}

// Collective. Passes until an error in the small cells has died out, so that a stage needs no reduction.
static bool count_passes(AdvectionScheme *scheme, const Comm *comm) {
  const SmallCell *small = scheme->small.items;
  double *errors = cut_grid_array(scheme->fluxes->grid);
  for (size_t i = 0; i < scheme->small.count; i++) errors[small[i].index] = 1 - small[i].own_share;
  cut_grid_exchange(scheme->fluxes->grid, errors, comm);
  for (scheme->passes = 0; scheme->passes <= MAX_PASSES; scheme->passes++) {
    double largest = 0;
    for (size_t i = 0; i < scheme->small.count; i++) largest = greater_of(errors[small[i].index], largest);
    if (comm_largest(comm, largest) < negligible_influence) break;
    pass_through(scheme, errors, false, comm);
  }
  free(errors);
  return scheme->passes <= MAX_PASSES;
}

void advection_scheme_plan(AdvectionScheme *scheme, double time, const Comm *comm) {
  const CutGrid *grid = scheme->fluxes->grid;
  double *outflows = cut_grid_array(grid), fastest = 0;
  fluxes_sum_outflows(scheme->fluxes, false, outflows);
  for (size_t i = 0; i < grid->own.count; i++) fastest = greater_of(outflows[grid->own.items[i]], fastest);
  double needed = ceil(comm_largest(comm, fastest) * time / (most_courant * slack));
  scheme->sub_steps = needed <= MAX_SUB_STEPS ? (uint32_t)needed : MAX_SUB_STEPS + 1;
  // Only an eddy among small cells needs more.
  for (; scheme->sub_steps > 0 && scheme->sub_steps <= MAX_SUB_STEPS; scheme->sub_steps *= 2) {
    find_small_cells(scheme, outflows, time / scheme->sub_steps);
    find_inflows(scheme);
    if (count_passes(scheme, comm)) break;
  }
  free(outflows);
}

static double level_at(const AdvectionBoundary *boundary, const FluxPort *port) {
  if (port->opening != NO_INDEX && !isnan(boundary->openings[port->opening]))
    return boundary->openings[port->opening];
  return port->face == NO_INDEX ? 0 : boundary->faces[port->face];
}

// Collective.
static void reconstruct(AdvectionScheme *scheme, const Comm *comm) {
  CutGrid *grid = scheme->fluxes->grid;
  AdvectionStage *stage = &scheme->stage;
  cut_grid_exchange(grid, stage->values, comm);
  KERNEL_CALL(advection_find_rises, stage);
  for (int axis = 0; axis < stage->dimensions; axis++) {
    for (size_t i = 0; i < scheme->small.count; i++)
      if (scheme->small.items[i].index < grid->lattice->size)
        stage->rise[axis][scheme->small.items[i].index] = 0;
    lattice_exchange(grid->lattice, stage->rise[axis], BOTH_COLOURS, axis, comm);
  }
}

// Collective. Gives each small cell the value of what leaves it, for the rest of the stage.
static void drain_small_cells(AdvectionScheme *scheme, const AdvectionBoundary *boundary, const Comm *comm) {
  SmallCell *small = scheme->small.items;
  double *values = scheme->stage.values;
  for (size_t i = 0; i < scheme->small.count; i++) {
    small[i].content = values[small[i].index];
    small[i].supply = 0;
  }
  for (size_t i = 0; i < scheme->fluxes->ports.count; i++) {
    const FluxPort *port = &scheme->fluxes->ports.items[i];
    if (port->inflow > 0 && scheme->small_of[port->fragment])
      small[scheme->small_of[port->fragment] - 1].supply += port->inflow * level_at(boundary, port);
  }
  for (uint32_t pass = 0; pass < scheme->passes; pass++) pass_through(scheme, values, true, comm);
}

// A small cell that has been emptied holds what has entered.
static void refill_small_cells(AdvectionScheme *scheme) {
  sum_inflows(scheme, scheme->stage.values, true);
  for (size_t i = 0; i < scheme->small.count; i++) {
    const SmallCell *cell = &scheme->small.items[i];
    if (cell->own_share < 1) scheme->stage.next[cell->index] = cell->entering / cell->outflow;
  }
}

static void cross_other_faces(AdvectionScheme *scheme, const AdvectionBoundary *boundary) {
  const Fluxes *fluxes = scheme->fluxes;
  const CutGrid *grid = fluxes->grid;
  const double *values = scheme->stage.values, *weight = scheme->weight;
  double *next = scheme->stage.next;
  for (size_t i = grid->lattice->size; i < grid->count; i++) next[i] = values[i];
  for (size_t i = 0; i < grid->faces.count; i++) {
    const CutFace *face = &grid->faces.items[i];
    double flux = fluxes->of_faces[i];
    if (flux == 0) continue;
    double carried = flux * values[flux > 0 ? face->lower : face->upper];
    next[face->lower] -= weight[face->lower] * carried;
    next[face->upper] += weight[face->upper] * carried;
  }
  for (size_t i = 0; i < fluxes->ports.count; i++) {
    const FluxPort *port = &fluxes->ports.items[i];
    next[port->fragment] += weight[port->fragment] * port->inflow *
                            (port->inflow > 0 ? level_at(boundary, port) : values[port->fragment]);
  }
}

// Collective. A forward Euler step.
static void take_stage(AdvectionScheme *scheme, const AdvectionBoundary *boundary, const double *start,
                       const Comm *comm) {
  AdvectionStage *stage = &scheme->stage;
  reconstruct(scheme, comm);
  drain_small_cells(scheme, boundary, comm);
  KERNEL_CALL(advection_step, stage);
  cross_other_faces(scheme, boundary);
  refill_small_cells(scheme);
  for (size_t i = 0; i < boundary->held->count; i++) {
    size_t index = boundary->held->items[i].index;
    stage->next[index] = start[index];
  }
  double *old = stage->values;
  stage->values = stage->next;
  stage->next = old;
}

void advection_scheme_step(AdvectionScheme *scheme, const AdvectionBoundary *boundary, double *values,
                           const Comm *comm) {
  const CutGrid *grid = scheme->fluxes->grid;
  AdvectionStage *stage = &scheme->stage;
  size_t size = grid->lattice->size;
  for (size_t i = 0; i < stage->run_count; i++) {
    CellRun run = stage->runs[i];
    memcpy(stage->values + run.first, values + run.first, run.count * sizeof(double));
  }
  memcpy(stage->values + size, values + size, (grid->count - size) * sizeof(double));
  take_stage(scheme, boundary, values, comm);
  take_stage(scheme, boundary, values, comm);
  KERNEL_CALL(advection_average, stage, values);
  for (size_t i = size; i < grid->count; i++) values[i] = (values[i] + stage->values[i]) / 2;
}
