// PBS Professional and OpenPBS. Torque has another syntax for nodes and arrays.
#include "jobs/folder.h"
#include "jobs/scheduler.h"

#include <math.h>
#include <string.h>
#include <time.h>

// Without a count of nodes, each rank is a chunk that PBS may put anywhere.
static void print_selection(FILE *script, const Resources *resources) {
  uint32_t chunks = resources->nodes ? resources->nodes : resources->ranks;
  uint32_t each = resources->ranks / chunks, fuller = resources->ranks % chunks;
  fputs("#PBS -l select=", script);
  if (fuller) fprintf(script, "%u:ncpus=%u:mpiprocs=%u+", fuller, each + 1, each + 1);
  fprintf(script, "%u:ncpus=%u:mpiprocs=%u\n", chunks - fuller, each, each);
  if (resources->nodes > 1) fputs("#PBS -l place=scatter\n", script);
}

static void print_directives(FILE *script, const Resources *resources, const JobLabel *label) {
  unsigned seconds = (unsigned)ceil(resources->seconds);
  fprintf(script, "#PBS -N %s\n", label->name);
  print_selection(script, resources);
  if (seconds)
    fprintf(script, "#PBS -l walltime=%02u:%02u:%02u\n", seconds / 3600, seconds / 60 % 60, seconds % 60);
  scheduler_print_text(script, "#PBS -A ", resources->account);
  scheduler_print_text(script, "#PBS -q ", resources->queue);
  // An array must be rerunnable.
  fprintf(script, "#PBS -j oe\n#PBS -o %s/\n#PBS -S /bin/bash\n#PBS -V\n#PBS -r %c\n", FOLDER_JOB,
          label->is_array ? 'y' : 'n');
}

static void add_arguments(Texts *command, const Order *order, Arena *arena) {
  if (order->after) {
    LIST_PUSH(*command, "-W");
    LIST_PUSH(*command, arena_adopt(arena, memory_printf("depend=afterany:%s", order->after)));
  }
  if (order->elements) {
    LIST_PUSH(*command, "-J");
    LIST_PUSH(*command,
              arena_adopt(arena, order->at_once ? memory_printf("1-%u%%%u", order->elements, order->at_once)
                                                : memory_printf("1-%u", order->elements)));
  }
}

// In the reply of qstat -f. NULL if it is absent.
static const char *attribute(const Reply *reply, const char *name) {
  char *lead = memory_printf("    %s = ", name);
  const char *found = strstr(reply->output, lead);
  if (found) found += strlen(lead);
  free(lead);
  return found;
}

static JobState state(const char *id) {
  Reply reply = scheduler_ask(WORDS("qstat", "-f", id));
  const char *letter = attribute(&reply, "job_state");
  bool has_left = strstr(reply.complaint, "Unknown Job Id") || strstr(reply.complaint, "Job has finished");
  JobState found = !letter                  ? (has_left ? JOB_GONE : JOB_UNKNOWN)
                   : strchr("EFX", *letter) ? JOB_GONE
                   : strchr("RB", *letter)  ? JOB_RUNNING
                                            : JOB_WAITING;
  reply_free(&reply);
  return found;
}

// The time used is only as fresh as the node's last report, so the time of the start counts too.
static double seconds_left(const char *id) {
  Reply reply = scheduler_ask(WORDS("qstat", "-f", id));
  double limit = scheduler_read_time(attribute(&reply, "Resource_List.walltime"));
  double used = fmax(scheduler_read_time(attribute(&reply, "resources_used.walltime")), 0);
  const char *start_text = attribute(&reply, "stime");
  struct tm start = {.tm_isdst = -1};
  if (start_text && strptime(start_text, "%a %b %d %H:%M:%S %Y", &start))
    used = fmax(used, difftime(time(NULL), mktime(&start)));
  reply_free(&reply);
  return limit - used;
}

const Scheduler SCHEDULER_PBS = {.name = "pbs",
                                 .title = "PBS",
                                 .directive_prefix = "#PBS",
                                 .submit = "qsub",
                                 .cancel = "qdel",
                                 .id_variable = "PBS_JOBID",
                                 .index_variable = "PBS_ARRAY_INDEX",
                                 .id_lead = "",
                                 .print_directives = print_directives,
                                 .add_arguments = add_arguments,
                                 .state = state,
                                 .seconds_left = seconds_left};
