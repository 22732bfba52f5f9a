#include "partition/parcels.h"

#include "base/map.h"

#include <string.h>

static int by_rank(const void *a, const void *b) {
  return ((const Parcel *)a)->rank - ((const Parcel *)b)->rank;
}

bool parcels_sort(Parcels *parcels) {
  bool in_order = true;
  for (size_t i = 1; i < parcels->count; i++) in_order &= parcels->items[i - 1].rank < parcels->items[i].rank;
  if (!in_order) qsort(parcels->items, parcels->count, sizeof(Parcel), by_rank);
  return in_order;
}

const Parcel *parcels_find(const Parcels *parcels, int rank) {
  const Parcel *low = parcels->items;
  for (size_t count = parcels->count; count > 1; count -= count / 2)
    if (low[count / 2].rank <= rank) low += count / 2;
  return low;
}

static size_t run_length(const int *ranks, size_t first, size_t count) {
  size_t end = first + 1;
  while (end < count && ranks[end] == ranks[first]) end++;
  return end - first;
}

bool parcels_plan(Parcels *parcels, const int *ranks, size_t count) {
  Map parcel_of = {0};
  size_t runs = 0;
  parcels->count = 0;
  LIST_RESERVE(*parcels, 1);
  for (size_t i = 0, length; i < count; i += length, runs++) {
    length = run_length(ranks, i, count);
    uint32_t at = map_add(&parcel_of, (uint64_t)ranks[i] + 1, (uint32_t)parcels->count);
    if (at == parcels->count) LIST_PUSH(*parcels, (Parcel){.rank = ranks[i]});
    parcels->items[at].count += length;
  }
  map_free(&parcel_of);
  bool in_order = parcels_sort(parcels);
  for (size_t i = 1; i < parcels->count; i++)
    parcels->items[i].first = parcels->items[i - 1].first + parcels->items[i - 1].count;
  return in_order && runs == parcels->count;
}

void parcels_fill(const Parcels *parcels, const int *ranks, size_t count, const void *items, size_t size,
                  void *sorted) {
  size_t *filled = NEW(size_t, parcels->count);
  for (size_t i = 0, length; i < count; i += length) {
    length = run_length(ranks, i, count);
    const Parcel *parcel = parcels_find(parcels, ranks[i]);
    size_t *done = &filled[parcel - parcels->items];
    memcpy((char *)sorted + (parcel->first + *done) * size, (const char *)items + i * size, length * size);
    *done += length;
  }
  free(filled);
}
