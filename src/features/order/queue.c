// Draws the order of a pass, and sorts a rank's agents into it.
#include "features/order/queue.h"

#include "base/contest.h"
#include "world/searches.h"

#include <string.h>

enum { FEW_TURNS = 24, MOST_BUCKET_BITS = 11 };

static void sort_few(Turn *turns, size_t count) {
  for (size_t i = 1; i < count; i++) {
    Turn turn = turns[i];
    size_t at = i;
    for (; at > 0 && turns[at - 1].key > turn.key; at--) turns[at] = turns[at - 1];
    turns[at] = turn;
  }
}

// A radix sort from the highest bits in which the keys differ. It leaves short runs to sort_few(), and
// `unsorted` in disorder.
static void sort_roughly(Turn *unsorted, Turn *sorted, size_t count) {
  uint64_t least = UINT64_MAX, most = 0;
  for (size_t i = 0; i < count; i++) {
    least = unsorted[i].key < least ? unsorted[i].key : least;
    most = unsorted[i].key > most ? unsorted[i].key : most;
  }
  int bits = 65 - __builtin_clzll(count | 1), span = 64 - __builtin_clzll((most - least) | 1);
  bits = bits < MOST_BUCKET_BITS ? bits : MOST_BUCKET_BITS;
  int shift = span > bits ? span - bits : 0;
  uint32_t starts[(1 << MOST_BUCKET_BITS) + 1], buckets = UINT32_C(1) << bits, fullest = 0;
  memset(starts, 0, (buckets + 1) * sizeof *starts);
  for (size_t i = 0; i < count; i++) starts[((unsorted[i].key - least) >> shift) + 1]++;
  for (uint32_t i = 1, sum = 0; i <= buckets; i++) {
    fullest = starts[i] > fullest ? starts[i] : fullest;
    starts[i] = sum += starts[i];
  }
  for (size_t i = 0; i < count; i++) sorted[starts[(unsorted[i].key - least) >> shift]++] = unsorted[i];
  for (uint32_t i = 0, first = 0; fullest > FEW_TURNS && least < most && i < buckets; first = starts[i++]) {
    size_t run = starts[i] - first;
    if (run > FEW_TURNS)
      sort_roughly(memcpy(unsorted, sorted + first, run * sizeof *sorted), sorted + first, run);
  }
}

void turn_queue_fill(TurnQueue *queue, const World *world, const TurnPass *pass, uint64_t from) {
  const Agents *agents = &world->agents;
  uint64_t salt = contest_salt(random_key(world->model->seed, world->step, PURPOSE_TURN));
  KERNEL_CALL(rows_of_types, agents->type, agents->table.owned, pass->types, &queue->rows);
  LIST_RESERVE(queue->unsorted, queue->rows.count + 1);
  Turn *unsorted = queue->unsorted.items;
  size_t count = 0;
  for (size_t i = 0; i < queue->rows.count; i++) {
    Row row = queue->rows.items[i];
    uint64_t id = agents->table.id[row];
    unsorted[count] = (Turn){pass->is_random ? contest_unique_priority(salt, id) : id, row};
    count += unsorted[count].key >= from && !(id & NEWBORN);
  }
  LIST_RESIZE(queue->turns, count);
  if (count > 0) sort_roughly(unsorted, queue->turns.items, count);
  sort_few(queue->turns.items, count);
}

void turn_queue_free(TurnQueue *queue) {
  free(queue->turns.items);
  free(queue->unsorted.items);
  free(queue->rows.items);
}
