// The commands that the Python package carries out.
#include "cli/command.h"
#include "jobs/process.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { SECONDS_TO_ANSWER = 60 };

#define NEEDED "h5py", "numpy", "pandas", "scipy", "matplotlib", "jinja2"

// A cluster's default Python is often not the one that the system's packages were installed for.
static const char *choose_python(Error *error) {
  static const char probe[] =
      "import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))";
  const char *chosen = getenv("HOLON_PYTHON");
  if (chosen && chosen[0]) return chosen;
  static const char *const pythons[] = {"python3", "/usr/bin/python3"};
  for (size_t i = 0; i < LENGTH(pythons); i++) {
    Reply reply = process_ask(WORDS(pythons[i], "-c", probe, NEEDED), NULL, NULL, SECONDS_TO_ANSWER);
    int status = reply.status;
    reply_free(&reply);
    if (status == 0) return pythons[i];
  }
  error_set(
      error, STATUS_FAILED,
      "this command needs a Python with h5py, NumPy, pandas, SciPy, Matplotlib and Jinja2; install them, or "
      "name such a Python in HOLON_PYTHON");
  return NULL;
}

// Unlike `-m holon`, this takes nothing from the working folder, which may hold anybody's files.
static void hand_over(char **arguments, Error *error) {
  static const char start[] = "import runpy, sys; sys.path = [sys.argv.pop(1), *filter(None, sys.path)]; "
                              "runpy.run_module('holon', run_name='__main__')";
  const char *python = choose_python(error);
  if (!python) return;
  char *folder = process_data_folder("python", "holon/__main__.py");
  Texts command = {0};
  for (const char *const *word = WORDS(python, "-B", "-c", start, folder); *word; word++)
    LIST_PUSH(command, *word);
  do LIST_PUSH(command, *arguments);
  while (*arguments++);
  execvp(python, (char *const *)command.items);
  error_set(error, STATUS_FAILED, "cannot start %s: %s; check HOLON_PYTHON", python, strerror(errno));
  free((void *)command.items);
  free(folder);
}

const Command COMMAND_REPORT = {.name = "report",
                                .purpose = "draw a run, comparison, sweep or scaling study as one HTML page",
                                .hand_over = hand_over};
const Command COMMAND_EXPORT = {
    .name = "export", .purpose = "write a run as CSV, H5MD, a LAMMPS dump or a film", .hand_over = hand_over};
