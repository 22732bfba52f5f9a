// Reads what a model says of sites, of their fields, and of the actions of agents on them.
#pragma once

#include "features/sites/settings.h"
#include "language/vocabulary.h"

// load.c
// Chooses the space. The nodes' file may set the box too.
void sites_declare(Loader *loader, Yaml *root);
// Once there is a box.
void sites_load(Loader *loader, Yaml *root);
// These three refuse what needs a continuous space.
void sites_check_type(Loader *loader, const Yaml *yaml, unsigned type);
void sites_check(Loader *loader, Yaml *root);
void sites_check_edit(Loader *loader, Yaml *edit, uint32_t step);

// load_turns.c
// Once the rules are known. `activation` becomes a pass of all types.
void site_turns_plan(Loader *loader, const Yaml *root);

// load_fields.c
// After every type is declared.
void site_fields_load(Loader *loader, Yaml *root);
void site_fields_read_emit(Parser *parser, const Word *word, Action blank, ActionList *actions);
// Called after the dot and the field's name.
Value site_fields_read(Parser *parser, const char *name, const Node *site);
// Of the adjacent site in `site`, or of the agent's own if that is NULL.
const Node *node_of_site(Loader *loader, int what, int part, const Node *site);

// words.c
extern const Word SITE_WORDS[];
// Those that only a model with sites has.
void site_words_add(Loader *loader);
