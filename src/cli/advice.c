// Composes the commands that messages suggest to the user.
#include "cli/advice.h"

#include "io/quoting.h"
#include "jobs/folder/process.h"

#include <errno.h>

void advice_print_follow_up(const char *folder) {
  fputs("To follow it: ", stdout);
  quoting_print_words(stdout, WORDS(program_invocation_name, "status", folder));
  fputs("\nTo stop it:   ", stdout);
  quoting_print_words(stdout, WORDS(program_invocation_name, "cancel", folder));
  putchar('\n');
}
