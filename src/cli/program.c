// Starts MPI, runs the command that was named, and reports its failure once.
#include "base/spelling.h"
#include "cli/command.h"
#include "cli/launcher.h"
#include "engine/holon.h"
#include "io/hdf5_file.h"
#include "jobs/run/stopping.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static const Command *const COMMANDS[] = {
    &COMMAND_RUN,    &COMMAND_CHECK,  &COMMAND_COMPARE,   &COMMAND_SUBMIT, &COMMAND_SWEEP,
    &COMMAND_SCALE,  &COMMAND_STATUS, &COMMAND_CANCEL,    &COMMAND_VIEW,   &COMMAND_REPORT,
    &COMMAND_EXPORT, &COMMAND_INFER,  &COMMAND_ROUNDTRIP, &COMMAND_JOB};

static void print_usage(void) {
  puts("usage: [mpirun -n N] holon COMMAND MODEL [OPTION]...\n\n"
       "Simulates agent-based models, with the same result on any number of ranks.\n");
  for (size_t i = 0; i < LENGTH(COMMANDS); i++)
    if (COMMANDS[i]->purpose) printf("  %-11s%s\n", COMMANDS[i]->name, COMMANDS[i]->purpose);
  puts("\n'holon COMMAND --help' lists a command's options; 'holon --version' gives the version.");
}

static void print_help(const Command *command) {
  static const char *const operands[] = {[OPERAND_MODEL] = "MODEL [OPTION]...",
                                         [OPERAND_TABLE] = "DATA.csv --columns A,B [OPTION]...",
                                         [OPERAND_FOLDER] = "DIR [OPTION]...",
                                         [OPERAND_FOLDER_AND_COMMAND] = "DIR [-- COMMAND...]"};
  printf("usage: holon %s %s\n\n%s\n\n", command->name, operands[command->operand], command->description);
  options_print_help(command->options);
}

static const Command *find_command(const char *name, Error *error) {
  Spelling spelling = {.word = name};
  for (size_t i = 0; i < LENGTH(COMMANDS); i++) {
    if (strcmp(name, COMMANDS[i]->name) == 0) return COMMANDS[i];
    if (COMMANDS[i]->purpose) spelling_offer(&spelling, COMMANDS[i]->name);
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
  if (options_parse(&options, command->options, command->operand, count, arguments, error)) {
    if (options.help) {
      if (comm->rank == 0) print_help(command);
    } else if (!command->checks_ranks || launcher_check_ranks(options.resources.ranks, comm, error)) {
      command->perform(&options, comm, error);
    }
  }
  options_free(&options);
}

static void give_help(const char *topic, const Comm *comm, Error *error) {
  const Command *command = topic ? find_command(topic, error) : NULL;
  if (comm->rank == 0 && command) print_help(command);
  if (comm->rank == 0 && !topic) print_usage();
}

static bool asks_for_help(const char *word) {
  return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

static void dispatch(int count, char **arguments, Comm *comm, Error *error) {
  const char *first = arguments[0];
  if (count < 1)
    error_set(error, STATUS_BAD_INPUT, "a command is needed, as in 'holon run MODEL'; see 'holon --help'");
  else if (asks_for_help(first))
    give_help(count > 1 && arguments[1][0] != '-' ? arguments[1] : NULL, comm, error);
  else if (strcmp(first, "--version") != 0)
    perform_command(count, arguments, comm, error);
  else if (comm->rank == 0)
    puts("holon " PACKAGE_VERSION);
}

static void flush_output(Error *error) {
  if (fflush(stdout) != 0)
    error_set(error, STATUS_FAILED, "cannot write to standard output: %s", strerror(errno));
}

static int main_alone(const Command *command, int count, char **arguments) {
  Options options;
  Error error = {0};
  if (options_parse(&options, command->options, command->operand, count, arguments, &error)) {
    if (options.help)
      print_help(command);
    else if (command->operand == OPERAND_MODEL && launcher_process_count() > 1)
      error_set(&error, STATUS_BAD_INPUT, "%s starts the ranks itself; leave out mpirun, and give --ranks N",
                command->name);
    else if (command->operand == OPERAND_TABLE && launcher_process_count() > 1)
      error_set(&error, STATUS_BAD_INPUT, "%s runs on one rank; leave out mpirun", command->name);
    else
      command->perform_alone(&options, &error);
  }
  options_free(&options);
  flush_output(&error);
  if (error.status != STATUS_OK) fprintf(stderr, "holon: %s\n", error.message);
  return (int)error.status;
}

static int main_elsewhere(const Command *command, char **arguments) {
  Error error = {0};
  command->hand_over(arguments, &error);
  fprintf(stderr, "holon: %s\n", error.message);
  return (int)error.status;
}

int holon_main(int argc, char **argv) {
  // A limit on the size of files is then reported like a full disk.
  signal(SIGXFSZ, SIG_IGN);
  const Command *command = argc > 1 ? find_command(argv[1], &(Error){0}) : NULL;
  if (command && command->hand_over) return main_elsewhere(command, argv + 1);
  const Command *topic = argc > 2 && asks_for_help(argv[1]) ? find_command(argv[2], &(Error){0}) : NULL;
  if (topic && topic->hand_over) return main_elsewhere(topic, (char *[]){argv[2], "--help", NULL});
  if (command && command->perform_alone) return main_alone(command, argc - 1, argv + 1);
  if (command && command->stops_gently) stopping_listen();
  memory_return_large_blocks();
  hdf5_start();
  Comm comm = comm_start();
  Error error = {0};
  dispatch(argc - 1, argv + 1, &comm, &error);
  flush_output(&error);
  // Before MPI ends: mpirun kills the other ranks as soon as one exits with a failure.
  if (!comm_agree(&comm, &error) && comm.rank == 0) fprintf(stderr, "holon: %s\n", error.message);
  comm_finish();
  return (int)error.status;
}
