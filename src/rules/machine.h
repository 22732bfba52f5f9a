// The bytecode interpreter, which runs routines over blocks of owned agents.
#pragma once

#include "rules/block.h"
#include "rules/effects.h"
#include "rules/frame.h"
#include "rules/native_call.h"
#include "rules/radial_law.h"
#include "world/searches.h"

// The neighbours that one search has found for the current block. All its rules share them.
typedef struct {
  uint64_t block;
  RowList found;
  bool sought[BLOCK]; // by slot
  Range ranges[BLOCK];
} NeighbourCache;

// What the pairs of one agent have given.
typedef struct {
  LIST(double) values[3];
  RowList others;
} Terms;

// A machine must not be moved.
typedef struct Machine {
  World *world;
  Library library;
  Neighbours neighbours;
  Effects effects;
  double *values;     // by serial, for the nodes that are the same for all agents
  NodeList scheduled; // those among them that depend on the step
  AgentBlock block;
  NeighbourCache *neighbour_cache; // by search
  Terms terms;
  RadialLaws radial_laws;
  NativeColumn *native_columns;
  const double *const *cluster_answers; // by question and then by row, while measures are taken
  double *const *group_totals;          // likewise, by serial and then by group
  const uint32_t *groups;               // and the group of each agent in the block
  bool measures;                        // members read what they would have outside their meta-agents
  const double *inputs[MAX_INPUTS];     // the lanes of each OP_INPUT
  const Map *claims_won;                // has the row + 1 of each agent that won under the running rule
  double *const *estimates;             // the agents' columns of them, by estimable node
  uint64_t *recalled;                   // unless NULL, rules take those, and count them here by node
  uint64_t pairs_visited;               // by queries, while there are stores
  double (*stores)[BLOCK];              // the caller's, for CODE_STORE
} Machine;

void machine_init(Machine *machine, World *world, Forces *forces);
void machine_free(Machine *machine);
// Brings what is the same for all agents up to date with the world's step, and with totals put in `values`.
void machine_prepare(Machine *machine);
// After that: fails if an OP_FUNCTION that is the same for all agents has no value. Those that read totals
// count only if they are `needed`, by serial, which may be NULL.
void machine_check_uniforms(const Machine *machine, const bool *needed, Error *error);
// The same, for those that an event is about to use.
void machine_check_event(const Machine *machine, const FactEvent *event, Error *error);
// For a routine that was compiled since, given the number of the library's uniforms before it.
void machine_fill_uniforms(Machine *machine, size_t first_uniform);
// Collective. Lets features work out what the queries of these routines need of other ranks. That may extend
// the halo, which the caller retracts.
void machine_prepare_queries(Machine *machine, const Routine *const *routines, size_t count);
// Begins a block of up to BLOCK agents, and puts them all in the frame. See block_begin().
void machine_begin_block(Machine *machine, const Row *rows, size_t count, Frame *frame);
// The values of an OP_LOAD of a state variable of the agents' own. `rows` is padded with rows that exist.
void machine_load(const Machine *machine, const Node *load, const Row *rows, size_t count, double *values);
// Leaves in the frame the agents that met the conditions.
void machine_run(Machine *machine, const Routine *routine, Frame *frame);

// The same without its first few instructions, which must be tests that all the agents pass.
void machine_run_from(Machine *machine, const Routine *routine, size_t skipped, Frame *frame);

// For those that go through a routine themselves: one instruction, which is not the last.
void machine_execute(Machine *machine, const Instruction *instruction, bool has_pairs, Frame *frame);
// Likewise one that has an inner routine, for a frame of one agent whose neighbours are known and padded.
void machine_visit_listed(Machine *machine, const Instruction *instruction, const Frame *frame,
                          const Row *others, size_t count);

// For machine.c: an instruction that has an inner routine.
void machine_visit_neighbours(Machine *machine, const Instruction *instruction, const Frame *frame);
