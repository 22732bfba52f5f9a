// The operations of simd.h, for any processor. That file says what each does.
#pragma once

SIMD unsigned simd_bits(Ints mask) {
  unsigned bits = 0;
  for (int i = 0; i < LANES; i++) bits |= (unsigned)mask[i] & 1U << i;
  return bits;
}
SIMD Floats simd_sqrt(Floats value) {
  for (int i = 0; i < LANES; i++) value[i] = sqrtf(value[i]);
  return value;
}
SIMD Floats simd_signed_to_floats(Words words) {
  return VECTOR_CONVERT((Ints)words, Floats);
}
SIMD Ints simd_truncate(Floats value) {
  return VECTOR_CONVERT(value, Ints);
}
SIMD Words simd_round(Floats value) {
  Words words = {0};
  for (int i = 0; i < LANES; i++) words[i] = (uint32_t)lrintf(value[i]);
  return words;
}
SIMD Words simd_compress(Words words, unsigned bits) {
  Words kept = {0};
  for (int i = 0; i < LANES; i++) kept[i] = words[kernel_selected_lanes[bits] >> 8 * i & 7];
  return kept;
}
SIMD void simd_multiply_wide(Words words, uint32_t factor, Words *high, Words *low) {
  *low = words * factor;
  for (int i = 0; i < LANES; i++) words[i] = (uint32_t)((uint64_t)words[i] * factor >> 32);
  *high = words;
}
SIMD Quads simd_gather_quads(const void *records, const uint32_t rows[LANES]) {
  uint32_t out[4][LANES];
  for (int i = 0; i < LANES; i++)
    for (int k = 0; k < 4; k++) out[k][i] = ((const Quad *)records)[rows[i]][k];
  return (Quads){{simd_load(out[0]), simd_load(out[1]), simd_load(out[2]), simd_load(out[3])}};
}
SIMD void simd_store_quads(void *records, Quads in) {
  for (int i = 0; i < LANES; i++)
    ((Quad *)records)[i] = (Quad){in.at[0][i], in.at[1][i], in.at[2][i], in.at[3][i]};
}
SIMD Ints simd_ints_min(Ints a, Ints b) {
  for (int i = 0; i < LANES; i++) a[i] = a[i] < b[i] ? a[i] : b[i];
  return a;
}
SIMD Ints simd_ints_max(Ints a, Ints b) {
  for (int i = 0; i < LANES; i++) a[i] = a[i] > b[i] ? a[i] : b[i];
  return a;
}
SIMD Floats simd_min(Floats a, Floats b) {
  return simd_choose(a < b, a, b);
}
SIMD Floats simd_max(Floats a, Floats b) {
  return simd_choose(a > b, a, b);
}
SIMD Words simd_load_bytes(const uint8_t *bytes) {
  Words words = {0};
  for (int i = 0; i < LANES; i++) words[i] = bytes[i];
  return words;
}
SIMD Words simd_gather(const void *words, Words indices) {
  for (int i = 0; i < LANES; i++) memcpy((uint32_t *)&indices + i, (const uint32_t *)words + indices[i], 4);
  return indices;
}
