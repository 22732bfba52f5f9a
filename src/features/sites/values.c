// Reads the values of sites for rules, and chooses among adjacent sites.
#include "features/sites/values.h"

#define LOAD_EACH(formula)                                                                                   \
  _Pragma("GCC unroll 4") for (size_t i = 0; i < frame->count; i++) {                                        \
    Row site = rows[i];                                                                                      \
    values[i] = (double)(formula);                                                                           \
  }                                                                                                          \
  return

void site_values_load(const World *world, const Node *node, const Frame *frame, double *values) {
  Sites *sites = sites_of(world);
  const Position *positions = sites->graph.position, *own = world->agents.position;
  Row own_sites[BLOCK];
  const Row *site_rows = site_columns(&world->agents)->site_row;
  for (size_t i = 0; !node->argument[0] && i < frame->count; i++) own_sites[i] = site_rows[frame->rows[i]];
  const Row *rows = node->argument[0] ? frame->others : own_sites;
  int part = node->part;
  switch (node->index) {
  // A new agent has the id of its site before it has the row.
  case SITE_ID:
    for (size_t i = 0; i < frame->count; i++)
      values[i] = (double)(node->argument[0] ? sites->graph.table.id[rows[i]]
                                             : site_columns(&world->agents)->site[frame->rows[i]]);
    return;
  case SITE_VACANT: LOAD_EACH(sites->occupant_type[site] == 0);
  case SITE_POSITION: LOAD_EACH(box_coordinate(world->box, part, positions[site].at[part], 0));
  case SITE_OFFSET:
    LOAD_EACH(round_numbers_snap(world->box->round[part],
                                 (int32_t)(positions[site].at[part] - own[frame->rows[i]].at[part]) *
                                     world->box->quantum.at[part]));
  default: field_values_load(&sites->fields[part], node->index == SITE_PAYLOAD, rows, frame->count, values);
  }
}

void site_values_pick(const World *world, const SiteScores *scored, double *chosen) {
  KERNEL_CALL(site_values_pick_least, sites_of(world), world->agents.table.id, scored, chosen);
}
