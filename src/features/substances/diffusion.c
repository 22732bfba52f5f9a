// Solves a backward Euler step of diffusion and decay.
#include "features/substances/diffusion.h"

#include "features/substances/jacobi.h"
#include "world/walls.h"

#include <string.h>

// From a ghost on this side to the cell within.
static ptrdiff_t inward(const Lattice *lattice, int axis, int side) {
  return side ? -(ptrdiff_t)lattice->stride[axis] : (ptrdiff_t)lattice->stride[axis];
}

static bool is_face(const Lattice *lattice, int axis, int side) {
  return lattice->size > 0 && lattice->beside[axis][side] == NO_RANK;
}

// A ghost that mirrors its cell lets nothing through, and one that mirrors it about a level holds the face
// there. Without `levels`, all faces are closed.
static void fill_ghosts(Diffusion *diffusion, double *values, const double *levels, const Comm *comm) {
  Lattice *lattice = &diffusion->lattice;
  for (int axis = 0; axis < lattice->box->dimensions; axis++) {
    lattice_exchange(lattice, values, axis, comm);
    for (int side = 0; side < 2; side++) {
      if (!is_face(lattice, axis, side)) continue;
      const Node *held = levels ? diffusion->substance->faces[axis][side] : NULL;
      double twice = held ? 2 * levels[held->serial] : 0, sign = held ? -1 : 1;
      const double *within = values + inward(lattice, axis, side);
      Layer ghosts = lattice_layer(lattice, axis, side, -1);
      LAYER_EACH(ghosts, index) values[index] = twice + sign * within[index];
    }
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
  diffusion->sealed = lattice_array(lattice);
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
  *diffusion = (Diffusion){.substance = substance,
                           .lattice = lattice,
                           .plan = substance_plan(substance, model->box.dimensions, model->dt, has_walls),
                           .values = lattice_array(&lattice),
                           .earlier = lattice_array(&lattice),
                           .source_term = lattice_array(&lattice),
                           .weight = lattice_array(&lattice)};
  if (has_walls) find_walls(diffusion, model, comm);
  find_fixed_cells(diffusion, model);
}

void diffusion_free(Diffusion *diffusion) {
  double *arrays[] = {diffusion->values, diffusion->earlier, diffusion->source_term, diffusion->weight,
                      diffusion->sealed};
  for (size_t i = 0; i < LENGTH(arrays); i++) free(arrays[i]);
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

void diffusion_solve(Diffusion *diffusion, const double *levels, const Comm *comm) {
  const DiffusionPlan *plan = &diffusion->plan;
  hold_fixed_cells(diffusion, levels);
  JacobiPass sweep = sweep_over(diffusion);
  double stretch = 2 / (2 - plan->most - plan->least), radius = stretch * (plan->most - plan->least) / 2,
         momentum = 1;
  for (uint32_t done = 0; done < plan->sweeps; done++) {
    if (done > 0) momentum = 1 / (1 - radius * radius * (done == 1 ? 2 : momentum) / 4);
    sweep.last = diffusion->values;
    sweep.earlier = diffusion->earlier;
    sweep.jacobi_share = momentum * stretch;
    sweep.last_share = momentum * (1 - stretch);
    sweep.earlier_share = 1 - momentum;
    fill_ghosts(diffusion, diffusion->values, levels, comm);
    KERNEL_CALL(sweep_cells, &sweep);
    diffusion->earlier = diffusion->values;
    diffusion->values = sweep.earlier;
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
