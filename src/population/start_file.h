// Starting agents from CSV files and snapshots.
#pragma once

#include "population/nursery.h"

// Collective. Each rank keeps a share of each file's rows. Returns the highest starting id among them.
uint64_t start_files_read(Nursery *nursery, Error *error);
