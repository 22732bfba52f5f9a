// What the parts of the loader share that read a model's situation.
#pragma once

#include "model/parser.h"

#define WALKER_RADIUS 0.2

// load_floors.c
// Before any region is read. Returns the dimensions of the space, or 0 if the model has no floors.
int floors_declare(Loader *loader, const Yaml *root);
// Reads the plans and the stairs, and makes the space.
void floors_load(Loader *loader, const Yaml *root);
// The floor that an entry names, which it need not if there is only one.
int floors_read(Loader *loader, const Yaml *entry, const char *what);
void floors_need(Loader *loader, Origin origin, const char *what);
// An [x, y], whatever the dimensions.
Flat floors_point(Loader *loader, const Yaml *yaml);
// Of a region, or of the whole space given NO_INDEX: the area of floor in it.
double floors_area(Loader *loader, int region, Origin origin);
void situation_free(Situation *situation);

// regions.c
int regions_keep(Loader *loader, Region *shape);
// Reads a region as a flat shape on a floor.
int regions_read_on(Loader *loader, Yaml *yaml, int floor);
// Release with polygons_free().
Polygons *regions_section(Loader *loader, int region, int floor, Origin origin);

// load_things.c
void things_declare(Loader *loader, const Yaml *root);
void things_load(Loader *loader, const Yaml *root);
// NO_INDEX if there is none.
// The fact's name gets that of the thing before it.
int facts_add(Loader *loader, const Yaml *thing, Fact fact);
int facts_find(const Model *model, const char *name);
int objects_find(const Model *model, int region);
bool things_have(const Model *model, const char *name);
// These two are called after the name, and read from the dot on.
Value things_attribute(Parser *parser, const char *name);
void things_read_assignment(Parser *parser, const char *name, Action action, ActionList *actions);
// An entry of an event's `set`. False if it names no fact.
bool things_add_change(Loader *loader, const Yaml *event, const Yaml *entry);
Action things_setting(Loader *loader, int fact, const Node *value, Origin origin);
Action things_counting_use(Loader *loader, int object, Origin origin);

// load_senses.c
void senses_declare(Loader *loader, const Yaml *yaml, unsigned type);
// After every type is declared.
void stimuli_load(Loader *loader, const Yaml *stimuli);
void stimuli_add_emissions(Loader *loader, const Yaml *event);
// Called after the opening bracket.
void stimuli_read_emit(Parser *parser, Action action, ActionList *actions);
// The farthest that any of the parser's own types sees.
double senses_range(Parser *parser);
// Whether the agent sees another, a point or an object, and the condition holds too.
const Node *senses_sees(Parser *parser, Value seen, const Node *condition);

// load_messages.c
void messages_load(Loader *loader, const Yaml *root);
// Called after the opening bracket.
void messages_read_send(Parser *parser, Action action, ActionList *actions);

// load_walking.c
void walking_declare(Loader *loader, const Yaml *yaml, unsigned type);
// After every rule and supply is read.
void walking_load(Loader *loader, const Yaml *root);
// Adds the actions that send the parser's own types to a region or a point. `choice` may be NULL.
void walking_go_to(Parser *parser, Value place, const char *name, const char *choice, ActionList *actions);
// Called after the opening bracket.
void walking_read_go_to(Parser *parser, ActionList *actions);
void walking_halt(Parser *parser, ActionList *actions);

// goals.c
void goals_lay_out(Loader *loader);

// load_minds.c and tasks.c
void minds_declare(Loader *loader, const Yaml *yaml, unsigned type);
void minds_load(Loader *loader, const Yaml *root, unsigned type);
// Whether the agent uses the object or, with `waits`, stands in line for it. NO_INDEX means any object.
const Node *tasks_at_object(Parser *parser, int region, bool waits);
