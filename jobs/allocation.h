// The scheduler's job that this process runs in, if any.
#pragma once

// Not collective. Asks the scheduler. Infinite outside a job, without a limit, or if there is no answer in a
// few seconds.
double allocation_seconds_left(void);
