// Builds JSON objects from a run's values, and writes them whole. Nothing here is collective.
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <stdint.h>

void json_put_count(json_t *object, const char *key, uint64_t count);
// JSON has no NaN or infinity: they become null.
void json_put_real(json_t *object, const char *key, double value);
// Text that is not UTF-8 becomes null.
void json_put_text(json_t *object, const char *key, const char *text);
// Adds an empty object, which `object` owns, and returns it.
json_t *json_put_object(json_t *object, const char *key);
// Releases `root`.
bool json_file_write(json_t *root, const char *path, Error *error);
