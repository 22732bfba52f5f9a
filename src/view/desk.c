#include "view/desk.h"

#include "io/json_file.h"
#include "jobs/run_status.h"
#include "loader/edits.h"
#include "view/sample.h"
#include "view/scenery.h"
#include "view/slice.h"

#include <string.h>

enum { MOST_STEPS_LISTED = 20000 };

// One step of the run.
typedef struct {
  uint32_t step;
  size_t edits; // that have been made
  Sheets sheets;
  Comm *comm;
  Simulation *simulation; // or NULL for one that is recorded
} Moment;

void desk_free(Desk *desk) {
  free(desk->timeline.recordings.items);
  json_decref(desk->edits);
  model_free(desk->past);
}

static bool asks(const json_t *request, const char *what) {
  return strcmp(request_text(request, "ask"), what) == 0;
}

static const json_t *edits_of(const Desk *desk) {
  return desk->live ? desk->live->edits->entries : desk->edits;
}

static Answer describe(const Moment *moment) {
  json_t *result = json_object(), *tables = json_put_object(result, "tables");
  json_put_count(result, "step", moment->step);
  json_put_count(result, "edits", moment->edits);
  for (const Sheet *sheet = moment->sheets.all.items;
       sheet < moment->sheets.all.items + moment->sheets.all.count; sheet++) {
    json_t *table = json_put_object(tables, sheet->name), *columns = json_array();
    json_put_count(table, "count", comm_total(moment->comm, sheet->rows));
    json_object_set_new(table, "columns", columns);
    for (size_t i = 0; i < sheet->columns.count; i++)
      json_array_append_new(columns, json_string(sheet->columns.items[i].name));
  }
  json_t *substances = json_array();
  json_object_set_new(result, "substances", substances);
  for (size_t i = 0; i < moment->sheets.substances.count; i++)
    json_array_append_new(substances, json_string(moment->sheets.substances.items[i].name));
  json_object_set_new(result, "objects",
                      sample_rows(sheets_find(&moment->sheets, "objects"), NULL, 0, moment->comm));
  json_object_set_new(result, "stimuli",
                      sample_rows(sheets_find(&moment->sheets, "stimuli"), NULL, 0, moment->comm));
  return answer_json(result);
}

// A question may look farther than the model's own rules, so it gets a world of its own.
static Answer select_agents(const Desk *desk, const Moment *moment, const char *question) {
  Error error = {0};
  Model *model = model_revise(desk->base, (Revision){edits_of(desk), moment->edits, question}, &error);
  Simulation *simulation = !comm_agree(moment->comm, &error) ? NULL
                           : moment->simulation
                               ? simulation_adopt(model, moment->simulation, &error)
                               : simulation_recall(model, sheets_find(&moment->sheets, "agents"),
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

static Answer question_moment(const Desk *desk, const Moment *moment, const json_t *request) {
  const Sheet *sheet = sheets_find(&moment->sheets, request_text(request, "table"));
  if (asks(request, "moment")) return describe(moment);
  if (asks(request, "select")) return select_agents(desk, moment, request_text(request, "where"));
  if (asks(request, "slice"))
    return slice_of(sheets_substance(&moment->sheets, request_text(request, "substance")), request,
                    moment->comm);
  if (asks(request, "sample")) return sample_dots(sheet, request, desk->base->box.origin, moment->comm);
  return answer_json(sample_rows(sheet, request_text(request, "column"),
                                 json_number_value(json_object_get(request, "value")), moment->comm));
}

static Answer question_present(const Desk *desk, const json_t *request) {
  const Model *model = desk->live->model;
  bool describes = asks(request, "moment");
  const char *table = request_text(request, "table");
  Extract all = output_everything(model);
  const char *parts[] = {"substances", "sites"};
  all.switched_on = (Texts){.items = parts, .count = describes || strcmp(table, "sites") == 0 ? 2 : 1};
  Snapshot snapshot = simulation_snapshot(desk->live->simulation, &all);
  if (strcmp(table, "meta_agents") == 0)
    snapshot.meta_agents = simulation_meta_agents(desk->live->simulation);
  Moment moment = {snapshot.step, desk->live->edits->made, snapshot_sheets(&snapshot), desk->comm,
                   desk->live->simulation};
  Answer answer = question_moment(desk, &moment, request);
  sheets_free(&moment.sheets);
  free(snapshot.meta_agents.items);
  return answer;
}

static Answer question_past(const Desk *desk, uint32_t step, const json_t *request) {
  Comm alone = comm_alone();
  Moment moment = {.step = step, .edits = edits_before(edits_of(desk), step), .comm = &alone};
  Hdf5Reader reader;
  Error error = {0};
  Answer answer = timeline_open(&desk->timeline, step, &reader, &moment.sheets, &error)
                      ? question_moment(desk, &moment, request)
                      : answer_error(&error);
  if (answer.status == HTTP_OK && !reader.good) {
    free(answer.bytes);
    answer = answer_text(HTTP_FAILED, "the file of this step is damaged");
  }
  sheets_free(&moment.sheets);
  hdf5_reader_close(&reader);
  return answer;
}

static const Model *revision(Desk *desk, const json_t *request, Error *error) {
  size_t count = (size_t)fmin(fmax(json_number_value(json_object_get(request, "edits")), 0),
                              (double)json_array_size(edits_of(desk)));
  if (desk->live && count == desk->live->edits->made) return desk->live->model;
  if (count == 0) return desk->base;
  if (!desk->past || desk->past_edits != count) {
    model_free(desk->past);
    desk->past = model_revise(desk->base, (Revision){edits_of(desk), desk->past_edits = count, NULL}, error);
  }
  return desk->past;
}

static Answer question_model(Desk *desk, const json_t *request) {
  Error error = {0};
  const Model *model = revision(desk, request, &error);
  if (!model) return answer_error(&error);
  if (asks(request, "scene")) return answer_json(scenery_describe(model));
  return asks(request, "lanes") ? scenery_lanes(model)
                                : scenery_solid(model, json_number_value(json_object_get(request, "region")));
}

static Answer list_history(Desk *desk) {
  Error error = {0};
  if (!desk->live) {
    json_decref(desk->edits);
    desk->edits = edit_log_read(desk->timeline.folder, &error);
    if (error.status != STATUS_OK) return answer_error(&error);
  }
  timeline_refresh(&desk->timeline);
  RunStatus status;
  json_t *steps = json_array(),
         *result = json_pack("{sosbsO}", "steps", steps, "live", desk->live != NULL, "edits", edits_of(desk));
  json_put_text(result, "state",
                run_status_read(&status, desk->timeline.folder) ? run_state_name(status.state) : "");
  const Recording *recordings = desk->timeline.recordings.items;
  for (size_t i = 0, count = desk->timeline.recordings.count; i < count; i++)
    if (i + 1 == count ||
        (i % (1 + count / MOST_STEPS_LISTED) == 0 && recordings[i].step != recordings[i + 1].step))
      json_array_append_new(steps, json_integer(recordings[i].step));
  char *series = timeline_series(&desk->timeline);
  json_put_text(result, "series", series);
  free(series);
  return answer_json(result);
}

Answer desk_answer(Desk *desk, const json_t *request) {
  const json_t *step = json_object_get(request, "step");
  bool is_of_moment = asks(request, "moment") || asks(request, "sample") || asks(request, "rows") ||
                      asks(request, "select") || asks(request, "slice");
  if (is_of_moment && desk->live && !json_is_integer(step)) return question_present(desk, request);
  if (desk->comm->rank != 0) return (Answer){0};
  if (is_of_moment && !desk->timeline.listing) timeline_refresh(&desk->timeline);
  if (is_of_moment && json_is_integer(step))
    return question_past(desk, (uint32_t)json_integer_value(step), request);
  if (asks(request, "scene") || asks(request, "solid") || asks(request, "lanes"))
    return question_model(desk, request);
  if (asks(request, "history")) return list_history(desk);
  return answer_text(HTTP_REFUSED, desk->live ? "there is no such request"
                                              : "this needs a run that was started with --live");
}
