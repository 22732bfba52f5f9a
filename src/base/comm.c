// Wraps MPI's collectives.
#include "base/comm.h"

#include "base/comm_counts.h"
#include "base/memory.h"
#include "base/memory_limits.h"

#include <assert.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#define SESSION_VARIABLE "OMPI_MCA_orte_top_session_dir"

// MPI counts in ints, so a longer broadcast goes in pieces.
enum { LONGEST_BROADCAST = 1 << 30 };

static char *session_folder;

static Comm comm_of(MPI_Comm mpi) {
  Comm comm = {.mpi = mpi};
  MPI_Comm_rank(mpi, &comm.rank);
  MPI_Comm_size(mpi, &comm.size);
  return comm;
}

// Open MPI 4 gives all runs without a launcher one session folder, which the first to end removes under the
// others. Returns the folder that this one has to itself, or NULL.
static char *make_session_folder(void) {
  if (getenv(SESSION_VARIABLE) || getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMIX_RANK") || getenv("PMI_RANK"))
    return NULL;
  const char *temporary = getenv("TMPDIR");
  char *folder = memory_printf("%s/holon-XXXXXX", temporary && temporary[0] ? temporary : P_tmpdir);
  if (mkdtemp(folder) && setenv(SESSION_VARIABLE, folder, 1) == 0) return folder;
  free(folder);
  return NULL;
}

// Each saves trips across the network. What the user has set in the environment, or on mpirun's line, stays.
static void tune_open_mpi(void) {
#if defined OMPI_MAJOR_VERSION && OMPI_MAJOR_VERSION * 100 + OMPI_MINOR_VERSION >= 401
  // Otherwise a reduction that does not block goes up a tree and down again.
  setenv("OMPI_MCA_coll_libnbc_iallreduce_algorithm", "recursive_doubling", 0);
#endif
  // A longer message waits for the receiver's answer. Ghosts often pass the usual 64 kB.
  setenv("OMPI_MCA_btl_tcp_eager_limit", "262144", 0);
  setenv("OMPI_MCA_btl_tcp_max_send_size", "262144", 0);
}

Comm comm_start(void) {
  session_folder = make_session_folder();
  // Without this, Open MPI starts a daemon and looks for ssh when there is no launcher.
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  tune_open_mpi();
  // The viewer's server has threads, which make no MPI calls.
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0});
  MPI_Comm node;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  memory_limits_share(comm_of(node).size);
  MPI_Comm_free(&node);
  return comm_of(MPI_COMM_WORLD);
}

void comm_finish(void) {
  MPI_Finalize();
  if (session_folder) rmdir(session_folder);
  free(session_folder);
}

void comm_abort(void) {
  int started = 0;
  MPI_Initialized(&started);
  if (started) MPI_Abort(MPI_COMM_WORLD, STATUS_FAILED);
  exit(STATUS_FAILED);
}

double comm_clock(void) {
  return MPI_Wtime();
}

Comm comm_alone(void) {
  return comm_of(MPI_COMM_SELF);
}

int comm_count(size_t count) {
  if (count <= INT_MAX) return (int)count;
  fprintf(stderr, "holon: one message would hold %zu items, and MPI's limit is 2^31; use more ranks\n",
          count);
  comm_abort();
}

MPI_Info comm_hints(const char *const *hints, size_t count) {
  MPI_Info info;
  MPI_Info_create(&info);
  for (size_t i = 0; i < count; i++) {
    const char *equals = strchr(hints[i], '=');
    char *key = memory_printf("%.*s", (int)(equals - hints[i]), hints[i]);
    MPI_Info_set(info, key, equals + 1);
    free(key);
  }
  return info;
}

void comm_hints_free(MPI_Info hints) {
  MPI_Info_free(&hints);
}

static void reduce(const Comm *comm, void *values, size_t count, size_t size, MPI_Datatype type,
                   MPI_Op operation) {
  double began = comm_clock();
  MPI_Allreduce(MPI_IN_PLACE, values, comm_count(count), type, operation, comm->mpi);
  comm_counts_note_collective(count * size, began);
}

bool comm_agree(const Comm *comm, Error *error) {
  int first = error->status == STATUS_OK ? comm->size : comm->rank;
  reduce(comm, &first, 1, sizeof first, MPI_INT, MPI_MIN);
  if (first == comm->size) return true;
  comm_broadcast(comm, error, sizeof *error, first);
  return false;
}

void comm_broadcast(const Comm *comm, void *bytes, size_t size, int root) {
  double began = comm_clock();
  for (size_t done = 0; done < size; done += LONGEST_BROADCAST)
    MPI_Bcast((char *)bytes + done, size - done < LONGEST_BROADCAST ? (int)(size - done) : LONGEST_BROADCAST,
              MPI_BYTE, root, comm->mpi);
  comm_counts_note_collective(size, began);
}

void comm_broadcast_text(const Comm *comm, char **text) {
  size_t size = comm->rank == 0 ? strlen(*text) + 1 : 0;
  comm_broadcast(comm, &size, sizeof size, 0);
  if (comm->rank != 0) *text = NEW(char, size);
  comm_broadcast(comm, *text, size, 0);
}

void comm_sum(const Comm *comm, uint64_t *values, size_t count) {
  reduce(comm, values, count, sizeof *values, MPI_UINT64_T, MPI_SUM);
}

void comm_or(const Comm *comm, uint64_t *values, size_t count) {
  reduce(comm, values, count, sizeof *values, MPI_UINT64_T, MPI_BOR);
}

void comm_max(const Comm *comm, double *values, size_t count) {
  reduce(comm, values, count, sizeof *values, MPI_DOUBLE, MPI_MAX);
}

void comm_min(const Comm *comm, uint64_t *values, size_t count) {
  reduce(comm, values, count, sizeof *values, MPI_UINT64_T, MPI_MIN);
}

void comm_max_begin(const Comm *comm, double *values, size_t count, Reduction *reduction) {
  assert(!reduction->is_running);
  double began = comm_clock();
  reduction->is_running = comm->size > 1;
  if (reduction->is_running)
    MPI_Iallreduce(MPI_IN_PLACE, values, comm_count(count), MPI_DOUBLE, MPI_MAX, comm->mpi,
                   &reduction->request);
  // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): comm_max_end() waits for the request
  comm_counts_note_collective(count * sizeof *values, began);
}

void comm_max_progress(Reduction *reduction) {
  int done = 0;
  if (reduction->is_running) MPI_Test(&reduction->request, &done, MPI_STATUS_IGNORE);
  if (done) reduction->is_running = false;
}

void comm_max_end(Reduction *reduction) {
  if (!reduction->is_running) return;
  double began = comm_clock();
  // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): comm_max_begin() made the request
  MPI_Wait(&reduction->request, MPI_STATUS_IGNORE);
  reduction->is_running = false;
  comm_counts_note_waiting(began);
}

uint64_t comm_total(const Comm *comm, uint64_t value) {
  comm_sum(comm, &value, 1);
  return value;
}

uint64_t comm_xor(const Comm *comm, uint64_t value) {
  reduce(comm, &value, 1, sizeof value, MPI_UINT64_T, MPI_BXOR);
  return value;
}

double comm_largest(const Comm *comm, double value) {
  comm_max(comm, &value, 1);
  return value;
}

Spread comm_spread(const Comm *comm, double value) {
  double sum = value;
  reduce(comm, &sum, 1, sizeof sum, MPI_DOUBLE, MPI_SUM);
  return (Spread){sum / comm->size, comm_largest(comm, value)};
}

bool comm_any(const Comm *comm, bool value) {
  return comm_total(comm, value) > 0;
}

uint64_t comm_offset(const Comm *comm, uint64_t value) {
  uint64_t through_here = 0;
  double began = comm_clock();
  MPI_Scan(&value, &through_here, 1, MPI_UINT64_T, MPI_SUM, comm->mpi);
  comm_counts_note_collective(sizeof value, began);
  return through_here - value;
}

Share comm_share(const Comm *comm, uint64_t total) {
  uint64_t rank = (uint64_t)comm->rank, each = total / (uint64_t)comm->size,
           rest = total % (uint64_t)comm->size;
  return (Share){rank * each + (rank < rest ? rank : rest), each + (rank < rest)};
}

bool comm_agree_on_first(const Comm *comm, Error *error, long line) {
  double first = -comm_largest(comm, error->status == STATUS_OK ? -INFINITY : -(double)line);
  if ((double)line != first) error->status = STATUS_OK;
  return comm_agree(comm, error);
}
