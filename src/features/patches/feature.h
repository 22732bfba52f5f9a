// What the patches' Feature has for results and for people.
#pragma once

#include "features/patches/settings.h"
#include "io/snapshot.h"
#include "model/footprint.h"

// Collective.
void patches_add_grids(OutputTables *output_tables, const Snapshot *snapshot);

void patches_explain(const Model *model);
void patches_explain_type(const Model *model, unsigned type);
void patches_estimate_memory(const Model *model, Footprint *footprint, Error *error);
// In the ranks' indexes together, and in each rank's sets of cells.
double patches_index_bytes(const Model *model);
double patches_bitmap_bytes(const Model *model);
