#include "space/estimate_columns.h"

void estimate_columns_add(EstimateColumns *columns, Table *agents, const Model *model) {
  const SharingSettings *sharing = &model->sharing;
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
    const ProcessTerms *shared = &model->processes.items[i].shared;
    if (shared->count == 0 || shared->follows_leader) continue;
    TABLE_ADD(agents, shared->names[0], COLUMN_U8, 0, columns->clock[i].knows);
    TABLE_ADD(agents, shared->names[1], COLUMN_U8, 0, columns->clock[i].age);
    TABLE_ADD(agents, shared->names[2], COLUMN_U8, 0, columns->clock[i].period);
  }
}
