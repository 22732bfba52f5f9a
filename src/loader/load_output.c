// Reads `output`: what is written, and how often. None of it changes a result.
#include "loader/sections.h"

#include <string.h>

#define EXTRACT_KEYS "columns", "types", "in", "compress"

enum { USUAL_FRAMES_PER_FILE = 100 };

static int find_column(const Model *model, const char *name) {
  for (size_t i = 0; i < model->fields.count; i++)
    if (model->fields.items[i].shown_as && strcmp(model->fields.items[i].shown_as, name) == 0) return (int)i;
  return fields_find(model, name);
}

static void add_column(Loader *loader, const Yaml *name, Extract *extract) {
  const Model *model = loader->model;
  const char *text = loader_text(loader, name);
  int field = find_column(model, text);
  const SiteOps *sites = model->space->sites;
  if (field != NO_INDEX)
    extract->fields[field] = true;
  else if (strcmp(text, "parent") == 0)
    extract->parent = true;
  else if (!sites || strcmp(text, sites->column) != 0) {
    Spelling spelling = {.word = text};
    for (size_t i = 0; i < model->fields.count; i++) spelling_offer(&spelling, model->fields.items[i].name);
    spelling_offer(&spelling, "parent");
    loader_fail(loader, name->origin, "there is no column '%.80s'%s", text, spelling_hint(&spelling));
  }
}

static StringList list_switched(Loader *loader, const Yaml *yaml, bool position) {
  const char *const *keys = loader_keys(loader, (const char *const[]){NULL}, KEYS_OF_OUTPUT);
  StringList switched = {.items = ARENA_NEW(&loader->model->arena, const char *, yaml ? yaml->count : 0)};
  for (; *keys; keys++)
    if (loader_truth(loader, yaml_get(yaml, *keys), !position) == position)
      switched.items[switched.count++] = *keys;
  return switched;
}

static Extract read_extract(Loader *loader, const Yaml *yaml, bool takes_space) {
  const Model *model = loader->model;
  Yaml *columns = yaml_get(yaml, "columns"), *in = yaml_get(yaml, "in");
  Extract extract = {.types = types_read(loader, yaml_get(yaml, "types")) & ~model->patches,
                     .region = in ? regions_read(loader, in) : NO_INDEX,
                     .parent = !columns,
                     .compressed = loader_truth(loader, yaml_get(yaml, "compress"), false)};
  extract.switched_on = list_switched(loader, yaml, true);
  extract.switched_off = list_switched(loader, yaml, false);
  extract.takes_space = takes_space;
  if (!columns) memcpy(extract.fields, output_everything(model).fields, sizeof extract.fields);
  size_t count = 0;
  for (const Yaml *name = loader_items(columns, &count); count-- > 0; name++)
    add_column(loader, name, &extract);
  return extract;
}

static void load_frames(Loader *loader, const Yaml *frames) {
  Output *output = &loader->model->output;
  loader_check_keys(loader, frames, "'frames'",
                    loader_keys(loader, KEYS("every", "per_file", EXTRACT_KEYS), KEYS_OF_OUTPUT));
  output->frame_every =
      frames ? schedule_interval(loader, loader_require(loader, frames, "every", "'frames'"), 0, 0) : 0;
  output->frames_per_file = loader_whole(loader, yaml_get(frames, "per_file"), 1, USUAL_FRAMES_PER_FILE);
  output->frames = read_extract(loader, frames, false);
}

static void load_log(Loader *loader, const Yaml *log) {
  Model *model = loader->model;
  bool is_switch = !yaml_is_empty(log) && log->kind == YAML_TEXT;
  model->output.logs = is_switch ? loader_truth(loader, log, false) : log || loader->log_wanted_by;
  if (!is_switch) loader_check_keys(loader, log, "'log'", KEYS(EXTRACT_KEYS));
  model->output.log = read_extract(loader, log, false);
  model->output.log.parent = false;
  for (const char *const *name = KEYS("step", "time"); model->output.logs && *name; name++) {
    int field = fields_find(model, *name);
    if (field != NO_INDEX && model->output.log.fields[field])
      loader_fail(
          loader, (log ? log : loader->log_wanted_by)->key_origin,
          "the log has a column '%s' of its own; rename that state variable, or leave it out of 'columns'",
          *name);
  }
}

void output_load(Loader *loader, const Yaml *yaml) {
  Output *output = &loader->model->output;
  loader_check_keys(loader, yaml, "'output'",
                    KEYS("series_every", "snapshot_every", "checkpoint_every", "snapshots", "frames", "log"));
  output->series_every = schedule_interval(loader, yaml_get(yaml, "series_every"), 1, 1);
  output->snapshot_every = schedule_interval(loader, yaml_get(yaml, "snapshot_every"), 0, UINT32_MAX);
  output->checkpoint_every = schedule_interval(loader, yaml_get(yaml, "checkpoint_every"), 0, UINT32_MAX);
  loader_check_keys(loader, yaml_get(yaml, "snapshots"), "'snapshots'",
                    loader_keys(loader, KEYS(EXTRACT_KEYS), KEYS_OF_OUTPUT));
  output->snapshots = read_extract(loader, yaml_get(yaml, "snapshots"), true);
  load_frames(loader, yaml_get(yaml, "frames"));
  load_log(loader, yaml_get(yaml, "log"));
}
