// The bytecode interpreter's vector loops over the lanes of registers. They read and write whole vectors, so
// what follows `count` in a register means nothing, and lists of rows must be padded with rows that exist.
// Results that are NULL are not wanted.
#pragma once

#include "base/random.h"
#include "rules/frame.h"
#include "world/agents.h"

KERNEL_DECLARE(void, lanes_calculate, Op op, const double *const in[], double *out, size_t count);
// maths_sin() or maths_cos(), bit for bit.
KERNEL_DECLARE(void, lanes_sine, const double *angles, bool cosine, double *out, size_t count);
KERNEL_DECLARE(void, lanes_fill, double value, double *out, size_t count);
// A little more than the greatest absolute value. Not finite if any of them is not.
KERNEL_DECLARE(double, lanes_largest_size, const double *values, size_t count);
// Drops the lanes that fail a CODE_FILTER.
KERNEL_DECLARE(void, lanes_filter, const Instruction *instruction, bool has_others, Frame *frame);

// The same for one that has a byte test. Byte `rows[i]` of the column is that of lane i.
KERNEL_DECLARE(void, lanes_filter_bytes, const Instruction *instruction, const uint8_t *column,
               const Row *rows, bool has_others, Frame *frame);

// As agents_load().
KERNEL_DECLARE(void, lanes_load, const Agents *agents, const Model *model, int field, int part,
               const Row *rows, double *out, size_t count);
// Likewise, for all three parts of the position or the velocity.
KERNEL_DECLARE(void, lanes_load_vector, const Agents *agents, int field, const Row *rows, double *const out[],
               size_t count);
// Four fractions for each agent or, if there are `others`, for each pair.
KERNEL_DECLARE(void, lanes_random, RandomKey key, const uint64_t *ids, const Row *rows,
               const uint64_t *other_ids, const Row *others, double *const out[], size_t count);
// The shortest ways from `rows` to `others`, in three registers, and their lengths if those are wanted.
// `any_placed` may be false only if remainder_is_placed() holds for none of `rows`.
KERNEL_DECLARE(void, lanes_offset, const Agents *agents, const Row *rows, const Row *others, bool any_placed,
               double *const out[], double *lengths, size_t count);
// Adds three registers to the rows' sums. False if any of those is then not finite.
KERNEL_DECLARE(bool, lanes_add_motion, const double *const in[], const Row *rows, Vec4f *sums, size_t count);

// Terms that pairs have given, in a run for each agent. A whole vector may be read at any term.
typedef struct {
  const double *values[3];
  size_t count;                                                     // of runs
  uint32_t lanes[BLOCK + MAX_LANES], starts[BLOCK + MAX_LANES + 1]; // each run ends where the next starts
} TermRuns;

// Adds the pairs of one agent, which must fit.
KERNEL_DECLARE(void, lanes_add_pairs, Frame *pairs, Row row, uint32_t lane, const Row *others, size_t count);
// Fills an empty frame, and all but the values of its runs, with the pairs of as many of the listed lanes as
// fit, and returns how many do. Their neighbours lie in `others`, at the `ranges` of their slots.
KERNEL_DECLARE(size_t, lanes_fill_pairs, const Frame *askers, const uint32_t *lanes, size_t count,
               const Row *others, const Range *ranges, Frame *pairs, TermRuns *runs);
// Gives each pair its agent's value.
KERNEL_DECLARE(void, lanes_spread, const double *values, Frame *pairs, double *out);
// Fills in all but the values.
KERNEL_DECLARE(void, lanes_find_runs, const Frame *pairs, TermRuns *runs);
// Puts each run's sums in its lane. They are the same in any order of the terms.
KERNEL_DECLARE(void, lanes_sum, const TermRuns *runs, double *const out[]);
