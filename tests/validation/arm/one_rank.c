// What a lone rank needs of MPI. Its reductions are of single words, or else in place.
#include <mpi.h>
#include <stdint.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

double MPI_Wtime(void) {
  return 0;
}
int MPI_Initialized(int *flag) {
  return *flag = 0;
}
int MPI_Allreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  return MPI_SUCCESS;
}
int MPI_Bcast(void *bytes, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  return MPI_SUCCESS;
}
int MPI_Scan(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  *(uint64_t *)out = *(const uint64_t *)in;
  return MPI_SUCCESS;
}
