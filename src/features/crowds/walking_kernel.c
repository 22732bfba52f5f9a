// The vector loops of the walking model, which take a vector of walkers and one neighbour of each at a time.
#include "base/simd.h"
#include "features/crowds/walking.h"

// The second look at a walker's neighbours reuses so many of the first.
enum { KEPT_NEIGHBOURS = 48 };

// Sums are taken in fixed point, so that the order of the neighbours does not matter.
static const float unit = 0x1p14F;
// In metres. Those farther above or below are on another floor. A walker who meets another head on, or up to
// the second of these to the right, passes on the right.
static const float storey = 1.5F, keep_right = 0.05F, passing_margin = 0.15F, avoidance_range = 0.8F;

// For each metre a second by which the one ahead is slower.
static const float overtaking = 2;

// Within 1% of e^x from -6 to 2.
SIMD Floats rough_exp(Floats x) {
  Floats y = simd_max(simd_min(x, simd_floats(2)), simd_floats(-24)) * (1.0F / 16);
  y = 1 + y * (1 + y * (0.5F + y * (1.0F / 6)));
  for (int i = 0; i < 4; i++) y *= y;
  return y;
}

// As DesiredVelocity.
typedef struct {
  Floats x, y, left, pace;
} Desires;

// The walkers from `first` on.
typedef struct {
  const Agents *agents;
  const Walkers *all;
  const Row *others;
  size_t first;
  int32_t most_others, most_screens;
  Quads position;
  Desires desire;
} WalkerVectors;

typedef struct {
  Floats x, y, distance, contact; // the last is the sum of the radii
  Ints heeded;
} NeighbourVectors;

SIMD Floats column(const WalkerVectors *walkers, const float *values) {
  return (Floats)simd_load(values + walkers->first);
}

SIMD Desires desires_of(const Agents *agents, const Row *rows) {
  Quads words = simd_gather_quads(walker_columns(agents)->desired_velocity, rows);
  return (Desires){(Floats)words.at[0], (Floats)words.at[1], (Floats)words.at[2], (Floats)words.at[3]};
}

SIMD Ints pass_screens(const WalkerVectors *walkers, Floats x, Floats y, Ints heeded) {
  Ints counts = (Ints)simd_load(walkers->all->screen_count + walkers->first);
  for (int32_t i = 0; i < walkers->most_screens; i++) {
    const Screens *wall = &walkers->all->screens[i];
    const Floats from[] = {column(walkers, wall->from[0]), column(walkers, wall->from[1])},
                 to[] = {column(walkers, wall->to[0]), column(walkers, wall->to[1])};
    heeded &= (counts <= i) | (x * from[1] - y * from[0] > 0) | (x * to[1] - y * to[0] <= 0) |
              ((to[0] - from[0]) * (y - from[1]) - (to[1] - from[1]) * (x - from[0]) >= 0);
  }
  return heeded;
}

// At each walker's neighbour of that index, whose wishes it gives too.
SIMD NeighbourVectors look_at(const WalkerVectors *walkers, int32_t index, Desires *their) {
  const Walkers *all = walkers->all;
  Ints exists = (Ints)simd_load(all->other_count + walkers->first) > index;
  Row rows[LANES];
  simd_store(rows, (simd_load(all->first_other + walkers->first) + (uint32_t)index) & (Words)exists);
  for (int lane = 0; lane < LANES; lane++) rows[lane] = walkers->others[rows[lane]];
  Quads positions = simd_gather_quads(walkers->agents->position, rows);
  Floats d[3], radius = (Floats)positions.at[3];
  for (int axis = 0; axis < 3; axis++)
    d[axis] = simd_signed_to_floats(positions.at[axis] - walkers->position.at[axis]) *
              walkers->agents->box->narrow_quantum[axis];
  Floats distance = simd_sqrt(d[0] * d[0] + d[1] * d[1]);
  *their = desires_of(walkers->agents, rows);
  Floats meeting = -(their->x * walkers->desire.x + their->y * walkers->desire.y),
         kept = 1 - column(walkers, all->squeeze) *
                        simd_min(simd_max(2 * meeting, simd_floats(0)), simd_floats(1));
  Ints heeded = exists & (simd_abs(d[2]) < storey) & (radius > 0) & (distance > 0);
  return (NeighbourVectors){d[0], d[1], distance, (radius + (Floats)walkers->position.at[3]) * kept,
                            pass_screens(walkers, d[0], d[1], heeded)};
}

// Steps aside, early, from those ahead who stand, are slower or come the other way. Positive is to the left.
SIMD Floats sidestep(NeighbourVectors nearby, Desires own, Desires their, float strength) {
  Floats ahead = nearby.x * own.x + nearby.y * own.y, aside = nearby.y * own.x - nearby.x * own.y;
  Floats meeting = -2 * (their.x * own.x + their.y * own.y) - 1,
         gaining = (own.pace - their.pace) * overtaking;
  Floats size = simd_min(simd_max(simd_max(meeting, gaining), simd_floats(0)), simd_floats(1)) * strength *
                rough_exp((nearby.contact - nearby.distance) * (1 / avoidance_range));
  Ints in_the_way = (ahead > 0) & (simd_abs(aside) < nearby.contact + passing_margin);
  return simd_keep(in_the_way, simd_choose(aside > -keep_right, -size, size));
}

SIMD void sum_pushes(const WalkerVectors *walkers, const Gait *gait, NeighbourVectors *kept,
                     Floats pushes[2]) {
  Desires own = walkers->desire, their;
  Ints moves = (own.x != 0) | (own.y != 0);
  float repulsion = (float)gait->repulsion, per_range = 1 / (float)gait->repulsion_range,
        deference = (float)gait->deference, avoidance = (float)gait->avoidance;
  Words sums[2] = {0};
  for (int32_t i = 0; i < walkers->most_others; i++) {
    NeighbourVectors nearby = look_at(walkers, i, &their);
    if (i < KEPT_NEIGHBOURS) kept[i] = nearby;
    // Of two who press on, the one with less far to go has the right of way. As equals they would block a
    // door.
    Floats push =
        simd_choose(their.left > own.left, simd_floats(repulsion * deference), simd_floats(repulsion)) *
        rough_exp((nearby.contact - nearby.distance) * per_range) / nearby.distance;
    Floats left = sidestep(nearby, own, their, avoidance);
    // One who stands gives way only to those who want to pass.
    Ints presses = their.x * nearby.x + their.y * nearby.y < 0, heeded = nearby.heeded & (moves | presses);
    // No one backs away from those who are leaving, or a dense crowd would drift backwards.
    Floats ahead = nearby.x * own.x + nearby.y * own.y;
    Floats forward = simd_keep((ahead > 0) & ~presses, push * ahead * (1 - deference));
    sums[0] += simd_round(simd_keep(heeded, (forward * own.x - push * nearby.x - left * own.y) * unit));
    sums[1] += simd_round(simd_keep(heeded, (forward * own.y - push * nearby.y + left * own.x) * unit));
  }
  for (int axis = 0; axis < 2; axis++) pushes[axis] = simd_signed_to_floats(sums[axis]) / unit;
}

SIMD Floats gaps_ahead(const WalkerVectors *walkers, const NeighbourVectors *kept, Floats x, Floats y) {
  Floats gaps = simd_floats(INFINITY);
  for (int32_t i = 0; i < walkers->most_others; i++) {
    Desires their;
    NeighbourVectors nearby = i < KEPT_NEIGHBOURS ? kept[i] : look_at(walkers, i, &their);
    Ints ahead = nearby.heeded & (nearby.x * x + nearby.y * y > 0) &
                 (simd_abs(nearby.y * x - nearby.x * y) < nearby.contact);
    gaps = simd_choose(ahead, simd_min(nearby.distance - nearby.contact, gaps), gaps);
  }
  return gaps;
}

void KERNEL(walking_choose_steps)(const Agents *agents, const Gait *gait, Walkers *all, const Row *others) {
  for (size_t first = 0; first < all->count; first += LANES) {
    const WalkerVectors walkers = {agents,
                                   all,
                                   others,
                                   first,
                                   simd_largest((Ints)simd_load(all->other_count + first), 0),
                                   simd_largest((Ints)simd_load(all->screen_count + first), 0),
                                   simd_gather_quads(agents->position, all->rows + first),
                                   desires_of(agents, all->rows + first)};
    NeighbourVectors kept[KEPT_NEIGHBOURS];
    Floats pushes[2];
    sum_pushes(&walkers, gait, kept, pushes);
    Floats x = walkers.desire.x + column(&walkers, all->urge[0]) + pushes[0],
           y = walkers.desire.y + column(&walkers, all->urge[1]) + pushes[1],
           pressure = simd_sqrt(x * x + y * y);
    x = simd_keep(pressure > 0, x / pressure);
    y = simd_keep(pressure > 0, y / pressure);
    simd_store(all->pressure + first, (Words)pressure);
    simd_store(all->direction[0] + first, (Words)x);
    simd_store(all->direction[1] + first, (Words)y);
    simd_store(all->gap + first, (Words)gaps_ahead(&walkers, kept, x, y));
  }
}
