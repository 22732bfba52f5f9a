// Reads patches of a flow's frames, and keeps the files of the latest two open.
#pragma once

#include "features/flows/settings.h"
#include "formats/grid_file.h"

// Start with {.flow = ...}.
typedef struct {
  const FlowFile *flow;
  GridFile latest, earlier;
} FlowSource;

// Three numbers for each place, in the file's units; the third is 0 in two dimensions. Release with free().
// NULL on bad input, which includes a velocity that is not finite.
float *flow_source_read(FlowSource *source, size_t frame, GridPatch patch, Error *error);
// Reads `count` rows along x from `first` on, to see that they can be read. Rows are numbered through all the
// frames.
bool flow_source_check(FlowSource *source, uint64_t first, uint64_t count, Error *error);
void flow_source_close(FlowSource *source);
