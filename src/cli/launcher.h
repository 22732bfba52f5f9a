// Checks on the MPI launcher, such as mpirun, that started the ranks.
#pragma once

#include "base/comm.h"

// How many processes the launcher says that it started; 1 without one.
long launcher_process_count(void);
// Not collective. Fails if MPI sees fewer ranks than were `asked` for or, if that is 0, than were started.
bool launcher_check_ranks(uint32_t asked, const Comm *comm, Error *error);
