// A standing order for items of other ranks' arrays, or of the rank's own, which are known by ids.
#pragma once

#include "partition/halo.h"

// All zeros is an order for nothing.
typedef struct {
  Segments readers, owners;
  RowList sent, received; // places in the source, and in the target
  RowList local_from, local_to;
  LIST(double) outgoing, incoming;
} Gather;

typedef struct {
  uint64_t id;
  int owner;
  Row target; // where the item is to be put
} GatherRequest;

// Collective. On an id's owner, `find` gives its place in the source.
void gather_init(Gather *gather, const GatherRequest *requests, size_t count,
                 Row (*find)(const void *context, uint64_t id), const void *context, Comm *comm);
void gather_free(Gather *gather);
// These two talk only to the ranks concerned, and every rank must call them. The arrays may be the same.
void gather_forward(Gather *gather, const double *source, double *target, const Comm *comm);
// Copies the other way. No item may have been asked for twice.
void gather_backward(Gather *gather, double *source, const double *target, const Comm *comm);
