// Counts the candidates of each group, over all ranks.
#include "features/keys/group_counts.h"

#include <string.h>

enum { BULK_UNIT = UINT8_MAX + 1 };

static double *bulk_of(KeyCounts *counts, uint32_t group) {
  if (counts->bulks.count == 0) {
    LIST_RESIZE(counts->bulks, counts->remainders.count);
    memset(counts->bulks.items, 0, counts->bulks.count * sizeof(double));
  }
  return &counts->bulks.items[group];
}

static void merge_spans(KeyCounts *counts, const KeyDirectory *directory, Comm *comm) {
  SparseExchange partials = key_partials_open(KEY_QUERY_COUNT);
  for (size_t i = 0; i < directory->spans.count; i++) {
    uint32_t group = directory->spans.items[i].group;
    double count = key_count(counts, group);
    if (count > 0) *(double *)key_partials_add(&partials, (KeyEntry){.group = group}) = count;
  }
  key_directory_merge(directory, &partials, KEY_QUERY_COUNT, comm);
  for (size_t i = 0; i < sparse_count(&partials); i++) {
    const KeyEntry *total = key_partial(&partials, i);
    uint64_t count = (uint64_t)key_partial_count(total);
    counts->remainders.items[total->group] = (uint8_t)count;
    if (count >= BULK_UNIT) *bulk_of(counts, total->group) = (double)(count - count % BULK_UNIT);
  }
  sparse_free(&partials);
}

void key_counts_take(KeyCounts *counts, const KeyIndex *index, const RowList *rows, Comm *comm) {
  LIST_RESIZE(counts->remainders, key_index_groups(index));
  uint8_t *remainders = memset(counts->remainders.items, 0, counts->remainders.count);
  const uint32_t *group_of = index->group_of.items;
  const Row *listed = rows ? rows->items : NULL;
  counts->bulks.count = 0;
  for (size_t i = 0, count = rows ? rows->count : index->group_of.count; i < count; i++) {
    uint32_t group = group_of[listed ? listed[i] : i];
    if (++remainders[group] == 0 && group != NO_GROUP) *bulk_of(counts, group) += BULK_UNIT;
  }
  remainders[NO_GROUP] = 0;
  merge_spans(counts, &index->directory, comm);
}

void key_counts_free(KeyCounts *counts) {
  free(counts->remainders.items);
  free(counts->bulks.items);
}
