// Finds shortest paths along arcs, across the ranks.
#include "features/sites/paths.h"

static void spread_locally(const SiteGraph *graph, Mark *marks, double range, Heap *heap) {
  while (heap->count > 0) {
    HeapItem next = heap_pop(heap);
    Mark from = marks[next.index];
    if (next.key > from.distance) continue;
    for (uint32_t arc = graph->first_arc[next.index]; arc < graph->first_arc[next.index + 1]; arc++) {
      Row to = graph->arc_to[arc];
      double distance = from.distance + site_graph_length(graph, arc);
      if (!(distance < marks[to].distance && distance <= range)) continue;
      marks[to] = (Mark){distance, from.label};
      if (to < graph->table.owned) heap_push(heap, (HeapItem){distance, to});
    }
  }
}

void paths_spread(SiteGraph *graph, Mark *marks, double range, Comm *comm) {
  Heap heap = {0};
  for (Row row = 0; row < graph->table.owned; row++)
    if (marks[row].distance == 0) heap_push(&heap, (HeapItem){0, row});
  while (comm_any(comm, heap.count > 0)) {
    spread_locally(graph, marks, range, &heap);
    const Mark *offers = halo_reverse(&graph->halo, marks, sizeof *marks, comm);
    for (size_t i = 0; i < graph->halo.rows.count; i++) {
      Row row = graph->halo.rows.items[i];
      if (!(offers[i].distance < marks[row].distance)) continue;
      marks[row] = offers[i];
      heap_push(&heap, (HeapItem){offers[i].distance, row});
    }
  }
  halo_forward(&graph->halo, marks, sizeof *marks, comm);
  free(heap.items);
}

static void forget(const SiteGraph *graph, Reach *reach) {
  size_t known = reach->distance.count;
  for (size_t i = 0; i < reach->rows.count; i++) reach->distance.items[reach->rows.items[i]] = INFINITY;
  reach->rows.count = 0;
  if (known >= graph->table.count) return;
  LIST_RESIZE(reach->distance, graph->table.count);
  LIST_RESERVE(reach->rows, graph->table.count + 1);
  for (size_t row = known; row < graph->table.count; row++) reach->distance.items[row] = INFINITY;
}

// Where all arcs are alike, sites are found in the order of their distances.
static void reach_by_breadth(const SiteGraph *graph, double range, Reach *reach) {
  double *distances = reach->distance.items;
  Row *rows = reach->rows.items;
  size_t count = 1;
  for (size_t next = 0; next < count; next++) {
    double distance = distances[rows[next]] + graph->shortest;
    if (distance > range) break;
    for (uint32_t arc = graph->first_arc[rows[next]], end = graph->first_arc[rows[next] + 1]; arc < end;
         arc++) {
      Row to = rows[count] = graph->arc_to[arc];
      double known = distances[to];
      __builtin_prefetch(graph->arc_to + graph->first_arc[to]);
      count += known == INFINITY;
      distances[to] = lesser_of(distance, known);
    }
  }
  reach->rows.count = count;
}

static void reach_by_length(const SiteGraph *graph, Row source, double range, Reach *reach) {
  double *distances = reach->distance.items;
  for (heap_push(&reach->heap, (HeapItem){0, source}); reach->heap.count > 0;) {
    HeapItem next = heap_pop(&reach->heap);
    if (next.key > distances[next.index]) continue;
    for (uint32_t arc = graph->first_arc[next.index]; arc < graph->first_arc[next.index + 1]; arc++) {
      Row to = graph->arc_to[arc];
      double distance = next.key + graph->arc_length[arc];
      if (!(distance < distances[to] && distance <= range)) continue;
      if (distances[to] == INFINITY) reach->rows.items[reach->rows.count++] = to;
      distances[to] = distance;
      if (distance + graph->shortest <= range) heap_push(&reach->heap, (HeapItem){distance, to});
    }
  }
}

void paths_reach(const SiteGraph *graph, Row source, double range, Reach *reach) {
  forget(graph, reach);
  reach->rows.items[reach->rows.count++] = source;
  reach->distance.items[source] = 0;
  if (graph->arc_length)
    reach_by_length(graph, source, range, reach);
  else
    reach_by_breadth(graph, range, reach);
}

void reach_free(Reach *reach) {
  free(reach->rows.items);
  free(reach->distance.items);
  free(reach->heap.items);
}
