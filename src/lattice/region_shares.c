// Measures the parts of cells and fragments that lie in a region.
#include "lattice/region_shares.h"

#include "base/maths.h"

typedef struct {
  const Lattice *lattice;
  const CutGrid *grid; // or NULL
} SharedCells;

// Of a box, by halving it where the region's surface is near. That is taken to be flat in the last boxes.
static double share_inside(const Region *region, Vec centre, Vec size, int dimensions, int halvings) {
  double reach = vec_length(size) / 2, share = 0;
  Vec outward = {0};
  double distance = region_distance(region, centre, reach, &outward);
  if (!(fabs(distance) < reach)) return distance < 0;
  if (halvings == 0) {
    double width = vec_length(vec(size.x * outward.x, size.y * outward.y, size.z * outward.z));
    return width > 0 ? greater_of(lesser_of(0.5 - distance / width, 1), 0) : distance < 0;
  }
  for (unsigned child = 0; child < 1U << dimensions; child++) {
    Vec middle = centre;
    for (int axis = 0; axis < dimensions; axis++)
      middle.at[axis] += (child >> axis & 1 ? 0.25 : -0.25) * size.at[axis];
    share += share_inside(region, middle, vec_scale(size, 0.5), dimensions, halvings - 1);
  }
  return share / (1U << dimensions);
}

// Enough to resolve a region that is small or thin beside a cell.
static int halvings_for(const Region *region, const Lattice *lattice) {
  enum { FEWEST = 2, MOST = 6, BOXES_ACROSS = 12 };
  Vec size = bounds_size(region_bounds(region));
  int halvings = FEWEST;
  for (int axis = 0; axis < lattice->box->dimensions; axis++)
    while (halvings < MOST && ldexp(size.at[axis], halvings) < BOXES_ACROSS * lattice->spacing.at[axis])
      halvings++;
  return halvings;
}

// In a cell that both a wall and the region's surface cut, each sample stands for a cube of its volume.
static void share_among_fragments(SharedCells on, const Region *region, LatticeIndex cell, float *shares) {
  CutCell cut = {0};
  int dimensions = on.lattice->box->dimensions;
  cut_cell(&cut, on.grid->obstacles, cut_grid_box(on.lattice, cell));
  double *inside = NEW(double, cut.fragments.count);
  for (size_t i = 0; i < cut.samples.count; i++) {
    CutSample sample = cut.samples.items[i];
    Vec size =
        vec_scale(bounds_size(cut.box), dimensions == 2 ? sqrt(sample.volume) : maths_cbrt(sample.volume));
    if (sample.fragment != NO_FRAGMENT)
      inside[sample.fragment] += sample.volume * share_inside(region, sample.at, size, dimensions, 0);
  }
  for (uint32_t number = 0; number < cut.fragments.count; number++)
    shares[cut_grid_index(on.grid, fragment_id(on.lattice, cell, number))] =
        (float)(inside[number] / cut.fragments.items[number].volume);
  free(inside);
  cut_cell_free(&cut);
}

static void share_cell(SharedCells on, const Region *region, LatticeIndex cell, int halvings, float *shares) {
  Bounds box = cut_grid_box(on.lattice, cell);
  size_t index = lattice_index(on.lattice, cell.at[0], cell.at[1], cell.at[2]);
  if (on.grid && on.grid->volume[index] == 0) return;
  double share =
      share_inside(region, bounds_centre(box), bounds_size(box), on.lattice->box->dimensions, halvings);
  if (share > 0 && on.grid && on.grid->is_cut[index])
    share_among_fragments(on, region, cell, shares);
  else
    shares[index] = (float)share;
}

void region_shares_find(const Lattice *lattice, const CutGrid *grid, const Region *region, float *shares) {
  int halvings = halvings_for(region, lattice);
  BLOCK_EACH(lattice->own)
  share_cell((SharedCells){lattice, grid}, region, (LatticeIndex){{x, y, z}}, halvings, shares);
}
