// Makes the patches, and chooses the patches of new agents.
#include "features/patches/placement.h"

#include "features/patches/rasters.h"
#include "features/patches/vacancies.h"

#include <inttypes.h>

enum { SHUFFLE_ROUNDS = 8, LEAST_HALF_BITS = 4 };

// A random permutation of the numbers below `count`, one number at a time: a Feistel network over a few more
// bits than they need, which is applied until it gives one of them (Black and Rogaway, 2002).
static uint32_t shuffled(RandomKey key, uint32_t number, uint32_t count) {
  int half = LEAST_HALF_BITS;
  while (UINT64_C(1) << 2 * half < count) half++;
  uint32_t mask = (UINT32_C(1) << half) - 1;
  uint64_t salt = random_word(key, 0, 0);
  do {
    for (uint64_t round = 0; round < SHUFFLE_ROUNDS; round++) {
      uint32_t low = number & mask;
      number =
          low << half | ((number >> half ^ (uint32_t)random_scramble(salt + (round << 32 | low))) & mask);
    }
  } while (number >= count);
  return number;
}

static Row place_on(Initialiser *initialiser, const Source *source, const CellSet *cells, uint64_t total,
                    uint64_t id_base, Error *error) {
  World *world = initialiser->machine->world;
  Share share = comm_share(world->comm, total);
  RandomKey key = random_key(world->model->seed, world->step, (uint64_t)source->purpose);
  Row first = initialiser_add_share(initialiser, source, share, id_base, error);
  for (Row row = first; row < world->agents.table.owned; row++) {
    uint64_t index = share.first + (row - first);
    uint32_t n = source->placement == &ON_VACANT_PATCHES ? shuffled(key, (uint32_t)index, cells->count)
                                                         : vacancies_lot(key, index, 0, cells->count);
    agents_place(&world->agents, row, patch_centre(vacancies_tiling(world), cell_set_nth(cells, n)));
  }
  return first;
}

static Row place_on_any(Initialiser *initialiser, const Source *source, uint64_t total, uint64_t id_base,
                        Error *error) {
  const CellSet *open = vacancies_open_cells(initialiser->machine->world, source->region);
  if (open->count == 0 && total > 0)
    error_at(error, source->origin,
             "there is no patch for these agents; make 'in' hold the centre of one, on the side of the walls "
             "where agents are kept");
  return place_on(initialiser, source, open, open->count > 0 ? total : 0, id_base, error);
}

// A source adds as many as there is room for.
static Row place_on_vacant(Initialiser *initialiser, const Source *source, uint64_t total, uint64_t id_base,
                           Error *error) {
  World *world = initialiser->machine->world;
  const CellSet *open = vacancies_open_cells(world, source->region);
  CellSet *vacant = &patch_state(world)->vacant;
  vacancies_update(world);
  for (size_t i = 0; i < vacant->word_count; i++) vacant->words[i] &= open->words[i];
  cell_set_recount(vacant);
  if (total > vacant->count && world->step == 0)
    error_at(error, source->origin,
             "%" PRIu64 " agents need a patch each, and only %u are vacant; add fewer, or write 'on: "
             "patches' to let them share",
             total, vacant->count);
  return place_on(initialiser, source, vacant, total < vacant->count ? total : vacant->count, id_base, error);
}

static void explain(const Model *model, const Source *source) {
  (void)model;
  fputs(source->placement == &ON_PATCHES ? " on random patches" : " on random vacant patches, one to each",
        stdout);
}

const Placement ON_PATCHES = {.place = place_on_any, .explain = explain};
const Placement ON_VACANT_PATCHES = {.place = place_on_vacant, .explain = explain};

static bool has_patches(const World *world) {
  bool has = false;
  for (Row row = 0; !has && row < world->agents.table.owned; row++)
    has = types_hold(world->model->patches, world->agents.type[row]);
  return comm_any(world->comm, has);
}

void patches_make(Initialiser *initialiser, Error *error) {
  World *world = initialiser->machine->world;
  const PatchSettings *settings = patch_settings(world->model);
  Share share = comm_share(world->comm, settings->tiling.total);
  if (!settings->have_rows || world->is_from_snapshot || has_patches(world) ||
      !initialiser_has_room(initialiser, share.count, settings->origin, error))
    return;
  Row first = world_add_agents(world, share.count);
  for (Row row = first; row < world->agents.table.owned; row++) {
    Cell cell = (Cell)share.first + (row - first);
    world->agents.table.id[row] = FIRST_PATCH_ID + cell;
    world->agents.type[row] = (uint8_t)settings->type;
    agents_place(&world->agents, row, patch_centre(&settings->tiling, cell));
  }
  patch_rasters_read(world, first, (Cell)share.first, error);
  machine_prepare(initialiser->machine);
  initialiser_set_defaults(initialiser, first, error);
}
