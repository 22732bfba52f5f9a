// Decides who may use the viewer's server. Login nodes are shared, and so is a browser among the sites that
// it shows.
#pragma once

#include "base/error.h"

enum { TOKEN_DIGITS = 32 };

typedef struct {
  char token[TOKEN_DIGITS + 1];
} Access;

bool access_init(Access *access, Error *error);
// What follows "/TOKEN/" in the path, or NULL if the request is refused. Either header may be NULL.
const char *access_admit(const Access *access, const char *path, const char *host, const char *origin);
