// How a model defines, reads and sets facts: the values, such as door.open, that belong to no agent.
#pragma once

#include "language/vocabulary.h"

// The fact's name gets that of the thing before it.
int facts_add(Loader *loader, const Yaml *thing, Fact fact);
// One that has a whole name of its own, which must last as long as the model. It is added unless it is there.
int facts_keep(Loader *loader, Fact fact, Origin origin);
// NO_INDEX if there is none.
int facts_named(const Loader *loader, const char *whole);
int facts_find(Loader *loader, const char *thing, const char *name);
// Makes a word of a thing that has facts. Its `read` is facts_read(), or else falls back on that.
void facts_add_thing(Loader *loader, Word thing);
// Reads from the dot on.
Value facts_read(Parser *parser, const Word *thing);
// Reads from the sign of an assignment on.
void facts_read_change(Parser *parser, int index, Action action, ActionList *actions);
// The one that an entry of an event's `set` changes, or NO_INDEX.
int facts_set_by(Loader *loader, const Yaml *entry);
Action facts_setting(Loader *loader, int fact, const Node *value, Origin origin);

// The rest is in objects.c.
void objects_declare(Loader *loader, const Yaml *root);
// The lines too.
void objects_load(Loader *loader, const Yaml *root);
// NO_INDEX if the region is none's.
int objects_find(const Model *model, int region);
Action objects_counting_use(Loader *loader, int object, Origin origin);
