// Values that belong to no agent, and the objects and lines of a floor plan that have them.
#pragma once

#include "geometry/building.h"
#include "model/basics.h"
#include "model/category.h"
#include "model/graph.h"
#include "model/schedule.h"

typedef enum {
  FACT_OF_THING, // such as "door.open"
  FACT_GLOBAL,
  FACT_MEASURE, // as it was at the end of the step before
  FACT_HIDDEN   // what an event or a source remembers
} FactRole;

// A value that belongs to no agent. Every rank has them all.
typedef struct {
  const char *name;
  ValueKind kind;
  double start;
  bool changes, read_only;
  FactRole role;
  const Category *category; // of a VALUE_CATEGORY
} Fact;

// It is the building's obstacle of the same index.
typedef struct {
  const char *name;
  int region, floor;
  int present, open, uses; // facts
  bool solid, opaque;
  bool is_used; // some plan has a `use` task on it
  uint32_t capacity;
  bool has_line; // to queue on
  Vec2 head, tail;
} Object;

enum { LINE_FORWARD, LINE_BACKWARD, LINE_FIRST, LINE_LAST };

// Counts those who cross it.
typedef struct {
  const char *name;
  Vec2 from, to;
  int floor, facts; // the first of its four
} Line;

enum { BITS_IN_A_FACT = 52 };

// What is done once for the world as a step begins. Each sees the facts that those before it have set.
typedef enum {
  FACT_SET_LAST, // after all the others, and unseen by those of its own kind
  FACT_SET,
  FACT_DELAY, // sets the fact to the truth of `delay` steps ago. The facts after it hold the bits in between
  FACT_GUARD  // sets no fact, but the OP_GUARD in `value`
} FactEventKind;

typedef struct {
  Schedule schedule;
  Origin origin;
  int fact;
  const Node *value;
  FactEventKind kind;
  uint32_t delay;
} FactEvent;

// When an event of the model file is due, and what it remembers.
typedef struct {
  Schedule schedule;
  int fired;             // the fact that has the step in which it last did, or 0; NO_INDEX if it keeps none
  int first_delayed;     // with a `delay`, the first fact that holds bits
  uint32_t lasts, delay; // 0 if it has none
  bool is_once;
} EventTiming;
