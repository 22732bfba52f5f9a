// Solves a backward Euler step of diffusion and decay.
#include "features/substances/diffusion.h"

#include "features/substances/jacobi.h"

#include <assert.h>
#include <string.h>

// So many cells of a half's three arrays, and of the other's, take about half of a second-level cache.
enum { CACHED_CELLS = 10000, SHORTEST_STRETCH = 512, MAX_PASSES_AT_ONCE = 16 };

// With multigrid: the grid's arrays, and then the levels.
enum { BYTES_OF_ANY_CELL = 57, BYTES_OF_OPEN_CELL = 120 };

// From a ghost on this side to the cell within.
static ptrdiff_t inward(const Lattice *lattice, int axis, int side) {
  return side ? -(ptrdiff_t)lattice->stride[axis] : (ptrdiff_t)lattice->stride[axis];
}

static bool is_face(const Lattice *lattice, int axis, int side) {
  return lattice->size > 0 && lattice->beside[axis][side] == NO_RANK;
}

bool diffusion_find_patch(const Diffusion *diffusion, const Model *model, const Patch *patch,
                          FixedCells *cells) {
  const Lattice *lattice = &diffusion->lattice;
  const Region *region = patch->region == NO_INDEX ? NULL : model->regions.items[patch->region].shape;
  const CutGrid *grid = diffusion->substance->through_walls ? NULL : diffusion->grid;
  bool covers = false;
  BLOCK_EACH(lattice->own) {
    size_t index = lattice_index(lattice, x, y, z);
    if (region && !region_contains(region, lattice_centre(lattice, x, y, z))) continue;
    covers = true;
    if (!grid || !grid->is_cut[index]) LIST_PUSH(*cells, (FixedCell){index, patch});
  }
  for (size_t i = 0; grid && i < grid->cut.count; i++) {
    const CutFragment *fragment = &grid->cut.items[i];
    if (cut_grid_is_own(grid, fragment->index) && (!region || region_contains(region, fragment->inside)))
      LIST_PUSH(*cells, (FixedCell){fragment->index, patch});
  }
  return covers;
}

static void create_halves(Diffusion *diffusion) {
  // A load waits for an earlier store to the same place in another page, so each array starts elsewhere in
  // one. That also leaves room for a kernel to overrun both ends.
  const size_t page = 4096 / sizeof(double), stagger = 11 * LINE_CELLS;
  bool is_chequered = diffusion->plan.is_chequered;
  size_t length = ((diffusion->lattice.size >> is_chequered) / page + 1) * page + stagger;
  diffusion->block =
      memory_allocate_aligned((is_chequered ? 6 : 4) * length * sizeof(double), LINE_CELLS * sizeof(double));
  double *first = diffusion->block + LINE_CELLS;
  DiffusionHalf *halves = diffusion->halves;
  halves[RED] = halves[BLACK] = (DiffusionHalf){first, first + length, first + 2 * length};
  halves[BLACK].values = first + 3 * length;
  if (is_chequered)
    halves[BLACK] = (DiffusionHalf){first + 3 * length, first + 4 * length, first + 5 * length};
}

double substance_open_share(const Substance *substance, const Model *model) {
  bool fills_space = substance->through_walls;
  for (size_t i = 0; i < model->walls.count; i++) fills_space |= model->walls.items[i].except != NO_INDEX;
  return fills_space ? 1 : model_open_volume(model, NO_INDEX) / box_volume(&model->box);
}

double diffusion_bytes(const Substance *substance, const Model *model) {
  DiffusionPlan plan = substance_plan(substance, &model->box, model->dt);
  if (!plan.uses_multigrid) return (plan.is_chequered ? 4.0 : 5.0) * sizeof(double);
  return BYTES_OF_ANY_CELL + substance_open_share(substance, model) * BYTES_OF_OPEN_CELL;
}

Diffusion diffusion_create(const Substance *substance, const Model *model, const Comm *comm) {
  return (Diffusion){substance, lattice_create(&model->box, substance->cells, substance->spacing, comm),
                     .plan = substance_plan(substance, &model->box, model->dt), .parts = 1};
}

void diffusion_start(Diffusion *diffusion, const Model *model, Comm *comm) {
  diffusion->values = diffusion->grid ? cut_grid_array(diffusion->grid) : lattice_array(&diffusion->lattice);
  for (size_t i = 0; i < diffusion->substance->fixed_count; i++)
    diffusion_find_patch(diffusion, model, &diffusion->substance->fixed[i], &diffusion->fixed);
  if (diffusion->plan.uses_multigrid) {
    diffusion_start_multigrid(diffusion, comm);
    return;
  }
  create_halves(diffusion);
  for (int axis = 0; axis < 3; axis++) {
    size_t count = diffusion->lattice.own.count[axis] + TILE_WIDTH;
    diffusion->faces[axis] = (FaceTerms){NEW(double, count), NEW(double, count)};
  }
}

// The solver keeps its kind and, if that is multigrid, the coupling of a whole update.
void diffusion_divide_update(Diffusion *diffusion, const Model *model, uint32_t parts) {
  if (parts == diffusion->parts) return;
  diffusion->parts = parts;
  DiffusionPlan *plan = &diffusion->plan;
  *plan = substance_plan(diffusion->substance, &model->box, model->dt / parts);
  plan->uses_multigrid = diffusion->multigrid != NULL;
  if (diffusion->multigrid) multigrid_set_range(diffusion->multigrid, diffusion_plan_range(plan));
}

void diffusion_free(Diffusion *diffusion) {
  for (int axis = 0; axis < 3; axis++) {
    free(diffusion->faces[axis].loss);
    free(diffusion->faces[axis].inflow);
  }
  free(diffusion->values);
  multigrid_free(diffusion->multigrid);
  free(diffusion->diagonal);
  free(diffusion->right);
  free(diffusion->held_faces.items);
  free(diffusion->block);
  free(diffusion->fixed.items);
  lattice_free(&diffusion->lattice);
}

// A held face is half a cell away, so it is coupled twice as strongly as a neighbour. In the halves, the
// ghosts beyond faces stay 0.
void diffusion_hold_faces(Diffusion *diffusion, const double *levels) {
  const Lattice *lattice = &diffusion->lattice;
  for (int axis = 0; lattice->size > 0 && axis < lattice->box->dimensions; axis++) {
    FaceTerms terms = diffusion->faces[axis];
    double coupling = diffusion->plan.coupling[axis];
    const size_t ends[] = {0, lattice->own.count[axis] - 1};
    for (int side = 0; side < 2; side++) terms.loss[ends[side]] = terms.inflow[ends[side]] = 0;
    for (int side = 0; side < 2; side++) {
      if (!is_face(lattice, axis, side)) continue;
      const Node *held = diffusion->substance->faces[axis][side];
      terms.loss[ends[side]] += held ? coupling : -coupling;
      if (held) terms.inflow[ends[side]] += 2 * coupling * levels[held->serial];
    }
  }
}

static void hold_fixed_cells(Diffusion *diffusion, const double *levels) {
  bool is_chequered = diffusion->plan.is_chequered;
  for (size_t i = 0; i < diffusion->fixed.count; i++) {
    FixedCell cell = diffusion->fixed.items[i];
    for (Colour colour = RED; colour <= BLACK; colour++) {
      if (is_chequered && cell.index % 2 != colour) continue;
      DiffusionHalf half = diffusion->halves[colour];
      size_t index = cell.index >> is_chequered;
      half.values[index] = half.source_term[index] = levels[cell.patch->value->serial];
      half.weight[index] = 0;
    }
  }
}

// The ghosts between the lines are swept too, which is faster than skipping them.
static JacobiPass pass_over(const Diffusion *diffusion, Colour colour) {
  const Lattice *lattice = &diffusion->lattice;
  bool is_chequered = diffusion->plan.is_chequered;
  size_t skin = lattice->stride[lattice->box->dimensions - 1];
  DiffusionHalf half = diffusion->halves[colour];
  JacobiPass pass = {.values = half.values,
                     .source_term = half.source_term,
                     .weight = half.weight,
                     .first = (skin >> is_chequered) / LINE_CELLS * LINE_CELLS,
                     .end = (lattice->size - skin + is_chequered) >> is_chequered};
  const double *others = diffusion->halves[!colour].values;
  for (int axis = 0; axis < 3; axis++) {
    size_t stride = lattice->stride[axis];
    pass.below[axis] = others - (is_chequered ? (stride + !colour) / 2 : stride);
    pass.above[axis] = others + (is_chequered ? (stride + colour) / 2 : stride);
    pass.coupling[axis] = diffusion->plan.coupling[axis];
  }
  return pass;
}

// Passes go through the arrays together, each a stretch behind the last, while those are in the cache. No
// cell is further than this from its neighbours.
static size_t stretch_of(const Diffusion *diffusion) {
  const Lattice *lattice = &diffusion->lattice;
  size_t reach = (lattice->stride[lattice->box->dimensions - 1] >> diffusion->plan.is_chequered) + 1;
  return reach < SHORTEST_STRETCH ? SHORTEST_STRETCH : (reach + LINE_CELLS - 1) / LINE_CELLS * LINE_CELLS;
}

// Just one, if there are ghosts to fill between them.
static size_t passes_at_once(const Diffusion *diffusion) {
  const Lattice *lattice = &diffusion->lattice;
  for (int face = 0; face < 2 * lattice->box->dimensions; face++)
    if (!is_face(lattice, face / 2, face % 2)) return 1;
  size_t stretches = CACHED_CELLS / stretch_of(diffusion);
  return stretches < 4 ? 4 : stretches < MAX_PASSES_AT_ONCE ? stretches : MAX_PASSES_AT_ONCE;
}

static void pass_in_wave(JacobiPass *passes, size_t count, size_t stretch) {
  size_t first = passes->first, end = passes->end, stretches = (end - first + stretch - 1) / stretch;
  for (size_t front = 0; front + 1 < stretches + count; front++)
    for (size_t i = front < stretches ? 0 : front - stretches + 1; i < count && i <= front; i++) {
      passes[i].first = first + (front - i) * stretch;
      passes[i].end = passes[i].first + stretch < end ? passes[i].first + stretch : end;
      KERNEL_CALL(jacobi_pass, &passes[i]);
    }
}

void diffusion_solve(Diffusion *diffusion, const double *levels, const Comm *comm) {
  Lattice *lattice = &diffusion->lattice;
  const DiffusionPlan *plan = &diffusion->plan;
  if (lattice->size == 0) return;
  hold_fixed_cells(diffusion, levels);
  const JacobiPass over[] = {pass_over(diffusion, RED), pass_over(diffusion, BLACK)};
  size_t total = (size_t)plan->sweeps << plan->is_chequered, at_once = passes_at_once(diffusion);
  double momentum = 1;
  for (size_t done = 0; done < total;) {
    Colour read = done % 2 ? RED : BLACK;
    for (int axis = 0; axis < lattice->box->dimensions; axis++)
      lattice_exchange(lattice, diffusion->halves[read].values, plan->is_chequered ? read : BOTH_COLOURS,
                       axis, comm);
    JacobiPass passes[MAX_PASSES_AT_ONCE];
    size_t count = 0;
    for (; count < at_once && done < total; count++, done++) {
      if (done > 0) momentum = 1 / (1 - plan->radius * plan->radius * (done == 1 ? 2 : momentum) / 4);
      passes[count] = over[done % 2];
      passes[count].momentum = momentum;
    }
    assert(count > 0);
    pass_in_wave(passes, count, stretch_of(diffusion));
  }
  const DiffusionHalf *halves = diffusion->halves;
  if (plan->is_chequered)
    KERNEL_CALL(jacobi_interleave, halves[RED].values, halves[BLACK].values, (lattice->size + 1) / 2,
                diffusion->values);
  else
    memcpy(diffusion->values, halves[(total - 1) % 2].values, lattice->size * sizeof(double));
  diffusion_hold_fixed(diffusion, levels);
}

void diffusion_hold_fixed(Diffusion *diffusion, const double *levels) {
  for (size_t i = 0; i < diffusion->fixed.count; i++)
    diffusion->values[diffusion->fixed.items[i].index] =
        levels[diffusion->fixed.items[i].patch->value->serial];
}

void diffusion_surround(Diffusion *diffusion, const Comm *comm) {
  Lattice *lattice = &diffusion->lattice;
  double *values = diffusion->values;
  const bool *is_cut = diffusion->grid ? diffusion->grid->is_cut : NULL;
  if (is_cut) gather_forward(&diffusion->grid->ghosts, values, values, comm);
  for (int axis = 0; axis < lattice->box->dimensions; axis++) {
    lattice_exchange(lattice, values, BOTH_COLOURS, axis, comm);
    for (int side = 0; side < 2; side++) {
      if (!is_face(lattice, axis, side)) continue;
      bool slopes = diffusion->substance->faces[axis][side] && diffusion->substance->cells[axis] > 1;
      const double *first = values + inward(lattice, axis, side),
                   *second = first + inward(lattice, axis, side);
      Layer ghosts = lattice_layer(lattice, axis, side, -1);
      LAYER_EACH(ghosts, index) {
        bool continues = slopes && !(is_cut && is_cut[second + index - values]);
        values[index] = continues ? 2 * first[index] - second[index] : first[index];
      }
    }
  }
}
