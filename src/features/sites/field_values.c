// Keeps the values of a field on the sites.
#include "features/sites/field_values.h"

#include "base/map.h"
#include "base/maths.h"

#include <string.h>

FieldValues field_values_create(size_t rows, bool has_payload) {
  FieldValues values = {.entry_of = NEW(uint32_t, rows), .rows = rows};
  LIST_PUSH(values.intensity, 0);
  if (has_payload) LIST_PUSH(values.payload, 0);
  return values;
}

void field_values_free(FieldValues *values) {
  free(values->entry_of);
  free(values->short_entry_of);
  free(values->intensity.items);
  free(values->payload.items);
  *values = (FieldValues){0};
}

void field_values_condense(FieldValues *values) {
  if (values->payload.count > 0) return;
  FieldValues condensed = {.short_entry_of = NEW(uint16_t, values->rows), .rows = values->rows};
  Map entry_of = {0}; // by the bits of an intensity, plus 1
  bool fits = true;
  for (size_t row = 0; fits && row < values->rows; row++) {
    double intensity = values->intensity.items[values->entry_of[row]];
    uint32_t entry = map_add(&entry_of, isnan(intensity) ? UINT64_MAX : maths_bits(intensity) + 1,
                             (uint32_t)condensed.intensity.count);
    if (entry == condensed.intensity.count) LIST_PUSH(condensed.intensity, intensity);
    condensed.short_entry_of[row] = (uint16_t)entry;
    fits = entry <= UINT16_MAX;
  }
  map_free(&entry_of);
  field_values_free(fits ? values : &condensed);
  if (fits) *values = condensed;
}

void field_values_load(FieldValues *values, bool of_payload, const Row *rows, size_t count,
                       double *restrict out) {
  const double *entries = of_payload ? values->payload.items : values->intensity.items;
  if (!entries || count == 0) {
    memset(out, 0, count * sizeof *out);
  } else if (values->short_entry_of) {
    read_ahead(&values->fetched, values->short_entry_of, sizeof(uint16_t), rows[count - 1], values->rows);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) out[i] = entries[values->short_entry_of[rows[i]]];
  } else {
    read_ahead(&values->fetched, values->entry_of, sizeof(uint32_t), rows[count - 1], values->rows);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) out[i] = entries[values->entry_of[rows[i]]];
  }
}
