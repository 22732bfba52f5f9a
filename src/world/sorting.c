// Decides when rows are sorted, and which of them then sleep or are stationary.
#include "world/sorting.h"

#include "world/ghosts.h"
#include "world/row_order.h"

// In rebuilds, which last longer where they make no pair list, and only a step where that has no skin.
enum { SORT_EVERY = 10, SORT_EVERY_WITHOUT_LIST = 2, SORT_EVERY_WITHOUT_SKIN = 30 };
// Turns jump about in memory anyway, and gain only by having each agent's neighbours together.
enum { SORT_EVERY_FOR_TURNS = 20 };
// Agents at rest are kept apart if there are no more than this many others to each. After a setback, so many
// sorts go by without.
enum { OTHERS_PER_STATIONARY = 4, SORTS_AFTER_SETBACK = 16 };
// Choosing the sleeping rows anew costs about as much as this many rebuilds of them all.
enum { REBUILDS_PER_SORT = 4 };
// Rows are sorted out of turn once this share has been attached or released, or has come to rest.
static const double regrouped_share = 0.25, sleeping_share = 0.06;
// The sleeping rows serve for lists that are this much wider than the present one.
static const double sleeping_margin = 1.1;

// Of a grid that suits all but the large agents.
static double list_width(const World *world) {
  return (2.0 * world_ordinary_radius(world) + world->skin) * PAIR_LIST_SLACK;
}

void sorting_wake_all(World *world) {
  if (world->pair_list.sleeping.count > 0) world->sorting.woken_at = world->step;
  pair_list_set_sleeping(&world->pair_list, &world->agents, 0, 0);
}

void sorting_wake_if_outgrown(World *world) {
  const SleepingSet *sleeping = &world->pair_list.sleeping;
  if (list_width(world) > sleeping->width || ghosts_reach_with_skin(world) > sleeping->halo_reach)
    sorting_wake_all(world);
}

// Bodies that have just changed are likely to change again in the same step.
static bool many_could_sleep(World *world) {
  const Agents *agents = &world->agents;
  Row waiting = agents_count_held(agents, world->pair_list.sleeping.count, HELD_PINNED);
  world->sorting.unslept += waiting;
  return (waiting > sleeping_share * agents->table.owned ||
          world->sorting.unslept > (uint64_t)REBUILDS_PER_SORT * agents->table.owned) &&
         waiting > 0 && world->sorting.woken_at != world->step && world_contact_reach(world) > 0;
}

static void put_to_sleep(World *world, Row count) {
  double reach = sleeping_margin * ghosts_reach_with_skin(world);
  pair_list_set_sleeping(&world->pair_list, &world->agents, count, sleeping_margin * list_width(world));
  sleeping_set_keep_border(
      &world->pair_list.sleeping,
      decomposition_border(&world->decomposition, world->comm->rank, world->agents.position, count, reach),
      reach);
  world->sorting.unslept = 0;
}

static uint32_t sort_interval(const World *world) {
  return world->model->is_still            ? SORT_EVERY_FOR_TURNS
         : world_contact_reach(world) == 0 ? SORT_EVERY_WITHOUT_LIST
         : world->skin > 0                 ? SORT_EVERY
                                           : SORT_EVERY_WITHOUT_SKIN;
}

// The first `at_rest` rows have just been put in order.
static void choose_stationary(World *world, Row at_rest) {
  PairList *list = &world->pair_list;
  if (list->is_set_back) world->sorting.sorts_to_wait = SORTS_AFTER_SETBACK;
  list->is_set_back = false;
  world->sorting.sorts_to_wait -= world->sorting.sorts_to_wait > 0;
  bool may_pay = (world->sorting.sorts_to_wait == 0 || list->sleeping.count == at_rest) &&
                 at_rest > (world->agents.table.owned - at_rest) / OTHERS_PER_STATIONARY;
  stationary_free(&list->stationary);
  list->at_rest = may_pay ? at_rest : 0;
  world->sorting.unsettled = 0;
}

// Whether the agents that rest and are not stationary have cost more than choosing those anew would.
static bool is_stationary_stale(World *world) {
  const Stationary *stationary = &world->pair_list.stationary;
  const Agents *agents = &world->agents;
  uint64_t loose = stationary->loose.count;
  for (Row row = stationary->end; row < agents->table.owned; row++) loose += agents->motion[row].mass == 0;
  world->sorting.unsettled += loose * sort_interval(world);
  return world->sorting.unsettled > 2 * (uint64_t)stationary->end ||
         stationary->skin > 2 * world->skin + list_width(world) / 10;
}

void sorting_sort_if_due(World *world) {
  Agents *agents = &world->agents;
  PairList *list = &world->pair_list;
  Row owned = agents->table.owned,
      held = list->sleeping.count + agents_count_held(agents, list->sleeping.count, HELD_MOVING);
  bool rests = many_could_sleep(world),
       is_regrouped = fabs((double)held - world->sorting.held_when_sorted) > regrouped_share * owned;
  if (!rests && !is_regrouped && world->rebuilds < world->sorting.next_sort) return;
  // Sorting needs about as much scratch as the old list took.
  packed_pairs_free(&list->near);
  Row stationary = list->stationary.end, first = rests ? 0 : world_first_loose_row(world);
  bool spares = !rests && !is_regrouped && stationary > 0 && stationary >= first && stationary <= owned &&
                !is_stationary_stale(world);
  double width = world_contact_reach(world) > 0 ? list_width(world) : world->sensing_reach;
  RestingRows resting =
      row_order_sort(agents, spares ? stationary : first, width, world_ordinary_radius(world));
  if (rests) put_to_sleep(world, resting.sleepers);
  if (!spares && !world->model->patches) choose_stationary(world, first + resting.at_rest);
  world->sorting.held_when_sorted = held;
  world->sorts++;
  world->sorting.next_sort = world->rebuilds + sort_interval(world);
}
