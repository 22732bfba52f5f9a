// Plans and carries out the copying of items that are known by ids.
#include "lattice/gather.h"

#include "partition/sparse_exchange.h"

void gather_init(Gather *gather, const GatherRequest *requests, size_t count,
                 Row (*find)(const void *context, uint64_t id), const void *context, Comm *comm) {
  *gather = (Gather){0};
  SparseExchange ids = SPARSE_EXCHANGE_OF(uint64_t);
  RowList targets = {0};
  for (const GatherRequest *request = requests; request < requests + count; request++) {
    if (request->owner == comm->rank) {
      LIST_PUSH(gather->local_from, find(context, request->id));
      LIST_PUSH(gather->local_to, request->target);
    } else {
      sparse_send(&ids, request->owner, &request->id);
      LIST_PUSH(targets, request->target);
    }
  }
  LIST_RESIZE(gather->received, targets.count);
  LIST_RESIZE(gather->incoming, targets.count);
  segments_plan(&gather->owners, ids.ranks.items, targets.count);
  if (targets.count > 0)
    segments_fill(&gather->owners, ids.ranks.items, targets.count, targets.items, sizeof(Row),
                  gather->received.items);
  sparse_exchange(&ids, comm);
  segments_plan(&gather->readers, ids.ranks.items, sparse_count(&ids));
  LIST_RESIZE(gather->outgoing, sparse_count(&ids));
  for (size_t i = 0; i < sparse_count(&ids); i++)
    LIST_PUSH(gather->sent, find(context, *(const uint64_t *)sparse_record(&ids, i)));
  sparse_free(&ids);
  free(targets.items);
}

void gather_free(Gather *gather) {
  free(gather->readers.items);
  free(gather->owners.items);
  free(gather->sent.items);
  free(gather->received.items);
  free(gather->local_from.items);
  free(gather->local_to.items);
  free(gather->outgoing.items);
  free(gather->incoming.items);
}

void gather_forward(Gather *gather, const double *source, double *target, const Comm *comm) {
  for (size_t i = 0; i < gather->sent.count; i++) gather->outgoing.items[i] = source[gather->sent.items[i]];
  halo_swap(&gather->readers, gather->outgoing.items, &gather->owners, gather->incoming.items, sizeof(double),
            comm);
  for (size_t i = 0; i < gather->received.count; i++)
    target[gather->received.items[i]] = gather->incoming.items[i];
  for (size_t i = 0; i < gather->local_to.count; i++)
    target[gather->local_to.items[i]] = source[gather->local_from.items[i]];
}

void gather_backward(Gather *gather, double *source, const double *target, const Comm *comm) {
  for (size_t i = 0; i < gather->received.count; i++)
    gather->incoming.items[i] = target[gather->received.items[i]];
  halo_swap(&gather->owners, gather->incoming.items, &gather->readers, gather->outgoing.items, sizeof(double),
            comm);
  for (size_t i = 0; i < gather->sent.count; i++) source[gather->sent.items[i]] = gather->outgoing.items[i];
  for (size_t i = 0; i < gather->local_to.count; i++)
    source[gather->local_from.items[i]] = target[gather->local_to.items[i]];
}
