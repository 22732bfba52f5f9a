// Counts the earlier turns that each one waits for, and releases it when they are over.
#include "features/sites/waves.h"

#include <string.h>

// Turns come in no order of the sites, so what a site needs is asked for this many turns ahead, in stages.
// In a plain list of sites, it is the second many.
enum { AHEAD = 6, FAR_AHEAD = 32, TURNS_AT_ONCE = 2048 };

static inline Row at_most(Row row, Row most) {
  return row < most ? row : most;
}

static void list_inward_arcs(Waves *waves) {
  const SiteGraph *graph = waves->graph;
  Row owned = graph->table.owned, ghosts = graph->table.count - owned;
  free(waves->first_inward);
  free(waves->inward);
  uint32_t *first = waves->first_inward = NEW(uint32_t, (size_t)ghosts + 1);
  for (int fills = 0; fills < 2; fills++) {
    for (Row site = 0; ghosts > 0 && site < graph->table.count; site++)
      FOR_ARCS (arc, graph, site) {
        Row to = site_graph_follow(graph, site, arc);
        if (to >= owned && fills) waves->inward[--first[to - owned]] = site;
        if (to >= owned && !fills) first[to - owned]++;
      }
    if (fills) break;
    for (Row ghost = 0; ghost < ghosts; ghost++) first[ghost + 1] += first[ghost];
    waves->inward = NEW(Row, first[ghosts]);
  }
}

// The sites next to one are `base` plus each step.
typedef struct {
  const Row *step, *end;
  Row base;
} Surroundings;

static inline Surroundings surroundings_of(const Waves *waves, Row site) {
  const SiteGraph *graph = waves->graph;
  if (site >= graph->table.owned) {
    const uint32_t *first = waves->first_inward + (site - graph->table.owned);
    return (Surroundings){waves->inward + first[0], waves->inward + first[1], 0};
  }
  SiteArcs arcs = site_graph_arcs(graph, site);
  return (Surroundings){graph->arc_step + arcs.first, graph->arc_step + arcs.end, site};
}

static inline void fetch_arcs(const SiteGraph *graph, Row soon, Row later, Row last) {
  __builtin_prefetch(graph->arc_step + graph->first_arc[graph->stencil_of[soon]]);
  __builtin_prefetch(graph->first_arc + graph->stencil_of[later]);
  __builtin_prefetch(graph->stencil_of + last);
}

static void draw_order(Waves *waves, const World *world, const TurnPass *pass) {
  const Agents *agents = &world->agents;
  const Row *site_rows = site_columns(agents)->site_row;
  RandomKey key = random_key(world->model->seed, world->step, PURPOSE_TURN);
  LIST_RESIZE(waves->turn, (size_t)waves->graph->table.count + 1);
  memset(waves->turn.items, 0xff, waves->turn.count * sizeof(uint64_t));
  for (Row row = 0; row < agents->table.count; row++)
    if (types_hold(pass->types, agents->type[row]) && site_rows[row] != ROW_NONE &&
        !sites_is_newborn(world, row))
      waves->turn.items[site_rows[row]] = waves_turn_of(pass, key, agents->table.id[row]);
}

// Where turns write only their own agents, each waits for the earlier ones next to it.
static void count_earlier_neighbours(Waves *waves) {
  const SiteGraph *graph = waves->graph;
  const uint64_t *turn = waves->turn.items;
  for (Row site = 0; site < graph->table.owned; site++) {
    if (turn[site] == NO_TURN) continue;
    uint32_t earlier = 0;
    FOR_ARCS (arc, graph, site) earlier += turn[site_graph_follow(graph, site, arc)] < turn[site];
    waves->waits.items[site] = earlier;
  }
}

static void sort_turns(Waves *waves) {
  Row sites = waves->graph->table.count;
  LIST_RESERVE(waves->unsorted, (size_t)sites + 1);
  size_t count = 0;
  for (Row site = 0; site < sites; site++) {
    waves->unsorted.items[count] = (KeyedRow){waves->turn.items[site], site};
    count += waves->turn.items[site] != NO_TURN;
  }
  LIST_RESIZE(waves->sorted, count);
  key_sort(waves->unsorted.items, waves->sorted.items, count);
}

// Appends the sites next to this one. There is then room for one more.
static inline void list_surroundings(const Waves *waves, Row site, RowList *list) {
  Surroundings near = surroundings_of(waves, site);
  size_t count = (size_t)(near.end - near.step);
  LIST_RESERVE(*list, list->count + count + 1 + FAR_AHEAD);
  Row *items = list->items + list->count;
  for (size_t i = 0; i < count; i++) items[i] = near.base + near.step[i];
  list->count += count;
}

// For each turn from the last to the first: its site, the adjacent ones, and ROW_NONE.
static void list_uses(Waves *waves) {
  RowList *uses = &waves->waiters;
  const KeyedRow *turns = waves->sorted.items;
  LIST_RESIZE(waves->first_waiter, waves->graph->table.count);
  LIST_RESERVE(*uses, FAR_AHEAD);
  uses->count = 0;
  for (size_t i = waves->sorted.count; i-- > 0;) {
    if (i >= 3 * (size_t)AHEAD) {
      fetch_arcs(waves->graph, turns[i - AHEAD].row, turns[i - 2 * (size_t)AHEAD].row,
                 turns[i - 3 * (size_t)AHEAD].row);
      __builtin_prefetch(waves->first_waiter.items + turns[i - AHEAD].row, 1);
    }
    waves->first_waiter.items[turns[i].row] = (uint32_t)uses->count;
    uses->items[uses->count++] = turns[i].row;
    list_surroundings(waves, turns[i].row, uses);
    uses->items[uses->count++] = ROW_NONE;
  }
  memset(uses->items + uses->count, 0, (FAR_AHEAD - 1) * sizeof(Row));
}

// Where turns may write the adjacent sites, each waits for the last one before it that uses any of its sites.
// So a hub costs as much as its arcs, and not as their pairs. Each use of a site is replaced by its next
// user.
static void chain_users(Waves *waves) {
  Row owned = waves->graph->table.owned, nobody = waves->graph->table.count;
  sort_turns(waves);
  list_uses(waves);
  LIST_RESIZE(waves->next_user, (size_t)nobody + 1);
  Row *next_user = waves->next_user.items, *uses = waves->waiters.items;
  for (Row site = 0; site < nobody; site++) next_user[site] = nobody;
  size_t count = waves->waiters.count;
  for (size_t i = 0; i < count; i++)
    for (Row user = uses[i] < owned ? uses[i] : nobody; uses[i] != ROW_NONE; i++) {
      __builtin_prefetch(next_user + at_most(uses[i + FAR_AHEAD - 1], nobody), 1);
      Row site = uses[i];
      uses[i] = next_user[site];
      next_user[site] = user;
    }
  uint32_t *waits = waves->waits.items;
  for (size_t i = 0; i < count; i++) {
    __builtin_prefetch(waits + at_most(uses[i + FAR_AHEAD - 1], nobody), 1);
    waits[at_most(uses[i], nobody)]++;
  }
  waits[nobody] = 0;
}

void waves_begin(Waves *waves, const World *world, const TurnPass *pass, TurnReach reach) {
  const Sites *sites = sites_of(world);
  const Table *table = &sites->graph.table;
  waves->graph = &sites->graph;
  waves->reach = reach;
  if (waves->layout != sites->layouts) list_inward_arcs(waves);
  waves->layout = sites->layouts;
  draw_order(waves, world, pass);
  LIST_RESIZE(waves->waits, (size_t)table->count + 1);
  memset(waves->waits.items, 0, waves->waits.count * sizeof(uint32_t));
  if (reach == REACH_READS) count_earlier_neighbours(waves);
  if (reach == REACH_WRITES) chain_users(waves);
  LIST_RESERVE(waves->ready, (size_t)table->owned + 1);
  size_t count = 0;
  for (Row site = 0; site < table->owned; site++) {
    waves->ready.items[count] = site;
    count += (waves->turn.items[site] != NO_TURN) & (waves->waits.items[site] == 0);
  }
  waves->ready.count = count;
}

static void list_neighbours(Waves *waves, const Row *sites, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (i + 3 * (size_t)AHEAD < count)
      fetch_arcs(waves->graph, sites[i + AHEAD], sites[i + 2 * (size_t)AHEAD], sites[i + 3 * (size_t)AHEAD]);
    list_surroundings(waves, sites[i], &waves->told);
  }
}

static void list_waiters(Waves *waves, const Row *sites, size_t count) {
  const uint32_t *first = waves->first_waiter.items;
  for (size_t i = 0; i < count; i++) {
    if (i + 2 * (size_t)AHEAD < count) {
      __builtin_prefetch(waves->waiters.items + first[sites[i + AHEAD]]);
      __builtin_prefetch(first + sites[i + 2 * (size_t)AHEAD]);
    }
    for (const Row *waiter = waves->waiters.items + first[sites[i]]; *waiter != ROW_NONE; waiter++)
      LIST_PUSH(waves->told, *waiter);
  }
}

// A site that waits for nothing, as a ghost site never does, counts down past 0 and does not come back to it.
static void release(Waves *waves) {
  const Row *told = waves->told.items;
  uint32_t *waits = waves->waits.items;
  Row *ready = waves->ready.items + waves->ready.count;
  for (size_t i = 0, count = waves->told.count; i < count; i++) {
    if (i + FAR_AHEAD < count) __builtin_prefetch(waits + told[i + FAR_AHEAD], 1);
    *ready = told[i];
    ready += --waits[told[i]] == 0;
  }
  waves->ready.count = (size_t)(ready - waves->ready.items);
  waves->told.count = 0;
}

void waves_end_turns(Waves *waves, const Row *sites, size_t count) {
  for (size_t first = 0; waves->reach != REACH_NONE && first < count; first += TURNS_AT_ONCE) {
    (waves->reach == REACH_READS ? list_neighbours : list_waiters)(
        waves, sites + first, count - first < TURNS_AT_ONCE ? count - first : TURNS_AT_ONCE);
    release(waves);
  }
}

void waves_free(Waves *waves) {
  void *blocks[] = {waves->told.items,      waves->turn.items,     waves->waits.items,
                    waves->ready.items,     waves->waiters.items,  waves->first_waiter.items,
                    waves->next_user.items, waves->unsorted.items, waves->sorted.items,
                    waves->first_inward,    waves->inward};
  for (size_t i = 0; i < LENGTH(blocks); i++) free(blocks[i]);
}
