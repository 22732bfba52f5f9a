// Quadrature over a box that surfaces cut, by parallel chords whose cuts are exact. The strips that the
// chords stand for end where surfaces cross the box's edges, so a slit is found however thin it is, and flat
// walls are measured exactly. After Saye, "High-order quadrature methods for implicitly defined surfaces and
// volumes in hyperrectangles" (2015), with the midpoint rule.
#pragma once

#include "lattice/obstacles.h"

// What is nearer than this share of a cell to its face counts as lying on the face.
#define CHORD_MARGIN 1e-5

// A stretch of a chord between two cuts. It may be open or solid.
typedef struct {
  Vec from, to;
  double section; // the length or area of its strip; 1 in a box of one dimension
} ChordPiece;

typedef struct {
  const Obstacles *obstacles;
  Bounds box;
  int axes[3], axis_count; // along which the box is swept; the chords run along the last
  double widest_strip, margin;
  bool is_thorough; // also ends strips at surfaces that reach no edge
  Vec twin;         // unless it is zero, chords are also cut where their copies at this offset are
  void (*visit)(void *context, const ChordPiece *piece);
  void *context;
} Chords;

// Chooses all the axes but `skipped`, which may be -1, with the chords as nearly along `direction` as can be.
void chords_aim(Chords *chords, Vec direction, int skipped);
// Sets the width of strips, and their thoroughness, for details as fine as this.
void chords_resolve(Chords *chords, double finest, double most_strips);
void chords_sweep(const Chords *chords);

static inline Vec chord_middle(const ChordPiece *piece) {
  return vec_scale(vec_add(piece->from, piece->to), 0.5);
}
// Puts cuts in rising order, with 0 and 1 at the ends, and no two nearer than `shortest`.
void cuts_arrange(Cuts *cuts, double shortest);
