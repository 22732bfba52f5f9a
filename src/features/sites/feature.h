// The parts of the sites feature that only feature.c needs.
#pragma once

#include "features/sites/settings.h"
#include "io/snapshot.h"
#include "model/footprint.h"

// In output.c, memory.c and explanation.c.
void sites_add_tables(OutputTables *output_tables, const Snapshot *snapshot);
void sites_estimate_memory(const Model *model, Footprint *footprint, Error *error);
void sites_explain(const Model *model);
void sites_explain_type(const Model *model, unsigned type);
