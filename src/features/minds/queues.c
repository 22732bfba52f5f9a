// Orders the agents that wait for each object.
#include "features/minds/queues.h"

#include "base/random.h"
#include "features/minds/settings.h"
#include "partition/sparse_exchange.h"

typedef struct {
  uint32_t object, ticket;
  uint64_t priority, id;
  int rank;
  Row row;
  double position;
} QueueEntry;

static int in_order_of_service(const void *first, const void *second) {
  const QueueEntry *a = first, *b = second;
  if (a->object != b->object) return a->object < b->object ? -1 : 1;
  if (a->ticket != b->ticket) return a->ticket < b->ticket ? -1 : 1;
  if (a->priority != b->priority) return a->priority < b->priority ? -1 : 1;
  return (a->id > b->id) - (a->id < b->id);
}

void queues_update(World *world) {
  const MindSettings *settings = mind_settings(world->model);
  const Agents *agents = &world->agents;

  const double *objects = agents->variable[settings->queue_fields + QUEUE_OBJECT],
               *tickets = agents->variable[settings->queue_fields + QUEUE_TICKET];
  double *positions = agents->variable[settings->queue_fields + QUEUE_PLACE];
  SparseExchange exchange = SPARSE_EXCHANGE_OF(QueueEntry);
  for (Row row = 0; row < agents->table.owned; row++) {
    positions[row] = 0;
    if (objects[row] == 0 || world->fate.items[row] & FATE_REMOVED) continue;
    QueueEntry turn = {
        (uint32_t)objects[row], (uint32_t)tickets[row], 0, agents->table.id[row], world->comm->rank, row, 0};
    turn.priority =
        random_word(random_key(world->model->seed, turn.ticket, PURPOSE_RIVALRY), turn.id, turn.object);
    sparse_send(&exchange, sparse_home_rank(world->comm, turn.object), &turn);
  }
  sparse_exchange(&exchange, world->comm);
  QueueEntry *entries = (QueueEntry *)exchange.bytes.items;
  if (sparse_count(&exchange) > 1)
    qsort(entries, sparse_count(&exchange), sizeof *entries, in_order_of_service);
  for (size_t i = 0; i < sparse_count(&exchange); i++) {
    entries[i].position =
        i > 0 && entries[i - 1].object == entries[i].object ? entries[i - 1].position + 1 : 1;
    exchange.ranks.items[i] = entries[i].rank;
  }
  sparse_exchange(&exchange, world->comm);
  for (size_t i = 0; i < sparse_count(&exchange); i++) {
    const QueueEntry *turn = sparse_record(&exchange, i);
    positions[turn->row] = turn->position;
  }
  sparse_free(&exchange);
}
