// Chooses a scheduler, and runs its commands to submit, query and cancel jobs.
#include "jobs/cluster/scheduler.h"

#include "base/whole_file.h"
#include "io/quoting.h"
#include "jobs/folder/folder.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

// A submission that is given up on may still be queued, so it gets far longer than a question.
static const double SECONDS_TO_ANSWER = 10, SECONDS_TO_ACT = 300;
// The pauses between tries double, from a second up to this.
enum { LONGEST_PAUSE = 32 };

const Scheduler *const SCHEDULERS[] = {&SCHEDULER_SLURM, &SCHEDULER_PBS, &SCHEDULER_LSF, NULL};

const Scheduler *scheduler_named(const char *name) {
  const Scheduler *const *scheduler = SCHEDULERS;
  while (*scheduler && strcasecmp((*scheduler)->name, name) != 0) scheduler++;
  return *scheduler;
}

// Slurm comes first, since it ships imitations of qsub and bsub.
const Scheduler *scheduler_on_path(void) {
  const Scheduler *const *scheduler = SCHEDULERS;
  while (*scheduler && !process_is_on_path((*scheduler)->submit)) scheduler++;
  return *scheduler;
}

bool scheduler_mentions(const char *text, const char *const *words) {
  while (*words && !strstr(text, *words)) words++;
  return *words;
}

const char *resources_directive_with(const Resources *resources, const char *const *words) {
  for (size_t i = 0; i < resources->directives.count; i++)
    if (scheduler_mentions(resources->directives.items[i], words)) return resources->directives.items[i];
  return NULL;
}

StringList scheduler_command(const Scheduler *scheduler, const JobRequest *order, const char *script,
                             Arena *arena) {
  StringList command = {0};
  LIST_PUSH(command, scheduler->submit);
  scheduler->add_arguments(&command, order, script, arena);
  if (!scheduler->reads_script) LIST_PUSH(command, order->script);
  LIST_PUSH(command, NULL);
  return command;
}

// Sites add lines of their own to the reply.
static bool find_id(const Scheduler *scheduler, const char *reply, JobId *id) {
  size_t lead = strlen(scheduler->id_lead);
  *id = (JobId){0};
  for (const char *line = reply; *line; line += strcspn(line, "\n"), line += *line != '\0') {
    if (strncmp(line, scheduler->id_lead, lead) != 0 || !isdigit((unsigned char)line[lead])) continue;
    size_t length = strcspn(line + lead, " >\r\n");
    if (line[lead + length] != ' ') snprintf(id->text, sizeof id->text, "%.*s", (int)length, line + lead);
  }
  return id->text[0];
}

// What the three submit commands say when their server is busy or out of reach.
static bool is_passing_failure(const Reply *reply) {
  return reply->status == PROCESS_TIMED_OUT ||
         (reply->status != 0 &&
          scheduler_mentions(reply->complaint,
                             WORDS("timed out", "Unable to contact", "temporarily un", "Zero Bytes",
                                   "standby mode", "cannot connect to server", "Communication failure",
                                   "Connection refused", "not responding", "LSF is down")));
}

static Reply submit_patiently(const Scheduler *scheduler, const StringList *command, const char *folder,
                              const char *script) {
  double deadline = process_clock() + 2 * SECONDS_TO_ACT;
  for (unsigned pause = 1;; pause *= 2) {
    Reply reply = process_ask_without(scheduler->interfering_variables, command->items, folder,
                                      scheduler->reads_script ? script : NULL, SECONDS_TO_ACT);
    if (!is_passing_failure(&reply) || pause > LONGEST_PAUSE || process_clock() > deadline) return reply;
    fprintf(stderr, "holon: warning: %s failed, and is tried again in %u s: %.300s\n", scheduler->submit,
            pause, reply.complaint);
    reply_free(&reply);
    sleep(pause);
  }
}

bool scheduler_submit(const Scheduler *scheduler, const char *folder, const JobRequest *order, JobId *id,
                      Error *error) {
  Arena arena = {0};
  const char *script = arena_adopt(&arena, folder_file(folder, order->script));
  StringList command =
      scheduler_command(scheduler, order, arena_adopt(&arena, whole_file_text(script)), &arena);
  Reply reply = submit_patiently(scheduler, &command, folder, script);
  bool is_queued = find_id(scheduler, reply.status == 0 ? reply.output : "", id);
  if (reply.status != 0)
    error_at(
        error, (Origin){script, 0}, "%s did not queue it: %.1000s; %s", scheduler->submit, reply.complaint,
        is_passing_failure(&reply)           ? "give the same command again later"
        : strcasestr(reply.complaint, "mem") ? "give another --memory, or '--memory none' to ask for none"
                                             : "check the options and the site file");
  else if (!is_queued)
    error_set(error, STATUS_FAILED, "%s: %s gave no job id, but '%.*s'; check whether the job is queued",
              script, scheduler->submit, (int)strcspn(reply.output, "\n"), reply.output);
  reply_free(&reply);
  free((void *)command.items);
  arena_free(&arena);
  return is_queued;
}

JobState scheduler_state(const Scheduler *scheduler, const JobId *id, JobReason *reason) {
  JobReason found = {0};
  JobState state = id->text[0] ? scheduler->state(id->text, &found) : JOB_GONE;
  if (reason) *reason = state == JOB_WAITING ? found : (JobReason){0};
  return state;
}

bool scheduler_was_cancelled(const Scheduler *scheduler, const JobId *id) {
  return id->text[0] && scheduler->ending(id->text, false) == JOB_END_CANCELLED;
}

// A failure does no harm: a job that is not wanted finds that out when it starts.
void scheduler_cancel(const Scheduler *scheduler, const JobId *id) {
  if (id->text[0]) scheduler->cancel(id->text);
}

bool scheduler_is_own(const Scheduler *scheduler, const JobId *id) {
  const char *array = scheduler->array_variable ? getenv(scheduler->array_variable) : NULL,
             *own = array ? array : getenv(scheduler->id_variable);
  return own && id->text[0] && strtoull(own, NULL, 10) == strtoull(id->text, NULL, 10);
}

Reply scheduler_ask(const Scheduler *scheduler, const char *const *command) {
  return process_ask_without(scheduler->interfering_variables, command, NULL, NULL, SECONDS_TO_ANSWER);
}

void scheduler_act(const Scheduler *scheduler, const char *const *command) {
  Reply reply = process_ask_without(scheduler->interfering_variables, command, NULL, NULL, SECONDS_TO_ACT);
  reply_free(&reply);
}

double scheduler_read_time(const char *text) {
  if (!text || !isdigit((unsigned char)*text)) return NAN;
  char *end;
  double seconds = strtod(text, &end);
  if (*end == '-') seconds = 24 * seconds + strtod(end + 1, &end);
  while (*end == ':') seconds = 60 * seconds + strtod(end + 1, &end);
  return seconds;
}

void scheduler_print_text(FILE *script, const char *lead, const char *value) {
  if (!value) return;
  fputs(lead, script);
  quoting_print_word(script, value);
  fputc('\n', script);
}
