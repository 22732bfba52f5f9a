#include "cli/findings.h"

#include "io/number_text.h"
#include "jobs/consistency.h"

#include <string.h>

static const char *verdict(SpeedUp speed_up) {
  if (isnan(speed_up.low)) return "one seed cannot tell that from noise";
  if (speed_up.low <= 1 && speed_up.high >= 1) return "no clear gain or loss";
  return speed_up.ratio >= 1 ? "abstraction was faster" : "abstraction was slower";
}

static void print_speed(const Comparison *comparison, const Outcome *outcome) {
  SpeedUp speed_up = comparison_speed_up(comparison);
  if (isnan(speed_up.ratio)) {
    puts("  time    unknown, as no steps were taken");
    return;
  }
  printf("  time    %s of stepping with it, %s without\n", number_duration(outcome->step_seconds.on).text,
         number_duration(outcome->step_seconds.off).text);
  printf("          speed-up %.2fx", speed_up.ratio);
  if (!isnan(speed_up.low)) printf(" (95%% interval %.2f to %.2f)", speed_up.low, speed_up.high);
  printf(": %s\n", verdict(speed_up));
  if (comparison_lengths_differ(comparison))
    printf("          %.6g steps with it, %.6g without; per agent-step the speed-up is %.2fx\n",
           outcome->steps.on, outcome->steps.off, speed_up.per_agent_step);
}

static void print_rules(PairedEstimate tried) {
  if (tried.off == 0) return;
  printf("  rules   %s tried with it, %s without (%+.3g%%)\n", number_rough(tried.on).text,
         number_rough(tried.off).text, 100 * tried.difference / tried.off);
}

static void print_abstracted(const Outcome *outcome) {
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

static void print_row(const char *name, int width, const char *which, PairedEstimate estimate, size_t seeds) {
  char share[16] = "";
  if (estimate.pairs && estimate.off != 0)
    snprintf(share, sizeof share, "%+.3g%%", 100 * estimate.difference / fabs(estimate.off));
  printf("  %-*s  %-10s %10.5g %10.5g %+10.3g %9s", width, name, which, estimate.on, estimate.off,
         estimate.difference, share);
  if (!isnan(estimate.low))
    printf("  %+.3g to %+.3g%s", estimate.low, estimate.high, excludes_zero(estimate) ? " *" : "");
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
         seeds > 1 ? "  95% interval" : "");
  for (size_t i = 0; i < model->measures.count; i++) {
    print_row(model->measures.items[i].name, width, "last value", comparison_at_end(comparison, i), seeds);
    print_row("", width, "curve mean", comparison_over_curve(comparison, i), seeds);
  }
  if (comparison_lengths_differ(comparison))
    puts("  Runs stopped at different steps; each keeps its last values until the longest ends.");
}

static void print_conclusion(const Comparison *comparison) {
  const Model *model = comparison->model;
  if (comparison->pairs.count == 1) {
    puts("  One seed gives no confidence interval; use --seeds 2 or more.");
    return;
  }
  size_t changed = 0;
  for (size_t i = 0; i < model->measures.count; i++)
    if (excludes_zero(comparison_at_end(comparison, i)) ||
        excludes_zero(comparison_over_curve(comparison, i)))
      printf("%s%s", changed++ ? ", " : "  * The interval excludes 0. Abstraction changed: ",
             model->measures.items[i].name);
  puts(changed
           ? "."
           : "  No measure changed by more than chance explains; the intervals bound what may be hidden.");
}

static void print_gain_and_consistency(const Comparison *comparison) {
  double saved = speed_up_time_saved(comparison_speed_up(comparison));
  Consistency consistency = consistency_of(comparison);
  puts("\nIn short");
  if (!isnan(saved)) printf("  gain         %.1f%% of the stepping time\n", saved);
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
  Outcome outcome = comparison_outcome(comparison);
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
