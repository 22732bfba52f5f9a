// Submits the members of a sweep as job arrays, until all are done.
#include "jobs/sweep/sweep_rounds.h"

#include "io/json_file.h"
#include "jobs/cluster/launch.h"
#include "jobs/folder/folder.h"
#include "jobs/folder/lock.h"
#include "jobs/sweep/sweep_tables.h"

#include <string.h>

// The largest array that Slurm and LSF take as they come.
enum { USUAL_ARRAY_SIZE = 1000 };

static uint32_t array_size(const Resources *resources) {
  return resources->array_size ? resources->array_size : USUAL_ARRAY_SIZE;
}

// PBS has no array of one.
static JobRequest array_order(const char *name, size_t members, uint32_t at_once) {
  return (JobRequest){FOLDER_JOB_SCRIPT, name, NULL, members > 1 ? (uint32_t)members : 0, at_once};
}

JobRequest rounds_order(const JobSetting *setting, size_t members, uint32_t at_once) {
  size_t most = array_size(setting->resources);
  return array_order(setting->name, members < most ? members : most, at_once);
}

static uint32_t noted_count(const Submission *submission, const char *key) {
  return (uint32_t)json_integer_value(json_object_get(submission->notes, key));
}

// A try counts from here, so that a member whose element never starts cannot be queued for ever.
static json_t *enlist(const Sweep *sweep, size_t most, Error *error) {
  json_t *members = json_array();
  for (size_t i = 0; i < sweep->members.count && json_array_size(members) < most; i++) {
    const SweepMember *member = &sweep->members.items[i];
    Attempt attempt;
    if (!attempt_read(&attempt, member->folder) || !stage_is_active(attempt.stage)) continue;
    if (attempt_may_go_on(&attempt, member->folder)) {
      attempt_set(&attempt, STAGE_QUEUED, "%s", "");
      attempt.tries++;
      json_array_append_new(members, json_string(member->name));
    }
    if (!attempt_write(&attempt, member->folder, error)) break;
  }
  return members;
}

static void withdraw_members(const Sweep *sweep, json_t *members, size_t kept) {
  for (size_t i = json_array_size(members); i-- > kept; json_array_remove(members, i)) {
    char *folder = folder_file(sweep->folder, json_string_value(json_array_get(members, i)));
    Attempt attempt;
    if (attempt_read(&attempt, folder) && attempt.tries-- > 0) attempt_write(&attempt, folder, &(Error){0});
    free(folder);
  }
}

// Where an array cannot be held to so many elements at once, the arrays are made that small.
static bool queue_array(Submission *submission, const Sweep *sweep, json_t *members, Error *error) {
  uint32_t at_once = noted_count(submission, "at_once");
  JobRequest order = array_order(json_string_value(json_object_get(submission->notes, "name")),
                                 json_array_size(members), at_once);
  Error refusal = {0};
  if (!submission_write(submission, sweep->folder, error)) return false;
  if (scheduler_submit(submission->scheduler, sweep->folder, &order, &submission->job, &refusal))
    return submission_write(submission, sweep->folder, error);
  const char *unthrottled = submission->scheduler->unthrottled;
  if (!order.at_once || !unthrottled || !strstr(refusal.message, unthrottled))
    return error_set(error, refusal.status, "%s", refusal.message);
  withdraw_members(sweep, members, at_once);
  json_put_count(submission->notes, "array_size", at_once);
  json_put_count(submission->notes, "at_once", 0);
  return queue_array(submission, sweep, members, error);
}

// Leaves the submission without jobs if no member needs one.
static bool queue_round(Submission *submission, const Sweep *sweep, Error *error) {
  const char *folder = sweep->folder;
  json_t *members = enlist(sweep, noted_count(submission, "array_size"), error);
  json_object_set_new(submission->notes, "members", members);
  submission->job = submission->next = (JobId){0};
  if (error->status != STATUS_OK || json_array_size(members) == 0) return error->status == STATUS_OK;
  if (queue_array(submission, sweep, members, error) &&
      submission_queue(submission, folder, FOLDER_JOB_GATHER_SCRIPT, &submission->job, &submission->next,
                       error) &&
      submission_write(submission, folder, error))
    return true;
  scheduler_cancel(submission->scheduler, &submission->next);
  scheduler_cancel(submission->scheduler, &submission->job);
  submission->job = submission->next = (JobId){0};
  return false;
}

static void stop_members(const Sweep *sweep, const char *reason) {
  for (size_t i = 0; i < sweep->members.count; i++) {
    Attempt attempt;
    if (!attempt_read(&attempt, sweep->members.items[i].folder) || !stage_is_active(attempt.stage)) continue;
    attempt_set(&attempt, STAGE_STOPPED, "%s", reason);
    attempt_write(&attempt, sweep->members.items[i].folder, &(Error){0});
  }
}

bool rounds_start(Submission *submission, const Sweep *sweep, const JobSetting *setting, uint32_t at_once,
                  Error *error) {
  *submission = submission_create(setting->resources->scheduler, setting->name);
  json_put_count(submission->notes, "array_size", array_size(setting->resources));
  json_put_count(submission->notes, "at_once", at_once);
  if (job_script_write(setting, SCRIPT_MEMBER, error) && job_script_write(setting, SCRIPT_GATHER, error) &&
      queue_round(submission, sweep, error))
    return true;
  stop_members(sweep, error->message);
  return false;
}

// NULL on failure. Release it with free().
static char *own_member(const Submission *submission, const char *folder, Error *error) {
  const json_t *members = json_object_get(submission->notes, "members");
  const char *variable = submission->scheduler->index_variable;
  const char *index = json_array_size(members) == 1 ? "1" : getenv(variable);
  const char *name = index ? json_string_value(json_array_get(members, strtoul(index, NULL, 10) - 1)) : NULL;
  if (name) return folder_file(folder, name);
  error_at(error, (Origin){folder, 0}, "%s names no member of the sweep; use 'holon sweep --submit'",
           variable);
  return NULL;
}

bool rounds_serve_member(const char *folder, const char *const *command, Error *error) {
  Submission submission;
  Attempt attempt;
  Launch launch;
  if (!submission_join(&submission, folder, error)) return error->status == STATUS_OK;
  char *member = own_member(&submission, folder, error);
  if (member && !folder_has(folder, FOLDER_JOB_CANCELLED) && attempt_read(&attempt, member) &&
      stage_is_active(attempt.stage) && launch_start(&launch, command, member, &attempt, false, error)) {
    launch_see_through(&launch, folder, submission.scheduler);
    if (submission_stands(&submission, folder)) attempt_write(&launch.attempt, member, error);
    printf("The run in %s is %s\n", member, stage_name(launch.attempt.stage));
    if (launch.attempt.stage == STAGE_FAILED) error_set(error, STATUS_FAILED, "%s", launch.attempt.reason);
  }
  free(member);
  submission_free(&submission);
  return error->status == STATUS_OK;
}

// The last round's ids go only once the tables are written, so that the sweep is not done before they are.
static void gather(Submission *submission, const Sweep *sweep, Error *error) {
  Error refusal = {0};
  bool is_cancelled = submission_was_cancelled(submission, sweep->folder);
  if (is_cancelled)
    stop_members(sweep, ATTEMPT_CANCELLED);
  else if (!queue_round(submission, sweep, &refusal))
    stop_members(sweep, refusal.message);
  MemberCounts census = sweep_census(sweep, &(JobOwner){.state = JOB_WAITING});
  if (sweep_write_tables(sweep, &census, error) && !is_cancelled)
    submission_write(submission, sweep->folder, error);
  census_print_counts(stdout, &census);
  putchar('\n');
  free(census.job_statuses);
  if (refusal.status != STATUS_OK) error_set(error, STATUS_FAILED, "%s", refusal.message);
}

bool rounds_gather(const char *folder, Error *error) {
  Submission submission;
  if (!submission_join(&submission, folder, error)) return error->status == STATUS_OK;
  Lock *lock = lock_take(folder, "job", error);
  Sweep sweep = {0};
  if (lock && sweep_read(&sweep, folder, error)) gather(&submission, &sweep, error);
  lock_release(lock);
  sweep_free(&sweep);
  submission_free(&submission);
  return error->status == STATUS_OK;
}
