// Reads whether the flow carries each substance, and what enters with it by the fluid's openings.
#include "features/flows/medium.h"
#include "features/fluid/fluid.h"
#include "features/substances/feature.h"
#include "language/as_written.h"

bool substance_may_be_carried(Loader *loader, const Yaml *yaml) {
  const Yaml *root = loader->model->document;
  return (yaml_get(root, "flows") || yaml_get(root, "fluid")) &&
         (!yaml_get(yaml, "carried") || written_may_be_on(loader, yaml, "carried"));
}

const char *const *substance_boundary_keys(Loader *loader, const char *const *faces) {
  size_t count = 0, openings = fluid_opening_count(loader->model);
  while (faces[count]) count++;
  const char **keys = ARENA_NEW(&loader->scratch, const char *, count + openings + 1);
  for (size_t i = 0; i < count + openings; i++)
    keys[i] = i < count ? faces[i] : fluid_opening_name(loader->model, i - count);
  return keys;
}

const Yaml *substance_opening_value(Loader *loader, const Yaml *yaml, size_t opening) {
  const Yaml *boundary = yaml_get(yaml, "boundary");
  if (yaml_is_empty(boundary)) return NULL;
  if (boundary->kind != YAML_MAP) return boundary;
  const char *name = fluid_opening_name(loader->model, opening);
  if (!substance_may_be_carried(loader, yaml))
    written_refuse_keys(loader, boundary, KEYS(name), "the fluid does not carry this substance; remove it");
  return yaml_get(boundary, name);
}

// A flow that is not the medium's may have been meant to carry the substance all the same.
static void note_other_flows(Loader *loader, const Yaml *yaml, bool has_carrier) {
  const FlowSettings *settings = flow_settings(loader->model);
  const Yaml *carried = yaml_get(yaml, "carried");
  for (size_t i = 0; i < settings->flows.count; i++) {
    const Flow *flow = &settings->flows.items[i];
    if (!flow->why_not_medium) continue;
    Origin origin = flow->entry->origin;
    if (carried && !has_carrier)
      loader_refuse(loader, origin, "this flow cannot carry '%s', since %s; add a flow that can", yaml->key,
                    flow->why_not_medium);
    if (!carried)
      LIST_PUSH(
          loader->model->warnings,
          loader_keep(loader, memory_printf("%s:%ld: this flow does not carry '%s', since %s; if that is "
                                            "meant, give the substance 'carried: %s'",
                                            origin.file, origin.line, yaml->key, flow->why_not_medium,
                                            has_carrier ? "true" : "false")));
  }
}

// An update takes the flow of its own step for all the time since the last.
static void check_schedules(Loader *loader, const Yaml *yaml) {
  const FlowSettings *settings = flow_settings(loader->model);
  for (size_t i = 0; i < settings->flows.count; i++) {
    const Flow *flow = &settings->flows.items[i];
    if (!flow->why_not_medium &&
        (yaml_get(flow->entry, "at") || schedule_read(loader, flow->entry).every > 1))
      loader_refuse(loader, yaml_get(yaml, "every")->key_origin,
                    "'%s' would miss or prolong the single steps in which the flow on line %ld acts; remove "
                    "'every', or set 'carried: false'",
                    yaml->key, flow->entry->origin.line);
  }
}

void substances_load_advection(Loader *loader, Yaml *root) {
  SubstanceSettings *settings = substance_settings(loader->model);
  const MediumSettings *medium = &flow_settings(loader->model)->medium;
  bool has_medium = false;
  for (size_t i = 0; i < settings->substance_count; i++) {
    const Yaml *yaml = yaml_get(yaml_get(root, "substances"), settings->substances[i].name);
    if (!yaml_get(root, "flows") && !yaml_get(root, "fluid"))
      written_refuse_keys(loader, yaml, KEYS("carried"), "the model has no 'flows' or 'fluid'; remove it");
    if (!loader_truth(loader, yaml_get(yaml, "carried"), true)) continue;
    if (!has_medium) medium_load(loader);
    has_medium = true;
    settings->substances[i].is_carried = fluid_is_computed(loader->model) || medium->has[MEDIUM_AS_WRITTEN] ||
                                         medium->has[MEDIUM_INCOMPRESSIBLE];
    if (settings->substances[i].every > 1) check_schedules(loader, yaml);
    note_other_flows(loader, yaml, settings->substances[i].is_carried);
  }
}
