// Reads and writes sweep.json, and finds the status of each member.
#include "jobs/sweep/sweep.h"

#include "io/number_text.h"
#include "jobs/folder/folder.h"
#include "jobs/folder/lock.h"
#include "jobs/sweep/design.h"

#include <inttypes.h>

static bool add_members(Sweep *sweep, json_t *combination) {
  const char *name;
  json_int_t first_seed;
  if (json_unpack(combination, "{s:s, s:{s:I}}", "folder", &name, "provenance", "seed", &first_seed) != 0)
    return false;
  const json_t *steps = json_object_get(combination, "steps");
  for (uint32_t i = 0; i < sweep->seeds; i++) {
    SweepMember member = {.provenance = json_object_get(combination, "provenance"),
                          .seed = (uint64_t)first_seed + i,
                          .steps = steps ? json_integer_value(steps) : -1,
                          .megabytes = json_number_value(json_object_get(combination, "megabytes")),
                          .ranks = (uint32_t)json_integer_value(json_object_get(combination, "ranks"))};
    member.name = arena_adopt(&sweep->arena, memory_printf("%s/seed-%" PRIu64, name, member.seed));
    member.folder = arena_adopt(&sweep->arena, folder_file(sweep->folder, member.name));
    LIST_PUSH(sweep->members, member);
  }
  return true;
}

bool sweep_adopt(Sweep *sweep, const char *folder, json_t *record, Error *error) {
  json_t *combinations = json_object_get(record, "combinations");
  json_int_t seeds = json_integer_value(json_object_get(record, "seeds"));
  *sweep = (Sweep){.folder = folder, .record = record, .seeds = (uint32_t)seeds};
  bool good = seeds > 0 && seeds <= MAX_MEMBERS && json_array_size(combinations) > 0;
  for (size_t i = 0; good && i < json_array_size(combinations); i++)
    good = add_members(sweep, json_array_get(combinations, i));
  return good || error_at(error, (Origin){folder, 0},
                          "its " FOLDER_SWEEP " is not the record of a sweep; remove that file, and give the "
                          "sweep's command again");
}

bool sweep_read(Sweep *sweep, const char *folder, Error *error) {
  char *path = folder_file(folder, FOLDER_SWEEP);
  json_t *record = json_load_file(path, 0, NULL);
  free(path);
  return sweep_adopt(sweep, folder, record, error);
}

void sweep_free(Sweep *sweep) {
  json_decref(sweep->record);
  free(sweep->members.items);
  arena_free(&sweep->arena);
}

JobOwner sweep_job_owner(const Sweep *sweep) {
  bool was_locked = lock_is_held(sweep->folder, NULL);
  JobOwner job_owner = job_owner_of_jobs(sweep->folder);
  // The members of a study differ in size, so each has jobs of its own.
  for (size_t i = 0; sweep_is_study(sweep) && i < sweep->members.count; i++) {
    JobOwner own = job_owner_of_jobs(sweep->members.items[i].folder);
    if (own.state > job_owner.state)
      job_owner = (JobOwner){own.scheduler, own.job, own.state, own.reason, job_owner.is_cancelled};
  }
  if (job_owner.state == JOB_GONE && (was_locked || lock_is_held(sweep->folder, NULL)))
    job_owner.state = JOB_RUNNING;
  return job_owner;
}

// A member that was run to another step by hand must not stand beside the others.
static void check_length(JobStatus *job_status, const SweepMember *member) {
  bool met_stop_condition = job_status->step < job_status->steps;
  if (job_status->stage != STAGE_DONE || member->steps < 0 || job_status->step == member->steps ||
      (job_status->step < member->steps && met_stop_condition))
    return;
  job_status->stage = job_status->step < member->steps ? STAGE_STOPPED : STAGE_FAILED;
  snprintf(job_status->reason, sizeof job_status->reason, "it ended at step %s, and the sweep at step %s",
           number_grouped(job_status->step).text, number_grouped((uint64_t)member->steps).text);
  job_status->steps = job_status->step > member->steps ? job_status->step : (uint32_t)member->steps;
}

// The sweep has checked those that it looks after.
static void check_settings(JobStatus *job_status, const SweepMember *member) {
  if (job_status->stage != STAGE_DONE || folder_has(member->folder, FOLDER_JOB_ATTEMPT)) return;
  char *path = folder_file(member->folder, FOLDER_PROVENANCE);
  json_t *found = json_load_file(path, 0, NULL);
  if ((uint64_t)json_integer_value(json_object_get(found, "seed")) != member->seed ||
      !json_equal(json_object_get(found, "parameters"), json_object_get(member->provenance, "parameters"))) {
    job_status->stage = STAGE_FAILED;
    snprintf(job_status->reason, sizeof job_status->reason,
             "a run with another seed or other parameters has replaced it");
  }
  json_decref(found);
  free(path);
}

MemberCounts sweep_census(const Sweep *sweep, const JobOwner *job_owner) {
  MemberCounts census = {.job_statuses = NEW(JobStatus, sweep->members.count)};
  for (size_t i = 0; i < sweep->members.count; i++) {
    job_status_read(&census.job_statuses[i], sweep->members.items[i].folder, job_owner);
    check_settings(&census.job_statuses[i], &sweep->members.items[i]);
    check_length(&census.job_statuses[i], &sweep->members.items[i]);
    census.counts[census.job_statuses[i].stage]++;
  }
  return census;
}

void census_print_counts(FILE *stream, const MemberCounts *census) {
  const char *separator = "";
  for (int stage = STAGES; stage-- > 0;) {
    if (census->counts[stage] == 0) continue;
    fprintf(stream, "%s%s %s", separator, number_grouped(census->counts[stage]).text,
            stage_name((Stage)stage));
    separator = ", ";
  }
}
