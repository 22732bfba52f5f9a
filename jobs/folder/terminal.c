// Finds out whether output goes to a terminal.
#include "jobs/folder/terminal.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

static bool read_parent_link(const char *name, char target[PATH_MAX]) {
  char link[64];
  snprintf(link, sizeof link, "/proc/%ld/%s", (long)getppid(), name);
  ssize_t length = readlink(link, target, PATH_MAX - 1);
  if (length >= 0) target[length] = '\0';
  return length >= 0;
}

// mpirun hands every rank a pseudo-terminal wherever its own output goes, so it is mpirun's that counts.
// Under a daemon or a wrapper there is no telling.
static bool launcher_writes_to_terminal(void) {
  char program[PATH_MAX], output[PATH_MAX];
  if (!read_parent_link("exe", program) || !read_parent_link("fd/1", output)) return false;
  const char *name = basename(program);
  bool is_mpirun = starts_with(name, "orterun") || starts_with(name, "prte") || starts_with(name, "mpirun");
  return is_mpirun && strcmp(name, "prted") != 0 &&
         (starts_with(output, "/dev/pts/") || starts_with(output, "/dev/tty"));
}

bool stdout_is_terminal(void) {
  const char *kind = getenv("TERM");
  if (!isatty(STDOUT_FILENO) || !kind || strcmp(kind, "dumb") == 0) return false;
  return !getenv("OMPI_COMM_WORLD_SIZE") || launcher_writes_to_terminal();
}
