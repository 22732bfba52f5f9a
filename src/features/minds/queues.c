// Orders the agents that wait for each object.
#include "features/minds/queues.h"

#include "base/contest.h"
#include "base/random.h"
#include "features/minds/settings.h"
#include "partition/sparse_exchange.h"

typedef struct {
  uint32_t object, ticket;
  Contender contender;
  int rank;
  Row row;
  double position;
} QueueEntry;

static int in_order_of_service(const void *first, const void *second) {
  const QueueEntry *a = first, *b = second;
  if (a->object != b->object) return a->object < b->object ? -1 : 1;
  if (a->ticket != b->ticket) return a->ticket < b->ticket ? -1 : 1;
  return contest_order(a->contender, b->contender);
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
    QueueEntry entry = {(uint32_t)objects[row], (uint32_t)tickets[row], .rank = world->comm->rank,
                        .row = row};
    entry.contender =
        contest_enter(contest_key(world->model->seed, entry.ticket), agents->table.id[row], entry.object);
    sparse_send(&exchange, sparse_home_rank(world->comm, entry.object), &entry);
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
    const QueueEntry *entry = sparse_record(&exchange, i);
    positions[entry->row] = entry->position;
  }
  sparse_free(&exchange);
}
