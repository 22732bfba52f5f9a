// Takes a query's total for each group, and gives each asker that of the others in its own.
#include "features/keys/group_totals.h"

#include <string.h>

static void clear_tallies(KeyTotals *totals, size_t bytes) {
  LIST_RESIZE(totals->tallies, bytes);
  memset(totals->tallies.items, 0, bytes);
}

static double term_of(const KeyInputs *inputs, Row row) {
  return inputs->term ? inputs->terms.items[row] : 0;
}

static void merge_spans(KeyTotals *totals, const KeyInputs *inputs, Comm *comm) {
  const KeyDirectory *directory = &inputs->index->directory;
  KeyQueryKind kind = inputs->query->kind;
  size_t size = key_tally_size(kind);
  SparseExchange partials = key_partials_open(kind);
  for (size_t i = 0; i < directory->spans.count; i++) {
    uint32_t group = directory->spans.items[i].group;
    const char *tally = totals->tallies.items + group * size;
    if (!key_tally_is_empty(kind, tally))
      memcpy(key_partials_add(&partials, (KeyEntry){.group = group}), tally, size);
  }
  key_directory_merge(directory, &partials, kind, comm);
  for (size_t i = 0; i < sparse_count(&partials); i++)
    memcpy(totals->tallies.items + key_partial(&partials, i)->group * size, key_partial(&partials, i) + 1,
           size);
  sparse_free(&partials);
}

static void take_by_group(KeyTotals *totals, const KeyInputs *inputs, Comm *comm) {
  KeyQueryKind kind = inputs->query->kind;
  size_t size = key_tally_size(kind), count = inputs->candidates->rows.count;
  const uint32_t *group_of = inputs->index->group_of.items;
  const Row *rows = inputs->candidates->rows.items;
  clear_tallies(totals, key_index_groups(inputs->index) * size);
  char *tallies = totals->tallies.items;

  for (size_t i = 0; i < count; i++)
    key_tally_add(kind, tallies + group_of[rows[i]] * size, inputs->terms.items[rows[i]]);
  memset(tallies + NO_GROUP * size, 0, size);
  merge_spans(totals, inputs, comm);
}

// The groups that are all on this rank go to the first, and the others to the second.
static void total_each_level(const KeyInputs *inputs, SparseExchange partials[2]) {
  const RowList *rows = &inputs->candidates->rows;
  KeyEntry *entries = NEW(KeyEntry, rows->count);
  size_t count = 0;
  for (size_t i = 0; i < rows->count; i++) {
    Row row = rows->items[i];
    entries[count] = (KeyEntry){
        .group = inputs->index->group_of.items[row], .level = key_level_of(inputs, row), .item = row};
    count += entries[count].group != NO_GROUP;
  }
  key_entries_sort(entries, count);
  void *tally = NULL;
  for (size_t i = 0; i < count; i++) {
    if (i == 0 || key_precedes(&entries[i - 1], &entries[i]))
      tally = key_partials_add(&partials[key_span(&inputs->index->directory, entries[i].group) != NULL],
                               entries[i]);
    key_tally_add(inputs->query->kind, tally, term_of(inputs, entries[i].item));
  }
  free(entries);
}

static char *tally_of_level(const KeyTotals *totals, size_t size, size_t level, int side) {
  return totals->tallies.items + (level * LEVEL_SIDES + (size_t)side) * size;
}

static void add_levels(KeyTotals *totals, const SparseExchange *partials, size_t size) {
  for (size_t i = 0; i < sparse_count(partials); i++) {
    const KeyEntry *partial = key_partial(partials, i);
    Range *range = &totals->ranges.items[partial->group];
    if (range->count++ == 0) range->begin = totals->levels.count;
    for (int side = 0; side < LEVEL_SIDES; side++)
      memcpy(tally_of_level(totals, size, totals->levels.count, side), partial + 1, size);
    LIST_PUSH(totals->levels, *partial);
  }
}

static void accumulate(KeyTotals *totals, KeyQueryKind kind, Range range) {
  size_t size = key_tally_size(kind);
  for (size_t i = 1; i < range.count; i++) {
    size_t rising = range.begin + i, falling = range.begin + range.count - 1 - i;
    key_tally_merge(kind, tally_of_level(totals, size, rising, LEVEL_BELOW),
                    tally_of_level(totals, size, rising - 1, LEVEL_BELOW));
    key_tally_merge(kind, tally_of_level(totals, size, falling, LEVEL_ABOVE),
                    tally_of_level(totals, size, falling + 1, LEVEL_ABOVE));
  }
}

static void take_by_level(KeyTotals *totals, const KeyInputs *inputs, World *world, Error *error) {
  KeyQueryKind kind = inputs->query->kind;
  size_t size = key_tally_size(kind), groups = key_index_groups(inputs->index);
  SparseExchange partials[] = {key_partials_open(kind), key_partials_open(kind)};
  total_each_level(inputs, partials);
  key_directory_merge(&inputs->index->directory, &partials[1], kind, world->comm);
  LIST_RESIZE(totals->tallies,
              (sparse_count(&partials[0]) + sparse_count(&partials[1])) * LEVEL_SIDES * size);
  LIST_RESIZE(totals->ranges, groups);
  memset(totals->ranges.items, 0, groups * sizeof(Range));
  LIST_RESERVE(totals->levels, 1);
  totals->levels.count = 0;
  for (size_t i = 0; i < LENGTH(partials); i++) {
    add_levels(totals, &partials[i], size);
    sparse_free(&partials[i]);
  }
  for (size_t group = 0; group < groups; group++) {
    keys_check_levels(inputs, world, totals->ranges.items[group].count, error);
    accumulate(totals, kind, totals->ranges.items[group]);
  }
}

void key_totals_take(KeyTotals *totals, const KeyInputs *inputs, World *world, Error *error) {
  if (inputs->level)
    take_by_level(totals, inputs, world, error);
  else if (inputs->query->kind == KEY_QUERY_COUNT)
    key_counts_take(&totals->counts, inputs->index, &inputs->candidates->rows, world->comm);
  else
    take_by_group(totals, inputs, world->comm);
  if (!inputs->level && inputs->query->kind == KEY_QUERY_COUNT) key_counts_spread(&totals->counts, inputs);
}

// That of the levels which the query accepts.
static KeyTally tally_around(const KeyTotals *totals, const KeyQuery *query, Range range, double threshold) {
  KeyTally tally = {.sum = {.largest = 0}};
  size_t ends[LEVEL_SIDES], size = key_tally_size(query->kind);
  key_entries_divide(totals->levels.items + range.begin, range.count, threshold, ends);
  for (size_t side = 0, begin = 0; side < LEVEL_SIDES; begin = ends[side++])
    if (query->accepted >> side & 1 && ends[side] > begin)
      key_tally_merge(query->kind, &tally,
                      tally_of_level(totals, size,
                                     range.begin + (side == LEVEL_BELOW ? ends[side] - 1 : begin),
                                     (int)side));
  return tally;
}

void key_totals_answer(KeyTotals *totals, const KeyInputs *inputs, const Frame *frame,
                       const double *thresholds, double *out) {
  const KeyQuery *query = inputs->query;
  const uint32_t *group_of = inputs->index->group_of.items;
  const uint8_t *is_among = inputs->candidates->is_among.items;
  if (query->kind == KEY_QUERY_COUNT && !thresholds) {
    totals->counts.asked += frame->count;
    KERNEL_CALL(key_counts_answer, &totals->counts, inputs, frame, out);
    return;
  }
  for (size_t i = 0, size = key_tally_size(query->kind); i < frame->count; i++) {
    Row row = frame->rows[i];
    uint32_t group = group_of[row];
    bool is_in = is_among[row] && group != NO_GROUP &&
                 (!thresholds ||
                  (!isnan(thresholds[i]) && query->accepted >> key_side_of(inputs, row, thresholds[i]) & 1));
    double own = is_in ? term_of(inputs, row) : 0;
    KeyTally around;
    if (thresholds) around = tally_around(totals, query, totals->ranges.items[group], thresholds[i]);
    out[i] = key_tally_value(query->kind,
                             thresholds ? (const char *)&around : totals->tallies.items + group * size,
                             is_in ? &own : NULL);
  }
}

void key_totals_free(KeyTotals *totals) {
  key_counts_free(&totals->counts);
  free(totals->tallies.items);
  free(totals->levels.items);
  free(totals->ranges.items);
}
