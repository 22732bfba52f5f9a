// The starting values of patches that come from files.
#pragma once

#include "features/patches/settings.h"
#include "world/world.h"

// Not collective. Every rank reads each file through, and keeps the values of its own patches: the owned rows
// from `first_row` on, whose cells follow one another from `first_cell`.
void patch_rasters_read(World *world, Row first_row, Cell first_cell, Error *error);
// As Feature.check_inputs.
bool patch_rasters_check(const Model *model, const Comm *comm, Error *error);
