// Makes the starting agents: at random, on a lattice, or from files.
#include "population/start.h"

#include "population/start_file.h"
#include "population/start_groups.h"
#include "population/start_lattice.h"

// Returns how many groups there are.
static uint64_t finish_groups(Initialiser *initialiser, const Source *source, Row first, uint64_t first_id,
                              uint64_t first_number, Error *error) {
  World *world = initialiser->machine->world;
  if (!comm_agree(world->comm, error)) return 0;
  DrawnGroups groups = start_groups_draw(world, source, first_id, first_number);
  initialiser_set_defaults(initialiser, first, error);
  initialiser->groups = &groups;
  initialiser_apply(initialiser, &source->settings, first, error);
  initialiser->groups = NULL;
  if (source->placement && source->placement->finish) source->placement->finish(world, source, first, error);
  free(groups.block_starts.items);
  return groups.count;
}

void start_populate(Initialiser *initialiser, Error *error) {
  World *world = initialiser->machine->world;
  const Model *model = world->model;
  uint64_t next_id = start_files_read(initialiser, error) + 1, next_group = 1;
  // Those that follow take the sites that these have left vacant.
  if (model_is_discrete(model) && comm_agree(world->comm, error)) model->space->distribute(world);
  for (size_t i = 0; i < model->start.count && comm_agree(world->comm, error); i++) {
    const Source *source = &model->start.items[i];
    if (source->path) continue;
    Row first = world->agents.table.owned;
    uint64_t first_id = next_id;
    if (source->kind == SOURCE_RANDOM)
      initialiser_scatter(initialiser, source, (uint64_t)source->count, next_id, error);
    next_id += source->kind == SOURCE_LATTICE ? start_lattice_add(initialiser, source, next_id, error)
                                              : (uint64_t)source->count;
    if (next_id > LAST_STARTING_ID + 1)
      error_at(error, source->origin,
               "these agents' ids would pass 2^50; give those in the files smaller ones");
    if (source->groups)
      next_group += finish_groups(initialiser, source, first, first_id, next_group, error);
    else
      initialiser_finish(initialiser, source, first, error);
  }
}
