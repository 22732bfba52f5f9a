#include "jobs/submission.h"

#include "io/json_file.h"
#include "jobs/folder.h"

Submission submission_create(const Scheduler *scheduler, const char *name) {
  return (Submission){.scheduler = scheduler,
                      .notes = json_pack("{s:s, s:s}", "version", PACKAGE_VERSION, "name", name)};
}

bool submission_read(Submission *submission, const char *folder) {
  char *path = folder_file(folder, FOLDER_JOB_SUBMISSION);
  *submission = (Submission){.notes = json_load_file(path, 0, NULL)};
  free(path);
  const char *scheduler, *name, *job, *next;
  if (json_unpack(submission->notes, "{s:s, s:s, s:s, s:s}", "scheduler", &scheduler, "name", &name, "job",
                  &job, "next", &next) != 0)
    return false;
  snprintf(submission->job.text, sizeof submission->job.text, "%s", job);
  snprintf(submission->next.text, sizeof submission->next.text, "%s", next);
  submission->scheduler = scheduler_named(scheduler);
  return submission->scheduler;
}

bool submission_write(const Submission *submission, const char *folder, Error *error) {
  json_put_text(submission->notes, "scheduler", submission->scheduler->name);
  json_put_text(submission->notes, "job", submission->job.text);
  json_put_text(submission->notes, "next", submission->next.text);
  char *path = folder_file(folder, FOLDER_JOB_SUBMISSION);
  bool written = json_file_write(json_incref(submission->notes), path, error);
  free(path);
  return written;
}

void submission_free(Submission *submission) {
  json_decref(submission->notes);
}

bool submission_queue(const Submission *submission, const char *folder, const char *script,
                      const JobId *after, JobId *id, Error *error) {
  Order order = {.script = script, .after = after ? after->text : NULL};
  return scheduler_submit(submission->scheduler, folder, &order, id, error);
}
