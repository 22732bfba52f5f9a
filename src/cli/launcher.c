// Checks that the ranks were started by a launcher that fits this MPI library.
#include "cli/launcher.h"

#include "io/number_text.h"
#include "jobs/folder/process.h"

#define CURE                                                                                                 \
  "the launcher does not suit the MPI that holon was built with; use that MPI's own mpirun, or srun with "   \
  "--mpi=pmix or --mpi=pmi2"

static long count_in(const char *variable) {
  const char *count = getenv(variable);
  return count ? strtol(count, NULL, 10) : 1;
}

long launcher_process_count(void) {
  long most = 1;
  for (const char *const *name = WORDS("OMPI_COMM_WORLD_SIZE", "PMI_SIZE"); *name; name++)
    if (count_in(*name) > most) most = count_in(*name);
  return most;
}

// mpirun may start its own daemons with srun, so Slurm's count only tells when no other launcher has spoken.
static long started_count(void) {
  return getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMI_SIZE") ? launcher_process_count()
                                                              : count_in("SLURM_STEP_NUM_TASKS");
}

bool launcher_check_ranks(uint32_t asked, const Comm *comm, Error *error) {
  if (asked > (uint32_t)comm->size)
    return error_set(error, STATUS_BAD_INPUT, "%s were asked for, but MPI sees %d: " CURE,
                     number_of(asked, "rank").text, comm->size);
  if (asked == 0 && comm->size == 1 && started_count() > 1)
    return error_set(error, STATUS_BAD_INPUT,
                     "%ld processes were started, but each is alone in its MPI: " CURE
                     "; for separate runs of one rank, add --ranks 1",
                     started_count());
  return true;
}
