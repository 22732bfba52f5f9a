// Starting agents from CSV files and snapshots.
#pragma once

#include "formats/csv.h"
#include "population/initialiser.h"

// Collective. Each rank keeps a share of each file's rows. Returns the highest starting id among them.
uint64_t start_files_read(Initialiser *initialiser, Error *error);
// Not collective. Finds the header of such a CSV file.
Csv *start_file_open(const Model *model, const char *path, Error *error);
