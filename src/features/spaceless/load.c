// Takes on a model that has no space, and refuses whatever needs one.
#include "features/spaceless/spaceless.h"
#include "language/as_written.h"
#include "language/vocabulary.h"

#include <string.h>

// Only the viewer uses the box, to lay the agents out in.
static const double side_of_box = 100;

static const char *const *const FUNCTIONS =
    KEYS("nearest", "touching", "inside", "near", "distance_to", "direction_to", "route", "random_point",
         "volume", "centre", "center", "extent", "density", "attached_to", "cluster_size");
static const char *const *const ACTIONS =
    KEYS("push", "move", "random_walk", "diffuse", "grow", "go_to", "halt");
static const char *const *const OWN_VALUES = KEYS("position", "velocity", "radius", "mass", "cohesion");

static const char *quoted(Loader *loader, const char *name, const char *ending) {
  return arena_adopt(&loader->scratch, memory_printf("'%s%s'", name, ending));
}

static Value refuse_function(Parser *parser, const Word *word) {
  loader_need_space(parser->loader, parser->source->origin, quoted(parser->loader, word->name, "()"));
  return (Value){0};
}

static void refuse_action(Parser *parser, const Word *word, Action blank, ActionList *actions) {
  (void)blank;
  (void)actions;
  refuse_function(parser, word);
}

static Value refuse_value(Parser *parser, const Word *word, const Value *agent) {
  (void)agent;
  loader_need_space(parser->loader, parser->source->origin, quoted(parser->loader, word->name, ""));
  return (Value){0};
}

// A word hides one that was added before it. A model's own names and behaviours in C still come first.
static void hide_words(Loader *loader) {
  for (const char *const *name = FUNCTIONS; *name; name++)
    vocabulary_add(loader, (Word){WORD_FUNCTION, *name, .read = refuse_function, .is_unlisted = true});
  for (const char *const *name = ACTIONS; *name; name++)
    vocabulary_add(loader,
                   (Word){WORD_ACTION, *name, .act = refuse_action, .yields = true, .is_unlisted = true});
  for (const char *const *name = KEYS("offset", "distance", "direction"); *name; name++)
    vocabulary_add(loader, (Word){WORD_RELATION, *name, .of_agent = refuse_value, .is_unlisted = true});
  vocabulary_add(loader, (Word){WORD_ATTRIBUTE, "speed", .of_agent = refuse_value, .is_unlisted = true});
  for (const char *const *name = OWN_VALUES; *name; name++) {
    const char *advice = arena_adopt(
        &loader->scratch,
        memory_printf(
            "'%s' needs a space, and the model has none; add 'space', as in 'space: {size: [100, 100]}'",
            *name));
    vocabulary_add(loader, (Word){WORD_NOT_A_VALUE, *name, .text = advice});
    vocabulary_add(loader, (Word){WORD_NOT_A_VARIABLE, *name, .text = advice});
  }
}

static void refuse_keys(Loader *loader, const Yaml *map, const char *const *keys) {
  for (; *keys; keys++)
    if (yaml_get(map, *keys))
      loader_need_space(loader, yaml_get(map, *keys)->key_origin, quoted(loader, *keys, ""));
}

// Whether a value of the map is written as a vector of three components.
static bool has_triple(const Yaml *map) {
  bool has = false;
  for (size_t i = 0; map && i < map->count; i++)
    has |= map->items[i].kind == YAML_LIST && map->items[i].count == 3;
  return has;
}

static int count_dimensions(const Yaml *root) {
  const Yaml *types = yaml_get(root, "types");
  bool has_triples = has_triple(yaml_get(root, "parameters"));
  for (size_t i = 0; types && i < types->count; i++)
    has_triples |= has_triple(yaml_get(&types->items[i], "state"));
  return has_triples ? 3 : 2;
}

void spaceless_declare(Loader *loader, Yaml *root) {
  Model *model = loader->model;
  if (model->space != &BOX_SPACE || loader->implied_dimensions) return;
  for (const char *const *key = KEYS("space", "floor", "floors"); *key; key++)
    if (yaml_get(root, *key)) return;
  model->space = &NO_SPACE;
  refuse_keys(loader, root,
              KEYS("motion", "contacts", "regions", "walls", "objects", "lines", "stairs", "walking", "flows",
                   "fluid", "substances", "reactions", "bonds", "stimuli", "patches", "observers"));
  refuse_keys(loader, yaml_get(root, "engine"), KEYS("skin"));
  if (loader->overrides->has_abstraction && loader->overrides->abstraction)
    loader_need_space(loader, (Origin){"--abstraction", 0}, "an observer");
  hide_words(loader);
  loader->implied_dimensions = count_dimensions(root);
  model->box = box_create(loader->implied_dimensions, vec(0, 0, 0),
                          vec(side_of_box, side_of_box, side_of_box), (const bool[3]){0});
}

void spaceless_check_type(Loader *loader, const Yaml *yaml, unsigned type) {
  (void)type;
  if (model_has_space(loader->model)) return;
  refuse_keys(loader, yaml, OWN_VALUES);
  refuse_keys(loader, yaml, KEYS("drag", "walks", "senses", "abstract"));
  // Readers of the results take a column of this name for a place.
  refuse_keys(loader, yaml_get(yaml, "state"), KEYS("position"));
}
