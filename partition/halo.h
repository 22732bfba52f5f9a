// Ghosts: read-only copies of other ranks' rows, and the persistent exchanges between them and their owners.
#pragma once

#include "partition/migration.h"
#include "partition/segments.h"

typedef LIST(MPI_Request) MpiRequests;

// A refresh has buffers of its own, so that other exchanges may come between its begin and its end.
typedef struct {
  LIST(uint32_t) outgoing, incoming;
  LIST(struct DeltaHistory) sent, received; // peer by peer; see deltas.h
  MpiRequests requests;
  bool is_begun;
} Refresh;

// All zeros is a halo with no ghosts. It is valid until the table's owned rows change.
typedef struct {
  Segments readers, owners; // runs of `rows` that go to a rank, and runs of ghosts that come from one
  RowList rows;             // the owned rows that have ghosts, once for each reader
  Row first_ghost, ghost_count;
  LIST(char) outgoing, incoming;
  Refresh refresh;
  uint64_t builds;                    // counted so that what is derived from rows knows when it is stale
  size_t added_readers, added_owners; // the last segments, which halo_extend() has made
} Halo;

// Collective. Replaces the table's ghosts by the copies that other ranks send. Frees the send list.
void halo_build(Halo *halo, Table *table, SendList *copies, Comm *comm);
void halo_free(Halo *halo);
// Collective. Adds ghosts after those that there are, which keep their rows; none is made twice. Unless
// `remote_indices` is NULL, it gets the index by which each copy's reader finds it with halo_ghost_row().
void halo_extend(Halo *halo, Table *table, const SendList *copies, Row *remote_indices, Comm *comm);
// Not collective. Drops the ghosts that were added so, if the table still has any. It must come before the
// next refresh or build.
void halo_retract(Halo *halo, Table *table);

// These talk to neighbours only, and every rank must call them.
// Sends runs of items, of `size` bytes, to ranks that expect them, and waits for those that this one does.
void halo_swap(const Segments *to, const void *sent, const Segments *from, void *received, size_t size,
               const Comm *comm);
// Brings the ghosts' COLUMN_FRESH columns up to date.
void halo_refresh(Halo *halo, Table *table, const Comm *comm);
// The same in two halves. The first copies what it sends, so that the owned rows may then change; the ghosts
// keep their old values until the second. Every begin needs its end before the next, or halo_build().
void halo_refresh_begin(Halo *halo, const Table *table, const Comm *comm);
void halo_refresh_end(Halo *halo, Table *table);
// In place of the end, if halo_build() is to follow. The table may then have gained rows before the begin.
void halo_refresh_discard(Halo *halo);
// Lets MPI move a refresh's messages, which it does only during its calls. Never waits, and costs nothing
// once they have all arrived, or if no refresh is begun.
void halo_refresh_progress(Halo *halo);
// `values` has an item of `size` bytes for each row. Copies the owners' items to their ghosts.
void halo_forward(Halo *halo, void *values, size_t size, const Comm *comm);
// Sends the ghosts' items to their owners. Item i of the result is for halo->rows.items[i]; it lasts until
// the next exchange.
const void *halo_reverse(Halo *halo, const void *values, size_t size, const Comm *comm);

// Gives the rank that owns a ghost, and a remote index with which halo_owned_row() finds the row there.
int halo_owner(const Halo *halo, Row ghost, Row *remote_index);
Row halo_owned_row(const Halo *halo, int reader, Row remote_index);
Row halo_ghost_row(const Halo *halo, int owner, Row remote_index);
