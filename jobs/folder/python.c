// Finds the Python package, and runs one of its modules.
#include "jobs/folder/python.h"

#include "jobs/folder/process.h"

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
  error_set(error, STATUS_FAILED,
            "found no Python with h5py, NumPy, pandas, SciPy, Matplotlib and Jinja2; install them, or name "
            "such a Python in HOLON_PYTHON");
  return NULL;
}

// Unlike `-m`, this takes nothing from the working folder, which may hold anybody's files. The package knows
// by the name in argv[0] that it runs as a command.
bool python_add_command(StringList *command, const char *module, Arena *arena, Error *error) {
  static const char start[] = "import runpy, sys; sys.path = [sys.argv.pop(1), *filter(None, sys.path)]; "
                              "sys.argv[0] = 'holon'; runpy.run_module(sys.argv.pop(1), run_name='__main__')";
  const char *python = choose_python(error);
  if (!python) return false;
  const char *folder = arena_adopt(arena, process_data_folder("python", "holon/__main__.py"));
  for (const char *const *word = WORDS(python, "-B", "-c", start, folder, module); *word; word++)
    LIST_PUSH(*command, *word);
  return true;
}
