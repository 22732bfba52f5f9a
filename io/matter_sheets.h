// This rank's part of the substances and of the bonds, as a snapshot has them.
#pragma once

#include "io/sheets.h"
#include "matter/substances.h"

// No values are copied until they are loaded.
void matter_add_substances(Sheets *sheets, const Substances *substances, const Model *model);
// Each bond once, from its lower id: of `count` agents at these rows or, if they are NULL, at the first.
void matter_add_bonds(Sheets *sheets, const Agents *agents, const Row *rows, Row count, const Model *model);
