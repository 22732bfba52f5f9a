// Child processes: a scheduler's commands, and the runs that a job or a sweep starts. A command is a list of
// words that ends with NULL, and no shell interprets them. Nothing here needs MPI.
#pragma once

#include "base/memory.h"

#include <sys/types.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

// Exit statuses, as a shell gives them. A signal's number is added to PROCESS_SIGNALLED.
enum {
  PROCESS_TIMED_OUT = 124,
  PROCESS_CANNOT_START = 126,
  PROCESS_NOT_FOUND = 127,
  PROCESS_SIGNALLED = 128
};

typedef struct {
  int status;
  char *output, *complaint; // standard output, and standard error on one line
} Reply;

// Runs the command to its end, or kills it after `seconds`. `folder`, which is absolute, and the file `input`
// may be NULL.
Reply process_ask(const char *const *command, const char *folder, const char *input, double seconds);
// The same without the environment's variables that begin with any of these, which end with NULL.
Reply process_ask_without(const char *const *variables, const char *const *command, const char *folder,
                          const char *input, double seconds);
void reply_free(Reply *reply);

// Starts the command in the absolute `folder`, with both its outputs going to `log`. -1, with errno, on
// failure. One that is `shielded` does not get the terminal's signals.
pid_t process_start(const char *const *command, const char *folder, int log, bool shielded);
// Does not wait.
bool process_has_ended(pid_t process, int *status);
// Sleeps for as long as suits a loop that waits for a process.
void process_pause(void);
// Seconds on a clock that never goes back.
double process_clock(void);

bool process_is_on_path(const char *program);
// The absolute path of the running program, which may be a user's own. Release it with free().
char *process_own_path(Error *error);
// The folder `name` of those that holon installs, which has the file `marker`. Release it with free().
char *process_data_folder(const char *name, const char *marker);
