// The vector loops that sort free agents into batches by type, and pick out those that want a rule.
#include "base/simd.h"
#include "rules/batches.h"

SIMD unsigned free_lanes(const Batching *batching, const Agents *agents, Row row, Row end) {
  unsigned lanes = simd_first_bits(end - row);
  if (agents->held) lanes &= ~simd_unequal(simd_load_bytes(agents->held + row), (Words){0});
  if (batching->level == NEVER_SHARED) return lanes;
  return lanes & simd_ints_below((Ints)(simd_load_bytes(agents->role + row) % ROLE_FOLLOWS),
                                 (Ints)simd_words(batching->level));
}

SIMD void add_lanes(AgentBatch *batch, const Agents *agents, Row row, unsigned lanes, bool spares_pinned) {
  Words wanted = simd_words(RULES_ALL);
  if (spares_pinned) {
    Ints is_mobile = (Floats)simd_load_quads(agents->motion + row).at[3] > 0;
    wanted = simd_compress((Words)is_mobile | WANTS_OTHERS, lanes);
    if (lanes & ~simd_bits(is_mobile)) batch->lacking |= ~(uint32_t)WANTS_OTHERS;
  }
  simd_store(batch->rows + batch->count, simd_compress(row + (Words)simd_lanes(), lanes));
  simd_store(batch->wanted + batch->count, wanted);
  batch->count += (size_t)__builtin_popcount(lanes);
}

// Rows of one type mostly lie together. Takes whole vectors of them while they fit, and returns the next row.
SIMD Row add_run(const Batching *batching, const Agents *agents, Row row, Row end) {
  uint8_t type = agents->type[row];
  AgentBatch *batch = batching->of_type[type];
  if (!batch || agents->held || batching->level != NEVER_SHARED ||
      types_hold(batching->spared_if_pinned, type))
    return row;
  const uint8_t *types = agents->type;
  size_t count = batch->count;
  for (; end - row > LANES && count + LANES <= BLOCK &&
         !simd_unequal(simd_load_bytes(types + row), simd_words(type));
       row += LANES, count += LANES) {
    simd_store(batch->rows + count, row + (Words)simd_lanes());
    simd_store(batch->wanted + count, simd_words(RULES_ALL));
  }
  batch->count = count;
  return row;
}

int KERNEL(batches_fill)(const Batching *batching, const Agents *agents, Row *next, Row end) {
  for (Row row = *next; row < end; row += LANES) {
    row = add_run(batching, agents, row, end);
    Words types = simd_load_bytes(agents->type + row);
    unsigned all = free_lanes(batching, agents, row, end);
    // Nothing is added from a vector until all of it fits.
    for (int adds = 0; adds < 2; adds++)
      for (unsigned left = all, lanes; left; left &= ~lanes) {
        uint8_t type = agents->type[row + (Row)__builtin_ctz(left)];
        AgentBatch *batch = batching->of_type[type];
        lanes = left & ~simd_unequal(types, simd_words(type));
        if (batch && adds) add_lanes(batch, agents, row, lanes, types_hold(batching->spared_if_pinned, type));
        if (!batch || adds || batch->count + (size_t)__builtin_popcount(lanes) <= BLOCK) continue;
        *next = row;
        return type;
      }
  }
  *next = end;
  return NO_INDEX;
}

void KERNEL(batches_choose)(const AgentBatch *batch, uint32_t wish, Frame *frame) {
  size_t kept = 0;
  for (uint32_t slot = 0, count = (uint32_t)batch->count; slot < count; slot += LANES) {
    unsigned lanes =
        simd_unequal(simd_load(batch->wanted + slot) & wish, (Words){0}) & simd_first_bits(count - slot);
    simd_store(frame->rows + kept, simd_compress(simd_load(batch->rows + slot), lanes));
    simd_store(frame->slots + kept, simd_compress(slot + (Words)simd_lanes(), lanes));
    kept += (size_t)__builtin_popcount(lanes);
  }
  frame->count = kept;
  frame->is_rearranged = true;
}
