// This rank's sites, with their fields, and its arcs, as the columns of a snapshot.
#pragma once

#include "io/sheets.h"
#include "sites/sites.h"

void site_columns_add(Sheets *sheets, const Sites *sites, const Model *model);
// Each arc once, from its lower id.
void arc_columns_add(Sheets *sheets, const SiteGraph *graph);
