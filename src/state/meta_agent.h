// A meta-agent, as snapshots and the viewer list it.
#pragma once

#include "base/memory.h"
#include "base/vector.h"

typedef enum { META_AGENT_BODY = 1, META_AGENT_GROUP } MetaAgentKind;

typedef struct {
  uint64_t id, parent; // the parent is 0 at the top
  uint64_t size;       // individuals under it, at any depth
  uint8_t kind;
  double confidence;
  Vec position; // the mean of its members' positions
} MetaAgent;

typedef LIST(MetaAgent) MetaAgents;
