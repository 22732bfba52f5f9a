#include "base/simd.h"
#include "space/rota.h"

void KERNEL(rota_list_awake)(const Agents *agents, uint32_t step, RowList *awake) {
  Row owned = agents->table.owned;
  LIST_RESERVE(*awake, (size_t)owned + LANES);
  const uint32_t *wakes = agents->wakes;
  const uint8_t *held = agents->held;
  Row *next = awake->items;
  for (Row row = 0; row < owned; row += LANES) {
    unsigned lanes = simd_ints_below((Ints)simd_load(wakes + row), (Ints)simd_words(step + 1)) &
                     simd_unequal(simd_load_bytes(held + row), (Words){0}) & simd_first_bits(owned - row);
    simd_store(next, simd_compress((Words)simd_lanes() + row, lanes));
    next += __builtin_popcount(lanes);
  }
  awake->count = (size_t)(next - awake->items);
}
