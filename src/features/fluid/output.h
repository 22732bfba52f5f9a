// The fluid in snapshots, frames and the viewer. docs/output.md gives the layout.
#pragma once

#include "io/snapshot.h"

#define FLUID_OUTPUT_KEYS KEYS(FLUID_TABLE, FLUID_MESH)

// Collective.
void fluid_add_tables(OutputTables *output_tables, const Snapshot *snapshot);
