#include "cli/continuation.h"

#include "jobs/folder.h"

Continuation continuation_of(const Options *options, const Model *model, const char *suffix, bool continues,
                             Arena *arena) {
  Continuation continuation = {
      options->out ? options->out : arena_adopt(arena, folder_default(model, suffix)), options->overrides};
  if (continues)
    continuation.overrides.earlier_copy = arena_adopt(arena, folder_model_copy(continuation.folder));
  continuation.overrides.inherits_all = options->resume;
  return continuation;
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
