// The values of one field on a rank's sites, ghosts too. Rules read them all over in every step, so they are
// kept in few bytes.
#pragma once

#include "base/memory.h"
#include "features/sites/read_ahead.h"

// Until they are condensed, entry 0 has zeros, and stands for every site that the field does not reach.
typedef struct {
  uint32_t *entry_of;              // by row
  uint16_t *short_entry_of;        // takes its place once the entries are condensed
  LIST(double) intensity, payload; // by entry; the second stays empty if the field carries none
  size_t rows;
  ReadAhead fetched;
} FieldValues;

FieldValues field_values_create(size_t rows, bool has_payload);
void field_values_free(FieldValues *values);
// For a field that will not change: lets sites share entries, if it has no payload and few values.
void field_values_condense(FieldValues *values);
void field_values_load(FieldValues *values, bool of_payload, const Row *rows, size_t count,
                       double *restrict out);
