// Agents are roughly in the order of their sites, so a pass over them sweeps each array of the sites from end
// to end. They have strayed too far since they were sorted for the processor to foresee that.
#pragma once

#include "state/table.h"

// The byte of one array up to which it has been asked for.
typedef size_t ReadAhead;

// For a block of agents that has just come to this one of `rows` sites.
static inline void read_ahead(ReadAhead *next, const void *array, size_t size, Row site, size_t rows) {
  enum {
    LEAD = 12000,
    MOST_STRAYED = 12 * LEAD,
    MOST_AT_ONCE = 1536,
    LINE = 64
  }; // all but the last in sites
  size_t wanted = (site + (size_t)LEAD < rows ? site + (size_t)LEAD : rows) * size;
  if (*next + MOST_STRAYED * size < wanted || *next > wanted + MOST_STRAYED * size) *next = site * size;
  size_t at = *next, end = wanted < at + MOST_AT_ONCE * size ? wanted : at + MOST_AT_ONCE * size;
  for (; at < end; at += LINE) __builtin_prefetch((const char *)array + at, 0, 2);
  *next = at;
}
