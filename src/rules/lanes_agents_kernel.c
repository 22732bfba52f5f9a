// The loops that go between registers and the agents' columns.
#include "base/simd_doubles.h"
#include "rules/lanes.h"

SIMD bool are_consecutive(const Row *rows) {
  return !simd_unequal(simd_load(rows), rows[0] + (Words)simd_lanes());
}

SIMD Quads fetch_quads(const void *records, const Row *rows) {
  return are_consecutive(rows) ? simd_load_quads((const Quad *)records + rows[0])
                               : simd_gather_quads(records, rows);
}

SIMD void store_floats(double *out, Words words) {
  for (int half = 0; half < 2; half++)
    doubles_store(out + half * DOUBLES, doubles_from_floats((HalfFloats)simd_half(words, half)));
}

// Goes through a signed word, which converts in one instruction.
SIMD Doubles unsigned_half(Words words, int half, double added) {
  return doubles_from_ints(simd_half(words ^ 1U << 31, half)) + (0x1p31 + added);
}

// A bit for each lane of which round_numbers_hold() holds.
SIMD unsigned find_round(RoundNumbers numbers, Doubles values) {
  Doubles units = values * numbers.per_unit, miss = units - ((units + MATHS_ROUNDER) - MATHS_ROUNDER);
  return ~doubles_below(doubles_of(numbers.tolerance), (Doubles)((Longs)miss & INT64_MAX)) &
         simd_first_bits(DOUBLES);
}

SIMD void store_snapped(double *out, RoundNumbers numbers, Doubles values, unsigned lanes) {
  doubles_store(out, values);
  for (; lanes; lanes &= lanes - 1)
    out[__builtin_ctz(lanes)] = round_numbers_nearest(numbers, out[__builtin_ctz(lanes)]);
}

// As box_coordinate().
SIMD void store_coordinates(double *out, const Box *box, int axis, Words at, Words remainders) {
  Words steps = remainders >> REMAINDER_BITS * axis & (REMAINDER_STEPS - 1);
  unsigned unmoved =
      simd_unequal(~remainders & (uint32_t)REMAINDER_MOVED << REMAINDER_BITS * axis, (Words){0});
  for (int half = 0; half < 2; half++) {
    Doubles quanta = unsigned_half(at, half, 0) +
                     doubles_from_ints(simd_half(steps, half)) * (1.0 / REMAINDER_STEPS),
            coordinates = box->origin.at[axis] + quanta * box->quantum.at[axis];
    store_snapped(out + half * DOUBLES, box->round[axis], coordinates,
                  unmoved ? find_round(box->round[axis], coordinates) & unmoved >> half * DOUBLES : 0);
  }
}

void KERNEL(lanes_load_vector)(const Agents *agents, int field, const Row *rows, double *const out[],
                               size_t count) {
  const Box box = *agents->box;
  const void *records = field == FIELD_POSITION ? (const void *)agents->position : agents->motion;
  double *const results[] = {out[0], out[1], out[2]};
  for (size_t i = 0; i < count; i += LANES) {
    Quads found = fetch_quads(records, rows + i);
    Words remainders = field != FIELD_POSITION     ? (Words){0}
                       : are_consecutive(rows + i) ? simd_load(agents->remainder + rows[i])
                                                   : simd_gather(agents->remainder, simd_load(rows + i));
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
      if (!results[axis]) continue;
      if (field == FIELD_VELOCITY)
        store_floats(results[axis] + i, found.at[axis]);
      else
        store_coordinates(results[axis] + i, &box, axis, found.at[axis], remainders);
    }
  }
}

SIMD void load_bytes(const uint8_t *column, const Row *rows, double *out, size_t count) {
  for (size_t i = 0; i < count; i += LANES) {
    Words bytes = simd_gather_bytes(column, rows + i);
    for (int half = 0; half < 2; half++)
      doubles_store(out + i + half * DOUBLES, doubles_from_ints(simd_half(bytes, half)));
  }
}

// A whole vector is stored at once, or the next instruction's load of it would stall.
SIMD void load_vector_part(const Vec *column, int part, const Row *rows, double *out, size_t count) {
  for (size_t i = 0; i < count; i += DOUBLES) {
    Doubles found = {0};
#pragma GCC unroll 8
    for (int lane = 0; lane < DOUBLES; lane++) found[lane] = column[rows[i + (size_t)lane]].at[part];
    doubles_store(out + i, found);
  }
}

void KERNEL(lanes_load)(const Agents *agents, const Model *model, int field, int part, const Row *rows,
                        double *out, size_t count) {
  const void *records = field == FIELD_MASS ? (const void *)agents->motion : agents->position;
  if (field == FIELD_RADIUS || field == FIELD_MASS)
    for (size_t i = 0; i < count; i += LANES) store_floats(out + i, fetch_quads(records, rows + i).at[3]);
  else if (field == FIELD_TYPE || kind_is_byte(model->fields.items[field].kind))
    load_bytes(field == FIELD_TYPE ? agents->type : agents->variable[field], rows, out, count);
  else if (field >= FIRST_VARIABLE && model->fields.items[field].kind == VALUE_VECTOR)
    load_vector_part(agents->variable[field], part, rows, out, count);
  else if (field >= FIRST_VARIABLE)
    for (size_t i = 0; i < count; i += DOUBLES)
      doubles_store(out + i, (Doubles)longs_gather(agents->variable[field], rows + i));
  else
    agents_load(agents, model, field, part, rows, count, out);
}

SIMD const uint64_t *fetch_ids(const uint64_t *ids, const Row *rows, Longs scratch[2]) {

  for (int half = 0; half < 2; half++) scratch[half] = longs_gather(ids, rows + half * DOUBLES);
  return (const uint64_t *)scratch;
}

void KERNEL(lanes_random)(RandomKey key, const uint64_t *ids, const Row *rows, const uint64_t *other_ids,
                          const Row *others, double *const out[], size_t count) {
  for (size_t i = 0; i < count; i += LANES) {
    Longs first[2], second[2];
    Quads bits = simd_random_bits(key, fetch_ids(ids, rows + i, first),
                                  others ? fetch_ids(other_ids, others + i, second) : NULL);
    // As random_fraction(). The first gets 20 more bits, so that a chance of 1e-12 is still right.
    for (int half = 0; out[0] && half < 2; half++)
      doubles_store(out[0] + i + half * DOUBLES,
                    unsigned_half(bits.at[0], half, 0x1p-21) * 0x1p-32 +
                        doubles_from_ints(simd_half(bits.at[3] & 0xfffff, half)) * 0x1p-52);
#pragma GCC unroll 3
    for (int part = 1; part < MAX_RESULTS; part++)
      for (int half = 0; out[part] && half < 2; half++)
        doubles_store(out[part] + i + half * DOUBLES, unsigned_half(bits.at[part], half, 0.5) * 0x1p-32);
  }
}

// An agent has many pairs in a row, so a vector of them seldom has more than three agents.
SIMD Quads fetch_repeated(const Position *positions, const Row *rows) {
  Words listed = simd_load(rows);
  Row front = rows[0], middle = rows[LANES / 2], back = rows[LANES - 1];
  if (simd_unequal(listed, simd_words(front)) & simd_unequal(listed, simd_words(middle)) &
      simd_unequal(listed, simd_words(back)))
    return simd_gather_quads(positions, rows);
  Quads found = {0};
  for (int axis = 0; axis < 3; axis++)
    found.at[axis] =
        (Words)simd_choose(listed == front, (Floats)simd_words(positions[front].at[axis]),
                           simd_choose(listed == back, (Floats)simd_words(positions[back].at[axis]),
                                       (Floats)simd_words(positions[middle].at[axis])));
  return found;
}

// A way that is round along every axis has a length as exact as double precision, such as the root of 2.
static void snap_offset(const Box *box, Vec way, double *const offsets[3], double *lengths, size_t at) {
  bool is_round = true;
  for (int axis = 0; axis < 3 && axis < box->dimensions; axis++) {
    is_round &= round_numbers_hold(box->round[axis], way.at[axis]);
    offsets[axis][at] = way.at[axis] = round_numbers_snap(box->round[axis], way.at[axis]);
  }
  if (!lengths) return;
  RoundNumbers numbers = box->round_distances;
  double length = vec_length(way);
  if (is_round) numbers.tolerance = 0x1p-50 * length * numbers.per_unit;
  lengths[at] = round_numbers_snap(numbers, length);
}

SIMD void find_offsets(const Agents *agents, const Row *rows, const Row *others, bool any_placed,
                       double *const out[], double *lengths, size_t count) {
  const Box box = *agents->box;
  const Position *positions = agents->position;
  double *const results[] = {out[0], out[1], out[2]};
  for (size_t i = 0; i < count; i += LANES) {
    Quads from = fetch_repeated(positions, rows + i), to = simd_gather_quads(positions, others + i);
#pragma GCC unroll 2
    for (int half = 0; half < 2; half++) {
      size_t at = i + (size_t)half * DOUBLES;
      Doubles d[3];

#pragma GCC unroll 3
      for (int axis = 0; axis < 3; axis++) {
        d[axis] = doubles_from_ints(simd_half(to.at[axis] - from.at[axis], half)) * box.quantum.at[axis];
        doubles_store(results[axis] + at, d[axis]);
      }
      // The root takes about as long as all the rest, and the processor does them side by side.
      if (lengths) doubles_store(lengths + at, doubles_sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]));
      if (!any_placed) continue;
      unsigned round = lengths ? find_round(box.round_distances, doubles_load(lengths + at)) : 0;
      for (int axis = 0; axis < 3; axis++) round |= find_round(box.round[axis], d[axis]);
      for (; round; round &= round - 1) {
        size_t lane = (size_t)__builtin_ctz(round);
        if (remainder_is_placed(agents->remainder[rows[at + lane]], box.dimensions))
          snap_offset(agents->box, vec(d[0][lane], d[1][lane], d[2][lane]), results, lengths, at + lane);
      }
    }
  }
}

void KERNEL(lanes_offset)(const Agents *agents, const Row *rows, const Row *others, bool any_placed,
                          double *const out[], double *lengths, size_t count) {
  if (any_placed)
    find_offsets(agents, rows, others, true, out, lengths, count);
  else
    find_offsets(agents, rows, others, false, out, lengths, count);
}

bool KERNEL(lanes_add_motion)(const double *const in[], const Row *rows, Vec4f *sums, size_t count) {
  typedef float Record __attribute__((vector_size(sizeof(Vec4f)), aligned(4), may_alias));
  // Only a finite number times 0 is 0.
  Words wide_doubts = {0};
  Quad doubts = {0};
  for (size_t i = 0; i < count; i += LANES) {
    Quads parts = {0};
    for (int axis = 0; axis < 3; axis++)
      parts.at[axis] =
          (Words)doubles_to_floats(doubles_load(in[axis] + i), doubles_load(in[axis] + i + DOUBLES));
    Record added[LANES];
    simd_store_quads(added, parts);
    size_t taken = count - i < LANES ? count - i : LANES;
    if (taken == LANES && are_consecutive(rows + i)) {
      Vec4f *first = sums + rows[i];
      for (size_t lane = 0; lane < LANES; lane += LANES / 4) {
        Floats sum = (Floats)simd_load(first + lane) + (Floats)simd_load(added + lane);
        simd_store(first + lane, (Words)sum);
        wide_doubts |= (Words)(sum * 0);
      }
    } else {
      for (size_t lane = 0; lane < taken; lane++)
        doubts |= (Quad)((((Record *)sums)[rows[i + lane]] += added[lane]) * 0);
    }
  }
  return !simd_unequal((wide_doubts | doubts[0] | doubts[1] | doubts[2]) & INT32_MAX, (Words){0});
}
