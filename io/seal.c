#include "io/seal.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum { CHUNK = 4 << 20, SEAL_LENGTH = sizeof "\nholon checksum 0123456789abcdef\n" - 1 };

typedef struct {
  char text[SEAL_LENGTH + 1];
} Seal;

static int64_t shared_length(int descriptor, const Comm *comm) {
  int64_t length = descriptor < 0 ? 0 : lseek(descriptor, 0, SEEK_END);
  comm_broadcast(comm, &length, sizeof length, 0);
  return length;
}

// The sum of the XXH3 hashes of the chunks, each seeded with its number. Returns an errno, or 0.
static int compute(int descriptor, int64_t length, const Comm *comm, Seal *seal) {
  int cause = descriptor < 0 ? EIO : 0;
  uint64_t sum = 0;
  char *buffer = memory_resize(NULL, CHUNK, 1);
  for (int64_t chunk = comm->rank; chunk * CHUNK < length && !cause; chunk += comm->size) {
    size_t size = (size_t)(length - chunk * CHUNK < CHUNK ? length - chunk * CHUNK : CHUNK);
    if (pread(descriptor, buffer, size, chunk * CHUNK) == (ssize_t)size)
      sum += XXH3_64bits_withSeed(buffer, size, (uint64_t)chunk);
    else
      cause = EIO;
  }
  free(buffer);
  snprintf(seal->text, sizeof seal->text, "\nholon checksum %016" PRIx64 "\n", comm_total(comm, sum));
  return (int)comm_largest(comm, cause);
}

int seal_add(const char *path, const Comm *comm) {
  int descriptor = open(path, comm->rank == 0 ? O_RDWR : O_RDONLY);
  int64_t length = shared_length(descriptor, comm);
  Seal seal;
  int cause = compute(descriptor, length, comm, &seal);
  errno = ENOSPC; // for a write that is merely short
  if (comm->rank == 0 && !cause &&
      (pwrite(descriptor, seal.text, SEAL_LENGTH, length) != SEAL_LENGTH || fsync(descriptor) != 0))
    cause = errno;
  if (descriptor >= 0) close(descriptor);
  return (int)comm_largest(comm, cause);
}

bool seal_is_intact(const char *path, const Comm *comm) {
  int descriptor = open(path, O_RDONLY);
  int64_t length = shared_length(descriptor, comm) - SEAL_LENGTH;
  Seal expected, found = {0};
  bool intact = compute(descriptor, length, comm, &expected) == 0 && descriptor >= 0 && length > 0 &&
                pread(descriptor, found.text, SEAL_LENGTH, length) == SEAL_LENGTH &&
                strcmp(found.text, expected.text) == 0;
  if (descriptor >= 0) close(descriptor);
  return !comm_any(comm, !intact);
}
