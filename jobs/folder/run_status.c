// Reads and writes status.json.
#include "jobs/folder/run_status.h"

#include "io/json_file.h"
#include "jobs/folder/folder.h"

#include <string.h>
#include <time.h>

static const char *const state_names[] = {"running", "stopped", "failed", "done"};

const char *run_state_name(RunState state) {
  return state_names[state];
}

void run_status_write(RunStatus *status, const char *folder) {
  status->updated = time(NULL);
  json_t *root = json_object();
  json_put_text(root, "state", run_state_name(status->state));
  json_put_text(root, "reason", status->reason);
  json_put_count(root, "step", status->step);
  json_put_count(root, "steps", status->steps);
  json_object_set_new(root, "checkpoint",
                      status->checkpoint < 0 ? json_null() : json_integer(status->checkpoint));
  json_put_real(root, "seconds_per_step", status->step_seconds);
  json_put_count(root, "updated", (uint64_t)status->updated);
  char *path = folder_file(folder, FOLDER_STATUS);
  json_file_write(root, path, &(Error){0});
  free(path);
}

bool run_status_read(RunStatus *status, const char *folder) {
  char *path = folder_file(folder, FOLDER_STATUS);
  json_t *root = json_load_file(path, 0, NULL), *reason = NULL, *checkpoint = NULL;
  free(path);
  const char *state = "";
  json_int_t step = 0, steps = 0, updated = 0;
  *status = (RunStatus){0};
  bool good = json_unpack(root, "{s:s, s:o, s:I, s:I, s:o, s:F, s:I}", "state", &state, "reason", &reason,
                          "step", &step, "steps", &steps, "checkpoint", &checkpoint, "seconds_per_step",
                          &status->step_seconds, "updated", &updated) == 0;
  while (status->state < RUN_DONE && strcmp(state, state_names[status->state]) != 0) status->state++;
  good &= strcmp(state, state_names[status->state]) == 0;
  status->step = (uint32_t)step;
  status->steps = (uint32_t)steps;
  status->updated = updated;
  status->checkpoint = good && json_is_integer(checkpoint) ? json_integer_value(checkpoint) : NO_CHECKPOINT;
  snprintf(status->reason, sizeof status->reason, "%s",
           good && json_is_string(reason) ? json_string_value(reason) : "");
  json_decref(root);
  return good;
}
