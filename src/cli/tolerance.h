// `holon compare --tolerance`: makes the runs that a calibration asks for, and writes what it found.
#pragma once

#include "cli/trial.h"

// Collective. The search takes SEARCH_SEEDS seeds from the model's on, and the confirmation those after them.
void tolerance_compare(Trial *trial, Error *error);
