// The operations of simd.h, with the NEON of 64-bit Arm. That file says what each does.
#pragma once

#include <arm_neon.h>

SIMD unsigned simd_bits(Ints mask) {
  return vaddvq_u32((uint32x4_t)(mask & (Ints){1, 2, 4, 8}));
}
SIMD Floats simd_sqrt(Floats value) {
  return (Floats)vsqrtq_f32((float32x4_t)value);
}
SIMD Floats simd_signed_to_floats(Words words) {
  return (Floats)vcvtq_f32_s32((int32x4_t)words);
}
SIMD Ints simd_truncate(Floats value) {
  return (Ints)vcvtq_s32_f32((float32x4_t)value);
}
SIMD Words simd_round(Floats value) {
  return (Words)vcvtnq_s32_f32((float32x4_t)value);
}
SIMD Words simd_compress(Words words, unsigned bits) {
  // The numbers of each lane's four bytes.
  enum { A = 0x03020100, B = 0x07060504, C = 0x0b0a0908, D = 0x0f0e0d0c };
  static const Words orders[] = {{0}, {A},    {B},    {A, B},    {C},    {A, C},    {B, C},    {A, B, C},
                                 {D}, {A, D}, {B, D}, {A, B, D}, {C, D}, {A, C, D}, {B, C, D}, {A, B, C, D}};
  return (Words)vqtbl1q_u8((uint8x16_t)words, (uint8x16_t)orders[bits]);
}
SIMD void simd_unzip(Words front, Words back, Words *even, Words *odd) {
  *even = VECTOR_SHUFFLE(front, back, 0, 2, 4, 6);
  *odd = VECTOR_SHUFFLE(front, back, 1, 3, 5, 7);
}
SIMD void simd_multiply_wide(Words words, uint32_t factor, Words *high, Words *low) {
  simd_unzip((Words)vmull_n_u32(vget_low_u32((uint32x4_t)words), factor),
             (Words)vmull_high_n_u32((uint32x4_t)words, factor), low, high);
}
SIMD Quads simd_gather_quads(const void *records, const uint32_t rows[LANES]) {
  const Quad *quads = records;
  Words even[2], odd[2];
  Quads out;
  simd_unzip(simd_load(quads + rows[0]), simd_load(quads + rows[1]), &even[0], &odd[0]);
  simd_unzip(simd_load(quads + rows[2]), simd_load(quads + rows[3]), &even[1], &odd[1]);
  simd_unzip(even[0], even[1], &out.at[0], &out.at[2]);
  simd_unzip(odd[0], odd[1], &out.at[1], &out.at[3]);
  return out;
}
SIMD Quads simd_load_quads(const void *records) {
  uint32x4x4_t in = vld4q_u32(records);
  return (Quads){{(Words)in.val[0], (Words)in.val[1], (Words)in.val[2], (Words)in.val[3]}};
}
SIMD void simd_store_quads(void *records, Quads in) {
  uint32x4x4_t out = {
      {(uint32x4_t)in.at[0], (uint32x4_t)in.at[1], (uint32x4_t)in.at[2], (uint32x4_t)in.at[3]}};
  vst4q_u32(records, out);
}
SIMD Ints simd_ints_min(Ints a, Ints b) {
  return (Ints)vminq_s32((int32x4_t)a, (int32x4_t)b);
}
SIMD Ints simd_ints_max(Ints a, Ints b) {
  return (Ints)vmaxq_s32((int32x4_t)a, (int32x4_t)b);
}
// NEON's own instructions for these treat zeros' signs, and what is not a number, unlike those of x86.
SIMD Floats simd_min(Floats a, Floats b) {
  return simd_choose(a < b, a, b);
}
SIMD Floats simd_max(Floats a, Floats b) {
  return simd_choose(a > b, a, b);
}
SIMD Words simd_load_bytes(const uint8_t *bytes) {
  uint32_t four;
  memcpy(&four, bytes, sizeof four);
  return (Words)vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(four))));
}
SIMD Words simd_gather(const void *words, Words indices) {
  uint32_t found[LANES];
  for (int i = 0; i < LANES; i++) memcpy(found + i, (const uint32_t *)words + indices[i], 4);
  return (Words){found[0], found[1], found[2], found[3]};
}
