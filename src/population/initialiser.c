// Gives new agents their positions and the first values of their fields.
#include "population/initialiser.h"

#include "base/memory_limits.h"
#include "population/start_groups.h"
#include "world/walls.h"

#include <inttypes.h>

enum { MAX_AGENTS_ON_A_RANK = 1000000000, MANY_AGENTS = 100000 };

void initialiser_free(Initialiser *initialiser) {
  free((void *)initialiser->routines.items);
  map_free(&initialiser->routine_of);
}

static const Routine *routine_for(Initialiser *initialiser, const Action *action) {
  uint32_t index =
      map_add(&initialiser->routine_of, (uintptr_t)action, (uint32_t)initialiser->routines.count);
  if (index == initialiser->routines.count) {
    Recipe recipe = {.results = {action->value[0], action->value[1], action->value[2]}};
    size_t prepared = initialiser->machine->library.uniforms.count;
    LIST_PUSH(initialiser->routines, routine_compile(&initialiser->machine->library, &recipe));
    machine_fill_uniforms(initialiser->machine, prepared);
  }
  return initialiser->routines.items[index];
}

static void apply_to_block(Initialiser *initialiser, const ActionList *settings, const Row *rows,
                           size_t count, Error *error) {
  Frame frame;
  double drawn[GROUP_INPUTS][BLOCK], *inputs[GROUP_INPUTS];
  for (int i = 0; initialiser->groups && i < GROUP_INPUTS; i++)
    initialiser->machine->inputs[i] = inputs[i] = drawn[i];
  if (initialiser->groups)
    start_groups_describe(initialiser->groups, initialiser->machine->world->agents.table.id, rows, count,
                          inputs);
  for (size_t k = 0; k < settings->count && count > 0; k++) {
    // Each setting changes the agents, so what was known of the block no longer holds.
    machine_begin_block(initialiser->machine, rows, count, &frame);
    const Routine *routine = routine_for(initialiser, &settings->items[k]);
    machine_run(initialiser->machine, routine, &frame);
    for (size_t i = 0; i < count; i++)
      effects_assign(initialiser->machine->world, &settings->items[k], rows[i],
                     operand_vector(routine_results(routine), i), error);
  }
}

static void apply_to_types(Initialiser *initialiser, const ActionList *settings, TypeSet types, Row first,
                           Error *error) {
  const Agents *agents = &initialiser->machine->world->agents;
  Row rows[BLOCK];
  size_t count = 0;
  for (Row row = first; row < agents->table.owned; row++) {
    rows[count] = row;
    count += types_hold(types, agents->type[row]);
    if (count < BLOCK && row + 1 < agents->table.owned) continue;
    apply_to_block(initialiser, settings, rows, count, error);
    count = 0;
  }
}

void initialiser_apply(Initialiser *initialiser, const ActionList *settings, Row first, Error *error) {
  apply_to_types(initialiser, settings, UINT64_MAX, first, error);
}

void initialiser_set_defaults(Initialiser *initialiser, Row first, Error *error) {
  const Model *model = initialiser->machine->world->model;
  for (size_t type = 0; type < model->types.count; type++)
    apply_to_types(initialiser, &model->types.items[type].defaults, UINT64_C(1) << type, first, error);
}

void initialiser_finish(Initialiser *initialiser, const Source *source, Row first, Error *error) {
  initialiser_set_defaults(initialiser, first, error);
  initialiser_apply(initialiser, &source->settings, first, error);
  if (source->placement && source->placement->finish)
    source->placement->finish(initialiser->machine->world, source, first, error);
}

// An agent takes at least twice its columns, with the arrays that a step needs. Once steps have been taken,
// what the agents really take says more, unless the memory has plainly gone on something else.
static double bytes_per_agent(const World *world, MemoryLimits room) {
  double least = 2 * (double)table_record_size(&world->agents.table, 0);
  if (world->step == 0 || world->agents.table.owned < MANY_AGENTS) return least;
  return fmax(least, fmin((room.total - room.left) / world->agents.table.owned, 4 * least));
}

bool initialiser_has_room(const Initialiser *initialiser, uint64_t added, Origin origin, Error *error) {
  const World *world = initialiser->machine->world;
  const Table *table = &world->agents.table;
  uint64_t wanted = table->owned + added;
  if (wanted <= table->capacity && wanted <= MAX_AGENTS_ON_A_RANK) return true;
  MemoryLimits room = memory_limits_of_rank();
  double each = bytes_per_agent(world, room),
         fitting = fmin(room.total / each, table->owned + room.left / each);
  if ((double)wanted <= fmin(fitting, MAX_AGENTS_ON_A_RANK)) return true;
  char reason[100] = "";
  if (fitting < MAX_AGENTS_ON_A_RANK)
    snprintf(reason, sizeof reason, " in its %.0f MB under %s", room.total / 1e6, room.limit);
  return error_at(error, origin,
                  "at step %u, one rank would hold %" PRIu64 " agents, and has room for at most %.0f%s; make "
                  "fewer, or use more nodes",
                  world->step, wanted, floor(fmin(fitting, MAX_AGENTS_ON_A_RANK)), reason);
}

Row initialiser_scatter(Initialiser *initialiser, const Source *source, uint64_t total, uint64_t id_base,
                        Error *error) {
  const Space *space = initialiser->machine->world->model->space;
  return (source->placement ? source->placement->place : space->place)(initialiser, source, total, id_base,
                                                                       error);
}

Row initialiser_add_share(Initialiser *initialiser, const Source *source, Share share, uint64_t id_base,
                          Error *error) {
  World *world = initialiser->machine->world;
  Agents *agents = &world->agents;
  if (share.count == 0 || !initialiser_has_room(initialiser, share.count, source->origin, error))
    return agents->table.owned;
  RandomKey key = random_key(world->model->seed, world->step, (uint64_t)source->purpose);
  Row first = world_add_agents(world, share.count), row = first;
  for (uint64_t index = share.first; index < share.first + share.count; index++, row++) {
    agents->table.id[row] = id_base ? id_base + index : NEWBORN | random_word(key, index, UINT64_MAX);
    agents->type[row] = (uint8_t)source->type;
  }
  return first;
}

Row initialiser_scatter_in_box(Initialiser *initialiser, const Source *source, uint64_t total,
                               uint64_t id_base, Error *error) {
  World *world = initialiser->machine->world;
  Share share = comm_share(world->comm, total);
  RandomKey key = random_key(world->model->seed, world->step, (uint64_t)source->purpose);
  Row first = initialiser_add_share(initialiser, source, share, id_base, error);
  for (Row row = first; row < world->agents.table.owned && error->status == STATUS_OK; row++) {
    Vec point;
    if (!walls_random_point(world->model, source->region, key, share.first + (row - first), &point))
      error_at(error, source->origin,
               "there is no room for these agents; make 'in' overlap the space, on the side of the walls "
               "where agents are kept");
    world->agents.position[row] = box_position(world->box, point, 0);
  }
  return first;
}
