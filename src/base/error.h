// Errors as values that are returned to the caller, so that the ranks can agree on one and print it once.
#pragma once

#include <stdarg.h>
#include <stdbool.h>

// Also the exit status of the process.
typedef enum { STATUS_OK = 0, STATUS_FAILED = 1, STATUS_BAD_INPUT = 2, STATUS_STOPPED = 75 } Status;

typedef struct {
  Status status;
  char message[2048];
} Error;

// A place in a user's file. Lines count from 1; 0 means the file as a whole.
typedef struct {
  const char *file;
  long line;
} Origin;

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

// These keep an earlier failure if there is one, and return false: `return error_set(...)`.
bool error_set(Error *error, Status status, const char *format, ...) PRINTF_LIKE(3);
// Bad input, worded "FILE:LINE: cause; what to do".
bool error_at(Error *error, Origin origin, const char *format, ...) PRINTF_LIKE(3);
bool error_at_list(Error *error, Origin origin, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));
