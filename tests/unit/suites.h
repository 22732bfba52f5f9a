// The unit test suites. X(name) stands for `Suite *name_suite(void)`.
#pragma once

#include "base/comm.h"

#include <check.h>

// These run on one rank only.
#define LOCAL_SUITES(X)                                                                                      \
  X(borders)                                                                                                 \
  X(calibration)                                                                                             \
  X(combinations)                                                                                            \
  X(csv)                                                                                                     \
  X(deltas)                                                                                                  \
  X(grid)                                                                                                    \
  X(lanes)                                                                                                   \
  X(lattice)                                                                                                 \
  X(maths)                                                                                                   \
  X(memory)                                                                                                  \
  X(near)                                                                                                    \
  X(number_text) X(packed_pairs) X(parser) X(random) X(region) X(route) X(routine) X(stl) X(walls) X(ways)

// These, from the files test_mpi_*.c, run on every rank count.
#define DISTRIBUTED_SUITES(X) X(mpi_large) X(mpi_partition) X(mpi_validate)

#define DECLARE_SUITE(name) Suite *name##_suite(void);
LOCAL_SUITES(DECLARE_SUITE)
DISTRIBUTED_SUITES(DECLARE_SUITE)

// All the ranks that run the tests.
Comm *test_comm(void);
