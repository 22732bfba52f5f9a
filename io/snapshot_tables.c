// Lists the tables of a snapshot, such as agents, meta-agents and objects, and fills their columns.
#include "io/snapshot.h"

#include <string.h>

enum { BATCH_ROWS = 256 };

// The agents that an extract takes.
typedef struct {
  const Model *model;
  const Agents *agents;
  const World *world;    // NULL in a log
  const uint32_t *steps; // in a log
  Row *rows;             // NULL if it takes them all
  Row count;
} AgentSelection;

static AgentSelection select_agents(const Model *model, const Extract *extract, const Agents *agents) {
  AgentSelection selection = {.model = model, .agents = agents, .count = agents->table.owned};
  if (extract->types == model_all_types(model) && extract->region == NO_INDEX && !model->patches)
    return selection;
  const Region *region = extract->region == NO_INDEX ? NULL : model->regions.items[extract->region].shape;
  selection.rows = NEW(Row, selection.count);
  selection.count = 0;
  for (Row row = 0; row < agents->table.owned; row++)
    if (types_hold(extract->types, agents->type[row]) &&
        (!region || region_contains(region, agents_point(agents, row))))
      selection.rows[selection.count++] = row;
  return selection;
}

static void gather(const AgentSelection *selection, const void *array, size_t size, size_t first,
                   size_t count, void *values) {
  if (!array)
    memset(values, 0, count * size);
  else if (selection->rows)
    rows_gather(values, size, array, size, selection->rows + first, count);
  else
    memcpy(values, (const char *)array + first * size, count * size);
}

enum { KEY_ID, KEY_TYPE, KEY_PARENT, KEY_SITE, KEY_STEP };

// For this and the next two, the source is a selection. Here the key names an array that the file has as it
// is.
static void fill_from_array(const Hdf5Column *column, size_t first, size_t count, void *values) {
  const AgentSelection *selection = column->source;
  const Agents *agents = selection->agents;
  const SiteOps *sites = selection->model->space->sites;
  const void *arrays[] = {[KEY_ID] = agents->table.id,
                          [KEY_TYPE] = agents->type,
                          [KEY_PARENT] = agents->parent,
                          [KEY_SITE] = sites ? sites->of_agents(agents) : NULL,
                          [KEY_STEP] = selection->steps};
  gather(selection, arrays[column->key], hdf5_column_row_size(column), first, count, values);
}

static void fill_times(const Hdf5Column *column, size_t first, size_t count, void *values) {
  const AgentSelection *selection = column->source;
  for (size_t i = 0; i < count; i++)
    ((double *)values)[i] =
        selection->steps[selection->rows ? selection->rows[first + i] : first + i] * selection->model->dt;
}

static void store(void *values, Hdf5Type type, size_t first, size_t stride, const double *loaded,
                  size_t count) {
  for (size_t i = 0; type == HDF5_U8 && i < count; i++)
    ((uint8_t *)values)[first + i * stride] = (uint8_t)loaded[i];
  for (size_t i = 0; type == HDF5_F32 && i < count; i++)
    ((float *)values)[first + i * stride] = (float)loaded[i];
  for (size_t i = 0; type == HDF5_F64 && i < count; i++) ((double *)values)[first + i * stride] = loaded[i];
}

// The key is a field.
static void fill_from_field(const Hdf5Column *column, size_t first, size_t count, void *values) {
  const AgentSelection *selection = column->source;
  size_t parts = column_parts(column);
  Row in_order[BATCH_ROWS];
  double loaded[BATCH_ROWS];
  for (size_t done = 0; done < count; done += BATCH_ROWS) {
    size_t batch = count - done < BATCH_ROWS ? count - done : BATCH_ROWS;
    for (Row i = 0; i < BATCH_ROWS; i++) in_order[i] = (Row)(first + done) + i;
    const Row *rows = selection->rows ? selection->rows + first + done : in_order;
    for (size_t part = 0; part < parts; part++) {
      agents_load(selection->agents, selection->model, (int)column->key, (int)part, rows, batch, loaded);
      if (selection->world) world_reveal(selection->world, (int)column->key, (int)part, rows, batch, loaded);
      store(values, column->type, done * parts + part, parts, loaded, batch);
    }
  }
}

// Each field keeps the precision that the engine holds it in.
static Hdf5Column field_column(const AgentSelection *selection, size_t index) {
  const Field *field = &selection->model->fields.items[index];
  bool is_narrow = index != FIELD_POSITION && index < FIRST_VARIABLE;
  Hdf5Type type = kind_is_byte(field->kind) ? HDF5_U8 : is_narrow ? HDF5_F32 : HDF5_F64;
  size_t width = field->kind == VALUE_VECTOR ? (size_t)selection->model->box.dimensions : 0;
  return (Hdf5Column){
      field->shown_as ? field->shown_as : field->name, type, width, fill_from_field, selection, index};
}

void snapshot_add_agents(OutputTables *output_tables, const char *name, const Snapshot *snapshot,
                         const Agents *agents, const uint32_t *steps) {
  const Model *model = snapshot->model;
  AgentSelection *selection = ARENA_NEW(&output_tables->arena, AgentSelection, 1);
  *selection = select_agents(model, snapshot->extract, agents);
  arena_adopt(&output_tables->arena, selection->rows);
  selection->steps = steps;
  selection->world = steps ? NULL : snapshot->world;
  OutputTable *output_table = output_tables_add(output_tables, name, selection->count);
  LIST_PUSH(output_table->columns, (Hdf5Column){"id", HDF5_U64, 0, fill_from_array, selection, KEY_ID});
  LIST_PUSH(output_table->columns,
            (Hdf5Column){output_table->coded = "type", HDF5_U8, 0, fill_from_array, selection, KEY_TYPE});
  if (snapshot->extract->parent)
    LIST_PUSH(output_table->columns,
              (Hdf5Column){"parent", HDF5_U64, 0, fill_from_array, selection, KEY_PARENT});
  if (model->space->sites)
    LIST_PUSH(output_table->columns,
              (Hdf5Column){model->space->sites->column, HDF5_U64, 0, fill_from_array, selection, KEY_SITE});
  if (steps)
    LIST_PUSH(output_table->columns, (Hdf5Column){"step", HDF5_U32, 0, fill_from_array, selection, KEY_STEP});
  if (steps) LIST_PUSH(output_table->columns, (Hdf5Column){"time", HDF5_F64, 0, fill_times, selection, 0});
  for (size_t field = FIELD_POSITION; field < model->fields.count; field++) {
    const Field *about = &model->fields.items[field];
    if (!snapshot->extract->fields[field]) continue;
    LIST_PUSH(output_table->columns, field_column(selection, field));
    if (about->kind == VALUE_CATEGORY)
      LIST_PUSH(output_table->labelled, (LabelledColumn){about->name, about->category});
  }
  for (size_t type = 0; type < model_agent_type_count(model); type++)
    LIST_PUSH(output_table->names, model->types.items[type].name);
  // HDF5 has no empty list.
  if (output_table->names.count == 0) LIST_PUSH(output_table->names, "none");
}

static void add_meta_agents(OutputTables *output_tables, const Snapshot *snapshot) {
  static const char *const kinds[] = {"none", [META_AGENT_BODY] = "body", [META_AGENT_GROUP] = "group"};
  OutputTable *output_table = output_tables_add(output_tables, "meta_agents", snapshot->meta_agents.count);
#define ADD_MEMBER(member, type, width)                                                                      \
  output_tables_add_member(                                                                                  \
      output_tables,                                                                                         \
      (Hdf5Column){#member, type, width, NULL, snapshot->meta_agents.items, offsetof(MetaAgent, member)},    \
      sizeof(MetaAgent))
  ADD_MEMBER(id, HDF5_U64, 0);
  ADD_MEMBER(parent, HDF5_U64, 0);
  ADD_MEMBER(kind, HDF5_U8, 0);
  ADD_MEMBER(size, HDF5_U64, 0);
  ADD_MEMBER(confidence, HDF5_F64, 0);
  ADD_MEMBER(position, HDF5_F64, (size_t)snapshot->model->box.dimensions);
#undef ADD_MEMBER
  output_table->coded = "kind";
  for (size_t i = 0; i < LENGTH(kinds); i++) LIST_PUSH(output_table->names, kinds[i]);
}

enum { KEY_NUMBER, KEY_PRESENT, KEY_OPEN };

// The source is the scene.
static void fill_from_object(const Hdf5Column *column, size_t first, size_t count, void *values) {
  const Scene *scene = column->source;
  for (size_t i = 0; i < count; i++) {
    const Object *object = &scene->model->objects.items[first + i];
    if (column->key == KEY_NUMBER)
      ((uint64_t *)values)[i] = first + i + 1;
    else
      ((uint8_t *)values)[i] = scene->facts[column->key == KEY_OPEN ? object->open : object->present] != 0;
  }
}

// Every rank has these, and rank 0 gives them.
static void add_objects(OutputTables *output_tables, const World *world) {
  size_t count = world->model->objects.count;
  if (count == 0) return;
  OutputTable *output_table = output_tables_add(output_tables, "objects", world->comm->rank == 0 ? count : 0);
  LIST_PUSH(output_table->columns,
            (Hdf5Column){"id", HDF5_U64, 0, fill_from_object, &world->scene, KEY_NUMBER});
  LIST_PUSH(output_table->columns,
            (Hdf5Column){"present", HDF5_U8, 0, fill_from_object, &world->scene, KEY_PRESENT});
  LIST_PUSH(output_table->columns,
            (Hdf5Column){"open", HDF5_U8, 0, fill_from_object, &world->scene, KEY_OPEN});
}

// The source is the scene, and the key is a fact.
static void fill_from_global(const Hdf5Column *column, size_t first, size_t count, void *values) {
  store(values, column->type, first, 1, &((const Scene *)column->source)->facts[column->key], count);
}

// A table of one row.
static void add_globals(OutputTables *output_tables, const World *world) {
  OutputTable *output_table = NULL;
  for (size_t i = 0; i < world->model->facts.count; i++) {
    const Fact *fact = &world->model->facts.items[i];
    if (fact->role != FACT_GLOBAL) continue;
    if (!output_table) output_table = output_tables_add(output_tables, "globals", world->comm->rank == 0);
    LIST_PUSH(output_table->columns, (Hdf5Column){fact->name, kind_is_byte(fact->kind) ? HDF5_U8 : HDF5_F64,
                                                  0, fill_from_global, &world->scene, i});
    if (fact->category) LIST_PUSH(output_table->labelled, (LabelledColumn){fact->name, fact->category});
  }
}

RowList snapshot_rows(const Snapshot *snapshot) {
  AgentSelection selection = select_agents(snapshot->model, snapshot->extract, &snapshot->world->agents);
  RowList rows = {selection.rows ? selection.rows : NEW(Row, selection.count), selection.count,
                  selection.count};
  for (Row row = 0; !selection.rows && row < selection.count; row++) rows.items[row] = row;
  return rows;
}

OutputTables snapshot_tables(const Snapshot *snapshot) {
  OutputTables output_tables = {0};
  snapshot_add_agents(&output_tables, "agents", snapshot, &snapshot->world->agents, NULL);
  add_meta_agents(&output_tables, snapshot);
  add_objects(&output_tables, snapshot->world);
  add_globals(&output_tables, snapshot->world);
  FOR_FEATURES (feature, snapshot->model->features, add_tables) feature->add_tables(&output_tables, snapshot);
  return output_tables;
}
