// The exchange that ends a step in the box: migrates agents, rebuilds lists if need be, and updates ghosts.
#include "world/box.h"
#include "world/ghosts.h"
#include "world/sorting.h"

#include <string.h>

enum { RADII_SAMPLED = 512, RADIUS_STEPS = 1 << 20 };
// As shares of the mean diameter, or else of the longest search.
static const double contact_skin = 0.55, sensing_skin = 0.25;
// Among points, the mean diameter counts as this share of the largest.
static const double least_skin = 0.01;
// The next step is expected to add no more than this many times the drift of the last.
static const double drift_margin = 1.05;

static void choose_skin(World *world, SkinRecord last) {
  double contact_reach = world_contact_reach(world), chosen = world->model->tuning.skin;
  double usual = world->model->is_still ? 0
                 : contact_reach > 0
                     ? contact_skin * fmax(2.0 * world->mean_radius, least_skin * contact_reach)
                     : sensing_skin * world->sensing_reach;
  world->skin =
      fmin(chosen >= 0 ? chosen : skin_choose(&world->skin_choice, usual, last), world->widest_skin);
}

static void migrate(World *world) {
  Table *table = &world->agents.table;
  Row first = world_first_loose_row(world), count = table->owned - first;
  uint8_t *fates = world->fate.items + first, removed = 0;
  for (Row i = 0; i < count; i++) removed |= fates[i] &= FATE_REMOVED;
  SendList leaving = decomposition_emigrants(&world->decomposition, world->comm->rank,
                                             world->agents.position + first, removed ? fates : NULL, count);
  send_list_offset(&leaving, first);
  migrate_rows(table, &leaving, world->comm);
  world_clear_fates(world);
}

// Without a space, the newborn are dealt out among some of the cells by their random keys.
static uint32_t cell_of_newborn(const World *world, Row row) {
  enum { CELLS_USED = 1 << 12 };
  const Agents *agents = &world->agents;
  return agents->position ? decomposition_cell(&world->decomposition, agents->position[row])
                          : (uint32_t)(agents->table.id[row] % CELLS_USED);
}

void world_name_rows(World *world, const RowList *rows, size_t first, Error *error) {
  Agents *agents = &world->agents;
  size_t count = rows->count - first;
  IdRequest *newborn = NEW(IdRequest, count);
  for (size_t i = 0; i < count; i++) {
    Row row = rows->items[first + i];
    newborn[i] =
        (IdRequest){.seniority = agents->table.id[row], .index = row, .cell = cell_of_newborn(world, row)};
  }
  ids_issue(&world->ids, ID_BORN, newborn, count, error);
  for (size_t i = 0; i < count; i++) agents->table.id[newborn[i].index] = newborn[i].id;
  for (size_t i = 0; world->model->output.logs && i < count; i++)
    journal_add(&world->births, agents, newborn[i].index, world->step);
  free(newborn);
}

void world_name_newborn(World *world, Error *error) {
  const Table *table = &world->agents.table;
  RowList newborn = {0};
  if (world->keeps_newborn) return;
  for (Row row = world_first_loose_row(world); row < table->owned; row++)
    if (table->id[row] & NEWBORN) LIST_PUSH(newborn, row);
  world_name_rows(world, &newborn, 0, error);
  free(newborn.items);
}

uint64_t box_sum_radii(const World *world) {
  Row owned = world->agents.table.owned - world->patches.count, stride = owned / RADII_SAMPLED + 1, count = 0;
  const Position *positions = world->agents.position + world->patches.count;
  double sum = 0;
  for (Row row = stride / 2; row < owned; row += stride, count++) sum += positions[row].radius;
  return sum > 0 ? (uint64_t)(sum / count / world->largest_radius * RADIUS_STEPS * owned) : 0;
}

// A small change would only unsettle the grids that were made to suit the old mean.
void box_note_radii(World *world, uint64_t sum, uint64_t count) {
  float mean = count > 0 ? world->largest_radius * (float)sum / (float)count / RADIUS_STEPS : 0;
  if (fabsf(mean - world->mean_radius) > mean / 4) world->mean_radius = mean;
}

// Every rank's verdicts travel with its population.
static bool list_pairs(World *world, Error *error) {
  enum { POPULATION, RADII, CROWDED, FAILED };
  double reach = world_contact_reach(world);
  world->has_pair_list = reach > 0;
  for (;;) {
    bool fits = pair_list_make(&world->pair_list, &world->agents, world->active.held > 0, reach,
                               world_ordinary_radius(world), world->skin);
    uint64_t sums[] = {[POPULATION] = world->agents.table.owned - world->patches.count,
                       [RADII] = box_sum_radii(world),
                       [CROWDED] = !fits,
                       [FAILED] = error->status != STATUS_OK};
    comm_sum(world->comm, sums, LENGTH(sums));
    world->population = sums[POPULATION];
    box_note_radii(world, sums[RADII], world->population);
    if (sums[FAILED]) return comm_agree(world->comm, error);
    if (!sums[CROWDED]) return true;
    if (world->skin == 0)
      return error_at(
          error, (Origin){world->model->path, 0},
          "at step %u, agents overlap over %d others each, or one rank has over 2 billion contacts; "
          "spread them out, check the units of 'radius', or use more ranks",
          world->step, 2 * MAX_PAIRS_PER_AGENT);
    world->skin = world->widest_skin = world->skin > reach / 100 ? world->skin / 16 : 0;
  }
}

static bool rebuild(World *world, bool disturbed, Error *error) {
  Agents *agents = &world->agents;
  const SleepingSet *sleeping = &world->pair_list.sleeping;
  bool interacts = world_reach(world) > 0;
  world_update_members(world, ROW_NONE);
  sorting_wake_if_outgrown(world);
  migrate(world);
  patch_rows_gather(world);
  if (disturbed) world_name_newborn(world, error);
  if (interacts) sorting_sort_if_due(world);
  SendList copies = ghosts_choose(world);
  world->ghost_reach = ghosts_reach(world);
  halo_build(&world->halo, &agents->table, &copies, world->comm);
  active_set_build(&world->active, agents, sleeping->count, sleeping->largest_radius);
  active_set_start_at(&world->active, world->patches.count);
  siblings_forget(world->siblings);
  bool listed = list_pairs(world, error);
  // Without a skin, a list would last only if nothing moved; and bodies measure their members' drift
  // themselves.
  pair_list_anchor(&world->pair_list, agents, world_first_loose_row(world),
                   (interacts && !world->model->is_still && (world->skin > 0 || !disturbed)) ||
                       world->active.held > world->active.at_rest);
  world->drift = (Drift){.largest_radius = world->largest_radius};
  world->carried = 0;
  world->disturbed = false;
  world->rebuilds++;
  return listed;
}

static void note_removals(World *world) {
  Agents *agents = &world->agents;
  SleepingSet *sleeping = &world->pair_list.sleeping;
  if (!sleeping_set_evict(sleeping, &world->pair_list.stationary, agents, world->fate.items))
    sorting_wake_all(world);
  for (Row row = world_first_loose_row(world); (row = world_next_fated(world, row)) != ROW_NONE; row++) {
    if (!(world->fate.items[row] & FATE_REMOVED)) continue;
    if (world->model->output.logs && !(agents->table.id[row] & NEWBORN))
      journal_add(&world->removals, agents, row, world->step);
    agents->position[row].radius = 0;
  }
}

// It sets the scale of forces, and so must be that of the living. Where radii never change, none of the older
// agents is larger than the largest was.
static float largest_living_radius(const World *world) {
  const Agents *agents = &world->agents;
  const PairList *list = &world->pair_list;
  Row old =
      world->model->fields.items[FIELD_RADIUS].changes ? world_first_loose_row(world) : list->anchors.end;
  float largest =
      fmaxf(list->sleeping.largest_radius, agents_largest_radius(agents, old, agents->table.owned));
  for (Row row = world_first_loose_row(world); row < old && largest < world->largest_radius; row++)
    largest = agents->position[row].radius > largest ? agents->position[row].radius : largest;
  return largest;
}

// On this rank: the pairs that were no contacts when last tested, for each row that a rebuild handles.
static double idle_pairs(const World *world) {
  const PairList *list = &world->pair_list;
  // A pair of sleeping members costs this many more, since both must be put in place for it.
  const double member_surcharge = 1.5;
  double rows = (double)(world->agents.table.count - world_first_loose_row(world)) + 1;
  double members = fmax((double)world->active.held - list->sleeping.count, 0);
  double idle = (double)world->pairs_tested - (double)world->contacts.first.count;
  return world->has_pair_list ? idle * (1 + member_surcharge * members / rows) / rows : -1;
}

enum { SEEN_FAILURE, SEEN_DISTURBANCE, SEEN_DRIFT, SEEN_RADIUS, SEEN_IDLE_PAIRS, SEEN_PARTS };

// The rebuild is decided by the largest of these on any rank.
static void take_stock(World *world, const Error *error, double seen[SEEN_PARTS]) {
  const Drift *drift = &world->drift;
  bool is_anchored = world->pair_list.anchors.word[0] || world->model->is_still;
  if (world->disturbed) note_removals(world);
  seen[SEEN_FAILURE] = error->status != STATUS_OK;
  seen[SEEN_DISTURBANCE] = world->disturbed;
  seen[SEEN_DRIFT] =
      is_anchored ? fmax(sqrtf(drift->moved_squared) + drift->grown, world->carried) : INFINITY;
  seen[SEEN_RADIUS] = world->disturbed || !is_anchored
                          ? largest_living_radius(world)
                          : fmaxf(drift->largest_radius, world->active.largest_held_radius);
  seen[SEEN_IDLE_PAIRS] = idle_pairs(world);
}

static bool needs_rebuild(const World *world, const double seen[SEEN_PARTS]) {
  bool touches = world->has_contacts && seen[SEEN_RADIUS] > 0,
       interacts = touches || world->spring_reach + world->sensing_reach > 0;
  return seen[SEEN_DISTURBANCE] > 0 || (touches && !world->has_pair_list) ||
         (interacts && 2 * seen[SEEN_DRIFT] > world->skin);
}

static void forget_contacts(World *world) {
  world->pages_tested = world->pairs_tested = world->contacts.first.count = world->contacts.second.count = 0;
}

// Does what needs no ghost, while messages are under way.
static void work_meanwhile(World *world, Reduction *reduction) {
  InteriorWork work = world->interior_work;
  if (!work.advance || world->comm->size == 1) return;
  double began = comm_clock();
  while (work.advance(work.context, world)) {
    comm_max_progress(reduction);
    halo_refresh_progress(&world->halo);
  }
  world->interior_seconds += comm_clock() - began;
}

// Most steps need no rebuild. When that is likely, ghosts are sent and the next step is begun while the ranks
// agree on it, and the rare mistake costs only that work.
static bool is_rebuild_unlikely(const World *world) {
  const Forecast *forecast = &world->forecast;
  return world->comm->size > 1 && forecast->is_calm &&
         (world_reach(world) == 0 ||
          2 * (forecast->drift + drift_margin * forecast->drift_in_step) < world->skin);
}

static void update_forecast(World *world, const double seen[SEEN_PARTS], bool rebuilds) {
  Forecast *forecast = &world->forecast;
  forecast->is_calm = seen[SEEN_DISTURBANCE] == 0 && seen[SEEN_RADIUS] == world->largest_radius;
  forecast->drift_in_step = seen[SEEN_DRIFT] - forecast->drift;
  forecast->drift = rebuilds ? 0 : seen[SEEN_DRIFT];
}

bool box_exchange(World *world, Error *error) {
  Table *table = &world->agents.table;
  double seen[SEEN_PARTS];
  Reduction reduction = {0};
  take_stock(world, error, seen);
  bool is_early = is_rebuild_unlikely(world),
       may_work = seen[SEEN_FAILURE] == 0 && !needs_rebuild(world, seen);
  world->exchanges++;
  forget_contacts(world);
  comm_max_begin(world->comm, seen, SEEN_PARTS, &reduction);
  if (is_early) halo_refresh_begin(&world->halo, table, world->comm);
  if (is_early && may_work) work_meanwhile(world, &reduction);
  comm_max_end(&reduction);
  bool fails = seen[SEEN_FAILURE] > 0, rebuilds = needs_rebuild(world, seen),
       disturbed = seen[SEEN_DISTURBANCE] > 0;
  update_forecast(world, seen, rebuilds);
  world->largest_radius = (float)seen[SEEN_RADIUS];
  if (is_early && (fails || rebuilds)) halo_refresh_discard(&world->halo);
  if (fails) return comm_agree(world->comm, error);
  if (rebuilds) {
    choose_skin(world, (SkinRecord){world->step, disturbed, seen[SEEN_DRIFT], seen[SEEN_IDLE_PAIRS]});
    forget_contacts(world);
    return rebuild(world, disturbed, error);
  }
  if (!is_early) {
    halo_refresh_begin(&world->halo, table, world->comm);
    work_meanwhile(world, &reduction);
  }
  halo_refresh_end(&world->halo, table);
  return true;
}
