// Reads what a model says of senses and stimuli.
#pragma once

#include "features/senses/settings.h"
#include "language/vocabulary.h"

void senses_declare(Loader *loader, const Yaml *of_type, unsigned type);
// After every type is declared.
void stimuli_load(Loader *loader, Yaml *root);
// Refuses a memory that has nothing to hold, and prepares the floors for vision.
void senses_finish(Loader *loader, Yaml *root);
void stimuli_add_emissions(Loader *loader, const Yaml *event);
void stimuli_read_emit(Parser *parser, const Word *word, Action action, ActionList *actions);

// The rest is in vision.c.
// Once the floors are drawn. vision_free() releases what it makes.
void vision_list_edges(Model *model);
void vision_free(Model *model);
// The farthest that any of the parser's own types sees.
double senses_range(Parser *parser);
// Whether the agent sees another, a point or an object.
Value senses_build_sees(const Call *call);
// Whether it sees the neighbour, and the condition holds too.
const Node *senses_keep_in_sight(Parser *parser, const Node *condition);
