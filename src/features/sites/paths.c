// Finds shortest paths along arcs, across the ranks.
#include "features/sites/paths.h"

// The sites from which a search has yet to go on. Where all arcs are alike, those that it finds come in the
// order of their distances, and need only a queue.
typedef struct {
  Heap heap;
  LIST(HeapItem) queue;
  size_t taken; // of the queue
} Frontier;

static bool frontier_is_empty(const Frontier *frontier) {
  return frontier->heap.count == 0 && frontier->taken == frontier->queue.count;
}

static void frontier_add(Frontier *frontier, const SiteGraph *graph, HeapItem found) {
  if (graph->arc_length)
    heap_push(&frontier->heap, found);
  else
    LIST_PUSH(frontier->queue, found);
}

static HeapItem frontier_take(Frontier *frontier) {
  const HeapItem *next =
      frontier->taken < frontier->queue.count ? &frontier->queue.items[frontier->taken] : NULL;
  if (!next || (frontier->heap.count > 0 && frontier->heap.items[0].key < next->key))
    return heap_pop(&frontier->heap);
  frontier->taken++;
  return *next;
}

static void spread_locally(const SiteGraph *graph, Mark *marks, double range, Frontier *frontier) {
  while (!frontier_is_empty(frontier)) {
    HeapItem next = frontier_take(frontier);
    Row site = (Row)next.index;
    Mark from = marks[site];
    if (next.key > from.distance) continue;
    FOR_ARCS (arc, graph, site) {
      Row to = site_graph_follow(graph, site, arc);
      double distance = from.distance + site_graph_length(graph, arc);
      if (!(distance < marks[to].distance && distance <= range)) continue;
      marks[to] = (Mark){distance, from.label};
      if (to < graph->table.owned) frontier_add(frontier, graph, (HeapItem){distance, to});
    }
  }
  frontier->queue.count = frontier->taken = 0;
}

void paths_spread(SiteGraph *graph, Mark *marks, double range, Comm *comm) {
  Frontier frontier = {0};
  for (Row row = 0; row < graph->table.owned; row++)
    if (marks[row].distance == 0) LIST_PUSH(frontier.queue, (HeapItem){0, row});
  while (comm_any(comm, !frontier_is_empty(&frontier))) {
    spread_locally(graph, marks, range, &frontier);
    const Mark *offers = halo_reverse(&graph->halo, marks, sizeof *marks, comm);
    for (size_t i = 0; i < graph->halo.rows.count; i++) {
      Row row = graph->halo.rows.items[i];
      if (!(offers[i].distance < marks[row].distance)) continue;
      marks[row] = offers[i];
      heap_push(&frontier.heap, (HeapItem){offers[i].distance, row});
    }
  }
  halo_forward(&graph->halo, marks, sizeof *marks, comm);
  free(frontier.heap.items);
  free(frontier.queue.items);
}

static void make_room(const SiteGraph *graph, Reach *reach) {
  size_t count = graph->table.count;
  if (reach->room >= count) return;
  reach->room = count;
  reach->rows = memory_resize(reach->rows, count + 1, sizeof(Row));
  reach->distances = memory_resize(reach->distances, count + 1, sizeof(double));
  free(reach->place_of);
  free(reach->is_seen);
  reach->place_of = graph->arc_length ? NEW(uint32_t, count) : NULL;
  reach->is_seen = graph->arc_length ? NULL : NEW(uint8_t, count);
}

// Where all arcs are alike, sites are found in the order of their distances.
static void reach_by_breadth(const SiteGraph *graph, double range, Reach *reach) {
  double *restrict distances = reach->distances;
  Row *restrict rows = reach->rows;
  uint8_t *restrict is_seen = reach->is_seen;
  size_t count = 1;
  is_seen[rows[0]] = 1;
  for (size_t next = 0; next < count; next++) {
    double distance = distances[next] + graph->shortest;
    if (distance > range) break;
    Row site = rows[next];
    FOR_ARCS (arc, graph, site) {
      Row to = rows[count] = site_graph_follow(graph, site, arc);
      distances[count] = distance;
      count += !is_seen[to];
      is_seen[to] = 1;
    }
  }
  for (size_t i = 0; i < count; i++) is_seen[rows[i]] = 0;
  reach->count = count;
}

static void reach_by_length(const SiteGraph *graph, double range, Reach *reach) {
  double *distances = reach->distances;
  reach->count = reach->place_of[reach->rows[0]] = 1;
  for (heap_push(&reach->heap, (HeapItem){0, 0}); reach->heap.count > 0;) {
    HeapItem next = heap_pop(&reach->heap);
    if (next.key > distances[next.index]) continue;
    Row site = reach->rows[next.index];
    FOR_ARCS (arc, graph, site) {
      Row to = site_graph_follow(graph, site, arc);
      double distance = next.key + graph->arc_length[arc];
      uint32_t *place = &reach->place_of[to];
      if (!(distance <= range) || (*place && !(distance < distances[*place - 1]))) continue;
      if (!*place) *place = (uint32_t)++reach->count;
      reach->rows[*place - 1] = to;
      distances[*place - 1] = distance;
      if (distance + graph->shortest <= range) heap_push(&reach->heap, (HeapItem){distance, *place - 1});
    }
  }
  for (size_t i = 0; i < reach->count; i++) reach->place_of[reach->rows[i]] = 0;
}

void paths_reach(const SiteGraph *graph, Row source, double range, Reach *reach) {
  make_room(graph, reach);
  reach->rows[0] = source;
  reach->distances[0] = 0;
  if (graph->arc_length)
    reach_by_length(graph, range, reach);
  else
    reach_by_breadth(graph, range, reach);
}

// On a lattice, a site's first and last arcs lead to the lines before and after its own.
size_t paths_foresee(const SiteGraph *graph, Row source, double range, const Reach *reach,
                     Row lines[MAX_FORESEEN]) {
  SiteArcs arcs = site_graph_arcs(graph, source);
  if (arcs.first == arcs.end || reach->room < graph->table.count) return 0;
  Row steps[] = {graph->arc_step[arcs.first], graph->arc_step[arcs.end - 1]};
  size_t count = 0, wanted = 1 + 2 * (size_t)lesser_of(range / graph->shortest, MAX_FORESEEN >> 1);
  for (Row i = 1; i <= wanted; i++) {
    Row line = source + i / 2 * steps[i % 2];
    if (line >= graph->table.count) continue;
    lines[count++] = line;
    __builtin_prefetch(graph->stencil_of + line);
    __builtin_prefetch(graph->arc_length ? (const void *)(reach->place_of + line) : reach->is_seen + line);
  }
  return count;
}

void reach_free(Reach *reach) {
  free(reach->rows);
  free(reach->distances);
  free(reach->is_seen);
  free(reach->place_of);
  free(reach->heap.items);
}
