// The main loop of a run: step, record, apply edits, and stop.
#include "jobs/run/run.h"

#include "io/number_text.h"
#include "jobs/folder/folder.h"
#include "jobs/run/object_uses.h"
#include "jobs/run/progress.h"
#include "jobs/run/run_state.h"
#include "loader/edits.h"
#include "loader/load.h"

static const double SECONDS_BETWEEN_STATUSES = 2;

Model *run_agree_on_model(Model *model, const Comm *comm, Error *error) {
  if (comm_agree(comm, error)) return model;
  model_free(model);
  return NULL;
}

Model *run_compile_model(Model *model, const Overrides *overrides, const Comm *comm, Error *error) {
  return run_agree_on_model(model_compile(model, overrides, error), comm, error);
}

Model *run_load_model(const char *path, const Overrides *overrides, const Comm *comm, Error *error) {
  return run_compile_model(model_read(path, error), overrides, comm, error);
}

bool run_claim_folder(Lock **lock, const char *folder, const char *command, FolderUse kind,
                      const Model *model, const Comm *comm, Error *error) {
  *lock = comm->rank == 0 ? claim_take(folder, command, kind, model, error) : NULL;
  return comm_agree(comm, error);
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
  lock_confirm();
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

// False on failure, or if the run has to go back.
static bool record(Run *run, uint32_t step, bool is_last, Error *error) {
  const Output *output = &run->model->output;
  Reading *reading = &run->result->summary.last;
  lock_confirm_if_late();
  recorder_outdate_summary(&run->recorder);
  if (is_due(output->series_every, step, is_last)) {
    if (!recorder_measure(&run->recorder, reading, error)) return false;
    run->goes_back = recorder_is_contradicted(&run->recorder, reading);
    if (run->goes_back) {
      run_depart(run, "this build of holon does not repeat the rows of " FOLDER_SERIES);
      return false;
    }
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
  StopDecision verdict = {0};
  CommCounts before = comm_counts_so_far();
  if (run->plan->may_stop && !is_last)
    verdict = stopping_consult(&run->stopping, (double)simulation_bytes(run->recorder.simulation));
  comm_counts_add_since(&run->recorder.meter.between_steps, &before);
  bool is_scheduled =
      every == UINT32_MAX ? verdict.save || is_last : is_due(every, step, is_last) && (step > 0 || is_last);
  if ((verdict.reason || is_scheduled) && run->recorder.checkpoint != step &&
      recorder_add_checkpoint(&run->recorder, error))
    stopping_note_save(&run->stopping);
  if (leads(run) && run->plan->may_stop) stopping_prepare_notice(run->plan->folder, run->recorder.checkpoint);
  return verdict.reason;
}

static bool should_stop(Recorder *recorder, Error *error) {
  CommCounts before = comm_counts_so_far();
  bool holds = simulation_should_stop(recorder->simulation, error);
  comm_counts_add_since(&recorder->meter.between_steps, &before);
  return holds;
}

static bool take_step(Recorder *recorder, Error *error) {
  CommCounts before = comm_counts_so_far();
  bool good = simulation_step(recorder->simulation, error);
  comm_counts_add_since(&recorder->meter.in_steps, &before);
  recorder->meter.steps++;
  return good;
}

Recorder *run_recorder(Run *run) {
  return &run->recorder;
}

// The step is taken by a copy, so that a run can go on as it was if an edit makes it fail.
static bool take_edited_step(Run *run, size_t count, Error *refusal, Error *error) {
  Recorder *recorder = &run->recorder;
  Model *model = run_revise(run, count, refusal);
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
  if (step < run->recorder.found.reach)
    return error_set(
        refusal, STATUS_BAD_INPUT,
        "the run has results up to step %s, which an edit now would outdate; let it get there, or press "
        "Save and then Load to give them up",
        number_grouped((uint64_t)run->recorder.found.reach).text);
  size_t place = edits_before(run->edits.entries, step + 1);
  if (!edit_log_insert(&run->edits, place, edit, step, refusal)) return false;
  if (!take_edited_step(run, place + 1, refusal, error)) {
    json_array_remove(run->edits.entries, place);
    return false;
  }
  lock_confirm();
  if (leads(run)) edit_log_write(&run->edits, run->plan->folder, error);
  return comm_agree(run->comm, error);
}

static void go_back(Run *run, Error *error) {
  edit_log_cut(&run->edits, edits_before(run->edits.entries, (uint32_t)run->recorder.checkpoint));
  lock_confirm();
  if (leads(run)) edit_log_write(&run->edits, run->plan->folder, error);
  run->resumption.later = LATER_DISCARDED;
  run->goes_back = comm_agree(run->comm, error);
}

// False if no step was taken.
static bool advance(Run *run, uint32_t step, const char **interruption, Error *error) {
  RunControl control = run->plan->control;
  for (Steer steer = STEER_WAIT; steer != STEER_GO;) {
    if (comm_clock() - run->status_at > SECONDS_BETWEEN_STATUSES) report_status(run, RUN_RUNNING, "");
    steer = control.steer ? control.steer(control.context, run, error) : STEER_GO;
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
    // A row's measures are taken first, so that one pass serves it and the condition.
    if (model->stop.value && is_due(model->output.series_every, step, step >= model->steps) &&
        !recorder_measure(&run->recorder, &run->result->summary.last, error))
      break;
    run->result->stopped = should_stop(&run->recorder, error);
    bool is_last = run->result->stopped || step >= model->steps;
    if (error->status == STATUS_OK && record(run, step, is_last, error))
      interruption = save_if_due(run, step, is_last, error);
    progress_update(&progress, step);
    going = !is_last && !interruption && !run->goes_back && error->status == STATUS_OK &&
            advance(run, step, &interruption, error);
  }
  progress_finish(&progress);
  return interruption;
}

static void carry_out(Run *run, Error *error) {
  Summary *summary = &run->result->summary;
  const Recorder *recorder = &run->recorder;
  if (leads(run) && run->plan->shows_progress &&
      recorder->found.reach > simulation_steps_taken(recorder->simulation))
    printf("The results up to step %s stay, and their steps are computed again\n",
           number_grouped((uint64_t)recorder->found.reach).text);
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

// The status comes first, so that one of an earlier end never stands beside a folder that has changed.
static void open_and_run(Run *run, Error *error) {
  run->recorder.checkpoint = run->resumption.checkpoint ? (int64_t)run->resumption.notes.step : NO_CHECKPOINT;
  report_status(run, RUN_RUNNING, "");
  if (recorder_open(&run->recorder, &run->resumption, error))
    carry_out(run, error);
  else
    report_status(run, RUN_FAILED, error->message);
}

// Returns whether the run is to be taken up again from its newest checkpoint, and then leaves in `resumption`
// what is to become of later results.
static bool run_once(const Model *model, const RunPlan *plan, Resumption *resumption, Comm *comm,
                     RunResult *result, Error *error) {
  Run run = {.model = model,
             .plan = plan,
             .comm = comm,
             .result = result,
             .resumption = *resumption,
             .edits.base = model};
  double began = comm_clock();
  Simulation *simulation =
      provenance_share(&run.provenance, model, comm, error) ? run_begin(&run, error) : NULL;
  run.recorder = (Recorder){.folder = plan->folder,
                            .model = run.edited ? run.edited : model,
                            .edits = &run.edits,
                            .provenance = &run.provenance,
                            .simulation = simulation,
                            .comm = comm,
                            .seconds[PHASE_SET_UP] = plan->loading_seconds + comm_clock() - began};
  if (simulation && error->status == STATUS_OK) open_and_run(&run, error);
  *resumption = (Resumption){.later = run.resumption.later, .departure = run.resumption.departure};
  recorder_close(&run.recorder);
  if (simulation) simulation_free(run.recorder.simulation);
  model_free(run.edited);
  json_decref(run.edits.entries);
  stopping_free(&run.stopping);
  resume_free(&run.resumption);
  provenance_free(&run.provenance);
  return run.goes_back && error->status == STATUS_OK;
}

bool run_model(const Model *model, const RunPlan *plan, Comm *comm, RunResult *result, Error *error) {
  *result = (RunResult){.summary.last.measures = NEW(double, model->measures.count)};
  RunPlan next = *plan;
  Lock *lock = plan->within && comm->rank == 0 ? lock_take(plan->folder, "run", error) : NULL;
  if (comm_any(comm, comm->rank == 0 && folder_has(plan->folder, FOLDER_JOB_OVERWRITE) &&
                         folder_is_jobs_model(plan->folder, model))) {
    next.resumes = false;
    next.replaces = plan->folder;
  }
  Resumption resumption = {0};
  while (comm_agree(comm, error) && run_once(model, &next, &resumption, comm, result, error)) {
    next.resumes = true;
    next.replaces = next.edits = NULL;
  }
  stopping_withdraw_notice();
  lock_release(lock);
  return error->status == STATUS_OK;
}

void run_result_free(RunResult *result) {
  free(result->summary.last.measures);
  curve_free(&result->curve);
  curve_free(&result->uses);
}
