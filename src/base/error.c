// Formats errors, with their file and line.
#include "base/error.h"

#include <stdio.h>

bool error_set(Error *error, Status status, const char *format, ...) {
  if (error->status != STATUS_OK) return false;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
  error->status = status;
  return false;
}

bool error_at_list(Error *error, Origin origin, const char *format, va_list arguments) {
  char cause[sizeof error->message];
  vsnprintf(cause, sizeof cause, format, arguments);
  if (origin.line == 0) return error_set(error, STATUS_BAD_INPUT, "%s: %s", origin.file, cause);
  return error_set(error, STATUS_BAD_INPUT, "%s:%ld: %s", origin.file, origin.line, cause);
}

bool error_at(Error *error, Origin origin, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  error_at_list(error, origin, format, arguments);
  va_end(arguments);
  return false;
}
