// PBS Professional and OpenPBS: their directives, their commands, and how to read their replies. Torque has
// another syntax for nodes and arrays.
#include "jobs/cluster/scheduler.h"
#include "jobs/folder/folder.h"

#include <math.h>
#include <string.h>
#include <time.h>

static void print_chunks(FILE *script, uint32_t chunks, uint32_t ranks, double megabytes) {
  fprintf(script, "%u:ncpus=%u:mpiprocs=%u", chunks, ranks, ranks);
  if (megabytes > 0) fprintf(script, ":mem=%.0fmb", ranks * megabytes);
}

// Without a count of nodes, each rank is a chunk that PBS may put anywhere.
static void print_selection(FILE *script, const Resources *resources) {
  uint32_t chunks = resources->nodes ? resources->nodes : resources->ranks;
  uint32_t each = resources->ranks / chunks, fuller = resources->ranks % chunks;
  fputs("#PBS -l select=", script);
  if (fuller) {
    print_chunks(script, fuller, each + 1, resources->megabytes);
    fputc('+', script);
  }
  print_chunks(script, chunks - fuller, each, resources->megabytes);
  fputc('\n', script);
}

// Of two directives for one resource qsub takes the first, so holon leaves out those that the user gives.
static void print_directives(FILE *script, const Resources *resources, const JobLabel *label) {
  unsigned seconds = (unsigned)ceil(resources->seconds);
  fprintf(script, "#PBS -N %s\n", label->name);
  if (!resources_directive_with(resources, WORDS("select="))) print_selection(script, resources);
  if (resources->nodes > 1 && !resources_directive_with(resources, WORDS("place=")))
    fputs("#PBS -l place=scatter\n", script);
  if (seconds && !resources_directive_with(resources, WORDS(" walltime=", ",walltime=", "-lwalltime=")))
    fprintf(script, "#PBS -l walltime=%02u:%02u:%02u\n", seconds / 3600, seconds / 60 % 60, seconds % 60);
  scheduler_print_text(script, "#PBS -A ", resources->account);
  scheduler_print_text(script, "#PBS -q ", resources->queue);
  // An array must be rerunnable.
  fprintf(script, "#PBS -j oe\n#PBS -o %s/\n#PBS -S /bin/bash\n#PBS -V\n#PBS -r %c\n", FOLDER_JOB,
          label->is_array ? 'y' : 'n');
}

static void add_arguments(StringList *command, const JobRequest *order, const char *script, Arena *arena) {
  (void)script;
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

// A long value goes on after a line break and a tab.
static void read_comment(const Reply *reply, JobReason *reason) {
  size_t length = 0;
  for (const char *at = attribute(reply, "comment"); at && *at && length + 1 < sizeof reason->text; at++) {
    if (*at == '\n' && *++at != '\t') break;
    if (*at != '\t') reason->text[length++] = *at;
  }
  reason->is_hopeless = scheduler_mentions(reason->text, WORDS("Can Never Run", "too many failed attempts"));
}

static JobState state(const char *id, JobReason *reason) {
  Reply reply = scheduler_ask(&SCHEDULER_PBS, WORDS("qstat", "-f", id));
  const char *letter = attribute(&reply, "job_state");
  bool has_left = strstr(reply.complaint, "Unknown Job Id") || strstr(reply.complaint, "Job has finished");
  JobState found = !letter                  ? (has_left ? JOB_GONE : JOB_UNKNOWN)
                   : strchr("EFX", *letter) ? JOB_GONE
                   : strchr("RB", *letter)  ? JOB_RUNNING
                                            : JOB_WAITING;
  read_comment(&reply, reason);
  reply_free(&reply);
  return found;
}

// Where the server keeps a history, a job that qdel ended has the substate "terminated" in it.
static JobEnd ending(const char *id, bool is_own) {
  enum { SUBSTATE_TERMINATED = 91 };
  if (is_own) return JOB_END_UNKNOWN;
  Reply reply = scheduler_ask(&SCHEDULER_PBS, WORDS("qstat", "-x", "-f", id));
  const char *substate = attribute(&reply, "substate");
  bool was_deleted = substate && strtol(substate, NULL, 10) == SUBSTATE_TERMINATED;
  reply_free(&reply);
  return was_deleted ? JOB_END_CANCELLED : JOB_END_UNKNOWN;
}

static void cancel(const char *id) {
  scheduler_act(&SCHEDULER_PBS, WORDS("qdel", id));
}

// The time used is only as fresh as the node's last report, so the time of the start counts too.
static double seconds_left(const char *id) {
  Reply reply = scheduler_ask(&SCHEDULER_PBS, WORDS("qstat", "-f", id));
  double limit = scheduler_read_time(attribute(&reply, "Resource_List.walltime"));
  double used = fmax(scheduler_read_time(attribute(&reply, "resources_used.walltime")), 0);
  const char *start_text = attribute(&reply, "stime");
  struct tm start = {.tm_isdst = -1};
  if (start_text && strptime(start_text, "%a %b %d %H:%M:%S %Y", &start))
    used = fmax(used, difftime(time(NULL), mktime(&start)));
  reply_free(&reply);
  return limit - used;
}

static const char *const INTERFERING_VARIABLES[] = {"PBS_DPREFIX=", NULL};
static const char *const MEMORY_WORDS[] = {"select=", NULL};

const Scheduler SCHEDULER_PBS = {.name = "pbs",
                                 .title = "PBS",
                                 .directive_prefix = "#PBS",
                                 .submit = "qsub",
                                 .interfering_variables = INTERFERING_VARIABLES,
                                 .memory_words = MEMORY_WORDS,
                                 .unthrottled = "illegal -J",
                                 .ending = ending,
                                 .cancel = cancel,
                                 .id_variable = "PBS_JOBID",
                                 .index_variable = "PBS_ARRAY_INDEX",
                                 .id_lead = "",
                                 .print_directives = print_directives,
                                 .add_arguments = add_arguments,
                                 .state = state,
                                 .seconds_left = seconds_left};
