// Makes starting agents from tables and snapshots, and sees that their ids are unique.
#include "population/start_file.h"

#include "population/agent_table.h"
#include "population/start_snapshot.h"

#include <inttypes.h>

// Where an id was read, for finding its twin.
typedef struct {
  uint64_t id, file;
  long line;
} IdOrigin;

typedef struct {
  World *world;
  const SiteOps *sites; // or NULL
  const Source *source;
  SparseExchange *sightings, *site_ids; // of ids, and of sites
  uint64_t highest_id;
  uint64_t id_for_zero; // or 0 until a table has needed it
} AgentReader;

// To rules, 0 means no agent. Only that id changes, so the others still match the user's other files.
static bool choose_id(AgentReader *reader, const AgentTable *table, uint64_t *id, Error *error) {
  if (table->id < 0) {
    *id = reader->highest_id + 1;
  } else if (*id == 0) {
    if (!reader->id_for_zero) {
      uint64_t highest = agent_tables_survey_ids(table->model).highest;
      reader->id_for_zero = 1 + (highest > reader->highest_id ? highest : reader->highest_id);
    }
    *id = reader->id_for_zero;
  }
  if (*id > reader->highest_id && *id <= LAST_STARTING_ID) reader->highest_id = *id;
  return id_is_of_agent(*id) ||
         error_at(error, csv_origin(table->csv),
                  "this agent's id would pass 2^50; give those in the files smaller ones");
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

static void add_agent(const AgentReader *reader, const AgentTable *table, AgentRow given) {
  World *world = reader->world;
  Row row = world_add_agents(world, 1);
  world->agents.table.id[row] = given.id;
  world->agents.type[row] = given.type;
  if (world->agents.position) world->agents.position[row] = given.position;
  if (reader->sites)
    reader->sites->of_agents(&world->agents)[row] =
        table->site < 0 ? reader->sites->id_near(world->model, box_point(world->box, given.position))
                        : given.site;
  note_sighting(reader, row, csv_origin(table->csv).line);
}

// For each row from `first` on, there is a value for each binding.
static void assign_values(World *world, const AgentTable *table, const double *values, Row first) {
  for (Row row = first; row < world->agents.table.owned; row++)
    for (size_t i = 0; i < table->bindings.count; i++, values++) {
      if (isnan(*values)) continue;
      ColumnBinding binding = table->bindings.items[i];
      Vec value = agents_get(&world->agents, world->model, binding.field, row);
      value.at[binding.part] = *values;
      agents_set(&world->agents, world->model, binding.field, row, value);
    }
}

// Every rank checks every row, so that all report the same one.
static void read_table(Initialiser *initialiser, AgentReader *reader, Error *error) {
  World *world = reader->world;
  const Table *agents = &world->agents.table;
  Row first = agents->owned;
  LIST(double) values = {0}; // of the rows that this rank keeps
  LIST(long) lines = {0};    // likewise, on sites
  AgentTable table;
  AgentRow row;
  bool is_open = agent_table_open(&table, world->model, reader->source, error), good = is_open;
  for (int turn = 0; good; turn = (turn + 1) % world->comm->size) {
    LIST_RESERVE(values, values.count + table.bindings.count + 1);
    good = agent_table_next(&table, &row, values.items + values.count, error) &&
           choose_id(reader, &table, &row.id, error) &&
           (agents->owned < agents->capacity ||
            initialiser_has_room(initialiser, 1, reader->source->origin, error));
    if (!good || turn != world->comm->rank) continue;
    add_agent(reader, &table, row);
    values.count += table.bindings.count;
    if (reader->sites) LIST_PUSH(lines, csv_origin(table.csv).line);
  }
  if (reader->sites && comm_agree(world->comm, error))
    reader->sites->locate(world, first, reader->source->path, lines.items, error);
  if (is_open && error->status == STATUS_OK) {
    initialiser_set_defaults(initialiser, first, error);
    assign_values(world, &table, values.items, first);
    initialiser_apply(initialiser, &reader->source->settings, first, error);
  }
  agent_table_close(&table);
  free(values.items);
  free(lines.items);
}

static void read_snapshot(Initialiser *initialiser, AgentReader *reader, Error *error) {
  World *world = reader->world;
  const Table *table = &world->agents.table;
  Row first = table->owned;
  start_snapshot_read(initialiser, reader->source, error);
  if (!comm_agree(world->comm, error)) return;
  for (Row row = first; row < table->owned; row++) {
    uint64_t id = table->id[row];
    if (id <= LAST_STARTING_ID && id > reader->highest_id) reader->highest_id = id;
    note_sighting(reader, row, 0);
  }
  reader->highest_id = (uint64_t)comm_largest(world->comm, (double)reader->highest_id);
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
static void refuse_twins(const AgentReader *reader, bool of_sites, Error *error) {
  World *world = reader->world;
  SparseExchange *exchange = of_sites ? reader->site_ids : reader->sightings;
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
             again->id == reader->id_for_zero && again->line ? 0 : again->id, files[first->file].path,
             first->line);
}

uint64_t start_files_read(Initialiser *initialiser, Error *error) {
  World *world = initialiser->machine->world;
  SparseExchange sightings = SPARSE_EXCHANGE_OF(IdOrigin), site_ids = SPARSE_EXCHANGE_OF(IdOrigin);
  AgentReader reader = {
      .world = world, .sites = world->model->space->sites, .sightings = &sightings, .site_ids = &site_ids};
  for (size_t i = 0; i < world->model->start.count && comm_agree(world->comm, error); i++) {
    reader.source = &world->model->start.items[i];
    if (reader.source->kind == SOURCE_FILE) read_table(initialiser, &reader, error);
    if (reader.source->kind == SOURCE_SNAPSHOT) read_snapshot(initialiser, &reader, error);
  }
  ids_take_over(&world->ids, world->agents.table.id, world->agents.table.owned, world->comm);
  refuse_twins(&reader, false, error);
  if (reader.sites) refuse_twins(&reader, true, error);
  sparse_free(&site_ids);
  sparse_free(&sightings);
  initialiser->id_for_zero = reader.id_for_zero;
  return reader.highest_id;
}
