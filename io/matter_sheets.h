// This rank's part of the substances and of the bonds, as a snapshot has them.
#pragma once

#include "io/sheets.h"
#include "matter/substances.h"

// No values are copied until they are loaded.
void matter_add_substances(Sheets *sheets, const Substances *substances, const Model *model);
