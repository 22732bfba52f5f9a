// The vector loops of measures: conditions on columns of bytes, and the levels of factors.
#pragma once

#include "base/kernel.h"

#include <stddef.h>

typedef enum { BYTES_EQUAL, BYTES_FILL, BYTES_NOT, BYTES_AND, BYTES_OR } ByteOp;

// Each result is 0 or 1. BYTES_EQUAL compares `a` with `value`, and BYTES_FILL gives that.
KERNEL_DECLARE(void, tallies_calculate, ByteOp op, const uint8_t *a, const uint8_t *b, uint8_t value,
               uint8_t *out, size_t count);
// Of fewer than 65,536 truths.
KERNEL_DECLARE(uint32_t, tallies_count, const uint8_t *truths, size_t count);

// The bin of each value, or -1. The last bin has its upper edge too.
KERNEL_DECLARE(void, tallies_find_bins, const double *values, const double *edges, size_t bins, double *out,
               size_t count);
// Makes each group number `levels` times as large, and adds the level. Where the level is not among them, or
// the group is negative, the result is negative.
KERNEL_DECLARE(void, tallies_subdivide, const double *level, uint32_t levels, int32_t *groups, size_t count);
