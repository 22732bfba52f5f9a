// Solves a backward Euler step of diffusion and decay.
#include "features/substances/diffusion.h"

#include "features/substances/jacobi.h"
#include "world/walls.h"

#include <string.h>

// So many cells of the solver's four arrays take about half of a second-level cache.
enum { CACHED_CELLS = 12000, MAX_SWEEPS_AT_ONCE = 16 };

// From a ghost on this side to the cell within.
static ptrdiff_t inward(const Lattice *lattice, int axis, int side) {
  return side ? -(ptrdiff_t)lattice->stride[axis] : (ptrdiff_t)lattice->stride[axis];
}

static bool is_face(const Lattice *lattice, int axis, int side) {
  return lattice->size > 0 && lattice->beside[axis][side] == NO_RANK;
}

// A ghost that mirrors its cell lets nothing through, and one that mirrors it about a level holds the face
// there. Without `levels`, all faces are closed.
static void mirror(const Diffusion *diffusion, double *values, const double *levels, int axis, int side,
                   Layer ghosts) {
  const Node *held = levels ? diffusion->substance->faces[axis][side] : NULL;
  double twice = held ? 2 * levels[held->serial] : 0, sign = held ? -1 : 1;
  const double *within = values + inward(&diffusion->lattice, axis, side);
  if (ghosts.stride[0] == 1)
    for (size_t line = 0; line < ghosts.count[1]; line++)
      for (size_t i = ghosts.first + line * ghosts.stride[1], end = i + ghosts.count[0]; i < end; i++)
        values[i] = twice + sign * within[i];
  else
    LAYER_EACH(ghosts, index) values[index] = twice + sign * within[index];
}

static void fill_ghosts(Diffusion *diffusion, double *values, const double *levels, const Comm *comm) {
  Lattice *lattice = &diffusion->lattice;
  for (int axis = 0; axis < lattice->box->dimensions; axis++) {
    lattice_exchange(lattice, values, axis, comm);
    for (int side = 0; side < 2; side++)
      if (is_face(lattice, axis, side))
        mirror(diffusion, values, levels, axis, side, lattice_layer(lattice, axis, side, -1));
  }
}

static void find_walls(Diffusion *diffusion, const Model *model, const Comm *comm) {
  Lattice *lattice = &diffusion->lattice;
  double *solid = diffusion->values;
  BLOCK_EACH(lattice->own) {
    solid[lattice_index(lattice, x, y, z)] = !walls_could_hold(model, lattice_centre(lattice, x, y, z));
  }
  fill_ghosts(diffusion, solid, NULL, comm);
  diffusion->solid = NEW(bool, lattice->size);
  for (size_t i = 0; i < lattice->size; i++) diffusion->solid[i] = solid[i] != 0;
  BLOCK_EACH(lattice->own) {
    size_t index = lattice_index(lattice, x, y, z);
    for (int axis = 0; axis < model->box.dimensions; axis++)
      diffusion->sealed[index] += diffusion->plan.coupling[axis] * (solid[index - lattice->stride[axis]] +
                                                                    solid[index + lattice->stride[axis]]);
  }
}

static void find_fixed_cells(Diffusion *diffusion, const Model *model) {
  const Lattice *lattice = &diffusion->lattice;
  for (size_t i = 0; i < diffusion->substance->fixed_count; i++) {
    const Patch *patch = &diffusion->substance->fixed[i];
    BLOCK_EACH(lattice->own) {
      size_t index = lattice_index(lattice, x, y, z);
      if (!diffusion_is_solid(diffusion, index) &&
          region_contains(model->regions.items[patch->region].shape, lattice_centre(lattice, x, y, z)))
        LIST_PUSH(diffusion->fixed, (FixedCell){index, patch});
    }
  }
}

void diffusion_init(Diffusion *diffusion, const Substance *substance, Lattice lattice, const Model *model,
                    const Comm *comm) {
  bool has_walls = !substance->through_walls;
  double *arrays[5] = {0}, *block = lattice_arrays(&lattice, has_walls ? 5 : 4, arrays);
  *diffusion = (Diffusion){.substance = substance,
                           .lattice = lattice,
                           .plan = substance_plan(substance, model->box.dimensions, model->dt, has_walls),
                           .block = block,
                           .values = arrays[0],
                           .earlier = arrays[1],
                           .source_term = arrays[2],
                           .weight = arrays[3],
                           .sealed = arrays[4]};
  if (has_walls) find_walls(diffusion, model, comm);
  find_fixed_cells(diffusion, model);
}

void diffusion_free(Diffusion *diffusion) {
  free(diffusion->block);
  free(diffusion->solid);
  free(diffusion->fixed.items);
  lattice_free(&diffusion->lattice);
}

// The ghosts between the lines are swept too, which is faster than skipping them.
static JacobiPass sweep_over(const Diffusion *diffusion) {
  const Lattice *lattice = &diffusion->lattice;
  size_t skin = lattice->stride[lattice->box->dimensions - 1];
  JacobiPass sweep = {.source_term = diffusion->source_term,
                      .weight = diffusion->weight,
                      .sealed = diffusion->sealed,
                      .first = skin,
                      .end = lattice->size - skin};
  memcpy(sweep.stride, lattice->stride, sizeof sweep.stride);
  memcpy(sweep.coupling, diffusion->plan.coupling, sizeof sweep.coupling);
  return sweep;
}

static void hold_fixed_cells(Diffusion *diffusion, const double *levels) {
  for (size_t i = 0; i < diffusion->fixed.count; i++) {
    FixedCell cell = diffusion->fixed.items[i];
    diffusion->values[cell.index] = diffusion->source_term[cell.index] = levels[cell.patch->value->serial];
    diffusion->weight[cell.index] = 0;
  }
}

// Readies the pass for the sweep that follows `done` others, after which `values` will be its result.
static void begin_sweep(Diffusion *diffusion, uint32_t done, double *momentum, JacobiPass *sweep) {
  const DiffusionPlan *plan = &diffusion->plan;
  double stretch = 2 / (2 - plan->most - plan->least), radius = stretch * (plan->most - plan->least) / 2;
  *momentum = done > 0 ? 1 / (1 - radius * radius * (done == 1 ? 2 : *momentum) / 4) : 1;
  sweep->jacobi_share = *momentum * stretch;
  sweep->last_share = *momentum * (1 - stretch);
  sweep->earlier_share = 1 - *momentum;
  sweep->earlier = diffusion->earlier;
  sweep->last = diffusion->earlier = diffusion->values;
  diffusion->values = sweep->earlier;
}

// How many sweeps can go through the planes together, each one plane behind the last, while those stay in
// the cache. That needs a block with faces all round.
static uint32_t sweeps_at_once(const Lattice *lattice) {
  bool is_enclosed = lattice->box->dimensions == 3 && lattice->stride[1] >= LINE_CELLS;
  for (int face = 0; face < 6; face++) is_enclosed &= is_face(lattice, face / 2, face % 2);
  if (!is_enclosed || lattice->size <= CACHED_CELLS) return 1;
  size_t planes = CACHED_CELLS / lattice->stride[2];
  return planes < 3 ? 1 : planes < MAX_SWEEPS_AT_ONCE ? (uint32_t)planes : MAX_SWEEPS_AT_ONCE;
}

// Sweeps one plane, counted from the lower ghosts, and fills the ghosts that mirror it.
static void sweep_plane(const Diffusion *diffusion, JacobiPass *sweep, const Layer ghosts[6], size_t z,
                        const double *levels) {
  const Lattice *lattice = &diffusion->lattice;
  size_t first = z * lattice->stride[2];
  sweep->first = (first + lattice->stride[1]) / LINE_CELLS * LINE_CELLS;
  sweep->end = first + lattice->stride[2] - lattice->stride[1];
  KERNEL_CALL(sweep_cells, sweep);
  for (int face = 0; face < 4; face++) {
    Layer line = ghosts[face];
    line.first += first;
    line.count[1] = 1;
    mirror(diffusion, sweep->earlier, levels, face / 2, face % 2, line);
  }
  if (z == 1) mirror(diffusion, sweep->earlier, levels, 2, 0, ghosts[4]);
  if (z == lattice->own.count[2]) mirror(diffusion, sweep->earlier, levels, 2, 1, ghosts[5]);
}

static void sweep_in_wave(const Diffusion *diffusion, JacobiPass *sweeps, size_t count,
                          const double *levels) {
  size_t planes = diffusion->lattice.own.count[2];
  Layer ghosts[6];
  for (int face = 0; face < 6; face++)
    ghosts[face] = lattice_layer(&diffusion->lattice, face / 2, face % 2, -1);
  for (size_t front = 1; front < planes + count; front++)
    for (size_t i = front > planes ? front - planes : 0; i < count && i < front; i++)
      sweep_plane(diffusion, &sweeps[i], ghosts, front - i, levels);
}

void diffusion_solve(Diffusion *diffusion, const double *levels, const Comm *comm) {
  uint32_t total = diffusion->plan.sweeps, at_once = sweeps_at_once(&diffusion->lattice);
  double momentum = 1;
  hold_fixed_cells(diffusion, levels);
  for (uint32_t done = 0; done < total;) {
    if (done == 0 || at_once == 1) fill_ghosts(diffusion, diffusion->values, levels, comm);
    JacobiPass sweeps[MAX_SWEEPS_AT_ONCE];
    size_t count = 0;
    for (; count < at_once && done < total; count++) {
      sweeps[count] = sweep_over(diffusion);
      begin_sweep(diffusion, done++, &momentum, &sweeps[count]);
    }
    if (at_once == 1)
      KERNEL_CALL(sweep_cells, sweeps);
    else
      sweep_in_wave(diffusion, sweeps, count, levels);
  }
  hold_fixed_cells(diffusion, levels);
}

void diffusion_surround(Diffusion *diffusion, const Comm *comm) {
  Lattice *lattice = &diffusion->lattice;
  double *values = diffusion->values;
  for (size_t i = 0; diffusion->solid && i < lattice->size; i++)
    values[i] = diffusion->solid[i] ? NAN : values[i];
  for (int axis = 0; axis < lattice->box->dimensions; axis++) {
    lattice_exchange(lattice, values, axis, comm);
    for (int side = 0; side < 2; side++) {
      if (!is_face(lattice, axis, side)) continue;
      bool slopes = diffusion->substance->faces[axis][side] && diffusion->substance->cells[axis] > 1;
      const double *first = values + inward(lattice, axis, side),
                   *second = first + inward(lattice, axis, side);
      Layer ghosts = lattice_layer(lattice, axis, side, -1);
      LAYER_EACH(ghosts, index) {
        values[index] = slopes && !isnan(second[index]) ? 2 * first[index] - second[index] : first[index];
      }
    }
  }
}
