// Tables of columns: growing, reordering, packing and hashing their rows.
#include "state/table.h"

#include "base/invariant.h"
#include "base/kernel.h"

#include <assert.h>
#include <string.h>
#include <xxhash.h>

#define FOR_COLUMNS(column, table)                                                                           \
  for (Column * (column) = (table)->columns.items;                                                           \
       (column) < (table)->columns.items + (table)->columns.count; (column)++)

static void set_data(Column *column, void *data) {
  column->data = data;
  memcpy(column->alias, (void *)&data, sizeof data);
}

void table_init(Table *table, const char *name) {
  *table = (Table){.name = name};
  TABLE_ADD(table, "id", COLUMN_U64, COLUMN_SHARED, table->id);
}

void table_init_child(Table *child, const char *name, Table *parent, const char *count_name) {
  table_init(child, name);
  TABLE_ADD(child, "parent_row", COLUMN_U32, COLUMN_DERIVED, child->parent_row);
  child->count_name = count_name;
  child->next_child = parent->first_child;
  parent->first_child = child;
}

void table_free(Table *table) {
  FOR_COLUMNS (column, table) free(column->data);
  free(table->columns.items);
}

void table_add_column(Table *table, const char *name, ColumnType type, size_t size, unsigned flags,
                      void *alias) {
  assert(table->count == 0);
  Column column = {.name = name, .type = type, .size = size, .alias = alias};
  set_data(&column, memory_allocate(table->capacity + MAX_LANES, size));
  LIST_PUSH(table->columns, column);
  table_add_flags(table, alias, flags);
}

void table_add_flags(Table *table, const void *alias, unsigned flags) {
  if (flags & COLUMN_FRESH) flags |= COLUMN_SHARED;
  for (size_t i = 0; i < table->columns.count; i++)
    if (table->columns.items[i].alias == alias) table->columns.items[i].flags |= flags;
}

void table_lay_out(Table *table, const Layout *layout) {
  Column *column = &table->columns.items[table->columns.count - 1];
  size_t covered = 0;
  for (column->layout = layout; layout->name; layout++) covered += layout->size;
  assert(covered == column->size);
}

void table_resize(Table *table, size_t count) {
  if (count > table->capacity) {
    table->capacity = count + count / 8 + 64;
    FOR_COLUMNS (column, table)
      set_data(column, memory_resize(column->data, table->capacity + MAX_LANES, column->size));
  }
  if (count > table->count)
    FOR_COLUMNS (column, table) {
      memset(column->data + table->count * column->size, 0,
             (count - table->count + MAX_LANES) * column->size);
    }
  table->count = (Row)count;
}

Row table_append(Table *table, size_t count) {
  Row first = table->count = table->owned;
  table_resize(table, first + count);
  table->owned = table->count;
  return first;
}

void table_copy_row(Table *table, Row to, Row from) {
  FOR_COLUMNS (column, table)
    memmove(column->data + to * column->size, column->data + from * column->size, column->size);
}

bool table_has_children(const Table *table) {
  bool has = false;
  FOR_CHILD_TABLES(child, table) has |= child->owned > 0;
  return has;
}

void table_swap_rows(Table *table, Row a, Row b) {
  assert(!table_has_children(table));
  // The padding after the last row that there is room for serves as scratch.
  Row spare = (Row)table->capacity;
  table->rearrangements++;
  table_copy_row(table, spare, a);
  table_copy_row(table, a, b);
  table_copy_row(table, b, spare);
  FOR_COLUMNS (column, table) memset(column->data + spare * column->size, 0, column->size);
}

void table_follow_parents(const Table *table, Row first, const Row *new_row) {
  FOR_CHILD_TABLES(child, table) {
    RowList orphans = {0};
    for (Row row = 0; row < child->owned; row++) {
      if (child->parent_row[row] < first) continue;
      child->parent_row[row] = new_row[child->parent_row[row] - first];
      if (child->parent_row[row] == ROW_NONE) LIST_PUSH(orphans, row);
    }
    table_remove(child, orphans.items, orphans.count);
    free(orphans.items);
  }
}

void table_remove(Table *table, const Row *rows, size_t count) {
  assert(count == 0 || rows[count - 1] < table->owned);
  table->rearrangements += count > 0;
  Row first = count > 0 ? rows[0] : table->owned, span = table->owned - first;
  Row *new_row = count > 0 && table_has_children(table) ? memory_resize(NULL, span, sizeof(Row)) : NULL;
  for (Row i = 0; new_row && i < span; i++) new_row[i] = first + i;
  for (size_t i = 0; new_row && i < count; i++) new_row[rows[i] - first] = ROW_NONE;
  for (size_t hole = 0, end = count; hole < end;) {
    Row last = --table->owned;
    if (rows[end - 1] == last) {
      end--;
      continue;
    }
    table_copy_row(table, rows[hole], last);
    if (new_row) new_row[last - first] = rows[hole];
    hole++;
  }
  table->count = table->owned;
  if (new_row) table_follow_parents(table, first, new_row);
  free(new_row);
}

// Reading is cheaper than gathering, and the columns of members are all zeros until there are some.
static bool is_even(const char *items, size_t count, size_t size) {
  return count == 0 || memcmp(items, items + size, (count - 1) * size) == 0;
}

// Rows are gathered a chunk at a time, and a chunk is written back once the next has been gathered. So only
// the rows that move on by more than a chunk must be set aside, and a table that is nearly in order has few.
typedef struct {
  const Row *order;
  size_t first, count, chunk;
  RowList far_from, far_to;
  char *chunks, *set_aside;
} Reordering;

static Reordering plan_reordering(const Table *table, Row first, const Row *order) {
  enum { CHUNKS = 64, LEAST_CHUNK = 1 << 14 };
  size_t widest = 0, count = table->owned - first, chunk = count / CHUNKS + LEAST_CHUNK;
  Reordering plan = {.order = order, .first = first, .count = count, .chunk = chunk < count ? chunk : count};
  for (size_t start = 2 * chunk; start < count; start += chunk)
    for (size_t i = start, end = start + chunk < count ? start + chunk : count; i < end; i++) {
      if (order[i] >= first + start - chunk) continue;
      LIST_PUSH(plan.far_from, order[i]);
      LIST_PUSH(plan.far_to, (Row)(first + i));
    }
  FOR_COLUMNS (column, table) widest = column->size > widest ? column->size : widest;
  plan.chunks = memory_resize(NULL, 2 * plan.chunk, widest);
  plan.set_aside = memory_resize(NULL, plan.far_from.count, widest);
  return plan;
}

static void reorder_column(const Reordering *plan, const Column *column) {
  size_t size = column->size, waiting = 0;
  char *gathered = plan->chunks, *earlier = plan->chunks + plan->chunk * size,
       *next = column->data + plan->first * size;
  rows_gather(plan->set_aside, size, column->data, size, plan->far_from.items, plan->far_from.count);
  for (size_t start = 0; start < plan->count; start += plan->chunk) {
    size_t count = plan->count - start < plan->chunk ? plan->count - start : plan->chunk;
    rows_gather(gathered, size, column->data, size, plan->order + start, count);
    memcpy(next, earlier, waiting * size);
    next += waiting * size;
    waiting = count;
    char *spare = earlier;
    earlier = gathered;
    gathered = spare;
  }
  memcpy(next, earlier, waiting * size);
  for (size_t i = 0; i < plan->far_to.count; i++)
    memcpy(column->data + plan->far_to.items[i] * size, plan->set_aside + i * size, size);
}

void table_reorder_from(Table *table, Row first, const Row *order) {
  assert(table->count == table->owned);
  table->rearrangements++;
  Reordering plan = plan_reordering(table, first, order);
  FOR_COLUMNS (column, table) {
    if (!is_even(column->data + first * column->size, plan.count, column->size))
      reorder_column(&plan, column);
  }
  free(plan.far_from.items);
  free(plan.far_to.items);
  free(plan.chunks);
  free(plan.set_aside);
  if (!table_has_children(table)) return;
  Row *new_row = memory_resize(NULL, plan.count, sizeof(Row));
  for (Row i = 0; i < plan.count; i++) new_row[order[i] - first] = first + i;
  table_follow_parents(table, first, new_row);
  free(new_row);
}

void table_reorder(Table *table, const Row *order) {
  table_reorder_from(table, 0, order);
}

static inline __attribute__((always_inline)) void copy_items(char *target, size_t stride, const char *source,
                                                             size_t source_stride, size_t size,
                                                             const Row *rows, size_t count) {
  for (size_t i = 0; i < count; i++)
    memcpy(target + i * stride, source + (rows ? rows[i] : i) * source_stride, size);
}

// The usual sizes are spelt out so that the compiler turns each copy into one move.
static void copy_strided(char *target, size_t stride, const char *source, size_t source_stride, size_t size,
                         const Row *rows, size_t count) {
  switch (size) {
  case 1: copy_items(target, stride, source, source_stride, 1, rows, count); break;
  case 4: copy_items(target, stride, source, source_stride, 4, rows, count); break;
  case 8: copy_items(target, stride, source, source_stride, 8, rows, count); break;
  case 12: copy_items(target, stride, source, source_stride, 12, rows, count); break;
  case 16: copy_items(target, stride, source, source_stride, 16, rows, count); break;
  default: copy_items(target, stride, source, source_stride, size, rows, count);
  }
}

void rows_gather(void *target, size_t stride, const void *array, size_t size, const Row *rows, size_t count) {
  copy_strided(target, stride, array, size, size, rows, count);
}

size_t table_record_size(const Table *table, unsigned flags) {
  size_t size = 0;
  FOR_COLUMNS (column, table) size += (column->flags & flags) == flags ? column->size : 0;
  return size;
}

void table_pack(const Table *table, unsigned flags, const Row *rows, size_t count, void *records) {
  size_t stride = table_record_size(table, flags), offset = 0;
  FOR_COLUMNS (column, table) {
    if (count == 0 || (column->flags & flags) != flags) continue;
    rows_gather((char *)records + offset, stride, column->data, column->size, rows, count);
    offset += column->size;
  }
}

void table_unpack(Table *table, unsigned flags, Row first, size_t count, const void *records) {
  assert(first + count <= table->count);
  size_t stride = table_record_size(table, flags), offset = 0;
  FOR_COLUMNS (column, table) {
    if (count == 0 || (column->flags & flags) != flags) continue;
    copy_strided(column->data + first * column->size, column->size, (const char *)records + offset, stride,
                 column->size, NULL, count);
    offset += column->size;
  }
}

uint64_t table_checksum(const Table *table) {
  uint64_t sum = 0, start = XXH3_64bits(table->name, strlen(table->name));
  for (Row row = 0; row < table->owned; row++) {
    uint64_t hash = start;
    FOR_COLUMNS (column, table) {
      if (column->flags & COLUMN_DERIVED) continue;
      hash = XXH3_64bits_withSeed(column->data + row * column->size, column->size, hash);
    }
    sum += hash;
  }
  FOR_CHILD_TABLES(child, table) sum += table_checksum(child);
  return sum;
}

Parts table_parts(const Table *table) {
  static const size_t number_size[] = {
      [COLUMN_U8] = 1, [COLUMN_U32] = 4, [COLUMN_U64] = 8, [COLUMN_F32] = 4, [COLUMN_F64] = 8};
  Parts parts = {0};
  FOR_COLUMNS (column, table) {
    const Layout whole[] = {{column->name, column->type, 0, column->size}, {0}};
    for (const Layout *member = column->layout ? column->layout : whole;
         member->name && !(column->flags & COLUMN_DERIVED); member++) {
      Part part = {"", member->type, member->size / number_size[member->type], column->size,
                   column->data + member->offset};
      snprintf(part.name, sizeof part.name, "%s%s", column->flags & COLUMN_VARIABLE ? "state." : "",
               member->name);
      LIST_PUSH(parts, part);
    }
  }
  return parts;
}

size_t table_bytes(const Table *table) {
  size_t bytes = table->owned * table_record_size(table, 0);
  FOR_CHILD_TABLES(child, table) bytes += table_bytes(child);
  return bytes;
}

uint32_t *table_sort_children(const Table *table, Table *child) {
  uint32_t *counts = NEW(uint32_t, table->owned);
  Row *next = NEW(Row, table->owned), *order = NEW(Row, child->owned);
  for (Row row = 0; row < child->owned; row++) counts[child->parent_row[row]]++;
  for (Row row = 1; row < table->owned; row++) next[row] = next[row - 1] + counts[row - 1];
  for (Row row = 0; row < child->owned; row++) order[next[child->parent_row[row]]++] = row;
  table_reorder(child, order);
  free(order);
  free(next);
  return counts;
}

bool table_validate(const Table *table, Error *error) {
  bool good = INVARIANT(error, table->owned <= table->count && table->count <= table->capacity);
  for (const Column *column = table->columns.items;
       good && column < table->columns.items + table->columns.count; column++)
    good = INVARIANT(error, memcmp(column->alias, (const void *)&column->data, sizeof column->data) == 0);
  FOR_CHILD_TABLES(child, table) good = good && table_validate(child, error);
  return good;
}
