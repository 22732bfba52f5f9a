#include "cli/standing_text.h"

#include "io/number_text.h"

enum { MOST_LISTED = 20 };

void print_stage(const Standing *standing) {
  fputs(stage_name(standing->stage), stdout);
  if (standing->reason[0]) printf(" (%s)", standing->reason);
}

void print_failed_members(const Sweep *sweep, const Census *census) {
  size_t listed = 0;
  for (size_t i = 0; i < sweep->members.count && listed < MOST_LISTED; i++) {
    if (census->standings[i].stage != STAGE_FAILED) continue;
    printf("  %s: ", sweep->members.items[i].name);
    print_stage(&census->standings[i]);
    putchar('\n');
    listed++;
  }
  if (census->counts[STAGE_FAILED] > listed)
    printf("  and %s more\n", number_grouped(census->counts[STAGE_FAILED] - listed).text);
}
