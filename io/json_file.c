// Turns a run's values into JSON, and writes a JSON file whole.
#include "io/json_file.h"

#include "base/whole_file.h"

#include <math.h>

static void put(json_t *object, const char *key, json_t *value) {
  json_object_set_new(object, key, value ? value : json_null());
}

void json_put_count(json_t *object, const char *key, uint64_t count) {
  put(object, key, json_integer((json_int_t)count));
}

void json_put_real(json_t *object, const char *key, double value) {
  put(object, key, isfinite(value) ? json_real(value) : NULL);
}

void json_put_text(json_t *object, const char *key, const char *text) {
  put(object, key, json_string(text));
}

json_t *json_put_object(json_t *object, const char *key) {
  put(object, key, json_object());
  return json_object_get(object, key);
}

bool json_file_write(json_t *root, const char *path, Error *error) {
  WholeFile file;
  if (whole_file_open(&file, path, error)) {
    if (json_dumpf(root, file.stream, JSON_INDENT(2)) != 0 && !ferror(file.stream))
      error_set(error, STATUS_FAILED, "%s: cannot write: out of memory", path);
    fputc('\n', file.stream);
    whole_file_close(&file, error);
  }
  json_decref(root);
  return error->status == STATUS_OK;
}
