// An update of the level of detail: who stays in a group, who joins one, and how much each group shares.
#pragma once

#include "abstraction/groups/sharing.h"

// Collective, in an exchanged world whose members are listed. False on every rank if ids have run out.
bool grouping_update(const Sharing *sharing, Error *error);
