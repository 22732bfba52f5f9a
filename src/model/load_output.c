// What is written, and how often. None of it changes a result.
#include "model/loader.h"

#include <string.h>

#define EXTRACT_KEYS "columns", "types", "in", "compress"
#define GRAPH_KEYS "sites", "arcs", "substances", "bonds"

enum { USUAL_FRAMES_PER_FILE = 100 };

static void add_column(Loader *loader, const Yaml *name, Extract *extract) {
  const Model *model = loader->model;
  const char *text = loader_text(loader, name);
  int field = strcmp(text, "plan.task") == 0 ? model->task_field : fields_find(model, text);
  if (field != NO_INDEX)
    extract->fields[field] = true;
  else if (strcmp(text, "parent") == 0)
    extract->parent = true;
  else if (strcmp(text, "site") != 0 || !model_has_sites(model)) {
    Spelling spelling = {.word = text};
    for (size_t i = 0; i < model->fields.count; i++) spelling_offer(&spelling, model->fields.items[i].name);
    spelling_offer(&spelling, "parent");
    loader_fail(loader, name->origin, "there is no column '%.80s'%s", text, spelling_hint(&spelling));
  }
}

Extract output_everything(const Model *model) {
  Extract all = {.types = model_all_types(model),
                 .region = NO_INDEX,
                 .parent = true,
                 .substances = model->matter.substance_count > 0};
  for (int field = 0; (size_t)field < model->fields.count; field++)
    all.fields[field] = (field != FIELD_COHESION || model->physics.cohesive) &&
                        (model->fields.items[field].access != FIELD_HIDDEN || field == model->task_field);
  return all;
}

static Extract read_extract(Loader *loader, const Yaml *yaml, bool takes_space) {
  const Model *model = loader->model;
  Yaml *columns = yaml_get(yaml, "columns"), *in = yaml_get(yaml, "in");
  Extract extract = {.types = types_read(loader, yaml_get(yaml, "types")),
                     .region = in ? regions_read(loader, in) : NO_INDEX,
                     .parent = !columns,
                     .compressed = loader_truth(loader, yaml_get(yaml, "compress"), false)};
  extract.sites = loader_truth(loader, yaml_get(yaml, "sites"), takes_space) && model_has_sites(model);
  extract.arcs = loader_truth(loader, yaml_get(yaml, "arcs"), false) && model_has_sites(model);
  extract.substances =
      loader_truth(loader, yaml_get(yaml, "substances"), takes_space) && model->matter.substance_count > 0;
  extract.bonds = loader_truth(loader, yaml_get(yaml, "bonds"), takes_space);
  if (!columns) memcpy(extract.fields, output_everything(model).fields, sizeof extract.fields);
  size_t count = 0;
  for (const Yaml *name = loader_items(columns, &count); count-- > 0; name++)
    add_column(loader, name, &extract);
  return extract;
}

static void load_frames(Loader *loader, const Yaml *frames) {
  Output *output = &loader->model->output;
  loader_check_keys(loader, frames, "'frames'", KEYS("every", "per_file", EXTRACT_KEYS, GRAPH_KEYS));
  output->frame_every =
      frames ? loader_whole(loader, loader_require(loader, frames, "every", "'frames'"), 0, 0) : 0;
  output->frames_per_file = loader_whole(loader, yaml_get(frames, "per_file"), 1, USUAL_FRAMES_PER_FILE);
  output->frames = read_extract(loader, frames, false);
}

static void load_log(Loader *loader, const Yaml *log) {
  Model *model = loader->model;
  bool is_switch = !yaml_is_empty(log) && log->kind == YAML_TEXT;
  model->output.logs = is_switch ? loader_truth(loader, log, false) : log || model->matter.lineage_field;
  if (!is_switch) loader_check_keys(loader, log, "'log'", KEYS(EXTRACT_KEYS));
  model->output.log = read_extract(loader, log, false);
  model->output.log.parent = false;
  for (const char *const *name = KEYS("step", "time"); model->output.logs && *name; name++) {
    int field = fields_find(model, *name);
    if (field != NO_INDEX && model->output.log.fields[field])
      loader_fail(
          loader, (log ? log : yaml_get(model->document, "lineage"))->key_origin,
          "the log has a column '%s' of its own; rename that state variable, or leave it out of 'columns'",
          *name);
  }
}

void output_load(Loader *loader, const Yaml *yaml) {
  Output *output = &loader->model->output;
  loader_check_keys(loader, yaml, "'output'",
                    KEYS("series_every", "snapshot_every", "checkpoint_every", "snapshots", "frames", "log"));
  output->series_every = loader_whole(loader, yaml_get(yaml, "series_every"), 1, 1);
  output->snapshot_every = loader_whole(loader, yaml_get(yaml, "snapshot_every"), 0, UINT32_MAX);
  output->checkpoint_every = loader_whole(loader, yaml_get(yaml, "checkpoint_every"), 0, UINT32_MAX);
  loader_check_keys(loader, yaml_get(yaml, "snapshots"), "'snapshots'", KEYS(EXTRACT_KEYS, GRAPH_KEYS));
  output->snapshots = read_extract(loader, yaml_get(yaml, "snapshots"), true);
  load_frames(loader, yaml_get(yaml, "frames"));
  load_log(loader, yaml_get(yaml, "log"));
}
