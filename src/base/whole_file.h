// Atomic writing of a file: it is written under a temporary name, checked, and then renamed.
#pragma once

#include "base/error.h"

#include <stdio.h>

typedef struct {
  FILE *stream;
  const char *path; // borrowed
  char *draft;
} WholeFile;

// The temporary name for `path`. Release with free().
char *whole_file_draft(const char *path);
// Renames the temporary file to `path`; or, if `error` holds a failure, removes it.
bool whole_file_publish(const char *draft, const char *path, Error *error);

bool whole_file_open(WholeFile *file, const char *path, Error *error);
// Closes and publishes.
bool whole_file_close(WholeFile *file, Error *error);
// All at once: the heading, and then the text.
bool whole_file_write(const char *path, const char *heading, const char *text, Error *error);
// The copy is safe on the disk, and no one can read it who cannot read the original.
bool whole_file_copy(const char *original, const char *path, Error *error);

// A file's text, up to any NUL in it; empty if it cannot be read. Release with free().
char *whole_file_text(const char *path);
