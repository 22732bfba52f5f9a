// The HTTP responses of the viewer's server.
#pragma once

#include "base/memory.h"

#include <jansson.h>

enum { HTTP_OK = 200, HTTP_REFUSED = 422, HTTP_FAILED = 500 };

// The bytes are released with free(). All zeros is no answer, as ranks other than 0 have.
typedef struct {
  unsigned status;
  const char *type;
  char *bytes;
  size_t size;
} Answer;

// Releases the JSON.
Answer answer_json(json_t *json);
Answer answer_bytes(void *bytes, size_t size);
Answer answer_text(unsigned status, const char *text);
Answer answer_error(const Error *error);

// "" if the request has no such text.
const char *request_text(const json_t *request, const char *key);
