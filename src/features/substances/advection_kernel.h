// The vector loops of a stage of advection, over the faces between the largest fragments of cells.
#pragma once

#include "base/kernel.h"

#include <stddef.h>

// Indices of the lattice, from one of the rank's cells on. The count is a multiple of any vector's length.
typedef struct {
  size_t first, count;
} CellRun;

enum { RUN_MULTIPLE = 8 };

typedef struct {
  const CellRun *runs; // they cover the rank's open cells
  size_t run_count;
  int dimensions;
  size_t stride[3];
  const double *flux[3], *weight; // the second is the sub-step over the volume, and 0 for all but those cells
  double *values, *next;
  double *rise[3]; // from a cell's centre to its upper face
} AdvectionStage;

KERNEL_DECLARE(void, advection_find_rises, const AdvectionStage *stage);
// Fills `next` by a forward Euler step.
KERNEL_DECLARE(void, advection_step, const AdvectionStage *stage);
// Replaces `start` by its mean with the stage's values.
KERNEL_DECLARE(void, advection_average, const AdvectionStage *stage, double *start);
