// Recovers the options with which a folder's run was started.
#include "cli/continuation.h"

#include "jobs/folder/folder.h"

#include <string.h>
#include <sys/stat.h>

// A copy is replaced by renaming, never rewritten. Release the text with free().
static char *version_of(const char *copy) {
  struct stat file = {0};
  if (copy) stat(copy, &file);
  return memory_printf("%ju %jd.%ld", (uintmax_t)file.st_ino, (intmax_t)file.st_ctim.tv_sec,
                       file.st_ctim.tv_nsec);
}

Continuation continuation_of(const Options *options, const Model *model, const char *suffix, bool continues,
                             Arena *arena) {
  Continuation continuation = {.folder = options->out ? options->out
                                                      : arena_adopt(arena, folder_default(model, suffix)),
                               .overrides = options->overrides};
  if (continues) {
    continuation.overrides.earlier_copy = arena_adopt(arena, folder_model_copy(continuation.folder));
    continuation.copy_version = arena_adopt(arena, version_of(continuation.overrides.earlier_copy));
  }
  continuation.overrides.inherits_all = options->resume;
  return continuation;
}

bool continuation_confirm(const Continuation *continuation, Error *error) {
  if (!continuation->copy_version) return true;
  char *copy = folder_model_copy(continuation->folder), *version = version_of(copy);
  bool is_same = strcmp(version, continuation->copy_version) == 0;
  free(version);
  free(copy);
  return is_same || error_at(error, (Origin){continuation->folder, 0},
                             "another command wrote there while this one was starting; see what it left with "
                             "'holon status', and give this one again if you still want it");
}

void continuation_print(FILE *stream, const Model *model) {
  size_t count = 0;
  for (size_t i = 0; i < model->replacements.count; i++) {
    const Replacement *kept = &model->replacements.items[i];
    if (kept->inherited)
      fprintf(stream, "%s%s = %s", count++ ? ", " : "As it was started: ", kept->key, kept->inherited);
  }
  if (count > 0) fputc('\n', stream);
}
