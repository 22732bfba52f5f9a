// Slurm: its directives, its commands, and how to read their replies.
#include "jobs/cluster/scheduler.h"
#include "jobs/folder/folder.h"

#include <math.h>
#include <string.h>

// Slurm expands patterns in the whole path, its working folder included, so the path is given in full. A
// backslash anywhere turns all patterns off, and the jobs then share a log.
static void print_output(FILE *script, const JobLabel *label) {
  bool has_patterns = !strchr(label->folder, '\\');
  TextStream text;
  FILE *stream = text_open(&text);
  for (const char *at = label->folder; *at; at++) {
    if (*at == (has_patterns ? '%' : '\\')) fputc(*at, stream);
    fputc(*at, stream);
  }
  fprintf(stream, "/%s/%s.log", FOLDER_JOB, !has_patterns ? "slurm" : label->is_array ? "%A_%a" : "%j");
  char *path = text_close(&text);
  scheduler_print_text(script, "#SBATCH --output=", path);
  if (!has_patterns) fputs("#SBATCH --open-mode=append\n", script);
  free(path);
}

static void print_directives(FILE *script, const Resources *resources, const JobLabel *label) {
  unsigned minutes = (unsigned)ceil(resources->seconds / 60);
  fprintf(script, "#SBATCH --job-name=%s\n", label->name);
  if (resources->nodes) fprintf(script, "#SBATCH --nodes=%u\n", resources->nodes);
  fprintf(script, "#SBATCH --ntasks=%u\n", resources->ranks);
  if (minutes) fprintf(script, "#SBATCH --time=%u:%02u:00\n", minutes / 60, minutes % 60);
  scheduler_print_text(script, "#SBATCH --account=", resources->account);
  scheduler_print_text(script, "#SBATCH --partition=", resources->queue);
  if (resources->megabytes > 0) fprintf(script, "#SBATCH --mem-per-cpu=%.0fM\n", resources->megabytes);
  print_output(script, label);
  // The job's successor takes over from a dead node, and there must not be two.
  if (!label->is_array) fputs("#SBATCH --no-requeue\n", script);
}

// A job's number, and the option that names its cluster, or NULL. As a command's last word, NULL ends it.
typedef struct {
  const char *number, *cluster;
} SlurmJob;

static SlurmJob job_of(const char *id, Arena *arena) {
  const char *semicolon = strchr(id, ';');
  return (SlurmJob){arena_adopt(arena, memory_printf("%.*s", (int)strcspn(id, ";"), id)),
                    semicolon ? arena_adopt(arena, memory_printf("--clusters=%s", semicolon + 1)) : NULL};
}

// Splits as sbatch does: quotation marks group, a backslash escapes even within them, and # starts a comment.
static void add_words_of_line(StringList *command, const char *at, Arena *arena) {
  for (at += strspn(at, " \t"); *at && *at != '\n' && *at != '#'; at += strspn(at, " \t")) {
    TextStream word;
    text_open(&word);
    for (char quote = 0; *at && *at != '\n' && (quote || !strchr(" \t#", *at)); at++) {
      if (*at == '\\' && at[1])
        fputc(*++at, word.stream);
      else if (quote ? *at == quote : *at == '\'' || *at == '"')
        quote = (char)(quote ? 0 : *at);
      else
        fputc(*at, word.stream);
    }
    LIST_PUSH(*command, arena_adopt(arena, text_close(&word)));
  }
}

// SBATCH_* variables beat a script's directives, and only the command line beats them. Those that no
// directive meets are the user's or the site's defaults, and stay in force.
static void repeat_directives(StringList *command, const char *script, Arena *arena) {
  static const char lead[] = "\n#SBATCH ";
  for (const char *at = script; (at = strstr(at, lead));)
    add_words_of_line(command, at += strlen(lead), arena);
}

static void add_arguments(StringList *command, const JobRequest *order, const char *script, Arena *arena) {
  LIST_PUSH(*command, "--parsable");
  repeat_directives(command, script, arena);
  if (order->after) {
    SlurmJob after = job_of(order->after, arena);
    LIST_PUSH(*command, arena_adopt(arena, memory_printf("--dependency=afterany:%s", after.number)));
    if (after.cluster) LIST_PUSH(*command, after.cluster);
  }
  if (order->elements)
    LIST_PUSH(*command, arena_adopt(arena, order->at_once ? memory_printf("--array=1-%u%%%u", order->elements,
                                                                          order->at_once)
                                                          : memory_printf("--array=1-%u", order->elements)));
}

static Reply ask_queue(const char *id, const char *states, const char *format) {
  Arena arena = {0};
  SlurmJob job = job_of(id, &arena);
  Reply reply = scheduler_ask(
      &SCHEDULER_SLURM, WORDS("squeue", "--noheader", "--jobs", job.number, states, format, job.cluster));
  arena_free(&arena);
  return reply;
}

// Leaves out the heading that an answer has for a named cluster.
static char *next_line(char *text, char **rest) {
  char *line = strtok_r(text, "\n", rest);
  return line && strncmp(line, "CLUSTER:", strlen("CLUSTER:")) == 0 ? strtok_r(NULL, "\n", rest) : line;
}

static bool is_hopeless(const char *reason) {
  return scheduler_mentions(reason, WORDS("PartitionConfig", "PartitionNodeLimit", "PartitionTimeLimit",
                                          "BadConstraints", "Invalid", "NotAllowed", "NeverSatisfied",
                                          "PerJob", "PerNode", "PerLimit", "QOSMin"));
}

static JobState state(const char *id, JobReason *reason) {
  Reply reply = ask_queue(id, "--all", "--format=%T %r"); // which still leaves out jobs that have ended
  JobState found = reply.status != 0 && !strstr(reply.complaint, "Invalid job id") ? JOB_UNKNOWN : JOB_GONE;
  char *rest = NULL;
  for (char *line = next_line(reply.output, &rest); line; line = next_line(NULL, &rest)) {
    const char *word = strsep(&line, " ");
    if (strcmp(word, "RUNNING") == 0) found = JOB_RUNNING;
    if (strcmp(word, "COMPLETING") == 0 || found == JOB_RUNNING) continue;
    found = JOB_WAITING;
    if (!line || strcmp(line, "None") == 0) continue;
    snprintf(reason->text, sizeof reason->text, "%s", line);
    reason->is_hopeless = is_hopeless(line);
  }
  reply_free(&reply);
  return found;
}

// While a job is being ended it is COMPLETING whatever the cause, but only a cancellation leaves no reason.
static JobEnd ending_in_queue(const char *id) {
  Reply reply = ask_queue(id, "--states=all", "--Format=State:24,Reason:64,PreemptTime:24");
  JobEnd found = JOB_END_UNKNOWN;
  char *rest = NULL;
  for (char *line = next_line(reply.output, &rest); line && found != JOB_END_CANCELLED;
       line = next_line(NULL, &rest)) {
    bool is_unexplained = strstr(line, "COMPLETING") && strstr(line, " None ") && strstr(line, " N/A");
    found = strstr(line, "CANCELLED") ? JOB_END_CANCELLED : is_unexplained ? found : JOB_END_OTHER;
  }
  reply_free(&reply);
  return found;
}

// The queue forgets a job some minutes after its end. The accounts remember, where a site keeps them.
static JobEnd ending(const char *id, bool is_own) {
  Arena arena = {0};
  const char *array = getenv(SCHEDULER_SLURM.array_variable), *index = getenv(SCHEDULER_SLURM.index_variable);
  JobEnd found = ending_in_queue(
      is_own && array && index ? arena_adopt(&arena, memory_printf("%s_%s", array, index)) : id);
  if (found == JOB_END_UNKNOWN && !is_own) {
    SlurmJob job = job_of(id, &arena);
    Reply reply = scheduler_ask(&SCHEDULER_SLURM, WORDS("sacct", "--noheader", "--allocations", "--parsable2",
                                                        "--format=State", "--jobs", job.number, job.cluster));
    if (strstr(reply.output, "CANCELLED")) found = JOB_END_CANCELLED;
    reply_free(&reply);
  }
  arena_free(&arena);
  return found;
}

static void cancel(const char *id) {
  Arena arena = {0};
  SlurmJob job = job_of(id, &arena);
  scheduler_act(&SCHEDULER_SLURM,
                job.cluster ? WORDS("scancel", job.cluster, job.number) : WORDS("scancel", job.number));
  arena_free(&arena);
}

// One element of an array has the id of the whole, so the line is picked by its own id.
static double seconds_left(const char *id) {
  Reply reply = ask_queue(id, "--states=RUNNING", "--format=%A %L");
  double seconds = NAN;
  size_t length = strlen(id);
  char *rest = NULL;
  for (char *line = strtok_r(reply.output, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    if (strncmp(line, id, length) != 0 || line[length] != ' ') continue;
    const char *left = line + length + 1;
    seconds = strcmp(left, "UNLIMITED") == 0 ? INFINITY
              : strcmp(left, "INVALID") == 0 ? 0 // past the limit
                                             : scheduler_read_time(left);
  }
  reply_free(&reply);
  return seconds;
}

static const char *const INTERFERING_VARIABLES[] = {
    "SBATCH_WAIT=", "SBATCH_ARRAY_INX=", "SQUEUE_", "SCANCEL_", "SACCT_", NULL};
static const char *const MEMORY_WORDS[] = {"--mem=", "--mem ", "--mem-per-", NULL};

const Scheduler SCHEDULER_SLURM = {.name = "slurm",
                                   .title = "Slurm",
                                   .directive_prefix = "#SBATCH",
                                   .submit = "sbatch",
                                   .array_variable = "SLURM_ARRAY_JOB_ID",
                                   .interfering_variables = INTERFERING_VARIABLES,
                                   .memory_words = MEMORY_WORDS,
                                   .ending = ending,
                                   .cancel = cancel,
                                   .id_variable = "SLURM_JOB_ID",
                                   .index_variable = "SLURM_ARRAY_TASK_ID",
                                   .id_lead = "",
                                   .print_directives = print_directives,
                                   .add_arguments = add_arguments,
                                   .state = state,
                                   .seconds_left = seconds_left};
