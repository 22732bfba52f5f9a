// Builds the server's responses.
#include "view/answer.h"

#include <string.h>

Answer answer_json(json_t *json) {
  char *text = json_dumps(json, JSON_COMPACT);
  json_decref(json);
  return text ? (Answer){HTTP_OK, "application/json", text, strlen(text)}
              : answer_text(HTTP_FAILED, "some text of the run is not UTF-8");
}

Answer answer_bytes(void *bytes, size_t size) {
  return (Answer){HTTP_OK, "application/octet-stream", bytes, size};
}

Answer answer_text(unsigned status, const char *text) {
  return (Answer){status, "text/plain; charset=utf-8", memory_printf("%s", text), strlen(text)};
}

Answer answer_error(const Error *error) {
  return answer_text(error->status == STATUS_BAD_INPUT ? HTTP_REFUSED : HTTP_FAILED, error->message);
}

const char *request_text(const json_t *request, const char *key) {
  const char *text = json_string_value(json_object_get(request, key));
  return text ? text : "";
}
