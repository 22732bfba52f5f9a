// Reads the entries of `flows`.
#pragma once

#include "features/flows/settings.h"
#include "language/vocabulary.h"

// In entries.c. Checks every entry's keys, and lists those that are switched on.
void flows_load(Loader *loader, Yaml *root);
// These are about the agent that asks. The last two leave out where, when and to whom the flow applies.
TypeSet flow_types(Loader *loader, const Flow *flow);
const Node *flow_in_force(Loader *loader, const Flow *flow);
const Node *flow_reaches(Loader *loader, const Flow *flow);
const Node *flow_sample(Loader *loader, const NodeType *type, int file);
Value flow_velocity(Loader *loader, const Flow *flow, Scope scope);
const Node *flow_pressure(Loader *loader, const Flow *flow, Scope scope);

// In load_files.c. Describes the arrays that the flow's files hold.
void flow_files_load(Loader *loader, Flow *flow);

// In drag.c.
void flows_add_rules(Loader *loader, Yaml *root);

extern const Word FLOW_WORDS[];
