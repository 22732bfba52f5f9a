// Starts child processes, captures their output, and waits for them.
#include "jobs/folder/process.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { PAUSE_MICROSECONDS = 10000 };

// posix_spawn() cannot change folder before glibc 2.29. Bash, unlike dash, passes on exported functions such
// as `module`.
static const char *const ENTER_FOLDER[] = {"/bin/bash", "-c", "cd \"$1\" && shift && exec \"$@\"", "holon"};

typedef struct {
  const char *folder, *input;  // or NULL
  const char *const *withheld; // the starts of variables that it is not to have, or NULL
  int output, errors;
  bool is_shielded;
} ProcessOptions;

static StringList environment_without(const char *const *withheld) {
  StringList kept = {0};
  for (char **variable = environ; *variable; variable++) {
    const char *const *lead = withheld;
    while (lead && *lead && strncmp(*variable, *lead, strlen(*lead)) != 0) lead++;
    if (!lead || !*lead) LIST_PUSH(kept, *variable);
  }
  LIST_PUSH(kept, NULL);
  return kept;
}

static pid_t spawn(const char *const *command, ProcessOptions start) {
  const char *folder = start.folder;
  StringList words = {0};
  for (size_t i = 0; folder && i < LENGTH(ENTER_FOLDER); i++) LIST_PUSH(words, ENTER_FOLDER[i]);
  if (folder) LIST_PUSH(words, folder);
  do LIST_PUSH(words, *command);
  while (*command++);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, start.output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, start.errors, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, start.input ? start.input : "/dev/null", O_RDONLY,
                                   0);
  pid_t process;
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (start.is_shielded) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  StringList environment = environment_without(start.withheld);
  int failure = posix_spawnp(&process, words.items[0], &actions, &attributes, (char *const *)words.items,
                             (char *const *)environment.items);
  free((void *)environment.items);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  free((void *)words.items);
  errno = failure;
  return failure ? -1 : process;
}

pid_t process_start(const char *const *command, const char *folder, int log, bool shielded) {
  return spawn(command,
               (ProcessOptions){.folder = folder, .output = log, .errors = log, .is_shielded = shielded});
}

bool process_has_ended(pid_t process, int *status) {
  int how = 0;
  pid_t ended = waitpid(process, &how, WNOHANG);
  *status = ended < 0          ? EXIT_FAILURE
            : WIFSIGNALED(how) ? PROCESS_SIGNALLED + WTERMSIG(how)
                               : WEXITSTATUS(how);
  return ended != 0;
}

void process_pause(void) {
  usleep(PAUSE_MICROSECONDS);
}

double process_clock(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int wait_at_most(pid_t process, double seconds) {
  int status;
  for (double deadline = process_clock() + seconds; process_clock() < deadline; process_pause())
    if (process_has_ended(process, &status)) return status;
  kill(process, SIGKILL);
  waitpid(process, NULL, 0);
  return PROCESS_TIMED_OUT;
}

// Closes the file, which may be NULL.
static char *take_text(FILE *file) {
  TextStream text;
  FILE *stream = text_open(&text);
  if (file) {
    rewind(file);
    for (int letter; (letter = fgetc(file)) != EOF;) fputc(letter, stream);
    fclose(file);
  }
  return text_close(&text);
}

static char *on_one_line(char *text) {
  size_t length = strlen(text);
  while (length > 0 && isspace((unsigned char)text[length - 1])) text[--length] = '\0';
  for (char *at = text; (at = strchr(at, '\n'));) *at = ' ';
  return text;
}

// Files and not pipes, because qsub leaves a daemon behind that would hold a pipe open.
Reply process_ask_without(const char *const *variables, const char *const *command, const char *folder,
                          const char *input, double seconds) {
  FILE *output = tmpfile(), *errors = tmpfile();
  pid_t process =
      output && errors
          ? spawn(command, (ProcessOptions){folder, input, variables, fileno(output), fileno(errors), false})
          : -1;
  int cause = errno;
  Reply reply = {.status = process < 0 ? PROCESS_NOT_FOUND : wait_at_most(process, seconds)};
  reply.output = take_text(output);
  reply.complaint = on_one_line(take_text(errors));
  if (reply.status == 0 || reply.complaint[0]) return reply;
  free(reply.complaint);
  reply.complaint = process < 0                         ? memory_printf("%s: %s", command[0], strerror(cause))
                    : reply.status == PROCESS_TIMED_OUT ? memory_printf("no answer in %g s", seconds)
                                                        : memory_printf("exit status %d", reply.status);
  return reply;
}

Reply process_ask(const char *const *command, const char *folder, const char *input, double seconds) {
  return process_ask_without(NULL, command, folder, input, seconds);
}

void reply_free(Reply *reply) {
  free(reply->output);
  free(reply->complaint);
}

bool process_is_on_path(const char *program) {
  Reply reply = process_ask(WORDS("/bin/sh", "-c", "command -v \"$0\"", program), NULL, NULL, 60);
  reply_free(&reply);
  return reply.status == 0;
}

char *process_own_path(Error *error) {
  char *path = realpath("/proc/self/exe", NULL);
  if (!path) error_set(error, STATUS_FAILED, "cannot find this program's own file: %s", strerror(errno));
  return path;
}

// Beside a program that is not installed yet, under the prefix that it was put in, or where it was meant to
// be.
char *process_data_folder(const char *name, const char *marker) {
  char *program = process_own_path(&(Error){0}), *folder = NULL;
  const char *above = program ? dirname(program) : "";
  for (const char *const *place = WORDS("", "../share/holon/io/"); *place && !folder; place++) {
    char *path = memory_printf("%s/%s%s/%s", above, *place, name, marker);
    if (access(path, R_OK) == 0) folder = memory_printf("%s/%s%s", above, *place, name);
    free(path);
  }
  free(program);
  return folder ? folder : memory_printf("%s/io/%s", HOLON_DATA_FOLDER, name);
}
