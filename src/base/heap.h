// A binary heap that gives the least key first. All zeros is an empty one; release with free(heap.items).
#pragma once

#include "base/memory.h"

typedef struct {
  double key;
  size_t index;
} HeapItem;

typedef LIST(HeapItem) Heap;

static inline void heap_push(Heap *heap, HeapItem item) {
  size_t place = heap->count;
  LIST_PUSH(*heap, item);
  for (; place > 0 && item.key < heap->items[(place - 1) / 2].key; place = (place - 1) / 2)
    heap->items[place] = heap->items[(place - 1) / 2];
  heap->items[place] = item;
}

static inline HeapItem heap_pop(Heap *heap) {
  HeapItem *items = heap->items, least = items[0], last = items[--heap->count];
  size_t place = 0;
  for (size_t child = 1; child < heap->count; place = child, child = 2 * place + 1) {
    child += child + 1 < heap->count && items[child + 1].key < items[child].key;
    if (last.key <= items[child].key) break;
    items[place] = items[child];
  }
  items[place] = last;
  return least;
}
