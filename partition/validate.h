// The invariants of a partition. See base/invariant.h. Every call is collective, and a failure is left on the
// ranks that find it.
#pragma once

#include "partition/decomposition.h"
#include "partition/halo.h"

// The blocks form a tree whose leaves have owners, and all ranks have the same tree.
bool decomposition_validate(const Decomposition *decomposition, const Comm *comm, Error *error);
// Each ghost is a copy of a row of another rank, and has that row's id and its values in the columns that
// have any of `flags`.
bool halo_validate(const Halo *halo, const Table *table, unsigned flags, const Comm *comm, Error *error);
// No id is 0, and none is owned twice, on one rank or on two.
bool ids_validate(const Table *table, Comm *comm, Error *error);
