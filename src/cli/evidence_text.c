// Prints what an observer has saved, and its estimate of its error.
#include "cli/evidence_text.h"

#include "io/number_text.h"

#include <stdio.h>

static void print_work(double spared) {
  if (spared >= 0)
    printf("  work       %.1f%% spared, by its own count\n", 100 * spared);
  else
    printf("  work       %.1f%% added, by its own count\n", -100 * spared);
}

static void print_tests(const Evidence *evidence) {
  if (evidence->tests == 0)
    puts("  tests      none");
  else
    printf("  tests      %s; the largest drift was %.3g%s\n", number_grouped(evidence->tests).text,
           evidence->largest_drift, evidence->drift_unit);
}

static void print_causes(const Evidence *evidence) {
  size_t printed = 0;
  for (const Cause *cause = evidence->causes; cause < evidence->causes + evidence->cause_count; cause++)
    if (cause->agents > 0)
      printf("  %-9s  %s: %s\n", printed++ ? "" : evidence->leaving, number_of(cause->agents, "agent").text,
             cause->meaning);
  if (!printed) printf("  %-9s  none\n", evidence->leaving);
}

void evidence_print(const Evidence evidence[MAX_OBSERVERS]) {
  for (size_t kind = 0; kind < MAX_OBSERVERS; kind++) {
    if (!evidence[kind].observer) continue;
    printf("Evidence of the %s observer, at a tolerance of %g\n", evidence[kind].observer,
           evidence[kind].tolerance);
    print_work(evidence[kind].work_spared);
    print_tests(&evidence[kind]);
    print_causes(&evidence[kind]);
  }
}
