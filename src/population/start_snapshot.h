// Starting agents from a snapshot of another run.
#pragma once

#include "population/initialiser.h"

// Not collective. Appends this rank's share of the rows, with their ids.
void start_snapshot_read(Nursery *nursery, const Supply *supply, Error *error);
