// Plans and makes the exchange of items that lie scattered in the ranks' arrays.
#include "features/fluid/remote_values.h"

#include "partition/halo.h"

#include <string.h>

uint32_t remote_want(RemoteValues *remote, int owner, uint32_t index) {
  uint32_t number =
      map_add(&remote->number_of, ((uint64_t)owner + 1) << 32 | index, (uint32_t)remote->wanted.count);
  if (number < remote->wanted.count) return number;
  LIST_PUSH(remote->wanted, index);
  LIST_PUSH(remote->owner_of, owner);
  return number;
}

void remote_plan(RemoteValues *remote, Comm *comm) {
  size_t count = remote->wanted.count;
  SparseExchange asked = SPARSE_EXCHANGE_OF(uint32_t);
  uint32_t *numbers = NEW(uint32_t, count);
  for (uint32_t number = 0; number < count; number++) {
    numbers[number] = number;
    sparse_send(&asked, remote->owner_of.items[number], &remote->wanted.items[number]);
  }
  LIST_RESIZE(remote->arriving, count);
  segments_plan(&remote->owners, remote->owner_of.items, count);
  segments_fill(&remote->owners, remote->owner_of.items, count, numbers, sizeof *numbers,
                remote->arriving.items);
  sparse_exchange(&asked, comm);
  segments_plan(&remote->readers, asked.ranks.items, sparse_count(&asked));
  for (size_t i = 0; i < sparse_count(&asked); i++)
    LIST_PUSH(remote->sent, *(uint32_t *)sparse_record(&asked, i));
  free(numbers);
  sparse_free(&asked);
  map_free(&remote->number_of);
  remote->number_of = (Map){0};
}

static inline void scatter(const RowList *places, const char *items, size_t size, char *array) {
  for (size_t i = 0; i < places->count; i++) memcpy(array + places->items[i] * size, items + i * size, size);
}

void remote_fetch(RemoteValues *remote, const void *own, void *copies, size_t size, const Comm *comm) {
  if (remote->sent.count + remote->arriving.count == 0) return;
  LIST_RESERVE(remote->outgoing, remote->sent.count * size);
  LIST_RESERVE(remote->incoming, remote->arriving.count * size);
  rows_gather(remote->outgoing.items, size, own, size, remote->sent.items, remote->sent.count);
  halo_swap(&remote->readers, remote->outgoing.items, &remote->owners, remote->incoming.items, size, comm);
  if (size == sizeof(float)) // so that the compiler knows the size
    scatter(&remote->arriving, remote->incoming.items, sizeof(float), copies);
  else
    scatter(&remote->arriving, remote->incoming.items, size, copies);
}

void remote_free(RemoteValues *remote) {
  void *lists[] = {remote->wanted.items,   remote->owner_of.items, remote->readers.items,
                   remote->owners.items,   remote->sent.items,     remote->arriving.items,
                   remote->outgoing.items, remote->incoming.items};
  for (size_t i = 0; i < LENGTH(lists); i++) free(lists[i]);
  map_free(&remote->number_of);
}
