// Samples the flows that a model imports. A sample depends on its position and step alone, and never on which
// parts of the files a rank happens to hold.
#pragma once

#include "base/comm.h"
#include "features/flows/settings.h"
#include "geometry/points.h"

typedef struct VelocityFields VelocityFields;

// Borrows the model, and reads nothing yet. Frames are taken `lag` steps before the end of each step.
VelocityFields *velocity_fields_create(const Model *model, double lag);
// Collective. Reads every velocity once, each rank its share.
bool velocity_fields_check(VelocityFields *fields, const Comm *comm, Error *error);
void velocity_fields_free(VelocityFields *fields);

// What a sample gives, as the node types in settings.h.
typedef enum { FLOW_VELOCITY_AND_RATE, FLOW_STRETCHES, FLOW_SHEARS } FlowQuantity;

// Not collective. A quantity of file `index`, in model units; any of `out` may be NULL.
// A point beyond the grid gets those of the grid's edge. After a failure the results are 0, and every call
// reports it, unless its `error` is NULL.
void velocity_fields_sample(VelocityFields *fields, int index, FlowQuantity quantity, uint32_t step,
                            const Points *points, double *const out[FLOW_PARTS], Error *error);
