// Prints the status of runs and sweeps.
#include "cli/job_status_text.h"

#include "io/number_text.h"

enum { MAX_LISTED = 20 };

void print_stage(const JobStatus *job_status) {
  fputs(stage_name(job_status->stage), stdout);
  if (job_status->reason[0]) printf(" (%s)", job_status->reason);
}

void print_failed_members(const Sweep *sweep, const MemberCounts *census) {
  size_t listed = 0;
  for (size_t i = 0; i < sweep->members.count && listed < MAX_LISTED; i++) {
    if (census->job_statuses[i].stage != STAGE_FAILED) continue;
    printf("  %s: ", sweep->members.items[i].name);
    print_stage(&census->job_statuses[i]);
    putchar('\n');
    listed++;
  }
  if (census->counts[STAGE_FAILED] > listed)
    printf("  and %s more\n", number_grouped(census->counts[STAGE_FAILED] - listed).text);
}
