#include "population/initialiser.h"

#include "base/memory_room.h"
#include "world/walls.h"

#include <inttypes.h>

enum { MOST_AGENTS_ON_A_RANK = 1000000000, MANY_AGENTS = 100000 };

void nursery_free(Nursery *nursery) {
  free((void *)nursery->routines.items);
  map_free(&nursery->routine_of);
}

static const Routine *routine_for(Nursery *nursery, const Action *action) {
  uint32_t index = map_add(&nursery->routine_of, (uintptr_t)action, (uint32_t)nursery->routines.count);
  if (index == nursery->routines.count) {
    Recipe recipe = {.results = {action->value[0], action->value[1], action->value[2]}};
    size_t prepared = index == 0 ? 0 : nursery->machine->library.uniforms.count;
    LIST_PUSH(nursery->routines, routine_compile(&nursery->machine->library, &recipe));
    machine_prepare_from(nursery->machine, prepared);
  }
  return nursery->routines.items[index];
}

static void apply_to_block(Nursery *nursery, const ActionList *settings, const Row *rows, size_t count,
                           Error *error) {
  Frame frame;
  machine_begin_block(nursery->machine, rows, count, &frame);
  for (size_t k = 0; k < settings->count && count > 0; k++) {
    const Routine *routine = routine_for(nursery, &settings->items[k]);
    machine_run(nursery->machine, routine, &frame);
    for (size_t i = 0; i < count; i++)
      effects_assign(nursery->machine->world, &settings->items[k], rows[i],
                     operand_vector(routine_results(routine), i), error);
  }
}

static void apply_to_types(Nursery *nursery, const ActionList *settings, TypeSet types, Row first,
                           Error *error) {
  const Agents *agents = &nursery->machine->world->agents;
  Row rows[BLOCK];
  size_t count = 0;
  for (Row row = first; row < agents->table.owned; row++) {
    rows[count] = row;
    count += types_hold(types, agents->type[row]);
    if (count < BLOCK && row + 1 < agents->table.owned) continue;
    apply_to_block(nursery, settings, rows, count, error);
    count = 0;
  }
}

void nursery_apply(Nursery *nursery, const ActionList *settings, Row first, Error *error) {
  apply_to_types(nursery, settings, UINT64_MAX, first, error);
}

void nursery_set_defaults(Nursery *nursery, Row first, Error *error) {
  const Model *model = nursery->machine->world->model;
  for (size_t type = 0; type < model->types.count; type++)
    apply_to_types(nursery, &model->types.items[type].defaults, UINT64_C(1) << type, first, error);
}

void nursery_finish(Nursery *nursery, const Supply *supply, Row first, Error *error) {
  nursery_set_defaults(nursery, first, error);
  nursery_apply(nursery, &supply->settings, first, error);
  if (supply->placement && supply->placement->finish)
    supply->placement->finish(nursery->machine->world, supply, first, error);
}

// An agent takes at least twice its columns, with the arrays that a step needs. Once steps have been taken,
// what the agents really take says more, unless the memory has plainly gone on something else.
static double bytes_per_agent(const World *world, MemoryRoom room) {
  double least = 2 * (double)table_record_size(&world->agents.table, 0);
  if (world->step == 0 || world->agents.table.owned < MANY_AGENTS) return least;
  return fmax(least, fmin((room.total - room.left) / world->agents.table.owned, 4 * least));
}

bool nursery_has_room(const Nursery *nursery, uint64_t added, Origin origin, Error *error) {
  const World *world = nursery->machine->world;
  const Table *table = &world->agents.table;
  uint64_t wanted = table->owned + added;
  if (wanted <= table->capacity && wanted <= MOST_AGENTS_ON_A_RANK) return true;
  MemoryRoom room = memory_room_of_rank();
  double each = bytes_per_agent(world, room),
         fitting = fmin(room.total / each, table->owned + room.left / each);
  if ((double)wanted <= fmin(fitting, MOST_AGENTS_ON_A_RANK)) return true;
  char reason[100] = "";
  if (fitting < MOST_AGENTS_ON_A_RANK)
    snprintf(reason, sizeof reason, " in its %.0f MB under %s", room.total / 1e6, room.limit);
  return error_at(error, origin,
                  "at step %u, one rank would hold %" PRIu64 " agents, and has room for at most %.0f%s; make "
                  "fewer, or use more nodes",
                  world->step, wanted, floor(fmin(fitting, MOST_AGENTS_ON_A_RANK)), reason);
}

Row nursery_scatter(Nursery *nursery, const Supply *supply, uint64_t total, uint64_t id_base, Error *error) {
  const Space *space = nursery->machine->world->model->space;
  return (supply->placement ? supply->placement->place : space->place)(nursery, supply, total, id_base,
                                                                       error);
}

Row nursery_add_share(Nursery *nursery, const Supply *supply, Share share, uint64_t id_base, Error *error) {
  World *world = nursery->machine->world;
  Agents *agents = &world->agents;
  if (share.count == 0 || !nursery_has_room(nursery, share.count, supply->origin, error))
    return agents->table.owned;
  RandomKey key = random_key(world->model->seed, world->step, (uint64_t)supply->purpose);
  Row first = world_add_agents(world, share.count), row = first;
  for (uint64_t index = share.first; index < share.first + share.count; index++, row++) {
    agents->table.id[row] = id_base ? id_base + index : NEWBORN | random_word(key, index, UINT64_MAX);
    agents->type[row] = (uint8_t)supply->type;
  }
  return first;
}

Row nursery_scatter_in_box(Nursery *nursery, const Supply *supply, uint64_t total, uint64_t id_base,
                           Error *error) {
  World *world = nursery->machine->world;
  Share share = comm_share(world->comm, total);
  RandomKey key = random_key(world->model->seed, world->step, (uint64_t)supply->purpose);
  Row first = nursery_add_share(nursery, supply, share, id_base, error);
  for (Row row = first; row < world->agents.table.owned && error->status == STATUS_OK; row++) {
    Vec point;
    if (!walls_random_point(world->model, supply->region, key, share.first + (row - first), &point))
      error_at(error, supply->origin,
               "there is no room for these agents; make 'in' overlap the space, on the side of the walls "
               "where agents are kept");
    world->agents.place[row] = box_place(world->box, point, 0);
  }
  return first;
}
