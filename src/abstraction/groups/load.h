// Reads the sharing observer's settings, and plans what its groups share.
#pragma once

#include "abstraction/groups/settings.h"
#include "language/loader.h"

// After the measures, which may read the state of neighbours.
void sharing_load(Loader *loader, Yaml *root);
void sharing_read_edit(Loader *loader, Yaml *edit, uint32_t step);

// In shared_terms.c and transfers.c.
void shared_terms_choose(Loader *loader);
void transfers_choose_pooled(Model *model);
void transfers_plan(Loader *loader);
