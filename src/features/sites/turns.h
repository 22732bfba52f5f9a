// The turns of agents that act one after another on sites.
#pragma once

#include "features/sites/transport.h"
#include "features/sites/turn_reports.h"
#include "world/request.h"

// All zeros is a new one.
typedef struct {
  Waves waves;
  TurnReports reports;
  RowList wave,
      actors;   // the sites of the turns that are being taken, and the agents that are left to take them
  RowList born; // on this rank, in this pass
  RowList birthplaces;      // the sites of the parents of those that were made in this wave
  LIST(uint8_t) is_changed; // by row: by another agent, in this wave
  Requests requests;        // of this pass
  LIST(SiteBid) bids;
} SiteTurns;

// Collective. Runs every pass. The world must be exchanged, and is again afterwards unless this fails.
bool site_turns_take(SiteTurns *turns, Core *core);
void site_turns_free(SiteTurns *turns);
