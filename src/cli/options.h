// What follows a command's name. Each option is read here, the same way for every command that takes it.
#pragma once

#include "model/model.h"

typedef enum {
  OPTION_NONE,
  OPTION_OUT,
  OPTION_STEPS,
  OPTION_SEED,
  OPTION_SEEDS,
  OPTION_SET,
  OPTION_ABSTRACTION,
  OPTION_SNAPSHOT_EVERY,
  OPTION_CHECKPOINT_EVERY,
  OPTION_WALL_TIME,
  OPTION_RESUME,
  OPTION_UNVALIDATED,
  OPTION_OVERWRITE,
  OPTION_QUIET,
  OPTION_HELP,
  OPTION_KINDS
} OptionKind;

// Any program that reads JSON or YAML numbers as doubles keeps a seed up to this one exact.
#define LARGEST_SEED ((UINT64_C(1) << 53) - 1)

typedef struct {
  OptionKind kind;
  const char *help; // NULL for one that --help leaves out
} OptionUse;

// The strings are the arguments' own.
typedef struct {
  const char *model, *out;
  Overrides overrides;
  LIST(const char *) assignments;
  uint32_t seeds;   // 0 if not given
  double wall_time; // in seconds; 0 if not given
  bool unvalidated, resume, overwrite, quiet, help;
} Options;

// `arguments[0]` is the command's name, and `uses` ends with an empty entry. Every command takes --help, and
// otherwise needs a model. Release the options even after a failure.
bool options_parse(Options *options, const OptionUse *uses, int count, char **arguments, Error *error);
void options_free(Options *options);
void options_print_help(const OptionUse *uses);
