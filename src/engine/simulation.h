// A model being stepped across the ranks. Every call is collective unless it says otherwise, and one that
// fails leaves the same error on every rank.
#pragma once

#include "io/checkpoint.h"
#include "io/snapshot.h"
#include "rules/grouping.h"

typedef struct Simulation Simulation;

// Totals over all ranks.
typedef struct {
  uint64_t agents;      // individuals alive, subsumed or not
  uint64_t subsumed;    // those with a parent
  uint64_t meta_agents; // nested ones included
} Headcount;

// What this invocation has done.
typedef struct {
  uint64_t agent_steps; // individuals, summed over steps
  double step_seconds;  // in simulation_step(), on the slowest rank
  uint64_t rebalances;
  uint64_t spanning_meta_agents; // top-level ones with members on several ranks, now
  uint64_t rules_tried;          // for an agent, or once for a whole cohort
  double imbalance;              // of counted work, now
} Effort;

// Places the starting agents; the state is then that of step 0. Borrows the model and the ranks. NULL on
// failure.
Simulation *simulation_create(const Model *model, Comm *comm, Error *error);
// The same from a checkpoint of this model, whose checksum is intact. The observer keeps the schedule it had.
Simulation *simulation_restore(const Model *model, const char *checkpoint, const CheckpointNotes *notes,
                               Comm *comm, Error *error);
// The same from a copy of the state of another, whose model is another revision of this one.
Simulation *simulation_adopt(const Model *model, const Simulation *old, Error *error);
// The same from the agents of a snapshot, without meta-agents. It is for questions, and cannot be stepped.
Simulation *simulation_from_snapshot(const Model *model, const OutputTable *agents, uint32_t step, Comm *comm,
                                     Error *error);
// Not collective: all the state.
const TableList *simulation_tables(const Simulation *simulation);
// Not collective: the size of this rank's part of it.
size_t simulation_bytes(const Simulation *simulation);
// Not collective: whether an observer is on, and on the adaptive schedule.
bool simulation_is_adaptive(const Simulation *simulation);
// Not collective.
void simulation_free(Simulation *simulation);

bool simulation_step(Simulation *simulation, Error *error);
// Checks the invariants of the world and of every feature; see base/invariant.h.
bool simulation_validate(const Simulation *simulation, Error *error);
// Not collective: the number of steps taken.
uint32_t simulation_steps_taken(const Simulation *simulation);
// Whether the model's stop condition holds now. Free if there is none.
bool simulation_should_stop(Simulation *simulation, Error *error);

Headcount simulation_headcount(const Simulation *simulation);
Effort simulation_effort(Simulation *simulation);
void simulation_evidence(const Simulation *simulation, Evidence evidence[MAX_OBSERVERS]);
// Not collective: this rank's time in steps so far. Adds its parts to `phases`, unless that is NULL.
double simulation_seconds(const Simulation *simulation, double phases[PHASES]);
// Not collective: likewise, by process.
const double *simulation_process_seconds(const Simulation *simulation);
// Not collective. The caller clears them.
Journal *simulation_births(Simulation *simulation);
Journal *simulation_removals(Simulation *simulation);
// Moves what features have recorded to their files in the folder. `later` is by feature; see RecordFile.
bool simulation_append_records(Simulation *simulation, const char *folder, uint64_t later[MAX_FEATURES],
                               bool syncs, Error *error);
// What features add to summary.json. Release with json_decref().
json_t *simulation_summarise_features(Simulation *simulation);
// Fills in one value for each of the model's measures.
void simulation_measure(Simulation *simulation, double *values, Error *error);
// Not collective: what that found for each of the model's tables.
const Grouping *simulation_groupings(const Simulation *simulation);
// This rank's agents that the model's question counts. Release the items with free().
RowList simulation_answer(Simulation *simulation, Error *error);
uint64_t simulation_checksum(const Simulation *simulation);

// Not collective: this rank's agents are the rows below table.owned, until the next step.
const Agents *simulation_agents(const Simulation *simulation);
// Not collective. It lacks its provenance and its meta-agents, and lasts until the next step.
Snapshot simulation_snapshot(const Simulation *simulation, const Extract *extract);
// This rank's share of the meta-agents. Release the items with free().
MetaAgents simulation_meta_agents(Simulation *simulation);
// Not collective: the present value of one of the model's facts.
double simulation_fact(const Simulation *simulation, int fact);
