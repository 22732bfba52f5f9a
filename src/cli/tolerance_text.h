// A calibration in words, for people. These are in the order of use, and for rank 0 alone.
#pragma once

#include "jobs/compare/calibration.h"

void tolerance_print_heading(const Calibration *calibration, const Model *model, int ranks);
void tolerance_print_candidate(const Calibration *calibration, size_t candidate, const Score *score,
                               const Model *model);
void tolerance_print_confirming(const Calibration *calibration, size_t candidate, uint32_t seeds);
void tolerance_print_confirmation(const Calibration *calibration, const Score *score, const Model *model);
void tolerance_print_verdict(const Calibration *calibration, const Model *model);
void tolerance_print_settings(const Model *tuned, const char *path);
