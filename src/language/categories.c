// Declares a model's categories, and resolves their labels in expressions.
#include "language/vocabulary.h"

#include <string.h>

const Category *categories_find(const Model *model, const char *name) {
  for (size_t i = 0; name && i < model->category_count; i++)
    if (strcmp(model->categories[i].name, name) == 0) return &model->categories[i];
  return NULL;
}

static int label_in(const Category *category, const char *name) {
  int label = category ? category_find(category, name) : NO_LABEL;
  return label != NO_LABEL && strcmp(category->labels[label], name) == 0 ? label : NO_LABEL;
}

const Category *categories_with_label(const Model *model, const char *name, const Category *after) {
  for (size_t i = after ? (size_t)(after - model->categories) + 1 : 0; i < model->category_count; i++)
    if (label_in(&model->categories[i], name) != NO_LABEL) return &model->categories[i];
  return NULL;
}

static Category read_category(Loader *loader, const Yaml *entry) {
  loader_check_name(loader, entry, "a category");
  if (entry->kind != YAML_LIST || entry->count == 0 || entry->count > MAX_LABELS)
    loader_fail(loader, entry->key_origin,
                "a category is a list of 1 to %d labels; write it as in '%s: [low, high]'", MAX_LABELS,
                entry->key);
  const char **labels = ARENA_NEW(&loader->model->arena, const char *, entry->count + 1);
  labels[NO_LABEL] = "";
  Category category = {entry->key, labels, 0};
  for (const Yaml *item = entry->items; item < entry->items + entry->count; item++) {
    const char *label = loader_text(loader, item);
    if (strcmp(label, "other") != 0)
      loader_check_name(loader, &(Yaml){.key = label, .key_origin = item->origin}, "a label");
    if (category_find(&category, label) != NO_LABEL)
      loader_fail(loader, item->origin,
                  "'%s' has the label '%s' twice, as files may use any letter case; rename one", entry->key,
                  label);
    labels[++category.count] = label;
  }
  return category;
}

void categories_declare(Loader *loader, const Yaml *map) {
  Model *model = loader->model;
  loader_expect_map(loader, map, "'categories'");
  if (!map) return;
  Category *categories = ARENA_NEW(&model->arena, Category, map->count);
  for (size_t i = 0; i < map->count; i++) categories[i] = read_category(loader, &map->items[i]);
  model->categories = categories;
  model->category_count = map->count;
}

static bool takes_numbers(const Token *sign) {
  return sign->kind == TOKEN_SYMBOL && strchr("<>+-*/%^.", sign->text[0]);
}

// The category of the variable that follows, as in `ill == stage`; or NULL.
static const Category *compared_with(const Parser *parser) {
  const Model *model = parser->loader->model;
  if (!token_is(parser->next, "==") && !token_is(parser->next, "!=")) return NULL;
  int field = fields_find(model, parser->next[1].text);
  return field == NO_INDEX ? NULL : value_like_field(&model->fields.items[field]).category;
}

bool categories_read_certain(Parser *parser, const char *name, Value *value) {
  const Token *next = parser->next;
  const Category *category = categories_find(parser->loader->model, name);
  int label = token_is(next, ".") ? label_in(category, next[1].text) : NO_LABEL;
  if (label != NO_LABEL) {
    parser->next += 2;
  } else if (label_in(compared_with(parser), name) != NO_LABEL) {
    category = compared_with(parser);
    label = label_in(category, name);
  } else if (parser->scope.expected && !takes_numbers(next) && !takes_numbers(next - 2)) {
    // A measure may have the label's name, and is then the one in arithmetic.
    category = parser->scope.expected;
    label = label_in(category, name);
  }
  if (label != NO_LABEL) *value = value_label(category, node_constant(parser->loader, label));
  return label != NO_LABEL;
}

bool categories_read_any(Parser *parser, const char *name, Value *value) {
  const Model *model = parser->loader->model;
  const Category *category = categories_with_label(model, name, NULL);
  if (!category) return false;
  const Category *second = categories_with_label(model, name, category);
  if (second)
    parser_fail(parser, "'%s' is a label of both '%s' and '%s'; write %s.%s or %s.%s", name, category->name,
                second->name, category->name, name, second->name, name);
  *value = value_label(category, node_constant(parser->loader, label_in(category, name)));
  return true;
}

void categories_offer(const Model *model, Spelling *spelling) {
  for (size_t i = 0; i < model->category_count; i++)
    for (size_t label = 1; label <= model->categories[i].count; label++)
      spelling_offer(spelling, model->categories[i].labels[label]);
}
