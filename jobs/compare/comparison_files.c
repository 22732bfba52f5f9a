// Writes compare.json and compare.csv.
#include "jobs/compare/comparison_files.h"

#include "base/whole_file.h"
#include "io/json_file.h"
#include "io/number_text.h"
#include "jobs/compare/calibration_record.h"
#include "jobs/compare/consistency.h"
#include "jobs/folder/folder.h"

#include <inttypes.h>

static void write_header(FILE *stream, const Model *model) {
  fputs("step,time,on_running,off_running", stream);
  for (size_t i = 0; i < model->measures.count; i++) {
    const char *name = model->measures.items[i].name;
    fprintf(stream, ",%s_on,%s_off,%s_difference,%s_standard_error", name, name, name, name);
  }
  fputc('\n', stream);
}

static void write_row(FILE *stream, const Comparison *comparison, size_t row, uint32_t step) {
  size_t running_on = 0, running_off = 0;
  for (size_t i = 0; i < comparison->pairs.count; i++) {
    running_on += comparison->pairs.items[i].on.summary.last.step >= step;
    running_off += comparison->pairs.items[i].off.summary.last.step >= step;
  }
  fprintf(stream, "%" PRIu32 ",%s,%zu,%zu", step, number_exact(step * comparison->model->dt).text, running_on,
          running_off);
  for (size_t measure = 0; measure < comparison->model->measures.count; measure++) {
    PairedEstimate estimate = comparison_at_row(comparison, measure, row);
    fprintf(stream, ",%s,%s,%s,%s", number_exact(estimate.on).text, number_exact(estimate.off).text,
            number_exact(estimate.difference).text, number_exact(estimate.standard_error).text);
  }
  fputc('\n', stream);
}

static bool write_curves(const Comparison *comparison, const char *path, Error *error) {
  WholeFile file;
  if (!whole_file_open(&file, path, error)) return false;
  const Curve *longest = comparison_longest_curve(comparison);
  write_header(file.stream, comparison->model);
  for (size_t row = 0; row < longest->steps.count; row++)
    write_row(file.stream, comparison, row, longest->steps.items[row]);
  return whole_file_close(&file, error);
}

static json_t *put_estimate(json_t *owner, const char *key, PairedEstimate estimate) {
  json_t *object = json_put_object(owner, key);
  json_put_real(object, "on", estimate.on);
  json_put_real(object, "off", estimate.off);
  json_put_real(object, "difference", estimate.difference);
  json_put_real(object, "standard_error", estimate.standard_error);
  json_put_real(object, "low", estimate.low);
  json_put_real(object, "high", estimate.high);
  json_put_count(object, "pairs", estimate.pairs);
  return object;
}

static void put_judged(json_t *owner, const char *key, PairedEstimate estimate, double margin) {
  json_put_text(put_estimate(owner, key, estimate), "verdict",
                verdict_name(verdict_on_difference(estimate, margin)));
}

static void put_setting(json_t *root, const Comparison *comparison) {
  json_t *seeds = json_array();
  for (size_t i = 0; i < comparison->pairs.count; i++)
    json_array_append_new(seeds, json_integer((json_int_t)comparison->pairs.items[i].seed));
  json_put_text(root, "model", comparison->model->name);
  json_put_text(root, "version", PACKAGE_VERSION);
  json_put_count(root, "ranks", (uint64_t)comparison->pairs.items[0].on.summary.ranks);
  json_object_set_new(root, "seeds", seeds);
}

static void put_speed_up(json_t *root, SpeedUp speed_up) {
  json_t *object = json_put_object(root, "speed_up");
  json_put_real(object, "ratio", speed_up.ratio);
  json_put_real(object, "low", speed_up.low);
  json_put_real(object, "high", speed_up.high);
  json_put_real(object, "per_agent_step", speed_up.per_agent_step);
  json_put_real(object, "time_saved", speed_up_time_saved(speed_up));
  json_put_text(object, "verdict", verdict_name(speed_up_verdict(speed_up)));
}

static void put_consistency(json_t *root, Consistency consistency) {
  json_t *object = json_put_object(root, "consistency");
  json_put_text(object, "of", consistency.of_uses ? "uses" : "measures");
  json_put_real(object, "value", consistency.value);
  json_put_real(object, "floor", consistency.floor);
}

static void put_outcome(json_t *root, FinalMeans outcome) {
  put_estimate(root, "steps", outcome.steps);
  put_estimate(root, "step_seconds", outcome.step_seconds);
  put_estimate(root, "agents", outcome.agents);
  put_estimate(root, "subsumed", outcome.subsumed);
  put_estimate(root, "meta_agents", outcome.meta_agents);
  put_estimate(root, "top_meta_agents", outcome.top_meta_agents);
  put_estimate(root, "rules_tried", outcome.rules_tried);
}

static void put_measures(json_t *root, const Comparison *comparison) {
  json_put_real(root, "margin", comparison->margin);
  json_t *measures = json_put_object(root, "measures");
  for (size_t i = 0; i < comparison->model->measures.count; i++) {
    json_t *measure = json_put_object(measures, comparison->model->measures.items[i].name);
    put_judged(measure, "last", comparison_at_end(comparison, i), comparison->margin);
    put_judged(measure, "mean", comparison_over_curve(comparison, i), comparison->margin);
  }
}

static bool write_findings(const Comparison *comparison, const Calibration *calibration,
                           const Provenance *provenance, const char *path, Error *error) {
  json_t *root = json_object();
  put_setting(root, comparison);
  put_speed_up(root, comparison_speed_up(comparison));
  put_consistency(root, consistency_of(comparison));
  put_outcome(root, comparison_outcome(comparison));
  put_measures(root, comparison);
  if (calibration) calibration_put(calibration, comparison->model, root);
  provenance_put(provenance, root);
  return json_file_write(root, path, error);
}

bool comparison_write(const Comparison *comparison, const Calibration *calibration, const char *folder,
                      Error *error) {
  char *curves = folder_file(folder, FOLDER_CURVES), *findings = folder_file(folder, FOLDER_COMPARISON);
  Provenance provenance;
  bool written = provenance_make(&provenance, comparison->model, error) &&
                 write_curves(comparison, curves, error) &&
                 write_findings(comparison, calibration, &provenance, findings, error);
  provenance_free(&provenance);
  free(curves);
  free(findings);
  return written;
}
