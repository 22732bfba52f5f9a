// Makes the starting agents: at random, on a lattice, or from files.
#include "population/start.h"

#include "population/start_file.h"
#include "world/walls.h"

static const double most_lattice_points = 1e11;

// A lattice is fixed to the space, with its first points half a spacing from the origin.
typedef struct {
  Vec first;
  uint64_t counts[3];
  double total;
} StartLattice;

static StartLattice lattice_over(const Model *model, const Source *source) {
  const Box *box = &model->box;
  Bounds bounds = {box->origin, vec_add(box->origin, box->size)};
  if (source->region != NO_INDEX)
    bounds = bounds_intersection(bounds, region_bounds(model->regions.items[source->region].shape));
  StartLattice lattice = {.counts = {1, 1, 1}, .total = 1};
  for (int axis = 0; axis < box->dimensions; axis++) {
    double origin = box->origin.at[axis], low = floor((bounds.low.at[axis] - origin) / source->spacing);
    double end = fmin(ceil((bounds.high.at[axis] - origin) / source->spacing),
                      floor(box->size.at[axis] / source->spacing + 1e-6));
    lattice.first.at[axis] = origin + (low + 0.5) * source->spacing;
    lattice.counts[axis] = (uint64_t)fmin(fmax(end - low, 0), 2 * most_lattice_points);
    lattice.total *= (double)lattice.counts[axis];
  }
  return lattice;
}

static Vec lattice_point(const StartLattice *lattice, double spacing, uint64_t index) {
  Vec point = lattice->first;
  for (int axis = 0; axis < 3; index /= lattice->counts[axis++])
    point.at[axis] += (double)(index % lattice->counts[axis]) * spacing;
  return point;
}

// Returns the number of agents made, on all ranks.
static uint64_t add_lattice(Initialiser *initialiser, const Source *source, uint64_t first_id, Error *error) {
  World *world = initialiser->machine->world;
  const Model *model = world->model;
  Agents *agents = &world->agents;
  const Comm *comm = world->comm;
  StartLattice lattice = lattice_over(model, source);
  if (lattice.total > most_lattice_points)
    return error_at(error, source->origin,
                    "the lattice has %.3g points, and the limit is %g; widen its spacing", lattice.total,
                    most_lattice_points);
  Share share = comm_share(comm, (uint64_t)lattice.total);
  bool fills_space = source->region == NO_INDEX && model->walls.count == 0 && !model_has_floors(model);
  if (fills_space && !initialiser_has_room(initialiser, share.count, source->origin, error)) share.count = 0;
  Row first = agents->table.owned;
  for (uint64_t index = share.first; index < share.first + share.count; index++) {
    Position position = box_position(world->box, lattice_point(&lattice, source->spacing, index), 0);
    Vec point = box_point(world->box, position);
    if ((source->region != NO_INDEX && !region_contains(model->regions.items[source->region].shape, point)) ||
        !walls_allow(model, point))
      continue;
    if (agents->table.owned == agents->table.capacity &&
        !initialiser_has_room(initialiser, 1, source->origin, error))
      break;
    Row row = world_add_agents(world, 1);
    agents->type[row] = (uint8_t)source->type;
    agents->position[row] = position;
  }
  first_id += comm_offset(comm, agents->table.owned - first);
  for (Row row = first; row < agents->table.owned; row++) agents->table.id[row] = first_id++;
  uint64_t total = comm_total(comm, agents->table.owned - first);
  if (total == 0)
    error_at(error, source->origin,
             "no point of the lattice lies where agents may be; narrow its spacing, or check 'in'");
  return total;
}

void start_populate(Initialiser *initialiser, Error *error) {
  World *world = initialiser->machine->world;
  const Model *model = world->model;
  uint64_t next_id = start_files_read(initialiser, error) + 1;
  // Those that follow take the sites that these have left vacant.
  if (model_is_discrete(model) && comm_agree(world->comm, error)) model->space->distribute(world);
  for (size_t i = 0; i < model->start.count && comm_agree(world->comm, error); i++) {
    const Source *source = &model->start.items[i];
    if (source->path) continue;
    Row first = world->agents.table.owned;
    if (source->kind == SOURCE_RANDOM)
      initialiser_scatter(initialiser, source, (uint64_t)source->count, next_id, error);
    next_id += source->kind == SOURCE_LATTICE ? add_lattice(initialiser, source, next_id, error)
                                              : (uint64_t)source->count;
    if (next_id > LAST_STARTING_ID + 1)
      error_at(error, source->origin,
               "these agents' ids would pass 2^50; give those in the files smaller ones");
    initialiser_finish(initialiser, source, first, error);
  }
}
