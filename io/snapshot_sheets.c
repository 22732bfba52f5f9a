// The part of a snapshot that says what its tables hold.
#include "io/matter_sheets.h"
#include "io/site_columns.h"
#include "io/snapshot.h"
#include "space/pooling.h"

#include <string.h>

enum { BATCH_ROWS = 256 };

// The agents that an extract takes.
typedef struct {
  const Model *model;
  const Agents *agents;
  const Groups *groups;  // or NULL
  const uint32_t *steps; // in a log
  Row *rows;             // NULL if it takes them all
  Row count;
} Selection;

static Selection select_agents(const Model *model, const Extract *extract, const Agents *agents) {
  Selection selection = {.model = model, .agents = agents, .count = agents->table.owned};
  if (extract->types == model_all_types(model) && extract->region == NO_INDEX) return selection;
  const Region *region = extract->region == NO_INDEX ? NULL : model->regions.items[extract->region].shape;
  selection.rows = NEW(Row, selection.count);
  selection.count = 0;
  for (Row row = 0; row < agents->table.owned; row++)
    if (types_hold(extract->types, agents->type[row]) &&
        (!region || region_contains(region, box_point(&model->box, agents->place[row]))))
      selection.rows[selection.count++] = row;
  return selection;
}

static void gather(const Selection *selection, const void *array, size_t size, size_t first, size_t count,
                   void *values) {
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
  const Selection *selection = column->source;
  const Agents *agents = selection->agents;
  const void *arrays[] = {[KEY_ID] = agents->table.id,
                          [KEY_TYPE] = agents->type,
                          [KEY_PARENT] = agents->parent,
                          [KEY_SITE] = agents->site,
                          [KEY_STEP] = selection->steps};
  gather(selection, arrays[column->key], hdf5_column_row_size(column), first, count, values);
}

static void fill_times(const Hdf5Column *column, size_t first, size_t count, void *values) {
  const Selection *selection = column->source;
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
  const Selection *selection = column->source;
  size_t parts = column_parts(column);
  Row in_order[BATCH_ROWS];
  double loaded[BATCH_ROWS];
  for (size_t done = 0; done < count; done += BATCH_ROWS) {
    size_t batch = count - done < BATCH_ROWS ? count - done : BATCH_ROWS;
    for (Row i = 0; i < BATCH_ROWS; i++) in_order[i] = (Row)(first + done) + i;
    const Row *rows = selection->rows ? selection->rows + first + done : in_order;
    for (size_t part = 0; part < parts; part++) {
      agents_load(selection->agents, selection->model, (int)column->key, (int)part, rows, batch, loaded);
      if (selection->groups)
        pooling_reveal(selection->groups, selection->agents, (int)column->key, (int)part, rows, batch,
                       loaded);
      store(values, column->type, done * parts + part, parts, loaded, batch);
    }
  }
}

// The source is an array of structs of this size, and the key is a member's offset.
static void fill_from_members(const Hdf5Column *column, size_t stride, size_t first, size_t count,
                              void *values) {
  const char *members = column->source;
  size_t size = hdf5_column_row_size(column);
  for (size_t i = 0; i < count; i++)
    memcpy((char *)values + i * size, members + (first + i) * stride + column->key, size);
}

static void fill_from_meta_agent(const Hdf5Column *column, size_t first, size_t count, void *values) {
  fill_from_members(column, sizeof(MetaAgent), first, count, values);
}

static void fill_from_stimulus(const Hdf5Column *column, size_t first, size_t count, void *values) {
  fill_from_members(column, sizeof(Stimulus), first, count, values);
}

// Each field keeps the precision that the engine holds it in.
static Hdf5Column field_column(const Selection *selection, size_t index) {
  const Field *field = &selection->model->fields.items[index];
  bool is_narrow = index != FIELD_POSITION && index < FIRST_VARIABLE;
  Hdf5Type type = field->kind == VALUE_TRUTH ? HDF5_U8 : is_narrow ? HDF5_F32 : HDF5_F64;
  size_t width = field->kind == VALUE_VECTOR ? (size_t)selection->model->box.dimensions : 0;
  return (Hdf5Column){(int)index == selection->model->task_field ? "plan.task" : field->name,
                      type,
                      width,
                      fill_from_field,
                      selection,
                      index};
}

void snapshot_add_agents(Sheets *sheets, const char *name, const Snapshot *snapshot, const Agents *agents,
                         const uint32_t *steps) {
  const Model *model = snapshot->model;
  Selection *selection = ARENA_NEW(&sheets->arena, Selection, 1);
  *selection = select_agents(model, snapshot->extract, agents);
  arena_adopt(&sheets->arena, selection->rows);
  selection->steps = steps;
  selection->groups = steps ? NULL : snapshot->groups;
  Sheet *sheet = sheets_add(sheets, name, selection->count);
  LIST_PUSH(sheet->columns, (Hdf5Column){"id", HDF5_U64, 0, fill_from_array, selection, KEY_ID});
  LIST_PUSH(sheet->columns,
            (Hdf5Column){sheet->coded = "type", HDF5_U8, 0, fill_from_array, selection, KEY_TYPE});
  if (snapshot->extract->parent)
    LIST_PUSH(sheet->columns, (Hdf5Column){"parent", HDF5_U64, 0, fill_from_array, selection, KEY_PARENT});
  if (agents->site)
    LIST_PUSH(sheet->columns, (Hdf5Column){"site", HDF5_U64, 0, fill_from_array, selection, KEY_SITE});
  if (steps)
    LIST_PUSH(sheet->columns, (Hdf5Column){"step", HDF5_U32, 0, fill_from_array, selection, KEY_STEP});
  if (steps) LIST_PUSH(sheet->columns, (Hdf5Column){"time", HDF5_F64, 0, fill_times, selection, 0});
  for (size_t field = FIELD_POSITION; field < model->fields.count; field++)
    if (snapshot->extract->fields[field]) LIST_PUSH(sheet->columns, field_column(selection, field));
  for (size_t type = 0; type < model->types.count; type++)
    LIST_PUSH(sheet->names, model->types.items[type].name);
}

static void add_meta_agents(Sheets *sheets, const Snapshot *snapshot) {
  static const char *const kinds[] = {"none", [META_AGENT_BODY] = "body", [META_AGENT_GROUP] = "group"};
  Sheet *sheet = sheets_add(sheets, "meta_agents", snapshot->meta_agents.count);
#define ADD_MEMBER(member, type, width)                                                                      \
  LIST_PUSH(sheet->columns, (Hdf5Column){#member, type, width, fill_from_meta_agent,                         \
                                         snapshot->meta_agents.items, offsetof(MetaAgent, member)})
  ADD_MEMBER(id, HDF5_U64, 0);
  ADD_MEMBER(parent, HDF5_U64, 0);
  ADD_MEMBER(kind, HDF5_U8, 0);
  ADD_MEMBER(size, HDF5_U64, 0);
  ADD_MEMBER(confidence, HDF5_F64, 0);
  ADD_MEMBER(position, HDF5_F64, (size_t)snapshot->model->box.dimensions);
#undef ADD_MEMBER
  sheet->coded = "kind";
  for (size_t i = 0; i < LENGTH(kinds); i++) LIST_PUSH(sheet->names, kinds[i]);
}

enum { KEY_NUMBER, KEY_PRESENT, KEY_OPEN };

// The source is the scene.
static void fill_from_object(const Hdf5Column *column, size_t first, size_t count, void *values) {
  const Scene *scene = column->source;
  for (size_t i = 0; i < count; i++) {
    const Object *object = &scene->model->situation.objects.items[first + i];
    if (column->key == KEY_NUMBER)
      ((uint64_t *)values)[i] = first + i + 1;
    else
      ((uint8_t *)values)[i] = scene->facts[column->key == KEY_OPEN ? object->open : object->present] != 0;
  }
}

// Every rank has these, and rank 0 gives them.
static void add_situation(Sheets *sheets, const Snapshot *snapshot, bool leads) {
  const Situation *situation = &snapshot->model->situation;
  if (situation->objects.count > 0) {
    Sheet *sheet = sheets_add(sheets, "objects", leads ? situation->objects.count : 0);
    LIST_PUSH(sheet->columns, (Hdf5Column){"id", HDF5_U64, 0, fill_from_object, snapshot->scene, KEY_NUMBER});
    LIST_PUSH(sheet->columns,
              (Hdf5Column){"present", HDF5_U8, 0, fill_from_object, snapshot->scene, KEY_PRESENT});
    LIST_PUSH(sheet->columns, (Hdf5Column){"open", HDF5_U8, 0, fill_from_object, snapshot->scene, KEY_OPEN});
  }
  if (situation->stimuli.count == 0) return;
  const Stimulus *live = snapshot->stimuli->live.items;
  Sheet *sheet = sheets_add(sheets, "stimuli", leads ? snapshot->stimuli->live.count : 0);
  LIST_PUSH(sheet->columns, (Hdf5Column){sheet->coded = "kind", HDF5_U32, 0, fill_from_stimulus, live,
                                         offsetof(Stimulus, kind)});
  LIST_PUSH(sheet->columns,
            (Hdf5Column){"step", HDF5_U32, 0, fill_from_stimulus, live, offsetof(Stimulus, step)});
  LIST_PUSH(sheet->columns, (Hdf5Column){"position", HDF5_F64, (size_t)snapshot->model->box.dimensions,
                                         fill_from_stimulus, live, offsetof(Stimulus, at)});
  for (size_t i = 0; i < situation->stimuli.count; i++)
    LIST_PUSH(sheet->names, situation->stimuli.items[i].name);
}

static void add_bonds(Sheets *sheets, const Snapshot *snapshot) {
  Selection selection = select_agents(snapshot->model, snapshot->extract, snapshot->agents);
  matter_add_bonds(sheets, snapshot->agents, selection.rows, selection.count, snapshot->model);
  free(selection.rows);
}

Sheets snapshot_sheets(const Snapshot *snapshot, const Comm *comm) {
  Sheets sheets = {0};
  snapshot_add_agents(&sheets, "agents", snapshot, snapshot->agents, NULL);
  add_meta_agents(&sheets, snapshot);
  if (snapshot->extract->sites) site_columns_add(&sheets, snapshot->sites, snapshot->model);
  if (snapshot->extract->arcs) arc_columns_add(&sheets, &snapshot->sites->graph);
  if (snapshot->extract->substances) matter_add_substances(&sheets, snapshot->substances, snapshot->model);
  if (snapshot->extract->bonds && snapshot->model->matter.bond_kind_count > 0) add_bonds(&sheets, snapshot);
  add_situation(&sheets, snapshot, comm->rank == 0);
  return sheets;
}
