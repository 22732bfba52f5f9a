// Tables of columns, which hold all state. Declaring a column is enough to have it sorted, migrated, copied
// to ghosts, checksummed and checkpointed.
#pragma once

#include "base/error.h"
#include "base/memory.h"

// A local index, valid until the table is next rearranged. Ids are 64-bit and last.
typedef uint32_t Row;
#define ROW_NONE UINT32_MAX
typedef LIST(Row) RowList;

enum { MAX_NAME_BYTES = 100 }; // of a column

typedef enum { COLUMN_U8, COLUMN_U32, COLUMN_U64, COLUMN_F32, COLUMN_F64 } ColumnType;

enum {
  COLUMN_SHARED = 1,   // ghosts get it when they are made
  COLUMN_FRESH = 2,    // ghosts also get it every step
  COLUMN_DERIVED = 4,  // can be worked out again, and may differ with the partition: not checksummed or saved
  COLUMN_VARIABLE = 8, // the model chose its name, which may also be that of another column
  COLUMN_MAY_LAG = 16  // an observer may change it after the exchange, where no ghost needs to know
};

// A member of the struct that a column holds. A list of them ends with an empty one.
typedef struct {
  const char *name;
  ColumnType type;
  size_t offset, size;
} Layout;

#define LAYOUT(name, type, structure, member)                                                                \
  { name, type, offsetof(structure, member), sizeof((structure *)0)->member }

typedef struct {
  const char *name;
  ColumnType type;
  const Layout *layout; // if its items are structs; then its name and type are those of no part
  size_t size;          // bytes in a row
  unsigned flags;
  char *data;
  void *alias; // the address of the owner's typed pointer, which is kept equal to `data`
} Column;

// Rows below `owned` belong to this rank; the rest, up to `count`, are ghosts. A table must not be moved.
typedef struct Table {
  const char *name;
  LIST(Column) columns;
  uint64_t *id;
  Row owned, count;
  size_t capacity;
  uint64_t
      rearrangements; // counts the removals and reorderings, so that an index of rows knows when it is stale
  bool is_optional;   // a checkpoint may lack it, and it then stays empty
  // A child table is a ragged column: its rows carry the id of a row here, and go where that row goes.
  struct Table *first_child;
  // These are for a child table.
  struct Table *next_child;
  Row *parent_row;
  const char *count_name; // in a checkpoint, of each parent's number of rows here
} Table;

// NOLINTBEGIN(bugprone-macro-parentheses): one argument is a declared name
#define FOR_CHILD_TABLES(child, table)                                                                       \
  for (Table *child = (table)->first_child; child; child = child->next_child)
// NOLINTEND(bugprone-macro-parentheses)

void table_init(Table *table, const char *name);
void table_init_child(Table *child, const char *name, Table *parent, const char *count_name);
void table_free(Table *table);
// The table must be empty. `alias` is the address of a pointer to items of `size` bytes.
void table_add_column(Table *table, const char *name, ColumnType type, size_t size, unsigned flags,
                      void *alias);
#define TABLE_ADD(table, name, type, flags, pointer)                                                         \
  table_add_column(table, name, type, sizeof *(pointer), flags, (void *)&(pointer))

// Gives more flags to the column that was added with this alias.
void table_add_flags(Table *table, const void *alias, unsigned flags);
// Says what the structs of the column that was added last are made of. Every byte must belong to a member.
void table_lay_out(Table *table, const Layout *layout);

// Sets `count`. New rows are zero, and columns may move.
void table_resize(Table *table, size_t count);
// Drops the ghosts, adds owned rows of zeros, and returns the first.
Row table_append(Table *table, size_t count);
void table_copy_row(Table *table, Row to, Row from);
// Whether any of its child tables has rows.
bool table_has_children(const Table *table);
// Tells the children that row first + i has become new_row[i]. Those of a row that is ROW_NONE are dropped.
void table_follow_parents(const Table *table, Row first, const Row *new_row);
// The table must have no children.
void table_swap_rows(Table *table, Row a, Row b);
// Drops the ghosts and these owned rows, given in rising order, and fills their places from the end.
void table_remove(Table *table, const Row *rows, size_t count);
// Row i becomes what row order[i] was. There must be no ghosts.
void table_reorder(Table *table, const Row *order);
// The same for the rows from `first` on: row first + i becomes what row order[i] was.
void table_reorder_from(Table *table, Row first, const Row *order);

// Records hold, packed, the columns that have all of `flags`.
size_t table_record_size(const Table *table, unsigned flags);
void table_pack(const Table *table, unsigned flags, const Row *rows, size_t count, void *records);
void table_unpack(Table *table, unsigned flags, Row first, size_t count, const void *records);
// Copies items of `size` bytes from these rows of an array to places `stride` bytes apart.
void rows_gather(void *target, size_t stride, const void *array, size_t size, const Row *rows, size_t count);

// Not collective. Checks the counts, and the pointers to the columns.
bool table_validate(const Table *table, Error *error);

// The sum of the hashes of the owned rows and their children, which no order or partition changes.
uint64_t table_checksum(const Table *table);

typedef LIST(Table *) TableList;

// Numbers of one kind in every row, by which a file can hold a table without knowing its structs.
typedef struct {
  char name[MAX_NAME_BYTES + sizeof "state."];
  ColumnType type;
  size_t width, stride; // numbers in a row, and bytes from one row to the next
  char *data;
} Part;

typedef LIST(Part) Parts;

// All that is not derived. Valid until the table grows. Release the items with free().
Parts table_parts(const Table *table);
// In the owned rows and their children.
size_t table_bytes(const Table *table);
// Puts a child table in the order of its parents, and returns how many rows each has. Release that with
// free().
uint32_t *table_sort_children(const Table *table, Table *child);
