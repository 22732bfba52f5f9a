// Lays out the pencils of the broad phase. Nothing chosen here changes which pairs are found.
#include "neighbours/broad_phase.h"

#include "base/random.h"
#include "geometry/bounds.h"

#include <string.h>

enum { SAMPLES = 128, LEAST_IN_PENCIL = 32, MOST_ENTRIES_EACH = 8, WIDEST_IN_DIAMETERS = 24 };

// Making and sorting an entry costs as much as comparing it with this many others.
static const double entry_cost = 70;
// That of spheres in a liquid.
static const double usual_crowding = 2;

// Diameters include the skin.
typedef struct {
  Position positions[SAMPLES];
  size_t count;
  double diameter, squared_diameter; // means
} SphereSample;

static void take_sample(SphereSample *sample, Spheres spheres, float skin) {
  size_t count = sample->count = spheres.count < SAMPLES ? spheres.count : SAMPLES;
  double sum = 0, squares = 0;
  for (Row i = 0; i < count; i++) {
    // Even strides could follow the planes of a lattice.
    Row index = count < SAMPLES ? i : (Row)((random_scramble(i) >> 32) * spheres.count >> 32);
    sample->positions[i] = spheres.positions[spheres_row(spheres, index)];
    double diameter = 2.0 * sample->positions[i].radius + skin;
    sum += diameter;
    squares += diameter * diameter;
  }
  sample->diameter = greater_of(sum / (double)count, DBL_MIN);
  sample->squared_diameter = squares / (double)count;
}

static int rising(const void *first, const void *second) {
  uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
  return (a > b) - (a < b);
}

// The pencils side by side that the spheres fill, without the wide gaps between groups of them.
static double pencils_filled(const SphereSample *sample, int axis, double quanta_in_width) {
  uint32_t gaps[SAMPLES];
  size_t count = sample->count;
  for (size_t i = 0; i < count; i++) gaps[i] = sample->positions[i].at[axis];
  qsort(gaps, count, sizeof *gaps, rising);
  uint32_t lowest = gaps[0];
  for (size_t i = 0; i < count; i++) gaps[i] = (i + 1 < count ? gaps[i + 1] : lowest) - gaps[i];
  qsort(gaps, count, sizeof *gaps, rising);
  uint32_t median = gaps[count / 2];
  double widest = greater_of(16.0 * median, 2 * quanta_in_width), filled = 0;
  for (size_t i = 0; i < count; i++) filled += lesser_of(gaps[i], widest);
  return 1 + filled / quanta_in_width;
}

FoldedAxis folded_axis(const Box *box, int axis, double wanted, double most) {
  wanted = greater_of(lesser_of(wanted, 0x1p30), 1);
  double folds = ceil(wanted / greater_of(lesser_of(most, 0x1p22), 1)),
         cells = greater_of(floor(wanted / folds), 1);
  return (FoldedAxis){(uint32_t)folds, (uint32_t)cells, (float)(box->per_length.at[axis] * (1 + 1e-5)),
                      (float)(folds * cells * 0x1p-32 * (1 + 1e-5))};
}

static void lay_out_pencils(BroadPhase *phase, const Box *box, const SphereSample *sample, Row count,
                            double width) {
  double budget = 1 + (double)count / LEAST_IN_PENCIL, wanted[3] = {1, 1, 1}, most[3] = {1, 1, 1};
  for (int axis = 1; axis < box->dimensions; axis++) {
    wanted[axis] = 0x1p32 * box->quantum.at[axis] / width;
    most[axis] = ceil(box->size.at[axis] / width);
  }
  if (box->dimensions == 3 && most[1] * most[2] > budget) {
    double shape = pencils_filled(sample, 1, width * box->per_length.y) /
                   pencils_filled(sample, 2, width * box->per_length.z);
    most[2] = lesser_of(most[2], budget / greater_of(lesser_of(most[1], sqrt(budget * shape)), 1));
  }
  phase->y = folded_axis(box, 1, wanted[1], lesser_of(most[1], budget / greater_of(most[2], 1)));
  phase->z = folded_axis(box, 2, wanted[2], most[2]);
}

static double cross_section(const Box *box, const SphereSample *sample, double width) {
  double side = 1 + width / sample->diameter;
  return box->dimensions == 3 ? side * side : side;
}

// Narrow pencils share many spheres, and wide ones give each sphere many candidates.
static double cheapest_width(const Box *box, const SphereSample *sample, double crowding) {
  double best = sample->diameter, least = INFINITY;
  for (int halves = 3; halves <= 2 * WIDEST_IN_DIAMETERS; halves += 1 + halves / 6) {
    double width = sample->diameter * halves / 2, entries = 1 + sample->diameter / width;
    if (box->dimensions == 3) entries += (sample->diameter + sample->squared_diameter / width) / width;
    double cost = entries * (entry_cost + crowding * cross_section(box, sample, width));
    if (cost < least) best = width;
    least = lesser_of(cost, least);
  }
  return best;
}

// Leaves `starts` one place late, for the entries to advance. False if large spheres make too many.
static bool count_entries(BroadPhase *phase, Spheres spheres, float skin) {
  size_t lists = (size_t)phase->y.cells * phase->z.cells * PENCIL_LISTS;
  LIST_RESIZE(phase->starts, lists + 2);
  Row *counts = (Row *)memset(phase->starts.items, 0, (lists + 2) * sizeof(Row)) + 2;
  KERNEL_CALL(broad_phase_enter, phase, spheres, skin, counts, NULL);
  uint64_t total = 0;
  for (size_t i = 0; i < lists; i++) counts[i] = (Row)(total += counts[i]);
  if (total > (uint64_t)MOST_ENTRIES_EACH * spheres.count || total > UINT32_MAX) return false;
  LIST_RESERVE(phase->entries, total + MAX_LANES);
  memset(phase->entries.items + total, 0, MAX_LANES * sizeof(Row));
  phase->entries.count = total;
  return true;
}

bool broad_phase_find(BroadPhase *phase, const Box *box, Spheres spheres, PairSearch search, Pairs *pairs) {
  if (spheres.count < 2) return true;
  SphereSample sample;
  take_sample(&sample, spheres, search.skin);
  double crowding = phase->crowding > 0 ? phase->crowding : usual_crowding;
  double width = cheapest_width(box, &sample, crowding) / 2;
  do lay_out_pencils(phase, box, &sample, spheres.count, width *= 2);
  while (!count_entries(phase, spheres, search.skin));
  KERNEL_CALL(broad_phase_enter, phase, spheres, search.skin, phase->starts.items + 1, phase->entries.items);
  double section = cross_section(box, &sample, width);
  phase->bins = 0x1p32 * box->quantum.x / sample.diameter * lesser_of(1 + crowding * section / 4, 32);
  phase->compared = 0;
  bool fits = KERNEL_CALL(broad_phase_sweep, phase, box, spheres, search, pairs);
  phase->crowding = (double)phase->compared / (double)phase->entries.count / section;
  return fits;
}

void broad_phase_free(BroadPhase *phase) {
  free(phase->starts.items);
  free(phase->entries.items);
  free(phase->run.items);
}
