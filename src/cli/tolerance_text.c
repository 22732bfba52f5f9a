// Prints the course and the result of a search for a tolerance.
#include "cli/tolerance_text.h"

#include "formats/yaml.h"
#include "io/number_text.h"

static NumberText percent(double share) {
  NumberText text = {"infinite"};
  if (isfinite(share)) snprintf(text.text, sizeof text.text, "%.*f%%", share < 0.1 ? 2 : 1, 100 * share);
  return text;
}

static const char *measure_of(Deviation deviation, const Model *model) {
  return model->measures.items[deviation.measure].name;
}

static void print_columns(void) {
  puts("  candidate  tolerance  speed-up     error");
}

void tolerance_print_heading(const Calibration *calibration, const Model *model, int ranks) {
  printf("Searching %s for the fastest tolerance of %s with an error within %g%%: %s on %s\n", model->name,
         calibration->names, 100 * calibration->allowed_error, number_of(SEARCH_SEEDS, "seed").text,
         number_of((uint64_t)ranks, "rank").text);
  print_columns();
  fflush(stdout);
}

static void end_with_judgement(const Calibration *calibration, const Score *score, const Model *model) {
  if (score->error.share > 0) printf(" in %s", measure_of(score->error, model));
  puts(calibration_allows(calibration, score) ? "" : ": too much");
  fflush(stdout);
}

void tolerance_print_candidate(const Calibration *calibration, size_t candidate, const Score *score,
                               const Model *model) {
  if (calibration->confirmation_count > 0) print_columns();
  printf("  %9zu  %9g", candidate + 1, calibration->candidates[candidate].tolerance);
  printf("  %7.2fx  %8s", score->speed_up.ratio, percent(score->error.share).text);
  end_with_judgement(calibration, score, model);
}

void tolerance_print_confirming(const Calibration *calibration, size_t candidate, uint32_t seeds) {
  printf("\nConfirming candidate %zu%s on %s\n", candidate + 1,
         calibration_allows(calibration, &calibration->candidates[candidate].score)
             ? ""
             : ", the closest though with too large an error,",
         number_of(seeds, "fresh seed").text);
  fflush(stdout);
}

void tolerance_print_confirmation(const Calibration *calibration, const Score *score, const Model *model) {
  printf("  speed-up %.2fx, error %s", score->speed_up.ratio, percent(score->error.share).text);
  end_with_judgement(calibration, score, model);
}

static void print_noise(const Calibration *calibration, const Model *model) {
  Deviation fresh = calibration_last_confirmation(calibration)->score.noise,
            searched = calibration->candidates[0].score.noise;
  bool is_fresh = fresh.share > calibration->allowed_error;
  Deviation noise = is_fresh ? fresh : searched;
  if (noise.share <= calibration->allowed_error) return;
  printf("  Other seeds alone would give '%s' an error of about %s in the %s, which is over the bound.\n"
         "  A tolerance that changes the course of a run may thus pass or fail by chance. Try %s,\n"
         "  a larger --tolerance, or a model without that measure.\n",
         measure_of(noise, model), percent(noise.share).text, is_fresh ? "confirmation" : "search",
         is_fresh ? "more --seeds, more agents" : "more agents");
}

void tolerance_print_verdict(const Calibration *calibration, const Model *model) {
  const Confirmation *last = calibration_last_confirmation(calibration);
  double tolerance = 100 * calibration->allowed_error;
  puts("\nWhat the search found");
  if (!calibration_allows(calibration, &last->score))
    printf("  No settings were confirmed within %g%%. The findings above are of candidate %zu.\n", tolerance,
           last->candidate + 1);
  else if (score_is_faster(&last->score))
    printf("  Candidate %zu kept within %g%% on fresh seeds, with a speed-up of %.2fx.\n",
           last->candidate + 1, tolerance, last->score.speed_up.ratio);
  else
    printf("  Candidate %zu kept within %g%% on fresh seeds, but was not clearly faster than the plain run.\n"
           "  %s\n",
           last->candidate + 1, tolerance,
           last->score.speed_up.ratio > 1 ? "More --seeds or a larger run may tell."
                                          : "At this size and accuracy, --abstraction off serves as well.");
  print_noise(calibration, model);
}

void tolerance_print_settings(const Model *tuned, const char *path) {
  Yaml observers_alone = {.kind = YAML_MAP, .items = yaml_get(tuned->document, "observers"), .count = 1};
  char *text = yaml_to_text(&observers_alone, path, &(Error){0});
  printf("\nThese settings are in %s:\n\n%s", path, text ? text : "");
  free(text);
}
