// Makes starting agents from the rows of a CSV file.
#include "population/start_file.h"

#include "base/spelling.h"
#include "formats/graph_files.h"
#include "population/start_snapshot.h"
#include "world/walls.h"

#include <inttypes.h>
#include <string.h>

// Shorter names are one slip from too many other words.
static const char *const axis_names[] = {"x", "y", "z"};

// A column that sets part of a field.
typedef struct {
  size_t column;
  int field, part;
} ColumnBinding;

// Where an id was read, for finding its twin.
typedef struct {
  uint64_t id, file;
  long line;
} IdOrigin;

typedef struct {
  World *world;
  const SiteOps *sites; // or NULL
  const Source *source;
  Csv *csv;
  int id, type, site, position[3]; // columns, or -1
  LIST(ColumnBinding) bindings;
  LIST(double) values;                  // for each row that is kept, one for each binding
  LIST(long) lines;                     // of the rows that are kept, on sites
  SparseExchange *sightings, *site_ids; // of ids, and of sites
  uint64_t highest_id;
} AgentReader;

// Vectors are NAME_x, NAME_y and NAME_z; a velocity may also be vx, vy and vz.
static int find_column(const Csv *csv, const Model *model, int field, int part) {
  const Field *about = &model->fields.items[field];
  if (about->kind != VALUE_VECTOR) return csv_find_column(csv, about->name);
  char *name = memory_printf("%s_%s", about->name, axis_names[part]);
  int column = csv_find_column(csv, name);
  free(name);
  return column < 0 && field == FIELD_VELOCITY
             ? csv_find_column(csv, (const char[]){'v', axis_names[part][0], 0})
             : column;
}

// Other columns are skipped, so a misspelt one would leave its values out without a word.
static bool check_spelling(const Csv *csv, const Model *model, Error *error) {
  for (size_t column = 0; column < csv_column_count(csv); column++) {
    const char *name = csv_column_name(csv, column), *meant = NULL;
    bool known = false;
    for (const Field *field = model->fields.items; field < model->fields.items + model->fields.count;
         field++) {
      known |= strcasecmp(name, field->name) == 0;
      if (field->kind != VALUE_VECTOR && spelling_resembles(name, field->name) &&
          csv_find_column(csv, field->name) < 0)
        meant = field->name;
    }
    if (meant && !known)
      return error_at(error, csv_origin(csv),
                      "unknown column '%.80s'; name it '%s', or something unlike that to have it skipped",
                      name, meant);
  }
  return true;
}

static bool bind_columns(AgentReader *reader, Error *error) {
  const Model *model = reader->world->model;
  reader->id = csv_find_column(reader->csv, "id");
  reader->type = csv_find_column(reader->csv, "type");
  reader->site = reader->sites ? csv_find_column(reader->csv, reader->sites->column) : -1;
  for (int axis = 0; axis < 3; axis++)
    reader->position[axis] = csv_find_column(reader->csv, axis_names[axis]);
  for (int field = FIELD_VELOCITY; field < (int)model->fields.count; field++)
    for (int part = 0; part < (model->fields.items[field].kind == VALUE_VECTOR ? model->box.dimensions : 1);
         part++) {
      int column = find_column(reader->csv, model, field, part);
      if (column >= 0) LIST_PUSH(reader->bindings, (ColumnBinding){(size_t)column, field, part});
    }
  if (csv_find_column(reader->csv, "cohesion") >= 0 && !model->physics.cohesive)
    return error_at(error, csv_origin(reader->csv),
                    "the file gives 'cohesion', but no type has any; add 'cohesion: 0' to one");
  return reader->type >= 0 || reader->source->type != NO_INDEX ||
         error_at(error, csv_origin(reader->csv),
                  "the model has several types; add a column 'type', or 'type' beside 'file' in the model");
}

static bool read_type(const AgentReader *reader, uint8_t *type, Error *error) {
  const Model *model = reader->world->model;
  const char *name = reader->type < 0 ? model->types.items[reader->source->type].name
                                      : csv_text(reader->csv, (size_t)reader->type);
  for (int exact = 1; exact >= 0; exact--)
    for (*type = 0; *type < model->types.count; ++*type)
      if ((exact ? strcmp : strcasecmp)(name, model->types.items[*type].name) == 0) return true;
  int first_line = (int)strcspn(name, "\r\n");
  Spelling spelling = {.word = name};
  for (size_t i = 0; i < model->types.count; i++) spelling_offer(&spelling, model->types.items[i].name);
  return error_at(error, csv_origin(reader->csv), "unknown type '%.*s'%s", first_line < 80 ? first_line : 80,
                  name, spelling_hint(&spelling));
}

static bool read_id(AgentReader *reader, uint64_t *id, Error *error) {
  double value = (double)reader->highest_id + 1;
  if (reader->id >= 0 && !csv_number(reader->csv, (size_t)reader->id, &value, error)) return false;
  if (value == 0)
    return error_at(error, csv_origin(reader->csv),
                    "an id of 0 means no agent; number the rows from 1, or drop the column 'id'");
  if (value < 1 || value > LAST_STARTING_ID || value != floor(value))
    return error_at(error, csv_origin(reader->csv), "the id is %.17g; make it a whole number from 1 to 2^50",
                    value);
  *id = (uint64_t)value;
  if (*id > reader->highest_id) reader->highest_id = *id;
  return true;
}

static bool read_place(const AgentReader *reader, Position *position, Error *error) {
  const Box *box = reader->world->box;
  Vec point = {0};
  for (int axis = 0; axis < box->dimensions; axis++)
    if (!csv_number(reader->csv, (size_t)reader->position[axis], &point.at[axis], error)) return false;
  *position = box_position(box, point, 0);
  if (!box_contains(box, point))
    return error_at(error, csv_origin(reader->csv),
                    "the agent lies outside the space; check the units, or the space's 'size' and 'origin'");
  return reader->sites || walls_allow(reader->world->model, box_point(box, *position)) ||
         error_at(error, csv_origin(reader->csv),
                  "the agent lies on the wrong side of a wall; move it, or check the units");
}

static bool read_value(const AgentReader *reader, ColumnBinding binding, double *value, Error *error) {
  const Field *field = &reader->world->model->fields.items[binding.field];
  bool truth = false;
  if (field->kind == VALUE_TRUTH ? !csv_truth(reader->csv, binding.column, &truth, error)
                                 : !csv_number(reader->csv, binding.column, value, error))
    return false;
  if (field->kind == VALUE_TRUTH) *value = truth;
  const char *objection = agents_refusal(binding.field, vec(*value, 0, 0));
  return !objection ||
         error_at(error, csv_origin(reader->csv), "'%s' %s; correct it", field->name, objection);
}

static void note_sighting(const AgentReader *reader, Row row, long line) {
  const World *world = reader->world;
  IdOrigin sighting = {world->agents.table.id[row], (uint64_t)(reader->source - world->model->start.items),
                       line};
  sparse_send(reader->sightings, sparse_home_rank(world->comm, sighting.id), &sighting);
  if (!reader->sites) return;
  sighting.id = reader->sites->of_agents(&world->agents)[row];
  sparse_send(reader->site_ids, sparse_home_rank(world->comm, sighting.id), &sighting);
}

// Every rank checks every row, so that all report the same one.
static bool read_row(AgentReader *reader, bool keeps, Error *error) {
  World *world = reader->world;
  uint64_t id = 0;
  uint8_t type = 0;
  uint64_t site = 0;
  Position position = {0};
  if (!read_id(reader, &id, error) || !read_type(reader, &type, error) ||
      !(reader->site < 0 ? read_place(reader, &position, error)
                         : csv_site_id(reader->csv, reader->site, &site, error)))
    return false;
  for (size_t i = 0; i < reader->bindings.count; i++) {
    double value = 0;
    ColumnBinding binding = reader->bindings.items[i];
    if (types_hold(world->model->fields.items[binding.field].holders, type) &&
        !read_value(reader, binding, &value, error))
      return false;
    if (keeps) LIST_PUSH(reader->values, value);
  }
  if (!keeps) return true;
  Row row = world_add_agents(world, 1);
  world->agents.table.id[row] = id;
  world->agents.type[row] = type;
  world->agents.position[row] = position;
  if (reader->sites) {
    reader->sites->of_agents(&world->agents)[row] =
        reader->site < 0 ? reader->sites->id_near(world->model, box_point(world->box, position)) : site;
    LIST_PUSH(reader->lines, csv_origin(reader->csv).line);
  }
  note_sighting(reader, row, csv_origin(reader->csv).line);
  return true;
}

static void assign_values(const AgentReader *reader, Row first) {
  Agents *agents = &reader->world->agents;
  const Model *model = reader->world->model;
  for (size_t i = 0; i < reader->values.count; i++) {
    ColumnBinding binding = reader->bindings.items[i % reader->bindings.count];
    Row row = first + (Row)(i / reader->bindings.count);
    Vec value = agents_get(agents, model, binding.field, row);
    value.at[binding.part] = reader->values.items[i];
    agents_set(agents, model, binding.field, row, value);
  }
}

// On a lattice, coordinates may stand in for a site.
Csv *start_file_open(const Model *model, const char *path, Error *error) {
  const SiteOps *sites = model->space->sites;
  Error unheard = {0};
  bool needs_site = sites && !sites->are_located(model);
  Csv *csv = sites ? csv_open(path, &sites->column, 1, needs_site ? error : &unheard) : NULL;
  return csv || needs_site ? csv : csv_open(path, axis_names, (size_t)model->box.dimensions, error);
}

static uint64_t read_file(Initialiser *initialiser, AgentReader reader, Error *error) {
  const Comm *comm = reader.world->comm;
  const Table *table = &reader.world->agents.table;
  Row first = table->owned;
  reader.csv = start_file_open(reader.world->model, reader.source->path, error);
  bool good =
      reader.csv && check_spelling(reader.csv, reader.world->model, error) && bind_columns(&reader, error);
  for (int turn = 0; good && csv_next(reader.csv, error); turn = (turn + 1) % comm->size)
    good = (table->owned < table->capacity ||
            initialiser_has_room(initialiser, 1, reader.source->origin, error)) &&
           read_row(&reader, turn == comm->rank, error);
  if (reader.sites && comm_agree(comm, error))
    reader.sites->locate(reader.world, first, reader.source->path, reader.lines.items, error);
  if (error->status == STATUS_OK) {
    initialiser_set_defaults(initialiser, first, error);
    assign_values(&reader, first);
    initialiser_apply(initialiser, &reader.source->settings, first, error);
  }
  csv_close(reader.csv);
  free(reader.bindings.items);
  free(reader.values.items);
  free(reader.lines.items);
  return reader.highest_id;
}

static uint64_t read_snapshot(Initialiser *initialiser, AgentReader reader, Error *error) {
  World *world = reader.world;
  const Table *table = &world->agents.table;
  Row first = table->owned;
  start_snapshot_read(initialiser, reader.source, error);
  if (!comm_agree(world->comm, error)) return 0;
  for (Row row = first; row < table->owned; row++) {
    uint64_t id = table->id[row];
    if (id <= LAST_STARTING_ID && id > reader.highest_id) reader.highest_id = id;
    note_sighting(&reader, row, 0);
  }
  return (uint64_t)comm_largest(world->comm, (double)reader.highest_id);
}

static int in_reading_order(const IdOrigin *a, const IdOrigin *b) {
  return a->file != b->file ? (a->file > b->file) - (a->file < b->file)
                            : (a->line > b->line) - (a->line < b->line);
}

static int by_id(const void *first, const void *second) {
  const IdOrigin *a = first, *b = second;
  return a->id != b->id ? (a->id > b->id) - (a->id < b->id) : in_reading_order(a, b);
}

// Sorting needs far less memory than a map of the ids would.
static void refuse_twins(World *world, SparseExchange *exchange, bool of_sites, Error *error) {
  sparse_exchange(exchange, world->comm);
  IdOrigin *sightings = (IdOrigin *)exchange->bytes.items;
  if (sparse_count(exchange) > 1) qsort(sightings, sparse_count(exchange), sizeof *sightings, by_id);
  const IdOrigin *again = NULL;
  for (size_t i = 1; i < sparse_count(exchange); i++)
    if (sightings[i].id == sightings[i - 1].id && (!again || in_reading_order(&sightings[i], again) < 0))
      again = &sightings[i];
  if (!again) return;
  const IdOrigin *first = again - 1;
  const Source *files = world->model->start.items;
  if (of_sites)
    error_at(error, (Origin){files[again->file].path, again->line},
             "site %" PRIu64 " already has the agent at %s:%ld, and a site holds one; move one of them",
             again->id, files[first->file].path, first->line);
  else if (first->line == 0)
    error_at(error, (Origin){files[again->file].path, again->line},
             "id %" PRIu64 " is also that of an agent in %s; use other ids, or one snapshot only", again->id,
             files[first->file].path);
  else
    error_at(error, (Origin){files[again->file].path, again->line},
             "id %" PRIu64 " was already used at %s:%ld; give each agent its own, or drop the column 'id'",
             again->id, files[first->file].path, first->line);
}

uint64_t start_files_read(Initialiser *initialiser, Error *error) {
  World *world = initialiser->machine->world;
  SparseExchange sightings = SPARSE_EXCHANGE_OF(IdOrigin), site_ids = SPARSE_EXCHANGE_OF(IdOrigin);
  AgentReader reader = {
      .world = world, .sites = world->model->space->sites, .sightings = &sightings, .site_ids = &site_ids};
  for (size_t i = 0; i < world->model->start.count && comm_agree(world->comm, error); i++) {
    reader.source = &world->model->start.items[i];
    if (reader.source->kind == SOURCE_FILE) reader.highest_id = read_file(initialiser, reader, error);
    if (reader.source->kind == SOURCE_SNAPSHOT) reader.highest_id = read_snapshot(initialiser, reader, error);
  }
  ids_take_over(&world->ids, world->agents.table.id, world->agents.table.owned, world->comm);
  refuse_twins(world, &sightings, false, error);
  if (reader.sites) refuse_twins(world, &site_ids, true, error);
  sparse_free(&site_ids);
  sparse_free(&sightings);
  return reader.highest_id;
}
