// What a model says of senses, and of the stimuli that they take in.
#pragma once

#include "model/model.h"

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

// A flight is on the plans of both its floors for so many cells on each side of its middle.
#define SMELL_STAIRS_OVERLAP 0.375

typedef struct {
  const char *name;
  Origin origin;
  double lasts[SENSES];         // seconds; 0 if it cannot be sensed that way
  double range;                 // of sight; 0 leaves it to the seer
  double loudness, wall_loss;   // decibels
  double rate, diffusion, fade; // of smell, by the second
  double cell;
  Outline *outlines;    // by floor, if there are stairs: where the smell spreads on it
  uint32_t smell_every; // steps
  int fields;           // the first; NO_INDEX if no type senses it
} StimulusKind;

typedef struct {
  bool has[SENSES];
  double range, cosine; // of half the field of view
  double quietest, faintest, memory;
  Outline *edges_in_range; // by floor, if it sees: the floor's outline, with the range as its margin
} Senses;

// An event emits a stimulus at a point.
typedef struct {
  Schedule schedule;
  Origin origin;
  int subject;
  const Node *value[3];
} Emission;

typedef struct {
  LIST(StimulusKind) stimuli;
  LIST(Emission) emissions;
  bool agents_emit;
  Senses senses[MAX_TYPES];
} SenseSettings;

extern const ActionType EMIT_ACTION;

extern Feature senses_feature;

static inline SenseSettings *sense_settings(const Model *model) {
  return model->settings[senses_feature.slot];
}
