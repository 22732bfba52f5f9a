#include "jobs/claim.h"

#include "jobs/folder.h"
#include "jobs/standing.h"

static bool check_for_sweep(const char *folder, Error *error) {
  if (folder_holds_results(folder) || folder_has(folder, FOLDER_JOB_ATTEMPT))
    return error_at(error, (Origin){folder, 0}, "holds a run, not a sweep; choose another folder with --out");
  if (!folder_has(folder, FOLDER_SWEEP) &&
      (folder_has(folder, FOLDER_SWEEP_RUNS) || folder_has(folder, FOLDER_SWEEP_STATISTICS)))
    return error_at(error, (Origin){folder, 0},
                    "a sweep would replace the " FOLDER_SWEEP_RUNS " or " FOLDER_SWEEP_STATISTICS
                    " there; move it, or choose another folder with --out");
  return folder_check_model(folder, FOLDER_JOB_MODEL, error);
}

bool claim_check(const char *folder, ClaimKind kind, const Model *model, Error *error) {
  if (!folder_check(folder, kind != CLAIM_NEW, error)) return false;
  if (kind == CLAIM_SWEEP) return check_for_sweep(folder, error);
  if (folder_has(folder, FOLDER_SWEEP))
    return error_at(error, (Origin){folder, 0}, "holds a sweep, not a run; choose another folder with --out");
  return kind != CLAIM_OVERWRITE || folder_check_clear(folder, model, error);
}

static bool check(const char *folder, ClaimKind kind, const Model *model, bool beside_jobs, Error *error) {
  return claim_check(folder, kind, model, error) && (beside_jobs || standing_check_unqueued(folder, error));
}

// The first look keeps a hopeless claim out of the way of a job that is starting. Only the second is certain.
Lock *claim_take(const char *folder, const char *command, ClaimKind kind, const Model *model,
                 bool beside_jobs, Error *error) {
  Lock *lock = check(folder, kind, model, beside_jobs, error) ? lock_take(folder, command, error) : NULL;
  if (lock && check(folder, kind, model, beside_jobs, error)) return lock;
  lock_release(lock);
  return NULL;
}
