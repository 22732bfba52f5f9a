// Reads and writes submission.json, the record of a folder's jobs.
#include "jobs/cluster/submission.h"

#include "io/json_file.h"
#include "jobs/folder/folder.h"
#include "jobs/folder/lock.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

Submission submission_create(const Scheduler *scheduler, const char *name) {
  return (Submission){.scheduler = scheduler,
                      .notes = json_pack("{s:s, s:s}", "version", PACKAGE_VERSION, "name", name)};
}

// Where the original cannot be seen, this may be the same folder by another path.
static bool is_copy(const char *folder, const char *original) {
  struct stat here, there;
  return original && stat(original, &there) == 0 && stat(folder, &here) == 0 && here.st_ino != there.st_ino;
}

bool submission_read(Submission *submission, const char *folder) {
  char *path = folder_file(folder, FOLDER_JOB_SUBMISSION);
  *submission = (Submission){.notes = json_load_file(path, 0, NULL)};
  free(path);
  const char *scheduler, *name, *job, *next;
  if (json_unpack(submission->notes, "{s:s, s:s, s:s, s:s}", "scheduler", &scheduler, "name", &name, "job",
                  &job, "next", &next) != 0 ||
      is_copy(folder, json_string_value(json_object_get(submission->notes, "folder"))))
    return false;
  snprintf(submission->job.text, sizeof submission->job.text, "%s", job);
  snprintf(submission->next.text, sizeof submission->next.text, "%s", next);
  submission->scheduler = scheduler_named(scheduler);
  return submission->scheduler;
}

bool submission_write(const Submission *submission, const char *folder, Error *error) {
  json_put_text(submission->notes, "scheduler", submission->scheduler->name);
  json_put_text(submission->notes, "folder", folder);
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

static bool is_alive(const Submission *submission, const JobId *id) {
  JobState state = scheduler_state(submission->scheduler, id, NULL);
  return state == JOB_WAITING || state == JOB_RUNNING;
}

static bool names_own_job(const Submission *submission) {
  return scheduler_is_own(submission->scheduler, &submission->job) ||
         scheduler_is_own(submission->scheduler, &submission->next);
}

// A job that is not on record may still do the work, if none that is can.
bool submission_join(Submission *submission, const char *folder, Error *error) {
  for (;; sleep(1)) {
    bool is_being_made = lock_is_held(folder, NULL), is_read = submission_read(submission, folder);
    if (is_read && names_own_job(submission)) return true;
    bool is_second =
        is_read && (is_alive(submission, &submission->job) || is_alive(submission, &submission->next));
    if (is_read && !is_second && !is_being_made) return true;
    submission_free(submission);
    if (!is_read)
      return error_at(error, (Origin){folder, 0},
                      "nothing was submitted there; use 'holon submit' or 'holon sweep'");
    if (is_second) {
      puts("Another job looks after this folder");
      return false;
    }
  }
}

bool submission_stands(const Submission *submission, const char *folder) {
  Submission now;
  bool stands = submission_read(&now, folder) && strcmp(now.job.text, submission->job.text) == 0;
  submission_free(&now);
  return stands;
}

// A job that was running has left a note, unless it was killed first. Of one that waited, only the scheduler
// knows.
bool submission_was_cancelled(const Submission *submission, const char *folder) {
  const Scheduler *scheduler = submission->scheduler;
  return folder_has(folder, FOLDER_JOB_CANCELLED) || folder_has(folder, FOLDER_JOB_WAS_CANCELLED) ||
         (!scheduler_is_own(scheduler, &submission->job) &&
          scheduler_was_cancelled(scheduler, &submission->job));
}

bool submission_queue(const Submission *submission, const char *folder, const char *script,
                      const JobId *after, JobId *id, Error *error) {
  JobRequest order = {.script = script, .after = after ? after->text : NULL};
  return scheduler_submit(submission->scheduler, folder, &order, id, error);
}
