// The present state of a run, with its edits, as a model of its own that starts from it.
#pragma once

#include "jobs/run/recorder.h"

// Collective. Writes worlds/step-N.yaml, and the snapshot that it names. Returns its path, to be released
// with free(), or NULL on failure.
char *save_as_model_save(Recorder *recorder, Error *error);
