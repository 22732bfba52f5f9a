// Reads `fluid`, and makes the words and the rules that come with it.
#pragma once

#include "features/fluid/settings.h"
#include "language/vocabulary.h"

// load.c
void fluid_load(Loader *loader, Yaml *root);
bool fluid_read_source(Loader *loader, const Yaml *entry);

// coupling.c
void fluid_choose_drag(Loader *loader, const Yaml *yaml, unsigned type);
void fluid_add_fields(Loader *loader, Yaml *root);
void fluid_add_rules(Loader *loader, Yaml *root);
// On an agent of one of these types.
Value fluid_force(Loader *loader, TypeSet types);

// words.c
void fluid_add_opening_words(Loader *loader);

// explanation.c
void fluid_explain(const Model *model);

// In feature.c. A reading's index is its place among the readings, and a sample's is one of these.
extern const NodeType FLUID_SAMPLE, FLUID_READING;
enum { SAMPLE_MOTION, SAMPLE_DRIFT, SAMPLE_PRESSURE, SAMPLE_WAY_OUT };
const Node *fluid_sample_node(Loader *loader, int sample, int part);
