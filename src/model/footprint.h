// An estimate of a run's peak memory, to which the core and the features add.
#pragma once

#include <stdbool.h>

// Bytes for an agent: for its anchor and in the grid that sorts the rows, and in the grid of a search.
enum { SORTING_BYTES = 32, SEARCHING_BYTES = 28 };

typedef struct Footprint {
  double agents;
  double contacts, clumped_share; // for each agent; and those of the agents that are packed or stick together
  double bytes_per_agent;
  double contact_bytes; // likewise, for its pairs and contacts
  double shared_bytes;  // that the ranks share out, beside their agents
  double bytes_on_each_rank;
  double cells, written_cell_bytes; // of all grids; the second each time that they are written
  bool grows;                       // the model makes agents
} Footprint;
