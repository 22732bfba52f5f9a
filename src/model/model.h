// A model, checked and typed. Every rank loads the same one, and nothing changes it afterwards.
#pragma once

#include "geometry/cover.h"
#include "geometry/route.h"
#include "model/category.h"
#include "model/facts.h"
#include "model/inputs.h"
#include "model/measures.h"
#include "model/order.h"
#include "model/space.h"
#include "model/triggers.h"
#include "state/position.h"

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
typedef enum { FIELD_WRITABLE, FIELD_READ_ONLY, FIELD_HIDDEN } FieldAccess;

typedef struct {
  const char *name;
  ValueKind kind;
  FieldAccess access;
  TypeSet holders;
  bool changes, read_by_others;
  bool is_watched; // a change in it makes rules pending for neighbours in bodies
  bool is_key;     // agents are grouped by it, so a change in it changes who needs whose ghost
  // The rest is for the fields that features keep.
  bool is_history;                    // it tells of this run alone, and changes only through agents_set()
  bool gains_holders;                 // as rules are read
  bool is_label;                      // its number names something, and so has no mean
  bool feature_reads, feature_writes; // in each step, for every agent that has it
  const char *shown_as;               // if it is hidden, and written out all the same; or NULL
  const Category *category; // of a VALUE_CATEGORY, or of a number that counts through labels; or NULL
  const char *units;        // if it has a range, which the next two give; or NULL
  double least, most;
} Field;

typedef enum { NO_SITES, ALL_SITES, VACANT_SITES } SiteSet;

struct Instruction;
struct Neighbours;

// How a feature finds a set that is its own, such as the agents at the other ends of links.
typedef struct {
  // As neighbours_find(). It is also called while agents take turns, for one at a time, when rows from
  // table.count at the last exchange on may have been added. Those that have FATE_REMOVED are dropped later.
  void (*find)(struct Neighbours *neighbours, int search, const Row *rows, size_t count, RowList *found,
               size_t *ends);
  // May be NULL. Fills in the results of a query for the frame's agents, without listing pairs; false if it
  // cannot. A query about one agent in its turn comes here too.
  bool (*answer)(struct Machine *machine, const struct Instruction *instruction, const struct Frame *frame);
  // May be NULL. In an agent's turn: the living member that a random word stands for, or ROW_NONE. A set that
  // has this takes in newborn agents wherever they are, so every rank is told of them.
  Row (*draw)(struct Neighbours *neighbours, int search, Row asker, uint64_t random);
  const char *unrecorded; // what it goes by, if a snapshot's agents cannot stand in for that; or NULL
} SearchType;

// A set of neighbours. On sites, those that touch are those that are adjacent.
typedef struct {
  TypeSet types;
  bool touching;
  double radius; // if not touching. For a feature's set, how far off a member may be; 0 if anywhere
  // Every query of this set wants only those whose truth of this field has this value. Or NO_INDEX.
  int flag;
  bool flag_value;
  size_t uses;
  SiteSet sites;          // unless NO_SITES, it finds adjacent sites in place of agents
  const SearchType *type; // NULL unless it is a feature's set
  int subject, variant;   // what the feature makes of it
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
  ACTION_INVITE,   // asks the target to join reaction `subject`
  ACTION_SET_FACT, // of fact `subject`
  ACTION_ADD_FACT,
  ACTION_FEATURE // its `type` says
} ActionKind;

struct Action;

// What a feature's action means.
typedef struct {
  // Takes it for these owned rows, given its values. If this is NULL, it is left among the step's requests.
  void (*record)(struct World *world, const struct Action *action, const Row *rows,
                 const double *const values[], size_t count, Error *error);
  bool wakes;              // it may take a member out of its body
  bool holds;              // it ties the agent to a place
  bool is_taken_once;      // by a group, and not by each member
  bool is_for_turns;       // in an agent's turn, its feature's commit_requests() carries it out
  const char *unshareable; // why no group can take it, or NULL
} ActionType;

// Nodes whose values an observer may supply, as a run of all such nodes in the model.
typedef struct {
  const Node *const *nodes; // all of them
  size_t first, count;
} Estimable;

typedef struct Action {
  ActionKind kind;
  Origin origin;
  int field;
  const Node *value[3]; // for ACTION_SPAWN, the type
  const Node *target;   // another agent, or NULL for oneself
  bool on_newborn;      // sets a field of the agent that the latest ACTION_SPAWN makes
  bool accumulates;     // the field's new value builds on its old one
  bool is_implied;      // it comes with another, and the model does not spell it out
  bool may_be_void;     // a value that is not a number leaves the field as it is
  int search;           // unless NO_INDEX, the action is taken on each neighbour for which `where` holds
  const Node *where;
  int purpose;            // of the random numbers of a birth or an invitation
  int subject;            // what it is about: a fact, a reaction, or one of a feature's things
  const ActionType *type; // these two are for ACTION_FEATURE
  int variant;
  const Estimable *estimable; // of its rule, or NULL
} Action;

static inline bool action_writes_field(const Action *action) {
  ActionKind kind = action->kind;
  return kind == ACTION_SET || kind == ACTION_ADD || kind == ACTION_SCALE_UP || kind == ACTION_SCALE_DOWN;
}
static inline bool action_writes_own_state(const Action *action) {
  return action_writes_field(action) && !action->target && !action->on_newborn &&
         action->field >= FIRST_VARIABLE;
}
// Whether it changes another agent directly.
static inline bool action_is_influence(const Action *action) {
  return action->target &&
         (action_writes_field(action) || action->kind == ACTION_REMOVE || action->kind == ACTION_MOVE);
}

typedef LIST(Action) ActionList;

// A behaviour written in C, and a place where a type's rule uses it.
typedef struct HolonBehaviour Native;
typedef struct {
  const Native *native;
  Origin origin;
} NativeCall;

enum { MAX_OPTIONS = 255 };

typedef struct {
  const char *name; // of the behaviour, or NULL
  Origin origin;
  const char *when, *does; // as written, for people
  NodeList conditions;     // all must hold
  // These two are for the rules that a model spells out; `every` is 0 in the others.
  Schedule schedule;
  bool is_switched; // parameters alone can turn it off
  ActionList actions;
  int process;            // or NO_INDEX
  bool is_in_turn;        // it runs in its agent's turn, and not with the other rules
  bool decides;           // it takes up another plan
  ActionList invitations; // to its reaction, if it has one
  // One of a type's `actions` runs for the agents whose `choice` is its `option`, which counts from 1.
  const Node *weight, *choice;
  uint8_t option;
  RuleTriggers triggers;
} Rule;

typedef struct {
  const char *name;
  double drag;
  bool opts_out;        // of abstraction
  const char *kept_out; // why it joins no rigid body, or NULL
  ActionList defaults;  // taken one after another when an agent is made
  LIST(Rule) rules;     // its own, then flows and events
  TypeTriggers triggers;
} Type;

typedef struct {
  bool reads[MAX_FIELDS], writes[MAX_FIELDS]; // of the agent's own
  bool reads_of_others[MAX_FIELDS];
} FieldUse;

// Rules that run, and commit their state, before those of the next process.
typedef struct {
  const char *name;
  Origin origin;
  double threshold; // infinite if it is never shared
  FieldUse use;
  const struct Yaml *includes; // the names of features' work that counts as part of it
  size_t include_count;
} Process;

// How a feature places the agents of a source, in the space's stead.
typedef struct {
  // As initialiser_scatter().
  Row (*place)(struct Initialiser *initialiser, const struct Source *source, uint64_t total, uint64_t id_base,
               Error *error);
  // How many it adds in a step in which its schedule holds, given the nodes' values; or NULL, for its
  // `count`.
  uint64_t (*count_due)(const struct World *world, const struct Source *source, const double *values,
                        Error *error);
  // These two may be NULL. The first comes once the agents from `first` on have their settings.
  void (*finish)(struct World *world, const struct Source *source, Row first, Error *error);
  void (*explain)(const struct Model *model, const struct Source *source);
} Placement;

typedef enum { SOURCE_RANDOM, SOURCE_LATTICE, SOURCE_FILE, SOURCE_SNAPSHOT } SourceKind;

// Agents that are put into the world, at the start or by a source.
typedef struct Source {
  SourceKind kind;
  Origin origin;
  int type;       // NO_INDEX if a file's rows say
  int region;     // or NO_INDEX for the whole space
  double count;   // each time; a fraction is carried over
  double carried; // the fraction that earlier time slices leave
  // Unless NULL, these stand for `count`: what is added to the agents that it owes, and how many are due.
  const Node *amount, *due;
  bool is_poisson;                 // its count or amount is the mean of a Poisson distribution
  const struct GroupTable *groups; // that its agents are drawn from, or NULL
  double spacing;
  const char *path;
  const struct StartTable *table; // of a SOURCE_FILE
  ActionList settings;
  Schedule schedule;
  int purpose;
  // Unless `profile` is NULL, a source makes only those of its agents whose random draws fall in its share.
  const char *profile;
  int mix_purpose;
  double share_from, share_until;
  const Placement *placement; // or NULL
  void *placement_details;
} Source;

typedef struct {
  int region, except; // `except` may be NO_INDEX
  bool keeps_inside;
  size_t number; // in the model's list, from 1
} Wall;

typedef struct {
  const char *name;
  Region *shape;
  bool shapes_wall, lists_ends; // the second if the model asks about its ends
  const char *doubt; // how the features that were joined in it differ, unless the model chose them; or NULL
} NamedRegion;

// The longitude and latitude of the point (0, 0), if a drawing was projected.
typedef struct {
  bool is_known;
  Vec2 origin;
  double extent; // of that drawing, in degrees
} MapOrigin;

typedef struct {
  int through, goal;
  Route *route;
  TypeSet users;
  Origin origin;
} NamedRoute;

// Where agents are placed in a region, or in the space, that the walls and its own shape leave mostly empty.
typedef struct {
  int region; // or NO_INDEX
  const Region *open;
  Cover cover;
} SparsePlace;

// An OP_FUNCTION that is the same for all agents, and a condition that holds if it lacks a value that is
// needed.
typedef struct {
  const Node *function, *fails;
  const FactEvent *event; // that needs it, and may then change what it reads; or NULL
} Requirement;

typedef struct {
  const char *name, *text; // as written or overridden
  bool overridden;
} Parameter;

// A value of the model file that a command line replaced.
typedef struct {
  const char *key, *original; // as in "time.steps"; the text is empty if the file has none
  const char *inherited;      // the new value, if it came from the run that is resumed; otherwise NULL
} Replacement;

// A kind of spring between agents, or from an agent to a point.
typedef struct {
  double stiffness, strength;
  double length; // at rest; negative for the sum of the radii
} SpringLaw;

// How far beyond its length at rest a spring can be stretched.
static inline double spring_give(const SpringLaw *law) {
  return law->strength / law->stiffness;
}

typedef struct {
  bool inertial;
  double temperature;
  double stiffness, damping, friction; // stiffness 0: agents pass through each other
  bool cohesive;
  LIST(SpringLaw) springs;
} Physics;

#define DEFAULT_TOLERANCE 0.05

// What the commands need to know of an observer that the model gives.
typedef struct {
  const ObserverOps *ops;
  bool on, adaptive; // the second is false on its paper's fixed schedule
  double tolerance;
  uint32_t wait;       // it abstracts nothing until after this step
  const char *warning; // of keys that it accepts and does not use, with their file and line; or NULL
} ObserverSummary;

// Whether an observer holds agents in rigid bodies, where the step passes them by.
typedef struct {
  bool on;
  bool is_adaptive; // they wake on cause, and all those at rest count as one island
} Sleeping;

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
  // Features' tables. Those that the model does not switch are left to extract_takes().
  StringList switched_on, switched_off;
  bool takes_space;
} Extract;

typedef struct {
  uint32_t series_every, frame_every, frames_per_file;
  uint32_t snapshot_every, checkpoint_every; // UINT32_MAX: left to holon
  bool logs;
  Extract snapshots, frames, log;
} Output;

typedef struct Yaml Yaml;

typedef struct Model {
  const char *name, *description, *path;
  bool is_only_viewed; // it describes results that exist, and takes no step
  uint64_t seed;
  const Space *space;
  Box box;
  double dt;
  Origin dt_origin;
  uint32_t steps;
  Physics physics;
  void *settings[MAX_FEATURES];        // by feature
  Feature *features[MAX_FEATURES + 1]; // those that it uses, and then NULL
  LIST(ObserverSummary) observers;
  bool has_observer; // in its file
  Sleeping sleeping;
  TypeSet guided;        // the types that a feature moves, and the integrator need not
  TypeSet ordered;       // those whose agents take turns, one after another; known before any rule is read
  LIST(TurnPass) passes; // in which they do. On sites these are given, and `ordered` is 0
  bool is_still;         // nothing moves an agent outside its turn, so the integrator has no work
  TypeSet facing;        // those that have a heading, which is this field
  int heading;
  TypeSet patches;   // the last type, if the model has patches. They are rows of the table, but are no agents
  Building building; // its floor plan, if it has floors
  MapOrigin map;
  LIST(Object) objects;
  LIST(Line) lines;
  LIST(Fact) facts;
  LIST(FactEvent) fact_events;
  Tuning tuning;
  Output output;
  LIST(Parameter) parameters;
  LIST(Replacement) replacements;
  LIST(Input) inputs;
  LIST(const char *) warnings; // each with its file and line
  LIST(NamedRegion) regions;
  LIST(NamedRoute) routes;
  LIST(SparsePlace) sparse_places;
  LIST(Wall) walls;
  SolidIndex *wall_index; // of what each wall keeps agents out of
  Bounds within_walls;    // holds all that they allow
  const Category *categories;
  size_t category_count;
  LIST(Field) fields;
  LIST(Type) types;
  LIST(Process) processes; // in the order in which they run
  unsigned action_kinds;   // bit k is set if some rule has an action of kind k
  LIST(Source) start, sources;
  LIST(Search) searches;
  LIST(NativeCall) native_calls;
  LIST(ClusterQuestion) cluster_questions;
  LIST(Requirement) requirements;
  LIST(Measure) measures;
  LIST(MeasureTable) measure_tables;
  Measure stop;                    // its value is NULL if there is none
  Measure question;                // likewise. It counts those whom a viewer has asked for
  LIST(EventTiming) event_timings; // in the order written
  Graph graph;
  Yaml *document;
  Arena arena;
} Model;

// An empty one, with each feature's settings.
Model *model_create(void);
void model_free(Model *model);
// The model as YAML, with its overrides applied and its paths made absolute, so that it repeats the run.
// Release with free(). NULL on bad input.
char *model_resolved_text(const Model *model, Error *error);

// Every agent, with all that a snapshot has by default.
Extract output_everything(const Model *model);

// Whether it takes a feature's table, which it does `usually` unless the model says.
bool extract_takes(const Extract *extract, const char *key, bool usually);

// These three give NO_INDEX if there is none.
int types_find(const Model *model, const char *name);
int fields_find(const Model *model, const char *name);
// The process whose `includes` has this name.
int model_process_including(const Model *model, const char *name);

// On standard error. A command calls it once, on one rank.
void model_print_warnings(const Model *model);
// Whether any observer is on.
bool model_abstracts(const Model *model);
// Works out `wall_index` and `within_walls`, once the walls are known.
void model_index_walls(Model *model);
// Of a region or, given NO_INDEX, of the box: at most as much of it as the walls leave open.
double model_open_volume(const Model *model, int region);
// NULL unless it is one.
const SparsePlace *model_sparse_place(const Model *model, int region);

void field_use_add_node(FieldUse *use, const Node *root);
void field_use_add_rule(FieldUse *use, const Rule *rule);

// These two leave out the type of patches.
static inline size_t model_agent_type_count(const Model *model) {
  return model->types.count - (model->patches != 0);
}
static inline TypeSet model_all_types(const Model *model) {
  size_t count = model_agent_type_count(model);
  return count < MAX_TYPES ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}
static inline bool model_is_discrete(const Model *model) {
  return model->space->sites != NULL;
}
static inline bool model_has_space(const Model *model) {
  return !model->space->is_placeless;
}
static inline bool model_has_floors(const Model *model) {
  return model->building.floors.count > 0;
}
static inline bool model_asks_who_touches(const Model *model) {
  bool asks = false;
  for (size_t i = 0; i < model->searches.count; i++) asks |= model->searches.items[i].touching;
  return asks;
}
// Whether it asks for only some of those.
static inline bool model_picks_who_touches(const Model *model) {
  bool picks = false;
  for (size_t i = 0; i < model->searches.count; i++) {
    const Search *search = &model->searches.items[i];
    picks |= search->touching && (search->flag != NO_INDEX || (model_all_types(model) & ~search->types) != 0);
  }
  return picks;
}
static inline bool model_has_contacts(const Model *model) {
  if (model_is_discrete(model) || !model_has_space(model)) return false;
  return model->physics.stiffness > 0 || (model->sleeping.on && !model->sleeping.is_adaptive) ||
         model->cluster_questions.count > 0 || model->physics.springs.count > 0 ||
         model_asks_who_touches(model);
}
// How far an agent may be from a region's surface and still touch it. Walls hold agents exactly one radius
// away.
#define TOUCHING_MARGIN (1 + 1.0 / 256)
