// Turns a search for a tolerance into JSON.
#include "jobs/compare/calibration_record.h"

#include "io/json_file.h"

static json_t *put_array(json_t *owner, const char *key) {
  json_t *array = json_array();
  json_object_set_new(owner, key, array);
  return array;
}

static void put_deviation(json_t *owner, const char *key, Deviation deviation, const Model *model) {
  json_t *object = json_put_object(owner, key);
  json_put_real(object, "share", deviation.share);
  json_object_set_new(object, "measure",
                      deviation.share > 0 ? json_string(model->measures.items[deviation.measure].name)
                                          : json_null());
}

static json_t *entry_for(const Calibration *calibration, size_t candidate, const Score *score,
                         const Model *model) {
  json_t *entry = json_object();
  json_put_count(entry, "candidate", candidate + 1);
  json_put_real(json_put_object(entry, "settings"), "tolerance",
                calibration->candidates[candidate].tolerance);
  put_deviation(entry, "error", score->error, model);
  put_deviation(entry, "noise", score->noise, model);
  json_put_real(entry, "speed_up", score->speed_up.ratio);
  json_object_set_new(entry, "within", json_boolean(calibration_allows(calibration, score)));
  return entry;
}

void calibration_put(const Calibration *calibration, const Model *model, json_t *root) {
  json_t *search = json_put_object(root, "search");
  json_put_text(search, "observer", calibration->names);
  json_put_real(search, "tolerance", calibration->allowed_error);
  json_t *seeds = put_array(search, "seeds"), *candidates = put_array(search, "candidates"),
         *confirmations = put_array(search, "confirmations");
  for (json_int_t i = 0; i < SEARCH_SEEDS; i++)
    json_array_append_new(seeds, json_integer((json_int_t)model->seed + i));
  for (size_t i = 0; i < calibration->candidate_count; i++)
    json_array_append_new(candidates, entry_for(calibration, i, &calibration->candidates[i].score, model));
  for (size_t i = 0; i < calibration->confirmation_count; i++) {
    const Confirmation *confirmation = &calibration->confirmations[i];
    json_array_append_new(confirmations,
                          entry_for(calibration, confirmation->candidate, &confirmation->score, model));
  }
  const Score *last = &calibration_last_confirmation(calibration)->score;
  json_object_set_new(search, "confirmed", json_boolean(calibration_allows(calibration, last)));
  json_object_set_new(search, "faster", json_boolean(score_is_faster(last)));
}
