// The loops over lanes that vectorise.
#pragma once

#include "base/kernel.h"
#include "base/random.h"
#include "rules/routine.h"
#include "space/agents.h"

KERNEL_DECLARE(void, lanes_calculate, Op op, const double *const in[], double *out, size_t count);
// Four fractions for each agent or, if there are `others`, for each pair. Both lists are padded with rows
// that exist.
KERNEL_DECLARE(void, lanes_random, RandomKey key, const uint64_t *ids, const Row *rows, const Row *others,
               double *const out[], size_t count);
// The shortest ways from `rows` to `others`. Both lists are padded.
KERNEL_DECLARE(void, lanes_offset, const Agents *agents, const Row *rows, const Row *others,
               double *const out[], size_t count);
// The same sum in any order.
KERNEL_DECLARE(double, lanes_sum, const double *terms, size_t count);
