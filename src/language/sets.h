// Reading a set of agents, and expressions about each of them. It serves the queries.
#pragma once

#include "language/vocabulary.h"

// Narrows the set to the agents that have the variables on which the value depends.
Value sets_read_value(Parser *parser, AgentSet *set);
void sets_read_condition(Parser *parser, AgentSet *set);
// The first `word` in this call that is outside inner brackets, or else the call's closing bracket.
const Token *sets_find_in_call(const Token *token, const char *word);
// [touching] [TYPE [or TYPE]...] [touching | within DISTANCE] [in sight] [where CONDITION]
AgentSet sets_read(Parser *parser, bool touching, bool is_acted_on, const char *what);
AgentSet sets_read_neighbours(Parser *parser, bool are_acted_on, const char *what);
