// Surfaces in STL: binary or ASCII, plain or gzipped. The stored normals are ignored.
#pragma once

#include "base/memory.h"
#include "base/vector.h"

enum { STL_MAX_TRIANGLES = 2000000 };

typedef struct {
  Vec corners[3];
} Triangle;
typedef LIST(Triangle) Triangles;

// Every solid in the file: at least one triangle, with finite corners. Release with free(triangles->items).
// On bad input the list is left empty. Memory grows with what is read, not with what the file promises.
bool stl_read(const char *path, Triangles *triangles, Error *error);
