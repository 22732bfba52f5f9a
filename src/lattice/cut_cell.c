// Divides a cell into leaves, and their open space into fragments.
#include "lattice/cut_cell.h"

#include "lattice/chords.h"
#include "lattice/pores.h"

enum { MAX_FLAT_HALVINGS = 6, MAX_HALVINGS = 4, MOST_FLAT_STRIPS = 256, MOST_STRIPS = 48 };

typedef struct {
  CutCell *cell;
  const Obstacles *obstacles;
  double volume, margin;   // of the cell
  LIST(ChordPiece) pieces; // of the leaf that is being swept, one for each sample
} CellCutter;

static bool sees(const Obstacles *obstacles, Vec from, Vec to) {
  return obstacles->is_clear(obstacles->context, from, to);
}

static void add_sample(void *context, const ChordPiece *piece) {
  CellCutter *cutter = context;
  Vec middle = chord_middle(piece);
  if (!cutter->obstacles->is_open(cutter->obstacles->context, middle)) return;
  double volume = piece->section * vec_length(vec_sub(piece->to, piece->from)) / cutter->volume;
  LIST_PUSH(cutter->cell->samples, (CutSample){middle, volume, 0});
  LIST_PUSH(cutter->pieces, *piece);
}

// Until the fragments are made, a sample's `fragment` is another sample that it is connected to.
static uint32_t root_of(const CutSample *samples, uint32_t sample) {
  while (samples[sample].fragment != sample) sample = samples[sample].fragment;
  return sample;
}

static void join(CutSample *samples, uint32_t first, uint32_t second) {
  uint32_t a = root_of(samples, first), b = root_of(samples, second);
  samples[a > b ? a : b].fragment = a > b ? b : a;
}

// A sample that sees no earlier anchor becomes one. Anchors are then joined by the samples that see several.
static void connect_by_sight(const Obstacles *obstacles, CutSample *samples, uint32_t count) {
  LIST(uint32_t) anchors = {0};
  for (uint32_t i = 0; i < count; i++) {
    size_t anchor = anchors.count;
    while (anchor > 0 && !sees(obstacles, samples[i].at, samples[anchors.items[anchor - 1]].at)) anchor--;
    samples[i].fragment = anchor > 0 ? anchors.items[anchor - 1] : i;
    if (anchor == 0) LIST_PUSH(anchors, i);
  }
  for (uint32_t i = 0; i < count; i++)
    for (size_t k = 0; k < anchors.count; k++) {
      uint32_t anchor = anchors.items[k];
      if (root_of(samples, i) != root_of(samples, anchor) &&
          sees(obstacles, samples[i].at, samples[anchor].at))
        join(samples, i, anchor);
    }
  free(anchors.items);
}

// Whether a step from one piece to the other, where they lie side by side, leads from middle to middle.
static bool pieces_meet(const Obstacles *obstacles, const ChordPiece *first, const ChordPiece *second,
                        int axis) {
  double low = greater_of(first->from.at[axis], second->from.at[axis]),
         high = lesser_of(first->to.at[axis], second->to.at[axis]);
  Vec from = first->from, to = second->from;
  from.at[axis] = to.at[axis] = (low + high) / 2;
  return low < high && sees(obstacles, from, to) && sees(obstacles, chord_middle(first), from) &&
         sees(obstacles, to, chord_middle(second));
}

// Joins the pieces of neighbouring chords, which finds the way round a bend in a narrow channel.
static void connect_by_steps(const CellCutter *cutter, const Chords *chords, CutSample *samples) {
  const ChordPiece *pieces = cutter->pieces.items;
  int outer = chords->axes[0], inner = chords->axes[chords->axis_count - 2],
      along = chords->axes[chords->axis_count - 1];
  double reach = 1.01 * chords->widest_strip;
  for (uint32_t i = 1; i < cutter->pieces.count; i++)
    for (uint32_t k = i; k-- > 0 && pieces[i].from.at[outer] - pieces[k].from.at[outer] < reach;)
      if (fabs(pieces[i].from.at[inner] - pieces[k].from.at[inner]) < reach &&
          root_of(samples, i) != root_of(samples, k) &&
          pieces_meet(cutter->obstacles, &pieces[i], &pieces[k], along))
        join(samples, i, k);
}

static void sample_leaf(CellCutter *cutter, const CutLeaf *leaf, Vec towards_wall) {
  const Obstacles *obstacles = cutter->obstacles;
  Chords chords = {obstacles, leaf->box, .margin = cutter->margin, .visit = add_sample, .context = cutter};
  chords_aim(&chords, towards_wall, -1);
  chords_resolve(&chords, leaf->finest, obstacles->dimensions == 2 ? MOST_FLAT_STRIPS : MOST_STRIPS);
  cutter->pieces.count = 0;
  chords_sweep(&chords);
  if (cutter->pieces.count == 0) return;
  CutSample *samples = cutter->cell->samples.items + leaf->first_sample;
  connect_by_sight(obstacles, samples, (uint32_t)cutter->pieces.count);
  connect_by_steps(cutter, &chords, samples);
}

static CellFragment fragment_of(const CutSample *samples, uint32_t count, uint32_t number, Vec centre) {
  CellFragment fragment = {.centre = centre};
  Vec moment = {0};
  for (uint32_t i = 0; i < count; i++) {
    if (samples[i].fragment != number) continue;
    fragment.volume += samples[i].volume;
    moment = vec_add_scaled(moment, vec_sub(samples[i].at, centre), samples[i].volume);
  }
  Vec centroid = vec_add_scaled(centre, moment, 1 / fragment.volume);
  double least = INFINITY;
  for (uint32_t i = 0; i < count; i++) {
    double distance = vec_length(vec_sub(samples[i].at, centroid));
    if (samples[i].fragment == number && distance < least) {
      least = distance;
      fragment.inside = samples[i].at;
    }
  }
  return fragment;
}

static void add_fragments(const CellCutter *cutter, const CutLeaf *leaf) {
  CutCell *cell = cutter->cell;
  if (leaf->sample_count == 0) return;
  CutSample *samples = cell->samples.items + leaf->first_sample;
  // Each sample is connected to an earlier one, or is the first of its fragment.
  uint32_t end = (uint32_t)cell->fragments.count;
  for (uint32_t i = 0; i < leaf->sample_count; i++)
    samples[i].fragment = samples[i].fragment == i ? end++ : samples[samples[i].fragment].fragment;
  for (uint32_t number = (uint32_t)cell->fragments.count; number < end; number++)
    LIST_PUSH(cell->fragments, fragment_of(samples, leaf->sample_count, number, bounds_centre(leaf->box)));
}

static Bounds child_of(Bounds box, int dimensions, unsigned child) {
  Vec centre = bounds_centre(box);
  for (int axis = 0; axis < dimensions; axis++)
    (child >> axis & 1 ? &box.low : &box.high)->at[axis] = centre.at[axis];
  return box;
}

static void add_leaves(CellCutter *cutter, Bounds box, int halvings_left) {
  const Obstacles *obstacles = cutter->obstacles;
  CutCell *cell = cutter->cell;
  Vec centre = bounds_centre(box), towards = {0};
  double reach = bounds_diagonal(box) / 2 + 4 * cutter->margin;
  CutLeaf leaf = {.box = box, .first_sample = (uint32_t)cell->samples.count, .finest = INFINITY};
  leaf.is_whole = obstacles->distance(obstacles->context, centre, reach, &towards) >= reach;
  BoxSurvey survey =
      leaf.is_whole ? (BoxSurvey){INFINITY, false} : pores_survey(obstacles, box, halvings_left > 0);
  if (survey.has_pore) {
    for (unsigned child = 0; child < 1U << obstacles->dimensions; child++)
      add_leaves(cutter, child_of(box, obstacles->dimensions, child), halvings_left - 1);
    return;
  }
  if (!leaf.is_whole) {
    leaf.finest = survey.finest;
    sample_leaf(cutter, &leaf, towards);
  } else if (obstacles->is_open(obstacles->context, centre)) {
    LIST_PUSH(cell->samples,
              (CutSample){centre, bounds_volume(box, obstacles->dimensions) / cutter->volume, 0});
  }
  leaf.sample_count = (uint32_t)cell->samples.count - leaf.first_sample;
  add_fragments(cutter, &leaf);
  LIST_PUSH(cell->leaves, leaf);
}

static void put_largest_first(CutCell *cell) {
  CellFragment *fragments = cell->fragments.items;
  uint32_t largest = 0;
  for (uint32_t i = 1; i < cell->fragments.count; i++)
    if (fragments[i].volume > fragments[largest].volume) largest = i;
  if (largest == 0) return;
  CellFragment first = fragments[0];
  fragments[0] = fragments[largest];
  fragments[largest] = first;
  for (size_t i = 0; i < cell->samples.count; i++) {
    uint32_t *number = &cell->samples.items[i].fragment;
    *number = *number == largest ? 0 : *number == 0 ? largest : *number;
  }
}

// Those that an id cannot number are taken to be solid.
static void drop_excess(CutCell *cell) {
  const uint32_t most = 1U << FRAGMENT_BITS;
  if (cell->fragments.count <= most) return;
  cell->fragments.count = most;
  for (size_t i = 0; i < cell->samples.count; i++)
    if (cell->samples.items[i].fragment >= most) cell->samples.items[i].fragment = NO_FRAGMENT;
}

void cut_cell(CutCell *cell, const Obstacles *obstacles, Bounds box) {
  cell->box = box;
  cell->fragments.count = cell->leaves.count = cell->samples.count = 0;
  CellCutter cutter = {cell, obstacles, bounds_volume(box, obstacles->dimensions),
                       .margin = cut_cell_margin(cell)};
  add_leaves(&cutter, box, obstacles->dimensions == 2 ? MAX_FLAT_HALVINGS : MAX_HALVINGS);
  free(cutter.pieces.items);
  put_largest_first(cell);
  drop_excess(cell);
}

void cut_cell_free(CutCell *cell) {
  free(cell->fragments.items);
  free(cell->leaves.items);
  free(cell->samples.items);
}

double cut_cell_margin(const CutCell *cell) {
  Vec size = bounds_size(cell->box);
  return CHORD_MARGIN * lesser_of(size.x, size.z > 0 ? lesser_of(size.y, size.z) : size.y);
}

// The nearest sample is tried first, since it is seldom hidden.
uint32_t cut_leaf_locate(const CutCell *cell, const CutLeaf *leaf, const Obstacles *obstacles, Vec point) {
  if (leaf->sample_count == 0) return NO_FRAGMENT;
  const CutSample *samples = cell->samples.items + leaf->first_sample;
  if (leaf->is_whole && bounds_gap_squared(&leaf->box, point) == 0) return samples->fragment;
  uint32_t nearest = 0;
  double least = INFINITY;
  for (uint32_t i = 0; i < leaf->sample_count; i++) {
    Vec way = vec_sub(samples[i].at, point);
    if (vec_dot(way, way) >= least) continue;
    least = vec_dot(way, way);
    nearest = i;
  }
  for (uint32_t i = 0; i < leaf->sample_count; i++) {
    const CutSample *sample = &samples[(nearest + i) % leaf->sample_count];
    if (sees(obstacles, point, sample->at)) return sample->fragment;
  }
  return NO_FRAGMENT;
}

uint32_t cut_cell_locate(const CutCell *cell, const Obstacles *obstacles, Vec point) {
  if (!obstacles->is_open(obstacles->context, point)) return NO_FRAGMENT;
  uint32_t found = NO_FRAGMENT;
  for (int is_near = 1; is_near >= 0; is_near--)
    for (size_t i = 0; i < cell->leaves.count && found == NO_FRAGMENT; i++)
      if ((bounds_gap_squared(&cell->leaves.items[i].box, point) == 0) == is_near)
        found = cut_leaf_locate(cell, &cell->leaves.items[i], obstacles, point);
  return found;
}
