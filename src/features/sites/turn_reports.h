// Tells other ranks what turns have done. A rank that has a ghost of an agent's site hears when its turn is
// over, with the new state of every agent that it changed. Those are all the ranks that need to know.
#pragma once

#include "features/sites/waves.h"

// All zeros is a new one.
typedef struct {
  SparseExchange exchange;
  RowList ended; // scratch
  uint64_t layout;
  uint32_t *first_reader; // by owned site
  int *readers;
} TurnReports;

// What a report says of a site. Without REPORT_AGENT, it has no agent's state.
enum { REPORT_TURN_OVER = 1, REPORT_AGENT = 2, REPORT_BORN = 4, REPORT_REMOVED = 8 };

// At the start of a pass.
void turn_reports_begin(TurnReports *reports, const World *world);
static inline bool turn_reports_are_wanted(const TurnReports *reports, Row turn) {
  return reports->first_reader && reports->first_reader[turn + 1] > reports->first_reader[turn];
}
// In the turn of the site `turn`, something has happened to the agent that was on `site`, or was born there.
void turn_reports_add(TurnReports *reports, const World *world, Row turn, Row site, Row agent, unsigned kind);
// Collective. Applies the other ranks' reports, to rows that all count as owned. Returns whether any rank
// `has_acted`.
bool turn_reports_exchange(TurnReports *reports, World *world, Waves *waves, bool has_acted, Comm *comm);
void turn_reports_free(TurnReports *reports);

// Takes an agent that has been removed off its site, and so cancels any turn that it has yet to take.
static inline void turns_vacate(Waves *waves, World *world, Row agent) {
  Row *site = &site_columns(&world->agents)->site_row[agent];
  sites_of(world)->occupant_type[*site] = 0;
  waves->turn.items[*site] = NO_TURN;
  *site = ROW_NONE;
}
