// The vector loops of the Intelligent Driver Model and of MOBIL.
#include "base/simd.h"
#include "features/traffic/drivers.h"

static const float hardest_braking = 10, tiny = 1e-3F;

typedef struct {
  Floats desired, safety_time, min_gap, acceleration, braking;
  Floats caution; // 1 / (2 sqrt(a b))
} DriverVectors;

SIMD Floats load(const float *values) {
  return (Floats)simd_load(values);
}

SIMD DriverVectors style_at(const Drivers *drivers, size_t i) {
  Floats a = load(drivers->acceleration + i), b = load(drivers->braking + i);
  return (DriverVectors){
      load(drivers->desired + i), load(drivers->safety_time + i), load(drivers->min_gap + i), a, b,
      0.5F / simd_sqrt(a * b)};
}

// Above the desired speed, as where a limit falls, the plain formula would brake without bound.
SIMD Floats on_free_road(const DriverVectors *style, Floats speed) {
  Floats ratio =
      simd_min(speed, style->desired) / simd_max(simd_max(speed, style->desired), simd_floats(tiny));
  ratio *= ratio;
  return (1 - ratio * ratio) * simd_choose(speed < style->desired, style->acceleration, -style->braking);
}

// The braking for one ahead.
SIMD Floats pressure(const DriverVectors *style, Floats speed, Floats gap, Floats their_speed) {
  Floats wanted =
      style->min_gap +
      simd_max(speed * (style->safety_time + (speed - their_speed) * style->caution), simd_floats(0));
  Floats ratio = wanted / simd_max(gap, simd_floats(tiny));
  return style->acceleration * ratio * ratio;
}

SIMD Floats pressure_of(const DriverVectors *style, Floats speed, const Others *others, size_t i) {
  return pressure(style, speed, load(others->gap + i), load(others->speed + i));
}

// The acceleration holds for the whole step, or until the vehicle stands.
void KERNEL(drivers_follow)(Following *batch, float dt, size_t count) {
  for (size_t i = 0; i < count; i += LANES) {
    DriverVectors style = style_at(&batch->drivers, i);
    Floats speed = load(batch->drivers.speed + i), room = simd_max(load(batch->room + i), simd_floats(0));
    Floats braking = simd_max(pressure_of(&style, speed, &batch->leaders, i),
                              pressure_of(&style, speed, &batch->obstacles, i));
    Floats acceleration = simd_max(on_free_road(&style, speed) - braking, simd_floats(-hardest_braking));
    Floats next = speed + acceleration * dt;
    Floats move = simd_choose(next < 0, speed * speed / (-2 * acceleration), (speed + next) * (dt / 2));
    next = simd_max(simd_choose(move > room, simd_min(next, room * (1 / dt)), next), simd_floats(0));
    simd_store(batch->move + i, (Words)simd_min(move, room));
    simd_store(batch->speed + i, (Words)next);
  }
}

// A driver takes the others to drive as it does.
void KERNEL(drivers_change)(Changing *batch, size_t count) {
  for (size_t i = 0; i < count; i += LANES) {
    DriverVectors style = style_at(&batch->drivers, i);
    Floats speed = load(batch->drivers.speed + i), own[2], imposed[2], spared[2];
    for (int lane = 0; lane < 2; lane++) {
      const Others *leaders = &batch->leaders[lane], *followers = &batch->followers[lane];
      Floats gap = load(followers->gap + i), their_speed = load(followers->speed + i);
      own[lane] = pressure_of(&style, speed, leaders, i);
      imposed[lane] = pressure(&style, their_speed, gap, speed);
      spared[lane] = pressure(&style, their_speed, gap + load(batch->length + i) + load(leaders->gap + i),
                              load(leaders->speed + i));
    }
    Floats gain =
        own[0] - own[1] + load(batch->politeness + i) * ((imposed[0] - spared[0]) - (imposed[1] - spared[1]));
    Floats safe = load(batch->safe_braking + i), zero = simd_floats(0);
    Ints is_safe =
        (own[1] - simd_max(on_free_road(&style, speed), zero) < safe) &
        (imposed[1] - simd_max(on_free_road(&style, load(batch->followers[1].speed + i)), zero) < safe);
    simd_store(batch->changes + i, (Words)(is_safe & (gain > load(batch->threshold + i))));
  }
}
