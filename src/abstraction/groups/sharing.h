// The sharing observer, which lets similar agents share processes. Every call is collective.
#pragma once

#include "abstraction/groups/estimates.h"
#include "abstraction/groups/shared_rules.h"
#include "abstraction/groups/split_test.h"
#include "features/senses/stimuli.h"
#include "state/evidence.h"
#include "state/meta_agent.h"

// It must not be moved.
typedef struct {
  Groups groups; // first, for groups_of()
  Machine *machine;
  World *world;
  const Stimuli *stimuli; // NULL if the model has none

  uint64_t rebuilds;      // of the world, before the exchange
  double plain_reach;     // the world's, without groups
  bool is_due;            // for an update, at the end of this step
  bool has_lost_members;  // or may have, on any rank, in this step
  SplitTests split_tests; // these two are for the fixed schedule
  SharedRules rules;
  // The rest is for the adaptive one.
  bool has_old_groups; // from a checkpoint; they hand out their pooled values and end
  SharingCost cost;
  Estimates estimates;
} Sharing;

void sharing_init(Sharing *sharing, Machine *machine, const Stimuli *stimuli, TableList *tables);
void sharing_free(Sharing *sharing);
// Before reading a checkpoint from when all groups pooled their members' values.
void sharing_expect_pooled(Sharing *sharing);
// These two come before the world is first exchanged, and after.
void sharing_prepare(Sharing *sharing);
void sharing_start(Sharing *sharing);
// These two come around a process. On the adaptive schedule they give agents their estimates. On the fixed
// one they keep the fields in step that both a group and its members use, and a member that has come to
// differ from its leader in what they must have in common leaves first.
void sharing_before(Sharing *sharing, size_t index);
void sharing_after(Sharing *sharing, size_t index);
// These two come before the world is exchanged at the end of a step, and after.
void sharing_end_step(Sharing *sharing);
bool sharing_observe(Sharing *sharing, Error *error);
Evidence sharing_evidence(const Sharing *sharing);

// These two are not collective, and are of this rank's groups.
MetaAgents sharing_meta_agents(const Sharing *sharing);
uint64_t sharing_spanning(const Sharing *sharing);
