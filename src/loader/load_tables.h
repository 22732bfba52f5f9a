// The tables that a model names, with their options.
#pragma once

#include "language/loader.h"
#include "model/start_table.h"

// The options of any table, from the map that names its file.
CsvFile tables_read_options(Loader *loader, const Yaml *entry, const char *path);
// A path, or a map of `file` and the options of any table.
CsvFile tables_read_file(Loader *loader, Yaml *yaml);

// The keys that tables_read_start() reads.
#define START_TABLE_KEYS "file", "header", "decimal", "encoding", "types", "step"
// From an entry of `start`. The model owns the result.
const StartTable *tables_read_start(Loader *loader, const Yaml *entry);
