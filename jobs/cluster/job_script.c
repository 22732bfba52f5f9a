// Writes the scripts that a scheduler runs.
#include "jobs/cluster/job_script.h"

#include "base/whole_file.h"
#include "io/number_text.h"
#include "io/quoting.h"
#include "jobs/cluster/allocation.h"
#include "jobs/folder/folder.h"

#include <ctype.h>
#include <string.h>

static const double SECONDS_TO_GATHER = 1800;

static const char *const purposes[] = {
    [SCRIPT_CHAIN] =
        "# 'holon job' queues this script again to follow this job, runs the command, and cancels that\n"
        "# successor if it is not needed. The run's output goes to " FOLDER_JOB_LOG ".\n",
    [SCRIPT_MEMBER] =
        "# 'holon job' runs the command in the folder of the member that this element of the array\n"
        "# stands for. The run's output goes to " FOLDER_JOB_LOG " there.\n",
    [SCRIPT_GATHER] =
        "# Gathers the tables, and queues another array for the members that are not finished.\n"};

// Only what every scheduler accepts in a name.
static char *job_name(const Model *model) {
  char *name = memory_printf("holon-%.40s", model->name);
  for (char *at = name; *at; at++)
    if (!isalnum((unsigned char)*at) && *at != '-') *at = '_';
  return name;
}

bool job_setting_make(JobSetting *setting, const Resources *resources, const Model *model, const char *folder,
                      double wall_time, Arena *arena, Error *error) {
  *setting = (JobSetting){resources, arena_adopt(arena, process_own_path(error)), folder,
                          arena_adopt(arena, job_name(model)), wall_time};
  if (!setting->program || !resources->scheduler) return error->status == STATUS_OK;
  if (!quoting_fits_on_a_line(folder))
    return error_set(
        error, STATUS_BAD_INPUT,
        "the path of the results has a line break or other control character, which a job script "
        "cannot hold; choose another folder with --out");
  if (!quoting_fits_on_a_line(setting->program))
    return error_set(
        error, STATUS_BAD_INPUT,
        "the path of this program has a line break or other control character, which a job script "
        "cannot hold; move it");
  return true;
}

char *job_fill_in_ranks(const char *text, uint32_t ranks) {
  TextStream filled;
  FILE *stream = text_open(&filled);
  for (const char *mark; (mark = strstr(text, RANKS_MARK)); text = mark + strlen(RANKS_MARK))
    fprintf(stream, "%.*s%u", (int)(mark - text), text, ranks);
  fputs(text, stream);
  return text_close(&filled);
}

static void add_launcher(StringList *command, const Resources *resources, Arena *arena) {
  const char *usual = resources->ranks > 1 ? "mpirun -n " RANKS_MARK : "";
  char *words = arena_adopt(
      arena, job_fill_in_ranks(resources->launcher ? resources->launcher : usual, resources->ranks));
  char *rest = NULL;
  for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
    LIST_PUSH(*command, word);
}

StringList job_run_command(const JobSetting *setting, Arena *arena) {
  StringList command = {0};
  add_launcher(&command, setting->resources, arena);
  const char *model = FOLDER_JOB_MODEL;
  for (const char *const *word = WORDS(setting->program, "run", model, "--out", ".", "--resume"); *word;
       word++)
    LIST_PUSH(command, *word);
  LIST_PUSH(command, "--ranks");
  LIST_PUSH(command, arena_adopt(arena, memory_printf("%u", setting->resources->ranks)));
  for (size_t i = 0; i < setting->resources->io_hints.count; i++) {
    LIST_PUSH(command, "--io-hint");
    LIST_PUSH(command, setting->resources->io_hints.items[i]);
  }
  if (setting->wall_time > 0) {
    double seconds = fmax(ceil(1000 * setting->wall_time), 1) / 1000;
    LIST_PUSH(command, "--wall-time");
    LIST_PUSH(command, arena_adopt(arena, memory_printf("%s", number_exact(seconds).text)));
  }
  LIST_PUSH(command, NULL);
  return command;
}

const char *job_script_name(ScriptKind kind) {
  return kind == SCRIPT_GATHER ? FOLDER_JOB_GATHER_SCRIPT : FOLDER_JOB_SCRIPT;
}

static void print_directives(FILE *script, const JobSetting *setting, ScriptKind kind) {
  Resources resources = *setting->resources;
  const char *prefix = resources.scheduler->directive_prefix;
  if (kind == SCRIPT_GATHER) {
    resources.nodes = resources.ranks = 1;
    resources.seconds = fmin(resources.seconds, SECONDS_TO_GATHER);
  }
  resources.scheduler->print_directives(script, &resources,
                                        &(JobLabel){setting->name, setting->folder, kind == SCRIPT_MEMBER});
  for (size_t i = 0; i < resources.directives.count; i++) {
    const char *directive = resources.directives.items[i];
    if (strncmp(directive, prefix, strlen(prefix)) == 0) directive += strlen(prefix);
    fprintf(script, "%s %s\n", prefix, directive + strspn(directive, " "));
  }
}

static void print_modules(FILE *script, const StringList *modules) {
  if (modules->count) fputs("type module >/dev/null 2>&1 || . /etc/profile\n", script);
  for (size_t i = 0; i < modules->count; i++) {
    quoting_print_words(script, WORDS("module", "load", modules->items[i]));
    fputs(" || exit\n", script);
  }
}

void job_script_print(FILE *script, const JobSetting *setting, ScriptKind kind) {
  const Resources *resources = setting->resources;
  fputs("#!/bin/bash\n", script);
  print_directives(script, setting, kind);
  fprintf(script, "\n# Written by holon %s. %s has the parameters, seed and input hashes.\n", PACKAGE_VERSION,
          kind == SCRIPT_CHAIN ? FOLDER_JOB_SUBMISSION : FOLDER_SWEEP);
  if (resources->seconds > 0 && kind != SCRIPT_GATHER)
    fprintf(script, "export " ALLOCATION_END_VARIABLE "=$(($(date +%%s) + %.0f)) # in case %s does not say\n",
            resources->seconds, resources->scheduler->title);
  print_modules(script, &resources->modules);
  quoting_print_words(script, WORDS("cd", setting->folder));
  fprintf(script, " || exit\n\n%s", purposes[kind]);
  quoting_print_words(script, WORDS("exec", setting->program, "job", "."));
  if (kind != SCRIPT_GATHER) {
    Arena arena = {0};
    StringList command = job_run_command(setting, &arena);
    fputs(" -- \\\n  ", script);
    quoting_print_words(script, command.items);
    free((void *)command.items);
    arena_free(&arena);
  }
  fputc('\n', script);
}

bool job_script_write(const JobSetting *setting, ScriptKind kind, Error *error) {
  char *path = folder_file(setting->folder, job_script_name(kind));
  WholeFile file;
  if (whole_file_open(&file, path, error)) {
    job_script_print(file.stream, setting, kind);
    whole_file_close(&file, error);
  }
  free(path);
  return error->status == STATUS_OK;
}
