// Prints the viewer's address, or leaves it in a private file.
#include "view/address.h"

#include "jobs/folder/folder.h"
#include "jobs/folder/terminal.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// NULL, with errno, on failure. Some file systems ignore the mode that a file is made with.
static char *write_privately(const char *folder, const char *address) {
  char *path = folder_file(folder, FOLDER_VIEWER_LEAD "XXXXXX" FOLDER_VIEWER_SUFFIX);
  int descriptor = mkstemps(path, sizeof FOLDER_VIEWER_SUFFIX - 1);
  if (descriptor >= 0) {
    struct stat file;
    errno = EPERM;
    bool is_written = fstat(descriptor, &file) == 0 && !(file.st_mode & (S_IRWXG | S_IRWXO)) &&
                      dprintf(descriptor, "%s\n", address) > 0;
    if (close(descriptor) == 0 && is_written) return path;
    unlink(path);
  }
  free(path);
  return NULL;
}

bool address_announce(const Server *server, const char *folder, char **file, Error *error) {
  unsigned port = server_port(server);
  char *address = memory_printf("http://127.0.0.1:%u/%s/", port, server_token(server)), machine[256] = "";
  const char *temporary = getenv("TMPDIR");
  *file = NULL;
  if (stdout_is_terminal())
    printf("The viewer is at %s\n", address);
  else if ((*file = write_privately(folder, address)) ||
           (*file = write_privately(temporary && temporary[0] ? temporary : P_tmpdir, address)))
    printf("The viewer's address is in %s\n", *file);
  else
    error_at(error, (Origin){folder, 0},
             "cannot make a private file for the viewer's address: %s; set TMPDIR to a folder of your own",
             strerror(errno));
  free(address);
  if (error->status != STATUS_OK) return false;
  gethostname(machine, sizeof machine - 1);
  printf("From another machine, first run: ssh -N -L %u:127.0.0.1:%u %s\n", port, port, machine);
  fflush(stdout);
  return true;
}

void address_withdraw(char *file) {
  if (file) unlink(file);
  free(file);
}
