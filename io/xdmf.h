// An XDMF index, by which ParaView reads snapshots or frames in place as a time series. It is made from the
// files themselves, so that it is the same after a restart. Nothing here is collective.
#pragma once

#include "base/memory.h"

#define XDMF_SUBSTANCE_INFIX ".substance."
#define XDMF_PATCH_INFIX ".patch."
#define XDMF_FLUID_INFIX ".fluid"

// One time series, and so one file. ParaView can draw a volume only from a grid that comes by itself.
typedef struct {
  char *infix; // of the file's name: "" for the agents, or the fluid's, or a substance's with its name
  LIST(char *) grids;
  size_t written; // of them
} XdmfSeries;

// All zeros is an empty index.
typedef LIST(XdmfSeries) XdmfIndex;

// Adds what the file holds; one that cannot be read is left out. `name` is its path from the index's folder,
// and has nothing that XML would have to escape.
void xdmf_add_file(XdmfIndex *index, const char *path, const char *name);
bool xdmf_write(XdmfSeries *series, const char *path, Error *error);
void xdmf_free(XdmfIndex *index);
