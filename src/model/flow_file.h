// A velocity field that a model imports.
#pragma once

typedef struct {
  const char *path;
} FlowFile;
