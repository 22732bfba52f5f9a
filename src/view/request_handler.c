// Answers the viewer's requests, from a live run or from its files.
#include "view/request_handler.h"

#include "io/json_file.h"
#include "jobs/folder/run_status.h"
#include "loader/edits.h"
#include "view/fluid_raster.h"
#include "view/sample.h"
#include "view/scene_description.h"
#include "view/slice.h"

#include <string.h>

enum { MAX_STEPS_LISTED = 20000 };

// The page is offered the patches' variables among the substances, under names that begin so.
#define PATCH_PREFIX "patch."

// One step of the run.
typedef struct {
  uint32_t step;
  size_t edits; // that have been made
  OutputTables output_tables;
  Comm *comm;
  Simulation *simulation; // or NULL for one that is recorded
} StepView;

void request_handler_free(RequestHandler *handler) {
  free(handler->timeline.recordings.items);
  json_decref(handler->edits);
  model_free(handler->past);
}

static bool asks(const json_t *request, const char *what) {
  return strcmp(request_text(request, "ask"), what) == 0;
}

static const json_t *edits_of(const RequestHandler *handler) {
  return handler->live ? handler->live->edits->entries : handler->edits;
}

static Answer describe(const StepView *moment) {
  json_t *result = json_object(), *tables = json_put_object(result, "tables");
  json_put_count(result, "step", moment->step);
  json_put_count(result, "edits", moment->edits);
  for (const OutputTable *output_table = moment->output_tables.all.items;
       output_table < moment->output_tables.all.items + moment->output_tables.all.count; output_table++) {
    json_t *table = json_put_object(tables, output_table->name), *columns = json_array();
    json_put_count(table, "count", comm_total(moment->comm, output_table->rows));
    json_object_set_new(table, "columns", columns);
    for (size_t i = 0; i < output_table->columns.count; i++)
      json_array_append_new(columns, json_string(output_table->columns.items[i].name));
  }
  json_t *substances = json_array();
  json_object_set_new(result, "substances", substances);
  for (size_t i = 0; i < moment->output_tables.patches.count; i++)
    json_array_append_new(substances,
                          json_sprintf(PATCH_PREFIX "%s", moment->output_tables.patches.items[i].name));
  for (size_t i = 0; i < moment->output_tables.substances.count; i++)
    json_array_append_new(substances, json_string(moment->output_tables.substances.items[i].name));
  json_object_set_new(result, "fluid", fluid_raster_names(&moment->output_tables));
  json_object_set_new(
      result, "objects",
      sample_rows(output_tables_find(&moment->output_tables, "objects"), NULL, 0, moment->comm));
  json_object_set_new(
      result, "stimuli",
      sample_rows(output_tables_find(&moment->output_tables, "stimuli"), NULL, 0, moment->comm));
  return answer_json(result);
}

// A question may look farther than the model's own rules, so it gets a world of its own.
static Answer select_agents(const RequestHandler *handler, const StepView *moment, const char *question) {
  Error error = {0};
  Model *model = model_revise(handler->base, (Revision){edits_of(handler), moment->edits, question}, &error);
  Simulation *simulation =
      !comm_agree(moment->comm, &error) ? NULL
      : moment->simulation
          ? simulation_adopt(model, moment->simulation, &error)
          : simulation_from_snapshot(model, output_tables_find(&moment->output_tables, "agents"),
                                     moment->step, moment->comm, &error);
  RowList rows = simulation ? simulation_answer(simulation, &error) : (RowList){0};
  Answer answer =
      simulation && error.status == STATUS_OK
          ? sample_ids(simulation_agents(simulation)->table.id, rows.items, rows.count, moment->comm)
          : answer_error(&error);
  free(rows.items);
  if (simulation) simulation_free(simulation);
  model_free(model);
  return answer;
}

static bool names_fluid(const char *name) {
  return strncmp(name, FLUID_TABLE ".", strlen(FLUID_TABLE ".")) == 0;
}

static bool names_patches(const char *name) {
  return strncmp(name, PATCH_PREFIX, strlen(PATCH_PREFIX)) == 0;
}

static Answer question_slice(const StepView *moment, const json_t *request, Vec origin) {
  const char *name = request_text(request, "substance");
  Raster of_fluid;
  const Raster *raster = fluid_raster(&moment->output_tables, name, &of_fluid) ? &of_fluid
                         : names_patches(name)
                             ? rasters_find(&moment->output_tables.patches, name + strlen(PATCH_PREFIX))
                             : rasters_find(&moment->output_tables.substances, name);
  if (raster) return slice_of(raster, request, origin, moment->comm);
  if (names_patches(name))
    return answer_text(
        HTTP_REFUSED,
        "this step has no such variable of patches; frames have them if they say 'patches: true'");
  return names_fluid(name)
             ? answer_text(HTTP_REFUSED,
                           "this step has no such part of a fluid; frames have it if they say 'fluid: true'")
             : answer_text(
                   HTTP_REFUSED,
                   "this step has no such substance; frames have them if they say 'substances: true'");
}

static Answer question_moment(const RequestHandler *handler, const StepView *moment, const json_t *request) {
  const OutputTable *output_table =
      output_tables_find(&moment->output_tables, request_text(request, "table"));
  if (asks(request, "moment")) return describe(moment);
  if (asks(request, "select")) return select_agents(handler, moment, request_text(request, "where"));
  if (asks(request, "slice")) return question_slice(moment, request, handler->base->box.origin);
  if (asks(request, "sample")) return sample_dots(output_table, request, handler->base, moment->comm);
  return answer_json(sample_rows(output_table, request_text(request, "column"),
                                 json_number_value(json_object_get(request, "value")), moment->comm));
}

static Answer question_present(const RequestHandler *handler, const json_t *request) {
  const Model *model = handler->live->model;
  bool describes = asks(request, "moment");
  const char *table = request_text(request, "table");
  Extract all = output_everything(model);
  // Listing the sites, the patches or the fluid's cells takes a pass over them.
  const char *parts[4] = {"substances"}, *mesh = FLUID_MESH;
  all.switched_on = (StringList){.items = parts, .count = 1};
  if (describes || strcmp(table, "sites") == 0) parts[all.switched_on.count++] = "sites";
  if (describes || names_fluid(request_text(request, "substance")))
    parts[all.switched_on.count++] = FLUID_TABLE;
  if (describes || names_patches(request_text(request, "substance")))
    parts[all.switched_on.count++] = PATCHES_GROUP;
  all.switched_off = (StringList){.items = &mesh, .count = 1};
  Snapshot snapshot = simulation_snapshot(handler->live->simulation, &all);
  if (strcmp(table, "meta_agents") == 0)
    snapshot.meta_agents = simulation_meta_agents(handler->live->simulation);
  StepView moment = {snapshot.step, handler->live->edits->made, snapshot_tables(&snapshot), handler->comm,
                     handler->live->simulation};
  Answer answer = question_moment(handler, &moment, request);
  output_tables_free(&moment.output_tables);
  free(snapshot.meta_agents.items);
  return answer;
}

static Answer question_past(const RequestHandler *handler, uint32_t step, const json_t *request) {
  Comm alone = comm_alone();
  StepView moment = {.step = step, .edits = edits_before(edits_of(handler), step), .comm = &alone};
  Hdf5Reader reader;
  Error error = {0};
  Answer answer = timeline_open(&handler->timeline, step, &reader, &moment.output_tables, &error)
                      ? question_moment(handler, &moment, request)
                      : answer_error(&error);
  if (answer.status == HTTP_OK && !reader.good) {
    free(answer.bytes);
    answer = answer_text(HTTP_FAILED, "the file of this step is damaged");
  }
  output_tables_free(&moment.output_tables);
  hdf5_reader_close(&reader);
  return answer;
}

static const Model *revision(RequestHandler *handler, const json_t *request, Error *error) {
  size_t count = (size_t)fmin(fmax(json_number_value(json_object_get(request, "edits")), 0),
                              (double)json_array_size(edits_of(handler)));
  if (handler->live && count == handler->live->edits->made) return handler->live->model;
  if (count == 0) return handler->base;
  if (!handler->past || handler->past_edits != count) {
    model_free(handler->past);
    handler->past =
        model_revise(handler->base, (Revision){edits_of(handler), handler->past_edits = count, NULL}, error);
  }
  return handler->past;
}

static Answer question_model(RequestHandler *handler, const json_t *request) {
  Error error = {0};
  const Model *model = revision(handler, request, &error);
  if (!model) return answer_error(&error);
  if (asks(request, "scene")) return answer_json(scene_description_describe(model));
  return asks(request, "lanes")
             ? scene_description_lanes(model)
             : scene_description_solid(model, json_number_value(json_object_get(request, "region")));
}

static Answer list_history(RequestHandler *handler) {
  Error error = {0};
  if (!handler->live) {
    json_decref(handler->edits);
    handler->edits = edit_log_read(handler->timeline.folder, &error);
    if (error.status != STATUS_OK) return answer_error(&error);
  }
  timeline_refresh(&handler->timeline);
  RunStatus status;
  json_t *steps = json_array(), *result = json_pack("{sosbsO}", "steps", steps, "live", handler->live != NULL,
                                                    "edits", edits_of(handler));
  json_put_text(result, "state",
                run_status_read(&status, handler->timeline.folder) ? run_state_name(status.state) : "");
  const Recording *recordings = handler->timeline.recordings.items;
  for (size_t i = 0, count = handler->timeline.recordings.count; i < count; i++)
    if (i + 1 == count ||
        (i % (1 + count / MAX_STEPS_LISTED) == 0 && recordings[i].step != recordings[i + 1].step))
      json_array_append_new(steps, json_integer(recordings[i].step));
  char *series = timeline_series(&handler->timeline);
  json_put_text(result, "series", series);
  free(series);
  return answer_json(result);
}

Answer request_handler_answer(RequestHandler *handler, const json_t *request) {
  const json_t *step = json_object_get(request, "step");
  bool is_of_moment = asks(request, "moment") || asks(request, "sample") || asks(request, "rows") ||
                      asks(request, "select") || asks(request, "slice");
  if (is_of_moment && handler->live && !json_is_integer(step)) return question_present(handler, request);
  if (handler->comm->rank != 0) return (Answer){0};
  if (is_of_moment && !handler->timeline.listing) timeline_refresh(&handler->timeline);
  if (is_of_moment && json_is_integer(step))
    return question_past(handler, (uint32_t)json_integer_value(step), request);
  if (asks(request, "scene") || asks(request, "solid") || asks(request, "lanes"))
    return question_model(handler, request);
  if (asks(request, "history")) return list_history(handler);
  return answer_text(HTTP_REFUSED, handler->live ? "there is no such request"
                                                 : "this needs a run that was started with --live");
}
