// Checks that a command may write a folder of results, and locks it.
#include "jobs/cluster/folder_claim.h"

#include "jobs/cluster/job_status.h"
#include "jobs/folder/folder.h"

#include <string.h>

static bool check_for_sweep(const char *folder, Error *error) {
  if (folder_holds_results(folder) || folder_has(folder, FOLDER_JOB_ATTEMPT))
    return error_at(
        error, (Origin){folder, 0},
        "holds a run or a comparison, and no sweep or scaling study; choose another folder with --out");
  if (!folder_has(folder, FOLDER_SWEEP) &&
      (folder_has(folder, FOLDER_SWEEP_RUNS) || folder_has(folder, FOLDER_SWEEP_STATISTICS)))
    return error_at(error, (Origin){folder, 0},
                    "a sweep would replace the " FOLDER_SWEEP_RUNS " or " FOLDER_SWEEP_STATISTICS
                    " there; move it, or choose another folder with --out");
  return folder_check_model(folder, FOLDER_JOB_MODEL, error);
}

bool claim_check(const char *folder, FolderUse kind, const Model *model, Error *error) {
  if (!folder_check(folder, kind != CLAIM_NEW, error)) return false;
  if (kind == CLAIM_SWEEP) return check_for_sweep(folder, error);
  if (folder_has(folder, FOLDER_SWEEP))
    return error_at(error, (Origin){folder, 0},
                    "holds a sweep or a scaling study; choose another folder with --out");
  return kind != CLAIM_OVERWRITE || folder_check_clear(folder, model, error);
}

// Where the scheduler does not answer, as on a laptop with a copy, a resume can still do no harm.
static bool check(const char *folder, const char *command, FolderUse kind, const Model *model, Error *error) {
  if (!claim_check(folder, kind, model, error)) return false;
  bool resumes = kind == CLAIM_RESUME && strcmp(command, "run") == 0;
  return (resumes && folder_is_jobs_model(folder, model)) ||
         job_status_check_unqueued(folder, resumes, error);
}

// The first look keeps a hopeless claim out of the way of a job that is starting. Only the second is certain.
Lock *claim_take(const char *folder, const char *command, FolderUse kind, const Model *model, Error *error) {
  Lock *lock = check(folder, command, kind, model, error) ? lock_take(folder, command, error) : NULL;
  if (lock && check(folder, command, kind, model, error)) return lock;
  lock_release(lock);
  return NULL;
}
