// Finds the quickest route from every road to a destination.
#include "features/traffic/routing.h"

#include "base/heap.h"

uint32_t *routing_table_to(const Network *network, Slice destination) {
  uint32_t *signs = NEW(uint32_t, network->roads.count);
  double *seconds = NEW(double, network->roads.count); // from a road's end to that of the way
  Heap heap = {0};
  for (uint32_t road = 0; road < network->roads.count; road++) {
    bool is_there = road >= destination.first && road < destination.first + destination.count;
    signs[road] = is_there ? SIGN_ARRIVED : NO_ROAD;
    seconds[road] = is_there ? 0 : INFINITY;
    if (is_there) heap_push(&heap, (HeapItem){0, road});
  }
  while (heap.count > 0) {
    HeapItem next = heap_pop(&heap);
    if (next.key > seconds[next.index]) continue;
    const Road *road = &network->roads.items[next.index];
    const Lane *lane = network_lane(network, road->lanes.first);
    double through = next.key + lane->length / lane->limit;
    for (uint32_t i = 0; i < road->entries.count; i++) {
      uint32_t before = network->related.items[road->entries.first + i];
      if (!(through < seconds[before])) continue;
      seconds[before] = through;
      signs[before] = (uint32_t)next.index;
      heap_push(&heap, (HeapItem){through, before});
    }
  }
  free(heap.items);
  free(seconds);
  return signs;
}
