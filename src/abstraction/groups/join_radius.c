// Sets the distance within which agents may group, from their density.
#include "abstraction/groups/join_radius.h"

#include "base/maths.h"
#include "base/random.h"

enum { BUCKETS = 256, MAX_TRIES = 12 };

// As factors on the count of others: the miss that is let stand, and the one that no search can afford.
static const double near_miss = 1.6, hopeless_miss = 16;

// The mean, over agents, of the others in the same cell of a lattice. It comes from the sum of the cells'
// squared counts, by the sketch of Alon, Matias and Szegedy, which is the same on any ranks.
static double others_in_cell(const World *world, double side) {
  const Agents *agents = &world->agents;
  uint64_t sums[BUCKETS + 1] = {0};
  Vec scale = vec_scale(world->box->quantum, 1 / side);
  for (Row row = 0; row < agents->table.owned; row++) {
    if (!types_hold(sharing_settings(world->model)->types, agents->type[row])) continue;
    uint64_t cell = 1;
    for (int axis = 0; axis < world->box->dimensions; axis++)
      cell = random_scramble(cell + (uint64_t)(int64_t)(agents->position[row].at[axis] * scale.at[axis]));
    sums[cell % BUCKETS] += cell >> 63 ? 1 : UINT64_MAX;
    sums[BUCKETS]++;
  }
  comm_sum(world->comm, sums, LENGTH(sums));
  double squares = 0;
  for (size_t i = 0; i < BUCKETS; i++) squares += (double)(int64_t)sums[i] * (double)(int64_t)sums[i];
  return squares / fmax((double)sums[BUCKETS], 1) - 1;
}

double crowding_radius(const World *world, double last) {
  const SharingSettings *settings = sharing_settings(world->model);
  bool is_flat = world->box->dimensions == 2;
  // Of a cell that is as large as a ball of radius 1.
  double side = is_flat ? sqrt(M_PI) : maths_cbrt(4 * M_PI / 3), excess = 1;
  double widest = settings->widest_radius, radius = last > 0 ? fmin(last, widest) : widest;
  for (int tries = 0; tries < MAX_TRIES && radius > world->box->quantum.x; tries++) {
    excess = fmax(others_in_cell(world, side * radius), 1) / (2 * settings->largest);
    if (excess < near_miss && (excess * near_miss > 1 || radius == widest)) break;
    radius = fmin(radius / (is_flat ? sqrt(excess) : maths_cbrt(excess)), widest);
  }
  return excess < hopeless_miss ? radius : 0;
}
