// Gathers one layer of a substance's grid, or of the fluid, on rank 0.
#include "view/slice.h"

#include "base/maths.h"

#include <string.h>

// `shift` is the grid's origin, from that of the space.
static uint64_t cell_at(const Raster *raster, Vec shift, const json_t *corner, int axis, uint64_t otherwise) {
  const json_t *position = json_array_get(corner, (size_t)axis);
  if (!json_is_number(position) || axis >= raster->dimensions) return otherwise;
  return (uint64_t)fmin(fmax((json_number_value(position) - shift.at[axis]) / raster->spacing.at[axis], 0),
                        (double)(raster->cells[axis] - 1));
}

// Cells are taken at multiples of the stride, so that a picture holds still as the view moves.
static Hyperslab slab_in_view(const Raster *raster, Vec shift, const json_t *request) {
  const json_t *cut = json_object_get(request, "axis");
  int across = raster->dimensions == 3 && json_is_integer(cut) && json_integer_value(cut) >= 0 &&
                       json_integer_value(cut) < 2
                   ? (int)json_integer_value(cut)
                   : 2;
  Hyperslab slab;
  for (int axis = 0; axis < 3; axis++) {
    uint64_t first = cell_at(raster, shift, json_object_get(request, "low"), axis, 0),
             last = cell_at(raster, shift, json_object_get(request, "high"), axis, raster->cells[axis] - 1),
             stride = 1;
    if (axis == across || last < first) last = first;
    while (last / stride - first / stride >= LONGEST_SLICE_SIDE) stride *= 2;
    slab.first[axis] = first - first % stride;
    slab.count[axis] = last / stride - first / stride + 1;
    slab.stride[axis] = stride;
  }
  return slab;
}

// How many of the slab's cells along an axis come before this one of the grid.
static uint64_t count_before(const Hyperslab *slab, int axis, uint64_t cell) {
  uint64_t count = cell > slab->first[axis] ? (cell - slab->first[axis] - 1) / slab->stride[axis] + 1 : 0;
  return count < slab->count[axis] ? count : slab->count[axis];
}

// A cell gets the bits in which its value differs from NaN.
static void fill_own_part(const Raster *raster, const Hyperslab *slab, uint64_t *cells) {
  Hyperslab part = *slab;
  uint64_t skipped[3];
  for (int axis = 0; axis < 3; axis++) {
    skipped[axis] = count_before(slab, axis, raster->own.first[axis]);
    part.first[axis] += skipped[axis] * slab->stride[axis];
    part.count[axis] =
        count_before(slab, axis, raster->own.first[axis] + raster->own.count[axis]) - skipped[axis];
  }
  if (slab_size(&part) == 0) return;
  double *values = raster->load(raster, &part);
  for (uint64_t z = 0; z < part.count[2]; z++)
    for (uint64_t y = 0; y < part.count[1]; y++)
      for (uint64_t x = 0; x < part.count[0]; x++) {
        double value = values[(z * part.count[1] + y) * part.count[0] + x];
        cells[((skipped[2] + z) * slab->count[1] + skipped[1] + y) * slab->count[0] + skipped[0] + x] =
            isnan(value) ? 0 : maths_bits(value) ^ maths_bits(NAN);
      }
  free(values);
}

Answer slice_of(const Raster *raster, const json_t *request, Vec origin, Comm *comm) {
  Vec shift = vec_sub(raster->origin, origin);
  Hyperslab slab = slab_in_view(raster, shift, request);
  SliceHeading heading = {0};
  for (int axis = 0; axis < 3; axis++) {
    heading.low[axis] = shift.at[axis] + (double)slab.first[axis] * raster->spacing.at[axis];
    heading.pitch[axis] = (double)slab.stride[axis] * raster->spacing.at[axis];
    heading.count[axis] = (double)slab.count[axis];
    heading.stride = fmax(heading.stride, (double)slab.stride[axis]);
  }
  size_t lead = sizeof heading / sizeof(uint64_t), words = lead + slab_size(&slab);
  uint64_t *answer = memcpy(NEW(uint64_t, words), &heading, sizeof heading);
  fill_own_part(raster, &slab, answer + lead);
  // At most one rank has a value for each cell, so the sum is that rank's bits.
  comm_sum(comm, answer + lead, slab_size(&slab));
  for (size_t i = lead; i < words; i++) answer[i] ^= maths_bits(NAN);
  return answer_bytes(answer, words * sizeof *answer);
}
