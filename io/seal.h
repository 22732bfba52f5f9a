// A checksum of every byte of a file, kept in a last line that HDF5 never looks at. It is checked before HDF5
// reads anything, since damaged metadata can crash that. Both calls are collective, and each rank reads a
// share.
#pragma once

#include "base/comm.h"

// Also makes the file safe on the disk. Returns an errno, or 0; the same on every rank.
int seal_add(const char *path, const Comm *comm);
bool seal_is_intact(const char *path, const Comm *comm);
