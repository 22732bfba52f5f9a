// Adds the sharing observer's columns to the table of agents.
#include "abstraction/groups/columns.h"

#include "features/crowds/columns.h"

static void add_estimates(EstimateColumns *columns, Table *agents, const Model *model) {
  const SharingSettings *sharing = sharing_settings(model);
  for (size_t i = 0; i < sharing->term_count; i++) {
    const SharedTerm *term = &sharing->terms[i];
    TABLE_ADD(agents, term->name, COLUMN_F64, 0, columns->value[i]);
    if (!term->perceives) TABLE_ADD(agents, term->trend_name, COLUMN_F64, 0, columns->trend[i]);
  }
  for (size_t i = 0; i < sharing->input_count; i++) {
    TABLE_ADD(agents, sharing->inputs[i].name, COLUMN_F64, 0, columns->input[i]);
    TABLE_ADD(agents, sharing->inputs[i].change_name, COLUMN_F64, 0, columns->input_change[i]);
  }
  for (size_t i = 0; i < model->processes.count; i++) {
    const ProcessTerms *shared = &shared_process(model, i)->shared;
    if (shared->count == 0 || shared->follows_leader) continue;
    TABLE_ADD(agents, shared->names[0], COLUMN_U8, 0, columns->clock[i].knows);
    TABLE_ADD(agents, shared->names[1], COLUMN_U8, 0, columns->clock[i].age);
    TABLE_ADD(agents, shared->names[2], COLUMN_U8, 0, columns->clock[i].period);
  }
}

void group_columns_add(Agents *agents) {
  const SharingSettings *sharing = sharing_settings(agents->model);
  // The last one left in a group is released after the exchange.
  agents_add_parent(agents, COLUMN_FRESH | COLUMN_MAY_LAG);
  TABLE_ADD(&agents->table, "role", COLUMN_U8, COLUMN_FRESH | COLUMN_MAY_LAG, agents->role);
  TABLE_ADD(&agents->table, "slot", COLUMN_U32, COLUMN_DERIVED, group_columns(agents)->slot);
  add_estimates(&group_columns(agents)->estimates, &agents->table, agents->model);
  walker_columns(agents)->carried_role = ROLE_FOLLOWS | sharing->walking_level;
  walker_columns(agents)->steering_level = sharing->steering_level;
}
