#include "abstraction/groups/split_test.h"

#include "abstraction/groups/groups.h"

Misgivings misgivings_compile(Machine *machine) {
  const Model *model = machine->world->model;
  Misgivings misgivings = {0};
  for (unsigned type = 0; type < model->types.count; type++)
    for (size_t i = 0; i < model->types.items[type].rules.count; i++) {
      const Rule *rule = &model->types.items[type].rules.items[i];
      if (rule->decides && types_hold(sharing_settings(model)->types, type) &&
          model_level_of(model, rule) != NEVER_SHARED)
        LIST_PUSH(misgivings, (Misgiving){type, routine_compile(&machine->library,
                                                                &(Recipe){.conditions = rule->conditions})});
    }
  return misgivings;
}

RowList misgivings_find(const Misgivings *misgivings, Machine *machine) {
  const Agents *agents = &machine->world->agents;
  RowList found = {0};
  if (model_asks_who_touches(machine->world->model)) world_find_contacts(machine->world);
  for (size_t i = 0; i < misgivings->count; i++)
    for (Row next = 0; next < agents->table.owned;) {
      Row rows[BLOCK];
      size_t count = 0;
      for (; count < BLOCK && next < agents->table.owned; next++)
        if (agents->type[next] == misgivings->items[i].type) rows[count++] = next;
      Frame frame;
      machine_begin_block(machine, rows, count, &frame);
      machine_run(machine, misgivings->items[i].conditions, &frame);
      for (size_t k = 0; k < frame.count; k++) LIST_PUSH(found, frame.rows[k]);
    }
  return found;
}
