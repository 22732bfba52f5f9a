// Agents and meta-agents in HDF5: a snapshot, a frame among many, or a log. docs/output.md gives the layouts.
// Every call is collective. A failure leaves no file, and the same error on every rank.
#pragma once

#include "io/output_tables.h"
#include "world/world.h"

// What this rank contributes.
typedef struct Snapshot {
  const Model *model;
  const Provenance *provenance;
  uint32_t step;
  const Extract *extract;
  const World *world;
  MetaAgents meta_agents;
} Snapshot;

#define FRAME_PREFIX "step-"

// Not collective: the path of a frame in its file. Release with free().
char *snapshot_frame_group(uint32_t step);

// The tables borrow what the snapshot points to.
OutputTables snapshot_tables(const Snapshot *snapshot);
// Not collective. `steps` has those of a log's entries, or is NULL.
void snapshot_add_agents(OutputTables *output_tables, const char *name, const Snapshot *snapshot,
                         const Agents *agents, const uint32_t *steps);

// Not collective. The owned agents that the extract takes. Release the items with free().
RowList snapshot_rows(const Snapshot *snapshot);
bool snapshot_write(const Snapshot *snapshot, const char *path, const Comm *comm, Error *error);
// A file with the root attributes alone, for frames to be added to. The caller closes it.
Hdf5File snapshot_begin_file(const Snapshot *snapshot, const char *path, const Comm *comm);
void snapshot_add_frame(const Snapshot *snapshot, Hdf5File *file);
// The snapshot's agents and meta-agents are not used.
bool snapshot_write_log(const Snapshot *snapshot, const Journal *births, const Journal *removals,
                        const char *path, const Comm *comm, Error *error);
