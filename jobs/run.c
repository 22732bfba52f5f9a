#include "jobs/run.h"

#include "io/number_text.h"
#include "jobs/folder.h"
#include "jobs/progress.h"
#include "jobs/run_status.h"
#include "jobs/stopping.h"
#include "jobs/uses.h"
#include "model/edits.h"

#include <unistd.h>

static const double SECONDS_BETWEEN_STATUSES = 2;

struct Run {
  const Model *model;
  const RunPlan *plan;
  Comm *comm;
  RunResult *result;
  Provenance provenance;
  Resumption resumption;
  Recorder recorder;
  Stopping stopping;
  EditLog edits;
  Model *edited; // or NULL
  bool goes_back;
  // On rank 0.
  int lock;
  RunStatus status;
  double status_at;
};

Model *run_load_model(const char *path, const Overrides *overrides, const Comm *comm, Error *error) {
  Model *model = model_load(path, overrides, error);
  if (comm_agree(comm, error)) return model;
  if (model) model_free(model);
  return NULL;
}

bool run_check_folder(const char *folder, bool overwrite, const Comm *comm, Error *error) {
  if (comm->rank == 0) folder_check(folder, overwrite, error);
  return comm_agree(comm, error);
}

static bool leads(const Run *run) {
  return run->comm->rank == 0;
}

static void report_status(Run *run, RunState state, const char *reason) {
  RunStatus *status = &run->status;
  uint32_t step = simulation_steps_taken(run->recorder.simulation);
  double now = comm_clock();
  if (step > status->step && status->steps > 0)
    status->step_seconds = (now - run->status_at) / (step - status->step);
  status->state = state;
  status->step = step;
  status->steps = step > run->model->steps ? step : run->model->steps;
  status->checkpoint = run->recorder.checkpoint;
  snprintf(status->reason, sizeof status->reason, "%s", reason);
  if (leads(run)) run_status_write(status, run->plan->folder);
  run->status_at = now;
}

static void extend_curves(Run *run, const Reading *reading) {
  curve_append(&run->result->curve, reading->step, reading->measures, run->model->measures.count);
  uses_append(&run->result->uses, run->model, run->recorder.simulation);
}

static bool is_due(uint32_t every, uint32_t step, bool is_last) {
  return every != 0 && (is_last || (every != UINT32_MAX && step % every == 0));
}

static bool record(Run *run, uint32_t step, bool is_last, Error *error) {
  const Output *output = &run->model->output;
  Reading *reading = &run->result->summary.last;
  if (is_due(output->series_every, step, is_last)) {
    if (!recorder_measure(&run->recorder, reading, error)) return false;
    if (leads(run) && run->plan->keeps_curves) extend_curves(run, reading);
    if (!recorder_add_row(&run->recorder, reading, error)) return false;
  }
  return (!is_due(output->snapshot_every, step, is_last) || recorder_add_snapshot(&run->recorder, error)) &&
         (!is_due(output->frame_every, step, false) || recorder_add_frame(&run->recorder, error)) &&
         recorder_tend_log(&run->recorder, error);
}

// Returns why the run must stop here, or NULL.
static const char *save_if_due(Run *run, uint32_t step, bool is_last, Error *error) {
  uint32_t every = run->model->output.checkpoint_every;
  Verdict verdict = {0};
  Traffic before = traffic_so_far();
  if (run->plan->may_stop && !is_last)
    verdict = stopping_consult(&run->stopping, (double)simulation_bytes(run->recorder.simulation));
  traffic_add_since(&run->recorder.meter.between_steps, &before);
  bool is_scheduled =
      every == UINT32_MAX ? verdict.save || is_last : is_due(every, step, is_last) && (step > 0 || is_last);
  if ((verdict.reason || is_scheduled) && run->recorder.checkpoint != step &&
      recorder_add_checkpoint(&run->recorder, error))
    stopping_note_save(&run->stopping);
  return verdict.reason;
}

static bool should_stop(Recorder *recorder, Error *error) {
  Traffic before = traffic_so_far();
  bool holds = simulation_should_stop(recorder->simulation, error);
  traffic_add_since(&recorder->meter.between_steps, &before);
  return holds;
}

static bool take_step(Recorder *recorder, Error *error) {
  Traffic before = traffic_so_far();
  bool good = simulation_step(recorder->simulation, error);
  traffic_add_since(&recorder->meter.in_steps, &before);
  recorder->meter.steps++;
  return good;
}

Recorder *run_recorder(Run *run) {
  return &run->recorder;
}

static Model *revise(const Run *run, size_t count, Error *error) {
  Model *model = model_revise(run->model, (Revision){run->edits.entries, count, NULL}, error);
  if (comm_agree(run->comm, error)) return model;
  model_free(model);
  return NULL;
}

// The step is taken by a copy, so that a run can go on as it was if an edit makes it fail.
static bool take_edited_step(Run *run, size_t count, Error *refusal, Error *error) {
  Recorder *recorder = &run->recorder;
  Model *model = revise(run, count, refusal);
  Simulation *simulation = model && recorder_flush(recorder, error)
                               ? simulation_adopt(model, recorder->simulation, refusal)
                               : NULL;
  if (!simulation || !simulation_step(simulation, refusal)) {
    if (simulation) simulation_free(simulation);
    model_free(model);
    return false;
  }
  simulation_free(recorder->simulation);
  model_free(run->edited);
  recorder->simulation = simulation;
  recorder->model = run->edited = model;
  recorder->meter.steps++;
  run->edits.made = count;
  return true;
}

bool run_edit(Run *run, const json_t *edit, Error *refusal, Error *error) {
  uint32_t step = simulation_steps_taken(run->recorder.simulation);
  size_t place = edits_before(run->edits.entries, step + 1);
  if (!edit_log_insert(&run->edits, place, edit, step, refusal)) return false;
  if (!take_edited_step(run, place + 1, refusal, error)) {
    json_array_remove(run->edits.entries, place);
    return false;
  }
  if (leads(run)) edit_log_write(&run->edits, run->plan->folder, error);
  return comm_agree(run->comm, error);
}

static void go_back(Run *run, Error *error) {
  edit_log_cut(&run->edits, edits_before(run->edits.entries, (uint32_t)run->recorder.checkpoint));
  if (leads(run)) edit_log_write(&run->edits, run->plan->folder, error);
  run->goes_back = comm_agree(run->comm, error);
}

// False if no step was taken.
static bool advance(Run *run, uint32_t step, const char **interruption, Error *error) {
  Helm helm = run->plan->helm;
  for (Steer steer = STEER_WAIT; steer != STEER_GO;) {
    if (comm_clock() - run->status_at > SECONDS_BETWEEN_STATUSES) report_status(run, RUN_RUNNING, "");
    steer = helm.steer ? helm.steer(helm.context, run, error) : STEER_GO;
    if (steer == STEER_WAIT && error->status == STATUS_OK)
      *interruption = save_if_due(run, step, false, error);
    if (steer == STEER_GO_BACK) go_back(run, error);
    if (error->status != STATUS_OK || *interruption || run->goes_back) return false;
    if (steer == STEER_STEPPED) return true;
  }
  size_t due = edit_log_due(&run->edits, step);
  return due > run->edits.made ? take_edited_step(run, due, error, error) : take_step(&run->recorder, error);
}

// Returns why it stopped early, or NULL.
static const char *step_to_end(Run *run, Error *error) {
  const Model *model = run->model;
  Progress progress = {0};
  if (leads(run) && run->plan->shows_progress)
    progress = progress_start(simulation_steps_taken(run->recorder.simulation), model->steps,
                              model->stop.value != NULL);
  const char *interruption = NULL;
  for (bool going = true; going;) {
    uint32_t step = simulation_steps_taken(run->recorder.simulation);
    run->result->stopped = should_stop(&run->recorder, error);
    bool is_last = run->result->stopped || step >= model->steps;
    if (error->status == STATUS_OK && record(run, step, is_last, error))
      interruption = save_if_due(run, step, is_last, error);
    progress_update(&progress, step);
    going =
        !is_last && !interruption && error->status == STATUS_OK && advance(run, step, &interruption, error);
  }
  progress_finish(&progress);
  return interruption;
}

static void carry_out(Run *run, Error *error) {
  Summary *summary = &run->result->summary;
  report_status(run, RUN_RUNNING, "");
  if (run->plan->may_stop) run->stopping = stopping_start(run->comm, run->plan->folder, run->plan->wall_time);
  const char *interruption = step_to_end(run, error);
  // What led up to a failure is worth keeping, and a second failure would only hide the first.
  recorder_flush(&run->recorder, error->status == STATUS_OK ? error : &(Error){0});
  if (run->goes_back && error->status == STATUS_OK) return;
  summary->finished = !interruption;
  if (error->status == STATUS_OK && interruption) recorder_measure(&run->recorder, &summary->last, error);
  if (error->status != STATUS_OK || !recorder_summarise(&run->recorder, summary, error)) {
    report_status(run, RUN_FAILED, error->message);
    return;
  }
  report_status(run, interruption ? RUN_STOPPED : RUN_DONE, interruption ? interruption : "");
  if (interruption)
    error_set(error, STATUS_STOPPED,
              "stopped with a checkpoint at step %s of %s, as %s; add --resume to go on",
              number_grouped(summary->last.step).text, number_grouped(run->model->steps).text, interruption);
}

// The folder is checked again under the lock, since another run may have filled it meanwhile.
static bool claim_folder(Run *run, Error *error) {
  const RunPlan *plan = run->plan;
  bool replaces_own = plan->replaces == plan->folder;
  if (leads(run) &&
      (!plan->replaces || replaces_own || folder_clear(plan->replaces, run->model->path, error)) &&
      folder_create(plan->folder, error) && (run->lock = run_lock_take(plan->folder, error)) >= 0) {
    if (replaces_own)
      folder_clear(plan->folder, run->model->path, error);
    else
      folder_check(plan->folder, plan->resumes || plan->replaces, error);
  }
  return comm_agree(run->comm, error);
}

static bool finished_without_checkpoint(const Run *run) {
  RunStatus status;
  return !run->resumption.checkpoint &&
         comm_any(run->comm, leads(run) && run_status_read(&status, run->plan->folder) &&
                                 status.state == RUN_DONE &&
                                 (status.step >= run->model->steps || status.step < status.steps));
}

// All the edits are tried on the model now, so that a bad log fails at once.
static bool find_edits(Run *run, Error *error) {
  const RunPlan *plan = run->plan;
  const CheckpointNotes *notes = &run->resumption.notes;
  if (!edit_log_open(&run->edits, plan->edits, plan->resumes ? plan->folder : NULL, notes->edits, notes->step,
                     run->comm, error))
    return false;
  if (json_array_size(run->edits.entries) > run->edits.made)
    model_free(revise(run, json_array_size(run->edits.entries), error));
  if (error->status == STATUS_OK && run->edits.made > 0) run->edited = revise(run, run->edits.made, error);
  return error->status == STATUS_OK;
}

// A new run leaves the folder alone until its agents are in place, so that a bad model costs no results.
static Simulation *begin(Run *run, Error *error) {
  const Resumption *found = &run->resumption;
  if (!run->plan->resumes) {
    Simulation *simulation = find_edits(run, error) ? simulation_create(run->model, run->comm, error) : NULL;
    if (simulation) claim_folder(run, error);
    return simulation;
  }
  if (!claim_folder(run, error) ||
      !resume_find(&run->resumption, run->plan->folder, &run->provenance, run->comm, error))
    return NULL;
  run->result->was_finished = finished_without_checkpoint(run);
  if (run->result->was_finished || !find_edits(run, error)) return NULL;
  if (!found->checkpoint) return simulation_create(run->model, run->comm, error);
  if (leads(run) && run->plan->shows_progress)
    printf("Resuming from step %s\n", number_grouped(found->notes.step).text);
  if (leads(run) && run->model->adhesion.on && found->notes.adaptive != run->model->adhesion.adaptive)
    fprintf(stderr, "holon: warning: this run keeps the %s schedule that it began with\n",
            found->notes.adaptive ? "adaptive" : "fixed");
  return simulation_restore(run->edited ? run->edited : run->model, found->checkpoint, &found->notes,
                            run->comm, error);
}

// Returns whether the run is to be taken up again from its newest checkpoint.
static bool run_once(const Model *model, const RunPlan *plan, Comm *comm, RunResult *result, Error *error) {
  Run run = {.model = model, .plan = plan, .comm = comm, .result = result, .edits.base = model, .lock = -1};
  double began = comm_clock();
  Simulation *simulation = provenance_share(&run.provenance, model, comm, error) ? begin(&run, error) : NULL;
  run.recorder = (Recorder){.folder = plan->folder,
                            .model = run.edited ? run.edited : model,
                            .edits = &run.edits,
                            .provenance = &run.provenance,
                            .simulation = simulation,
                            .comm = comm,
                            .seconds[PHASE_SET_UP] = comm_clock() - began};
  if (simulation && error->status == STATUS_OK && recorder_open(&run.recorder, &run.resumption, error))
    carry_out(&run, error);
  recorder_close(&run.recorder);
  if (simulation) simulation_free(run.recorder.simulation);
  model_free(run.edited);
  json_decref(run.edits.entries);
  if (run.lock >= 0) close(run.lock);
  stopping_free(&run.stopping);
  resume_free(&run.resumption);
  provenance_free(&run.provenance);
  return run.goes_back && error->status == STATUS_OK;
}

bool run_model(const Model *model, const RunPlan *plan, Comm *comm, RunResult *result, Error *error) {
  *result = (RunResult){.summary.last.measures = NEW(double, model->measures.count)};
  RunPlan next = *plan;
  while (run_once(model, &next, comm, result, error)) {
    next.resumes = true;
    next.replaces = next.edits = NULL;
  }
  return error->status == STATUS_OK;
}

void run_result_free(RunResult *result) {
  free(result->summary.last.measures);
  curve_free(&result->curve);
  curve_free(&result->uses);
}
