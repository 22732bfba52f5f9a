// An estimate of a run's peak memory, made without placing any agents.
#pragma once

#include "model/footprint.h"
#include "model/model.h"

// Reads starting files through to count their rows, and fails if they are not tables of agents.
bool footprint_of(Footprint *footprint, const Model *model, Error *error);
// On all the ranks together.
double footprint_bytes(const Footprint *footprint, uint32_t ranks);
// What a job asks for each rank, in 2^20 bytes: more than the estimate, since a job that passes it is killed.
double footprint_megabytes_to_ask(const Footprint *footprint, uint32_t ranks);
// One line, and another if substances write a megabyte or more.
void footprint_print(FILE *stream, const Footprint *footprint, uint32_t ranks);
