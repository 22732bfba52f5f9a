// Sweeps a box with chords.
#include "lattice/chords.h"

#include <assert.h>

enum { STRIPS_IN_DETAIL = 10, FEWEST_FLAT_STRIPS = 8, FEWEST_STRIPS = 4 };

void chords_aim(Chords *chords, Vec direction, int skipped) {
  int last = -1;
  for (int axis = 0; axis < chords->obstacles->dimensions; axis++)
    if (axis != skipped && (last < 0 || fabs(direction.at[axis]) > fabs(direction.at[last]))) last = axis;
  chords->axis_count = 0;
  for (int axis = 0; axis < chords->obstacles->dimensions; axis++)
    if (axis != skipped && axis != last) chords->axes[chords->axis_count++] = axis;
  chords->axes[chords->axis_count++] = last;
}

void chords_resolve(Chords *chords, double finest, double most_strips) {
  bool is_flat = chords->obstacles->dimensions == 2;
  Vec size = bounds_size(chords->box);
  double side = size.at[dominant_axis(size)], usual = side / (is_flat ? FEWEST_FLAT_STRIPS : FEWEST_STRIPS);
  chords->widest_strip = greater_of(lesser_of(finest / STRIPS_IN_DETAIL, usual), side / most_strips);
  chords->is_thorough = is_flat || finest < side;
}

void cuts_arrange(Cuts *cuts, double shortest) {
  LIST_PUSH(*cuts, 0);
  double *shares = cuts->items;
  for (size_t i = 1; i < cuts->count; i++) {
    double share = shares[i];
    size_t place = i;
    for (; place > 0 && shares[place - 1] > share; place--) shares[place] = shares[place - 1];
    shares[place] = share;
  }
  size_t kept = 1;
  for (size_t i = 1; i < cuts->count; i++)
    if (shares[i] - shares[kept - 1] >= shortest && 1 - shares[i] >= shortest) shares[kept++] = shares[i];
  cuts->count = kept;
  LIST_PUSH(*cuts, 1);
}

static double length_along(const Chords *chords, int axis) {
  return chords->box.high.at[axis] - chords->box.low.at[axis];
}

static double place_along(const Chords *chords, int axis, double share) {
  return chords->box.low.at[axis] + share * length_along(chords, axis);
}

static void cut_line(const Chords *chords, Vec through, int axis, Cuts *cuts) {
  const Obstacles *obstacles = chords->obstacles;
  Vec way = {0};
  through.at[axis] = chords->box.low.at[axis];
  way.at[axis] = length_along(chords, axis);
  obstacles->add_cuts(obstacles->context, through, way, cuts);
  if (!vec_is_zero(chords->twin))
    obstacles->add_cuts(obstacles->context, vec_add(through, chords->twin), way, cuts);
}

// The edges along `axis` of the box that the other axes span.
static void cut_edges(const Chords *chords, Vec through, int axis, const int *others, int count, Cuts *cuts) {
  for (unsigned corner = 0; corner < 1U << count; corner++) {
    for (int i = 0; i < count; i++)
      through.at[others[i]] = corner >> i & 1 ? chords->box.high.at[others[i]] - chords->margin
                                              : chords->box.low.at[others[i]] + chords->margin;
    cut_line(chords, through, axis, cuts);
  }
}

// A line along `axis` between each two places at which a surface crosses the rectangle's other edges.
static void cut_interior(const Chords *chords, Vec through, int axis, int other, Cuts *cuts) {
  Cuts across = {0};
  cut_edges(chords, through, other, &axis, 1, &across);
  cuts_arrange(&across, 2 * chords->margin / length_along(chords, other));
  for (size_t i = 1; i < across.count; i++) {
    through.at[other] = place_along(chords, other, (across.items[i - 1] + across.items[i]) / 2);
    cut_line(chords, through, axis, cuts);
  }
  free(across.items);
}

static void sweep_from(const Chords *chords, int depth, Vec through, double section, Cuts *cuts) {
  assert(depth < 3);
  int axis = chords->axes[depth], rest = chords->axis_count - depth - 1;
  const int *others = chords->axes + depth + 1;
  cuts->count = 0;
  cut_edges(chords, through, axis, others, rest, cuts);
  if (rest == 1 && chords->is_thorough) cut_interior(chords, through, axis, others[0], cuts);
  cuts_arrange(cuts, 2 * chords->margin / length_along(chords, axis));
  for (size_t i = 1; i < cuts->count; i++) {
    double first = place_along(chords, axis, cuts->items[i - 1]),
           last = place_along(chords, axis, cuts->items[i]);
    if (rest == 0) {
      ChordPiece piece = {through, through, section};
      piece.from.at[axis] = first;
      piece.to.at[axis] = last;
      chords->visit(chords->context, &piece);
      continue;
    }
    int strips = (int)ceil((last - first) / chords->widest_strip * (1 - CHORD_MARGIN));
    for (int strip = 0; strip < strips; strip++) {
      through.at[axis] = first + (strip + 0.5) / strips * (last - first);
      sweep_from(chords, depth + 1, through, section * (last - first) / strips, cuts + 1);
    }
  }
}

void chords_sweep(const Chords *chords) {
  Cuts cuts[3] = {0};
  sweep_from(chords, 0, chords->box.low, 1, cuts);
  for (int depth = 0; depth < 3; depth++) free(cuts[depth].items);
}
