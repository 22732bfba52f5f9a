// Runs the members of a sweep in a pool of local processes.
#include "jobs/sweep/sweep_local.h"

#include "jobs/cluster/launch.h"
#include "jobs/folder/folder.h"
#include "jobs/folder/lock.h"

typedef struct {
  const SweepMember *member; // NULL if the slot is free
  Launch launch;
} Slot;

typedef struct {
  const Sweep *sweep;
  const JobSetting *setting;
  double deadline;
  size_t next, running, collected; // members
  bool speaks;
  bool is_interrupted, is_out_of_time;
} Pool;

static void start_member(Pool *pool, Slot *slot, const Attempt *attempt, Error *error) {
  const SweepMember *member = &pool->sweep->members.items[pool->next];
  JobSetting setting = *pool->setting;
  Resources resources = *setting.resources;
  if (member->ranks) resources.ranks = member->ranks;
  setting.resources = &resources;
  if (setting.wall_time > 0) setting.wall_time = fmax(pool->deadline - process_clock(), 1e-3);
  Arena arena = {0};
  StringList command = job_run_command(&setting, &arena);
  if (launch_start(&slot->launch, command.items, member->folder, attempt, resources.ranks > 1, error)) {
    slot->member = member;
    pool->running++;
  }
  free((void *)command.items);
  arena_free(&arena);
}

static void fill(Pool *pool, Slot *slot, Error *error) {
  for (; !slot->member && pool->next < pool->sweep->members.count && error->status == STATUS_OK;
       pool->next++) {
    Attempt attempt;
    if (attempt_read(&attempt, pool->sweep->members.items[pool->next].folder) &&
        attempt.stage == STAGE_QUEUED)
      start_member(pool, slot, &attempt, error);
    else
      pool->collected++;
  }
}

// No job follows, so what a scheduler would try again has stopped or failed.
static void collect(Pool *pool, Slot *slot, Error *error) {
  Attempt *attempt = &slot->launch.attempt;
  bool has_stopped = slot->launch.status == STATUS_STOPPED;
  bool is_interrupted = pool->is_interrupted || launch_was_signalled();
  if (attempt->stage != STAGE_DONE && attempt->stage != STAGE_FAILED && is_interrupted)
    attempt_set(attempt, STAGE_STOPPED, "the sweep was interrupted");
  if (attempt->stage == STAGE_QUEUED) {
    attempt->stage = has_stopped ? STAGE_STOPPED : STAGE_FAILED;
    pool->is_out_of_time |= has_stopped;
  }
  lock_confirm();
  attempt_write(attempt, slot->member->folder, error);
  pool->running--;
  pool->collected++;
  if (pool->speaks) {
    printf("  [%zu/%zu] %s: %s%s%s\n", pool->collected, pool->sweep->members.count, slot->member->name,
           stage_name(attempt->stage), attempt->reason[0] ? ": " : "", attempt->reason);
    fflush(stdout);
  }
  slot->member = NULL;
}

bool sweep_run_locally(const Sweep *sweep, const JobSetting *setting, uint32_t at_once, bool speaks,
                       Error *error) {
  Pool pool = {.sweep = sweep,
               .setting = setting,
               .deadline = setting->wall_time > 0 ? process_clock() + setting->wall_time : INFINITY,
               .speaks = speaks};
  Slot *slots = NEW(Slot, at_once);
  launch_listen();
  for (bool may_start = true; pool.running > 0 || (may_start && pool.next < sweep->members.count);
       process_pause()) {
    pool.is_interrupted |= launch_was_signalled() || error->status != STATUS_OK ||
                           folder_has(sweep->folder, FOLDER_JOB_CANCELLED);
    for (Slot *slot = slots; slot < slots + at_once; slot++) {
      if (slot->member && pool.is_interrupted) launch_request_stop(&slot->launch);
      if (slot->member && launch_has_ended(&slot->launch)) collect(&pool, slot, error);
      may_start =
          !pool.is_interrupted && !pool.is_out_of_time && (pool.next == 0 || process_clock() < pool.deadline);
      if (may_start) fill(&pool, slot, error);
    }
  }
  free(slots);
  return error->status == STATUS_OK;
}
