// What snapshots and `holon check` say of links.
#pragma once

#include "features/links/settings.h"

// These are a feature's members of the same names.
void links_add_tables(struct OutputTables *output_tables, const struct Snapshot *snapshot);
void links_estimate_memory(const Model *model, struct Footprint *footprint, Error *error);
void links_explain(const Model *model);

double link_bytes_per_end(const LinkKind *kind);
