#include "jobs/folder.h"
#include "jobs/scheduler.h"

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
  print_output(script, label);
  // The job's successor takes over from a dead node, and there must not be two.
  if (!label->is_array) fputs("#SBATCH --no-requeue\n", script);
}

static void add_arguments(Texts *command, const Order *order, Arena *arena) {
  LIST_PUSH(*command, "--parsable");
  if (order->after)
    LIST_PUSH(*command, arena_adopt(arena, memory_printf("--dependency=afterany:%s", order->after)));
  if (order->elements)
    LIST_PUSH(*command, arena_adopt(arena, order->at_once ? memory_printf("--array=1-%u%%%u", order->elements,
                                                                          order->at_once)
                                                          : memory_printf("--array=1-%u", order->elements)));
}

// Without --states, squeue lists only the jobs that have not ended.
static JobState state(const char *id) {
  Reply reply = scheduler_ask(WORDS("squeue", "--noheader", "--jobs", id, "--format=%T"));
  JobState found = reply.status != 0 && !strstr(reply.complaint, "Invalid job id") ? JOB_UNKNOWN : JOB_GONE;
  char *rest = NULL;
  for (char *word = strtok_r(reply.output, "\n", &rest); word; word = strtok_r(NULL, "\n", &rest)) {
    if (strcmp(word, "RUNNING") == 0) found = JOB_RUNNING;
    if (strcmp(word, "COMPLETING") != 0 && found != JOB_RUNNING) found = JOB_WAITING;
  }
  reply_free(&reply);
  return found;
}

// One element of an array has the id of the whole, so the line is picked by its own id.
static double seconds_left(const char *id) {
  Reply reply =
      scheduler_ask(WORDS("squeue", "--noheader", "--jobs", id, "--states=RUNNING", "--format=%A %L"));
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

const Scheduler SCHEDULER_SLURM = {.name = "slurm",
                                   .title = "Slurm",
                                   .directive_prefix = "#SBATCH",
                                   .submit = "sbatch",
                                   .cancel = "scancel",
                                   .id_variable = "SLURM_JOB_ID",
                                   .index_variable = "SLURM_ARRAY_TASK_ID",
                                   .id_lead = "",
                                   .print_directives = print_directives,
                                   .add_arguments = add_arguments,
                                   .state = state,
                                   .seconds_left = seconds_left};
