// Finds the strongest stimulus that reaches each sense of each agent.
#include "features/senses/perception.h"

#include "world/line_of_sight.h"

#include <string.h>

enum { BATCH = 128 };

// Decibels for each factor of e in distance: 20 / ln 10.
static const double spreading_loss = 8.685889638065035;

// The clearest of the stimuli that reach one sense.
typedef struct {
  double strength;
  const Stimulus *source; // or NULL
} Impression;

static void weigh(Impression *best, const Stimulus *stimulus, double strength) {
  if (!best->source || strength > best->strength ||
      (strength == best->strength &&
       memcmp(&stimulus->at, &best->source->at, sizeof(Vec)) < 0)) // NOLINT: any fixed order serves
    *best = (Impression){strength, stimulus};
}

typedef struct {
  World *world;
  const StimulusKind *kind;
  LIST(const Stimulus *) near; // those of the kind that may reach the batch
} Perception;

static void look(const Perception *perception, const Senses *senses, Row row, Vec at,
                 const Stimulus *stimulus, Impression *seen) {
  const World *world = perception->world;

  if (!stimulus_passes(stimulus_age(stimulus, world), 0, perception->kind->lasts[SENSE_VISION],
                       world->model->dt))
    return;
  Vec way = line_of_sight_offset(world->box, at, stimulus->at),
      heading = ((const Vec *)world->agents.variable[world->model->heading])[row];
  double distance = vec_length(way);
  if (distance < (perception->kind->range > 0 ? perception->kind->range : senses->range) &&
      senses->cosine * distance <= vec_dot(vec_unit(heading), way) &&
      !(seen->source && -distance < seen->strength) && line_of_sight_is_clear(world, at, stimulus->at))
    weigh(seen, stimulus, -distance);
}

static void listen(const Perception *perception, const Senses *senses, Vec at, const Stimulus *stimulus,
                   Impression *heard) {
  const World *world = perception->world;
  const StimulusKind *kind = perception->kind;
  double distance = vec_length(line_of_sight_offset(world->box, at, stimulus->at));
  if (!stimulus_passes(stimulus_age(stimulus, world), distance / SPEED_OF_SOUND, kind->lasts[SENSE_HEARING],
                       world->model->dt))
    return;
  double level = kind->loudness - spreading_loss * maths_log(greater_of(distance, 1));
  if (level < senses->quietest || (heard->source && level < heard->strength)) return;
  if (kind->wall_loss > 0) {
    int most = (int)lesser_of((level - senses->quietest) / kind->wall_loss + 1e-6, INT32_MAX);
    level -= kind->wall_loss * line_of_sight_count_walls(world, at, stimulus->at, most);
  }
  if (level >= senses->quietest) weigh(heard, stimulus, level);
}

static void remember(const Perception *perception, const Senses *senses, Row row, const bool sensed[SENSES]) {
  void *const *fields = perception->world->agents.variable + perception->kind->fields;
  double dt = perception->world->model->dt, now = perception->world->step * dt;
  bool known = false;
  for (int sense = 0; sense < SENSES; sense++) {
    uint8_t *knows = (uint8_t *)fields[PERCEPT_SEEN + sense] + row;
    double *until = (double *)fields[PERCEPT_SEEN_UNTIL + sense] + row;
    if (sensed[sense]) *until = now + senses->memory;
    if (sensed[sense] || *knows) known |= *knows = now < *until + dt / 2;
  }
  uint8_t *knew = (uint8_t *)fields[PERCEPT_KNOWN] + row;
  if (*knew && !known)
    ((Vec *)fields[PERCEPT_POSITION])[row] = ((Vec *)fields[PERCEPT_DIRECTION])[row] = vec(0, 0, 0);
  *knew = known;
}

// Sight tells where a stimulus is, and hearing only which way. Without sight, it is placed where it was
// sensed.
static void perceive(const Perception *perception, Row row) {
  const World *world = perception->world;
  const Senses *senses = &sense_settings(world->model)->senses[world->agents.type[row]];
  void *const *fields = world->agents.variable + perception->kind->fields;
  Vec at = box_point(world->box, world->agents.position[row]);
  Impression seen = {0}, heard = {0};
  for (size_t i = 0; i < perception->near.count; i++) {
    if (senses->has[SENSE_VISION] && perception->kind->lasts[SENSE_VISION] > 0)
      look(perception, senses, row, at, perception->near.items[i], &seen);
    if (senses->has[SENSE_HEARING] && perception->kind->lasts[SENSE_HEARING] > 0)
      listen(perception, senses, at, perception->near.items[i], &heard);
  }
  bool smelt = senses->has[SENSE_SMELL] && ((const double *)fields[PERCEPT_SMELL])[row] >= senses->faintest;
  if (!smelt) ((double *)fields[PERCEPT_SMELL])[row] = 0;
  ((double *)fields[PERCEPT_LOUDNESS])[row] = heard.strength;
  remember(perception, senses, row, (const bool[]){seen.source, heard.source, smelt});
  const Stimulus *source = seen.source ? seen.source : heard.source;
  if (source)
    ((Vec *)fields[PERCEPT_DIRECTION])[row] = vec_unit(line_of_sight_offset(world->box, at, source->at));
  if (seen.source || ((source || smelt) && !((const uint8_t *)fields[PERCEPT_SEEN])[row]))
    ((Vec *)fields[PERCEPT_POSITION])[row] = seen.source ? seen.source->at : at;
}

static double farthest_reach(const Model *model, const StimulusKind *kind) {
  double reach = kind->range;
  for (const Senses *senses = sense_settings(model)->senses;
       senses < sense_settings(model)->senses + model->types.count; senses++) {
    if (kind->lasts[SENSE_VISION] > 0) reach = fmax(reach, senses->range);
    if (kind->lasts[SENSE_HEARING] > 0 && senses->has[SENSE_HEARING])
      reach = fmax(reach, 1 + maths_exp(fmin((kind->loudness - senses->quietest) / spreading_loss, 100)));
  }
  return 1.001 * reach;
}

// Rows lie roughly in order of place, so a batch of them is out of reach of most stimuli.
static void find_near(Perception *perception, const Stimuli *stimuli, Row first, Row end, double reach) {
  const World *world = perception->world;
  Bounds bounds = bounds_empty();
  perception->near.count = 0;
  for (Row row = first; stimuli->live.count > 0 && row < end; row++)
    bounds = bounds_include(bounds, box_point(world->box, world->agents.position[row]));
  for (size_t i = 0; i < stimuli->live.count; i++) {
    const Stimulus *stimulus = &stimuli->live.items[i];
    if (&sense_settings(world->model)->stimuli.items[stimulus->kind] != perception->kind) continue;
    Vec middle = bounds_centre(bounds), nearest = stimulus->at,
        way = line_of_sight_offset(world->box, middle, nearest);
    for (int axis = 0; axis < 3; axis++)
      if (world->box->periodic[axis]) nearest.at[axis] = middle.at[axis] + way.at[axis];
    if (bounds_gap_squared(&bounds, nearest) < reach * reach) LIST_PUSH(perception->near, stimulus);
  }
}

void senses_perceive(World *world, const Stimuli *stimuli) {
  const Model *model = world->model;
  Perception perception = {.world = world};
  for (size_t i = 0; i < sense_settings(model)->stimuli.count; i++) {
    perception.kind = &sense_settings(model)->stimuli.items[i];
    if (perception.kind->fields == NO_INDEX) continue;
    TypeSet holders = model->fields.items[perception.kind->fields].holders;
    const uint8_t *knows = world->agents.variable[perception.kind->fields + PERCEPT_KNOWN];
    double reach = farthest_reach(model, perception.kind);
    for (Row first = 0, owned = world->agents.table.owned; first < owned; first += BATCH) {
      Row end = owned - first < BATCH ? owned : first + BATCH;
      find_near(&perception, stimuli, first, end, reach);
      bool is_quiet = perception.near.count == 0 && perception.kind->lasts[SENSE_SMELL] == 0;
      for (Row row = first; row < end; row++)
        if ((!is_quiet || knows[row]) && types_hold(holders, world->agents.type[row]))
          perceive(&perception, row);
    }
  }
  free((void *)perception.near.items);
}
