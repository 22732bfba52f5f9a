// Finds the members that would choose another plan than their group's.
#include "abstraction/groups/split_test.h"

#include "abstraction/groups/groups.h"

SplitTests split_tests_compile(Machine *machine) {
  const Model *model = machine->world->model;
  SplitTests split_tests = {0};
  for (unsigned type = 0; type < model->types.count; type++)
    for (size_t i = 0; i < model->types.items[type].rules.count; i++) {
      const Rule *rule = &model->types.items[type].rules.items[i];
      if (rule->decides && types_hold(sharing_settings(model)->types, type) &&
          model_level_of(model, rule) != NEVER_SHARED)
        LIST_PUSH(split_tests, (SplitTest){type, routine_compile(&machine->library,
                                                                 &(Recipe){.conditions = rule->conditions})});
    }
  return split_tests;
}

RowList split_tests_find(const SplitTests *split_tests, Machine *machine) {
  const Agents *agents = &machine->world->agents;
  RowList found = {0};
  if (model_asks_who_touches(machine->world->model)) world_find_contacts(machine->world);
  for (size_t i = 0; i < split_tests->count; i++) {
    machine_prepare_queries(machine, &split_tests->items[i].conditions, 1);
    for (Row next = 0; next < agents->table.owned;) {
      Row rows[BLOCK];
      size_t count = 0;
      for (; count < BLOCK && next < agents->table.owned; next++)
        if (agents->type[next] == split_tests->items[i].type) rows[count++] = next;
      Frame frame;
      machine_begin_block(machine, rows, count, &frame);
      machine_run(machine, split_tests->items[i].conditions, &frame);
      for (size_t k = 0; k < frame.count; k++) LIST_PUSH(found, frame.rows[k]);
    }
    world_retract_ghosts(machine->world);
  }
  return found;
}
