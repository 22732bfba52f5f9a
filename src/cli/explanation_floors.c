// Prints the floors, stairs, objects and lines of a model.
#include "cli/explanation_floors.h"

#include "io/explanation_text.h"

#include <stdio.h>

static void print_building(const Model *model) {
  const Building *building = &model->building;
  print_heading("Floors", building->floors.count);
  for (size_t i = 0; i < building->floors.count; i++) {
    const Floor *floor = &building->floors.items[i];
    printf("  %s: %.6g m2 at height %g", floor->name, floor->outline.area, floor->height);
    if (building->clearance > 0) printf("; a walker's centre can be in %.6g m2", floor->room_outline.area);
    putchar('\n');
  }
  for (size_t i = 0; i < building->stairs.count; i++) {
    const Stairs *stairs = &building->stairs.items[i];
    printf("  stairs %g m wide, from (%g, %g) on %s to (%g, %g) on %s\n", stairs->width, stairs->low.x,
           stairs->low.y, building->floors.items[stairs->lower_floor].name, stairs->high.x, stairs->high.y,
           building->floors.items[stairs->lower_floor + 1].name);
  }
}

static void print_things(const Model *model) {
  print_heading("Objects", model->objects.count);
  for (size_t i = 0; i < model->objects.count; i++) {
    const Object *object = &model->objects.items[i];
    printf("  %s: %s, %s%s%s%s\n", object->name, object->solid ? "solid" : "not solid",
           object->opaque ? "opaque" : "clear",
           model->facts.items[object->present].start != 0 ? "" : "; absent at first",
           model->facts.items[object->open].start != 0 ? "; open at first" : "",
           model->building.fixed[i] ? "; always in the way" : "");
  }
  print_heading("Lines", model->lines.count);
  for (size_t i = 0; i < model->lines.count; i++) {
    const Line *line = &model->lines.items[i];
    printf("  %s: from (%g, %g) to (%g, %g)\n", line->name, line->from.x, line->from.y, line->to.x,
           line->to.y);
  }
}

void explanation_print_floors(const Model *model) {
  print_building(model);
  print_things(model);
}
