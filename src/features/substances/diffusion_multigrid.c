// Poses a backward Euler step of diffusion on a cut grid, for the multigrid solver. The equations are in
// amounts, per volume of a whole cell.
#include "features/substances/diffusion.h"

static void add_held_face(Diffusion *diffusion, uint32_t index, int axis, int side, double openness) {
  const Node *level = diffusion->substance->faces[axis][side];
  if (level && openness > 0)
    LIST_PUSH(diffusion->held_faces, (BoundaryFace){index, level, diffusion->plan.coupling[axis] * openness});
}

static void find_held_faces(Diffusion *diffusion) {
  const CutGrid *grid = diffusion->grid;
  const Lattice *lattice = grid->lattice;
  for (int face = 0; face < 2 * lattice->box->dimensions; face++) {
    int axis = face / 2, side = face % 2;
    if (lattice->size == 0 || lattice->beside[axis][side] != NO_RANK) continue;
    CellBlock layer = lattice->own;
    layer.first[axis] += side ? layer.count[axis] - 1 : 0;
    layer.count[axis] = 1;
    BLOCK_EACH(layer) {
      size_t index = lattice_index(lattice, x, y, z);
      add_held_face(diffusion, (uint32_t)index, axis, side,
                    2 * grid->aperture[axis][index + (side ? lattice->stride[axis] : 0)]);
    }
  }
  for (size_t i = 0; i < grid->faces.count; i++) {
    CutFace face = grid->faces.items[i];
    if (face.lower == NO_FRAGMENT)
      add_held_face(diffusion, face.upper, face.axis, 0, face.aperture / face.distance);
    if (face.upper == NO_FRAGMENT)
      add_held_face(diffusion, face.lower, face.axis, 1, face.aperture / face.distance);
  }
}

void diffusion_start_multigrid(Diffusion *diffusion, Comm *comm) {
  const double *coupling = diffusion->plan.coupling;
  diffusion->diagonal = cut_grid_array(diffusion->grid);
  diffusion->right = cut_grid_array(diffusion->grid);
  double *is_held = diffusion->substance->fixed_count > 0 ? diffusion->right : NULL,
         range = diffusion_plan_range(&diffusion->plan);
  for (size_t i = 0; i < diffusion->fixed.count; i++) diffusion->right[diffusion->fixed.items[i].index] = 1;
  diffusion->multigrid =
      multigrid_create(diffusion->grid, vec(coupling[0], coupling[1], coupling[2]), is_held, range, comm);
  find_held_faces(diffusion);
  // The pages that updates will use are taken now, and those of solid cells never.
  for (size_t i = 0; i < diffusion->grid->own.count; i++)
    diffusion->diagonal[diffusion->grid->own.items[i]] = diffusion->right[diffusion->grid->own.items[i]] = 0;
}

bool diffusion_solve_by_multigrid(Diffusion *diffusion, const double *levels, const Comm *comm) {
  for (size_t i = 0; i < diffusion->held_faces.count; i++) {
    BoundaryFace face = diffusion->held_faces.items[i];
    diffusion->diagonal[face.index] += face.conductance;
    diffusion->right[face.index] += face.conductance * levels[face.level->serial];
  }
  diffusion_hold_fixed(diffusion, levels);
  int iterations = multigrid_solve(diffusion->multigrid, diffusion->diagonal, diffusion->right,
                                   diffusion->values, diffusion->substance->tolerance, comm);
  multigrid_conserve(diffusion->multigrid, diffusion->values, comm);
  return iterations >= 0;
}
