// Sorts rows by 64-bit keys, in a time that follows their number.
#pragma once

#include "base/memory.h"

typedef struct {
  uint64_t key;
  uint32_t row;
} KeyedRow;

typedef LIST(KeyedRow) KeyedRows;

// Leaves `unsorted` in disorder. Rows with equal keys keep their order.
void key_sort(KeyedRow *unsorted, KeyedRow *sorted, size_t count);
