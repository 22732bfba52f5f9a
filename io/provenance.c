// Records the version, model and inputs of a run, and compares them with an earlier run's.
#include "io/provenance.h"

#include "formats/yaml.h"
#include "io/input_copy.h"
#include "io/json_file.h"
#include "io/number_text.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

// These change no state, or have a line of their own. A resumed run may take its schedule from the
// checkpoint.
static bool is_incidental(const char *name) {
  bool is = false;
  for (const char *const *key = KEYS("name", "description", "seed", "output", "engine", "time.steps"); *key;
       key++)
    is |= strcmp(name, *key) == 0;
  FOR_FEATURES (feature, FEATURES, observer) {
    char *enabled = memory_printf("observers.%s.enabled", feature->observer->key),
         *schedule = memory_printf("observers.%s.schedule", feature->observer->key);
    is |= strcmp(name, enabled) == 0 || (feature->observer->keeps_schedule && strcmp(name, schedule) == 0);
    free(enabled);
    free(schedule);
  }
  return is;
}

// A file stands for its contents, so that a project can be moved. Spacing, and a number's spelling, do not
// count.
static void print_value(FILE *lines, const char *text, const json_t *inputs) {
  const char *hash = json_string_value(json_object_get(inputs, text));
  char *end;
  double number = strtod(text, &end);
  if (hash) {
    fprintf(lines, "a file with SHA-256 %s", hash);
  } else if (end != text && !*end && isfinite(number)) {
    fputs(number_exact(number).text, lines);
  } else {
    for (const char *at = text; *at; at++)
      if (!isspace((unsigned char)*at))
        fputc(*at, lines);
      else if (at[1] && !isspace((unsigned char)at[1]))
        fputc(' ', lines);
  }
}

static void print_settings(FILE *lines, const Yaml *yaml, const char *name, const json_t *inputs) {
  if (is_incidental(name)) return;
  if (yaml->kind == YAML_TEXT && yaml->text[0]) {
    fprintf(lines, "%s\t", name);
    print_value(lines, yaml->text, inputs);
    fputc('\n', lines);
  }
  for (size_t i = 0; i < yaml->count; i++) {
    const Yaml *item = &yaml->items[i];
    char *inner = yaml->kind == YAML_MAP ? memory_printf("%s.%s", name, item->key)
                                         : memory_printf("%s[%zu]", name, i + 1);
    print_settings(lines, item, inner, inputs);
    free(inner);
  }
}

static int by_key(const void *first, const void *second) {
  return strcmp(((const Yaml *)first)->key, ((const Yaml *)second)->key);
}

// Within a section, order can matter: it numbers the types, and the streams of random numbers.
static char *identity_of(const Model *model, const json_t *inputs) {
  const Yaml *root = model->document;
  Yaml *sections = memcpy(NEW(Yaml, root->count), root->items, root->count * sizeof(Yaml));
  qsort(sections, root->count, sizeof(Yaml), by_key);
  TextStream text;
  FILE *lines = text_open(&text);
  fprintf(lines, "the seed\t%" PRIu64 "\nabstraction\t%s\n", model->seed,
          model_abstracts(model) ? "on" : "off");
  for (size_t i = 0; i < root->count; i++) print_settings(lines, &sections[i], sections[i].key, inputs);
  // A type needs no settings.
  for (size_t i = 0; i < model->types.count; i++)
    fprintf(lines, "type %zu\t%s\n", i + 1, model->types.items[i].name);
  free(sections);
  return text_close(&text);
}

bool provenance_make(Provenance *provenance, const Model *model, Error *error) {
  char *resolved = model_resolved_text(model, error);
  json_t *record = json_object();
  json_put_text(record, "version", PACKAGE_VERSION);
  json_put_text(record, "model", model->name);
  json_put_count(record, "seed", model->seed);
  json_t *parameters = json_put_object(record, "parameters"), *inputs = inputs_hashes(model, error);
  json_object_set_new(record, "inputs", inputs);
  for (size_t i = 0; i < model->parameters.count; i++)
    json_put_text(parameters, model->parameters.items[i].name, model->parameters.items[i].text);
  json_put_text(record, "resolved_model", resolved);
  TextStream text;
  json_dumpf(record, text_open(&text), 0);
  *provenance = (Provenance){text_close(&text), identity_of(model, inputs)};
  json_decref(record);
  free(resolved);
  return error->status == STATUS_OK;
}

bool provenance_share(Provenance *provenance, const Model *model, const Comm *comm, Error *error) {
  *provenance = (Provenance){0};
  if (comm->rank == 0) provenance_make(provenance, model, error);
  if (!comm_agree(comm, error)) return false;
  comm_broadcast_text(comm, &provenance->record);
  comm_broadcast_text(comm, &provenance->identity);
  return true;
}

void provenance_free(Provenance *provenance) {
  free(provenance->record);
  free(provenance->identity);
}

void provenance_put(const Provenance *provenance, json_t *object) {
  json_object_set_new(object, "provenance", json_loads(provenance->record, 0, NULL));
}

typedef struct {
  const char *name, *value;
  int name_length, value_length;
} Setting;

static Setting setting_at(const char *line) {
  size_t name_length = strcspn(line, "\t");
  const char *value = line + name_length + (line[name_length] != '\0');
  return (Setting){line, value, (int)name_length, (int)strcspn(value, "\n")};
}

// Its value is NULL if the identity has no setting of that name.
static Setting namesake(Setting setting, const char *identity) {
  for (const char *line = identity; *line; line += strcspn(line, "\n") + 1)
    if (strncmp(line, setting.name, (size_t)setting.name_length + 1) == 0) return setting_at(line);
  return (Setting){0};
}

char *provenance_difference(const char *identity_then, const char *identity_now) {
  size_t line = 0, at = 0;
  for (; identity_then[at] == identity_now[at]; at++) {
    if (!identity_then[at]) return NULL;
    if (identity_then[at] == '\n') line = at + 1;
  }
  Setting then = setting_at(identity_then + line), now = setting_at(identity_now + line);
  if (now.name_length > 0 && !namesake(now, identity_then).value)
    return memory_printf("%.*s was not set, and is now %.*s", now.name_length, now.name, now.value_length,
                         now.value);
  Setting twin = namesake(then, identity_now);
  if (!twin.value)
    return memory_printf("%.*s was %.*s, and is now not set", then.name_length, then.name, then.value_length,
                         then.value);
  if (twin.name != now.name)
    return memory_printf("%.*s used to come before %.*s", then.name_length, then.name, now.name_length,
                         now.name);
  return memory_printf("%.*s was %.*s, and is now %.*s", then.name_length, then.name, then.value_length,
                       then.value, now.value_length, now.value);
}
