// Copies the state of one world into another, whose model has been edited.
#include "engine/handover.h"

#include <string.h>
#include <xxhash.h>

static void copy_table(Table *table, const Table *old) {
  table_append(table, old->owned);
  for (const Column *column = table->columns.items; column < table->columns.items + table->columns.count;
       column++)
    for (const Column *twin = old->columns.items; twin < old->columns.items + old->columns.count; twin++)
      if (strcmp(column->name, twin->name) == 0 && !((column->flags ^ twin->flags) & COLUMN_VARIABLE) &&
          !(column->flags & COLUMN_DERIVED) && column->size == twin->size && old->owned > 0)
        memcpy(column->data, twin->data, old->owned * column->size);
  FOR_CHILD_TABLES(child, table) FOR_CHILD_TABLES(twin, old) {
    if (strcmp(child->name, twin->name) != 0) continue;
    copy_table(child, twin);
    for (Row row = 0; row < twin->owned; row++) child->parent_row[row] = twin->parent_row[row];
  }
}

// A new object puts its facts among the others.
static void copy_facts(World *world, const World *old) {
  const Model *model = world->model, *before = old->model;
  Map index_of = {0};
  for (uint32_t i = 0; i < before->facts.count; i++)
    map_add(&index_of, XXH3_64bits(before->facts.items[i].name, strlen(before->facts.items[i].name)) | 1, i);
  table_append(&world->scene.table, world->comm->rank == 0 ? model->facts.count : 0);
  for (Row row = 0; row < world->scene.table.owned; row++) {
    const Fact *fact = &model->facts.items[row];
    uint32_t index = map_find(&index_of, XXH3_64bits(fact->name, strlen(fact->name)) | 1);
    world->scene.table.id[row] = row + 1;
    world->scene.stored[row] = index == MAP_ABSENT ? fact->start : old->scene.facts[index];
  }
  map_free(&index_of);
}

void handover_copy(World *world, const TableList *tables, const World *old, const TableList *old_tables) {
  for (size_t i = 0; i < tables->count; i++)
    for (size_t k = 0; k < old_tables->count; k++)
      if (strcmp(tables->items[i]->name, old_tables->items[k]->name) == 0 &&
          tables->items[i] != &world->scene.table)
        copy_table(tables->items[i], old_tables->items[k]);
  copy_facts(world, old);
}

static bool check_question(const Model *model, const OutputTable *agents, FieldUse *use, Error *error) {
  Origin origin = {"the selection", 0};
  bool *needed = NEW(bool, model->graph.nodes.count);
  needed[model->question.value->serial] = true;
  graph_mark_needed(&model->graph, needed);
  for (size_t serial = 0; serial < model->graph.nodes.count; serial++) {
    const Node *node = model->graph.nodes.items[serial];
    if (needed[serial] && node->type && node->type->unrecorded)
      error_at(error, origin, "only a live run can select by '%s'", node->type->unrecorded(model, node));
    const SearchType *set = op_is_neighbour_query(node->op) ? model->searches.items[node->index].type : NULL;
    if (needed[serial] && set && set->unrecorded)
      error_at(error, origin, "only a live run can select by %s", set->unrecorded);
    if (needed[serial] && op_is_neighbour_query(node->op) &&
        model->searches.items[node->index].types & model->patches)
      error_at(error, origin, "only a live run can select by patches");
    if (needed[serial] && node->op == OP_FACT)
      error_at(error, origin, "'%s' is not recorded, so only a live run knows it",
               model->facts.items[node->index].name);
  }
  free(needed);
  field_use_add_node(use, model->question.value);
  use->reads[FIELD_POSITION] = model_has_space(model);
  for (size_t field = FIELD_POSITION; field < model->fields.count; field++)
    if ((use->reads[field] |= use->reads_of_others[field]) &&
        !output_table_column(agents, model->fields.items[field].name))
      error_at(error, origin,
               "'%s' is not recorded at this step; add it to the output's 'columns', or ask a live run",
               model->fields.items[field].name);
  return error->status == STATUS_OK;
}

static void recall_field(World *world, const Hdf5Column *column, int field, double *values) {
  size_t parts = column_parts(column), rows = world->agents.table.owned;
  for (size_t first = 0; first < rows; first += HDF5_SLICE_ROWS) {
    size_t count = rows - first < HDF5_SLICE_ROWS ? rows - first : HDF5_SLICE_ROWS;
    column_load(column, first, count, values);
    for (size_t i = 0; i < count; i++) {
      Vec value = {0};
      memcpy(value.at, values + i * parts, parts * sizeof *values);
      if (!agents_refusal(field, value))
        agents_set(&world->agents, world->model, field, (Row)(first + i), value);
    }
  }
}

static bool recall_key(const OutputTable *output_table, const char *name, Hdf5Type type, void *keys) {
  const Hdf5Column *column = output_table_column(output_table, name);
  if (!column || column->type != type || column->width != 0) return false;
  column->fill(column, 0, output_table->rows, keys);
  return true;
}

static bool recall_keys(World *world, const OutputTable *output_table) {
  Agents *agents = &world->agents;
  const SiteOps *sites = world->model->space->sites;
  bool is_sound = recall_key(output_table, "id", HDF5_U64, agents->table.id) &&
                  recall_key(output_table, "type", HDF5_U8, agents->type) &&
                  (!sites || recall_key(output_table, sites->column, HDF5_U64, sites->of_agents(agents)));
  for (Row row = 0; is_sound && row < output_table->rows; row++)
    is_sound = agents->type[row] < model_agent_type_count(world->model);
  return is_sound;
}

void handover_from_snapshot(World *world, const OutputTable *agents, Error *error) {
  const Model *model = world->model;
  FieldUse use = {0};
  if (!check_question(model, agents, &use, error) || agents->rows == 0) return;
  world_add_agents(world, agents->rows);
  if (!recall_keys(world, agents)) {
    error_at(error, (Origin){"the selection", 0}, "the snapshot is not as holon wrote it");
    return;
  }
  double *values = NEW(double, 3 * (size_t)HDF5_SLICE_ROWS);
  for (int field = FIELD_POSITION; (size_t)field < model->fields.count; field++) {
    const Hdf5Column *column = output_table_column(agents, model->fields.items[field].name);
    if (column && (use.reads[field] || field == FIELD_RADIUS)) recall_field(world, column, field, values);
  }
  free(values);
}
