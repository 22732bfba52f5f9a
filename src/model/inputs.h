// The files that a model reads, and the copies of them that results keep. Nothing here is collective.
#pragma once

#include <stdbool.h>

#define KEPT_INPUTS "inputs"
enum { KEPT_INPUT_DIGITS = 16 }; // of the SHA-256, in the name of a copy's folder

typedef struct {
  const char *name;   // the absolute path that the model knows it by
  const char *path;   // to read: the same, or a kept copy
  const char *sha256; // that an earlier run recorded, and that it must have; or NULL
  bool is_start;      // it only gives the starting agents, so a resumed run does without it
  bool is_tied;       // it refers to files beside it, so a copy would not work
} Input;

// These return new strings. Release them with free().
// Where the results in `folder` keep their copy.
char *input_kept_path(const char *folder, const char *name, const char *sha256);
// The absolute path of a copy in `folder` or, as for a member of a sweep, a little above it. NULL for none.
char *input_find_kept(const char *folder, const char *name, const char *sha256);
