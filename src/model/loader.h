// What the parts of the model loader share. Bad input never returns: loader_fail() jumps out of the whole
// load, so everything allocated must belong to the model or to `scratch`.
#pragma once

#include "base/spelling.h"
#include "model/document.h"
#include "model/model.h"

#include <jansson.h>
#include <setjmp.h>

// A typed expression. A vector has three nodes, the last a constant 0 in two dimensions.
typedef struct {
  ValueKind kind;
  const Node *at[3];
  TypeSet types; // what an agent or a type may be
  int region;
} Value;

typedef enum { DEFINES_PARAMETER, DEFINES_REGION, DEFINES_MEASURE } DefinitionKind;

// A name that is read when first used, so that definitions may come in any order.
typedef struct {
  DefinitionKind kind;
  Yaml *yaml;
  bool overridden, reading, read;
  Value value;
} Definition;

typedef struct Binding {
  const char *name;
  Value value;
  const struct Binding *next;
} Binding;

// What an expression may refer to. All zeros allows parameters and `step` only.
typedef struct {
  TypeSet self, other;
  bool at_birth;   // no neighbours yet
  bool unnumbered; // and no id either
  unsigned unset;  // bit f: built-in field f gets its starting value further down
  bool in_measure, in_perception;
  bool there;               // the neighbour is a site
  const Action *invitation; // of the rule's reaction, whose `partners` are known; or NULL
  const Binding *lets;
} Scope;

// The work that holon does for an agent, and that a process may include.
enum { FACULTY_PLANS, FACULTY_DRIVES, FACULTY_WALKING, FACULTIES };

typedef struct {
  Model *model;
  const Model *base; // that is being revised, or NULL
  const char *earlier_copy;
  json_t *copy_notes, *earlier_notes; // of the model and of that copy; NULL unless holon wrote it
  Error *error;
  jmp_buf escape;
  Arena scratch;
  LIST(Definition) definitions;
  int space_dimensions, dimensions; // the second is 2 while a shape on a floor is read
  int floor;                        // and this is that floor
  int depth, chain, purposes, claims, reactions;
  size_t destinations;                     // of vehicles
  Yaml norm_entries, profiles, generators; // the model's own, and those that it includes
  struct Norm *norms;
  Rule *reacting;                     // the one whose `when` is being read
  int process, process_of[FACULTIES]; // the first takes the rules that are added; each may be NO_INDEX
} Loader;

_Noreturn void loader_fail(Loader *loader, Origin origin, const char *format, ...) PRINTF_LIKE(3);

// Checking the shape of the document. A NULL or empty part counts as an empty map or list.
#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})
void loader_expect_map(Loader *loader, const Yaml *yaml, const char *what);
void loader_check_keys(Loader *loader, const Yaml *map, const char *what, const char *const *keys);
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

// Call before a flag replaces the value at this path of keys.
void inheritance_note(Loader *loader, const char *const *path);
bool inheritance_has(const Loader *loader, const char *key);
// Call before the flags are applied.
void inheritance_apply(Loader *loader, const Overrides *overrides);

// overrides.c
// `path` is a list of keys, and `flag` is what an error in the value is blamed on.
void overrides_write(Loader *loader, const char *const *path, const char *flag, const char *text);
void overrides_apply_flags(Loader *loader, const Overrides *overrides);
void overrides_load_parameters(Loader *loader, Yaml *root, const Overrides *overrides);

// definitions.c
void definitions_declare(Loader *loader, Yaml *map, DefinitionKind kind);
Definition *definitions_find(const Loader *loader, const char *name, DefinitionKind kind);
Value definitions_value(Loader *loader, Definition *definition, Origin use);
// Refuses a name that already means a parameter, region or type.
void definitions_check_unused(Loader *loader, const Yaml *entry, const char *what);
Schedule schedule_read(Loader *loader, const Yaml *entry);
const Node *schedule_condition(Loader *loader, Schedule schedule);

// regions.c: a region's name, or a shape written in place.
int regions_read(Loader *loader, Yaml *yaml);
int regions_route(Loader *loader, int through, int goal, Origin origin);
void walls_load(Loader *loader, Yaml *walls);

// expression.c and actions.c
Value expression_read(Loader *loader, const Yaml *yaml, Scope scope);
Value expression_read_as(Loader *loader, const Yaml *yaml, Scope scope, ValueKind kind);
void actions_read(Loader *loader, const Yaml *yaml, Scope scope, ActionList *actions);
// `field: value`, for an agent that is being made.
void actions_add_setting(Loader *loader, const Yaml *entry, Scope scope, ActionList *actions);
void actions_add_set(int field, Value value, Origin origin, ActionList *actions);

// edits.c
struct Revision;
void edits_make(Loader *loader, const struct Revision *revision);
// These two follow the rest of the load.
void edits_read_question(Loader *loader, const char *question);
void edits_check(Loader *loader);

// load_natives.c
void natives_check_required(Loader *loader, const Yaml *required);

// types.c
// The types in a list of names, or all if it is empty or NULL.
TypeSet types_read(Loader *loader, Yaml *names);
int types_require(Loader *loader, const char *name, Origin origin);
void types_give_heading(Loader *loader, unsigned type, Origin origin);
void types_declare(Loader *loader, const Yaml *types);
// The type's fixed starting value of a built-in field, or NaN if it varies.
double types_constant(const Type *type, int field);

// fields.c
typedef struct {
  const char *name;
  ValueKind kind;
  FieldAccess access;
} FieldPlan;

int fields_find(const Model *model, const char *name);
int fields_add(Loader *loader, Field field, Origin origin);
// Gives the types fields named "PREFIX.NAME", which start at 0. They follow one another, from the one
// returned.
int fields_add_group(Loader *loader, const char *prefix, const FieldPlan *plans, size_t count,
                     TypeSet holders, Origin origin);
bool fields_have_prefix(const Model *model, const char *prefix);
// Refuses a name that cannot be a new prefix.
void fields_check_prefix(Loader *loader, const Yaml *entry, const char *what);

// load_processes.c, load_sharing.c, shared_terms.c and transfers.c
// Before any rule is read.
void processes_declare(Loader *loader, const Yaml *processes);
// After every rule is.
void processes_arrange(Loader *loader);
void field_use_add_node(FieldUse *use, const Node *root);
void field_use_add_rule(FieldUse *use, const Rule *rule);
// After the measures too, which may read the state of neighbours.
void sharing_load(Loader *loader, const Yaml *root);
// Whether an observer's `schedule`, which may be NULL, is the adaptive one.
bool schedule_is_adaptive(Loader *loader, const Yaml *schedule);
void shared_terms_choose(Loader *loader);
void transfers_choose_pooled(Model *model);
void transfers_plan(Loader *loader);

// load_rules.c, load_supplies.c, load_physics.c
void rules_load(Loader *loader, Yaml *root);
// The rule is the type's at once, so that the model owns its lists. It is valid until the next is added.
Rule *rules_add(Loader *loader, unsigned type, const char *name, const Yaml *yaml);
void rule_add_conditions(Rule *rule, const Node *condition);
void supplies_load(Loader *loader, Yaml *root);
void physics_load(Loader *loader, const Yaml *root);
void output_load(Loader *loader, const Yaml *yaml);
void observers_load(Loader *loader, const Yaml *observers);
// These two come last, in this order.
void observers_choose_types(Loader *loader);
void triggers_plan(Loader *loader);
