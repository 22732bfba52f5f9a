// What a flow's rule needs of the flows that are read from files.
#pragma once

#include "model/loader.h"

// NULL if the entry of `flows` names no file.
const FlowFile *flow_files_find(const Loader *loader, const Yaml *entry);
// At the agent's own place.
Value flow_files_velocity(Loader *loader, const FlowFile *flow);
// Whether the agent is in a flow's region, which may be NO_INDEX.
const Node *flows_reach(Loader *loader, int region);
