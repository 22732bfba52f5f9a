// The settings of an observer that trade accuracy for time.
#pragma once

#include "model/model.h"

enum { MOST_KNOBS = 8 };

typedef struct {
  const char *observer, *key;
  double own;         // the model's value
  double bolder;      // the factor of one turn towards more abstraction
  double least, most; // no turn goes beyond these, though `own` may lie there
  bool is_whole;
} Knob;

typedef struct {
  const char *observer; // or both
  size_t count;
  Knob items[MOST_KNOBS];
} Knobs;

typedef enum { TURN_TIMID, TURN_BOLD } TurnDirection;

// The model must have an observer.
Knobs knobs_of(const Model *model);
// The same value if it can go no further.
double knob_turn(const Knob *knob, double value, TurnDirection direction);
// One value for each knob. The result lives in the arena.
ObserverSettings knobs_settings(const Knobs *knobs, const double *values, Arena *arena);
