#include "cli/options.h"

#include "base/spelling.h"
#include "io/number_text.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

// getopt_long returns an option's kind plus FIRST_CODE, which is clear of every letter.
enum { FIRST_CODE = 256, NOT_AN_OPTION = 1, MOST_SEEDS = 1000000 };

static const struct {
  const char *flag, *value;
} SYNTAX[OPTION_KINDS] = {
    [OPTION_OUT] = {"--out", "DIR"},
    [OPTION_STEPS] = {"--steps", "N"},
    [OPTION_SEED] = {"--seed", "N"},
    [OPTION_SEEDS] = {"--seeds", "N"},
    [OPTION_SET] = {"--set", "NAME=VALUE"},
    [OPTION_ABSTRACTION] = {"--abstraction", "on|off"},
    [OPTION_SNAPSHOT_EVERY] = {"--snapshot-every", "N"},
    [OPTION_CHECKPOINT_EVERY] = {"--checkpoint-every", "N"},
    [OPTION_WALL_TIME] = {"--wall-time", "TIME"},
    [OPTION_RESUME] = {"--resume", NULL},
    [OPTION_UNVALIDATED] = {"--unvalidated", NULL},
    [OPTION_OVERWRITE] = {"--overwrite", NULL},
    [OPTION_QUIET] = {"--quiet", NULL},
    [OPTION_HELP] = {"--help", NULL},
};

static uint64_t read_whole(OptionKind kind, const char *text, uint64_t least, uint64_t most, Error *error) {
  char *end;
  double value = strtod(text, &end);
  bool is_decimal = end != text && !*end && !text[strspn(text, "0123456789.eE+-")];
  if (is_decimal && value >= (double)least && value <= (double)most && value == floor(value))
    return (uint64_t)value;
  error_set(error, STATUS_BAD_INPUT, "%s needs a whole number from %s to %s, not '%s'", SYNTAX[kind].flag,
            number_exact((double)least).text, number_exact((double)most).text, text);
  return least;
}

static uint32_t read_steps(OptionKind kind, const char *text, Error *error) {
  return (uint32_t)read_whole(kind, text, 0, MAX_STEPS, error);
}

static bool read_switch(OptionKind kind, const char *text, Error *error) {
  if (strcmp(text, "on") != 0 && strcmp(text, "off") != 0)
    error_set(error, STATUS_BAD_INPUT, "%s needs on or off, not '%s'", SYNTAX[kind].flag, text);
  return strcmp(text, "on") == 0;
}

static void add_assignment(Options *options, const char *text, Error *error) {
  if (text[0] == '=' || !strchr(text, '='))
    error_set(error, STATUS_BAD_INPUT, "--set needs NAME=VALUE, not '%s'", text);
  LIST_PUSH(options->assignments, text);
  options->overrides.assignments = options->assignments.items;
  options->overrides.assignment_count = options->assignments.count;
}

// H:MM:SS as schedulers write it, with days as D-H:MM:SS; or seconds. MM:SS would be HH:MM to LSF, so it is
// refused.
static double read_duration(OptionKind kind, const char *text, Error *error) {
  char *end;
  double seconds = strtod(text, &end);
  size_t colons = 0;
  for (const char *at = text; *at; at++) colons += *at == ':';
  bool good = end != text && !text[strspn(text, colons ? "0123456789:-" : "0123456789.")] &&
              (colons == 0 || colons == 2);
  if (good && colons && *end == '-' && isdigit((unsigned char)end[1]))
    seconds = 24 * seconds + strtod(end + 1, &end);
  while (good && *end == ':' && isdigit((unsigned char)end[1])) {
    double part = strtod(end + 1, &end);
    seconds = 60 * seconds + part;
    good = part < 60;
  }
  if (!good || *end || !(seconds > 0 && seconds < 1e9))
    error_set(error, STATUS_BAD_INPUT, "%s needs seconds, H:MM:SS or D-H:MM:SS, not '%s'", SYNTAX[kind].flag,
              text);
  return seconds;
}

static void take_option(Options *options, OptionKind kind, const char *text, Error *error) {
  Overrides *overrides = &options->overrides;
  switch (kind) {
  case OPTION_OUT: options->out = text; break;
  case OPTION_STEPS:
    overrides->has_steps = true;
    overrides->steps = read_steps(kind, text, error);
    break;
  case OPTION_SEED:
    overrides->has_seed = true;
    overrides->seed = read_whole(kind, text, 0, LARGEST_SEED, error);
    break;
  case OPTION_SEEDS: options->seeds = (uint32_t)read_whole(kind, text, 1, MOST_SEEDS, error); break;
  case OPTION_SET: add_assignment(options, text, error); break;
  case OPTION_ABSTRACTION:
    overrides->has_abstraction = true;
    overrides->abstraction = read_switch(kind, text, error);
    break;
  case OPTION_SNAPSHOT_EVERY:
    overrides->has_snapshot_every = true;
    overrides->snapshot_every = read_steps(kind, text, error);
    break;
  case OPTION_CHECKPOINT_EVERY:
    overrides->has_checkpoint_every = true;
    overrides->checkpoint_every = read_steps(kind, text, error);
    break;
  case OPTION_WALL_TIME: options->wall_time = read_duration(kind, text, error); break;
  case OPTION_RESUME: options->resume = true; break;
  case OPTION_UNVALIDATED: options->unvalidated = true; break;
  case OPTION_OVERWRITE: options->overwrite = true; break;
  case OPTION_QUIET: options->quiet = true; break;
  default: options->help = true;
  }
}

static void take_model(Options *options, const char *path, Error *error) {
  if (options->model)
    error_set(error, STATUS_BAD_INPUT, "one model at a time: '%s' follows '%s'%s", path, options->model,
              strchr(path, '=') ? "; put --set before each NAME=VALUE" : "");
  options->model = path;
}

static void refuse_missing_value(OptionKind kind, Error *error) {
  error_set(error, STATUS_BAD_INPUT, "%s needs a value: %s %s", SYNTAX[kind].flag, SYNTAX[kind].flag,
            SYNTAX[kind].value);
}

static void refuse_unknown(const OptionUse *uses, const char *command, const char *argument, Error *error) {
  char *flag = memory_printf("%.*s", (int)strcspn(argument, "="), argument);
  Spelling spelling = {.word = flag};
  for (const OptionUse *use = uses; use->kind; use++)
    if (use->help) spelling_offer(&spelling, SYNTAX[use->kind].flag);
  spelling_offer(&spelling, SYNTAX[OPTION_HELP].flag);
  error_set(error, STATUS_BAD_INPUT, "%s has no option '%s'%s", command, flag, spelling_hint(&spelling));
  free(flag);
}

static struct option long_option(OptionKind kind) {
  return (struct option){SYNTAX[kind].flag + 2, SYNTAX[kind].value ? required_argument : no_argument, NULL,
                         FIRST_CODE + (int)kind};
}

// getopt_long accepts any prefix, which would read --step, a time step to most people, as --steps.
static bool is_spelt_out(OptionKind kind, const char *argument) {
  return strcspn(argument, "=") == strlen(SYNTAX[kind].flag);
}

// `code` is what getopt_long made of `argument`.
static void take_argument(Options *options, const OptionUse *uses, const char *command, const char *argument,
                          int code, Error *error) {
  OptionKind kind = (OptionKind)(code >= FIRST_CODE     ? code - FIRST_CODE
                                 : optopt >= FIRST_CODE ? optopt - FIRST_CODE
                                                        : 0);
  if (code == NOT_AN_OPTION)
    take_model(options, optarg, error);
  else if (code == 'h')
    options->help = true;
  else if (!kind || !is_spelt_out(kind, argument))
    refuse_unknown(uses, command, argument, error);
  else if (code == '?')
    error_set(error, STATUS_BAD_INPUT, "%s takes no value", SYNTAX[kind].flag);
  // Without this, "--out --overwrite" would make a folder of that name.
  else if (code == ':' || (SYNTAX[kind].value && (!optarg[0] || strncmp(optarg, "--", 2) == 0)))
    refuse_missing_value(kind, error);
  else
    take_option(options, kind, optarg, error);
}

bool options_parse(Options *options, const OptionUse *uses, int count, char **arguments, Error *error) {
  *options = (Options){0};
  struct option table[OPTION_KINDS] = {long_option(OPTION_HELP)};
  for (size_t i = 0; uses[i].kind; i++) table[i + 1] = long_option(uses[i].kind);
  while (error->status == STATUS_OK && optind < count) {
    const char *argument = arguments[optind];
    // The dash keeps the arguments in order, and the colon keeps getopt from printing.
    int code = getopt_long(count, arguments, "-:h", table, NULL);
    if (code == -1) break;
    take_argument(options, uses, arguments[0], argument, code, error);
  }
  while (optind < count) take_model(options, arguments[optind++], error);
  if (!options->help && (!options->model || !options->model[0]))
    error_set(error, STATUS_BAD_INPUT, "%s needs a model file; see 'holon %s --help'", arguments[0],
              arguments[0]);
  return error->status == STATUS_OK;
}

void options_free(Options *options) {
  free(options->assignments.items);
}

static void print_option(OptionKind kind, const char *help) {
  char *syntax = memory_printf("%s %s", SYNTAX[kind].flag, SYNTAX[kind].value ? SYNTAX[kind].value : "");
  printf("  %-22s%s\n", syntax, help);
  free(syntax);
}

void options_print_help(const OptionUse *uses) {
  for (const OptionUse *use = uses; use->kind; use++)
    if (use->help) print_option(use->kind, use->help);
  print_option(OPTION_HELP, "show this text");
}
