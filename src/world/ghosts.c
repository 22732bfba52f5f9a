// Finds the border of this rank's agents, and what touches the very large agents of other ranks.
#include "world/ghosts.h"

#include "partition/sparse_exchange.h"
#include "world/searches.h"

// No agent that is this large or less is treated as very large.
static float usual_radius(const World *world) {
  float ordinary = world_ordinary_radius(world);
  return world->largest_radius > 2 * ordinary ? ordinary : world->largest_radius;
}

double ghosts_reach(const World *world) {
  return fmax((world->has_contacts ? 2.0 * usual_radius(world) : 0) + world->spring_reach,
              world->sensing_reach);
}

static SendList border_among(const World *world, const RowList *rows, double reach, bool by_radius) {
  if (rows->count == 0) return (SendList){0};
  Position *positions = NEW(Position, rows->count + MAX_LANES);
  rows_gather(positions, sizeof *positions, world->agents.position, sizeof *positions, rows->items,
              rows->count);
  SendList found = (by_radius ? decomposition_overlaps : decomposition_border)(
      &world->decomposition, world->comm->rank, positions, (Row)rows->count, reach);
  for (size_t i = 0; i < found.rows.count; i++) found.rows.items[i] = rows->items[found.rows.items[i]];
  free(positions);
  return found;
}

static void add_border_of(const World *world, TypeSet types, double reach, SendList *copies) {
  RowList rows = {0};
  KERNEL_CALL(rows_of_types, world->agents.type, world->agents.table.owned, types, &rows);
  SendList found = border_among(world, &rows, reach, false);
  for (size_t i = 0; i < found.rows.count; i++)
    send_list_add(copies, found.rows.items[i], found.ranks.items[i]);
  send_list_free(&found);
  free(rows.items);
}

static SendList find_border(World *world) {
  const SleepingSet *sleeping = &world->pair_list.sleeping;
  double reach = ghosts_reach_with_skin(world);
  SendList copies = {0};
  if (world->far_types) {
    add_border_of(world, ~world->far_types, reach, &copies);
    add_border_of(world, world->far_types, fmax(reach, world->far_reach + world->skin), &copies);
    return copies;
  }
  Row first = world_first_loose_row(world);
  copies = decomposition_border(&world->decomposition, world->comm->rank, world->agents.position + first,
                                world->agents.table.owned - first, reach);
  send_list_offset(&copies, first);
  patch_rows_add_border(world, reach, &copies);
  sleeping_set_add_border(sleeping, &copies);
  return copies;
}

// Each row is left once for each rank.
static void merge(const World *world, SendList *copies, const SendList *further) {
  if (further->rows.count == 0) return;
  for (size_t i = 0; i < further->rows.count; i++)
    send_list_add(copies, further->rows.items[i], further->ranks.items[i]);
  size_t count = copies->rows.count;
  Segments readers = {0};
  Row *rows = NEW(Row, count);
  segments_plan(&readers, copies->ranks.items, count);
  segments_fill(&readers, copies->ranks.items, count, copies->rows.items, sizeof(Row), rows);
  int *last_reader = NEW(int, world->agents.table.owned); // its rank + 1
  copies->rows.count = copies->ranks.count = 0;
  for (size_t k = 0; k < readers.count; k++) {
    Segment reader = readers.items[k];
    for (const Row *row = rows + reader.first; row < rows + reader.first + reader.count; row++) {
      if (last_reader[*row] != reader.rank + 1) send_list_add(copies, *row, reader.rank);
      last_reader[*row] = reader.rank + 1;
    }
  }
  free(last_reader);
  free(rows);
  free(readers.items);
}

static void add_touching(const World *world, const RowList *usual, const SparseExchange *spheres, double gap,
                         SendList *copies) {
  Grid grid = {0};
  RowList near = {0};
  grid_build(&grid, world->box, (Spheres){world->agents.position, usual->items, NULL, (Row)usual->count, 0},
             2.0 * usual_radius(world) + gap);
  for (size_t i = 0; i < sparse_count(spheres); i++) {
    near.count = 0;
    grid_touching_large(&grid, *(const Position *)sparse_record(spheres, i), (float)gap, usual_radius(world),
                        &near);
    for (size_t k = 0; k < near.count; k++) send_list_add(copies, near.items[k], spheres->ranks.items[i]);
  }
  free(near.items);
  grid_free(&grid);
}

// A very large agent goes to every rank whose agents it may touch, and those ranks send back the ones that it
// does.
static void add_very_large(const World *world, SendList *copies) {
  const Position *positions = world->agents.position;
  double gap =
      (world_contact_reach(world) + world->spring_reach + world->skin) * PAIR_LIST_SLACK * PAIR_LIST_SLACK -
      world_contact_reach(world);
  RowList rows[2] = {0};
  float usual = usual_radius(world);
  for (Row row = world->patches.count; row < world->agents.table.owned; row++)
    LIST_PUSH(rows[positions[row].radius > usual], row);
  SendList further = border_among(world, &rows[1], world->largest_radius + gap, true);
  SparseExchange spheres = SPARSE_EXCHANGE_OF(Position);
  for (size_t i = 0; i < further.rows.count; i++)
    sparse_send(&spheres, further.ranks.items[i], &positions[further.rows.items[i]]);
  sparse_exchange(&spheres, world->comm);
  if (sparse_count(&spheres) > 0 && rows[0].count > 0) add_touching(world, &rows[0], &spheres, gap, &further);
  merge(world, copies, &further);
  sparse_free(&spheres);
  send_list_free(&further);
  free(rows[0].items);
  free(rows[1].items);
}

void ghosts_add_for_features(World *world, SendList *copies) {
  SendList further = {0};
  FOR_FEATURES (feature, world->model->features, add_ghosts)
    if (world->comm->size > 1) feature->add_ghosts(world, &further);
  merge(world, copies, &further);
  send_list_free(&further);
}

SendList ghosts_choose(World *world) {
  if (world->comm->size == 1) return (SendList){0};
  SendList copies = world_reach(world) > 0 ? find_border(world) : (SendList){0};
  if (ghosts_reach(world) < world_reach(world)) add_very_large(world, &copies);
  ghosts_add_for_features(world, &copies);
  return copies;
}
