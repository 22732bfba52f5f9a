// The `search` of compare.json. docs/output.md gives its layout.
#pragma once

#include "jobs/compare/calibration.h"

#include <jansson.h>

void calibration_put(const Calibration *calibration, const Model *model, json_t *root);
