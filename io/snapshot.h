// Agents and meta-agents in HDF5: a snapshot, a frame among many, or a log. docs/output.md gives the layouts.
// Every call is collective. A failure leaves no file, and the same error on every rank.
#pragma once

#include "abstraction/meta_agent.h"
#include "io/sheets.h"
#include "matter/substances.h"
#include "perception/stimuli.h"
#include "sites/sites.h"
#include "space/groups.h"
#include "space/journal.h"

// What this rank contributes.
typedef struct {
  const Model *model;
  const Provenance *provenance;
  uint32_t step;
  const Extract *extract;
  const Agents *agents;
  const Groups *groups;         // or NULL
  const Sites *sites;           // likewise
  const Substances *substances; // likewise
  const Scene *scene;
  const Stimuli *stimuli;
  MetaAgents meta_agents;
} Snapshot;

#define FRAME_PREFIX "step-"

// Not collective: the path of a frame in its file. Release with free().
char *snapshot_frame_group(uint32_t step);

// These two are not collective. The sheets borrow what the snapshot points to.
Sheets snapshot_sheets(const Snapshot *snapshot, const Comm *comm);
// `steps` has those of a log's entries, or is NULL.
void snapshot_add_agents(Sheets *sheets, const char *name, const Snapshot *snapshot, const Agents *agents,
                         const uint32_t *steps);

bool snapshot_write(const Snapshot *snapshot, const char *path, const Comm *comm, Error *error);
// A file with the root attributes alone, for frames to be added to. The caller closes it.
Hdf5File snapshot_begin_file(const Snapshot *snapshot, const char *path, const Comm *comm);
void snapshot_add_frame(const Snapshot *snapshot, Hdf5File *file);
// The snapshot's agents and meta-agents are not used.
bool snapshot_write_log(const Snapshot *snapshot, const Journal *births, const Journal *removals,
                        const char *path, const Comm *comm, Error *error);
