// Linked into sanitizer builds: hides what Open MPI never frees, so that every leak reported is ours.
#include <dlfcn.h>
#include <mpi.h>
#include <sanitizer/lsan_interface.h>

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
  __lsan_disable();
  int status = PMPI_Init_thread(argc, argv, required, provided);
  __lsan_enable();
  return status;
}

int MPI_Finalize(void) {
  __lsan_disable();
  int status = PMPI_Finalize();
  __lsan_enable();
  return status;
}

// Plug-ins stay loaded, or their memory would look lost and their frames would have no name to suppress.
int dlclose(void *handle) {
  (void)handle;
  return 0;
}

// For Open MPI's own threads, and the plug-ins that it loads later.
const char *__lsan_default_suppressions(void) {
  return "leak:libpmix.so\nleak:libopen-pal.so\nleak:/mca_\nleak:libmca_common\n";
}
