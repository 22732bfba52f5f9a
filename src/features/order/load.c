// Reads `order`: the passes in which agents take turns.
#include "features/order/load.h"

#include <string.h>
#include <strings.h>

static bool is_word(const Yaml *yaml, const char *word) {
  return yaml->kind == YAML_TEXT && strcasecmp(yaml->text, word) == 0;
}

static bool read_randomness(Loader *loader, const Yaml *yaml) {
  if (!is_word(yaml, "random") && !is_word(yaml, "fixed"))
    loader_fail(loader, yaml->origin, "unknown order '%.80s'; use random, or fixed for that of the ids",
                yaml_summary(yaml, &loader->scratch));
  return is_word(yaml, "random");
}

// TYPE [or TYPE]...
static void add_pass(Loader *loader, const char *names, Origin origin, bool is_random) {
  Model *model = loader->model;
  TurnPass pass = {.is_random = is_random};
  TypeSet taken = 0;
  for (size_t i = 0; i < model->passes.count; i++) taken |= model->passes.items[i].types;
  char *words = arena_adopt(&loader->scratch, memory_printf("%s", names)), *rest = NULL;
  for (const char *word; (word = strtok_r(rest ? NULL : words, " ", &rest));) {
    if (strcmp(word, "or") == 0) continue;
    TypeSet type = UINT64_C(1) << types_require(loader, word, origin);
    if (taken & type) loader_fail(loader, origin, "'%s' has one turn in a step; name it once", word);
    pass.types |= type;
  }
  if (!pass.types) loader_fail(loader, origin, "an entry of 'order' names a type, or several joined by 'or'");
  LIST_PUSH(model->passes, pass);
}

static bool any_type_acts(const Model *model) {
  const Yaml *types = yaml_get(model->document, "types");
  bool acts = yaml_get(model->document, "processes");
  for (size_t type = 0; type < model_agent_type_count(model); type++)
    acts |= yaml_get(&types->items[type], "rules") || yaml_get(&types->items[type], "actions");
  return acts;
}

static void read_passes(Loader *loader, Yaml *order) {
  Model *model = loader->model;
  if (is_word(order, "synchronous")) return;
  if (order->kind == YAML_TEXT && types_find(model, order->text) == NO_INDEX && !strchr(order->text, ' ')) {
    // Patches are meant where there is nothing else, or nothing else that has rules of its own.
    TypeSet types = model_all_types(model) | (any_type_acts(model) ? 0 : model->patches);
    LIST_PUSH(model->passes, (TurnPass){types, read_randomness(loader, order)});
    return;
  }
  for (size_t i = 0; order->kind == YAML_MAP && i < order->count; i++)
    add_pass(loader, order->items[i].key, order->items[i].key_origin,
             read_randomness(loader, &order->items[i]));
  size_t count = 0;
  for (const Yaml *entry = order->kind == YAML_MAP ? NULL : loader_items(order, &count); count-- > 0; entry++)
    add_pass(loader, loader_text(loader, entry), entry->origin, true);
}

void order_load(Loader *loader, Yaml *root) {
  Model *model = loader->model;
  Yaml *order = yaml_get(root, "order");
  if (!order) return;
  if (yaml_is_empty(order))
    loader_fail(loader, order->key_origin, "'order' has no value; give random, fixed, or a list of types");
  read_passes(loader, order);
  for (size_t i = 0; !model_is_discrete(model) && i < model->passes.count; i++)
    model->ordered |= model->passes.items[i].types;
}
