// The seam between the core and a feature: all that the core knows of one. A feature fills in the members
// that it needs, and is listed in engine/features.c. Wherever several have a hook, they are called in the
// order of that list. docs/contributing.md goes through an example.
#pragma once

#include "base/comm.h"
#include "base/stopwatch.h"
#include "state/evidence.h"
#include "state/meta_agent.h"
#include "state/table.h"

#include <jansson.h>

// These belong to the layers between the model and the features.
struct Agents;
struct Composites;
struct Footprint;
struct Loader;
struct Forces;
struct Machine;
struct Model;
struct Initialiser;
struct Routine;
struct Rules;
struct OutputTables;
struct Snapshot;
struct SendList;
struct SourceEntry;
struct Source;
struct Word;
struct World;
struct Yaml;

enum { MAX_FEATURES = 32 };

// The maps of a model file to which a feature may add keys.
typedef enum {
  KEYS_OF_MODEL,
  KEYS_OF_TYPE,
  KEYS_OF_SOURCE,   // and of an entry of `start`
  KEYS_OF_ADDITION, // an event that has `add`
  KEYS_OF_EFFECT,   // what else an event may do
  KEYS_OF_PROCESS,  // the names that `includes` takes
  KEYS_OF_OUTPUT,   // the parts of a snapshot or a frame that can be switched
  KEYS_OF_EDIT,
  KEY_PLACES
} KeyPlace;

// The points of loader/load.c at which features read their parts of the file.
typedef enum {
  LOAD_DIMENSIONS,   // only parameters are known. It may choose the space, its dimensions and the time step
  LOAD_SPACE,        // the box is known, unless the feature is to make it
  LOAD_SURROUNDINGS, // so are objects, regions and walls
  LOAD_VARIABLES,    // and the types. It may give them variables
  LOAD_PERCEPTS,     // what agents perceive, which may depend on any of those
  LOAD_FIRST_RULES,  // before the model's own rules
  LOAD_LAST_RULES,   // after those, and before the events
  LOAD_CHECKS,       // all rules and sources are known
  LOAD_OBSERVERS,    // and so are the contacts and the measures
  LOAD_STAGES
} LoadStage;

// The points of engine/simulation.c and engine/step.c at which features act. All are collective.
typedef enum {
  // Once. A failure here must reach every rank.
  HOOK_CREATE,  // no table has rows. It adds its own to the core's, and widens the world's reach
  HOOK_SET_UP,  // the tables are restored, on any ranks; or else the starting agents are about to be placed
  HOOK_PREPARE, // all agents are there, on any ranks
  HOOK_START,   // after the first exchange
  // In a step. A rank that fails goes on as far as the exchange, where all agree on the failure.
  HOOK_BEGIN_STEP,
  HOOK_PRE_FORCE,
  HOOK_POST_FORCE,
  HOOK_PRE_PROCESS, // these two come around each process
  HOOK_POST_PROCESS,
  HOOK_PRE_COMMIT, // all rules have run, and only state variables have changed
  HOOK_POST_RULES,
  HOOK_POST_MOVE,
  HOOK_RESPOND,      // to the requests of rules. Rows and ghosts are still as they were
  HOOK_PRE_EXCHANGE, // after births. Ghosts will get what is written here
  HOOK_OBSERVE,      // these two must leave the world exchanged
  HOOK_END_STEP,
  HOOK_PRE_MEASURE,
  HOOKS
} Hook;

// The core's parts, as a hook is given them.
typedef struct Core {
  struct World *world;
  struct Forces *forces;
  struct Machine *machine;
  struct Rules *rules; // NULL in HOOK_CREATE
  struct Initialiser *initialiser;
  TableList *tables; // all the state. What is listed here is checksummed and checkpointed
  Stopwatch *stopwatch;
  Error *error;
  bool has_failed; // a hook sets this, on every rank or on none, so that no later one is called
  int process;     // the one that is being run
  // Where the state comes from.
  bool is_new;                 // from the model's `start`
  bool is_of_old_format;       // from such a checkpoint
  const struct World *earlier; // from this world, under an earlier revision of the model; until HOOK_START
} Core;

// The sections of `holon check` to which features add.
typedef enum {
  EXPLAIN_SPACE,
  EXPLAIN_SURROUNDINGS,
  EXPLAIN_PARTS,
  EXPLAIN_OBSERVERS,
  EXPLAIN_SECTIONS
} Section;

// A file of results that grows with the run. A checkpoint records its length, and not its rows.
typedef struct {
  const char *name, *length_attribute;
  // On rank 0. Leaves the file with its rows up to this step. Unless `later` is NULL, the rows after that
  // stay too, and their bytes are added to it.
  bool (*open)(const struct Model *model, const char *folder, uint32_t step, uint64_t *later, Error *error);
  // Collective. What the file's last `later` bytes hold already is counted off.
  bool (*append)(struct World *world, const char *folder, uint64_t *later, bool syncs, Error *error);
} RecordFile;

// What an observer has beyond any other feature. Its settings are under `observers`, by this key.
typedef struct {
  const char *key;
  bool is_default;     // --abstraction turns it on in a model that has no observer
  bool validates;      // it has the key `validate`
  bool keeps_schedule; // a resumed run takes that from the checkpoint
  // Not collective. This rank's share of the agents that are subsumed, and of the meta-agents.
  void (*count)(const struct World *world, uint64_t *subsumed, uint64_t *meta_agents);
  // Collective. This rank's share. Release the items with free().
  MetaAgents (*list)(struct World *world);
  // Collective. The meta-agents that have members on several ranks.
  uint64_t (*count_spanning)(struct World *world);
  Evidence (*evidence)(const struct World *world);
  // These two may be NULL. The first is false unless its meta-agents join their members into clusters.
  bool (*list_composites)(struct World *world, struct Composites *composites);
  // Turns what agents_load() gave for these owned rows into what they would have outside their meta-agents.
  void (*reveal)(const struct World *world, int field, int part, const Row *rows, size_t count,
                 double *values);
} ObserverOps;

// Agents that have the same key meet: they are the ends of a link, or the members of a group.
typedef struct {
  uint64_t key;
  Row row; // owned
} Meeting;

typedef LIST(Meeting) Meetings;

typedef LIST(float) LineSegments; // x and y of each end, from the origin of the box

typedef struct {
  size_t slot; // its place in the list, which features_number() fills in

  // The model. Every model has these settings, which start as zeros and never change once it is loaded.
  size_t settings_size;
  const char *const *keys[KEY_PLACES];
  const struct Word *words; // they end with an empty one
  void (*load[LOAD_STAGES])(struct Loader *loader, struct Yaml *root);
  // These two come before a type's radius, mass and state are read, and after.
  void (*begin_type)(struct Loader *loader, const struct Yaml *yaml, unsigned type);
  void (*end_type)(struct Loader *loader, const struct Yaml *yaml, unsigned type);
  // True if it has added the sources that an entry, or this part of one, stands for.
  bool (*read_source)(struct Loader *loader, const struct Yaml *entry);
  bool (*divide_source)(struct Loader *loader, struct Source source, struct SourceEntry entry);
  // It may give the source a placement.
  void (*place_source)(struct Loader *loader, struct Source *source, const struct SourceEntry *entry);
  void (*read_event)(struct Loader *loader, const struct Yaml *event);
  void (*read_edit)(struct Loader *loader, struct Yaml *edit, uint32_t step);
  void (*free_settings)(struct Model *model); // also after a load that has failed
  // Collective. Reads through input files that loading has only looked at.
  bool (*check_inputs)(const struct Model *model, const Comm *comm, Error *error);

  // The run. Nothing from here on is called unless the model uses the feature.
  bool (*is_used)(const struct Model *model);
  size_t columns_size, state_size; // of its pointers to columns of agents, and of its part of a world
  void (*add_columns)(struct Agents *agents);
  void (*hooks[HOOKS])(Core *core);
  Phase phase; // that its time is booked to
  // Collective, on several ranks, in an exchange that rebuilds: all agents are on their ranks and have ids.
  // Adds the owned rows that other ranks need wherever they are. A row may be added twice for a rank.
  void (*add_ghosts)(struct World *world, struct SendList *copies);
  // Collective. Comes before these routines are run on the present state, outside turns. It may extend the
  // halo, which the core retracts once it has dealt with what they do.
  void (*prepare_queries)(struct Machine *machine, const struct Routine *const *routines, size_t count);
  // Not collective. Adds who meets whom, by which agents are shared out where there is no space.
  void (*list_meetings)(struct World *world, Meetings *meetings);
  // While agents take turns, an index of where they are follows each change. The first comes before a row,
  // which may be a ghost, is moved or removed; the second after it has been moved or added.
  void (*note_departure)(struct World *world, Row row);
  void (*note_arrival)(struct World *world, Row row);
  // Collective, at the end of an agent's turn. Carries out the machine's requests, whose type `is_for_turns`,
  // or which are removals. On several ranks an exchange follows; on one, the next turn.
  void (*commit_requests)(Core *core);
  void (*post_exchange)(struct World *world); // collective; the last part of every exchange
  // An owned agent has just been made in a step: as a copy of its parent that divides, or else spawned by
  // one, or by a source if that is ROW_NONE.
  void (*note_birth)(struct World *world, Row child, Row parent, bool divides);
  // Collective, after a step. Checks its invariants, as world_validate() does those of the core.
  bool (*validate)(const struct World *world, Error *error);
  void (*free_state)(struct World *world);
  const ObserverOps *observer; // or NULL

  // The results.
  void (*add_tables)(struct OutputTables *tables, const struct Snapshot *snapshot);
  void (*summarise)(struct World *world, json_t *summary); // collective
  const RecordFile *records;                               // or NULL
  const char *const *files;                                // all that it writes in a folder of results
  void (*estimate_memory)(const struct Model *model, struct Footprint *footprint, Error *error);

  // For people. These are called for every model.
  void (*explain[EXPLAIN_SECTIONS])(const struct Model *model);
  void (*explain_type)(const struct Model *model, unsigned type);
  void (*explain_process)(const struct Model *model, size_t process);
  // For the viewer: adds to its description of the model, and to the lines that it draws on the ground.
  void (*describe)(const struct Model *model, json_t *scene);
  void (*draw)(const struct Model *model, LineSegments *lines);
} Feature;

// It ends with NULL.
extern Feature *const FEATURES[];
void features_number(void);

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

// Goes through the features of a list that have this member.
// NOLINTBEGIN(bugprone-macro-parentheses): one argument is a declared name
#define FOR_FEATURES(feature, list, member)                                                                  \
  for (Feature *const *next_ = (list), *feature; (feature = *next_); next_++)                                \
    if (feature->member)
// NOLINTEND(bugprone-macro-parentheses)
