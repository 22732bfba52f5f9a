// Keeps the index of links' ends in step with their table, as single links come and go.
#include "features/links/ends.h"

#include "partition/migration.h"

#include <string.h>

enum { SHORT_SPAN = 24, ENDS_PER_JUMP = 8, SPARE_SLOTS = 1024 };

void link_ends_init(LinkEnds *ends, const LinkSide *side, Table *agents) {
  *ends = (LinkEnds){.side = side};
  table_init_child(&ends->table, side->table_name, agents, side->count_name);
  TABLE_ADD(&ends->table, "partner", COLUMN_U64, 0, ends->partner);
  TABLE_ADD(&ends->table, "partner_row", COLUMN_U32, COLUMN_DERIVED, ends->partner_row);
  for (size_t i = 0; i < side->kind->variable_count; i++)
    TABLE_ADD(&ends->table, side->kind->variables[i].name, COLUMN_F64, COLUMN_VARIABLE, ends->values[i]);
}

void link_ends_free(LinkEnds *ends) {
  table_free(&ends->table);
  free(ends->spans.items);
  free(ends->partners.items);
  free(ends->rows.items);
}

static void note_indexed(LinkEnds *ends) {
  ends->indexed_at = ends->table.rearrangements + 1;
  ends->indexed_rows = ends->table.owned;
}

static int by_agent_and_partner(const void *first, const void *second) {
  const LinkEnd *a = first, *b = second;
  if (a->agent != b->agent) return a->agent < b->agent ? -1 : 1;
  return (a->partner > b->partner) - (a->partner < b->partner);
}

typedef struct {
  uint64_t partner;
  Row row;
} KeyedEnd;

static int by_partner(const void *first, const void *second) {
  const KeyedEnd *a = first, *b = second;
  return (a->partner > b->partner) - (a->partner < b->partner);
}

static void sort_long_span(const uint64_t *partner, Row *rows, size_t count) {
  KeyedEnd *keyed = memory_resize(NULL, count, sizeof *keyed);
  for (size_t i = 0; i < count; i++) keyed[i] = (KeyedEnd){partner[rows[i]], rows[i]};
  qsort(keyed, count, sizeof *keyed, by_partner);
  for (size_t i = 0; i < count; i++) rows[i] = keyed[i].row;
  free(keyed);
}

// Most are in order already, or have a few ends out of place. Insertion gives way to qsort() once it has
// cost several passes.
static void sort_span(const uint64_t *partner, Row *rows, size_t count) {
  size_t moves = 0;
  for (size_t i = 1; i < count; i++) {
    Row row = rows[i];
    size_t at = i;
    for (; at > 0 && partner[rows[at - 1]] > partner[row]; at--) rows[at] = rows[at - 1];
    rows[at] = row;
    if ((moves += i - at) <= SHORT_SPAN * count) continue;
    sort_long_span(partner, rows, count);
    return;
  }
}

void link_ends_make_index(LinkEnds *ends, Row agents) {
  Row count = ends->table.owned;
  const Row *agent_of = ends->table.parent_row;
  LIST_RESIZE(ends->spans, agents);
  LIST_RESIZE(ends->rows, count);
  LIST_RESIZE(ends->partners, count);
  LinkSpan *spans = ends->spans.items;
  Row *rows = ends->rows.items;
  memset(spans, 0, agents * sizeof *spans);
  for (Row row = 0; row < count; row++) spans[agent_of[row]].room++;
  for (Row agent = 1; agent < agents; agent++)
    spans[agent].first = spans[agent - 1].first + spans[agent - 1].room;
  for (Row row = 0; row < count; row++) rows[spans[agent_of[row]].first + spans[agent_of[row]].count++] = row;
  for (Row agent = 0; agent < agents; agent++)
    sort_span(ends->partner, rows + spans[agent].first, spans[agent].count);
  for (Row slot = 0; slot < count; slot++) ends->partners.items[slot] = ends->partner_row[rows[slot]];
  note_indexed(ends);
}

// The table is put in the order of the index once reading it in that order would jump about.
static void tidy_table(LinkEnds *ends) {
  Row *rows = ends->rows.items, count = ends->table.owned, jumps = 0;
  for (Row slot = 1; slot < count; slot++) jumps += rows[slot] != rows[slot - 1] + 1;
  if (jumps <= count / ENDS_PER_JUMP) return;
  table_reorder(&ends->table, rows);
  for (Row slot = 0; slot < count; slot++) rows[slot] = slot;
  note_indexed(ends);
}

LinkEnds *link_ends_indexed(const World *world, int side) {
  LinkEnds *ends = &links_in(world)->sides[side];
  if (link_ends_are_indexed(ends)) return ends;
  link_ends_make_index(ends, world->agents.table.count);
  tidy_table(ends);
  return ends;
}

// The first of these slots whose partner's id is at least that, or else their end.
static size_t first_slot_from(const LinkEnds *ends, size_t slot, size_t count, uint64_t partner) {
  const Row *rows = ends->rows.items;
  if (count == 0) return slot;
  for (size_t left = count; left > 1; left -= left / 2)
    slot += ends->partner[rows[slot + left / 2]] <= partner ? left / 2 : 0;
  return slot + (ends->partner[rows[slot]] < partner);
}

size_t link_ends_find(const LinkEnds *ends, Row agent, uint64_t partner) {
  LinkSpan span = link_ends_span(ends, agent);
  size_t slot = first_slot_from(ends, span.first, span.count, partner);
  return slot < span.first + span.count && ends->partner[ends->rows.items[slot]] == partner ? slot : SIZE_MAX;
}

void link_ends_count(const LinkEnds *ends, World *world, Row agent, double change) {
  int field = ends->side->count_field;
  const double *counts = world->agents.variable[field];
  agents_set(&world->agents, world->model, field, agent, vec(counts[agent] + change, 0, 0));
}

// Sorts the list, and keeps once each of those that are there or else those that are not.
static void sift(const LinkEnds *ends, LinkEndList *list, bool are_there) {
  size_t kept = 0;
  for (size_t i = 0; i < list->count; i++)
    if ((link_ends_find(ends, list->items[i].agent, list->items[i].partner) != SIZE_MAX) == are_there)
      list->items[kept++] = list->items[i];
  if (kept > 1) qsort(list->items, kept, sizeof *list->items, by_agent_and_partner);
  list->count = 0;
  for (size_t i = 0; i < kept; i++)
    if (i == 0 || by_agent_and_partner(&list->items[i], &list->items[i - 1]) != 0)
      list->items[list->count++] = list->items[i];
}

// How many from `first` on are of the same agent.
static size_t run_length(const LinkEndList *list, size_t first) {
  size_t end = first + 1;
  while (end < list->count && list->items[end].agent == list->items[first].agent) end++;
  return end - first;
}

static void move_slots(LinkEnds *ends, size_t to, size_t from, size_t count) {
  memmove(ends->rows.items + to, ends->rows.items + from, count * sizeof(Row));
  memmove(ends->partners.items + to, ends->partners.items + from, count * sizeof(Row));
}

// A span that is full moves to the end of the index, with room to spare.
static LinkSpan *make_room(LinkEnds *ends, Row agent, size_t added) {
  while (ends->spans.count <= agent) LIST_PUSH(ends->spans, (LinkSpan){0});
  LinkSpan *span = &ends->spans.items[agent];
  size_t wanted = span->count + added, first = ends->rows.count;
  if (wanted <= span->room) return span;
  span->room = (uint32_t)(wanted + wanted / 2 + 1);
  LIST_RESIZE(ends->rows, first + span->room);
  LIST_RESIZE(ends->partners, first + span->room);
  move_slots(ends, first, span->first, span->count);
  span->first = first;
  return span;
}

// Merges in from the back these rows of the table, which are of one agent and in order.
static void insert(LinkEnds *ends, Row first_row, size_t count) {
  LinkSpan *span = make_room(ends, ends->table.parent_row[first_row], count);
  size_t unmoved = span->first + span->count;
  span->count += (uint32_t)count;
  while (count-- > 0) {
    Row row = first_row + (Row)count;
    size_t at = first_slot_from(ends, span->first, unmoved - span->first, ends->partner[row]);
    move_slots(ends, at + count + 1, at, unmoved - at);
    ends->rows.items[at + count] = row;
    ends->partners.items[at + count] = ends->partner_row[row];
    unmoved = at;
  }
}

void link_ends_add(LinkEnds *ends, World *world, LinkEndList *added) {
  sift(ends, added, false);
  migration_need_room(&ends->table, added->count);
  Row first = table_append(&ends->table, added->count);
  for (size_t i = 0; i < added->count; i++) {
    ends->table.id[first + i] = world->agents.table.id[added->items[i].agent];
    ends->table.parent_row[first + i] = added->items[i].agent;
    ends->partner[first + i] = added->items[i].partner;
    ends->partner_row[first + i] = added->items[i].partner_row;
  }
  for (size_t i = 0, run = 0; i < added->count; i += run) {
    run = run_length(added, i);
    insert(ends, first + (Row)i, run);
    link_ends_count(ends, world, added->items[i].agent, (double)run);
  }
  note_indexed(ends);
}

// Takes these ends of one agent out of the index, and adds their rows to `holes`.
static void withdraw(LinkEnds *ends, const LinkEnd *cut, size_t count, RowList *holes) {
  LinkSpan *span = &ends->spans.items[cut->agent];
  size_t to = link_ends_find(ends, cut->agent, cut->partner), from = to, end = span->first + span->count;
  for (size_t i = 0; i < count; i++) {
    LIST_PUSH(*holes, ends->rows.items[from++]);
    size_t next = i + 1 < count ? from : end;
    while (next < end && ends->partner[ends->rows.items[next]] != cut[i + 1].partner) next++;
    move_slots(ends, to, from, next - from);
    to += next - from;
    from = next;
  }
  span->count -= (uint32_t)count;
}

static int falling(const void *first, const void *second) {
  Row a = *(const Row *)first, b = *(const Row *)second;
  return (a < b) - (a > b);
}

static void fill_holes(LinkEnds *ends, RowList *holes) {
  Table *table = &ends->table;
  if (holes->count > 1) qsort(holes->items, holes->count, sizeof(Row), falling);
  for (size_t i = 0; i < holes->count; i++) {
    Row last = table->count = --table->owned;
    if (holes->items[i] == last) continue;
    table_copy_row(table, holes->items[i], last);
    ends->rows.items[link_ends_find(ends, table->parent_row[last], ends->partner[last])] = holes->items[i];
  }
}

void link_ends_cut(LinkEnds *ends, World *world, LinkEndList *cut) {
  RowList holes = {0};
  sift(ends, cut, true);
  for (size_t i = 0, run = 0; i < cut->count; i += run) {
    run = run_length(cut, i);
    withdraw(ends, cut->items + i, run, &holes);
    link_ends_count(ends, world, cut->items[i].agent, -(double)run);
  }
  fill_holes(ends, &holes);
  free(holes.items);
  note_indexed(ends);
  // Spans that have moved or shrunk leave slots unused.
  if (ends->rows.count > 3 * (size_t)ends->table.owned + ends->spans.count + SPARE_SLOTS)
    link_ends_make_index(ends, world->agents.table.count);
}
