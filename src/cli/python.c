// The commands that the Python package carries out.
#include "jobs/folder/python.h"
#include "cli/command.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static void hand_over(char **arguments, Error *error) {
  StringList command = {0};
  Arena arena = {0};
  if (!python_add_command(&command, "holon", &arena, error)) return;
  do LIST_PUSH(command, *arguments);
  while (*arguments++);
  const char *python = command.items[0];
  execvp(python, (char *const *)command.items);
  error_set(error, STATUS_FAILED, "cannot start %s: %s; check HOLON_PYTHON", python, strerror(errno));
  free((void *)command.items);
  arena_free(&arena);
}

const Command COMMAND_REPORT = {.name = "report",
                                .purpose = "draw a run, comparison, sweep or scaling study as one HTML page",
                                .hand_over = hand_over};
const Command COMMAND_EXPORT = {
    .name = "export", .purpose = "write a run as CSV, H5MD, a LAMMPS dump or a film", .hand_over = hand_over};
