// The grids in which world_siblings() looks for the members that do not sleep.
#pragma once

typedef struct SiblingGrids SiblingGrids;

SiblingGrids *siblings_create(void);
void siblings_free(SiblingGrids *grids);
// Call when rows have moved, or been attached or released.
void siblings_forget(SiblingGrids *grids);
