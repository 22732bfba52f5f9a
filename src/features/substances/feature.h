// The parts of the substances feature that feature.c puts together.
#pragma once

#include "features/substances/settings.h"
#include "io/snapshot.h"
#include "language/vocabulary.h"

// load.c
void substances_load(Loader *loader, Yaml *root);
// Once the rules and the events are known.
void substances_check_objects(Loader *loader);

// load_advection.c. Each `yaml` is a substance's entry.
bool substance_may_be_carried(Loader *loader, const Yaml *yaml);
// Those of the faces, and then the names of the fluid's openings.
const char *const *substance_boundary_keys(Loader *loader, const char *const *faces);
// What `boundary` gives for an opening, or NULL.
const Yaml *substance_opening_value(Loader *loader, const Yaml *yaml, size_t opening);
void substances_load_advection(Loader *loader, Yaml *root);

// load_reactions.c
void substances_load_reactions(Loader *loader, Yaml *root);

// words.c
extern const Word SUBSTANCE_WORDS[];
int substances_read_name(Parser *parser);
void substances_add_name(Loader *loader, const char *name, int index);

// output.c and explanation.c
void substances_add_grids(OutputTables *output_tables, const Snapshot *snapshot);
void substances_explain(const Model *model);

static inline bool substances_are_taken(const Extract *extract) {
  return extract_takes(extract, "substances", extract->takes_space);
}
