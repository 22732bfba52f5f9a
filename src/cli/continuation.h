// A command that continues a folder's run keeps the options that the run was started with.
#pragma once

#include "cli/options.h"
#include "loader/load.h"

typedef struct {
  const char *folder; // --out, or else the default
  Overrides overrides;
  // Of the folder's copy of the model, before that was read. NULL if the command does not continue a run.
  const char *copy_version;
} Continuation;

// `model` is as model_read() left it, and `suffix` ends the default folder's name. Steps and the schedule of
// output are kept if the command `continues`. What changes results is kept only on --resume, since without
// that the user may mean a new run. The strings live in the arena.
Continuation continuation_of(const Options *options, const Model *model, const char *suffix, bool continues,
                             Arena *arena);
// Call with the folder's lock, which can be taken only once the model is compiled. Fails if another command
// has since replaced the run from which it kept options.
bool continuation_confirm(const Continuation *continuation, Error *error);
// A line with what the compiled model has kept, if anything.
void continuation_print(FILE *stream, const Model *model);
