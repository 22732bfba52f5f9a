// Ends a run or a sweep so that it can be continued: what runs stops with a checkpoint, and what is queued is
// withdrawn.
#pragma once

#include "base/error.h"

typedef enum { CANCELLED_NOTHING, CANCELLED_ALL, CANCELLED_STILL_STOPPING } Cancellation;

// Waits up to a minute for the checkpoints.
Cancellation cancellation_carry_out(const char *folder, Error *error);
