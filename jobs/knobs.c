#include "jobs/knobs.h"

#include "io/number_text.h"

enum { LEARNING_KNOBS = 3 };

// A period that the run does not hold twice would pass the search without having been tried.
static double longest_period(const Model *model) {
  return floor(model->steps / 2.0);
}

static Knobs adhesion_knobs(const Model *model) {
  const AdhesionSettings *own = &model->adhesion;
  return (Knobs){"adhesion",
                 own->validates ? LEARNING_KNOBS + 2 : LEARNING_KNOBS,
                 {{"adhesion", "threshold", own->threshold, 0.5, 1, MAX_STEPS, true},
                  {"adhesion", "wait", own->wait, 0.5, 1, MAX_STEPS, true},
                  {"adhesion", "learn_every", own->learn_every, 0.5, 1, MAX_STEPS, true},
                  {"adhesion", "validate_every", own->validate_every, 2, own->validate_for + 1.0,
                   longest_period(model), true},
                  {"adhesion", "validate_share", own->validate_share, 0.5, 0.01, 0.8, false}}};
}

static Knobs sharing_knobs(const Model *model) {
  const SharingSettings *own = &model->sharing;
  return (Knobs){"sharing",
                 3,
                 {{"sharing", "largest", own->largest, 2, 2, LARGEST_GROUP, true},
                  {"sharing", "distance", own->distance, 2, 1e-12, 1e15, false},
                  {"sharing", "every", own->every, 2, 1, longest_period(model), true}}};
}

Knobs knobs_of(const Model *model) {
  if (!model->sharing.given) return adhesion_knobs(model);
  if (!model->adhesion.given) return sharing_knobs(model);
  Knobs both = adhesion_knobs(model), more = sharing_knobs(model);
  both.observer = "adhesion and sharing";
  for (size_t i = 0; i < more.count; i++) both.items[both.count++] = more.items[i];
  return both;
}

double knob_turn(const Knob *knob, double value, TurnDirection direction) {
  double factor = direction == TURN_BOLD ? knob->bolder : 1 / knob->bolder;
  double turned = knob->is_whole ? floor(value * factor) : value * factor;
  turned = fmax(turned, knob->least);
  return factor > 1 ? fmax(fmin(turned, knob->most), value) : fmin(turned, value);
}

ObserverSettings knobs_settings(const Knobs *knobs, const double *values, Arena *arena) {
  ObserverSetting *items = ARENA_NEW(arena, ObserverSetting, knobs->count);
  for (size_t i = 0; i < knobs->count; i++)
    items[i] = (ObserverSetting){knobs->items[i].observer, knobs->items[i].key,
                                 arena_adopt(arena, memory_printf("%s", number_exact(values[i]).text))};
  return (ObserverSettings){items, knobs->count};
}
