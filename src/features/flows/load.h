// Reads the entries of `flows`.
#pragma once

#include "features/flows/settings.h"
#include "language/vocabulary.h"

// In load_files.c. Checks every entry's keys, and describes those that name files.
void flow_files_load(Loader *loader, Yaml *root);

// These two are in drag.c.
void flows_add_rules(Loader *loader, Yaml *root);
Value flow_files_shear_rate(Parser *parser, const Word *word);
