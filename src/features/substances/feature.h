// The parts of the substances feature that feature.c puts together.
#pragma once

#include "features/substances/settings.h"
#include "io/snapshot.h"
#include "language/vocabulary.h"

// load.c
void substances_load(Loader *loader, Yaml *root);

// words.c
extern const Word SUBSTANCE_WORDS[];
void substances_add_name(Loader *loader, const char *name, int index);

// output.c and explanation.c
void substances_add_grids(OutputTables *output_tables, const Snapshot *snapshot);
void substances_explain(const Model *model);

static inline bool substances_are_taken(const Extract *extract) {
  return extract_takes(extract, "substances", extract->takes_space);
}
