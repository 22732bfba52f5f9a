// The typical size of each shared term, from a sample of the agents. Errors of estimates are judged against
// it.
#pragma once

#include "abstraction/groups/groups.h"

enum { SIZE_CLASSES = 128 };

typedef struct {
  double scale[MAX_TERMS];                      // an error counts as a share of this
  double least[MAX_TERMS], greatest[MAX_TERMS]; // of the values that leaders have computed
  double acceleration[MAX_TERM_INPUTS]; // in three agents of four, a step alters the input's change by less
  double spread[MAX_TERM_INPUTS];       // of an input that neighbours read: its mean distance from its mean
} TermScales;

// Of one process, in one step. All zeros is an empty one.
typedef struct {
  RowList sample;
  uint64_t accelerations[MAX_TERM_INPUTS][SIZE_CLASSES]; // by the process's input: agents by its power of 2
} TermSurvey;

void term_scales_init(TermScales *scales);
// Chooses the sample, by id, from about this many agents on all ranks.
void term_survey_begin(TermSurvey *survey, const World *world, const ProcessTerms *shared, uint64_t among);
void term_survey_add_acceleration(TermSurvey *survey, size_t input, double acceleration);
// Collective, once the terms have the step's values. Returns whether the agents change together.
bool term_survey_finish(TermSurvey *survey, const World *world, const ProcessTerms *shared,
                        TermScales *scales);
