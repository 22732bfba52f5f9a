#include "jobs/run.h"

#include "engine/simulation.h"
#include "io/model_copy.h"
#include "io/snapshot.h"
#include "jobs/folder.h"
#include "jobs/progress.h"

typedef struct {
  const Model *model;
  const RunPlan *plan;
  Comm *comm;
  Simulation *simulation;
  Series series; // on rank 0
  RunResult *result;
} Run;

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

static bool clear_folder(const Run *run, Error *error) {
  return !run->plan->replaces || folder_clear(run->plan->replaces, run->model->path, error);
}

static bool open_results(Run *run, Error *error) {
  if (leads(run)) {
    const char *folder = run->plan->folder;
    char *snapshots = folder_file(folder, FOLDER_SNAPSHOTS), *series = folder_file(folder, FOLDER_SERIES),
         *model = folder_file(folder, FOLDER_MODEL);
    if (clear_folder(run, error) && folder_create(folder, error) &&
        (run->model->tuning.snapshot_every == 0 || folder_create(snapshots, error)) &&
        series_open(&run->series, series, run->model, error))
      model_copy_write(run->model, model, error);
    free(snapshots);
    free(series);
    free(model);
  }
  return comm_agree(run->comm, error);
}

static void curve_append(Curve *curve, const Reading *reading, size_t measures) {
  LIST_PUSH(curve->steps, reading->step);
  for (size_t i = 0; i < measures; i++) LIST_PUSH(curve->values, reading->measures[i]);
}

static bool record_reading(Run *run, uint32_t step, Error *error) {
  Reading *reading = &run->result->summary.last;
  Headcount headcount = simulation_headcount(run->simulation);
  *reading = (Reading){step, headcount.agents, headcount.subsumed, headcount.meta_agents, reading->measures};
  simulation_measure(run->simulation, reading->measures);
  if (leads(run)) series_append(&run->series, reading, error);
  if (leads(run) && run->plan->keeps_curve)
    curve_append(&run->result->curve, reading, run->model->measures.count);
  return comm_agree(run->comm, error);
}

static bool record_snapshot(Run *run, uint32_t step, Error *error) {
  Snapshot snapshot = {
      .model = run->model, .step = step, .meta_agents = simulation_meta_agents(run->simulation)};
  snapshot.agents = simulation_agents(run->simulation);
  char *path = folder_snapshot_path(run->plan->folder, step);
  bool written = snapshot_write(&snapshot, path, run->comm, error);
  free(path);
  free(snapshot.meta_agents.items);
  return written;
}

static bool snapshot_is_due(uint32_t every, uint32_t step, bool is_last) {
  return every != 0 && (is_last || (every != UINT32_MAX && step % every == 0));
}

static bool record(Run *run, uint32_t step, bool is_last, Error *error) {
  const Tuning *tuning = &run->model->tuning;
  if ((is_last || step % tuning->series_every == 0) && !record_reading(run, step, error)) return false;
  return !snapshot_is_due(tuning->snapshot_every, step, is_last) || record_snapshot(run, step, error);
}

static bool step_to_end(Run *run, Error *error) {
  const Model *model = run->model;
  Progress progress = {0};
  if (leads(run) && run->plan->shows_progress)
    progress = progress_start(model->steps, model->stop.value != NULL);
  for (bool is_last = false; !is_last;) {
    uint32_t step = simulation_steps_taken(run->simulation);
    run->result->stopped = simulation_should_stop(run->simulation);
    is_last = run->result->stopped || step >= model->steps;
    if (!record(run, step, is_last, error)) break;
    progress_update(&progress, step);
    if (!is_last && !simulation_step(run->simulation, error)) break;
  }
  progress_finish(&progress);
  return error->status == STATUS_OK;
}

static uint64_t count_top_meta_agents(const Run *run) {
  MetaAgents meta_agents = simulation_meta_agents(run->simulation);
  uint64_t count = 0;
  for (size_t i = 0; i < meta_agents.count; i++) count += meta_agents.items[i].parent == 0;
  free(meta_agents.items);
  return comm_total(run->comm, count);
}

// The summary comes last, so that a folder which has one holds a finished run.
static bool summarise(Run *run, Error *error) {
  Summary *summary = &run->result->summary;
  Effort effort = simulation_effort(run->simulation);
  summary->ranks = run->comm->size;
  summary->checksum = simulation_checksum(run->simulation);
  summary->top_meta_agents = count_top_meta_agents(run);
  summary->agent_steps = effort.agent_steps;
  summary->step_seconds = effort.step_seconds;
  summary->rebalances = effort.rebalances;
  summary->spanning_meta_agents = effort.spanning_meta_agents;
  summary->rules_tried = effort.rules_tried;
  if (leads(run) && series_close(&run->series, error)) {
    char *path = folder_file(run->plan->folder, FOLDER_SUMMARY);
    summary_write(summary, run->model, path, error);
    free(path);
  }
  return comm_agree(run->comm, error);
}

bool run_model(const Model *model, const RunPlan *plan, Comm *comm, RunResult *result, Error *error) {
  *result = (RunResult){.summary.last.measures = NEW(double, model->measures.count)};
  Run run = {.model = model, .plan = plan, .comm = comm, .result = result};
  run.simulation = simulation_create(model, comm, error);
  if (!run.simulation) return false;
  bool done = open_results(&run, error) && step_to_end(&run, error) && summarise(&run, error);
  series_close(&run.series, error);
  simulation_free(run.simulation);
  return done;
}

void run_result_free(RunResult *result) {
  free(result->summary.last.measures);
  free(result->curve.steps.items);
  free(result->curve.values.items);
}
