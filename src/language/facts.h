// How a model defines, reads and sets facts: the values, such as door.open, that belong to no agent.
#pragma once

#include "language/vocabulary.h"

// The fact's name gets that of the thing before it.
int facts_add(Loader *loader, const Yaml *thing, Fact fact);
// NO_INDEX if there is none.
int facts_find(Loader *loader, const char *thing, const char *name);
// Makes a word of a thing that has facts. Its `read` is facts_read(), or else falls back on that.
void facts_add_thing(Loader *loader, Word thing);
// Reads from the dot on.
Value facts_read(Parser *parser, const Word *thing);
// An entry of an event's `set`. False if it names no fact.
bool facts_add_event(Loader *loader, const Yaml *event, const Yaml *entry);
Action facts_setting(Loader *loader, int fact, const Node *value, Origin origin);

// The rest is in objects.c.
void objects_declare(Loader *loader, const Yaml *root);
// The lines too.
void objects_load(Loader *loader, const Yaml *root);
// NO_INDEX if the region is none's.
int objects_find(const Model *model, int region);
Action objects_counting_use(Loader *loader, int object, Origin origin);
