#include "cli/explanation_situation.h"

#include "cli/explanation_text.h"
#include "io/number_text.h"

#include <stdio.h>

static void print_building(const Situation *situation) {
  const Building *building = &situation->building;
  print_heading("Floors", building->floors.count);
  for (size_t i = 0; i < building->floors.count; i++) {
    const Floor *floor = &building->floors.items[i];
    printf("  %s: %.6g m2 at height %g", floor->name, floor->outline.area, floor->height);
    if (situation->walkers) printf("; a walker's centre can be in %.6g m2", floor->room_outline.area);
    putchar('\n');
  }
  for (size_t i = 0; i < building->stairs.count; i++) {
    const Stairs *stairs = &building->stairs.items[i];
    printf("  stairs %g m wide, from (%g, %g) on %s to (%g, %g) on %s\n", stairs->width, stairs->low.x,
           stairs->low.y, building->floors.items[stairs->lower_floor].name, stairs->high.x, stairs->high.y,
           building->floors.items[stairs->lower_floor + 1].name);
  }
}

static void print_things(const Situation *situation) {
  print_heading("Objects", situation->objects.count);
  for (size_t i = 0; i < situation->objects.count; i++) {
    const Object *object = &situation->objects.items[i];
    printf("  %s: %s, %s%s%s%s\n", object->name, object->solid ? "solid" : "not solid",
           object->opaque ? "opaque" : "clear",
           situation->facts.items[object->present].start != 0 ? "" : "; absent at first",
           situation->facts.items[object->open].start != 0 ? "; open at first" : "",
           situation->building.fixed[i] ? "; always in the way" : "");
  }
  print_heading("Lines", situation->lines.count);
  for (size_t i = 0; i < situation->lines.count; i++) {
    const Line *line = &situation->lines.items[i];
    printf("  %s: from (%g, %g) to (%g, %g)\n", line->name, line->from.x, line->from.y, line->to.x,
           line->to.y);
  }
}

static void print_destinations(const Situation *situation) {
  static const char *const choices[] = {
      [CHOOSE_QUICKEST] = "the quickest", [CHOOSE_NEAREST] = "the nearest", [CHOOSE_ANY] = "any"};
  print_heading("Destinations", situation->goals.count);
  for (size_t i = 0; i < situation->goals.count; i++) {
    const Goal *goal = &situation->goals.items[i];
    printf("  %s, on line %ld", goal->name, goal->origin.line);
    if (goal->target_count > 1)
      printf(": %s of %s", choices[goal->choice], number_of(goal->target_count, "part").text);
    putchar('\n');
  }
}

static void print_signals(const Model *model) {
  const Situation *situation = &model->situation;
  print_heading("Stimuli", situation->stimuli.count);
  for (size_t i = 0; i < situation->stimuli.count; i++) {
    const StimulusKind *kind = &situation->stimuli.items[i];
    printf("  %s%s\n", kind->name, kind->fields == NO_INDEX ? ", which no type has senses for" : "");
    if (kind->lasts[SENSE_VISION] > 0) printf("    seen for %g s\n", kind->lasts[SENSE_VISION]);
    if (kind->lasts[SENSE_HEARING] > 0)
      printf("    heard for %g s, at %g dB from 1 m, less %g dB a wall\n", kind->lasts[SENSE_HEARING],
             kind->loudness, kind->wall_loss);
    if (kind->lasts[SENSE_SMELL] > 0)
      printf("    gives off %g a second for %g s, which spreads at %g m2/s in cells of %g m\n", kind->rate,
             kind->lasts[SENSE_SMELL], kind->diffusion, kind->cell);
  }
  print_heading("Messages", situation->messages.count);
  for (size_t i = 0; i < situation->messages.count; i++)
    printf("  %s: priority %g\n", situation->messages.items[i].name, situation->messages.items[i].priority);
  if (situation->messages.count > 0) printf("  an inbox holds %u\n", situation->inbox);
}

static void print_entries(const char *lead, const Yaml *list) {
  if (yaml_is_empty(list)) return;
  for (size_t i = 0; i < (list->kind == YAML_LIST ? list->count : 1); i++) {
    print_yaml(lead, list->kind == YAML_LIST ? &list->items[i] : list);
    putchar('\n');
  }
}

void explanation_print_situation(const Model *model) {
  const Yaml *plans = yaml_get(model->document, "plans");
  print_building(&model->situation);
  print_things(&model->situation);
  print_destinations(&model->situation);
  print_signals(model);
  print_heading("Plans", plans ? plans->count : 0);
  for (size_t i = 0; plans && i < plans->count; i++) {
    printf("  %s\n", plans->items[i].key);
    print_entries("    ", &plans->items[i]);
  }
}

void explanation_print_mind(const Model *model, const Type *type) {
  const Senses *senses = &model->situation.senses[type - model->types.items];
  const Yaml *yaml = yaml_get(yaml_get(model->document, "types"), type->name);
  if (senses->has[SENSE_VISION])
    printf("    sees %g m, across %.0f degrees\n", senses->range,
           acos(fmax(senses->cosine, -1)) * 360 / M_PI);
  if (senses->has[SENSE_HEARING]) printf("    hears from %g dB\n", senses->quietest);
  if (senses->has[SENSE_SMELL]) printf("    smells from %g a square metre\n", senses->faintest);
  if (yaml_get(yaml, "senses")) printf("    remembers for %g s\n", senses->memory);
  print_entries("    reaction: ", yaml_get(yaml, "reactions"));
  print_entries("    goal: ", yaml_get(yaml, "goals"));
  const Yaml *drives = yaml_get(yaml, "drives");
  for (size_t i = 0; drives && i < drives->count; i++) {
    printf("    drive %s", drives->items[i].key);
    print_entries(": ", &drives->items[i]);
  }
}
