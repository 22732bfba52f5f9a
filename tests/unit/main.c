// Runs every suite on one rank, and the distributed ones on more. CK_RUN_SUITE chooses one by its name.
#include "io/hdf5_file.h"
#include "suites.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_SKIPPED = 77 }; // as Automake's test harness reads it

static Comm world;

Comm *test_comm(void) {
  return &world;
}

// The linker's --wrap sends failed assertions to assertion_failed, and gives Check's own handler a new name.
_Noreturn void check_failed(const char *file, int line, const char *expression, const char *format,
                            ...) __asm__("__real__ck_assert_failed");
_Noreturn void assertion_failed(const char *file, int line, const char *expression, const char *format,
                                ...) __asm__("__wrap__ck_assert_failed");

// Check would go on to the next test and leave the other ranks waiting in this one, so the job ends here.
void assertion_failed(const char *file, int line, const char *expression, const char *format, ...) {
  char message[2048];
  if (format) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    expression = message;
  }
  if (world.size == 1) check_failed(file, line, expression, NULL);
  fprintf(stderr, "%s:%d: %s failed on rank %d of %d: %s\n", file, line, tcase_name(), world.rank, world.size,
          expression);
  comm_abort();
}

static SRunner *runner_create(void) {
  SRunner *runner = srunner_create(NULL);
#define ADD_SUITE(name) srunner_add_suite(runner, name##_suite());
  if (world.size == 1) {
    LOCAL_SUITES(ADD_SUITE)
  }
  DISTRIBUTED_SUITES(ADD_SUITE)
  // A forked child cannot use its parent's MPI.
  srunner_set_fork_status(runner, CK_NOFORK);
  return runner;
}

int main(void) {
  hdf5_start();
  world = comm_start();
  SRunner *runner = runner_create();
  srunner_run_all(runner, world.rank == 0 ? CK_ENV : CK_SILENT);
  bool ran = srunner_ntests_run(runner) > 0;
  bool failed = comm_any(&world, srunner_ntests_failed(runner) > 0);
  srunner_free(runner);
  comm_finish();

  if (ran) return failed ? EXIT_FAILURE : EXIT_SUCCESS;
  // Rank 0 speaks for all, since mpirun kills the rest when one exits with an error.
  if (world.size > 1) return world.rank == 0 ? EXIT_SKIPPED : EXIT_SUCCESS;
  fputs("no test ran; CK_RUN_SUITE takes a name as given to suite_create\n", stderr);
  return EXIT_FAILURE;
}
