#include "jobs/scheduler.h"

#include "jobs/folder.h"
#include "jobs/quoting.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

// A submission that is given up on may still be queued, so it gets far longer than a question.
static const double SECONDS_TO_ANSWER = 10, SECONDS_TO_ACT = 300;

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

Texts scheduler_command(const Scheduler *scheduler, const Order *order, Arena *arena) {
  Texts command = {0};
  LIST_PUSH(command, scheduler->submit);
  scheduler->add_arguments(&command, order, arena);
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
    size_t length = strcspn(line + lead, " ;>\r\n");
    if (line[lead + length] != ' ') snprintf(id->text, sizeof id->text, "%.*s", (int)length, line + lead);
  }
  return id->text[0];
}

bool scheduler_submit(const Scheduler *scheduler, const char *folder, const Order *order, JobId *id,
                      Error *error) {
  Arena arena = {0};
  Texts command = scheduler_command(scheduler, order, &arena);
  const char *script = arena_adopt(&arena, folder_file(folder, order->script));
  Reply reply = process_ask(command.items, folder, scheduler->reads_script ? script : NULL, SECONDS_TO_ACT);
  bool is_queued = find_id(scheduler, reply.status == 0 ? reply.output : "", id);
  if (reply.status != 0)
    error_at(error, (Origin){script, 0}, "%s did not queue it: %.1000s; check the options and the site file",
             scheduler->submit, reply.complaint);
  else if (!is_queued)
    error_set(error, STATUS_FAILED, "%s: %s gave no job id, but '%.*s'; check whether the job is queued",
              script, scheduler->submit, (int)strcspn(reply.output, "\n"), reply.output);
  reply_free(&reply);
  free((void *)command.items);
  arena_free(&arena);
  return is_queued;
}

JobState scheduler_state(const Scheduler *scheduler, const JobId *id) {
  return id->text[0] ? scheduler->state(id->text) : JOB_GONE;
}

// A failure does no harm: a job that is not wanted finds that out when it starts.
void scheduler_cancel(const Scheduler *scheduler, const JobId *id) {
  if (!id->text[0]) return;
  Reply reply = process_ask(WORDS(scheduler->cancel, id->text), NULL, NULL, SECONDS_TO_ACT);
  reply_free(&reply);
}

Reply scheduler_ask(const char *const *command) {
  return process_ask(command, NULL, NULL, SECONDS_TO_ANSWER);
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
