// Compares a run's model, which is now refused, with the one that is to take its place.
#include "jobs/folder/correction.h"

#include "formats/yaml.h"
#include "loader/load.h"

#include <string.h>

static Model *load_text(const char *text, bool is_only_viewed) {
  FILE *file = tmpfile();
  if (!file) return NULL;
  char path[32];
  snprintf(path, sizeof path, "/dev/fd/%d", fileno(file));
  Error refusal = {0};
  Model *model = fputs(text, file) >= 0 && fflush(file) == 0 ? model_read(path, &refusal) : NULL;
  fclose(file);
  if (model) model->is_only_viewed = is_only_viewed;
  return model_compile(model, &(Overrides){0}, &refusal);
}

static bool may_change(const char *key) {
  const char *const *free_key = KEYS("rules", "actions", "behaviours", "events", "when", "do", "until",
                                     "measures", "stop", "name", "description", "steps", "output", "engine");
  while (*free_key && strcmp(*free_key, key) != 0) free_key++;
  return *free_key;
}

// Keys may have come or gone, and a text may name a parameter anew; but no number may have changed.
static bool agree(const Yaml *then, const Yaml *now) {
  if (!then || !now || then->kind != now->kind) return true;
  if (now->kind == YAML_TEXT) {
    char *end_then = NULL, *end_now = NULL;
    double before = strtod(then->text, &end_then), after = strtod(now->text, &end_now);
    return *end_then || *end_now || before == after;
  }
  bool all = true;
  for (size_t i = 0; i < now->count; i++)
    if (now->kind == YAML_LIST)
      all &= agree(i < then->count ? &then->items[i] : NULL, &now->items[i]);
    else if (!may_change(now->items[i].key))
      all &= agree(yaml_get(then, now->items[i].key), &now->items[i]);
  return all;
}

static bool has_same_columns(const MeasureTable *then, const MeasureTable *now) {
  bool same = strcmp(then->measure.name, now->measure.name) == 0 && then->factor_count == now->factor_count;
  for (size_t i = 0; same && i < now->factor_count; i++)
    same = strcmp(then->factors[i].name, now->factors[i].name) == 0 &&
           then->factors[i].kind == now->factors[i].kind;
  return same;
}

static bool has_same_state(const Model *then, const Model *now) {
  bool same =
      then->seed == now->seed && then->dt == now->dt && model_abstracts(then) == model_abstracts(now) &&
      vec_is_zero(vec_sub(then->box.origin, now->box.origin)) &&
      vec_is_zero(vec_sub(then->box.quantum, now->box.quantum)) && then->types.count == now->types.count &&
      then->fields.count == now->fields.count && then->facts.count == now->facts.count &&
      then->measures.count == now->measures.count && then->measure_tables.count == now->measure_tables.count;
  for (size_t i = 0; same && i < LENGTH(now->features); i++) same = then->features[i] == now->features[i];
  for (size_t i = 0; same && i < now->types.count; i++)
    same = strcmp(then->types.items[i].name, now->types.items[i].name) == 0;
  for (size_t i = 0; same && i < now->facts.count; i++)
    same = strcmp(then->facts.items[i].name, now->facts.items[i].name) == 0;
  for (size_t i = 0; same && i < now->measures.count; i++)
    same = strcmp(then->measures.items[i].name, now->measures.items[i].name) == 0;
  for (size_t i = 0; same && i < now->measure_tables.count; i++)
    same = has_same_columns(&then->measure_tables.items[i], &now->measure_tables.items[i]);
  for (size_t i = 0; same && i < now->fields.count; i++) {
    int twin = fields_find(then, now->fields.items[i].name);
    same = twin != NO_INDEX && then->fields.items[twin].kind == now->fields.items[i].kind;
  }
  return same;
}

bool correction_fits(const char *resolved, const Model *corrected) {
  Model *accepted = load_text(resolved, false), *refused = accepted ? NULL : load_text(resolved, true);
  bool fits = refused && has_same_state(refused, corrected) && agree(refused->document, corrected->document);
  model_free(accepted);
  model_free(refused);
  return fits;
}
