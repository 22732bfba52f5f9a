// Draws the order of a pass, and sorts a rank's agents into it.
#include "features/order/queue.h"

#include "base/contest.h"
#include "world/searches.h"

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
  key_sort(unsorted, queue->turns.items, count);
}

void turn_queue_free(TurnQueue *queue) {
  free(queue->turns.items);
  free(queue->unsorted.items);
  free(queue->rows.items);
}
