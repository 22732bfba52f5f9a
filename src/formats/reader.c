// Reads a file as bytes or lines, unpacking and decoding it on the way.
#include "formats/reader.h"

#include "base/memory.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>
#include <zlib.h>

enum { CHUNK = 1 << 16 };

typedef LIST(char) Bytes;

struct Reader {
  gzFile file;
  Origin origin;
  Bytes ready; // unread from `start` on, and followed by a NUL
  size_t start, longest_line;
  bool is_utf16;
  iconv_t decoder;
  Bytes encoded; // UTF-16 that waits for the rest of its character
  bool after_cr, failed;
};

Reader *reader_open(const char *path, Error *error) {
  gzFile file = gzopen(path, "rb");
  if (!file) {
    error_at(error, (Origin){path, 0}, "cannot open the file (%s); check the path", strerror(errno));
    return NULL;
  }
  Reader *reader = NEW(Reader, 1);
  *reader = (Reader){.file = file, .origin = {path, 0}, .longest_line = READER_MAX_LINE_BYTES};
  LIST_RESERVE(reader->ready, CHUNK);
  reader->ready.items[0] = '\0';
  return reader;
}

void reader_close(Reader *reader) {
  if (!reader) return;
  gzclose(reader->file);
  if (reader->is_utf16) iconv_close(reader->decoder);
  free(reader->ready.items);
  free(reader->encoded.items);
  free(reader);
}

void reader_allow_lines_of(Reader *reader, size_t mebibytes) {
  reader->longest_line = mebibytes << 20;
}

Origin reader_origin(const Reader *reader) {
  return reader->origin;
}

static size_t reader_unread(const Reader *reader) {
  return reader->ready.count - reader->start;
}

static bool reader_fail(Reader *reader, long line, const char *message, Error *error) {
  reader->failed = true;
  return error_at(error, (Origin){reader->origin.file, line}, "%s", message);
}

// False at the end of the file, or on an error.
static bool reader_append_chunk(Reader *reader, Bytes *bytes, Error *error) {
  LIST_RESERVE(*bytes, bytes->count + CHUNK + 1);
  int count = gzread(reader->file, bytes->items + bytes->count, CHUNK), cause = errno, state;
  if (count > 0) bytes->count += (size_t)count;
  if (count > 0) return true;
  gzerror(reader->file, &state);
  if (state == Z_OK) return false;
  if (state != Z_ERRNO)
    return reader_fail(reader, 0, "the gzip data is cut short or damaged; copy the file again", error);
  reader->failed = true;
  return error_at(error, (Origin){reader->origin.file, 0}, "cannot read the file (%s); check the path",
                  strerror(cause));
}

static bool reader_fail_decoding(Reader *reader, Error *error) {
  return reader_fail(reader, 0, "the UTF-16 text is cut short or damaged; save the file again as UTF-8",
                     error);
}

static bool reader_decode(Reader *reader, Error *error) {
  Bytes *encoded = &reader->encoded, *ready = &reader->ready;
  size_t room = 2 * encoded->count;
  LIST_RESERVE(*ready, ready->count + room + 1);
  char *from = encoded->items, *to = ready->items + ready->count;
  bool valid = iconv(reader->decoder, &from, &encoded->count, &to, &room) != (size_t)-1 || errno == EINVAL;
  memmove(encoded->items, from, encoded->count);
  ready->count = (size_t)(to - ready->items);
  *to = '\0';
  return valid || reader_fail_decoding(reader, error);
}

// False at the end of the file, or on an error.
static bool reader_fill(Reader *reader, Error *error) {
  if (reader->failed) return false;
  Bytes *ready = &reader->ready;
  ready->count = reader_unread(reader);
  memmove(ready->items, ready->items + reader->start, ready->count + 1);
  reader->start = 0;
  bool more = reader_append_chunk(reader, reader->is_utf16 ? &reader->encoded : ready, error);
  ready->items[ready->count] = '\0';
  if (!reader->is_utf16) return more;
  if (more) return reader_decode(reader, error);
  return reader->encoded.count > 0 && reader_fail_decoding(reader, error);
}

size_t reader_peek(Reader *reader, size_t wanted, const unsigned char **bytes, Error *error) {
  while (reader_unread(reader) < wanted && reader_fill(reader, error)) continue;
  *bytes = (const unsigned char *)reader->ready.items + reader->start;
  return reader_unread(reader) < wanted ? reader_unread(reader) : wanted;
}

void reader_skip(Reader *reader, size_t count) {
  reader->start += count;
}

static void reader_start_utf16(Reader *reader, const char *encoding, Error *error) {
  reader->decoder = iconv_open("UTF-8", encoding);
  if (reader->decoder == (iconv_t)-1) {
    reader_fail(reader, 0, "this system cannot decode UTF-16; save the file as UTF-8", error);
    return;
  }
  reader->is_utf16 = true;
  reader_skip(reader, 2);
  LIST_RESIZE(reader->encoded, reader_unread(reader));
  memcpy(reader->encoded.items, reader->ready.items + reader->start, reader->encoded.count);
  reader->ready.count = reader->start = 0;
  reader_decode(reader, error);
}

static void reader_follow_byte_order_mark(Reader *reader, Error *error) {
  const unsigned char *bytes;
  size_t count = reader_peek(reader, 3, &bytes, error);
  if (count == 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0)
    reader_skip(reader, 3);
  else if (count >= 2 && memcmp(bytes, "\xff\xfe", 2) == 0)
    reader_start_utf16(reader, "UTF-16LE", error);
  else if (count >= 2 && memcmp(bytes, "\xfe\xff", 2) == 0)
    reader_start_utf16(reader, "UTF-16BE", error);
}

// The number of bytes before the next line end, NUL or end of the file.
static size_t reader_measure_line(Reader *reader, Error *error) {
  size_t length = 0;
  do length += strcspn(reader->ready.items + reader->start + length, "\r\n");
  while (length == reader_unread(reader) && length <= reader->longest_line && reader_fill(reader, error));
  return length;
}

char *reader_line(Reader *reader, Error *error) {
  const unsigned char *next;
  if (reader->origin.line == 0) reader_follow_byte_order_mark(reader, error);
  if (reader->after_cr && reader_peek(reader, 1, &next, error) && *next == '\n') reader_skip(reader, 1);
  size_t length = reader_measure_line(reader, error);
  if (reader->failed || reader_unread(reader) == 0) return NULL;
  char *line = reader->ready.items + reader->start;
  bool is_last = length == reader_unread(reader);
  long number = ++reader->origin.line;
  if (length > reader->longest_line) {
    reader->failed = true;
    error_at(error, reader->origin, "the line is longer than %zu MiB; check that this is the right file",
             reader->longest_line >> 20);
  } else if (!is_last && line[length] == '\0') {
    reader_fail(reader, number, "this is not text, as it holds a NUL byte; save the file as UTF-8 text",
                error);
  }
  if (reader->failed) return NULL;
  reader->after_cr = line[length] == '\r';
  line[length] = '\0';
  reader_skip(reader, is_last ? length : length + 1);
  return line;
}
