#include "cli/findings.h"

#include "io/number_text.h"

#include <string.h>

static const char *verdict(SpeedUp speed_up) {
  if (speed_up.low <= 1 && speed_up.high >= 1) return "no clear gain or loss";
  return speed_up.ratio >= 1 ? "abstraction was faster" : "abstraction was slower";
}

static void print_speed(const Comparison *comparison, const Outcome *outcome) {
  SpeedUp speed_up = comparison_speed_up(comparison);
  if (isnan(speed_up.ratio)) {
    puts("Speed-up: unknown, as no steps were taken.");
    return;
  }
  printf("Speed-up: %.2fx", speed_up.ratio);
  if (!isnan(speed_up.low)) printf(" (95%% interval %.2f to %.2f)", speed_up.low, speed_up.high);
  printf("; %s.\n", verdict(speed_up));
  printf("  A run stepped for %s with it and %s without.\n", number_duration(outcome->step_seconds.on).text,
         number_duration(outcome->step_seconds.off).text);
  if (comparison_lengths_differ(comparison))
    printf("  It took %.6g steps with it and %.6g without; per agent-step the speed-up is %.2fx.\n",
           outcome->steps.on, outcome->steps.off, speed_up.per_agent_step);
}

static void print_abstracted(const Outcome *outcome) {
  if (outcome->subsumed.on == 0)
    printf("Abstracted at the end: none of %.1f agents.\n", outcome->agents.on);
  else
    printf("Abstracted at the end: %.1f of %.1f agents (%.3g%%) subsumed, in %.1f meta-agents.\n",
           outcome->subsumed.on, outcome->agents.on, 100 * outcome->subsumed.on / outcome->agents.on,
           outcome->meta_agents.on);
}

// Returns whether the interval excludes 0.
static bool print_row(const char *name, int width, const char *which, PairedEstimate estimate, size_t seeds) {
  printf("%-*s  %-10s %11.5g %11.5g %+11.4g", width, name, which, estimate.on, estimate.off,
         estimate.difference);
  bool differs = estimate.low > 0 || estimate.high < 0;
  if (!isnan(estimate.low)) printf("  %+.3g to %+.3g%s", estimate.low, estimate.high, differs ? " *" : "");
  if (estimate.pairs < seeds) printf("  (finite in %zu of %zu seeds)", estimate.pairs, seeds);
  putchar('\n');
  return differs;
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
  bool any_differs = false;
  printf("%-*s  %-10s %11s %11s %11s%s\n", width, "measure", "", "on", "off", "on - off",
         seeds > 1 ? "  95% interval" : "");
  for (size_t i = 0; i < model->measures.count; i++) {
    any_differs |= print_row(model->measures.items[i].name, width, "last value",
                             comparison_at_end(comparison, i), seeds);
    any_differs |= print_row("", width, "curve mean", comparison_over_curve(comparison, i), seeds);
  }
  if (any_differs) puts("* The interval excludes 0.");
  if (comparison_lengths_differ(comparison))
    puts("Runs stopped at different steps; each keeps its last values until the longest ends.");
}

void findings_print(const Comparison *comparison) {
  Outcome outcome = comparison_outcome(comparison);
  putchar('\n');
  print_speed(comparison, &outcome);
  print_abstracted(&outcome);
  putchar('\n');
  if (comparison->model->measures.count)
    print_measures(comparison);
  else
    puts("The model has no measures, so what abstraction changes is unknown.");
  if (comparison->pairs.count == 1) puts("One seed gives no confidence interval; use --seeds 2 or more.");
}
