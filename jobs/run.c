#include "jobs/run.h"

#include "io/input_copy.h"
#include "io/model_copy.h"
#include "io/number_text.h"
#include "jobs/attempt.h"
#include "jobs/folder.h"
#include "jobs/progress.h"
#include "jobs/run_status.h"
#include "jobs/stopping.h"
#include "jobs/uses.h"
#include "model/edits.h"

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
  Model *edited;  // or NULL
  bool goes_back; // to the newest checkpoint, with later results as `resumption` then says
  // On rank 0.
  RunStatus status;
  double status_at;
};

Model *run_compile_model(Model *model, const Overrides *overrides, const Comm *comm, Error *error) {
  model = model_compile(model, overrides, error);
  if (comm_agree(comm, error)) return model;
  model_free(model);
  return NULL;
}

Model *run_load_model(const char *path, const Overrides *overrides, const Comm *comm, Error *error) {
  return run_compile_model(model_read(path, error), overrides, comm, error);
}

bool run_claim_folder(Lock **lock, const char *folder, const char *command, ClaimKind kind,
                      const Model *model, const Comm *comm, Error *error) {
  *lock = comm->rank == 0 ? claim_take(folder, command, kind, model, error) : NULL;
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

static void depart(Run *run, const char *cause) {
  run->resumption.later = LATER_SET_ASIDE;
  run->resumption.departure = cause;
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
      depart(run, "this build of holon does not repeat the rows of " FOLDER_SERIES);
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
  if (leads(run) && run->plan->may_stop) stopping_prepare_notice(run->plan->folder, run->recorder.checkpoint);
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

static void take_from_jobs(const Run *run) {
  const char *folder = run->plan->within ? run->plan->within : run->plan->folder;
  if (!folder_is_jobs_model(folder, run->model))
    folder_forget_jobs(folder);
  else
    folder_remove(folder, FOLDER_JOB_OVERWRITE);
}

// It waits until the starting agents are in place, so that a bad model costs no results.
static bool make_room(Run *run, Error *error) {
  const RunPlan *plan = run->plan;
  lock_confirm();
  if (leads(run) && (!plan->replaces || folder_clear(plan->replaces, run->model, error))) {
    take_from_jobs(run);
    if (plan->within) inputs_keep(run->model, plan->within, error);
  }
  return comm_agree(run->comm, error);
}

static bool verify_inputs(const Run *run, Error *error) {
  if (leads(run)) inputs_verify(run->model, !run->resumption.checkpoint, error);
  return comm_agree(run->comm, error);
}

// A finished run is taken up only to put back what its last checkpoint can give.
static bool needs_repair(const Run *run, uint32_t step) {
  const char *folder = run->plan->folder;
  char *series = folder_file(folder, FOLDER_SERIES);
  bool lacks = series_last_step(series) != step ||
               (run->model->output.snapshot_every != 0 && folder_last_step(folder, FOLDER_SNAPSHOTS) != step);
  free(series);
  return lacks && run->resumption.checkpoint && run->resumption.notes.step == step &&
         step <= run->model->steps;
}

static bool check_goal(Run *run, Error *error) {
  int64_t finished_at = -1;
  RunStatus status;
  if (leads(run) && attempt_is_needless(run->plan->folder, run->model->steps) &&
      run_status_read(&status, run->plan->folder) && !needs_repair(run, status.step))
    finished_at = status.step;
  else if (leads(run))
    resume_check_steps(run->plan->folder, run->model->steps, error);
  comm_broadcast(run->comm, &finished_at, sizeof finished_at, 0);
  run->result->was_finished = finished_at >= 0;
  if (run->result->was_finished) run->result->summary.last.step = (uint32_t)finished_at;
  return comm_agree(run->comm, error);
}

// On rank 0: whether the run is known to take another course than the results that it finds.
static void foresee_departure(Run *run) {
  const char *folder = run->plan->folder;
  char *copy = folder_file(folder, FOLDER_MODEL);
  json_t *edits = edit_log_read(folder, &(Error){0});
  if (!model_copy_is_of_this_version(copy) || run->resumption.notes.is_outdated)
    depart(run, "another version of holon began this run, and this one may take another course");
  else if (!json_equal(edits, run->edits.entries))
    depart(run, "the run goes on with other edits than it had");
  json_decref(edits);
  free(copy);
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

static Simulation *begin(Run *run, Error *error) {
  const Resumption *found = &run->resumption;
  const char *folder = run->plan->folder;
  if (leads(run) && run->plan->may_stop)
    stopping_prepare_notice(folder, run->plan->resumes ? folder_last_step(folder, FOLDER_CHECKPOINTS)
                                                       : NO_CHECKPOINT);
  if (!run->plan->resumes) {
    Simulation *simulation = verify_inputs(run, error) && find_edits(run, error)
                                 ? simulation_create(run->model, run->comm, error)
                                 : NULL;
    if (simulation) make_room(run, error);
    return simulation;
  }
  if (!resume_find(&run->resumption, folder, &run->provenance, run->comm, error) || !check_goal(run, error))
    return NULL;
  if (!run->result->was_finished && (!verify_inputs(run, error) || !find_edits(run, error))) return NULL;
  if (leads(run)) take_from_jobs(run);
  if (run->result->was_finished) return NULL;
  if (leads(run) && found->later == LATER_KEPT && folder_holds_results(folder)) foresee_departure(run);
  if (!found->checkpoint) return simulation_create(run->model, run->comm, error);
  if (leads(run) && run->plan->shows_progress)
    printf("Resuming from step %s\n", number_grouped(found->notes.step).text);
  if (leads(run) && run->model->adhesion.on && found->notes.adaptive != run->model->adhesion.adaptive)
    fprintf(stderr, "holon: warning: this run keeps the %s schedule that it began with\n",
            found->notes.adaptive ? "adaptive" : "fixed");
  return simulation_restore(run->edited ? run->edited : run->model, found->checkpoint, &found->notes,
                            run->comm, error);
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
  Simulation *simulation = provenance_share(&run.provenance, model, comm, error) ? begin(&run, error) : NULL;
  run.recorder = (Recorder){.folder = plan->folder,
                            .model = run.edited ? run.edited : model,
                            .edits = &run.edits,
                            .provenance = &run.provenance,
                            .simulation = simulation,
                            .comm = comm,
                            .seconds[PHASE_SET_UP] = comm_clock() - began};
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
  lock_release(lock);
  return error->status == STATUS_OK;
}

void run_result_free(RunResult *result) {
  free(result->summary.last.measures);
  curve_free(&result->curve);
  curve_free(&result->uses);
}
