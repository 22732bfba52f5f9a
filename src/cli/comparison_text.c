// Prints the findings of a comparison.
#include "cli/comparison_text.h"

#include "io/number_text.h"
#include "jobs/compare/consistency.h"

#include <string.h>

static void print_speed_verdict(SpeedUp speed_up) {
  Verdict verdict = speed_up_verdict(speed_up);
  double margin = 100 * (SPEED_MARGIN - 1);
  if (isnan(speed_up.low))
    puts(": one seed cannot tell that from noise");
  else if (verdict == VERDICT_BEYOND)
    printf(": abstraction was %s\n", speed_up.ratio > 1 ? "faster" : "slower");
  else if (verdict == VERDICT_WITHIN)
    printf(": the same speed, within %g%%\n", margin);
  else
    printf(": no clear gain or loss of over %g%%\n", margin);
}

static void print_speed(const Comparison *comparison, const FinalMeans *outcome) {
  SpeedUp speed_up = comparison_speed_up(comparison);
  if (isnan(speed_up.ratio)) {
    puts("  time    unknown, as no steps were taken");
    return;
  }
  printf("  time    %s of stepping with it, %s without\n", number_duration(outcome->step_seconds.on).text,
         number_duration(outcome->step_seconds.off).text);
  printf("          speed-up %.2fx", speed_up.ratio);
  if (!isnan(speed_up.low)) printf(" (95%% interval %.2f to %.2f)", speed_up.low, speed_up.high);
  print_speed_verdict(speed_up);
  if (comparison_lengths_differ(comparison))
    printf("          %.6g steps with it, %.6g without; per agent-step the speed-up is %.2fx\n",
           outcome->steps.on, outcome->steps.off, speed_up.per_agent_step);
}

static void print_rules(PairedEstimate tried) {
  if (tried.off == 0) return;
  printf("  rules   %s tried with it, %s without (%+.3g%%)\n", number_rough(tried.on).text,
         number_rough(tried.off).text, 100 * tried.difference / tried.off);
}

static void print_abstracted(const FinalMeans *outcome) {
  double agents = outcome->agents.on, subsumed = outcome->subsumed.on, tops = outcome->top_meta_agents.on;
  if (subsumed == 0)
    printf("  agents  none of %s was abstracted at the end\n", number_rough(agents).text);
  else
    printf("  agents  %s became %s: %s (%.3g%%) ended up in %s meta-agent%s\n", number_rough(agents).text,
           number_rough(agents - subsumed + tops).text, number_rough(subsumed).text, 100 * subsumed / agents,
           number_rough(tops).text, tops == 1 ? "" : "s");
}

static bool excludes_zero(PairedEstimate estimate) {
  return estimate.low > 0 || estimate.high < 0;
}

static void print_row(const Comparison *comparison, const char *name, int width, const char *which,
                      PairedEstimate estimate) {
  size_t seeds = comparison->pairs.count;
  char share[16] = "";
  if (estimate.pairs && estimate.off != 0)
    snprintf(share, sizeof share, "%+.3g%%", 100 * estimate.difference / fabs(estimate.off));
  printf("  %-*s  %-10s %10.5g %10.5g %+10.3g %9s", width, name, which, estimate.on, estimate.off,
         estimate.difference, share);
  if (!isnan(estimate.low))
    printf("  %-9s  %+.3g to %+.3g%s", verdict_name(verdict_on_difference(estimate, comparison->margin)),
           estimate.low, estimate.high, excludes_zero(estimate) ? " *" : "");
  if (estimate.pairs < seeds) printf("  (finite in %zu of %zu seeds)", estimate.pairs, seeds);
  putchar('\n');
}

static int name_width(const Model *model) {
  size_t width = strlen("measure");
  for (size_t i = 0; i < model->measures.count; i++)
    if (strlen(model->measures.items[i].name) > width) width = strlen(model->measures.items[i].name);
  return (int)width;
}

static void print_measures(const Comparison *comparison) {
  const Model *model = comparison->model;
  size_t seeds = comparison->pairs.count;
  int width = name_width(model);
  printf("  %-*s  %-10s %10s %10s %10s %9s%s\n", width, "measure", "", "on", "off", "on - off", "of off",
         seeds > 1 ? "  verdict    95% interval" : "");
  for (size_t i = 0; i < model->measures.count; i++) {
    print_row(comparison, model->measures.items[i].name, width, "last value",
              comparison_at_end(comparison, i));
    print_row(comparison, "", width, "curve mean", comparison_over_curve(comparison, i));
  }
  if (comparison_lengths_differ(comparison))
    puts("  Runs stopped at different steps; each keeps its last values until the longest ends.");
}

// The worse of those on its last value and on its curve.
static Verdict verdict_on_measure(const Comparison *comparison, size_t measure) {
  Verdict last = verdict_on_difference(comparison_at_end(comparison, measure), comparison->margin),
          curve = verdict_on_difference(comparison_over_curve(comparison, measure), comparison->margin);
  return last > curve ? last : curve;
}

static void print_measures_with(const Comparison *comparison, Verdict verdict, const char *opening,
                                const char *ending) {
  const Model *model = comparison->model;
  size_t printed = 0;
  for (size_t i = 0; i < model->measures.count; i++) {
    if (verdict_on_measure(comparison, i) != verdict) continue;
    if (printed++ == 0) printf("  %s %g%%", opening, 100 * comparison->margin);
    printf("%s %s", printed == 1 ? ":" : ",", model->measures.items[i].name);
  }
  if (printed) puts(ending);
}

static bool detects_a_change(const Comparison *comparison) {
  for (size_t i = 0; i < comparison->model->measures.count; i++)
    if (excludes_zero(comparison_at_end(comparison, i)) ||
        excludes_zero(comparison_over_curve(comparison, i)))
      return true;
  return false;
}

static void print_conclusion(const Comparison *comparison) {
  if (comparison->pairs.count == 1) {
    puts("  One seed gives no confidence interval; use --seeds 2 or more.");
    return;
  }
  if (detects_a_change(comparison))
    puts("  * The interval excludes 0: the change is detectable, whether or not it matters.");
  print_measures_with(comparison, VERDICT_BEYOND, "Changed by more than", ".");
  print_measures_with(comparison, VERDICT_UNDECIDED, "Undecided at", ". More --seeds would tell.");
  print_measures_with(comparison, VERDICT_WITHIN, "Kept within", ".");
}

static void print_gain_and_consistency(const Comparison *comparison) {
  SpeedUp speed_up = comparison_speed_up(comparison);
  double saved = speed_up_time_saved(speed_up);
  Consistency consistency = consistency_of(comparison);
  puts("\nIn short");
  if (!isnan(saved))
    printf("  gain         %.1f%% of the stepping time%s\n", saved,
           speed_up.low <= 1 && speed_up.high >= 1 ? ", which is within the noise" : "");
  if (isnan(consistency.value)) {
    puts("  consistency  unknown, as no object was used and no measure was other than 0");
    return;
  }
  printf("  consistency  %.1f%% of %s\n", consistency.value,
         consistency.of_uses ? "the objects' uses" : "the measures' curves, as no object was used");
  if (!isnan(consistency.floor))
    printf("  noise floor  %.1f%%, the consistency of plain runs of different seeds\n", consistency.floor);
}

void findings_print(const Comparison *comparison) {
  FinalMeans outcome = comparison_outcome(comparison);
  puts("\nWhat abstraction saved, in a mean run");
  print_speed(comparison, &outcome);
  print_rules(outcome.rules_tried);
  print_abstracted(&outcome);
  puts("\nWhat it cost in accuracy");
  if (comparison->model->measures.count == 0) {
    puts("  Unknown, as the model has no measures.");
  } else {
    print_measures(comparison);
    print_conclusion(comparison);
  }
  print_gain_and_consistency(comparison);
}
