// A user's file as bytes or as lines of UTF-8, in bounded memory. A gzipped file is unpacked on the way.
#pragma once

#include "base/error.h"

#include <stddef.h>

enum { READER_MAX_LINE_BYTES = 1 << 20 };

typedef struct Reader Reader;

// NULL if the file cannot be opened. Borrows `path`.
Reader *reader_open(const char *path, Error *error);
// Accepts NULL.
void reader_close(Reader *reader);

// Points to the next `wanted` bytes and returns their number, which is less at the end of the file and after
// an error. They are valid until the next call.
size_t reader_peek(Reader *reader, size_t wanted, const unsigned char **bytes, Error *error);
// Moves past bytes that were peeked at.
void reader_skip(Reader *reader, size_t count);

// The next line without its LF, CRLF or CR, which the caller may change and use until the next call. A
// byte-order mark selects UTF-8 or UTF-16. NULL at the end of the file, or on an error.
char *reader_line(Reader *reader, Error *error);
// For a format that may be all on one line. The limit is READER_MAX_LINE_BYTES otherwise.
void reader_allow_lines_of(Reader *reader, size_t mebibytes);
// The line that was read last.
Origin reader_origin(const Reader *reader);
