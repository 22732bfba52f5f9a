// Hashes a file in parallel, and appends or checks the line that holds the hash.
#include "io/file_checksum.h"

#include "formats/hdf5_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>
#include <zlib.h>

enum { CHUNK = 4 << 20, LINE_LENGTH = sizeof "\nholon checksum 0123456789abcdef\n" - 1 };

// Both are of one length. The second is that of checkpoint formats 1 and 2.
#define CRC_LINE "\nholon checksum CRC-32: %08" PRIx32 "\n"
#define XXH3_LINE "\nholon checksum %016" PRIx64 "\n"

typedef struct {
  char text[LINE_LENGTH + 1];
} FileChecksumLine;

// A file that is being summed. A CRC is linear, so each piece gives its own share, in any order.
typedef struct {
  int descriptor, cause; // an errno, or 0
  uint64_t length;       // without the line
  bool is_crc;
  uint32_t crc;
  uint64_t xxh3;
  unsigned char *buffer;
} Sum;

void file_checksum_note_dataset(FileChecksum *file_checksum, uint64_t start, uint64_t length) {
  if (length > 0) LIST_PUSH(file_checksum->datasets, (Extent){start, length, 0});
}

void file_checksum_note_write(FileChecksum *file_checksum, uint64_t start, const void *bytes, size_t length) {
  LIST_PUSH(file_checksum->written, (Extent){start, length, (uint32_t)crc32_z(0, bytes, length)});
}

void file_checksum_free(FileChecksum *file_checksum) {
  free(file_checksum->datasets.items);
  free(file_checksum->written.items);
}

static Sum sum_open(const char *path, int flags, const Comm *comm) {
  Sum sum = {.descriptor = open(path, flags), .is_crc = true, .buffer = memory_resize(NULL, CHUNK, 1)};
  sum.cause = sum.descriptor < 0 ? errno : 0;
  sum.length = sum.cause ? 0 : (uint64_t)lseek(sum.descriptor, 0, SEEK_END);
  comm_broadcast(comm, &sum.length, sizeof sum.length, 0);
  return sum;
}

static int sum_close(Sum *sum, const Comm *comm) {
  if (sum->descriptor >= 0) close(sum->descriptor);
  free(sum->buffer);
  return (int)comm_largest(comm, sum->cause);
}

static void add_extent(Sum *sum, Extent extent) {
  if (extent.start + extent.length > sum->length)
    sum->cause = EIO;
  else
    sum->crc ^= (uint32_t)crc32_combine(extent.crc, 0, (z_off_t)(sum->length - extent.start - extent.length));
}

// Reads every `stride`th chunk of the bytes from `start` to `end`, beginning with chunk `first`.
static void add_from_file(Sum *sum, uint64_t start, uint64_t end, int first, int stride) {
  for (uint64_t at = start + (uint64_t)first * CHUNK; at < end && !sum->cause;
       at += (uint64_t)stride * CHUNK) {
    size_t size = end - at < CHUNK ? end - at : CHUNK;
    if (pread(sum->descriptor, sum->buffer, size, (off_t)at) != (ssize_t)size)
      sum->cause = EIO;
    else if (sum->is_crc)
      add_extent(sum, (Extent){at, size, (uint32_t)crc32_z(0, sum->buffer, size)});
    else
      sum->xxh3 += XXH3_64bits_withSeed(sum->buffer, size, at / CHUNK);
  }
}

static FileChecksumLine line_of(const Sum *sum, const Comm *comm) {
  FileChecksumLine line;
  if (sum->is_crc)
    snprintf(line.text, sizeof line.text, CRC_LINE, (uint32_t)comm_xor(comm, sum->crc));
  else
    snprintf(line.text, sizeof line.text, XXH3_LINE, comm_total(comm, sum->xxh3));
  return line;
}

static int by_start(const void *first, const void *second) {
  uint64_t a = ((const Extent *)first)->start, b = ((const Extent *)second)->start;
  return (a > b) - (a < b);
}

static void add_metadata(Sum *sum, FileChecksum *file_checksum) {
  file_checksum_note_dataset(file_checksum, sum->length, 1); // ends the last gap
  qsort(file_checksum->datasets.items, file_checksum->datasets.count, sizeof(Extent), by_start);
  uint64_t end = 0;
  for (size_t i = 0; i < file_checksum->datasets.count; i++) {
    add_from_file(sum, end, file_checksum->datasets.items[i].start, 0, 1);
    end = file_checksum->datasets.items[i].start + file_checksum->datasets.items[i].length;
  }
}

int file_checksum_add(FileChecksum *file_checksum, const char *path, const Comm *comm) {
  Sum sum = sum_open(path, comm->rank == 0 ? O_RDWR : O_RDONLY, comm);
  for (size_t i = 0; i < file_checksum->written.count; i++) add_extent(&sum, file_checksum->written.items[i]);
  if (comm->rank == 0) add_metadata(&sum, file_checksum);
  FileChecksumLine line = line_of(&sum, comm);
  errno = ENOSPC; // for a write that is merely short
  if (comm->rank == 0 && !sum.cause &&
      (pwrite(sum.descriptor, line.text, LINE_LENGTH, (off_t)sum.length) != LINE_LENGTH ||
       fsync(sum.descriptor) != 0))
    sum.cause = errno;
  return sum_close(&sum, comm);
}

bool file_checksum_is_intact(const char *path, const Comm *comm) {
  Sum sum = sum_open(path, O_RDONLY, comm);
  FileChecksumLine found = {0};
  sum.length = sum.length > LINE_LENGTH ? sum.length - LINE_LENGTH : 0;
  if (comm->rank == 0 && pread(sum.descriptor, found.text, LINE_LENGTH, (off_t)sum.length) != LINE_LENGTH)
    sum.cause = EIO;
  comm_broadcast(comm, &found, sizeof found, 0);
  sum.is_crc = strstr(found.text, "CRC");
  add_from_file(&sum, 0, sum.length, comm->rank, comm->size);
  bool matches = strcmp(found.text, line_of(&sum, comm).text) == 0;
  return sum_close(&sum, comm) == 0 && matches && !comm_any(comm, comm->rank == 0 && !hdf5_is_sound(path));
}
