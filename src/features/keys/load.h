// Reads the sets of agents that share keys, and checks how a model uses them.
#pragma once

#include "language/vocabulary.h"

extern const Word KEY_WORDS[];

// Once all expressions are read.
void keys_finish(Loader *loader, Yaml *root);
// In far_reads.c.
void keys_check_far_reads(Loader *loader);
// In rewriting.c: as AgentSet.rewrite.
const Node *keys_rewrite(Parser *parser, const Node *result);
