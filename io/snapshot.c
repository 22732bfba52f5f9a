#include "io/snapshot.h"

#include "io/hdf5_file.h"

#include <string.h>

enum { FORMAT_VERSION = 1, BATCH_ROWS = 256 };

typedef struct {
  const char *name;
  Hdf5Rows rows;
  LIST(Hdf5Column) columns;
} Group;

// The source is an array of rows as the file has them, or NULL for zeros.
static void fill_from_array(const Hdf5Column *column, size_t first, size_t count, void *values) {
  size_t size = hdf5_column_row_size(column);
  if (column->source)
    memcpy(values, (const char *)column->source + first * size, count * size);
  else
    memset(values, 0, count * size);
}

static void store(void *values, Hdf5Type type, size_t index, double value) {
  switch (type) {
  case HDF5_U8: ((uint8_t *)values)[index] = (uint8_t)value; break;
  case HDF5_F32: ((float *)values)[index] = (float)value; break;
  default: ((double *)values)[index] = value;
  }
}

// The source is the snapshot, and the key is a field.
static void fill_from_field(const Hdf5Column *column, size_t first, size_t count, void *values) {
  const Snapshot *snapshot = column->source;
  size_t parts = column->width ? column->width : 1;
  Row rows[BATCH_ROWS];
  double loaded[BATCH_ROWS];
  for (size_t done = 0; done < count; done += BATCH_ROWS) {
    size_t batch = count - done < BATCH_ROWS ? count - done : BATCH_ROWS;
    for (size_t i = 0; i < batch; i++) rows[i] = (Row)(first + done + i);
    for (size_t part = 0; part < parts; part++) {
      agents_load(snapshot->agents, snapshot->model, (int)column->key, (int)part, rows, batch, loaded);
      for (size_t i = 0; i < batch; i++) store(values, column->type, (done + i) * parts + part, loaded[i]);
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
static Hdf5Column field_column(const Snapshot *snapshot, size_t index) {
  const Field *field = &snapshot->model->fields.items[index];
  bool is_narrow = index != FIELD_POSITION && index < FIRST_VARIABLE;
  Hdf5Type type = field->kind == VALUE_TRUTH ? HDF5_U8 : is_narrow ? HDF5_F32 : HDF5_F64;
  size_t width = field->kind == VALUE_VECTOR ? (size_t)snapshot->model->box.dimensions : 0;
  return (Hdf5Column){field->name, type, width, fill_from_field, snapshot, index};
}

static Group agents_group(const Snapshot *snapshot, const Comm *comm) {
  const Agents *agents = snapshot->agents;
  Group group = {.name = "agents", .rows = hdf5_rows(comm, agents->table.owned)};
  LIST_PUSH(group.columns, (Hdf5Column){"id", HDF5_U64, 0, fill_from_array, agents->table.id, 0});
  LIST_PUSH(group.columns, (Hdf5Column){"type", HDF5_U8, 0, fill_from_array, agents->type, 0});
  LIST_PUSH(group.columns, (Hdf5Column){"parent", HDF5_U64, 0, fill_from_array, agents->parent, 0});
  for (size_t field = FIELD_POSITION; field < snapshot->model->fields.count; field++)
    if (field != FIELD_COHESION || snapshot->model->physics.cohesive)
      LIST_PUSH(group.columns, field_column(snapshot, field));
  return group;
}

static Group meta_agents_group(const Snapshot *snapshot, const Comm *comm) {
  Group group = {.name = "meta_agents", .rows = hdf5_rows(comm, snapshot->meta_agents.count)};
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
  return group;
}

static uint64_t group_size(const Group *group) {
  uint64_t row_size = 0;
  for (size_t i = 0; i < group->columns.count; i++)
    row_size += hdf5_column_row_size(&group->columns.items[i]);
  return row_size * group->rows.total;
}

static void add_group(Hdf5File *file, const Group *group) {
  hdf5_file_add_group(file, group->name);
  for (size_t i = 0; i < group->columns.count; i++)
    hdf5_file_add_column(file, group->name, &group->columns.items[i], group->rows);
}

static void add_root_attributes(Hdf5File *file, const Snapshot *snapshot) {
  const Box *box = &snapshot->model->box;
  size_t dimensions = (size_t)box->dimensions;
  uint8_t periodic[3] = {box->periodic[0], box->periodic[1], box->periodic[2]};
  hdf5_file_add_heading(file, FORMAT_VERSION, snapshot->step, snapshot->model, snapshot->provenance);
  hdf5_file_add_numbers(file, "/", "origin", HDF5_F64, dimensions, box->origin.at);
  hdf5_file_add_numbers(file, "/", "size", HDF5_F64, dimensions, box->size.at);
  hdf5_file_add_numbers(file, "/", "periodic", HDF5_U8, dimensions, periodic);
}

static void add_names(Hdf5File *file, const Model *model) {
  static const char *const kinds[] = {"none", [META_AGENT_BODY] = "body"};
  const char *types[MAX_TYPES];
  for (size_t type = 0; type < model->types.count; type++) types[type] = model->types.items[type].name;
  hdf5_file_add_words(file, "agents/type", "names", model->types.count, types);
  hdf5_file_add_words(file, "meta_agents/kind", "names", LENGTH(kinds), kinds);
}

bool snapshot_write(const Snapshot *snapshot, const char *path, const Comm *comm, Error *error) {
  Group agents = agents_group(snapshot, comm);
  Group meta_agents = meta_agents_group(snapshot, comm);
  Hdf5File file = hdf5_file_create(
      comm, path, group_size(&agents) + group_size(&meta_agents) + strlen(snapshot->provenance->record));
  add_root_attributes(&file, snapshot);
  add_group(&file, &agents);
  add_group(&file, &meta_agents);
  add_names(&file, snapshot->model);
  free(agents.columns.items);
  free(meta_agents.columns.items);
  return hdf5_file_close(&file, error);
}
