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
  LIST_RESERVE(counts->remainders, key_index_groups(index) + MAX_LANES);
  counts->remainders.count = key_index_groups(index);
  uint8_t *remainders = memset(counts->remainders.items, 0, counts->remainders.count + MAX_LANES);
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

static void list_members(KeyCounts *counts, const KeyIndex *index) {
  const uint32_t *group_of = index->group_of.items;
  size_t groups = key_index_groups(index);
  LIST_RESIZE(counts->starts, groups + 2);
  uint32_t *starts = memset(counts->starts.items, 0, counts->starts.count * sizeof *starts);
  for (Row row = 0; row < index->group_of.count; row++)
    starts[group_of[row] + 2] += group_of[row] != NO_GROUP;
  for (size_t group = 2; group < groups + 2; group++) starts[group] += starts[group - 1];
  LIST_RESIZE(counts->members, starts[groups + 1]);
  for (Row row = 0; row < index->group_of.count; row++)
    if (group_of[row] != NO_GROUP) counts->members.items[starts[group_of[row] + 1]++] = row;
}

// Lists the groups that have candidates, and returns how many members those have.
static size_t list_groups(KeyCounts *counts) {
  const uint32_t *starts = counts->starts.items;
  size_t members = counts->listed.count = 0;
  KERNEL_CALL(key_rows_listed, counts->remainders.items, 0, counts->remainders.count, &counts->listed);
  for (size_t i = 0; i < counts->listed.count; i++)
    members += starts[counts->listed.items[i] + 1] - starts[counts->listed.items[i]];
  return members;
}

static void write_answers(KeyCounts *counts, const KeyInputs *inputs) {
  enum { AHEAD = 8 };
  const uint32_t *starts = counts->starts.items, *groups = counts->listed.items,
                 *members = counts->members.items;
  uint8_t *answers = memset(counts->answers.items, 0, counts->answers.count);
  for (size_t i = 0; i < counts->listed.count; i++) {
    if (i + AHEAD < counts->listed.count) __builtin_prefetch(members + starts[groups[i + AHEAD]]);
    uint8_t count = counts->remainders.items[groups[i]];
    for (uint32_t at = starts[groups[i]], end = starts[groups[i] + 1]; at < end; at++)
      answers[members[at]] = count;
  }
  const RowList *own = &inputs->candidates->rows;
  for (size_t i = 0; i < own->count; i++)
    if (answers[own->items[i]] > 0) answers[own->items[i]]--;
}

void key_counts_spread(KeyCounts *counts, const KeyInputs *inputs) {
  const KeyIndex *index = inputs->index;
  size_t rows = index->group_of.count, asked = counts->asked;
  bool has_lasted = counts->version == index->version && counts->rows == rows;
  counts->version = index->version;
  counts->rows = rows;
  counts->asked = counts->answers.count = 0;
  if (!has_lasted) counts->starts.count = 0;
  if (!has_lasted || 2 * asked <= rows || counts->bulks.count > 0) return;
  if (counts->starts.count == 0) list_members(counts, index);
  if (list_groups(counts) > asked) return;
  LIST_RESIZE(counts->answers, rows + MAX_LANES);
  write_answers(counts, inputs);
}

void key_counts_free(KeyCounts *counts) {
  free(counts->answers.items);
  free(counts->starts.items);
  free(counts->members.items);
  free(counts->listed.items);
  free(counts->remainders.items);
  free(counts->bulks.items);
}
