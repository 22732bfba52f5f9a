// Starting agents from CSV files.
#pragma once

#include "population/nursery.h"

// Collective. Every rank reads each file, and keeps a share of its rows. Returns the highest id given out.
uint64_t start_files_read(Nursery *nursery, Error *error);
