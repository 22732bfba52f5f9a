// The vector loops that go between a substance's tiles and the solver's arrays, a tile's line at a time.
// Those lines are whole in the table, and hold zeros, even where a tile is cut short.
#include "base/simd_doubles.h"
#include "features/substances/concentration.h"

enum { LINE_VECTORS = TILE_WIDTH / DOUBLES };

typedef union {
  Doubles vectors[LINE_VECTORS];
  double cells[TILE_WIDTH];
} TileLine;

// The cells go by turns to two arrays.
SIMD void deal(const TileLine *line, size_t count, double *restrict first, double *restrict second) {
  typedef double HalfLine
      __attribute__((vector_size(sizeof(TileLine) / 2), aligned(sizeof(double)), may_alias));
  if (count == TILE_WIDTH) {
    HalfLine front = *(const HalfLine *)line->cells, back = *(const HalfLine *)(line->cells + TILE_WIDTH / 2);
    typedef uint64_t HalfBits __attribute__((vector_size(sizeof(HalfLine))));
    *(HalfLine *)first = (HalfLine)VECTOR_SHUFFLE((HalfBits)front, (HalfBits)back, 0, 2, 4, 6);
    *(HalfLine *)second = (HalfLine)VECTOR_SHUFFLE((HalfBits)front, (HalfBits)back, 1, 3, 5, 7);
    return;
  }
  for (size_t i = 0; i < count; i++) (i % 2 ? second : first)[i / 2] = line->cells[i];
}

typedef struct {
  TileLine values, source_term, weight;
} PosedLine;

SIMD void store_posed(const DiffusionHalf halves[2], bool is_chequered, const PosedLine *line, size_t index,
                      size_t count) {
  DiffusionHalf first = halves[index % 2], second = halves[!(index % 2)];
  if (is_chequered) {
    size_t at = index / 2, next = (index + 1) / 2;
    deal(&line->values, count, first.values + at, second.values + next);
    deal(&line->source_term, count, first.source_term + at, second.source_term + next);
    deal(&line->weight, count, first.weight + at, second.weight + next);
    return;
  }
  for (size_t i = 0; i < count; i++) {
    first.values[index + i] = second.values[index + i] = line->values.cells[i];
    first.source_term[index + i] = line->source_term.cells[i];
    first.weight[index + i] = line->weight.cells[i];
  }
}

// For the cells along x from this one, which is the rank's first.
SIMD bool pose_line(const Concentration *concentration, Demand demand, LatticeIndex first) {
  const Diffusion *diffusion = &concentration->diffusion;
  const Lattice *lattice = &diffusion->lattice;
  const DiffusionPlan *plan = &diffusion->plan;
  const FaceTerms *faces = diffusion->faces;
  size_t y = first.at[1] - lattice->own.first[1], z = first.at[2] - lattice->own.first[2],
         length = lattice->own.count[0];
  size_t tile_cells = tiling_tile_cells(&lattice->tiling),
         index = lattice_index(lattice, first.at[0], first.at[1], first.at[2]),
         cell = lattice_tile_row_of_cell(lattice, first) * tile_cells + lattice_offset(first);
  double outflow = 2 * (plan->coupling[0] + plan->coupling[1] + plan->coupling[2]) + faces[1].loss[y] +
                   faces[2].loss[z],
         inflow = faces[1].inflow[y] + faces[2].inflow[z];
  Longs denied = {0};
  for (size_t x = 0; x < length; x += TILE_WIDTH, index += TILE_WIDTH, cell += tile_cells) {
    PosedLine line;
    for (size_t i = 0, at = 0; i < LINE_VECTORS; i++, at += DOUBLES) {
      Doubles value = line.values.vectors[i] = doubles_load(concentration->cells + cell + at);
      Longs is_starved = (Longs)(value <= demand.scarce);
      // As demand_uptake().
      Doubles uptake = doubles_load(concentration->pending[WANTED] + cell + at) * demand.per_volume /
                       doubles_choose(is_starved, doubles_of(demand.assumed), value);
      denied |= is_starved & (Longs)uptake;
      Doubles loss = outflow + doubles_load(faces[0].loss + x + at),
              gain = doubles_load(concentration->pending[SECRETED] + cell + at) * demand.per_volume +
                     (inflow + doubles_load(faces[0].inflow + x + at));
      line.weight.vectors[i] = 1 / (plan->retention + uptake + loss);
      line.source_term.vectors[i] = line.weight.vectors[i] * (value + gain);
    }
    size_t count = length - x < TILE_WIDTH ? length - x : TILE_WIDTH;
    store_posed(diffusion->halves, plan->is_chequered, &line, index, count);
  }
  return doubles_unequal((Doubles)denied, (Doubles){0}) != 0;
}

bool KERNEL(concentration_pose)(const Concentration *concentration, Demand demand) {
  // In the order of the solver's arrays, which the processor can then fetch ahead.
  CellBlock firsts = concentration->diffusion.lattice.own;
  firsts.count[0] = firsts.count[0] > 0;
  bool starves = false;
  BLOCK_EACH(firsts) starves |= pose_line(concentration, demand, (LatticeIndex){{x, y, z}});
  return starves;
}

double KERNEL(concentration_keep_tile)(const Concentration *concentration, Row row, double factor,
                                       double *highest) {
  const Diffusion *diffusion = &concentration->diffusion;
  const Lattice *lattice = &diffusion->lattice;
  double *tile = concentration->cells + row * tiling_tile_cells(&lattice->tiling);
  CellBlock firsts = lattice_tile_block(lattice, concentration->table.id[row]);
  size_t count = firsts.count[0];
  firsts.count[0] = 1;
  TileLine sums = {0}, most = {0};
  BLOCK_EACH(firsts) {
    size_t index = lattice_index(lattice, x, y, z);
    double *values = diffusion->values + index;
    TileLine line;
    for (size_t i = 0; i < LINE_VECTORS; i++) {
      Doubles value = doubles_load(values + i * DOUBLES);
      line.vectors[i] = doubles_choose((Longs)(value < 0), (Doubles){0}, value * factor);
    }
    if (count == TILE_WIDTH) {
      memcpy(values, &line, sizeof line);
    } else {
      memcpy(values, &line, count * sizeof(double));
      memset(line.cells + count, 0, (TILE_WIDTH - count) * sizeof(double));
    }
    memcpy(tile + lattice_offset((LatticeIndex){{x, y, z}}), &line, sizeof line);
    for (size_t i = 0; i < LINE_VECTORS; i++) {
      sums.vectors[i] += line.vectors[i];
      most.vectors[i] =
          doubles_choose((Longs)(line.vectors[i] > most.vectors[i]), line.vectors[i], most.vectors[i]);
    }
  }
  double sum = 0;
  for (size_t i = 0; i < TILE_WIDTH; i++) {
    sum += sums.cells[i];
    *highest = greater_of(most.cells[i], *highest);
  }
  return sum;
}
