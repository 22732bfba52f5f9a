// IBM Spectrum LSF: its directives, its commands, and how to read their replies.
#include "jobs/cluster/scheduler.h"
#include "jobs/folder/folder.h"

#include <math.h>
#include <string.h>

static void print_directives(FILE *script, const Resources *resources, const JobLabel *label) {
  unsigned minutes = (unsigned)ceil(resources->seconds / 60);
  fprintf(script, "#BSUB -J %s\n#BSUB -n %u\n", label->name, resources->ranks);
  if (resources->nodes)
    fprintf(script, "#BSUB -R \"span[ptile=%u]\"\n", (resources->ranks - 1) / resources->nodes + 1);
  if (minutes) fprintf(script, "#BSUB -W %u:%02u\n", minutes / 60, minutes % 60);
  scheduler_print_text(script, "#BSUB -P ", resources->account);
  scheduler_print_text(script, "#BSUB -q ", resources->queue);
  if (resources->megabytes > 0)
    fprintf(script, "#BSUB -R \"rusage[mem=%.0fMB/task]\"\n", resources->megabytes);
  fprintf(script, "#BSUB -o %s/%s.log\n", FOLDER_JOB, label->is_array ? "%J_%I" : "%J");
  // The job's successor takes over from a dead node, and there must not be two.
  if (!label->is_array) fputs("#BSUB -rn\n", script);
}

static void add_arguments(StringList *command, const JobRequest *order, const char *script, Arena *arena) {
  (void)script;
  if (order->after) {
    LIST_PUSH(*command, "-w");
    LIST_PUSH(*command, arena_adopt(arena, memory_printf("ended(%s)", order->after)));
  }
  if (order->elements) {
    const char *array = arena_adopt(arena, memory_printf("%s[1-%u]", order->name, order->elements));
    LIST_PUSH(*command, "-J");
    LIST_PUSH(*command,
              order->at_once ? arena_adopt(arena, memory_printf("%s%%%u", array, order->at_once)) : array);
  }
}

// Of the job or, if `is_own`, of the element of it that this process is in.
static Reply ask_fields(const char *id, bool is_own, const char *fields) {
  const char *index = is_own ? getenv(SCHEDULER_LSF.index_variable) : NULL;
  char *element = index && strcmp(index, "0") != 0 ? memory_printf("%s[%s]", id, index) : NULL;
  Reply reply =
      scheduler_ask(&SCHEDULER_LSF, WORDS("bjobs", "-noheader", "-o", fields, element ? element : id));
  free(element);
  return reply;
}

static void ask_reason(const char *id, JobReason *reason) {
  Reply reply = ask_fields(id, false, "pend_reason");
  if (reply.status == 0 && reply.output[0] != '-')
    snprintf(reason->text, sizeof reason->text, "%.*s", (int)strcspn(reply.output, "\n"), reply.output);
  reason->is_hopeless = strstr(reason->text, "never satisfied");
  reply_free(&reply);
}

static JobState state(const char *id, JobReason *reason) {
  Reply reply = ask_fields(id, false, "stat");
  JobState found = reply.status != 0 && !strstr(reply.complaint, "is not found") ? JOB_UNKNOWN : JOB_GONE;
  if (scheduler_mentions(reply.output, WORDS("PEND", "PROV", "WAIT", "SUSP", "UNKWN"))) found = JOB_WAITING;
  if (strstr(reply.output, "RUN")) found = JOB_RUNNING;
  reply_free(&reply);
  if (found == JOB_WAITING) ask_reason(id, reason);
  return found;
}

static JobEnd ending(const char *id, bool is_own) {
  Reply reply = ask_fields(id, is_own, "exit_reason");
  JobEnd found =
      scheduler_mentions(reply.output, WORDS("TERM_OWNER", "TERM_ADMIN", "TERM_FORCE_", "TERM_BUCKET_KILL"))
          ? JOB_END_CANCELLED
      : strstr(reply.output, "TERM_") ? JOB_END_OTHER
                                      : JOB_END_UNKNOWN;
  reply_free(&reply);
  return found;
}

static void cancel(const char *id) {
  scheduler_act(&SCHEDULER_LSF, WORDS("bkill", id));
}

// The reply is like "60.0/host 12 second(s)", with the limit in minutes, unless the site has chosen H:MM:SS
// for both.
static double seconds_left(const char *id) {
  Reply reply = ask_fields(id, true, "runtimelimit run_time");
  const char *limit = reply.output + strspn(reply.output, " "), *used = limit + strcspn(limit, " ");
  double unit = limit[strspn(limit, "0123456789")] == ':' ? 1 : 60;
  double allowed = unit * scheduler_read_time(limit);
  double seconds = allowed > 0 ? allowed - scheduler_read_time(used + strspn(used, " ")) : NAN;
  reply_free(&reply);
  return seconds;
}

static const char *const MEMORY_WORDS[] = {"-M ", "[mem=", ":mem=", ",mem=", NULL};

const Scheduler SCHEDULER_LSF = {.name = "lsf",
                                 .title = "LSF",
                                 .directive_prefix = "#BSUB",
                                 .submit = "bsub",
                                 .memory_words = MEMORY_WORDS,
                                 .ending = ending,
                                 .cancel = cancel,
                                 .id_variable = "LSB_JOBID",
                                 .index_variable = "LSB_JOBINDEX",
                                 .id_lead = "Job <",
                                 .reads_script = true,
                                 .print_directives = print_directives,
                                 .add_arguments = add_arguments,
                                 .state = state,
                                 .seconds_left = seconds_left};
