// The part of a model that situates its agents: a building, and how they walk, sense and talk in it. Whatever
// an agent knows or intends is in fields, so that rules read it like any other state.
#pragma once

#include "geometry/ways.h"
#include "model/graph.h"
#include "model/terms.h"

// A value that belongs to no agent, such as "door.open". Every rank has them all.
typedef struct {
  const char *name;
  ValueKind kind;
  double start;
  bool changes, read_only;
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
  Flat head, tail;
} Object;

enum { LINE_FORWARD, LINE_BACKWARD, LINE_FIRST, LINE_LAST };

// Counts those who cross it.
typedef struct {
  const char *name;
  Flat from, to;
  int floor, facts; // the first of its four
} Line;

// An event sets a fact, or emits a stimulus at a point.
typedef struct {
  Schedule schedule;
  Origin origin;
  bool emits;
  int subject;
  const Node *value[3];
} Happening;

// The fields of a stimulus, in order.
enum {
  PERCEPT_SEEN,
  PERCEPT_HEARD,
  PERCEPT_SMELT,
  PERCEPT_KNOWN,
  PERCEPT_POSITION,
  PERCEPT_DIRECTION,
  PERCEPT_LOUDNESS,
  PERCEPT_SMELL,
  PERCEPT_SEEN_UNTIL, // and so for the other two senses
  PERCEPT_FIELDS = PERCEPT_SEEN_UNTIL + 3
};
enum { SENSE_VISION, SENSE_HEARING, SENSE_SMELL, SENSES };

typedef struct {
  const char *name;
  Origin origin;
  double lasts[SENSES];         // seconds; 0 if it cannot be sensed that way
  double range;                 // of sight; 0 leaves it to the seer
  double loudness, wall_loss;   // decibels
  double rate, diffusion, fade; // of smell, by the second
  double cell;
  uint32_t smell_every; // steps
  int fields;           // the first; NO_INDEX if no type senses it
} StimulusKind;

typedef struct {
  bool has[SENSES];
  double range, cosine; // of half the field of view
  double quietest, faintest, memory;
} Senses;

// The fields of a message, in order. It may lack the last.
enum { MESSAGE_RECEIVED, MESSAGE_SENDER, MESSAGE_VALUE };

typedef struct {
  const char *name;
  double priority;
  bool has_value;
  int fields;
} MessageKind;

// Those of some types whose field has the value that a message is addressed to.
typedef struct {
  TypeSet types;
  int field; // NO_INDEX takes them all
} Audience;

typedef enum { CHOOSE_QUICKEST, CHOOSE_NEAREST, CHOOSE_ANY } Choice;

// Somewhere to walk to. Each separate patch of it is a target.
typedef struct {
  const char *name;
  Origin origin;
  int region;
  double reach; // how near is near enough
  Choice choice;
  TypeSet users;
  uint32_t first_target, target_count;
} Goal;

// The fields of a walker, in order. A goal is given by its index + 1.
enum { WALK_SPEED, WALK_TIME_GAP, WALK_ARRIVED, WALK_BLOCKED, WALK_GOAL, WALK_POINT, WALK_TRIP };
enum { GOAL_POINT = -1, GOAL_NONE };
// Likewise of one who queues: the object's index + 1, the step of joining, and the place from 1.
enum { QUEUE_OBJECT, QUEUE_TICKET, QUEUE_PLACE };

typedef struct {
  double repulsion, repulsion_range, deference, wall_repulsion, wall_range, avoidance, noise;
  double upstairs, downstairs; // shares of the speed
} Gait;

// All zeros is no situation, but for the indices of fields, which mean something only if a type has them.
typedef struct {
  Building building;
  Waypoints waypoints;
  LIST(Fact) facts;
  LIST(Object) objects;
  LIST(Line) lines;
  LIST(Happening) happenings;

  LIST(StimulusKind) stimuli;
  Senses senses[MAX_TYPES];
  TypeSet facing; // those that have a heading
  int heading;

  LIST(MessageKind) messages;
  LIST(Audience) audiences;
  uint32_t inbox;

  TypeSet walkers, queuers;
  int walk_fields, queue_fields, walk_search;
  Gait gait;
  LIST(Goal) goals;
  LIST(Target) targets;
} Situation;

static inline bool situation_has_floors(const Situation *situation) {
  return situation->building.floors.count > 0;
}
