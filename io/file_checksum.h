// A checksum of every byte of a file, kept in a last line that HDF5 never looks at. It is checked before HDF5
// reads anything, since damaged metadata can crash that. Unless it says otherwise, every call is collective,
// and each rank reads a share.
#pragma once

#include "base/comm.h"
#include "base/memory.h"

typedef struct {
  uint64_t start, length;
  uint32_t crc;
} Extent;

// The checksum of the data is taken from memory, so that it shows damage on the way to the disk. HDF5 does
// the same for its metadata. All zeros is a file without data.
typedef struct {
  LIST(Extent) datasets; // whole, and the same on every rank
  LIST(Extent) written;  // by this rank
} FileChecksum;

// These three are not collective.
void file_checksum_note_dataset(FileChecksum *file_checksum, uint64_t start, uint64_t length);
void file_checksum_note_write(FileChecksum *file_checksum, uint64_t start, const void *bytes, size_t length);
void file_checksum_free(FileChecksum *file_checksum);

// Also makes the file safe on the disk. Returns an errno, or 0; the same on every rank.
int file_checksum_add(FileChecksum *file_checksum, const char *path, const Comm *comm);
// Also has HDF5 check its metadata.
bool file_checksum_is_intact(const char *path, const Comm *comm);
