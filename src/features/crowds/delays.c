// Measures how long walkers are held up on the way to each target.
#include "features/crowds/delays.h"

#include "features/crowds/columns.h"

// In metres, and in metres a second.
static const double band_length = 2, speed_quantum = 0x1p-16;
// In seconds. A few who stand still would otherwise seem to bar a way for ever.
static const double most_delay_each = 1;

// Sums over the walkers in a band, which no order changes.
typedef struct {
  uint64_t count, progress, free_speed;
} Band;

static void add_walker(const World *world, Row row, Band *bands) {
  const Agents *agents = &world->agents;
  const Course *course = &walker_columns(agents)->course[row];
  if (course->state != COURSE_ON_WAY) return;
  double band =
      (vec2_distance(vec2_of(box_point(world->box, agents->position[row])), course->aim) + course->beyond) /
      band_length;
  if (band >= DELAY_BANDS) return;
  double free_speed =
      ((const double *)agents->variable[crowd_settings(world->model)->walk_fields + WALK_SPEED])[row];
  const float *velocity = agents->motion[row].at,
              *desired_velocity = walker_columns(agents)->desired_velocity[row].at;
  Band *sums = &bands[(size_t)course->target * DELAY_BANDS + (size_t)band];
  sums->count++;
  sums->progress += (uint64_t)llrint((velocity[0] * desired_velocity[0] + velocity[1] * desired_velocity[1]) /
                                     speed_quantum);
  sums->free_speed +=
      (uint64_t)llrint(greater_of(lesser_of(free_speed, MAX_WALKING_SPEED), 0) / speed_quantum);
}

// At the back of a queue, the length over the mean progress is the number in it over the flow.
static double delay_in(Band band) {
  if (band.free_speed == 0) return 0;
  double count = (double)band.count, progress = greater_of((double)(int64_t)band.progress, 1);
  double lost = band_length * count / speed_quantum * (1 / progress - 1 / (double)band.free_speed);
  return greater_of(0, lesser_of(lost, most_delay_each * count));
}

Delays *delays_survey(const World *world) {
  size_t targets = crowd_settings(world->model)->targets.count;
  Band *bands = NEW(Band, targets * DELAY_BANDS);
  for (Row row = 0; row < world->agents.table.owned; row++) add_walker(world, row, bands);
  comm_sum(world->comm, &bands->count, targets * DELAY_BANDS * sizeof(Band) / sizeof(uint64_t));
  Delays *delays = NEW(Delays, targets);
  for (size_t i = 0; i < targets; i++)
    for (size_t band = 0; band < DELAY_BANDS; band++)
      delays[i].ahead[band + 1] = delays[i].ahead[band] + delay_in(bands[i * DELAY_BANDS + band]);
  free(bands);
  return delays;
}

double delays_ahead(const Delays *delays, double length) {
  double bands = lesser_of(length / band_length, DELAY_BANDS);
  size_t whole = (size_t)lesser_of(bands, DELAY_BANDS - 1);
  return delays->ahead[whole] + (bands - (double)whole) * (delays->ahead[whole + 1] - delays->ahead[whole]);
}
