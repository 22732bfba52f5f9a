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
} Survey;

static void look(const Survey *survey, const Senses *senses, Row row, Vec at, const Stimulus *stimulus,
                 Impression *seen) {
  const World *world = survey->world;

  if (!stimulus_passes(stimulus_age(stimulus, world), 0, survey->kind->lasts[SENSE_VISION], world->model->dt))
    return;
  Vec way = vista_way(world->box, at, stimulus->at),
      heading = ((const Vec *)world->agents.variable[world->model->heading])[row];
  double distance = vec_length(way);
  if (distance < (survey->kind->range > 0 ? survey->kind->range : senses->range) &&
      senses->cosine * distance <= vec_dot(vec_unit(heading), way) &&
      !(seen->source && -distance < seen->strength) && vista_is_clear(world, at, stimulus->at))
    weigh(seen, stimulus, -distance);
}

static void listen(const Survey *survey, const Senses *senses, Vec at, const Stimulus *stimulus,
                   Impression *heard) {
  const World *world = survey->world;
  const StimulusKind *kind = survey->kind;
  double distance = vec_length(vista_way(world->box, at, stimulus->at));
  if (!stimulus_passes(stimulus_age(stimulus, world), distance / SPEED_OF_SOUND, kind->lasts[SENSE_HEARING],
                       world->model->dt))
    return;
  double level = kind->loudness - spreading_loss * maths_log(greater_of(distance, 1));
  if (level < senses->quietest || (heard->source && level < heard->strength)) return;
  if (kind->wall_loss > 0) level -= kind->wall_loss * vista_count_walls(world, at, stimulus->at);
  if (level >= senses->quietest) weigh(heard, stimulus, level);
}

static void remember(const Survey *survey, const Senses *senses, Row row, const bool sensed[SENSES]) {
  void *const *fields = survey->world->agents.variable + survey->kind->fields;
  double dt = survey->world->model->dt, now = survey->world->step * dt;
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
static void perceive(const Survey *survey, Row row) {
  const World *world = survey->world;
  const Senses *senses = &sense_settings(world->model)->senses[world->agents.type[row]];
  void *const *fields = world->agents.variable + survey->kind->fields;
  Vec at = box_point(world->box, world->agents.place[row]);
  Impression seen = {0}, heard = {0};
  for (size_t i = 0; i < survey->near.count; i++) {
    if (senses->has[SENSE_VISION] && survey->kind->lasts[SENSE_VISION] > 0)
      look(survey, senses, row, at, survey->near.items[i], &seen);
    if (senses->has[SENSE_HEARING] && survey->kind->lasts[SENSE_HEARING] > 0)
      listen(survey, senses, at, survey->near.items[i], &heard);
  }
  bool smelt = senses->has[SENSE_SMELL] && ((const double *)fields[PERCEPT_SMELL])[row] >= senses->faintest;
  if (!smelt) ((double *)fields[PERCEPT_SMELL])[row] = 0;
  ((double *)fields[PERCEPT_LOUDNESS])[row] = heard.strength;
  remember(survey, senses, row, (const bool[]){seen.source, heard.source, smelt});
  const Stimulus *source = seen.source ? seen.source : heard.source;
  if (source) ((Vec *)fields[PERCEPT_DIRECTION])[row] = vec_unit(vista_way(world->box, at, source->at));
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
static void find_near(Survey *survey, const Stimuli *stimuli, Row first, Row end, double reach) {
  const World *world = survey->world;
  Bounds bounds = bounds_empty();
  survey->near.count = 0;
  for (Row row = first; stimuli->live.count > 0 && row < end; row++)
    bounds = bounds_include(bounds, box_point(world->box, world->agents.place[row]));
  for (size_t i = 0; i < stimuli->live.count; i++) {
    const Stimulus *stimulus = &stimuli->live.items[i];
    if (&sense_settings(world->model)->stimuli.items[stimulus->kind] != survey->kind) continue;
    Vec middle = bounds_centre(bounds), nearest = stimulus->at, way = vista_way(world->box, middle, nearest);
    for (int axis = 0; axis < 3; axis++)
      if (world->box->periodic[axis]) nearest.at[axis] = middle.at[axis] + way.at[axis];
    if (bounds_gap_squared(&bounds, nearest) < reach * reach) LIST_PUSH(survey->near, stimulus);
  }
}

void senses_perceive(World *world, const Stimuli *stimuli) {
  const Model *model = world->model;
  Survey survey = {.world = world};
  for (size_t i = 0; i < sense_settings(model)->stimuli.count; i++) {
    survey.kind = &sense_settings(model)->stimuli.items[i];
    if (survey.kind->fields == NO_INDEX) continue;
    TypeSet holders = model->fields.items[survey.kind->fields].holders;
    const uint8_t *knows = world->agents.variable[survey.kind->fields + PERCEPT_KNOWN];
    double reach = farthest_reach(model, survey.kind);
    for (Row first = 0, owned = world->agents.table.owned; first < owned; first += BATCH) {
      Row end = owned - first < BATCH ? owned : first + BATCH;
      find_near(&survey, stimuli, first, end, reach);
      bool is_quiet = survey.near.count == 0 && survey.kind->lasts[SENSE_SMELL] == 0;
      for (Row row = first; row < end; row++)
        if ((!is_quiet || knows[row]) && types_hold(holders, world->agents.type[row])) perceive(&survey, row);
    }
  }
  free((void *)survey.near.items);
}
