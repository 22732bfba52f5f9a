// Collision with two relaxation times (Ginzburg, Verhaeghe and d'Humières, 2008) towards the incompressible
// equilibrium of He and Luo (1997), with Brinkman's drag taken implicitly.
#include "features/fluid/boltzmann_kernel.h"

#include "base/simd.h"

// With this product of the two relaxation times, less a half each, a steady flow does not depend on the step,
// and a parabola meets a wall exactly halfway along a link.
static const float magic = 3.0F / 16;

#define UNROLLED _Pragma("GCC unroll 19")

typedef struct {
  Floats f[DIRECTIONS_3D], density, velocity[3], force[3];
} CellLanes;

// The compiler may not drop a product with 0 by itself.
SIMD Floats along(int direction, const Floats vector[3]) {
  const int *step = DIRECTION[direction];
  int first = step[0] ? 0 : step[1] ? 1 : 2, second = step[2] ? 2 : step[1] ? 1 : 0;
  return first == second    ? vector[first]
         : step[second] > 0 ? vector[first] + vector[second]
                            : vector[first] - vector[second];
}

SIMD CellLanes stream(const LatticeStep *collision, int dimensions, bool is_porous, uint32_t cell) {
  CellLanes in;
  uint32_t first = population_slot(direction_count(dimensions), cell, 0);
  in.density = in.f[0] =
      (Floats)simd_load(collision->populations + first) + (Floats)simd_load(collision->leaks + cell);
  UNROLLED for (int i = 1; i < direction_count(dimensions); i++) in.f[i] = (Floats)simd_gather(
      collision->populations, simd_load(collision->sources + first + (size_t)i * MAX_LANES));
  UNROLLED for (int axis = 0; axis < 3; axis++) {
    in.force[axis] = simd_floats(collision->force[axis]);
    in.velocity[axis] = 0.5F * in.force[axis];
  }
  UNROLLED for (int i = 1; i < direction_count(dimensions); i += 2) {
    Floats odd = in.f[i] - in.f[i + 1];
    in.density += in.f[i] + in.f[i + 1];
    UNROLLED for (int axis = 0; axis < dimensions; axis++) if (DIRECTION[i][axis]) in.velocity[axis] +=
        DIRECTION[i][axis] > 0 ? odd : -odd;
  }
  if (!is_porous) return in;
  Floats drag = collision->viscosity * (Floats)simd_load(collision->resistance + cell),
         share = 1 / (1 + 0.5F * drag);
  UNROLLED for (int axis = 0; axis < dimensions; axis++) {
    in.velocity[axis] *= share;
    in.force[axis] -= drag * in.velocity[axis];
  }
  return in;
}

// The processor foresees none of what is gathered. Most of it lies in the cell's own tile or the next, and
// the rest is named by the sources of the first and the last lane.
SIMD void fetch_ahead(const LatticeStep *collision, int dimensions, uint32_t cell, const float *next) {
  size_t count = (size_t)direction_count(dimensions), here = cell * count;
  const uint32_t *sources = collision->sources + here + NEAR_AHEAD * count;
  UNROLLED for (size_t i = 0; i < count; i++) {
    __builtin_prefetch(collision->populations + here + FAR_AHEAD * count + i * MAX_LANES, 0, 2);
    __builtin_prefetch(sources + NEAR_AHEAD * count + i * MAX_LANES);
    __builtin_prefetch(next + here + NEAR_AHEAD * count + i * MAX_LANES, 1);
    if (i > 0) __builtin_prefetch(collision->populations + sources[i * MAX_LANES]);
    if (i > 0) __builtin_prefetch(collision->populations + sources[i * MAX_LANES + MAX_LANES - 1]);
  }
}

// At low viscosities `magic` would leave the odd moments all but undamped, and the boundaries unstable.
SIMD float odd_rate(const LatticeStep *collision) {
  float longest = fminf(0.5F + 300 * collision->viscosity, 3);
  return 1 / (0.5F + fminf(magic / (3 * collision->viscosity), longest));
}

// That of the stress's trace. At low viscosities it is up to ten times as viscous, which damps short waves of
// sound.
SIMD float bulk_rate(const LatticeStep *collision) {
  float time = 3 * collision->viscosity;
  return 1 / (0.5F + fmaxf(time, fminf(10 * time, 0.026F)));
}

SIMD float even_rate(const LatticeStep *collision) {
  return 1 / (0.5F + 3 * collision->viscosity);
}

// The trace of the stress that is out of equilibrium.
SIMD Floats stress_trace(const CellLanes *in, int dimensions) {
  Floats trace = -(float)dimensions / 3 * in->density - simd_dot(in->velocity, in->velocity);
  UNROLLED for (int i = 1; i < direction_count(dimensions); i += 2) trace +=
      (float)step_squared(DIRECTION[i]) * (in->f[i] + in->f[i + 1]);
  return trace;
}

SIMD void collide_all(const LatticeStep *given, int dimensions, bool is_porous, float *next) {
  const LatticeStep collision = *given;
  float even = even_rate(&collision), odd = odd_rate(&collision);
  float bulk = (even - bulk_rate(&collision)) * 4.5F / (float)dimensions;
  for (uint32_t cell = collision.first; cell < collision.end; cell += LANES) {
    if (cell % MAX_LANES == 0) fetch_ahead(&collision, dimensions, cell, next);
    CellLanes in = stream(&collision, dimensions, is_porous, cell);
    float *out = next + population_slot(direction_count(dimensions), cell, 0);
    Floats settled = even * (in.density - 1.5F * simd_dot(in.velocity, in.velocity)),
           kept = bulk * stress_trace(&in, dimensions), pushed[3], moved = {0},
           isotropic[2] = {settled + (1 - (float)dimensions / 3) * kept,
                           settled + (2 - (float)dimensions / 3) * kept};
    UNROLLED for (int axis = 0; axis < 3; axis++) pushed[axis] =
        3 * odd * in.velocity[axis] + 3 * (1 - odd / 2) * in.force[axis];
    UNROLLED for (int i = 1; i < direction_count(dimensions); i += 2) {
      float weight = (float)direction_weight(dimensions, i);
      Floats speed = along(i, in.velocity),
             both = weight * (isotropic[step_squared(DIRECTION[i]) - 1] + 4.5F * even * speed * speed) -
                    even / 2 * (in.f[i] + in.f[i + 1]),
             opposed = weight * along(i, pushed) - odd / 2 * (in.f[i] - in.f[i + 1]);
      simd_store(out + (size_t)i * MAX_LANES, (Words)(in.f[i] + (both + opposed)));
      simd_store(out + (size_t)(i + 1) * MAX_LANES, (Words)(in.f[i + 1] + (both - opposed)));
      moved += both;
    }
    // The rounded weights do not add up to 1, so the rest takes exactly what the others gave.
    simd_store(out, (Words)(in.f[0] - 2 * moved));
  }
}

void KERNEL(boltzmann_collide)(const LatticeStep *collision, float *next) {
  if (collision->dimensions == 3 && collision->resistance)
    collide_all(collision, 3, true, next);
  else if (collision->dimensions == 3)
    collide_all(collision, 3, false, next);
  else if (collision->resistance)
    collide_all(collision, 2, true, next);
  else
    collide_all(collision, 2, false, next);
}

// From the stress that is out of equilibrium, which needs no differences between cells.
SIMD Floats shear_rate(const CellLanes *in, int dimensions, float rate) {
  Floats sum = {0};
  UNROLLED for (int a = 0; a < dimensions; a++) UNROLLED for (int b = a; b < dimensions; b++) {
    Floats stress = -in->velocity[a] * in->velocity[b];
    if (a == b) stress -= in->density * (1.0F / 3);
    UNROLLED for (int i = 1; i < direction_count(dimensions); i += 2) if (DIRECTION[i][a] && DIRECTION[i][b])
        stress += (float)(DIRECTION[i][a] * DIRECTION[i][b]) * (in->f[i] + in->f[i + 1]);
    sum += (a == b ? 2.0F : 4.0F) * stress * stress;
  }
  return 1.5F * rate * simd_sqrt(sum);
}

SIMD void take_moments(const LatticeStep *collision, int dimensions, CellMoments *moments) {
  for (uint32_t cell = collision->first; cell < collision->end; cell += LANES) {
    CellLanes in = stream(collision, dimensions, collision->resistance != NULL, cell);
    Floats shear = shear_rate(&in, dimensions, even_rate(collision));
    for (uint32_t lane = 0; lane < LANES && cell + lane < collision->end; lane++)
      moments[cell + lane] = (CellMoments){
          {in.velocity[0][lane], in.velocity[1][lane], in.velocity[2][lane]}, in.density[lane], shear[lane]};
  }
}

void KERNEL(boltzmann_moments)(const LatticeStep *collision, CellMoments *moments) {
  if (collision->dimensions == 3)
    take_moments(collision, 3, moments);
  else
    take_moments(collision, 2, moments);
}

// Ginzburg's central linear interpolation.
void KERNEL(boltzmann_bounce)(const Bounces *bounces, size_t first, size_t end, const float *populations,
                              float *bounced) {
  for (size_t link = first; link < end; link += LANES) {
    Floats leaving = (Floats)simd_gather(populations, simd_load(bounces->leaving + link)),
           following = (Floats)simd_gather(populations, simd_load(bounces->following + link)),
           returning = (Floats)simd_gather(populations, simd_load(bounces->returning + link)),
           back = leaving + (Floats)simd_load(bounces->weights + link) * (following - returning);
    simd_store(bounced + link, (Words)back);
    simd_store(bounces->leaks + link, (Words)(leaving - back));
  }
}
