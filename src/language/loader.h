// What the parts of the model loader share. Bad input never returns: loader_fail() jumps out of the whole
// load, so everything allocated must belong to the model or to `scratch`.
#pragma once

#include "base/spelling.h"
#include "formats/yaml.h"
#include "model/model.h"
#include "model/overrides.h"

#include <jansson.h>
#include <setjmp.h>

// A typed expression. A vector has three nodes, the last a constant 0 in two dimensions.
typedef struct {
  ValueKind kind;
  const Node *at[3];
  TypeSet types; // what an agent or a type may be
  int region;
  const Category *category; // of a VALUE_CATEGORY
} Value;

typedef enum { DEFINES_PARAMETER, DEFINES_REGION, DEFINES_MEASURE, DEFINES_GLOBAL } DefinitionKind;

// A name that is read when first used, so that definitions may come in any order.
typedef struct {
  DefinitionKind kind;
  Yaml *yaml;
  bool overridden, reading, read;
  bool shapes_wall;
  Value value;
} Definition;

typedef struct Binding {
  const char *name;
  Value value;
  const struct Binding *next;
  const Yaml *unread; // unless NULL, it gives the value when that is first wanted
} Binding;

// What an expression may refer to. All zeros allows parameters and `step` only.
typedef struct {
  TypeSet self, other;
  bool at_birth;   // no neighbours yet
  bool unnumbered; // and no id either
  unsigned unset;  // bit f: built-in field f gets its starting value further down
  bool in_measure, in_perception;
  bool of_world;            // it is worked out once in a step, and may draw and read measures as a rule does
  int table;                // the number, from 1, of the measure whose groups its totals run over; or 0
  bool there;               // the neighbour is a site
  int search;               // that finds the neighbour, if there is one
  const Action *invitation; // of the rule's reaction, whose `partners` are known; or NULL
  const Binding *lets;
  const Yaml *event;        // whose guard this is, or NULL
  const Schedule *schedule; // of the rule, or NULL
  const Category *expected; // that a label is first looked for in, or NULL
} Scope;

typedef struct Loader {
  Model *model;
  const Model *base; // that is being revised, or NULL
  const Overrides *overrides;
  const char *earlier_copy;
  json_t *copy_notes, *earlier_notes; // of the model and of that copy; NULL unless holon wrote it
  Error *error;
  jmp_buf escape;
  Arena scratch;
  LIST(Definition) definitions;
  LIST(struct Word) vocabulary;
  Map definition_named, fact_named; // indices, by a hash of the name
  int space_dimensions, dimensions; // the second is 2 while a shape on a floor is read
  int floor;                        // and this is that floor
  bool shapes_wall;                 // the region being read is part of one
  int depth, chain, claims, reactions, varying_sources;
  int switches;            // the conditions so far that parameters alone have decided
  int drawer;              // the purpose that stands for the rule or source being read, or 0
  Map places, purposes;    // those that have had draws, and those that are taken
  LIST(uint32_t) draws_at; // how many each place has had
  Map guard_of; // by address: the serial of each event's `when`, and the index of its `let` in the next
  LIST(const Binding *) event_lets;
  Rule *reacting; // the one whose `when` is being read
  int process;    // that takes the rules that are added, or NO_INDEX
  // A feature may set these two in LOAD_DIMENSIONS. With the first, the model needs no `space`.
  int implied_dimensions;
  double usual_dt;
  const Yaml
      *log_wanted_by; // a feature's key, for which births and removals are logged unless the model says
} Loader;

// All but the model.
void loader_free(Loader *loader);

_Noreturn void loader_fail(Loader *loader, Origin origin, const char *format, ...) PRINTF_LIKE(3);
// For what could run, but cannot be meant. It returns if the model is loaded to view its results, or is being
// edited and the fault lies in its file.
void loader_refuse(Loader *loader, Origin origin, const char *format, ...) PRINTF_LIKE(3);

// Fails if the model has no space. `what` needs one, as in "'within'".
void loader_need_space(Loader *loader, Origin origin, const char *what);

// Checking the shape of the document. A NULL or empty part counts as an empty map or list.
void loader_expect_map(Loader *loader, const Yaml *yaml, const char *what);
void loader_check_keys(Loader *loader, const Yaml *map, const char *what, const char *const *keys);
// These keys, and then those that features add in that place.
const char *const *loader_keys(Loader *loader, const char *const *keys, KeyPlace place);
// Whether a key that is a switch or a map of settings, such as `walks`, is there and not false.
bool loader_is_on(Loader *loader, const Yaml *map, const char *key);
bool loader_is_plain_name(const char *name);
bool loader_is_reserved(const char *name);
void loader_check_name(Loader *loader, const Yaml *entry, const char *what);
Yaml *loader_require(Loader *loader, const Yaml *map, const char *key, const char *what);
// Takes over the text, which then lasts as long as the model.
const char *loader_keep(Loader *loader, char *text);
const char *loader_text(Loader *loader, const Yaml *yaml);
// The items of a list; anything else counts as a list of one.
Yaml *loader_items(Yaml *yaml, size_t *count);
// Whether an entry's `if` holds, or it has none.
bool loader_enabled(Loader *loader, const Yaml *entry);

// Values that must be known before the run. An absent one gives `otherwise`.
typedef enum { ANY_NUMBER, NOT_NEGATIVE, POSITIVE, FRACTION } NumberRange;
double loader_number(Loader *loader, const Yaml *yaml, NumberRange range, double otherwise);
// Returns the value, which has been read from there already.
double loader_check_number(Loader *loader, const Yaml *yaml, double value, NumberRange range);
uint32_t loader_whole(Loader *loader, const Yaml *yaml, uint32_t least, uint32_t otherwise);
bool loader_truth(Loader *loader, const Yaml *yaml, bool otherwise);
Vec loader_vector(Loader *loader, const Yaml *yaml);
// A file's absolute path, written in place or through a parameter.
const char *loader_path(Loader *loader, Yaml *yaml);
// What a message calls the part.
const char *loader_label(const Yaml *yaml);

typedef struct {
  const char *path, *shown; // the second is for a message, unless it is NULL
  Origin origin;
  bool is_from_flag, is_start;
} InputRequest;

// These find a file and add it to the model's inputs. The second also makes its name absolute in the
// document.
Input inputs_add(Loader *loader, InputRequest request);
Input inputs_read(Loader *loader, Yaml *yaml, bool is_start);

// definitions.c
void definitions_declare(Loader *loader, Yaml *map, DefinitionKind kind);
// Notes the regions that this part of the file names, and those that they are made of, as parts of walls.
void definitions_note_walls(Loader *loader, const Yaml *walls);
Definition *definitions_find(const Loader *loader, const char *name, DefinitionKind kind);
Value definitions_value(Loader *loader, Definition *definition, Origin use);
// Refuses a name that already means a parameter, region or type.
void definitions_check_unused(Loader *loader, const Yaml *entry, const char *what);

// schedules.c
#define SCHEDULE_KEYS "at", "from", "until", "every"
Schedule schedule_read(Loader *loader, const Yaml *entry);
const Node *schedule_condition(Loader *loader, Schedule schedule);
// In a step in which it holds: the time since it last did, or since it began.
const Node *schedule_elapsed(Loader *loader, Schedule schedule);
// Whether it is the same whatever the parameters are.
bool schedule_is_literal(const Yaml *entry);
// A number of steps, or {time: T} if that is a whole number of them. An absent one gives `otherwise`.
uint32_t schedule_interval(Loader *loader, const Yaml *yaml, uint32_t least, uint32_t otherwise);
// The same, but a time may end within a step.
uint32_t schedule_duration(Loader *loader, const Yaml *yaml);

// events.c
// Whether it has effects beside `do`, and so a `when` that is about the world and not about each agent.
bool events_act_on_world(Loader *loader, const Yaml *event);
// With its `when` as the guard.
Schedule events_schedule(Loader *loader, const Yaml *event);
// Whether it remembers when it fired, as it must for `once`, `lasts` and `delay`.
bool events_have_memory(Loader *loader, const Yaml *event);
// Call once for each event, in order, before its effects are read. The first comes before the second for all.
void events_add_endings(Loader *loader, const Yaml *event);
void events_add_timing(Loader *loader, const Yaml *event);
// An entry of its `set`, for a global or an object.
void events_add_setting(Loader *loader, const Yaml *event, const Yaml *entry, int fact);
// The first step in which what the event sets is in force.
uint32_t events_first_step_of_setting(Schedule schedule);
// In event_parameters.c. The value of a parameter, as a function of the step. It leaves out `event`, unless
// that is NULL, and those that begin after it.
Value events_read_parameter(Loader *loader, const Yaml *parameter, const Yaml *event);

// globals.c
void globals_load(Loader *loader, const Yaml *globals);

// draws.c. A draw is keyed by where it is written, and not by how many come before it in the model.
// These two mix a name, and what is written, into a hash. Either may be NULL.
uint64_t draws_hash_name(uint64_t hash, const char *name);
uint64_t draws_hash_text(Loader *loader, uint64_t hash, const Yaml *yaml);
// The hash of a place in the present rule or source, for these types.
uint64_t draws_place(const Loader *loader, TypeSet types, const char *name);
// A new purpose for random numbers each time, which depends on the place and on how many that has had.
int draws_purpose(Loader *loader, uint64_t place);
// What is read from now on belongs to this rule.
void draws_enter_rule(Loader *loader, unsigned type, const Yaml *rule);

// regions.c: a region's name, or a shape written in place.
int regions_read(Loader *loader, Yaml *yaml);
int regions_route(Loader *loader, int through, int goal, TypeSet users, Origin origin);
int regions_combine(Loader *loader, RegionOperation operation, int first, int second);
// Of one region or more.
int regions_unite(Loader *loader, const int *regions, size_t count);
// Wraps those that were read before the space was known around its periodic axes.
void regions_repeat(Loader *loader);
// The part of a region that lies in the space; given NO_INDEX, the space.
int regions_in_space(Loader *loader, int region);
// Once the rules and the sources are read: prepares the routes, and the places where points are drawn.
void regions_finish(Loader *loader);
// Takes over the shape. NULL means that making it has failed, and set the error.
int regions_keep(Loader *loader, Region *shape);
// Reads a region as a flat shape on a floor.
int regions_read_on(Loader *loader, Yaml *yaml, int floor);
// Release with polygons_free().
Polygons *regions_section(Loader *loader, int region, int floor, Origin origin);
// Refuses a region that agents are to move in, if some of its features may be walls.
void regions_check_open(Loader *loader, int region, Origin origin);
void walls_load(Loader *loader, Yaml *walls);

// vessel_ends.c: a region that is written with `ends`.
int vessel_ends_read(Loader *loader, const Yaml *yaml);

// drawings.c
// `options` is the map that has the drawing's other keys, or NULL. Sets `doubt` as a NamedRegion's, if there
// is one. NULL means that the error is set.
Polygons *drawings_read(Loader *loader, Yaml *yaml, const Yaml *options, const char **doubt);
// What a parameter stands for, or else the value itself.
const Yaml *drawings_spelt_out(const Loader *loader, const Yaml *yaml);

// places.c
void places_prepare(Loader *loader);

// floors.c
// Before any region is read. Returns the dimensions of the space, or 0 if the model has no floors.
int floors_declare(Loader *loader, const Yaml *root);
// Reads the plans and the stairs, and makes the space.
void floors_load(Loader *loader, const Yaml *root);
// Once the rules are read: refuses what a floor plan cannot have, and notes the objects that never change.
void floors_finish(Loader *loader, const Yaml *root);
// The floor that an entry names, which it need not if there is only one.
int floors_read(Loader *loader, const Yaml *entry, const char *what);
void floors_need(Loader *loader, Origin origin, const char *what);
// An [x, y], whatever the dimensions.
Vec2 floors_point(Loader *loader, const Yaml *yaml);
// Of a region, or of the whole space given NO_INDEX: the area of floor in it.
double floors_area(Loader *loader, int region, Origin origin);

// expression.c and actions.c
Value expression_read(Loader *loader, const Yaml *yaml, Scope scope);
Value expression_read_as(Loader *loader, const Yaml *yaml, Scope scope, ValueKind kind);
// Of the kind of `like`, and of its category if it has one.
Value expression_read_like(Loader *loader, const Yaml *yaml, Scope scope, Value like);
void actions_read(Loader *loader, const Yaml *yaml, Scope scope, ActionList *actions);
// `field: value`, for an agent that is being made.
void actions_add_setting(Loader *loader, const Yaml *entry, Scope scope, ActionList *actions);
void actions_add_set(int field, Value value, Origin origin, ActionList *actions);

// native_calls.c
void natives_check_required(Loader *loader, const Yaml *required);

// categories.c
void categories_declare(Loader *loader, const Yaml *map);
// These two give NULL if there is none. The second finds the first, or else the next `after` one.
const Category *categories_find(const Model *model, const char *name);
const Category *categories_with_label(const Model *model, const char *name, const Category *after);
void categories_offer(const Model *model, Spelling *spelling);

// types.c
// The types in a list of names, or all if it is empty or NULL.
TypeSet types_read(Loader *loader, Yaml *names);
int types_require(Loader *loader, const char *name, Origin origin);
// The type's fixed starting value of a built-in field, or NaN if it varies.
double types_constant(const Type *type, int field);

// fields.c
typedef struct {
  const char *name;
  ValueKind kind;
  FieldAccess access;
} FieldPlan;

int fields_add(Loader *loader, Field field, Origin origin);
// Gives the types fields named "PREFIX.NAME", which start at 0. They follow one another, from the one
// returned.
int fields_add_prefixed(Loader *loader, const char *prefix, const FieldPlan *plans, size_t count,
                        TypeSet holders, Origin origin);
bool fields_have_prefix(const Model *model, const char *prefix);
// Refuses a name that cannot be a new prefix.
void fields_check_prefix(Loader *loader, const Yaml *entry, const char *what);

// Refuses a value outside the field's range, if it has one.
void fields_check_value(Loader *loader, int field, double value, Origin origin);
