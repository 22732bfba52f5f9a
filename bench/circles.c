// The Circles benchmark by hand, as the yardstick for the rule language. It uses what a general machine
// cannot: each pair is worked out once for both points, and the whole force law is one polynomial in the
// squared distance, with no root or division. Build with -O3 -march=native -ffp-contract=fast, and -DSINGLE
// for floats.
//
// usage: circles START.csv POINTS SIDE RADIUS STEPS
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// TERMS leaves the polynomial's error at a few roundings.
#ifdef SINGLE
typedef float Real;
typedef int32_t Whole;
enum { TERMS = 8 };
#else
typedef double Real;
typedef int64_t Whole;
enum { TERMS = 13 };
#endif

#if defined __AVX512F__
enum { VECTOR_BYTES = 64 };
#elif defined __AVX__
enum { VECTOR_BYTES = 32 };
#else
enum { VECTOR_BYTES = 16 };
#endif

// A pencil is a line of cells along x. It is a radius wide, and its cells are SPLIT times shorter. The points
// of a tile share each load of their partners; with more than two, the sums no longer fit in registers.
enum { LANES = VECTOR_BYTES / sizeof(Real), SPLIT = 8, TILE = 2 };

typedef Real Reals __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(Real)), may_alias));
typedef Whole Wholes __attribute__((vector_size(VECTOR_BYTES)));

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

static const Real far_away = 1e6F;

typedef struct {
  int count, across, along; // points; pencils along y or z; cells in a pencil
  Real side, radius;
  Real terms[TERMS];
  Real *at[3], *spare[3]; // positions, in order of cell after sort()
  Real *sum[4];           // of the three parts of the move, and of the neighbours
  int *cell, *cell_start;
} Crowd;

static void fail(const char *message) {
  fprintf(stderr, "circles: %s\n", message);
  exit(1);
}

static void *allocate(int count, size_t size) {
  void *block = calloc((size_t)count + LANES + TILE, size);
  if (!block) fail("out of memory");
  return block;
}

// Interpolates 0.05 sin(-2 pi d / radius) / d at Chebyshev's nodes, in powers of d^2 - radius^2 / 2.
static void fit_force_law(Crowd *crowd) {
  const long double pi = acosl(-1), middle = (long double)crowd->radius * crowd->radius / 2;
  long double nodes[TERMS], terms[TERMS];
  for (int i = 0; i < TERMS; i++) {
    nodes[i] = middle * cosl(pi * (i + 0.5L) / TERMS);
    long double distance = sqrtl(middle + nodes[i]);
    terms[i] = 0.05L * sinl(-2 * pi * distance / crowd->radius) / distance;
  }
  // Newton's divided differences, which are then multiplied out.
  for (int k = 1; k < TERMS; k++)
    for (int i = TERMS - 1; i >= k; i--) terms[i] = (terms[i] - terms[i - 1]) / (nodes[i] - nodes[i - k]);
  for (int k = TERMS - 2; k >= 0; k--)
    for (int i = k; i < TERMS - 1; i++) terms[i] -= nodes[k] * terms[i + 1];
  for (int i = 0; i < TERMS; i++) crowd->terms[i] = (Real)terms[i];
}

INLINE int bin_of(Real coordinate, Real per_length, int bins) {
  int bin = (int)(coordinate * per_length);
  return bin < bins ? bin : bins - 1;
}

static void sort(Crowd *crowd) {
  const Crowd old = *crowd;
  int cells = old.across * old.across * old.along, *start = old.cell_start;
  Real per_width = (Real)old.across / old.side, per_length = (Real)old.along / old.side;
  for (int i = 0; i < old.count; i++) {
    int pencil = bin_of(old.at[2][i], per_width, old.across) * old.across +
                 bin_of(old.at[1][i], per_width, old.across);
    old.cell[i] = pencil * old.along + bin_of(old.at[0][i], per_length, old.along);
  }
  memset(start, 0, ((size_t)cells + 2) * sizeof *start);
  for (int i = 0; i < old.count; i++) start[old.cell[i] + 2]++;
  for (int cell = 2, total = 0; cell < cells + 2; cell++) start[cell] = total += start[cell];
  for (int i = 0; i < old.count; i++) {
    int to = start[old.cell[i] + 1]++;
    for (int axis = 0; axis < 3; axis++) old.spare[axis][to] = old.at[axis][i];
  }
  memcpy(crowd->at, old.spare, sizeof old.at);
  memcpy(crowd->spare, old.at, sizeof old.at);
}

// Consecutive points of one pencil.
typedef struct {
  int first;
  Real at[TILE][3];
  Reals sum[TILE][4];
} Tile;

INLINE Reals kept(Wholes mask, Reals values) {
  return (Reals)(mask & (Wholes)values);
}

// The pairs of a tile with the points from `begin` to `end`, moved by `shift`. If `overlaps`, those begin
// within the tile.
INLINE void interact(const Crowd *crowd, Tile *tile, int begin, int end, const Real shift[3], bool overlaps) {
  const Real middle = crowd->radius * crowd->radius / 2;
  Wholes lanes;
  for (int lane = 0; lane < LANES; lane++) lanes[lane] = lane;
  for (int first = begin; first < end; first += LANES) {
    Reals at[3], sum[4];
    UNROLLED for (int axis = 0; axis < 3; axis++) at[axis] =
        *(Reals *)(crowd->at[axis] + first) + shift[axis];
    UNROLLED for (int part = 0; part < 4; part++) sum[part] = *(Reals *)(crowd->sum[part] + first);
    at[0] -= kept(lanes >= end - first, far_away + (Reals){0});
    Reals d[TILE][3], t[TILE], law[TILE];
    UNROLLED for (int i = 0; i < TILE; i++) {
      UNROLLED for (int axis = 0; axis < 3; axis++) d[i][axis] = at[axis] - tile->at[i][axis];
      t[i] = d[i][0] * d[i][0] - middle + d[i][1] * d[i][1] + d[i][2] * d[i][2];
      law[i] = t[i] * crowd->terms[TERMS - 1] + crowd->terms[TERMS - 2];
    }
    UNROLLED for (int k = TERMS - 3; k >= 0; k--) {
      UNROLLED for (int i = 0; i < TILE; i++) law[i] = law[i] * t[i] + crowd->terms[k];
    }
    UNROLLED for (int i = 0; i < TILE; i++) {
      Wholes near = (Reals)((Wholes)t[i] & ~(Wholes)(-(Reals){0})) < middle;
      if (overlaps) near &= lanes > tile->first + i - first;
      Reals size = kept(near, law[i]), one = kept(near, 1 + (Reals){0});
      UNROLLED for (int axis = 0; axis < 3; axis++) {
        tile->sum[i][axis] += size * d[i][axis];
        sum[axis] -= size * d[i][axis];
      }
      tile->sum[i][3] += one;
      sum[3] += one;
    }
    UNROLLED for (int part = 0; part < 4; part++) * (Reals *)(crowd->sum[part] + first) = sum[part];
  }
}

INLINE Real total(Reals values) {
  Real lanes[LANES];
  memcpy(lanes, &values, sizeof lanes);
  UNROLLED for (int half = LANES / 2; half > 0; half /= 2) {
    UNROLLED for (int lane = 0; lane < half; lane++) lanes[lane] += lanes[lane + half];
  }
  return lanes[0];
}

// A pencil, as seen from one beside it.
typedef struct {
  const int *cell_start;
  Real shift[3];
} Pencil;

INLINE int clamped(int cell, int cells) {
  return cell < 0 ? 0 : cell < cells ? cell : cells;
}

// The first pencil is the tile's own.
INLINE void visit_tile(const Crowd *crowd, const Pencil pencils[5], int first, int count) {
  Tile tile = {.first = first};
  UNROLLED for (int i = 0; i < TILE; i++) {
    UNROLLED for (int axis = 0; axis < 3; axis++) tile.at[i][axis] =
        i < count ? crowd->at[axis][first + i] : far_away;
  }
  int along = crowd->along;
  Real per_length = (Real)along / crowd->side;
  int low = bin_of(crowd->at[0][first], per_length, along) - SPLIT;
  int high = bin_of(crowd->at[0][first + count - 1], per_length, along) + SPLIT + 1;
  interact(crowd, &tile, first + 1, pencils->cell_start[clamped(high, along)], pencils->shift, true);
  for (int image = -(low < 0); image <= (high > along); image++)
    for (const Pencil *pencil = pencils + (image < 1); pencil < pencils + 5; pencil++) {
      const Real shift[] = {(Real)image * crowd->side, pencil->shift[1], pencil->shift[2]};
      interact(crowd, &tile, pencil->cell_start[clamped(low - image * along, along)],
               pencil->cell_start[clamped(high - image * along, along)], shift, false);
    }
  UNROLLED for (int i = 0; i < TILE; i++) {
    UNROLLED for (int part = 0; part < 4; part++) crowd->sum[part][first + i] += total(tile.sum[i][part]);
  }
}

static Pencil pencil_at(const Crowd *crowd, int y, int z) {
  int across = crowd->across, y_image = (y >= across) - (y < 0), z_image = z >= across;
  return (Pencil){crowd->cell_start + ((z - z_image * across) * across + y - y_image * across) * crowd->along,
                  {0, (Real)y_image * crowd->side, (Real)z_image * crowd->side}};
}

// Adds to the sums. The crowd is a copy, which the stores cannot seem to change.
static void visit_pairs(const Crowd crowd) {
  for (int z = 0; z < crowd.across; z++)
    for (int y = 0; y < crowd.across; y++) {
      const Pencil pencils[] = {pencil_at(&crowd, y, z), pencil_at(&crowd, y + 1, z),
                                pencil_at(&crowd, y - 1, z + 1), pencil_at(&crowd, y, z + 1),
                                pencil_at(&crowd, y + 1, z + 1)};
      int end = pencils->cell_start[crowd.along];
      for (int first = pencils->cell_start[0]; first < end; first += TILE)
        visit_tile(&crowd, pencils, first, end - first < TILE ? end - first : TILE);
    }
}

// Clears the sums.
static void move(const Crowd crowd) {
  for (int axis = 0; axis < 3; axis++) {
    Real *restrict at = crowd.at[axis], *restrict sum = crowd.sum[axis];
    for (int i = 0; i < crowd.count; i++) {
      Real to = at[i] + sum[i] / (crowd.sum[3][i] > 1 ? crowd.sum[3][i] : 1);
      at[i] = to + (to < 0 ? crowd.side : 0) - (to >= crowd.side ? crowd.side : 0);
      sum[i] = 0;
    }
  }
  memset(crowd.sum[3], 0, (size_t)crowd.count * sizeof(Real));
}

static void read_start(Crowd *crowd, const char *path) {
  FILE *file = fopen(path, "r");
  char line[256];
  if (!file || !fgets(line, sizeof line, file)) fail("the start cannot be read");
  for (int i = 0; i < crowd->count; i++) {
    char *next = fgets(line, sizeof line, file);
    for (int axis = 0; axis < 3; axis++) {
      if (!next || !(next = strchr(next, ','))) fail("the start needs a line of id,x,y,z for each point");
      Real at = crowd->at[axis][i] = (Real)strtod(next + 1, &next);
      if (!(at >= 0 && at <= crowd->side)) fail("a point starts outside the cube");
    }
  }
  fclose(file);
}

static double seconds(void) {
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int main(int count, char **words) {
  if (count != 6) fail("usage: circles START.csv POINTS SIDE RADIUS STEPS");
  Crowd crowd = {.count = (int)strtol(words[2], NULL, 10),
                 .side = (Real)strtod(words[3], NULL),
                 .radius = (Real)strtod(words[4], NULL)};
  Real across = crowd.side / crowd.radius;
  if (!(crowd.count > 0 && across >= 3 && across < 500))
    fail("give some points, and a side of 3 to 500 radii");
  crowd.across = (int)across;
  crowd.along = (int)(across * SPLIT);
  for (int axis = 0; axis < 3; axis++) {
    crowd.at[axis] = allocate(crowd.count, sizeof(Real));
    crowd.spare[axis] = allocate(crowd.count, sizeof(Real));
  }
  for (int part = 0; part < 4; part++) crowd.sum[part] = allocate(crowd.count, sizeof(Real));
  crowd.cell = allocate(crowd.count, sizeof(int));
  crowd.cell_start = allocate(crowd.across * crowd.across * crowd.along, sizeof(int));
  fit_force_law(&crowd);
  read_start(&crowd, words[1]);

  double began = seconds();
  for (long steps = strtol(words[5], NULL, 10); steps > 0; steps--) {
    sort(&crowd);
    visit_pairs(crowd);
    move(crowd);
  }
  double taken = seconds() - began, neighbours = 0;
  sort(&crowd);
  visit_pairs(crowd);
  for (int i = 0; i < crowd.count; i++) neighbours += crowd.sum[3][i];
  printf("seconds %.6f neighbours %.6f\n", taken, neighbours / crowd.count);
  return 0;
}
