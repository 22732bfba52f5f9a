// Measures the faces between fragments, and the surfaces around them.
#include "lattice/chords.h"
#include "lattice/cut_cell.h"

enum { MOST_FACE_STRIPS = 128, MOST_WALL_STRIPS = 48 };

// The two sides of a face. A side beyond the space has no cell.
typedef struct {
  const Obstacles *obstacles;
  const CutCell *cells[2];
  const CutLeaf *leaves[2];
  int axis;
  double margin, area, distance; // the second is of a whole cell's face
  CutFaces *faces;
  size_t first_face; // of those between these leaves
} FaceMeasure;

static double section_of(Bounds box, int dimensions, int axis) {
  double area = 1;
  for (int other = 0; other < dimensions; other++)
    if (other != axis) area *= box.high.at[other] - box.low.at[other];
  return area;
}

// Just within the leaf on one side.
static Vec point_beside(const FaceMeasure *measure, int side, Vec point) {
  const Bounds *box = &measure->leaves[side]->box;
  int axis = measure->axis;
  point.at[axis] = side ? box->low.at[axis] + measure->margin : box->high.at[axis] - measure->margin;
  return point;
}

static void add_area(FaceMeasure *measure, Vec point, double area) {
  const Obstacles *obstacles = measure->obstacles;
  int axis = measure->axis, known = measure->cells[0] ? 0 : 1;
  Vec from = point_beside(measure, known, point), to = from;
  to.at[axis] += 2 * measure->margin;
  if (!(measure->cells[0] && measure->cells[1] ? obstacles->is_clear(obstacles->context, from, to)
                                               : obstacles->is_open(obstacles->context, from)))
    return;
  uint32_t ends[2] = {NO_FRAGMENT, NO_FRAGMENT};
  for (int side = 0; side < 2; side++) {
    if (!measure->cells[side]) continue;
    ends[side] = cut_leaf_locate(measure->cells[side], measure->leaves[side], obstacles,
                                 point_beside(measure, side, point));
    if (ends[side] == NO_FRAGMENT) return;
  }
  CutFaces *faces = measure->faces;
  size_t i = measure->first_face;
  while (i < faces->count && (faces->items[i].lower != ends[0] || faces->items[i].upper != ends[1])) i++;
  point.at[axis] = known ? measure->leaves[1]->box.low.at[axis] : measure->leaves[0]->box.high.at[axis];
  if (i == faces->count) LIST_PUSH(*faces, (CutFace){ends[0], ends[1], axis, 0, measure->distance, point});
  CutFace *face = &faces->items[i];
  face->aperture += area / measure->area;
  face->centroid =
      vec_add_scaled(face->centroid, vec_sub(point, face->centroid), area / measure->area / face->aperture);
}

static void add_piece(void *context, const ChordPiece *piece) {
  add_area(context, chord_middle(piece), piece->section * vec_length(vec_sub(piece->to, piece->from)));
}

static void measure_face(FaceMeasure *measure, Bounds face) {
  const Obstacles *obstacles = measure->obstacles;
  int axis = measure->axis, known = measure->cells[0] ? 0 : 1;
  bool is_whole = false;
  double finest = INFINITY;
  measure->first_face = measure->faces->count;
  measure->distance = 0;
  for (int side = 0; side < 2; side++) {
    const CutLeaf *leaf = measure->leaves[side];
    if (!leaf || !measure->cells[side]) continue;
    is_whole |= leaf->is_whole;
    finest = lesser_of(finest, leaf->finest);
    measure->distance +=
        bounds_size(leaf->box).at[axis] / bounds_size(measure->cells[side]->box).at[axis] / 2;
  }
  face.low = point_beside(measure, known, face.low);
  face.high.at[axis] = face.low.at[axis];
  Vec centre = bounds_centre(face), towards = {0};
  double reach = bounds_diagonal(face) / 2 + 4 * measure->margin;
  if (is_whole || obstacles->distance(obstacles->context, centre, reach, &towards) >= reach) {
    add_area(measure, centre, section_of(face, obstacles->dimensions, axis));
    return;
  }
  Chords chords = {obstacles, face, .margin = measure->margin, .visit = add_piece, .context = measure};
  if (measure->cells[0] && measure->cells[1]) chords.twin.at[axis] = 2 * measure->margin;
  chords_aim(&chords, towards, axis);
  chords_resolve(&chords, finest, MOST_FACE_STRIPS);
  chords_sweep(&chords);
}

static FaceMeasure measure_between(const CutCell *lower, const CutCell *upper, int axis,
                                   const Obstacles *obstacles, CutFaces *faces) {
  const CutCell *known = lower ? lower : upper;
  return (FaceMeasure){obstacles,
                       {lower, upper},
                       .axis = axis,
                       .margin = cut_cell_margin(known),
                       .area = section_of(known->box, obstacles->dimensions, axis),
                       .faces = faces};
}

// Measures where the two leaves overlap, as they are seen along the axis.
static void add_overlap(FaceMeasure *measure, const CutLeaf *lower, const CutLeaf *upper) {
  if ((lower && lower->sample_count == 0) || (upper && upper->sample_count == 0)) return;
  Bounds face = bounds_intersection((lower ? lower : upper)->box, (upper ? upper : lower)->box);
  if (section_of(face, measure->obstacles->dimensions, measure->axis) == 0) return;
  measure->leaves[0] = lower;
  measure->leaves[1] = upper;
  measure_face(measure, face);
}

void cut_cell_add_faces(const CutCell *lower, const CutCell *upper, int axis, const Obstacles *obstacles,
                        CutFaces *faces) {
  FaceMeasure measure = measure_between(lower, upper, axis, obstacles, faces);
  for (size_t i = 0; i < (lower ? lower->leaves.count : 1); i++) {
    const CutLeaf *below = lower ? &lower->leaves.items[i] : NULL;
    if (below && below->box.high.at[axis] != lower->box.high.at[axis]) continue;
    if (below && !upper) add_overlap(&measure, below, NULL);
    for (size_t k = 0; upper && k < upper->leaves.count; k++)
      if (upper->leaves.items[k].box.low.at[axis] == upper->box.low.at[axis])
        add_overlap(&measure, below, &upper->leaves.items[k]);
  }
}

void cut_cell_add_inner_faces(const CutCell *cell, const Obstacles *obstacles, CutFaces *faces) {
  const CutLeaf *leaves = cell->leaves.items;
  for (int axis = 0; axis < obstacles->dimensions && cell->leaves.count > 1; axis++) {
    FaceMeasure measure = measure_between(cell, cell, axis, obstacles, faces);
    for (size_t i = 0; i < cell->leaves.count; i++)
      for (size_t k = 0; k < cell->leaves.count; k++)
        if (leaves[i].box.high.at[axis] == leaves[k].box.low.at[axis])
          add_overlap(&measure, &leaves[i], &leaves[k]);
  }
}

typedef struct {
  const Obstacles *obstacles;
  const CutCell *cell;
  const CutLeaf *leaf;
  int axis;
  WallElements *elements;
} WallMeasure;

// Each end of an open piece is on a wall, unless the way on is clear.
static void add_ends(void *context, const ChordPiece *piece) {
  const WallMeasure *measure = context;
  const Obstacles *obstacles = measure->obstacles;
  Vec middle = chord_middle(piece);
  if (!obstacles->is_open(obstacles->context, middle)) return;
  double margin = cut_cell_margin(measure->cell),
         aperture = piece->section / section_of(measure->cell->box, obstacles->dimensions, measure->axis);
  for (int sign = -1; sign <= 1; sign += 2) {
    WallElement element = {.axis = measure->axis, .aperture = sign * aperture};
    Vec before = element.point = sign < 0 ? piece->from : piece->to, beyond = before;
    before.at[measure->axis] -= sign * margin;
    beyond.at[measure->axis] += 2 * sign * margin;
    if (obstacles->is_clear(obstacles->context, middle, beyond)) continue;
    element.fragment = cut_leaf_locate(measure->cell, measure->leaf, obstacles, middle);
    obstacles->distance(obstacles->context, before, bounds_diagonal(measure->cell->box), &element.outward);
    if (sign * element.outward.at[measure->axis] < 0) element.outward = vec_scale(element.outward, -1);
    if (element.fragment != NO_FRAGMENT) LIST_PUSH(*measure->elements, element);
  }
}

void cut_cell_add_walls(const CutCell *cell, const Obstacles *obstacles, WallElements *elements) {
  for (size_t i = 0; i < cell->leaves.count; i++) {
    const CutLeaf *leaf = &cell->leaves.items[i];
    for (int axis = 0; axis < obstacles->dimensions && !leaf->is_whole && leaf->sample_count > 0; axis++) {
      WallMeasure measure = {obstacles, cell, leaf, axis, elements};
      Chords chords = {obstacles, leaf->box, .margin = cut_cell_margin(cell), .visit = add_ends,
                       .context = &measure};
      chords_aim(&chords, vec(axis == 0, axis == 1, axis == 2), -1);
      chords_resolve(&chords, leaf->finest, MOST_WALL_STRIPS);
      chords_sweep(&chords);
    }
  }
}
