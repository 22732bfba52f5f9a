// Every agent and meta-agent at one step, in one HDF5 file. docs/output.md gives the layout.
#pragma once

#include "abstraction/meta_agent.h"
#include "io/provenance.h"
#include "space/agents.h"

// What this rank contributes.
typedef struct {
  const Model *model;
  const Provenance *provenance;
  uint32_t step;
  const Agents *agents;
  MetaAgents meta_agents;
} Snapshot;

// Collective. A failure leaves no file, and the same error on every rank.
bool snapshot_write(const Snapshot *snapshot, const char *path, const Comm *comm, Error *error);
