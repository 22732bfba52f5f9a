// The readers that the fuzzer gives damaged files to.
#include "tests/fuzz/targets.h"

#include "cli/explanation.h"
#include "cli/option_values.h"
#include "formats/csv.h"
#include "formats/grid_file.h"
#include "formats/vtk.h"
#include "loader/edits.h"
#include "loader/load.h"
#include "view/request_handler.h"

#include <string.h>

static Comm *one_rank(void) {
  static Comm comm;
  if (comm.size == 0) comm = comm_start();
  return &comm;
}

static Model *sound_model(const char *path) {
  Error error = {0};
  Model *model = model_load(path, &(Overrides){0}, &error);
  if (model) return model;
  fprintf(stderr, "fuzz: %s\n", error.message);
  abort();
}

// As far as `holon check` goes without opening the files of agents and sites.
static void read_model(const char *path, const char *text, Error *error) {
  (void)text;
  Model *model = model_load(path, &(Overrides){0}, error);
  if (!model && error->status == STATUS_OK) abort();
  if (!model) return;
  explanation_print(model);
  free(model_resolved_text(model, error));
  model_free(model);
}

// These models name the input.
static void read_stl(const char *path, const char *text, Error *error) {
  (void)path;
  read_model("stl.yaml", text, error);
}

static void read_polygons(const char *path, const char *text, Error *error) {
  (void)path;
  read_model("polygons.yaml", text, error);
}

static void read_data(const char *path, const char *text, Error *error) {
  (void)path;
  read_model("data.yaml", text, error);
}

static void read_sumo(const char *path, const char *text, Error *error) {
  (void)path;
  read_model("sumo.yaml", text, error);
}

// Files of agents and of sites are read as the agents are placed. No step is taken.
static void start_model(const char *path, Error *error) {
  Model *model = model_load(path, &(Overrides){0}, error);
  Simulation *simulation = model ? simulation_create(model, one_rank(), error) : NULL;
  if (simulation) simulation_free(simulation);
  model_free(model);
}

static void read_agents(const char *path, const char *text, Error *error) {
  (void)path, (void)text;
  start_model("agents.yaml", error);
}

static void read_raster(const char *path, const char *text, Error *error) {
  (void)path, (void)text;
  start_model("raster.yaml", error);
}

static void read_graph(const char *path, const char *text, Error *error) {
  (void)path;
  start_model(strstr(text, "from") ? "arcs.yaml" : "nodes.yaml", error);
}

static void read_edges(const char *path, const char *text, Error *error) {
  (void)path, (void)text;
  start_model("edges.yaml", error);
}

static void read_table(const char *path, const char *text, Error *error) {
  (void)text;
  Csv *csv = csv_open(&(CsvFile){.path = path}, (CsvNames){0}, error);
  for (size_t column = 0; csv && column < csv_column_count(csv); column++)
    csv_use_column(csv, csv_column_name(csv, column));
  while (csv && csv_next_ragged(csv, &(Error){0}, error))
    for (size_t column = 0; column < csv_column_count(csv); column++) {
      csv_number(csv, column, &(double){0}, &(Error){0});
      csv_truth(csv, column, &(bool){0}, &(Error){0});
    }
  csv_close(csv);
}

static void read_records(const char *path, const char *text, Error *error) {
  Selection selection = {0};
  Records records = {0};
  selection_add_columns(&selection, "x,y", error);
  selection_add_test(&selection, "x>0", error);
  records_read(&records, &(CsvFile){.path = path}, &selection, error);
  records_free(&records);
  selection_free(&selection);
  Design design = {0};
  Yaml names[] = {{.key = "x", .text = "1"}, {.key = "y", .text = "1"}};
  design_make(&design, &(CsvFile){.path = path}, &(Yaml){.kind = YAML_MAP, .items = names, .count = 2},
              &(StringList){0}, 1, &(Error){0});
  design_free(&design);
  if (error->status == STATUS_OK) read_table(path, text, error);
}

static void read_vtk(const char *path, const char *text, Error *error) {
  enum { SIDE = 8 };
  if (strstr(text, "Collection")) {
    Arena arena = {0};
    vtk_xml_list(path, &(VtkDataSets){0}, &arena, error);
    arena_free(&arena);
    return;
  }
  GridFile file;
  if (!grid_file_open(&file, path, "velocity", 3, false, error)) return;
  GridPatch first = {0}, last = {0};
  for (int axis = 0; axis < 3; axis++) {
    uint64_t count = flow_grid_count(&file.grid, axis);
    first.count[axis] = last.count[axis] = count < SIDE ? count : SIDE;
    last.first[axis] = count - last.count[axis];
  }
  double values[3 * SIDE * SIDE * SIDE];
  if (grid_file_read(&file, 0, first, values, error)) grid_file_read(&file, 0, last, values, error);
  grid_file_close(&file);
}

static void read_edits(const char *path, const char *text, Error *error) {
  static const Model *bases[2];
  bool on_floor = strstr(text, "objects") || strstr(text, "door");
  if (!bases[on_floor]) bases[on_floor] = sound_model(on_floor ? "edited.yaml" : "viewed.yaml");
  EditLog log = {.base = bases[on_floor]};
  if (edit_log_open(&log, path, NULL, NULL, 0, one_rank(), error))
    model_free(model_revise(log.base, (Revision){log.entries, json_array_size(log.entries), NULL}, error));
  json_decref(log.entries);
}

static void read_request(const char *path, const char *text, Error *error) {
  (void)path;
  static EditLog log;
  static Recorder live = {.edits = &log};
  if (!live.simulation) {
    log = (EditLog){.base = live.model = sound_model("viewed.yaml"), .entries = json_array()};
    live.simulation = simulation_create(live.model, live.comm = one_rank(), error);
    if (!live.simulation) abort();
  }
  RequestHandler handler = {.base = live.model, .timeline.folder = ".", .comm = live.comm, .live = &live};
  json_t *request = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
  if (json_is_object(request)) free(request_handler_answer(&handler, request).bytes);
  json_decref(request);
  request_handler_free(&handler);
}

// The text is given to every option.
static void read_options(const char *path, const char *text, Error *error) {
  (void)path;
  Options options = {0};
  for (int kind = OPTION_NONE + 1; kind < OPTION_KINDS; kind++)
    option_take(&options, (OptionKind)kind, "--option", text, &(Error){0});
  Design design = {0};
  if (design_make(&design, NULL, NULL, &options.axes, 1, error))
    free(design_folder_name(&design, design.combinations.items));
  design_free(&design);
  options_free(&options);
}

const FuzzTarget *target_named(const char *name) {
  static const FuzzTarget targets[] = {
      {"model", read_model},   {"stl", read_stl},      {"polygons", read_polygons}, {"sumo", read_sumo},
      {"agents", read_agents}, {"graph", read_graph},  {"edges", read_edges},       {"records", read_records},
      {"vtk", read_vtk},       {"edits", read_edits},  {"request", read_request},   {"options", read_options},
      {"data", read_data},     {"raster", read_raster}};
  for (size_t i = 0; i < LENGTH(targets); i++)
    if (strcmp(targets[i].name, name) == 0) return &targets[i];
  return NULL;
}
