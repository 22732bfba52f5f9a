// Reads the site file, which holds a cluster's settings.
#include "cli/site_file.h"

#include "base/spelling.h"
#include "cli/option_values.h"
#include "formats/yaml.h"
#include "io/number_text.h"

#include <string.h>
#include <unistd.h>

typedef struct {
  const char *name;
  OptionKind kind;
  bool is_list;
} SiteKey;

static const SiteKey SITE_KEYS[] = {{"scheduler", OPTION_SCHEDULER, false},
                                    {"nodes", OPTION_NODES, false},
                                    {"ranks", OPTION_RANKS, false},
                                    {"time", OPTION_TIME, false},
                                    {"memory", OPTION_MEMORY, false},
                                    {"io_hints", OPTION_IO_HINT, true},
                                    {"account", OPTION_ACCOUNT, false},
                                    {"queue", OPTION_QUEUE, false},
                                    {"modules", OPTION_MODULE, true},
                                    {"directives", OPTION_DIRECTIVE, true},
                                    {"launcher", OPTION_LAUNCHER, false},
                                    {"array_size", OPTION_ARRAY_SIZE, false},
                                    {"wall_time", OPTION_WALL_TIME, false},
                                    {"checkpoint_every", OPTION_CHECKPOINT_EVERY, false},
                                    {"snapshot_every", OPTION_SNAPSHOT_EVERY, false}};

// NULL if there is none. Only the usual one may be absent.
static const char *find_file(const Options *options, Arena *arena) {
  const char *named = getenv("HOLON_SITE"), *home = getenv("HOME");
  if (options->site) return options->site;
  if (named && named[0]) return named;
  const char *usual = home ? arena_adopt(arena, memory_printf("%s/.config/holon/site.yaml", home)) : NULL;
  return usual && access(usual, F_OK) == 0 ? usual : NULL;
}

// A value that the command line overrides is checked all the same.
static void take_value(Options *options, const Options *flags, const SiteKey *key, const Yaml *value,
                       Error *error) {
  Options unused = {0};
  char *label = memory_printf("%s:%ld: '%s'", value->origin.file, value->origin.line, key->name);
  if (value->kind != YAML_TEXT || !value->text[0])
    error_set(error, STATUS_BAD_INPUT, "%s needs %s", label,
              key->is_list ? "a list of texts; put quotation marks around one with a # or a colon"
                           : "one value");
  else
    option_take(flags->given[key->kind] && !key->is_list ? &unused : options, key->kind, label, value->text,
                error);
  options_free(&unused);
  free(label);
}

static void take_hints(Options *options, const Options *flags, const SiteKey *key, const Yaml *map,
                       Arena *arena, Error *error) {
  for (size_t i = 0; i < map->count; i++) {
    Yaml hint = map->items[i];
    hint.text = arena_adopt(arena, memory_printf("%s=%s", hint.key, hint.text));
    take_value(options, flags, key, &hint, error);
  }
}

static void take_entry(Options *options, const Options *flags, const Yaml *entry, Arena *arena,
                       Error *error) {
  Spelling spelling = {.word = entry->key};
  for (const SiteKey *key = SITE_KEYS; key < SITE_KEYS + LENGTH(SITE_KEYS); key++) {
    spelling_offer(&spelling, key->name);
    if (strcmp(entry->key, key->name) != 0) continue;
    if (key->kind == OPTION_IO_HINT && entry->kind == YAML_MAP)
      take_hints(options, flags, key, entry, arena, error);
    else if (key->is_list && entry->kind == YAML_LIST)
      for (size_t i = 0; i < entry->count; i++) take_value(options, flags, key, &entry->items[i], error);
    else if (!yaml_is_empty(entry))
      take_value(options, flags, key, entry, error);
    return;
  }
  error_at(error, entry->key_origin, "a site file has no key '%.80s'%s", entry->key,
           spelling_hint(&spelling));
}

static void read_file(Options *options, const Options *flags, const char *path, Arena *arena, Error *error) {
  const Yaml *root = yaml_read_file(path, arena, error);
  if (yaml_is_empty(root)) return;
  if (root->kind != YAML_MAP) error_at(error, root->origin, "a site file has lines such as 'queue: short'");
  for (size_t i = 0; i < root->count && error->status == STATUS_OK; i++)
    take_entry(options, flags, &root->items[i], arena, error);
}

// The command line's come last, so that its directives win.
static void extend(StringList *words, const StringList *more, Arena *arena) {
  for (size_t i = 0; i < more->count; i++) LIST_PUSH(*words, more->items[i]);
  arena_adopt(arena, (void *)words->items);
}

// A job is not to fail for the file's other keys, nor for a file that its node cannot see.
static char *read_hints(const Options *options, Arena *arena, Error *error) {
  const char *path = find_file(options, arena);
  const Yaml *entry =
      path && access(path, F_OK) == 0 ? yaml_get(yaml_read_file(path, arena, error), "io_hints") : NULL;
  Options found = {0};
  if (entry) take_entry(&found, options, entry, arena, error);
  TextStream lines;
  text_open(&lines);
  for (size_t i = 0; i < found.resources.io_hints.count; i++)
    fprintf(lines.stream, "%s\n", found.resources.io_hints.items[i]);
  options_free(&found);
  return text_close(&lines);
}

StringList site_io_hints(const Options *options, const Comm *comm, Arena *arena, Error *error) {
  if (options->given[OPTION_IO_HINT]) return options->resources.io_hints;
  char *lines = comm->rank == 0 ? read_hints(options, arena, error) : NULL, *rest = NULL;
  comm_broadcast_text(comm, &lines);
  StringList hints = {0};
  for (char *line = strtok_r(arena_adopt(arena, lines), "\n", &rest); line;
       line = strtok_r(NULL, "\n", &rest))
    LIST_PUSH(hints, line);
  arena_adopt(arena, (void *)hints.items);
  comm_agree(comm, error);
  return hints;
}

// With two requests, which one counts would depend on the scheduler.
static void choose_memory(Options *options, Error *error) {
  Resources *resources = &options->resources;
  const char *directive = resources_directive_with(resources, resources->scheduler->memory_words),
             *for_whole_job = resources_directive_with(resources, WORDS("-l mem=", "-lmem=", ",mem="));
  resources->estimates_memory = !directive && !options->given[OPTION_MEMORY];
  if (directive && resources->megabytes > 0)
    error_set(error, STATUS_BAD_INPUT,
              "the directive '%.300s' settles the memory, and so does --memory; remove one of them",
              directive);
  if (for_whole_job && resources->scheduler == &SCHEDULER_PBS)
    error_set(error, STATUS_BAD_INPUT,
              "PBS does not take '%.300s' beside 'select'; give --memory for each rank in its place",
              for_whole_job);
}

void site_estimate_memory(Resources *resources, const Footprint *footprint) {
  if (resources->estimates_memory)
    resources->megabytes = footprint_megabytes_to_ask(footprint, resources->ranks);
}

bool site_complete(Options *completed, const Options *options, Arena *arena, Error *error) {
  *completed = *options;
  Resources *resources = &completed->resources;
  resources->modules = resources->directives = resources->io_hints = (StringList){0};
  const char *path = find_file(options, arena);
  if (path) read_file(completed, options, path, arena, error);
  completed->overrides.snapshot_every_yields = !options->given[OPTION_SNAPSHOT_EVERY];
  completed->overrides.checkpoint_every_yields = !options->given[OPTION_CHECKPOINT_EVERY];
  extend(&resources->modules, &options->resources.modules, arena);
  extend(&resources->directives, &options->resources.directives, arena);
  extend(&resources->io_hints, &options->resources.io_hints, arena);
  if (!resources->ranks) resources->ranks = resources->nodes ? resources->nodes : 1;
  if (resources->ranks < resources->nodes)
    error_set(error, STATUS_BAD_INPUT, "%s cannot fill %s; give more --ranks or fewer --nodes",
              number_of(resources->ranks, "rank").text, number_of(resources->nodes, "node").text);
  if (!resources->scheduler) resources->scheduler = scheduler_on_path();
  if (!resources->scheduler)
    return error_set(
        error, STATUS_BAD_INPUT,
        "none of sbatch, qsub and bsub is on PATH; work on the cluster's login node, or see a script "
        "with --scheduler NAME --dry-run");
  choose_memory(completed, error);
  if (!options->dry_run && !process_is_on_path(resources->scheduler->submit))
    error_set(error, STATUS_BAD_INPUT,
              "%s is not on PATH; work on the cluster's login node, or choose another --scheduler",
              resources->scheduler->submit);
  return error->status == STATUS_OK;
}

void site_print_resources(FILE *stream, const Resources *resources) {
  fputs(number_of(resources->ranks, "rank").text, stream);
  if (resources->nodes) fprintf(stream, " on %s", number_of(resources->nodes, "node").text);
  fprintf(stream, ", in %s jobs of %s", resources->scheduler->title,
          resources->seconds > 0 ? number_duration(resources->seconds).text : "the queue's usual length");
  if (resources->megabytes > 0)
    fprintf(stream, " with %s MB a rank", number_grouped((uint64_t)resources->megabytes).text);
}
