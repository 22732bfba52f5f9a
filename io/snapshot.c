#include "io/snapshot.h"

#include "io/site_columns.h"
#include "space/pooling.h"

#include <string.h>

enum { FORMAT_VERSION = 1, BATCH_ROWS = 256 };

// The agents that an extract takes.
typedef struct {
  const Model *model;
  const Agents *agents;
  const Groups *groups;  // or NULL
  const uint32_t *steps; // in a log
  Row *rows;             // NULL if it takes them all
  Row count;
} Selection;

typedef struct {
  char *name;
  Hdf5Rows rows;
  Hdf5Columns columns;
} Group;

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
  size_t parts = column->width ? column->width : 1;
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

// The source is an array of MetaAgent, and the key is a member's offset.
static void fill_from_member(const Hdf5Column *column, size_t first, size_t count, void *values) {
  const MetaAgent *meta_agents = column->source;
  size_t size = hdf5_column_row_size(column);
  for (size_t i = 0; i < count; i++)
    memcpy((char *)values + i * size, (const char *)&meta_agents[first + i] + column->key, size);
}

// Each field keeps the precision that the engine holds it in.
static Hdf5Column field_column(const Selection *selection, size_t index) {
  const Field *field = &selection->model->fields.items[index];
  bool is_narrow = index != FIELD_POSITION && index < FIRST_VARIABLE;
  Hdf5Type type = field->kind == VALUE_TRUTH ? HDF5_U8 : is_narrow ? HDF5_F32 : HDF5_F64;
  size_t width = field->kind == VALUE_VECTOR ? (size_t)selection->model->box.dimensions : 0;
  return (Hdf5Column){field->name, type, width, fill_from_field, selection, index};
}

static void add_group(Hdf5File *file, const Group *group) {
  uint64_t row_size = 0;
  for (size_t i = 0; i < group->columns.count; i++)
    row_size += hdf5_column_row_size(&group->columns.items[i]);
  hdf5_file_reserve(file, row_size * group->rows.total, group->columns.count);
  hdf5_file_add_group(file, group->name);
  for (size_t i = 0; i < group->columns.count; i++)
    hdf5_file_add_column(file, group->name, &group->columns.items[i], group->rows);
}

static void add_names(Hdf5File *file, const Group *group, const char *column, const char *const *names,
                      size_t count) {
  char *path = memory_printf("%s/%s", group->name, column);
  hdf5_file_add_words(file, path, "names", count, names);
  free(path);
}

static void add_rank_rows(Hdf5File *file, const Group *group) {
  const Comm *comm = file->comm;
  uint64_t *counts = NEW(uint64_t, (size_t)comm->size);
  counts[comm->rank] = group->rows.own;
  comm_sum(comm, counts, (size_t)comm->size);
  hdf5_file_add_numbers(file, group->name, "rank_rows", HDF5_U64, (size_t)comm->size, counts);
  free(counts);
}

static void group_free(Group *group) {
  free(group->name);
  free(group->columns.items);
}

static void add_agents(Hdf5File *file, const char *prefix, const char *name, const Snapshot *snapshot,
                       const Agents *agents, const uint32_t *steps) {
  const Model *model = snapshot->model;
  Selection selection = select_agents(model, snapshot->extract, agents);
  selection.steps = steps;
  selection.groups = steps ? NULL : snapshot->groups;
  Group group = {.name = memory_printf("%s/%s", prefix, name),
                 .rows = hdf5_rows(file->comm, selection.count)};
  LIST_PUSH(group.columns, (Hdf5Column){"id", HDF5_U64, 0, fill_from_array, &selection, KEY_ID});
  LIST_PUSH(group.columns, (Hdf5Column){"type", HDF5_U8, 0, fill_from_array, &selection, KEY_TYPE});
  if (snapshot->extract->parent)
    LIST_PUSH(group.columns, (Hdf5Column){"parent", HDF5_U64, 0, fill_from_array, &selection, KEY_PARENT});
  if (agents->site)
    LIST_PUSH(group.columns, (Hdf5Column){"site", HDF5_U64, 0, fill_from_array, &selection, KEY_SITE});
  if (steps)
    LIST_PUSH(group.columns, (Hdf5Column){"step", HDF5_U32, 0, fill_from_array, &selection, KEY_STEP});
  if (steps) LIST_PUSH(group.columns, (Hdf5Column){"time", HDF5_F64, 0, fill_times, &selection, 0});
  for (size_t field = FIELD_POSITION; field < model->fields.count; field++)
    if (snapshot->extract->fields[field]) LIST_PUSH(group.columns, field_column(&selection, field));
  add_group(file, &group);
  const char *types[MAX_TYPES];
  for (size_t type = 0; type < model->types.count; type++) types[type] = model->types.items[type].name;
  add_names(file, &group, "type", types, model->types.count);
  add_rank_rows(file, &group);
  group_free(&group);
  free(selection.rows);
}

static void add_meta_agents(Hdf5File *file, const char *prefix, const Snapshot *snapshot) {
  static const char *const kinds[] = {"none", [META_AGENT_BODY] = "body", [META_AGENT_GROUP] = "group"};
  Group group = {.name = memory_printf("%s/meta_agents", prefix),
                 .rows = hdf5_rows(file->comm, snapshot->meta_agents.count)};
#define ADD_MEMBER(member, type, width)                                                                      \
  LIST_PUSH(group.columns, (Hdf5Column){#member, type, width, fill_from_member, snapshot->meta_agents.items, \
                                        offsetof(MetaAgent, member)})
  ADD_MEMBER(id, HDF5_U64, 0);
  ADD_MEMBER(parent, HDF5_U64, 0);
  ADD_MEMBER(kind, HDF5_U8, 0);
  ADD_MEMBER(size, HDF5_U64, 0);
  ADD_MEMBER(confidence, HDF5_F64, 0);
  ADD_MEMBER(position, HDF5_F64, (size_t)snapshot->model->box.dimensions);
#undef ADD_MEMBER
  add_group(file, &group);
  add_names(file, &group, "kind", kinds, LENGTH(kinds));
  group_free(&group);
}

static void add_site_table(Hdf5File *file, const char *prefix, const char *name, SiteColumns table) {
  Group group = {memory_printf("%s/%s", prefix, name), hdf5_rows(file->comm, table.rows), table.columns};
  add_group(file, &group);
  add_rank_rows(file, &group);
  group_free(&group);
  arena_free(&table.arena);
}

static void add_state(Hdf5File *file, const char *prefix, const Snapshot *snapshot) {
  add_agents(file, prefix, "agents", snapshot, snapshot->agents, NULL);
  add_meta_agents(file, prefix, snapshot);
  if (snapshot->extract->sites)
    add_site_table(file, prefix, "sites", site_columns(snapshot->sites, snapshot->model));
  if (snapshot->extract->arcs) add_site_table(file, prefix, "arcs", arc_columns(&snapshot->sites->graph));
}

Hdf5File snapshot_begin_file(const Snapshot *snapshot, const char *path, const Comm *comm) {
  const Box *box = &snapshot->model->box;
  size_t dimensions = (size_t)box->dimensions;
  uint8_t periodic[3] = {box->periodic[0], box->periodic[1], box->periodic[2]};
  Hdf5File file = hdf5_file_create(comm, path, strlen(snapshot->provenance->record));
  file.compressed = snapshot->extract->compressed;
  hdf5_file_add_heading(&file, FORMAT_VERSION, snapshot->step, snapshot->model, snapshot->provenance);
  hdf5_file_add_numbers(&file, "/", "origin", HDF5_F64, dimensions, box->origin.at);
  hdf5_file_add_numbers(&file, "/", "size", HDF5_F64, dimensions, box->size.at);
  hdf5_file_add_numbers(&file, "/", "periodic", HDF5_U8, dimensions, periodic);
  return file;
}

bool snapshot_write(const Snapshot *snapshot, const char *path, const Comm *comm, Error *error) {
  Hdf5File file = snapshot_begin_file(snapshot, path, comm);
  add_state(&file, "", snapshot);
  return hdf5_file_close(&file, error);
}

void snapshot_add_frame(const Snapshot *snapshot, Hdf5File *file) {
  char *frame = memory_printf("/step-%010u", snapshot->step);
  hdf5_file_add_group(file, frame);
  hdf5_file_add_moment(file, frame, snapshot->step, snapshot->model);
  add_state(file, frame, snapshot);
  free(frame);
}

bool snapshot_write_log(const Snapshot *snapshot, const Journal *births, const Journal *removals,
                        const char *path, const Comm *comm, Error *error) {
  Hdf5File file = snapshot_begin_file(snapshot, path, comm);
  add_agents(&file, "", "births", snapshot, &births->agents, births->step);
  add_agents(&file, "", "removals", snapshot, &removals->agents, removals->step);
  return hdf5_file_close(&file, error);
}
