// One level of the multigrid solver: a graph whose nodes are fragments or, on coarser levels, the connected
// parts of blocks of cells. So no node ever reaches across a wall.
//
// A node's key holds the coordinates of a cell in fields of bits, z highest, and below them a fragment's
// number. A coarse node has the least key of its children. All sums go in an order that follows from keys.
#pragma once

#include "base/kernel.h"
#include "lattice/gather.h"
#include "lattice/lattice.h"

typedef struct {
  const Lattice *lattice;
  unsigned shift[4]; // of each axis's field, and of the end of the last
} KeyLayout;

KeyLayout key_layout(const Lattice *lattice);
static inline uint64_t key_of(const KeyLayout *layout, LatticeIndex cell, uint32_t number) {
  uint64_t key = number;
  for (int axis = 0; axis < 3; axis++) key |= (uint64_t)cell.at[axis] << layout->shift[axis];
  return key;
}
static inline LatticeIndex key_cell(const KeyLayout *layout, uint64_t key) {
  LatticeIndex cell;
  for (int axis = 0; axis < 3; axis++)
    cell.at[axis] = (uint32_t)((key & ((UINT64_C(1) << layout->shift[axis + 1]) - 1)) >> layout->shift[axis]);
  return cell;
}

// Consecutive nodes whose neighbours are consecutive too, and have the same conductances. In the open a run
// is a whole line of cells of one colour, so the matrix takes no memory and its loops are vectorised.
typedef struct {
  uint32_t first, count, degree;
  size_t terms; // the first of its own
} StencilRun;

typedef struct {
  uint32_t first; // the neighbour of the run's first node
  double conductance;
} RunTerm;

// Nodes are coloured as a chessboard. One that has a neighbour of its own colour is irregular.
typedef enum { RUNS_IRREGULAR, RUNS_RED, RUNS_BLACK, RUN_KINDS } RunKind;

// A rank has the nodes whose parents' blocks begin in its tiles. Its arrays hold those, red before black and
// each by key; then ghosts; then the parents of the finer level's nodes that are other ranks'; and last a
// node that stays 0, the parent of those that have no neighbours.
typedef struct {
  const KeyLayout *layout;
  unsigned depth; // 0 for the finest
  uint32_t red_count, count, size;
  LIST(uint64_t) keys; // of its own and the ghosts, until the next level is made
  LIST(StencilRun) runs[RUN_KINDS];
  LIST(RunTerm) terms;
  bool has_irregular, has_edges; // on any rank
  Gather ghosts, parents;
  uint32_t *parent;                       // in the next level's arrays
  double *resistance;                     // from a coarse node's centre to those of its children
  double *x, *right, *diagonal, *inverse; // the last is that of the diagonal with the conductances
} Level;

typedef struct {
  uint64_t key;
  double conductance;
} LevelEdge;

typedef LIST(LevelEdge) LevelEdges;

// Where a level's graph comes from.
typedef struct {
  const uint64_t *keys; // of the rank's nodes, in rising order
  size_t count;
  // Appends the edges of keys[place], which is to be `node`. Nodes are asked for in rising order.
  void (*add_edges)(void *context, size_t place, uint32_t node, LevelEdges *edges);
  void *context;
} LevelSource;

// These are collective. A level needs level_allocate() once its size is final.
void level_init(Level *level, const KeyLayout *layout, unsigned depth, LevelSource source, Comm *comm);
void level_allocate(Level *level);
// Makes the next level, and allocates it. The fine one must have been allocated.
void level_coarsen(Level *fine, Level *coarse, Comm *comm);
void level_free(Level *level);

// Points each of `arrays` at `length` zeros, with room for a kernel to overrun. Release them all by the
// first.
void level_arrays(double **const arrays[], size_t count, size_t length);

// For level_coarsen(). The rank that has a node of this level.
int level_owner(const KeyLayout *layout, unsigned depth, uint64_t key);
// The bits of a key that tell its block of cells on this level.
uint64_t level_block_mask(const KeyLayout *layout, unsigned depth);
// The rank's node with this key, or ROW_NONE. `level` is a Level.
Row level_find(const void *level, uint64_t key);

#define RUNS_EACH(level, kind, run)                                                                          \
  for (const StencilRun *(run) = (level)->runs[kind].items,                                                  \
                        *end_ = (run) ? (run) + (level)->runs[kind].count : NULL;                            \
       (run) != end_; (run)++)

// Sets `out` to the x that solves each node's equation, given its neighbours' x.
KERNEL_DECLARE(void, level_relax, const Level *level, RunKind kind, double *out);
// Sets `out` to the left sides of the equations, for these values.
KERNEL_DECLARE(void, level_multiply, const Level *level, RunKind kind, const double *values, double *out);
