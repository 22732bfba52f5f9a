// Helpers for checking invariants in the functions named *_validate(). Those change nothing, and say in an
// Error what is wrong. With HOLON_VALIDATE set in the environment, every step runs them.
#pragma once

#include "base/error.h"

// Is the condition's value. The first invariant that is broken stays in `error`.
#define INVARIANT(error, condition) invariant_holds(condition, #condition, __func__, error)

static inline bool invariant_holds(bool holds, const char *condition, const char *function, Error *error) {
  if (!holds)
    error_set(error, STATUS_FAILED,
              "%s() finds that '%s' does not hold; this is a fault in holon, so please report it", function,
              condition);
  return holds;
}
