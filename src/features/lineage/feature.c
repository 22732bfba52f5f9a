// Lineage: with `lineage: true`, each agent keeps its mother, the step of its birth and its generation.
#include "language/vocabulary.h"
#include "world/world.h"

enum { LINEAGE_MOTHER, LINEAGE_BORN, LINEAGE_GENERATION, LINEAGE_FIELDS };

typedef struct {
  int first_field; // or 0 if the model keeps none
} LineageSettings;

extern Feature lineage_feature;

static LineageSettings *lineage_settings(const Model *model) {
  return model->settings[lineage_feature.slot];
}

static bool is_used(const Model *model) {
  return lineage_settings(model)->first_field > 0;
}

static bool is_missing(const Parser *parser) {
  return !is_used(parser->loader->model);
}

static const Word words[] = {
    {WORD_NOT_A_VALUE, "lineage", .applies = is_missing,
     .text = "'lineage' is for rules and measures, and needs 'lineage: true' at the top of the model"},
    {0}};

static void load(Loader *loader, Yaml *root) {
  static const FieldPlan plans[LINEAGE_FIELDS] = {
      [LINEAGE_MOTHER] = {"mother", VALUE_NUMBER, FIELD_READ_ONLY},
      [LINEAGE_BORN] = {"born", VALUE_NUMBER, FIELD_READ_ONLY},
      [LINEAGE_GENERATION] = {"generation", VALUE_NUMBER, FIELD_READ_ONLY}};
  Model *model = loader->model;
  const Yaml *yaml = yaml_get(root, "lineage");
  if (!loader_truth(loader, yaml, false)) return;
  fields_check_prefix(loader, yaml, "the record of descent");
  int first =
      fields_add_prefixed(loader, yaml->key, plans, LINEAGE_FIELDS, model_all_types(model), yaml->key_origin);
  for (int i = 0; i < LINEAGE_FIELDS; i++) model->fields.items[first + i].is_history = true;
  lineage_settings(model)->first_field = first;
  loader->log_wanted_by = yaml;
}

static void set(World *world, int field, Row row, double value) {
  agents_set(&world->agents, world->model, lineage_settings(world->model)->first_field + field, row,
             vec(value, 0, 0));
}

// Both halves of one that divides are of the next generation.
static void note_birth(World *world, Row child, Row parent, bool divides) {
  set(world, LINEAGE_BORN, child, world->step);
  if (parent == ROW_NONE) return;
  const double *generations =
      world->agents.variable[lineage_settings(world->model)->first_field + LINEAGE_GENERATION];
  double generation = generations[parent] + 1;
  set(world, LINEAGE_MOTHER, child, (double)world->agents.table.id[parent]);
  set(world, LINEAGE_GENERATION, child, generation);
  if (divides) set(world, LINEAGE_GENERATION, parent, generation);
}

static void explain(const Model *model) {
  if (is_used(model))
    printf("\nLineage\n  each agent's mother, birth and generation are kept%s\n",
           model->output.logs ? "" : "; without a log, those of the dead are lost");
}

Feature lineage_feature = {
    .settings_size = sizeof(LineageSettings),
    .keys[KEYS_OF_MODEL] = KEYS("lineage"),
    .words = words,
    .load[LOAD_VARIABLES] = load,
    .is_used = is_used,
    .note_birth = note_birth,
    .explain[EXPLAIN_PARTS] = explain,
};
