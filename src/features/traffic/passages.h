// passages.csv: a row for each vehicle that passes a detector or arrives.
#pragma once

#include "base/comm.h"
#include "features/traffic/detector_records.h"
#include "model/model.h"

// Not collective. Leaves the file with its header, and with its rows up to this step, if it had any. Unless
// `later` is NULL, the rows after that stay too, and their bytes are added to it.
bool passages_rewind(const char *path, uint32_t step, uint64_t *later, Error *error);
// Collective. Moves all ranks' passings to the file, in an order that no partition changes. What its last
// `later` bytes hold already is counted off.
bool passages_append(const char *path, const Model *model, Passings *passings, uint64_t *later, bool syncs,
                     Comm *comm, Error *error);
