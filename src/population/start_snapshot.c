// Makes starting agents from a snapshot.
#include "population/start_snapshot.h"

#include "formats/hdf5_reader.h"
#include "world/walls.h"

#include <inttypes.h>
#include <string.h>

enum { NEWEST_FORMAT = 1, SLICE_ROWS = 1 << 16 };

typedef struct {
  World *world;
  Origin origin;
  Hdf5Reader file;
  uint64_t rows;
  Share share;
  Row first_row;
  Error *error;
} Import;

static bool is_going(const Import *import) {
  return import->file.good && import->error->status == STATUS_OK;
}

static void read_types(Import *import) {
  const Model *model = import->world->model;
  uint8_t *types = import->world->agents.type + import->first_row;
  Arena arena = {0};
  StringList names = hdf5_reader_words(&import->file, "agents/type", "names", &arena);
  int own_type[UINT8_MAX + 1];
  for (size_t theirs = 0; theirs <= UINT8_MAX; theirs++)
    own_type[theirs] = theirs < names.count ? types_find(model, names.items[theirs]) : NO_INDEX;
  hdf5_reader_rows(&import->file, "agents/type", H5T_NATIVE_UINT8, 0, import->share.first,
                   import->share.count, types);
  for (size_t i = 0; i < import->share.count; i++) {
    if (own_type[types[i]] == NO_INDEX && is_going(import))
      error_at(import->error, import->origin,
               "it has agents of type '%.80s', and the model has no such type; add one",
               types[i] < names.count ? names.items[types[i]] : "?");
    types[i] = (uint8_t)(own_type[types[i]] == NO_INDEX ? 0 : own_type[types[i]]);
  }
  free((void *)names.items);
  arena_free(&arena);
}

static void read_ids(Import *import) {
  uint64_t *ids = import->world->agents.table.id + import->first_row;
  hdf5_reader_rows(&import->file, "agents/id", H5T_NATIVE_UINT64, 0, import->share.first, import->share.count,
                   ids);
  for (size_t i = 0; i < import->share.count && is_going(import); i++)
    if (!id_is_of_agent(ids[i]))
      error_at(import->error, import->origin,
               "%" PRIu64 " is no id that holon gives an agent; use an unedited snapshot", ids[i]);
}

static void take_value(Import *import, int field, Row row, Vec value) {
  World *world = import->world;
  const Field *about = &world->model->fields.items[field];
  const char *objection = agents_refusal(field, value);
  if (!objection && field == FIELD_POSITION && !walls_could_hold(world->model, value))
    objection = "lies outside the space or beyond a wall";
  if (objection)
    error_at(import->error, import->origin,
             "the %s of agent %" PRIu64 " %s; check that the model's space and walls are those of that run",
             about->name, world->agents.table.id[row], objection);
  else if (types_hold(about->holders, world->agents.type[row]))
    agents_set(&world->agents, world->model, field, row, value);
}

// Labels are matched by name, since the other model may list them in another order.
static void match_labels(Import *import, const Field *field, const char *path, double *values, size_t count) {
  Arena arena = {0};
  StringList names = hdf5_reader_words(&import->file, path, "names", &arena);
  int own[MAX_LABELS + 1] = {0};
  for (size_t theirs = 1; theirs < names.count && theirs <= MAX_LABELS; theirs++)
    own[theirs] = category_find(field->category, names.items[theirs]);
  for (size_t i = 0; i < count && is_going(import); i++) {
    import->file.good = values[i] >= 0 && values[i] < (double)names.count && values[i] <= MAX_LABELS;
    size_t theirs = import->file.good ? (size_t)values[i] : NO_LABEL;
    values[i] = own[theirs];
    if (theirs != NO_LABEL && own[theirs] == NO_LABEL)
      error_at(import->error, import->origin, "an agent's '%s' is '%.80s', %s", field->name,
               names.items[theirs],
               (char *)arena_adopt(&arena, category_objection(field->category, names.items[theirs])));
  }
  free((void *)names.items);
  arena_free(&arena);
}

static void read_column(Import *import, int field, const char *path) {
  const Model *model = import->world->model;
  const Field *about = &model->fields.items[field];
  uint64_t width = about->kind == VALUE_VECTOR ? (uint64_t)model->box.dimensions : 0,
           parts = width ? width : 1;
  Hdf5Shape shape = hdf5_reader_shape(&import->file, path);
  if (import->file.good && (shape.width != width || shape.rows != import->rows))
    error_at(import->error, import->origin,
             "'%s' has %" PRIu64 " numbers for each agent there, and %" PRIu64
             " in the model; make them alike",
             about->name, shape.width ? shape.width : 1, parts);
  bool has_labels = H5Aexists_by_name(import->file.id, path, "names", H5P_DEFAULT) > 0;
  if (import->file.good && has_labels != (about->kind == VALUE_CATEGORY))
    error_at(import->error, import->origin, "'%s' holds %s there, and %s in the model; make them alike",
             about->name, has_labels ? "labels" : "no labels", has_labels ? "none" : "a label");
  double *values = NEW(double, SLICE_ROWS *parts);
  for (uint64_t done = 0; done < import->share.count && is_going(import); done += SLICE_ROWS) {
    uint64_t count = import->share.count - done < SLICE_ROWS ? import->share.count - done : SLICE_ROWS;
    hdf5_reader_rows(&import->file, path, H5T_NATIVE_DOUBLE, width, import->share.first + done, count,
                     values);
    if (has_labels) match_labels(import, about, path, values, count);
    for (size_t i = 0; i < count && is_going(import); i++) {
      Vec value = {0};
      memcpy(value.at, values + i * parts, parts * sizeof(double));
      take_value(import, field, import->first_row + (Row)(done + i), value);
    }
  }
  free(values);
}

static void read_field(Import *import, int field) {
  char *path = memory_printf("agents/%s", import->world->model->fields.items[field].name);
  if (hdf5_reader_has(&import->file, path))
    read_column(import, field, path);
  else if (field == FIELD_POSITION && is_going(import))
    error_at(import->error, import->origin,
             "it has no positions; use a snapshot whose 'columns' include 'position'");
  free(path);
}

static void read_sites(Import *import) {
  World *world = import->world;
  const SiteOps *sites = world->model->space->sites;
  char *path = memory_printf("agents/%s", sites->column);
  if (hdf5_reader_has(&import->file, path))
    hdf5_reader_rows(&import->file, path, H5T_NATIVE_UINT64, 0, import->share.first, import->share.count,
                     sites->of_agents(&world->agents) + import->first_row);
  else
    error_at(import->error, import->origin,
             "its agents are on no sites; use a snapshot of a model that has 'sites'");
  free(path);
  if (!comm_any(world->comm, !is_going(import)))
    sites->locate(world, import->first_row, import->origin.file, NULL, import->error);
}

static void read_agents(Import *import, Initialiser *initialiser, const Source *source) {
  World *world = import->world;
  import->first_row = world_add_agents(world, import->share.count);
  read_ids(import);
  read_types(import);
  if (model_is_discrete(world->model))
    read_sites(import);
  else if (model_has_space(world->model))
    read_field(import, FIELD_POSITION);
  if (is_going(import)) initialiser_set_defaults(initialiser, import->first_row, import->error);
  for (int field = FIELD_VELOCITY; field < (int)world->model->fields.count; field++)
    if (!world->model->fields.items[field].is_history) read_field(import, field);
  if (is_going(import)) initialiser_apply(initialiser, &source->settings, import->first_row, import->error);
}

void start_snapshot_read(Initialiser *initialiser, const Source *source, Error *error) {
  World *world = initialiser->machine->world;
  Import import = {.world = world,
                   .origin = {source->path, 0},
                   .file = hdf5_reader_open(source->path),
                   .first_row = world->agents.table.owned,
                   .error = error};
  if (hdf5_reader_has(&import.file, "identity"))
    error_at(error, import.origin,
             "this is a checkpoint; give a file from snapshots/, or continue that run with --resume");
  // Checkpoints count their versions apart.
  if (hdf5_reader_number(&import.file, "/", "format_version") > NEWEST_FORMAT)
    error_at(error, import.origin, "a later holon wrote this; use that version");
  import.rows = hdf5_reader_shape(&import.file, "agents/id").rows;
  import.share = comm_share(world->comm, import.rows);
  bool can_read =
      is_going(&import) && initialiser_has_room(initialiser, import.share.count, source->origin, error);
  if (!comm_any(world->comm, !can_read)) read_agents(&import, initialiser, source);
  if (!import.file.good)
    error_at(error, import.origin, "this is not a whole holon snapshot; give a file from a run's snapshots/");
  hdf5_reader_close(&import.file);
}
