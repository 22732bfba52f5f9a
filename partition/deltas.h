// Lossless delta coding of the rows that go from one rank to another. Each 32-bit word of a column is sent as
// its difference from a prediction, in as few bits as a batch of rows needs; one that is as predicted in the
// whole batch takes none. A message is the same whatever the instruction set.
#pragma once

#include "base/kernel.h"
#include "state/table.h"

// The coder may touch DELTA_PADDING words past the end of a message.
enum { DELTA_BATCH = 64, DELTA_PADDING = 16 };

// What both ranks remember of one word of a batch: its last value, and its last change.
typedef struct DeltaHistory {
  uint32_t last[DELTA_BATCH], trend[DELTA_BATCH];
} DeltaHistory;

// The rows of one message.
typedef struct {
  size_t count;
  bool is_first; // it has the COLUMN_SHARED columns and starts the history; later ones have COLUMN_FRESH
  DeltaHistory *history; // delta_series() of them for COLUMN_FRESH
} DeltaRows;

// A series is one word of a batch of rows. Counts those of the columns that have the flag.
static inline size_t delta_series(const Table *table, unsigned flag, size_t rows) {
  size_t words = 0;
  for (size_t i = 0; i < table->columns.count; i++)
    if (table->columns.items[i].flags & flag) words += (table->columns.items[i].size + 3) / 4;
  return words * ((rows + DELTA_BATCH - 1) / DELTA_BATCH);
}

// No message is longer, with its padding.
static inline size_t delta_most_words(const Table *table, unsigned flag, size_t rows) {
  return delta_series(table, flag, rows) * (DELTA_BATCH + 2) + DELTA_PADDING;
}

// Returns the message's length in words.
KERNEL_DECLARE(size_t, delta_encode, const Table *table, const Row *rows, DeltaRows coded, uint32_t *message);
// Into the rows from `first` on.
KERNEL_DECLARE(void, delta_decode, Table *table, Row first, DeltaRows coded, const uint32_t *message);
