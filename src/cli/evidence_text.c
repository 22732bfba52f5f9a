#include "cli/evidence_text.h"

#include "io/number_text.h"

#include <stdio.h>

typedef struct {
  const char *drift_unit, *left;
} Wording;

static const Wording WORDINGS[EVIDENCE_KINDS] = {
    [EVIDENCE_OF_BODIES] = {" radii", "woken"}, [EVIDENCE_OF_GROUPS] = {"", "split off"}};

static void print_work(double spared) {
  if (spared >= 0)
    printf("  work       %.1f%% spared, by its own count\n", 100 * spared);
  else
    printf("  work       %.1f%% added, by its own count\n", -100 * spared);
}

static void print_tests(const Evidence *evidence, Wording wording) {
  if (evidence->tests == 0)
    puts("  tests      none");
  else
    printf("  tests      %s; the largest drift was %.3g%s\n", number_grouped(evidence->tests).text,
           evidence->largest_drift, wording.drift_unit);
}

static void print_causes(const Evidence *evidence, Wording wording) {
  size_t printed = 0;
  for (const Cause *cause = evidence->causes; cause < evidence->causes + evidence->cause_count; cause++)
    if (cause->agents > 0)
      printf("  %-9s  %s: %s\n", printed++ ? "" : wording.left, number_of(cause->agents, "agent").text,
             cause->meaning);
  if (!printed) printf("  %-9s  none\n", wording.left);
}

void evidence_print(const Evidence evidence[EVIDENCE_KINDS]) {
  for (size_t kind = 0; kind < EVIDENCE_KINDS; kind++) {
    if (!evidence[kind].observer) continue;
    printf("Evidence of the %s observer, at a tolerance of %g\n", evidence[kind].observer,
           evidence[kind].tolerance);
    print_work(evidence[kind].work_spared);
    print_tests(&evidence[kind], WORDINGS[kind]);
    print_causes(&evidence[kind], WORDINGS[kind]);
  }
}
