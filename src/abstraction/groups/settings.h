// What a model says of the observer that lets a group of agents share processes. On the adaptive schedule a
// group shares only their costly terms. On the fixed one it runs them once for all its members, after
// Navarro, Corruble, Flacher and Zucker.
#pragma once

#include "world/agents.h"

enum { LARGEST_GROUP = 250 };
// In all processes together. Further terms are computed by every agent.
enum { MAX_TERMS = 64, MAX_TERM_INPUTS = 128, MAX_TERM_VARIABLES = 32 };
enum { LONGEST_TEST_PERIOD = 32 };

// A costly expression without a draw or a step in it, which the members of a group estimate.
typedef struct {
  const Node *node;
  const char *name, *trend_name; // of its columns
  double work, share; // that an estimate spares as a rule, and that over the work of all its process's terms
  bool perceives;     // it asks about neighbours
  const Node *variables[MAX_TERM_VARIABLES]; // the agent's own, of the changing ones that it reads in anyone
  size_t variable_count;
} SharedTerm;

// Something that terms read, and that may change.
typedef struct {
  const Node *node;
  const char *name, *change_name; // of its columns
  bool is_branch;                 // any change of it matters
  bool is_of_neighbours;          // a term reads it in others, of any type
} TermInput;

// The terms of one process, and their inputs, as runs of the model's.
typedef struct {
  size_t first, count, first_input, input_count;
  Estimable estimable; // the same terms, as the rules know them
  TypeSet types;
  unsigned level;          // the least of a group that shares them
  bool perceives;          // some term does
  bool follows_leader;     // they are the percepts of walkers, which those who walk as one take unchanged
  const Node *is_resolved; // no single neighbour counts for more than the tolerance
  double radius;           // the least within which they ask about neighbours
  double work, pair_work;  // of computing them all, and of each neighbour that this visits
  double upkeep;           // of an agent's estimates, in a step
  double recording;        // of noting computed values
  const char *names[3];    // of the columns that time an agent's tests
} ProcessTerms;

// A field that passes between a group and its members, in groups whose level has its bit set.
typedef struct {
  int field;
  uint32_t levels;
} Transfer;

typedef LIST(Transfer) Transfers;

// How one of the model's processes is shared.
typedef struct {
  ProcessTerms shared; // on the adaptive schedule
  // The rest is for the fixed one.
  unsigned level;                     // the least of a group that runs it: the rank of its threshold, from 1
  Transfers agreed, gathered;         // before it runs: those that members must have in common, and the rest
  Transfers scattered;                // after it
  LIST(const struct Action *) orders; // what a group does through each of its members
} SharedProcess;

typedef enum { POOL_MEAN, POOL_SUM, POOL_MIN, POOL_MAX, POOL_MEDIAN, POOL_SAME } Pooling;

// How a field is treated.
typedef struct {
  bool is_pooled; // a group has a value of its own for it
  bool sets_kin;  // agents that differ in it cannot be in one group
  Pooling pooling;
  double weight; // of its squared difference, in the squared psychological distance
} Attribute;

// Agents keep their full detail near one of these.
typedef struct {
  int stimulus, region; // with NO_INDEX for both, the point
  Vec point;
  double within, fade;
  const Node *holds;
  size_t number; // in the model's list, from 1
} Interest;

typedef struct {
  bool given, on, adaptive;
  double tolerance;
  uint32_t every, largest;
  double hysteresis;
  double widest_radius; // within which agents may join, on the adaptive schedule
  // These three are for the fixed one.
  double distance;
  double reach; // no member is farther from its leader
  int search;   // for groups to join
  TypeSet types;
  unsigned levels;
  double thresholds[MAX_PROCESSES + 1];   // by level
  unsigned steering_level, walking_level; // from which a group chooses the destination, and walks as one
  Attribute attributes[MAX_FIELDS];
  LIST(Interest) interests;
  SharedProcess processes[MAX_PROCESSES];
  int walking_process; // or NO_INDEX
  // On the fixed schedule, by the address of an action: its place among its process's orders; and whether it
  // sets a field without reading it, so that all the members get the same value.
  Map order_of, forgetting;
  SharedTerm terms[MAX_TERMS];
  const Node *term_nodes[MAX_TERMS];
  TermInput inputs[MAX_TERM_INPUTS];
  size_t term_count, input_count;
  uint64_t signature; // changes with any term
  double other_work;  // of an agent's step, without the terms
} SharingSettings;

// Work is counted, never timed. Its unit is about a nanosecond of a fast core.
#define GROUP_UPKEEP_WORK 7.0  // of an agent in each step, while there are groups
#define GROUP_UPDATE_WORK 80.0 // likewise, in each update

static inline double sharing_group_work(const SharingSettings *sharing) {
  return GROUP_UPKEEP_WORK + GROUP_UPDATE_WORK / sharing->every;
}

const char *pooling_name(Pooling pooling);

extern Feature groups_feature;

static inline SharingSettings *sharing_settings(const Model *model) {
  return model->settings[groups_feature.slot];
}
static inline SharedProcess *shared_process(const Model *model, size_t process) {
  return &sharing_settings(model)->processes[process];
}
// The least level of a group that shares the rule.
static inline unsigned model_level_of(const Model *model, const Rule *rule) {
  return rule->process == NO_INDEX ? NEVER_SHARED : shared_process(model, (size_t)rule->process)->level;
}
