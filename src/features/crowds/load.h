// Reads what a model says of walkers, and makes the actions that send them somewhere.
#pragma once

#include "features/crowds/settings.h"
#include "language/vocabulary.h"

// These two are given each type's entry.
void walking_give_radius(Loader *loader, const Yaml *yaml, unsigned type);
void walking_declare(Loader *loader, const Yaml *of_type, unsigned type);
// After every rule and source is read.
void walking_load(Loader *loader, Yaml *root);

void walking_read_go_to(Parser *parser, const Word *word, Action blank, ActionList *actions);
void walking_read_halt(Parser *parser, const Word *word, Action blank, ActionList *actions);
// Adds the actions that send the parser's own types to a region or a point. `choice` may be NULL.
void walking_go_to(Parser *parser, Value position, const char *name, const char *choice, ActionList *actions);
void walking_halt(Parser *parser, ActionList *actions);

// In destinations.c.
void goals_lay_out(Loader *loader);
