// The vector loops that sum a radial law over each agent's neighbours. They make three passes over a batch of
// vectors, so that each chain of operations is short enough for the processor to overlap several.
#include "base/simd.h"
#include "rules/radial_law.h"

enum {
  TERMS_AT_ONCE = 1 << (30 - RADIAL_BITS), // so many can be added in a word
  BATCH_VECTORS = 512 / LANES,
  INTERLEAVED = 4,
  SIZE_PART = 3,
  DOUBT = 1 << 16
};

// The squared distance in a lane that has no neighbour. It is beyond every bound.
static const float unlisted = INFINITY;

typedef struct {
  int64_t parts[4]; // of the vector, and then the sum of the terms' sizes
  uint32_t count;
  bool is_in_doubt;
} RadialSum;

// Each agent's neighbours start a new vector.
typedef struct {
  Floats way[BATCH_VECTORS][3], size[BATCH_VECTORS + INTERLEAVED];
  Floats distance[BATCH_VECTORS + INTERLEAVED]; // squared, until the sizes are found
  // Running totals before each vector, which wrap. A tally counts terms, and DOUBT for a vector that has any.
  Words totals[BATCH_VECTORS + 1][4];
  uint32_t tallies[BATCH_VECTORS + 1];
  size_t count, run_count;
  RadialSum *sums[BATCH_VECTORS]; // by run of vectors
  size_t ends[BATCH_VECTORS];
} RadialBatch;

SIMD void add_ways(const RadialLaw *law, const Position *positions, Row row, const Row *others, size_t count,
                   RadialBatch *batch) {
  size_t next = batch->count;
  for (size_t i = 0; i < count; i += LANES, next++) {
    Quads to = simd_gather_quads(positions, others + i);
    Floats way[3];
    for (int axis = 0; axis < 3; axis++)
      batch->way[next][axis] = way[axis] =
          simd_signed_to_floats(to.at[axis] - positions[row].at[axis]) * law->quantum[axis];
    batch->distance[next] =
        simd_choose(simd_lanes() < (int32_t)(count - i), simd_dot(way, way), simd_floats(unlisted));
  }
  batch->count = next;
}

SIMD void find_sizes(const RadialLaw *law, RadialBatch *batch) {
  const float *last = law->terms + law->term_count - 2;
  for (size_t i = 0; i < INTERLEAVED; i++) batch->distance[batch->count + i] = simd_floats(unlisted);
  for (size_t first = 0; first < batch->count; first += INTERLEAVED) {
    Floats x[INTERLEAVED], square[INTERLEAVED], even[INTERLEAVED], odd[INTERLEAVED];
    for (size_t i = 0; i < INTERLEAVED; i++) {
      Floats distance = batch->distance[first + i] = simd_sqrt(batch->distance[first + i]);
      x[i] = (distance - law->middle) * law->stretch;
      square[i] = x[i] * x[i];
      even[i] = simd_floats(last[0]);
      odd[i] = simd_floats(last[1]);
    }
    for (const float *terms = last; terms > law->terms; terms -= 2)
      for (size_t i = 0; i < INTERLEAVED; i++) {
        even[i] = even[i] * square[i] + terms[-2];
        odd[i] = odd[i] * square[i] + terms[-1];
      }
    for (size_t i = 0; i < INTERLEAVED; i++) batch->size[first + i] = even[i] + odd[i] * x[i];
  }
}

SIMD void find_totals(const RadialLaw *law, RadialBatch *batch) {
  Words totals[4] = {0};
  uint32_t tally = batch->tallies[0] = 0;
  for (int part = 0; part < 4; part++) batch->totals[0][part] = totals[part];
  for (size_t i = 0, count = batch->count; i < count; i++) {
    Floats distance = batch->distance[i];
    Ints holds = (distance > law->inner[0]) & (distance < law->inner[1]),
         may_hold = (distance > law->outer[0]) & (distance < law->outer[1]);
    unsigned bits = simd_bits(holds);
    batch->tallies[i + 1] = tally +=
        (uint32_t)__builtin_popcount(bits) + (bits != simd_bits(may_hold) ? DOUBT : 0U);
    Floats per_length = simd_keep(holds, batch->size[i] / distance);
    for (int axis = 0; axis < 3; axis++) totals[axis] += simd_round(per_length * batch->way[i][axis]);
    totals[SIZE_PART] += simd_round(simd_keep(holds, simd_abs(batch->size[i])));
    for (int part = 0; part < 4; part++) batch->totals[i + 1][part] = totals[part];
  }
}

SIMD Words add_in_twos(Words front, Words back) {
  Words even, odd;
  simd_unzip(front, back, &even, &odd);
  return even + odd;
}

SIMD void add_to_sums(const RadialBatch *batch) {
  for (size_t run = 0, begin = 0; run < batch->run_count; begin = batch->ends[run++]) {
    const Words *before = batch->totals[begin], *after = batch->totals[batch->ends[run]];
    Words totals = add_in_twos(add_in_twos(after[0] - before[0], after[1] - before[1]),
                               add_in_twos(after[2] - before[2], after[3] - before[3]));
    for (int lanes = LANES; lanes > 4; lanes /= 2) totals = add_in_twos(totals, totals);
    RadialSum *sum = batch->sums[run];
    for (int part = 0; part < 4; part++) sum->parts[part] += (int32_t)totals[part];
    uint32_t tally = batch->tallies[batch->ends[run]] - batch->tallies[begin];
    sum->count += tally % DOUBT;
    sum->is_in_doubt |= tally >= DOUBT;
  }
}

static void work_off(const RadialLaw *restrict law, RadialBatch *restrict batch) {
  find_sizes(law, batch);
  find_totals(law, batch);
  add_to_sums(batch);
  batch->count = batch->run_count = 0;
}

size_t KERNEL(radial_sum)(const RadialLaw *restrict law, const Agents *agents, const Frame *frame,
                          const Row *others, const Range *ranges, uint32_t *lanes, size_t count,
                          double *const out[]) {
  RadialSum sums[BLOCK];
  RadialBatch batch;
  batch.count = batch.run_count = 0;
  const Position *positions = agents->position;
  for (size_t i = 0; i < count; i++) {
    Row row = frame->rows[lanes[i]];
    Range range = ranges[frame->slots[lanes[i]]];
    sums[i] =
        (RadialSum){.is_in_doubt = remainder_is_placed(agents->remainder[row], agents->box->dimensions)};
    for (size_t done = 0; done < range.count && !sums[i].is_in_doubt; done += TERMS_AT_ONCE) {
      size_t taken = range.count - done < TERMS_AT_ONCE ? range.count - done : TERMS_AT_ONCE;
      if (batch.count * LANES + taken > BATCH_VECTORS * LANES) work_off(law, &batch);
      add_ways(law, positions, row, others + range.begin + done, taken, &batch);
      batch.sums[batch.run_count] = &sums[i];
      batch.ends[batch.run_count++] = batch.count;
    }
  }
  work_off(law, &batch);
  size_t left = 0;
  for (size_t i = 0; i < count; i++) {
    const RadialSum *sum = &sums[i];
    if (sum->is_in_doubt ||
        sum->parts[SIZE_PART] < (int64_t)sum->count * ((1 << RADIAL_BITS) / RADIAL_FAINT)) {
      lanes[left++] = lanes[i];
      continue;
    }
    for (int axis = 0; axis < 3; axis++) out[axis][lanes[i]] = (double)sum->parts[axis] * law->unit;
    out[NEIGHBOUR_COUNT_PART][lanes[i]] = sum->count;
  }
  return left;
}
