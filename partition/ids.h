// Ids that are unique by construction and the same on any partition. All are below 2^53, so a double holds
// them.
//   1 to 2^50      agents that are there at the start
//   2^50 + 1 on    patches, by their cells
//   2^51 and up    meta-agents: the cell they formed in, and that cell's count of them
//   2^52 and up    agents born later: likewise
#pragma once

#include "base/map.h"
#include "partition/decomposition.h"

#define LAST_STARTING_ID (UINT64_C(1) << 50)
#define FIRST_PATCH_ID (LAST_STARTING_ID + 1)

typedef enum { ID_META_AGENT, ID_BORN } IdRange;

// A cell's counters live with the owner of its corner.
typedef struct {
  Table table;
  uint32_t *issued;
  Map row_of;
  const Decomposition *decomposition; // these two are borrowed by ids_migrate()
  Comm *comm;
} IdCounters;

// One who needs an id. Those in a cell are served in order of `seniority`, which must depend on the state
// alone.
typedef struct {
  uint64_t seniority, id;
  uint32_t cell, index; // the index is the caller's
} IdRequest;

void ids_init(IdCounters *counters);
void ids_free(IdCounters *counters);
// Collective, though for agents it sends nothing unless ranks share a cell. Sorts the requests and gives
// each its id. The places of agents must be in this rank's blocks. A failure is on one rank only.
bool ids_issue(IdCounters *counters, IdRange range, IdRequest *id_requests, size_t count, Error *error);
static inline bool id_is_of_agent(uint64_t id) {
  return (id >= 1 && id <= LAST_STARTING_ID) || id >> 52 == 1;
}
// Collective, before any id is issued. Sets the counters past these, which another run has issued.
void ids_take_over(IdCounters *counters, const uint64_t *ids, size_t count, Comm *comm);
// Collective. Sends the counters to the new owners of their cells. Call it whenever the decomposition has
// changed. Where there is no space it is NULL, and a cell's owner is chosen by a hash.
void ids_migrate(IdCounters *counters, const Decomposition *decomposition, Comm *comm);
