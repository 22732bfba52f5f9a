// The readers that are fuzzed. The working folder is the one that seeds.py fills.
#pragma once

#include "base/error.h"

typedef struct {
  const char *name;
  // `path` is absolute, and `text` is what that file holds.
  void (*read)(const char *path, const char *text, Error *error);
} FuzzTarget;

// NULL if there is none.
const FuzzTarget *target_named(const char *name);
