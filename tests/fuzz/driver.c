// Gives libFuzzer's inputs to the target that $HOLON_FUZZ names.
#include "base/memory.h"
#include "tests/fuzz/targets.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const FuzzTarget *target;
static char *folder, *input;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names.
char *__real_realpath(const char *path, char *resolved);

// Every path that a file names is resolved before it is opened. Only the folder's own files are found.
char *__wrap_realpath(const char *path, char *resolved) {
  char *found = __real_realpath(path, resolved);
  struct stat about;
  if (!found ||
      (strncmp(found, folder, strlen(folder)) == 0 && stat(found, &about) == 0 && S_ISREG(about.st_mode)))
    return found;
  if (!resolved) free(found);
  errno = ENOENT;
  return NULL;
}
// NOLINTEND(bugprone-reserved-identifier)

static _Noreturn void give_up(const char *cause, const char *subject) {
  fprintf(stderr, "fuzz: %s: %s\n", cause, subject);
  abort();
}

int LLVMFuzzerInitialize(int *count, char ***arguments) {
  (void)count, (void)arguments;
  const char *name = getenv("HOLON_FUZZ");
  target = target_named(name ? name : "");
  if (!target) give_up("there is no such target", "$HOLON_FUZZ");
  char *here = getcwd(NULL, 0);
  folder = memory_printf("%s/", here);
  input = memory_printf("%sinput", folder);
  free(here);
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  // Some file systems wait for the disk when a file is written over.
  unlink(input);
  FILE *file = fopen(input, "wb");
  if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0) give_up("cannot write", input);
  char *text = memcpy(NEW(char, size + 1), bytes, size);
  Error error = {0};
  target->read(input, text, &error);
  free(text);
  if (error.status != STATUS_OK && error.status != STATUS_BAD_INPUT)
    give_up("the input is not blamed", error.message);
  if (strstr(error.message, "(null)") && !memmem(bytes, size, "null", 4))
    give_up("the message lacks a part", error.message);
  return 0;
}
