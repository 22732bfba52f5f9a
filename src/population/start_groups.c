// Draws groups from a table until they have enough members, and finds the group of each agent.
#include "population/start_groups.h"

enum { SMALLEST_BLOCK = 16, USUAL_BLOCKS = 1 << 19 };

typedef struct {
  uint64_t group, first, end; // the second and third are among the entry's agents
  size_t row;
} GroupCursor;

// Placing an agent counts its tries from 0, and an id takes the last counter.
static GroupCursor cursor_at(const DrawnGroups *groups, uint64_t group, uint64_t first) {
  double fraction = (double)(random_word(groups->key, group, UINT64_MAX - 1) >> 11) * 0x1p-53;
  size_t row = weighted_row(groups->table->cumulative, groups->table->rows, fraction);
  return (GroupCursor){group, first, first + group_table_size(groups->table, row), row};
}

static void add_blocks(DrawnGroups *groups, size_t count, const Comm *comm) {
  size_t known = groups->block_starts.count;
  uint64_t *sizes = NEW(uint64_t, count);
  Share share = comm_share(comm, count);
  for (uint64_t block = share.first; block < share.first + share.count; block++)
    for (uint64_t i = 0; i < groups->block_size; i++)
      sizes[block] += cursor_at(groups, (known - 1 + block) * groups->block_size + i, 0).end;
  comm_sum(comm, sizes, count);
  LIST_RESIZE(groups->block_starts, known + count);
  uint64_t *starts = groups->block_starts.items + known - 1;
  for (size_t block = 0; block < count; block++) starts[block + 1] = starts[block] + sizes[block];
  free(sizes);
}

// Moves to the group of the entry's agent with this index.
static void seek(const DrawnGroups *groups, GroupCursor *cursor, uint64_t index) {
  if (index < cursor->first || index > cursor->end || cursor->end == 0) {
    const uint64_t *starts = groups->block_starts.items;
    size_t block = 0;
    for (size_t left = groups->block_starts.count - 1; left > 1; left -= left / 2)
      block += starts[block + left / 2] <= index ? left / 2 : 0;
    *cursor = cursor_at(groups, block * groups->block_size, starts[block]);
  }
  while (index >= cursor->end) *cursor = cursor_at(groups, cursor->group + 1, cursor->end);
}

DrawnGroups start_groups_draw(const World *world, const Source *source, uint64_t first_id,
                              uint64_t first_number) {
  uint64_t total = (uint64_t)source->count;
  DrawnGroups groups = {.table = source->groups,
                        .key = random_key(world->model->seed, 0, (uint64_t)source->purpose),
                        .first_id = first_id,
                        .first_number = first_number,
                        .block_size = SMALLEST_BLOCK +
                                      (uint64_t)(source->count / source->groups->mean_size / USUAL_BLOCKS)};
  LIST_PUSH(groups.block_starts, 0);
  for (uint64_t drawn = 0; drawn < total; drawn = groups.block_starts.items[groups.block_starts.count - 1])
    add_blocks(&groups,
               1 + (size_t)((double)(total - drawn) / groups.table->mean_size / (double)groups.block_size),
               world->comm);
  if (total == 0) return groups;
  GroupCursor last = {0};
  seek(&groups, &last, total - 1);
  groups.count = last.group + 1;
  return groups;
}

void start_groups_describe(const DrawnGroups *groups, const uint64_t *ids, const Row *rows, size_t count,
                           double *const inputs[GROUP_INPUTS]) {
  GroupCursor cursor = {0};
  for (size_t i = 0; i < count; i++) {
    uint64_t index = ids[rows[i]] - groups->first_id;
    seek(groups, &cursor, index);
    const uint32_t *ends = groups->table->ends + cursor.row * groups->table->columns;
    size_t column = 0;
    while (ends[column] <= index - cursor.first) column++;
    inputs[GROUP_NUMBER][i] = (double)(groups->first_number + cursor.group);
    inputs[GROUP_ROW][i] = (double)cursor.row;
    inputs[GROUP_COLUMN][i] = (double)column;
    inputs[GROUP_MEMBER][i] = (double)(index - cursor.first);
  }
}
