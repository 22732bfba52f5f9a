// The vector loop that selects the agents for a rule by their columns of bytes.
#include "base/simd.h"
#include "rules/sweeps.h"

size_t KERNEL(sweeps_select)(RowSelection *selection, Row *rows, size_t count) {
  const uint8_t *types = selection->types, *column = selection->column;
  const Words type = simd_words(selection->type), value = simd_words(selection->test.value);
  const unsigned flip = selection->test.is_equal ? simd_first_bits(LANES) : 0;
  size_t of_type = 0;
  Row row = selection->next;
  for (const Row end = selection->end; row < end && count < BLOCK; row += LANES) {
    unsigned lanes = ~simd_unequal(simd_load_bytes(types + row), type) & simd_first_bits(end - row);
    of_type += (size_t)__builtin_popcount(lanes);
    lanes &= simd_unequal(simd_load_bytes(column + row), value) ^ flip;
    simd_store(rows + count, simd_compress(row + (Words)simd_lanes(), lanes));
    count += (size_t)__builtin_popcount(lanes);
  }
  selection->next = row;
  selection->of_type += of_type;
  return count;
}
