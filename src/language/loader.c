// What all parts of the loader use: failing with a line, checking keys, and reading numbers and names.
#include "language/loader.h"

#include "language/value.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_NAME = 63 };

void loader_free(Loader *loader) {
  json_decref(loader->copy_notes);
  json_decref(loader->earlier_notes);
  free(loader->definitions.items);
  free(loader->vocabulary.items);
  free(loader->draws_at.items);
  map_free(&loader->definition_named);
  map_free(&loader->fact_named);
  map_free(&loader->places);
  map_free(&loader->purposes);
  map_free(&loader->guard_of);
  free((void *)loader->event_lets.items);
  arena_free(&loader->scratch);
}

void loader_fail(Loader *loader, Origin origin, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  error_at_list(loader->error, origin, format, arguments);
  va_end(arguments);
  longjmp(loader->escape, 1);
}

void loader_refuse(Loader *loader, Origin origin, const char *format, ...) {
  if (loader->model->is_only_viewed || (loader->base && origin.line > 0)) return;
  va_list arguments;
  va_start(arguments, format);
  error_at_list(loader->error, origin, format, arguments);
  va_end(arguments);
  longjmp(loader->escape, 1);
}

static const char *shown(Loader *loader, const Yaml *yaml) {
  return yaml_summary(yaml, &loader->scratch);
}

const char *loader_label(const Yaml *yaml) {
  return yaml->key ? yaml->key : "this";
}

// Inside braces, YAML takes any text that stands alone between commas for a key without a value.
static void refuse_stray_text(Loader *loader, const Yaml *entry) {
  const char *text = entry->key;
  const char *advice = strchr(text, ':')                 ? "put a space after the colon"
                       : isdigit((unsigned char)text[0]) ? "write numbers with a decimal point and no commas"
                       : strpbrk(text, "=()") ? "write 'key: value', and put several actions in [ ]"
                                              : NULL;
  if (advice) loader_fail(loader, entry->key_origin, "\"%.80s\" stands alone inside { }; %s", text, advice);
}

void loader_need_space(Loader *loader, Origin origin, const char *what) {
  if (!model_has_space(loader->model))
    loader_fail(loader, origin,
                "%s needs a space, and the model has none; add 'space', as in 'space: {size: [100, 100]}'",
                what);
}

void loader_expect_map(Loader *loader, const Yaml *yaml, const char *what) {
  if (!yaml_is_empty(yaml) && yaml->kind != YAML_MAP)
    loader_fail(loader, yaml->origin,
                "%s must be 'key: value' pairs, not \"%.80s\"; check the indentation and the "
                "space after each colon",
                what, shown(loader, yaml));
  for (size_t i = 0; yaml && i < yaml->count; i++)
    if (yaml_is_empty(&yaml->items[i])) refuse_stray_text(loader, &yaml->items[i]);
}

void loader_check_keys(Loader *loader, const Yaml *map, const char *what, const char *const *keys) {
  loader_expect_map(loader, map, what);
  for (size_t i = 0; map && i < map->count; i++) {
    const Yaml *entry = &map->items[i];
    const char *const *key = keys;
    while (*key && strcmp(*key, entry->key) != 0) key++;
    if (*key) continue;
    Spelling spelling = {.word = entry->key};
    for (key = keys; *key; key++) spelling_offer(&spelling, *key);
    loader_fail(loader, entry->key_origin, "unknown key '%.80s' in %s%s", entry->key, what,
                spelling_hint(&spelling));
  }
}

// Several features may have the same one.
static void add_keys(StringList *all, const char *const *keys) {
  for (; *keys; keys++) {
    size_t at = 0;
    while (at < all->count && strcmp(all->items[at], *keys) != 0) at++;
    if (at == all->count) LIST_PUSH(*all, *keys);
  }
}

const char *const *loader_keys(Loader *loader, const char *const *keys, KeyPlace place) {
  StringList all = {0};
  add_keys(&all, keys);
  FOR_FEATURES (feature, FEATURES, keys[place]) add_keys(&all, feature->keys[place]);
  LIST_PUSH(all, NULL);
  return arena_adopt(&loader->scratch, (void *)all.items);
}

bool loader_is_on(Loader *loader, const Yaml *map, const char *key) {
  const Yaml *yaml = yaml_get(map, key);
  return yaml && (yaml_is_empty(yaml) || yaml->kind != YAML_TEXT || loader_truth(loader, yaml, true));
}

bool loader_is_plain_name(const char *name) {
  bool plain = (isalpha((unsigned char)name[0]) || name[0] == '_') && strlen(name) <= LONGEST_NAME;
  for (const char *at = name; *at; at++) plain &= isalnum((unsigned char)*at) || *at == '_';
  return plain;
}

bool loader_is_reserved(const char *name) {
  static const char *const reserved[] = {"and",   "or",   "not",   "if",      "else",   "true",
                                         "false", "for",  "do",    "where",   "within", "over",
                                         "other", "self", "agent", "touching"};
  for (size_t i = 0; i < LENGTH(reserved); i++)
    if (strcmp(name, reserved[i]) == 0) return true;
  return false;
}

void loader_check_name(Loader *loader, const Yaml *entry, const char *what) {
  const char *name = entry->key;
  if (!loader_is_plain_name(name))
    loader_fail(loader, entry->key_origin,
                "'%.80s' cannot name %s; use up to %d ASCII letters, digits and _, starting "
                "with a letter",
                name, what, LONGEST_NAME);
  if (loader_is_reserved(name))
    loader_fail(loader, entry->key_origin, "'%s' is a word of the rule language; give %s another name", name,
                what);
}

Yaml *loader_require(Loader *loader, const Yaml *map, const char *key, const char *what) {
  Yaml *entry = yaml_get(map, key);
  if (yaml_is_empty(entry))
    loader_fail(loader, map->key ? map->key_origin : map->origin, "%s needs '%s'; add it", what, key);
  return entry;
}

const char *loader_keep(Loader *loader, char *text) {
  return arena_adopt(&loader->model->arena, text);
}

const char *loader_text(Loader *loader, const Yaml *yaml) {
  if (yaml->kind != YAML_TEXT)
    loader_fail(loader, yaml->origin, "'%s' must be a single value, not %.80s", loader_label(yaml),
                shown(loader, yaml));
  return yaml->text;
}

Yaml *loader_items(Yaml *yaml, size_t *count) {
  *count = yaml_is_empty(yaml) ? 0 : yaml->kind == YAML_LIST ? yaml->count : 1;
  return yaml && yaml->kind == YAML_LIST ? yaml->items : yaml;
}

bool loader_enabled(Loader *loader, const Yaml *entry) {
  return loader_truth(loader, yaml_get(entry, "if"), true);
}

_Noreturn static void refuse_infinite(Loader *loader, const Yaml *yaml) {
  loader_fail(loader, yaml->origin, "'%s' is not a finite number; check \"%.80s\"", loader_label(yaml),
              shown(loader, yaml));
}

static Vec constant(Loader *loader, const Yaml *yaml, ValueKind kind) {
  Value value = expression_read_as(loader, yaml, (Scope){0}, kind);
  if (!value_is_constant(value))
    loader_fail(loader, yaml->origin,
                "'%s' must be fixed for the whole run, but \"%.80s\" changes with time; use "
                "numbers, and parameters that no event sets",
                loader_label(yaml), shown(loader, yaml));
  Vec fixed = value_as_vec(value);
  if (!vec_is_finite(fixed)) refuse_infinite(loader, yaml);
  return fixed;
}

double loader_check_number(Loader *loader, const Yaml *yaml, double value, NumberRange range) {
  if (!isfinite(value)) refuse_infinite(loader, yaml);
  const char *wanted = range == NOT_NEGATIVE && value < 0              ? "0 or more"
                       : range == POSITIVE && value <= 0               ? "more than 0"
                       : range == FRACTION && (value < 0 || value > 1) ? "from 0 to 1"
                                                                       : NULL;
  if (wanted)
    loader_fail(loader, yaml->origin, "'%s' is %g; it must be %s", loader_label(yaml), value, wanted);
  return value;
}

double loader_number(Loader *loader, const Yaml *yaml, NumberRange range, double otherwise) {
  return yaml ? loader_check_number(loader, yaml, constant(loader, yaml, VALUE_NUMBER).x, range) : otherwise;
}

uint32_t loader_whole(Loader *loader, const Yaml *yaml, uint32_t least, uint32_t otherwise) {
  if (!yaml) return otherwise;
  double value = loader_number(loader, yaml, ANY_NUMBER, 0), whole = floor(value + 0.5);
  if (fabs(value - whole) > 1e-6 || whole < least || whole > MAX_STEPS)
    loader_fail(loader, yaml->origin, "'%s' is %.12g; it must be a whole number from %u to %d",
                loader_label(yaml), value, least, MAX_STEPS);
  return (uint32_t)whole;
}

bool loader_truth(Loader *loader, const Yaml *yaml, bool otherwise) {
  return yaml ? constant(loader, yaml, VALUE_TRUTH).x != 0 : otherwise;
}

Vec loader_vector(Loader *loader, const Yaml *yaml) {
  return constant(loader, yaml, VALUE_VECTOR);
}
