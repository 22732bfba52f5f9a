// Turns the components of a graph of links into meta-agents. Every call is collective.
#pragma once

#include "abstraction/bodies/fitting.h"
#include "abstraction/bodies/hierarchy.h"
#include "partition/components.h"

// The nodes are the agents, and then the bodies.
typedef struct {
  Bodies *bodies;
  Components components;
  BodyMembers agents; // the owned ones that take part; a free one's body is ROW_NONE
  uint64_t *ids;      // by root: the meta-agent that a component is to be, or 0
} Merger;

// A component that is to be a new meta-agent, by its agent with the lowest id.
typedef struct {
  Row row;
  double confidence;
} Founder;

typedef LIST(Founder) Founders;

// A link to a member is a link to its whole body. One rank is enough to know of a link.
Merger merger_of_bodies(Bodies *bodies, const Pairs *links);
// The members that are listed take part one by one, so that each body falls into its connected pieces.
Merger merger_of_members(Bodies *bodies, const Pairs *links);
void merger_free(Merger *merger);

// Above every agent's id, so that the label of a component is that of an agent if it has any.
#define BODY_LABEL (UINT64_C(1) << 62)

// These four are not collective.
static inline Row merger_root(Merger *merger, Row agent) {
  return components_root(&merger->components, agent);
}
static inline Row merger_root_of_body(Merger *merger, Row body) {
  return components_root(&merger->components, merger->bodies->world->agents.table.count + body);
}
static inline bool merger_has_agents(const Merger *merger, Row root) {
  return merger->components.best[root].label < BODY_LABEL;
}
static inline bool merger_is_led_by(Merger *merger, Row agent) {
  return merger->components.best[merger_root(merger, agent)].label ==
         merger->bodies->world->agents.table.id[agent];
}

// Makes the meta-agents, and fills in their ids. Frees the list.
void merger_found(Merger *merger, Hierarchy *hierarchy, Founders *founders, Error *error);
// Puts each body under its component's meta-agent, unless it is that. Returns, by body, those that are then
// to be replaced; release that with free().
bool *merger_adopt(Merger *merger, Hierarchy *hierarchy);
// Not collective. Makes the agents of components that have an id members, and lists them to be fitted.
Joiners merger_enrol(Merger *merger);
