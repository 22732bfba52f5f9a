#include "jobs/round_trip.h"

#include "io/json_file.h"
#include "io/norms_file.h"
#include "io/norms_plot.h"
#include "jobs/folder.h"
#include "jobs/run.h"

#include <string.h>

enum { OWN, PLAIN, CALIBRATED };

// In deviations of the first population's column.
static const double close_enough = 0.02;
static const double most_stretch = 3;

typedef struct {
  const RoundTripPlan *plan;
  Arena paths;
  uint64_t runs;
} Journey;

static const char *path_in(Journey *journey, int population, const char *file) {
  char *name = arena_adopt(&journey->paths, memory_printf("population-%d%s%s", population + 1, file ? "/" : "", file ? file : ""));
  return arena_adopt(&journey->paths, folder_file(journey->plan->folder, name));
}

static void infer(Journey *journey, int population, Inference *inference, Error *error) {
  const Selection *selection = journey->plan->selection;
  const char *passages = path_in(journey, population, FOLDER_PASSAGES);
  Records records;
  if (records_read(&records, passages, selection, error) && inference_make(inference, &records, passages, error) &&
      norms_file_write(inference, selection, ROUND_TRIP_GENERATOR, path_in(journey, population, FOLDER_NORMS), error))
    norms_plot_write(inference, &records, selection, path_in(journey, population, FOLDER_NORMS_PLOT), error);
  records_free(&records);
}

// Each run has a seed of its own. `norms` names a file of the first population, or is NULL.
static bool observe(Journey *journey, int population, const char *norms, Inference *inference, Error *error) {
  const RoundTripPlan *plan = journey->plan;
  Overrides overrides = plan->overrides;
  overrides.has_seed = overrides.has_snapshot_every = overrides.has_checkpoint_every = true;
  overrides.seed = (plan->model->seed + journey->runs++) % (LARGEST_SEED + 1);
  overrides.snapshot_every = overrides.checkpoint_every = 0;
  overrides.population = norms ? ROUND_TRIP_GENERATOR : NULL;
  overrides.population_file = norms ? arena_adopt(&journey->paths, folder_absolute(path_in(journey, OWN, norms))) : NULL;
  Model *model = run_load_model(plan->model->path, &overrides, plan->comm, error);
  if (!model) return false;
  RunPlan run = {.folder = path_in(journey, population, NULL)};
  run.replaces = norms ? run.folder : plan->overwrites ? plan->folder : NULL;
  RunResult result;
  if (run_model(model, &run, plan->comm, &result, error) && plan->comm->rank == 0) infer(journey, population, inference, error);
  run_result_free(&result);
  model_free(model);
  return comm_agree(plan->comm, error);
}

// Values at `from` go to `to`, and the others keep their distance from it times `stretch`.
static void transform(Inference *inference, size_t column, double from, double to, double stretch) {
  for (InferredNorm *norm = inference->norms; norm < inference->norms + inference->count; norm++) {
    CutNormal *parameter = &norm->parameters[column];
    double *values[] = {&parameter->low, &parameter->high, &parameter->mean, &norm->usual[column]};
    for (size_t i = 0; i < LENGTH(values); i++) *values[i] = to + (*values[i] - from) * stretch;
    parameter->deviation *= stretch;
  }
  inference->columns[column].mean = to;
  inference->columns[column].deviation *= stretch;
}

// A driver in traffic falls short of the speed that it wants, so a measured column is not yet the field that
// it sets. This moves and stretches each such column by what the last run missed. False if that was little.
static bool correct(Inference *drawn, const Inference *wanted, const Inference *found, const Selection *selection) {
  bool missed = false;
  for (size_t i = 0; i < drawn->width; i++) {
    ColumnFit goal = wanted->columns[i], seen = found->columns[i], given = drawn->columns[i];
    if (strcasecmp(selection->columns[i], selection->fields[i]) == 0 || !(seen.deviation > 0 && goal.deviation > 0)) continue;
    missed |= fmax(fabs(seen.mean - goal.mean), fabs(seen.deviation - goal.deviation)) > close_enough * goal.deviation;
    transform(drawn, i, given.mean, given.mean + goal.mean - seen.mean,
              fmin(goal.deviation / seen.deviation, most_stretch * goal.deviation / given.deviation));
  }
  return missed;
}

// The last run is on a seed that no correction has seen.
static bool calibrate(Journey *journey, RoundTrip *trip, Error *error) {
  const RoundTripPlan *plan = journey->plan;
  Inference *drawn = memcpy(NEW(Inference, 1), &trip->populations[OWN], sizeof *drawn);
  bool goes_on = true;
  for (int last = PLAIN; goes_on; last = CALIBRATED) {
    if (plan->comm->rank == 0) {
      goes_on = correct(drawn, &trip->populations[OWN], &trip->populations[last], plan->selection);
      norms_file_write(drawn, plan->selection, ROUND_TRIP_GENERATOR, path_in(journey, OWN, FOLDER_CALIBRATED_NORMS), error);
    }
    comm_broadcast(plan->comm, &goes_on, sizeof goes_on, 0);
    goes_on &= ++trip->calibration_runs < MOST_CALIBRATION_RUNS;
    goes_on &= comm_agree(plan->comm, error) && observe(journey, CALIBRATED, FOLDER_CALIBRATED_NORMS, &trip->populations[CALIBRATED], error);
  }
  free(drawn);
  return error->status == STATUS_OK;
}

static void put_difference(json_t *object, const char *key, Difference difference) {
  json_t *entry = json_put_object(object, key);
  json_put_real(entry, "mean", difference.mean);
  json_put_real(entry, "most", difference.most);
}

static void put_population(json_t *object, const Inference *inference, const Selection *selection, const Likeness *likeness) {
  json_put_count(object, "records", inference->records);
  json_put_count(object, "norms", inference->count);
  json_t *means = json_put_object(object, "means");
  for (size_t i = 0; i < inference->width; i++) json_put_real(means, selection->columns[i], inference->columns[i].mean);
  if (!likeness) return;
  put_difference(object, "defaults", likeness->defaults);
  put_difference(object, "bounds", likeness->bounds);
  put_difference(object, "shares", likeness->shares);
}

static void conclude(Journey *journey, RoundTrip *trip, Error *error) {
  const RoundTripPlan *plan = journey->plan;
  json_t *root = json_object();
  trip->plain = likeness_of(&trip->populations[OWN], &trip->populations[PLAIN]);
  put_population(json_put_object(root, "original"), &trip->populations[OWN], plan->selection, NULL);
  put_population(json_put_object(root, "inferred"), &trip->populations[PLAIN], plan->selection, &trip->plain);
  if (plan->calibrates) {
    trip->calibrated = likeness_of(&trip->populations[OWN], &trip->populations[CALIBRATED]);
    put_population(json_put_object(root, "calibrated"), &trip->populations[CALIBRATED], plan->selection, &trip->calibrated);
  }
  json_file_write(root, arena_adopt(&journey->paths, folder_file(plan->folder, FOLDER_ROUND_TRIP)), error);
}

bool round_trip_make(RoundTrip *trip, const RoundTripPlan *plan, Error *error) {
  Journey journey = {.plan = plan};
  if (observe(&journey, OWN, NULL, &trip->populations[OWN], error) && observe(&journey, PLAIN, FOLDER_NORMS, &trip->populations[PLAIN], error) &&
      (!plan->calibrates || calibrate(&journey, trip, error)) && plan->comm->rank == 0)
    conclude(&journey, trip, error);
  arena_free(&journey.paths);
  return comm_agree(plan->comm, error);
}
