#include "base/spelling.h"
#include "cli/command.h"
#include "engine/holon.h"
#include "io/hdf5_file.h"
#include "jobs/stopping.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static const Command *const COMMANDS[] = {&COMMAND_RUN, &COMMAND_CHECK, &COMMAND_COMPARE};

static void print_usage(void) {
  puts("usage: [mpirun -n N] holon COMMAND MODEL [OPTION]...\n\n"
       "Simulates agent-based models, with the same result on any number of ranks.\n");
  for (size_t i = 0; i < LENGTH(COMMANDS); i++)
    printf("  %-10s%s\n", COMMANDS[i]->name, COMMANDS[i]->purpose);
  puts("\n'holon COMMAND --help' lists a command's options; 'holon --version' gives the version.");
}

static void print_help(const Command *command) {
  printf("usage: holon %s MODEL [OPTION]...\n\n%s\n\n", command->name, command->description);
  options_print_help(command->options);
}

static const Command *find_command(const char *name, Error *error) {
  Spelling spelling = {.word = name};
  for (size_t i = 0; i < LENGTH(COMMANDS); i++) {
    if (strcmp(name, COMMANDS[i]->name) == 0) return COMMANDS[i];
    spelling_offer(&spelling, COMMANDS[i]->name);
  }
  spelling_offer(&spelling, "--help");
  spelling_offer(&spelling, "--version");
  if (strstr(name, ".yaml") || strstr(name, ".yml"))
    error_set(error, STATUS_BAD_INPUT, "a command comes first; did you mean 'holon run %s'?", name);
  else
    error_set(error, STATUS_BAD_INPUT, "there is no command '%s'%s", name, spelling_hint(&spelling));
  return NULL;
}

static void perform_command(int count, char **arguments, Comm *comm, Error *error) {
  const Command *command = find_command(arguments[0], error);
  if (!command) return;
  Options options;
  if (options_parse(&options, command->options, count, arguments, error)) {
    if (!options.help)
      command->perform(&options, comm, error);
    else if (comm->rank == 0)
      print_help(command);
  }
  options_free(&options);
}

static void give_help(const char *topic, const Comm *comm, Error *error) {
  const Command *command = topic ? find_command(topic, error) : NULL;
  if (comm->rank == 0 && command) print_help(command);
  if (comm->rank == 0 && !topic) print_usage();
}

static void dispatch(int count, char **arguments, Comm *comm, Error *error) {
  const char *first = arguments[0];
  if (count < 1)
    error_set(error, STATUS_BAD_INPUT, "a command is needed, as in 'holon run MODEL'; see 'holon --help'");
  else if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 || strcmp(first, "help") == 0)
    give_help(count > 1 && arguments[1][0] != '-' ? arguments[1] : NULL, comm, error);
  else if (strcmp(first, "--version") != 0)
    perform_command(count, arguments, comm, error);
  else if (comm->rank == 0)
    puts("holon " PACKAGE_VERSION);
}

int holon_main(int argc, char **argv) {
  for (size_t i = 0; i < LENGTH(COMMANDS) && argc > 1; i++)
    if (COMMANDS[i]->stops_gently && strcmp(argv[1], COMMANDS[i]->name) == 0) stopping_listen();
  hdf5_start();
  Comm comm = comm_start();
  Error error = {0};
  // A limit on the size of files is then reported like a full disk.
  signal(SIGXFSZ, SIG_IGN);
  dispatch(argc - 1, argv + 1, &comm, &error);
  if (fflush(stdout) != 0)
    error_set(&error, STATUS_FAILED, "cannot write to standard output: %s", strerror(errno));
  // Before MPI ends: mpirun kills the other ranks as soon as one exits with a failure.
  if (!comm_agree(&comm, &error) && comm.rank == 0) fprintf(stderr, "holon: %s\n", error.message);
  comm_finish();
  return (int)error.status;
}
