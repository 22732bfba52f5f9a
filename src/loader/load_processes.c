// Processes: what each reads and writes, and so the order in which they run.
#include "language/parser.h"
#include "loader/sections.h"

#include <string.h>

// "plans, drives or walking".
static const char *list_parts(Loader *loader, const char *const *parts) {
  const char *text = *parts ? *parts++ : "nothing";
  for (; *parts; parts++)
    text = arena_adopt(&loader->scratch, memory_printf("%s%s%s", text, parts[1] ? ", " : " or ", *parts));
  return text;
}

static void note_includes(Loader *loader, Yaml *includes, Process *process) {
  const char *const *parts = loader_keys(loader, (const char *const[]){NULL}, KEYS_OF_PROCESS);
  size_t count = 0;
  for (process->includes = loader_items(includes, &count); process->include_count < count;
       process->include_count++) {
    const Yaml *name = &process->includes[process->include_count];
    const char *const *part = parts;
    while (*part && strcasecmp(loader_text(loader, name), *part) != 0) part++;
    if (!*part)
      loader_fail(loader, name->origin,
                  "a process includes %s, not '%.80s'; list behaviours under its 'rules'",
                  list_parts(loader, parts), name->text);
    int earlier = model_process_including(loader->model, *part);
    if (earlier != NO_INDEX)
      loader_fail(loader, name->origin, "process '%s' includes %s already; name it once",
                  loader->model->processes.items[earlier].name, *part);
  }
}

// It may be infinite, so that a parameter can keep a process from being shared.
static double read_threshold(Loader *loader, const Yaml *yaml) {
  if (!yaml) return INFINITY;
  return node_is(expression_read_as(loader, yaml, (Scope){0}, VALUE_NUMBER).at[0], INFINITY)
             ? INFINITY
             : loader_number(loader, yaml, POSITIVE, 0);
}

void processes_declare(Loader *loader, const Yaml *processes) {
  loader_expect_map(loader, processes, "'processes'");
  loader->process = NO_INDEX;
  if (processes && processes->count > MAX_PROCESSES)
    loader_fail(loader, processes->key_origin, "there are more than %d processes; join some", MAX_PROCESSES);
  for (size_t i = 0; processes && i < processes->count; i++) {
    const Yaml *entry = &processes->items[i];
    loader_check_name(loader, entry, "a process");
    loader_check_keys(loader, entry, "a process", KEYS("threshold", "for", "includes", "rules"));
    size_t rules = 0, parts = 0;
    loader_items(yaml_get(entry, "rules"), &rules);
    loader_items(yaml_get(entry, "includes"), &parts);
    if (rules + parts == 0)
      loader_fail(loader, entry->key_origin, "process '%s' does nothing; give it 'rules' or 'includes'",
                  entry->key);
    const Yaml *threshold = yaml_get(entry, "threshold");
    bool is_never = threshold && strcasecmp(threshold->text, "never") == 0;
    double value = is_never ? INFINITY : read_threshold(loader, threshold);
    LIST_PUSH(loader->model->processes,
              (Process){.name = entry->key, .origin = entry->key_origin, .threshold = value});
    note_includes(loader, yaml_get(entry, "includes"), &loader->model->processes.items[i]);
  }
}

static bool feeds(const Process *from, const Process *to) {
  bool does = false;
  for (int field = FIRST_VARIABLE; field < MAX_FIELDS; field++)
    does |= from->use.writes[field] && (to->use.reads[field] || to->use.reads_of_others[field]);
  return does;
}

// Sets bit q of upstream[p] if q feeds p, however indirectly.
static void trace_feeding(const Process *processes, size_t count, uint32_t *upstream) {
  for (size_t p = 0; p < count; p++)
    for (size_t q = 0; q < count; q++) upstream[p] |= (uint32_t)feeds(&processes[q], &processes[p]) << q;
  for (size_t via = 0; via < count; via++)
    for (size_t p = 0; p < count; p++)
      if (upstream[p] >> via & 1) upstream[p] |= upstream[via];
}

// The first as written that waits for nothing but the others of its own loop.
static size_t next_to_run(const uint32_t *upstream, size_t count, uint32_t waiting) {
  size_t next = 0;
  for (size_t p = count; p-- > 0;) {
    bool is_ready = waiting >> p & 1;
    for (size_t q = 0; q < count; q++)
      is_ready &= !((upstream[p] & waiting) >> q & 1) || upstream[q] >> p & 1;
    if (is_ready) next = p;
  }
  return next;
}

static void put_in_order(Loader *loader, int *place_of) {
  Model *model = loader->model;
  size_t count = model->processes.count;
  Process *written = ARENA_NEW(&loader->scratch, Process, count);
  memcpy(written, model->processes.items, count * sizeof *written);
  uint32_t upstream[MAX_PROCESSES] = {0}, waiting = (1U << count) - 1;
  trace_feeding(written, count, upstream);
  for (size_t place = 0; place < count; place++) {
    size_t next = next_to_run(upstream, count, waiting);
    waiting &= ~(1U << next);
    model->processes.items[place] = written[next];
    place_of[next] = (int)place;
  }
}

void processes_arrange(Loader *loader) {
  Model *model = loader->model;
  int place_of[MAX_PROCESSES] = {0};

  if (model->processes.count == 0) return;
  for (Type *type = model->types.items; type < model->types.items + model->types.count; type++)
    for (size_t i = 0; i < type->rules.count; i++) {
      const Rule *rule = &type->rules.items[i];
      if (rule->process == NO_INDEX) continue;
      field_use_add_rule(&model->processes.items[rule->process].use, rule);
    }
  put_in_order(loader, place_of);
  for (Type *type = model->types.items; type < model->types.items + model->types.count; type++)
    for (size_t i = 0; i < type->rules.count; i++)
      if (type->rules.items[i].process != NO_INDEX)
        type->rules.items[i].process = place_of[type->rules.items[i].process];
}
