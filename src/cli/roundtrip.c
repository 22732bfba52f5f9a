#include "cli/command.h"
#include "io/number_text.h"
#include "jobs/folder.h"
#include "jobs/round_trip.h"
#include "jobs/run.h"

#include <strings.h>

static const char *const usual_columns = "speed=vehicle.top_speed,vehicle.safety_time";

static void print_differences(const char *label, const Difference *plain, const Difference *calibrated) {
  printf("  %-26s", label);
  for (const Difference *const *each = (const Difference *const[]){plain, calibrated, NULL}; *each; each++)
    printf("  %6.1f%% (most %4.1f%%)", 100 * (*each)->mean, 100 * (*each)->most);
  putchar('\n');
}

static void print_findings(const RoundTrip *trip, const RoundTripPlan *plan) {
  const Inference *first = &trip->populations[0];
  const Likeness *calibrated = plan->calibrates ? &trip->calibrated : NULL;
  printf("Its own population gave %s and %s. Against those:\n\n  %-26s  %20s  %20s\n", number_of(first->records, "record").text,
         number_of(first->count, "norm").text, "", "as inferred", calibrated ? "calibrated" : "");
  print_differences("defaults differ by", &trip->plain.defaults, calibrated ? &calibrated->defaults : NULL);
  print_differences("bounds differ by", &trip->plain.bounds, calibrated ? &calibrated->bounds : NULL);
  print_differences("shares differ by", &trip->plain.shares, calibrated ? &calibrated->shares : NULL);
  for (size_t i = 0; i < first->width; i++) {
    printf("  mean %-21s  %11.5g (%+5.1f%%)", plan->selection->columns[i], trip->populations[1].columns[i].mean, 100 * trip->plain.means[i]);
    if (calibrated) printf("  %11.5g (%+5.1f%%)", trip->populations[2].columns[i].mean, 100 * calibrated->means[i]);
    putchar('\n');
  }
  if (calibrated)
    printf("\nThe calibration took %s. Its norms are in population-1/" FOLDER_CALIBRATED_NORMS ".\n", number_of(trip->calibration_runs, "run").text);
  else
    puts("\nTraffic slows drivers below the speeds that they want; --calibrate makes up for that.");
  printf("Results are in %s\n", plan->folder);
}

static bool check_model(const Model *model, Error *error) {
  bool draws = false;
  for (size_t i = 0; i < model->sources.count; i++) draws |= model->sources.items[i].profile != NULL;
  return (model_has_roads(model) && draws) ||
         error_at(error, (Origin){model->path, 0}, "a round trip records vehicles, and replaces their profiles; give the model 'roads', and a source with 'profiles'");
}

// Arrivals count only where no detector does.
static bool complete_selection(Selection *selection, const Model *model, Error *error) {
  bool chooses = model->roads.detectors.count == 1;
  for (size_t i = 0; i < selection->tests.count; i++) chooses |= strcasecmp(selection->tests.items[i].column, "detector") == 0;
  return (chooses || selection_add_test(selection, "detector!=arrivals", error)) &&
         (selection->width > 0 || selection_add_columns(selection, usual_columns, error));
}

static void perform(const Options *options, Comm *comm, Error *error) {
  Model *model = run_load_model(options->model, &options->overrides, comm, error);
  if (!model) return;
  char *default_folder = folder_default(model, "-roundtrip");
  Selection selection = selection_copy(&options->selection);
  RoundTripPlan plan = {model, options->overrides, &selection, options->out ? options->out : default_folder, options->overwrite, options->given[OPTION_CALIBRATE], comm};
  RoundTrip *trip = NEW(RoundTrip, 1);
  if (check_model(model, error) && complete_selection(&selection, model, error) && run_check_folder(plan.folder, options->overwrite, comm, error) &&
      round_trip_make(trip, &plan, error) && comm->rank == 0 && !options->quiet)
    print_findings(trip, &plan);
  free(trip);
  selection_free(&selection);
  free(default_folder);
  model_free(model);
}

static const OptionUse OPTIONS[] = {{OPTION_COLUMNS, "of passages.csv (default: speed=vehicle.top_speed,vehicle.safety_time)"},
                                    {OPTION_WHERE, "use only such passages, as in 'time>600'; may be repeated"},
                                    {OPTION_CALIBRATE, "correct the norms until the records come out as the first did"},
                                    {OPTION_OUT, "where results go (default: results/NAME-roundtrip)"},
                                    {OPTION_STEPS, "the steps of each run"},
                                    {OPTION_SEED, "the first run's seed; the others take the next"},
                                    {OPTION_SET, "change one of the model's parameters; may be repeated"},
                                    {OPTION_OVERWRITE, "replace the results that DIR holds"},
                                    {OPTION_QUIET, "print nothing but errors"},
                                    {0}};

const Command COMMAND_ROUNDTRIP = {.name = "roundtrip",
                                   .purpose = "test how well inferred norms reproduce a model's traffic",
                                   .description = "Runs a model, infers norms from its detectors' records, runs it with vehicles drawn from\n"
                                                  "those, infers again, and compares the two sets of norms.",
                                   .options = OPTIONS,
                                   .perform = perform};
