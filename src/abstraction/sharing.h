// The observer that lets like agents share processes. Every call is collective.
#pragma once

#include "abstraction/meta_agent.h"
#include "abstraction/misgivings.h"
#include "io/evidence.h"
#include "perception/stimuli.h"

// It must not be moved.
typedef struct {
  Machine *machine;
  World *world;
  const Stimuli *stimuli;
  Groups groups;
  Misgivings misgivings;
  uint64_t rebuilds; // of the world, before it settled
} Sharing;

void sharing_init(Sharing *sharing, Machine *machine, const Stimuli *stimuli);
void sharing_free(Sharing *sharing);
// Once the world has first settled.
void sharing_start(Sharing *sharing);
// These two keep the fields in step that both a group and its members use. A member that has come to differ
// from its leader in what they must have in common leaves first.
void sharing_before(Sharing *sharing, const Process *process);
void sharing_after(Sharing *sharing, const Process *process);
// These two come before the world settles at the end of a step, and after.
void sharing_end_step(Sharing *sharing);
bool sharing_observe(Sharing *sharing, Error *error);
Evidence sharing_evidence(const Sharing *sharing);

// These two are not collective, and are of this rank's groups.
MetaAgents sharing_meta_agents(const Sharing *sharing);
uint64_t sharing_spanning(const Sharing *sharing);
