// Writes summary.json.
#include "io/summary.h"

#include "io/json_file.h"

#include <inttypes.h>

static void put_setting(json_t *root, const Summary *summary, const Model *model) {
  json_put_text(root, "model", model->name);
  json_put_text(root, "version", PACKAGE_VERSION);
  json_put_count(root, "seed", model->seed);
  json_object_set_new(root, "abstraction", json_boolean(model_abstracts(model)));
  json_put_count(root, "ranks", (uint64_t)summary->ranks);
}

static void put_reading(json_t *root, const Reading *reading, const Model *model) {
  json_put_count(root, "steps", reading->step);
  json_put_real(root, "time", reading->step * model->dt);
  json_put_count(root, "agents", reading->agents);
  json_put_count(root, "subsumed", reading->subsumed);
  json_put_count(root, "meta_agents", reading->meta_agents);
  json_t *measures = json_put_object(root, "measures");
  for (size_t i = 0; i < model->measures.count; i++)
    json_put_real(measures, model->measures.items[i].name, reading->measures[i]);
}

static void put_evidence(json_t *owner, const Evidence *evidence) {
  json_t *object = json_put_object(owner, evidence->observer);
  json_put_real(object, "tolerance", evidence->tolerance);
  json_put_real(object, "work_spared", evidence->work_spared);
  json_put_count(object, "tests", evidence->tests);
  json_put_real(object, "largest_drift", evidence->largest_drift);
  json_t *causes = json_put_object(object, "causes");
  for (size_t i = 0; i < evidence->cause_count; i++) {
    json_t *cause = json_put_object(causes, evidence->causes[i].name);
    json_put_count(cause, "agents", evidence->causes[i].agents);
    json_put_text(cause, "meaning", evidence->causes[i].meaning);
  }
}

static void put_seconds(json_t *root, const double seconds[PHASES]) {
  json_t *object = json_put_object(root, "seconds");
  for (Phase phase = 0; phase < PHASES; phase++) json_put_real(object, phase_name(phase), seconds[phase]);
}

static void put_processes(json_t *root, const double *seconds, const Model *model) {
  json_t *object = json_put_object(root, "process_seconds");
  for (size_t i = 0; i < model->processes.count; i++)
    json_put_real(object, model->processes.items[i].name, seconds[i]);
}

bool summary_write(const Summary *summary, const Model *model, const Provenance *provenance, const char *path,
                   Error *error) {
  char checksum[17];
  snprintf(checksum, sizeof checksum, "%016" PRIx64, summary->checksum);
  json_t *root = json_object();
  put_setting(root, summary, model);
  json_object_set_new(root, "finished", json_boolean(summary->finished));
  put_reading(root, &summary->last, model);
  json_put_count(root, "top_meta_agents", summary->top_meta_agents);
  json_t *evidence = json_put_object(root, "evidence");
  for (size_t kind = 0; kind < MAX_OBSERVERS; kind++)
    if (summary->evidence[kind].observer) put_evidence(evidence, &summary->evidence[kind]);
  json_put_text(root, "checksum", checksum);
  json_put_count(root, "agent_steps", summary->agent_steps);
  json_put_real(root, "step_seconds", summary->step_seconds);
  put_seconds(root, summary->seconds);
  put_processes(root, summary->process_seconds, model);
  json_t *imbalance = json_put_object(root, "imbalance");
  json_put_real(imbalance, "work", summary->work_imbalance);
  json_put_real(imbalance, "time", usage_imbalance(&summary->usage));
  usage_put(&summary->usage, root);
  json_put_count(root, "rebalances", summary->rebalances);
  json_put_count(root, "spanning_meta_agents", summary->spanning_meta_agents);
  json_put_count(root, "rules_tried", summary->rules_tried);
  json_object_update(root, summary->of_features);
  provenance_put(provenance, root);
  return json_file_write(root, path, error);
}
