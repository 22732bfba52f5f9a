// Orders agents' turns into waves, each of which can act at once.
#include "features/sites/waves.h"

#include "base/random.h"

#include <string.h>

void waves_draw_order(Waves *turns, const World *world) {
  const Agents *agents = &world->agents;
  RandomKey key = random_key(world->model->seed, world->step, PURPOSE_TURN);
  bool by_id = site_settings(world->model)->activation == ACTIVATION_FIXED;
  LIST_RESIZE(turns->turn, sites_of(world)->graph.table.count);
  memset(turns->turn.items, 0xff, turns->turn.count * sizeof(uint64_t));
  LIST_RESIZE(turns->waiting, agents->table.owned);
  const Row *site_rows = site_columns(agents)->site_row;
  for (Row row = 0; row < agents->table.owned; row++) {
    Row site = site_rows[row];
    turns->turn.items[site] = by_id ? agents->table.id[row] : random_word(key, agents->table.id[row], 0) >> 1;
    turns->waiting.items[row] = (Waiter){site, site};
  }
}

// The site within two arcs that has the earliest turn.
static Row earliest_near(const SiteGraph *graph, const uint64_t *turn, Row site) {
  Row earliest = site;
  FOR_ARCS (arc, graph, site) {
    Row next = site_graph_follow(graph, site, arc);
    if (turn[next] < turn[earliest]) earliest = next;
    FOR_ARCS (onward, graph, next) {
      Row beyond = site_graph_follow(graph, next, onward);
      if (turn[beyond] < turn[earliest]) earliest = beyond;
    }
    if (earliest != site) break;
  }
  return earliest;
}

bool waves_next(Waves *turns, World *world) {
  Sites *sites = sites_of(world);
  uint64_t *turn = turns->turn.items;
  if (!comm_any(world->comm, turns->waiting.count > 0)) return false;
  // One that is removed loses its turn.
  for (size_t i = 0; i < turns->waiting.count; i++)
    if (!sites->occupant_type[turns->waiting.items[i].site]) turn[turns->waiting.items[i].site] = UINT64_MAX;
  halo_forward(&sites->graph.halo, turn, sizeof *turn, world->comm);
  size_t kept = 0;
  world->active.stretches.count = 0;
  for (size_t i = 0; i < turns->waiting.count; i++) {
    Waiter waiter = turns->waiting.items[i];
    if (!sites->occupant_type[waiter.site]) continue;
    if (turn[waiter.blocker] >= turn[waiter.site])
      waiter.blocker = earliest_near(&sites->graph, turn, waiter.site);
    if (waiter.blocker != waiter.site)
      turns->waiting.items[kept++] = waiter;
    else
      LIST_PUSH(world->active.stretches,
                (RowRange){sites->occupant[waiter.site], sites->occupant[waiter.site] + 1});
  }
  turns->waiting.count = kept;
  for (size_t i = 0; i < world->active.stretches.count; i++)
    turn[site_columns(&world->agents)->site_row[world->active.stretches.items[i].first]] = UINT64_MAX;
  return true;
}

void waves_free(Waves *turns) {
  free(turns->turn.items);
  free(turns->waiting.items);
}
