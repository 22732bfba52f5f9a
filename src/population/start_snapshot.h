// Starting agents from a snapshot of another run.
#pragma once

#include "population/initialiser.h"

// Not collective. Appends this rank's share of the rows, with their ids.
void start_snapshot_read(Initialiser *initialiser, const Source *source, Error *error);
