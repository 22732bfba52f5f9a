// The functions that load each section of a model file. load.c calls them in order.
#pragma once

#include "language/loader.h"

// inheritance.c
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

// edits.c
struct Revision;
void edits_make(Loader *loader, const struct Revision *revision);
// For a feature's edits. The first has an entry begin in this step, by a key such as `at`. The second adds
// to a list and removes from it; either may be NULL, and `removed` counts from 1.
void edits_put_step(Loader *loader, Yaml *entry, const char *key, uint32_t step);
void edits_change_list(Loader *loader, Yaml *map, const char *key, const Yaml *added, const Yaml *removed);
// These two follow the rest of the load.
void edits_read_question(Loader *loader, const char *question);
void edits_check(Loader *loader);

// load_box.c
int box_read_dimensions(Loader *loader, const Yaml *space);
void box_load(Loader *loader, const Yaml *space);

// load_types.c
void types_declare(Loader *loader, const Yaml *types);
void types_give_heading(Loader *loader, unsigned type, Origin origin);

// load_processes.c
// Before any rule is read.
void processes_declare(Loader *loader, const Yaml *processes);
// After every rule is.
void processes_arrange(Loader *loader);

// load_rules.c
void rules_check_behaviours(Loader *loader, const Yaml *behaviours);
// Those of the processes and the types.
void rules_load(Loader *loader, Yaml *root);
void events_load(Loader *loader, Yaml *events);
// The rule is the type's at once, so that the model owns its lists. It is valid until the next is added.
Rule *rules_add(Loader *loader, unsigned type, const char *name, const Yaml *yaml);
void rule_add_conditions(Rule *rule, const Node *condition);

// dead_writes.c
void dead_writes_check(Loader *loader);

// lost_updates.c, once it is known who takes turns.
void lost_updates_check(Loader *loader);

// load_physics.c
void motion_load(Loader *loader, const Yaml *motion);
// Once the types are known.
void motion_check_heat(Loader *loader, const Yaml *motion);
void physics_load(Loader *loader, const Yaml *root);
// Beyond this step, a spring between two agents more than undoes its stretch, and the error grows.
double physics_longest_step(const Model *model, double stiffness);

// load_observers.c
// Whether an observer's `schedule`, which may be NULL, is the adaptive one.
bool schedule_is_adaptive(Loader *loader, const Yaml *schedule);
// Checks an observer for the keys of its other schedule. Models of 0.1.0 give the fixed one's without naming
// it, so those bring only a warning, which is returned. NULL if there is none.
const char *schedule_check_keys(Loader *loader, const Yaml *observer, const char *const *fixed_keys);
// Whether the map, which may be NULL, has any.
bool observers_are_given(const Yaml *observers);
void observers_check_keys(Loader *loader, const Yaml *observers);

// ignored_keys.c
// After all else is read.
void ignored_keys_refuse(Loader *loader, const Yaml *root);
// For a model without contact forces. Refuses the types' `cohesion`, unless that is 0 or something reads it.
void ignored_keys_refuse_cohesion(Loader *loader, const char *why);

// load_measures.c, load_output.c and triggers.c
void measures_load(Loader *loader, const Yaml *root);
void output_load(Loader *loader, const Yaml *yaml);
void triggers_plan(Loader *loader);
