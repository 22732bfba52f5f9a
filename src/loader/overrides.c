// Applies the command line's changes to a model.
// What the command line changes is written into the document, which thereby becomes the resolved model.
#include "loader/sections.h"

#include <inttypes.h>
#include <string.h>

void overrides_write(Loader *loader, const char *const *path, const char *flag, const char *text) {
  Yaml *yaml = loader->model->document;
  for (; *path; path++) {
    loader_expect_map(loader, yaml, yaml->key ? yaml->key : "a model");
    yaml = yaml_put(yaml, *path, &loader->model->arena);
  }
  *yaml = (Yaml){.key = yaml->key, .key_origin = yaml->key_origin, .origin = {flag, 0}, .text = text};
}

static void apply_flag(Loader *loader, const char *const *path, const char *flag, const char *text) {
  inheritance_note(loader, path);
  overrides_write(loader, path, flag, text);
}

static void switch_observer(Loader *loader, const Overrides *overrides, const ObserverOps *observer) {
  const Yaml *observers = yaml_get(loader->model->document, "observers");
  bool is_given = yaml_get(observers, observer->key) != NULL,
       stands_in = observer->is_default && !observers_are_given(observers);
  if (overrides->unvalidated && observer->validates && (is_given || stands_in))
    apply_flag(loader, KEYS("observers", observer->key, "validate"), "--unvalidated", "false");
  if (overrides->has_abstraction && (is_given || (stands_in && overrides->abstraction)))
    apply_flag(loader, KEYS("observers", observer->key, "enabled"), "--abstraction",
               overrides->abstraction ? "true" : "false");
}

void overrides_apply_flags(Loader *loader, const Overrides *overrides) {
  for (size_t i = 0; i < overrides->observer_settings.count; i++) {
    const ObserverSetting *setting = &overrides->observer_settings.items[i];
    apply_flag(loader, KEYS("observers", setting->observer, setting->key), "--tolerance",
               loader_keep(loader, memory_printf("%s", setting->text)));
  }
  if (overrides->has_steps)
    apply_flag(loader, KEYS("time", "steps"), "--steps",
               loader_keep(loader, memory_printf("%u", overrides->steps)));
  if (overrides->has_seed)
    apply_flag(loader, KEYS("seed"), "--seed",
               loader_keep(loader, memory_printf("%" PRIu64, overrides->seed)));
  if (overrides->has_snapshot_every &&
      !(overrides->snapshot_every_yields && inheritance_has(loader, "output.snapshot_every")))
    apply_flag(loader, KEYS("output", "snapshot_every"), "--snapshot-every",
               loader_keep(loader, memory_printf("%u", overrides->snapshot_every)));
  if (overrides->has_checkpoint_every &&
      !(overrides->checkpoint_every_yields && inheritance_has(loader, "output.checkpoint_every")))
    apply_flag(loader, KEYS("output", "checkpoint_every"), "--checkpoint-every",
               loader_keep(loader, memory_printf("%u", overrides->checkpoint_every)));
  FOR_FEATURES (feature, FEATURES, observer) switch_observer(loader, overrides, feature->observer);
}

static void assign_parameter(Loader *loader, const char *assignment) {
  Origin origin = {loader_keep(loader, memory_printf("--set %.200s", assignment)), 0};
  const char *equals = strchr(assignment, '=');
  if (!equals) loader_fail(loader, origin, "write --set NAME=VALUE");
  const char *name = loader_keep(loader, memory_printf("%.*s", (int)(equals - assignment), assignment));
  Definition *parameter = definitions_find(loader, name, DEFINES_PARAMETER);
  if (!parameter) {
    Spelling spelling = {.word = name};
    for (size_t i = 0; i < loader->definitions.count; i++)
      spelling_offer(&spelling, loader->definitions.items[i].yaml->key);
    loader_fail(loader, origin, "%s has no parameter '%.80s'%s", loader->model->path, name,
                spelling_hint(&spelling));
  }
  inheritance_note(loader, KEYS("parameters", name));
  Yaml *yaml = parameter->yaml;
  *yaml = (Yaml){.key = yaml->key,
                 .key_origin = yaml->key_origin,
                 .origin = origin,
                 .text = loader_keep(loader, memory_printf("%s", equals + 1))};
  parameter->overridden = true;
}

void overrides_load_parameters(Loader *loader, Yaml *root, const Overrides *overrides) {
  Model *model = loader->model;
  definitions_declare(loader, yaml_get(root, "parameters"), DEFINES_PARAMETER);
  for (size_t i = 0; i < overrides->assignment_count; i++)
    assign_parameter(loader, overrides->assignments[i]);
  for (size_t i = 0; i < loader->definitions.count; i++) {
    const Definition *parameter = &loader->definitions.items[i];
    LIST_PUSH(model->parameters,
              (Parameter){parameter->yaml->key, yaml_summary(parameter->yaml, &model->arena),
                          parameter->overridden});
  }
}
