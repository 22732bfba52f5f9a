// Where results keep their copies of a model's input files.
#include "model/inputs.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// From a sweep's runs/COMBINATION/seed-N/job to its top.
enum { FOLDERS_ABOVE = 4 };

// Like realpath(), but the file and the folders that held it may have gone.
char *input_kept_path(const char *folder, const char *name, const char *sha256) {
  return memory_printf("%s/" KEPT_INPUTS "/%.*s%s", folder, KEPT_INPUT_DIGITS, sha256, strrchr(name, '/'));
}

char *input_find_kept(const char *folder, const char *name, const char *sha256) {
  char *found = NULL;
  for (int above = 0; above <= FOLDERS_ABOVE && !found; above++) {
    char *home = memory_printf("%s%.*s", folder, 3 * above, "/../../../.."),
         *path = input_kept_path(home, name, sha256);
    found = realpath(path, NULL);
    free(path);
    free(home);
  }
  return found;
}
