// A model, checked and typed. Every rank loads the same one, and nothing changes it afterwards.
#pragma once

#include "geometry/route.h"
#include "model/detail.h"
#include "model/flow_file.h"
#include "model/inputs.h"
#include "model/matter.h"
#include "model/road_space.h"
#include "model/site_space.h"
#include "model/situation.h"
#include "model/triggers.h"
#include "state/place.h"

// What every agent has. The model's state variables follow.
enum {
  FIELD_ID,
  FIELD_TYPE,
  FIELD_POSITION,
  FIELD_VELOCITY,
  FIELD_RADIUS,
  FIELD_MASS,
  FIELD_COHESION,
  FIRST_VARIABLE
};

// Who sets a field: the model, or else holon. A hidden one is neither read by the model nor written out.
typedef enum { FIELD_FREE, FIELD_GIVEN, FIELD_HIDDEN } FieldAccess;

typedef struct {
  const char *name;
  ValueKind kind;
  FieldAccess access;
  TypeSet holders;
  bool changes, read_by_others;
  bool is_watched; // a change in it makes rules pending for neighbours in bodies
} Field;

typedef enum { NO_SITES, ALL_SITES, VACANT_SITES } SiteSet;

// A set of neighbours. On sites, those that touch are those that are adjacent.
typedef struct {
  TypeSet types;
  bool touching;
  double radius; // if not touching
  // Every query of this set wants only those whose truth of this field has this value. Or NO_INDEX.
  int flag;
  bool flag_value;
  size_t uses;
  SiteSet sites; // unless NO_SITES, it finds adjacent sites in place of agents
} Search;

// Asked of the clusters that agents of `types` form by contact or by sharing a body.
typedef struct {
  TypeSet types;
  int region; // whether the cluster touches this; or, with NO_INDEX, how many agents it has
} ClusterQuestion;

typedef enum {
  ACTION_SET,
  ACTION_ADD,
  ACTION_SCALE_UP,   // multiplies by a number
  ACTION_SCALE_DOWN, // divides by one
  ACTION_REMOVE,
  ACTION_PUSH,
  ACTION_MOVE,
  ACTION_SPAWN,
  ACTION_DIVIDE,
  ACTION_TRANSPORT, // to the site in its value
  ACTION_INVITE,    // asks the target to join reaction `subject`
  ACTION_SECRETE,   // the amount in its value, of substance `subject`
  ACTION_ABSORB,
  // These are requests, which the situation carries out.
  ACTION_SET_FACT,
  ACTION_ADD_FACT,
  ACTION_BOND,   // of kind `subject`, with the target, if its value holds
  ACTION_ANCHOR, // likewise, with the region in its value
  ACTION_UNBOND,
  ACTION_EMIT,
  ACTION_SEND
} ActionKind;

typedef struct Action {
  ActionKind kind;
  Origin origin;
  int field;
  const Node *value[3]; // for ACTION_SPAWN, the type
  const Node *target;   // another agent, or NULL for oneself
  bool on_newborn;      // sets a field of the agent that the latest ACTION_SPAWN makes
  int search;           // unless NO_INDEX, the action is taken on each neighbour for which `where` holds
  const Node *where;
  int purpose;  // of the random numbers of a birth
  int subject;  // of a request: the fact, or the kind of stimulus or message
  int audience; // of a message. Unless NO_INDEX, `target` is the value that the audience has
  // These three are for a process that groups may share.
  bool forgets;   // it sets a field without reading it, so that all the members get the same value
  uint32_t order; // its place among the process's orders, from 1; or 0 if it is none
  const ProcessTerms *shared; // those that its rule may estimate, or NULL
} Action;

static inline bool action_writes_own_state(const Action *action) {
  return action->kind <= ACTION_SCALE_DOWN && !action->target && !action->on_newborn &&
         action->field >= FIRST_VARIABLE;
}

typedef LIST(Action) ActionList;

// A behaviour written in C, and a place where a type's rule uses it.
typedef struct HolonBehaviour Native;
typedef struct {
  const Native *native;
  Origin origin;
} NativeCall;

enum { MOST_OPTIONS = 255 };

typedef struct {
  const char *name; // of the behaviour, or NULL
  Origin origin;
  const char *when, *does; // as written, for people
  NodeList conditions;     // all must hold
  ActionList actions;
  int process;            // or NO_INDEX
  bool decides;           // it takes up another plan
  ActionList invitations; // to its reaction, if it has one
  // One of a type's `actions` runs for the agents whose `choice` is its `option`, which counts from 1.
  const Node *weight, *choice;
  uint8_t option;
  RuleTriggers triggers;
} Rule;

// A task of a plan, in words.
typedef struct {
  const char *plan, *task;
  int first; // the number of the plan's first task
} TaskNote;

typedef struct {
  const char *name;
  double drag;
  bool opts_out; // of abstraction
  // Why it joins no rigid body, or NULL; and why, on the adaptive schedule, it does so only if it is pinned.
  const char *kept_out, *kept_out_if_mobile;
  ActionList defaults;  // taken one after another when an agent is made
  LIST(Rule) rules;     // its own, then flows and events
  LIST(TaskNote) tasks; // from number 1
  TypeTriggers triggers;
} Type;

typedef enum { SUPPLY_RANDOM, SUPPLY_LATTICE, SUPPLY_FILE, SUPPLY_SNAPSHOT } SupplyKind;

// Agents that are put into the world, at the start or by a source.
typedef struct {
  SupplyKind kind;
  Origin origin;
  int type;       // NO_INDEX if a file's rows say
  int region;     // or NO_INDEX for the whole space
  double count;   // each time; a fraction is carried over
  double carried; // the fraction that earlier time slices leave
  double spacing;
  const char *path;
  ActionList settings;
  Schedule schedule;
  int purpose;
  // Unless `profile` is NULL, a source makes only those of its agents whose lots fall in its share.
  const char *profile;
  int mix_purpose;
  double share_from, share_until;
  // The rest is for vehicles. Those that start on the same roads number their berths in one run.
  Slice roads;
  uint32_t stage; // the first of its itinerary + 1, or 0
  uint64_t first_berth, berths;
} Supply;

typedef struct {
  int region, except; // `except` may be NO_INDEX
  bool keeps_inside;
  size_t number; // in the model's list, from 1
} Wall;

typedef struct {
  const char *name;
  Region *shape;
} NamedRegion;

typedef struct {
  int through, goal;
  Route *route;
} NamedRoute;

typedef struct {
  const char *name, *text;
  const Node *value;
} Measure;

typedef struct {
  const char *name, *text; // as written or overridden
  bool overridden;
} Parameter;

// A value of the model file that a command line replaced.
typedef struct {
  const char *key, *original; // as in "time.steps"; the text is empty if the file has none
  const char *inherited;      // the new value, if it came from the run that is resumed; otherwise NULL
} Replacement;

typedef struct {
  bool inertial;
  double temperature;
  double stiffness, damping, friction; // stiffness 0: agents pass through each other
  bool cohesive;
} Physics;

#define DEFAULT_TOLERANCE 0.05

typedef struct {
  bool given, on;
  bool adaptive; // or else on the fixed schedule of Sarraf Shirazi et al.
  double tolerance;
  // The rest is their Table 3, and is for the fixed schedule alone.
  const char *fixed_keys; // those that the model gives, or NULL
  bool validates;
  uint32_t gain, loss, threshold, wait, learn_every, validate_every, validate_for;
  double validate_share, min_confidence;
} AdhesionSettings;

// None of these changes a result.
typedef struct {
  double skin; // negative: the engine chooses
  uint32_t rebalance_every;
  double imbalance;
} Tuning;

// What is written of the agents. Ids and types always are.
typedef struct {
  TypeSet types;
  int region; // or NO_INDEX
  bool fields[MAX_FIELDS], parent, compressed;
  bool sites, arcs, substances, bonds; // those are written too
} Extract;

typedef struct {
  uint32_t series_every, frame_every, frames_per_file;
  uint32_t snapshot_every, checkpoint_every; // UINT32_MAX: left to holon
  bool logs;
  Extract snapshots, frames, log;
} Output;

typedef struct Yaml Yaml;

typedef struct {
  const char *name, *description, *path;
  uint64_t seed;
  Box box;
  double dt;
  Origin dt_origin;
  uint32_t steps;
  Physics physics;
  Situation situation;
  SiteSpace sites;
  RoadSpace roads;
  Matter matter;
  AdhesionSettings adhesion;
  SharingSettings sharing;
  bool has_observer;
  Tuning tuning;
  Output output;
  LIST(Parameter) parameters;
  LIST(Replacement) replacements;
  LIST(Input) inputs;
  LIST(NamedRegion) regions;
  LIST(NamedRoute) routes;
  LIST(Wall) walls;
  LIST(FlowFile) flow_files;
  LIST(Field) fields;
  LIST(Type) types;
  LIST(Process) processes; // in the order in which they run
  int walking_process;     // or NO_INDEX
  unsigned action_kinds;   // bit k is set if some rule has an action of kind k
  LIST(Supply) start, sources;
  Texts norm_names;
  int norm_field; // if there are norms: the number of an agent's, from 1
  LIST(Search) searches;
  LIST(NativeCall) native_calls;
  LIST(ClusterQuestion) cluster_questions;
  LIST(Measure) measures;
  Measure stop;                   // its value is NULL if there is none
  Measure question;               // likewise. It counts those whom a viewer has asked for
  LIST(Schedule) event_schedules; // in the order written
  int task_field;                 // or NO_INDEX
  Graph graph;
  Yaml *document;
  Arena arena;
} Model;

// A value for observers.OBSERVER.KEY. The two names must outlive the model.
typedef struct {
  const char *observer, *key, *text;
} ObserverSetting;

typedef struct {
  const ObserverSetting *items;
  size_t count;
} ObserverSettings;

// What the command line changes.
typedef struct {
  const char *const *assignments; // "NAME=VALUE"
  size_t assignment_count;
  bool has_steps, has_seed, has_abstraction, has_snapshot_every, has_checkpoint_every;
  uint32_t steps, snapshot_every, checkpoint_every;
  uint64_t seed;
  bool abstraction, unvalidated;
  ObserverSettings observer_settings;
  // A file to include, and a generator in it whose norms replace those of every source. Or NULL.
  const char *population_file, *population;
  // holon's copy of the model in the run that is to be continued, or NULL. Its steps and its schedule of
  // output are kept, and with `inherits_all` its seed, parameters and abstraction too.
  const char *earlier_copy;
  bool inherits_all;
  bool snapshot_every_yields, checkpoint_every_yields; // to what is kept, since it is only a site's default
} Overrides;

// Not collective. NULL on bad input.
Model *model_load(const char *path, const Overrides *overrides, Error *error);
// The same in two parts, between which the model has only its path, document and name. The second takes over
// the model, which may be NULL.
Model *model_read(const char *path, Error *error);
Model *model_compile(Model *model, const Overrides *overrides, Error *error);
void model_free(Model *model);
// The model as YAML, with its overrides applied and its paths made absolute, so that it repeats the run.
// Release with free(). NULL on bad input.
char *model_resolved_text(const Model *model, Error *error);

// Every agent, with all that a snapshot has by default.
Extract output_everything(const Model *model);

// NO_INDEX if there is none of that name.
int types_find(const Model *model, const char *name);

static inline TypeSet model_all_types(const Model *model) {
  return model->types.count < MAX_TYPES ? (UINT64_C(1) << model->types.count) - 1 : UINT64_MAX;
}
static inline bool model_has_sites(const Model *model) {
  return model->sites.layout != SITES_NONE;
}
static inline bool model_has_roads(const Model *model) {
  return model->roads.network.roads.count > 0;
}
static inline bool model_has_only_vehicles(const Model *model) {
  return model->roads.vehicles == model_all_types(model);
}
static inline bool model_abstracts(const Model *model) {
  return model->adhesion.on || model->sharing.on;
}
// The least level of a group that shares the rule.
static inline unsigned model_level_of(const Model *model, const Rule *rule) {
  return rule->process == NO_INDEX ? NEVER_SHARED : model->processes.items[rule->process].level;
}
static inline bool model_asks_who_touches(const Model *model) {
  bool asks = false;
  for (size_t i = 0; i < model->searches.count; i++) asks |= model->searches.items[i].touching;
  return asks;
}
static inline bool model_has_contacts(const Model *model) {
  if (model_has_sites(model)) return false;
  return model->physics.stiffness > 0 || (model->adhesion.on && !model->adhesion.adaptive) ||
         model->cluster_questions.count > 0 || model->matter.bond_kind_count > 0 ||
         model_asks_who_touches(model);
}
// How far an agent may be from a region's surface and still touch it. Walls hold agents exactly one radius
// away.
#define TOUCHING_MARGIN (1 + 1.0 / 256)
