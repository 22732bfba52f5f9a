// Saves the present state of a run as a model that starts from it.
#include "view/save_as_model.h"

#include "base/whole_file.h"
#include "io/number_text.h"
#include "jobs/folder/folder.h"
#include "language/loader.h"

#include <string.h>

static void put_text(Yaml *map, const char *key, const char *text, Arena *arena) {
  *yaml_put(map, key, arena) = (Yaml){.key = key, .text = text};
}

static void put_step(Yaml *map, const char *key, uint32_t step, Arena *arena) {
  put_text(map, key, arena_adopt(arena, memory_printf("%u", step)), arena);
}

static void keep_keys(Yaml *map, bool (*is_kept)(const char *key)) {
  size_t kept = 0;
  for (size_t i = 0; i < map->count; i++)
    if (is_kept(map->items[i].key)) map->items[kept++] = map->items[i];
  map->count = kept;
}

static bool is_lasting(const char *key) {
  return strcmp(key, "set") == 0;
}

static void keep_parameters(Yaml *set, const Model *model) {
  size_t kept = 0;
  for (size_t i = 0; i < set->count; i++)
    if (yaml_get(yaml_get(model->document, "parameters"), set->items[i].key))
      set->items[kept++] = set->items[i];
  set->count = kept;
}

// Leaves what the event has set for good, which may be nothing.
static bool keep_lasting(Yaml *event, const Model *model, Arena *arena) {
  if (!yaml_get(event, "set") || yaml_get(event, "lasts")) return false;
  keep_keys(event, is_lasting);
  keep_parameters(&event->items[0], model);
  put_step(event, "at", 1, arena);
  return event->items[0].count > 0;
}

// The new clock starts at 0. Of an event that is past, only its change to parameters lasts.
static bool move_event(Yaml *event, const Model *model, Schedule schedule, uint32_t step, Arena *arena) {
  if (schedule.every == 0) return true;
  if (schedule.guard && node_is(schedule.guard, 0)) return false;
  if (schedule.until > step) {
    if (yaml_get(event, "until")) put_step(event, "until", schedule.until - step, arena);
    for (const char *const *key = KEYS("at", "from"); *key; key++)
      if (yaml_get(event, *key))
        put_step(event, *key, schedule.from > step ? schedule.from - step : 1, arena);
    return true;
  }
  return yaml_get(event, "at") && keep_lasting(event, model, arena);
}

static uint32_t step_fired(const Recorder *recorder, const EventTiming *timing) {
  return timing->fired == NO_INDEX ? 0 : (uint32_t)simulation_fact(recorder->simulation, timing->fired);
}

// A model cannot say that an event is waiting out its delay, or has part of its time left.
static bool check_events(const Recorder *recorder, Error *error) {
  const Model *model = recorder->model;
  size_t count = 0;
  const Yaml *events = loader_items(yaml_get(model->document, "events"), &count);
  for (size_t i = 0; i < count; i++) {
    const EventTiming *timing = &model->event_timings.items[i];
    uint32_t fired = step_fired(recorder, timing);
    bool is_under_way = fired > 0 && timing->lasts > simulation_steps_taken(recorder->simulation) - fired;
    for (uint32_t bit = 0; bit < timing->delay && !(timing->is_once && fired > 0); bit += BITS_IN_A_FACT)
      is_under_way |=
          simulation_fact(recorder->simulation, timing->first_delayed + (int)(bit / BITS_IN_A_FACT)) != 0;
    if (is_under_way)
      return error_at(error, events[i].origin,
                      "this event is under way, and a model starts with none that is; save a checkpoint, or "
                      "wait until it is over");
  }
  return true;
}

// The saved model would have another network, or go through the same dates again.
static bool check_restart(const Model *model, Error *error) {
  const Yaml *links = yaml_get(model->document, "links"),
             *date = yaml_get(yaml_get(model->document, "time"), "start");
  if (!links && !date) return true;
  return error_at(error, (links ? links : date)->key_origin,
                  "a saved model would not have this run's %s; save a checkpoint", links ? "links" : "date");
}

static bool sets_globals(const Model *model, const Yaml *event) {
  const Yaml *set = yaml_get(event, "set");
  bool does = false;
  for (size_t i = 0; set && i < set->count; i++)
    does |= yaml_get(yaml_get(model->document, "globals"), set->items[i].key) != NULL;
  return does;
}

// Those that now come at step 1 must stay in the order in which they came, and those that set globals in the
// order written.
static void move_events(Yaml *root, const Recorder *recorder, uint32_t step, Arena *arena) {
  const Model *model = recorder->model;
  size_t count = 0, kept = 0;
  Yaml *events = loader_items(yaml_get(root, "events"), &count), *moved = ARENA_NEW(arena, Yaml, count);
  uint32_t *began = ARENA_NEW(arena, uint32_t, count);
  for (size_t i = 0; i < count; i++) {
    const EventTiming *timing = &model->event_timings.items[i];
    Schedule schedule = timing->schedule;
    uint32_t fired = step_fired(recorder, timing);
    bool is_spent = fired > 0 && (timing->is_once || yaml_get(&events[i], "at"));
    if (is_spent) schedule.from = fired;
    if (!is_spent && timing->fired != NO_INDEX && schedule.until <= step) continue;
    if (is_spent ? !keep_lasting(&events[i], model, arena)
                 : !move_event(&events[i], model, schedule, step, arena))
      continue;
    size_t at = kept++;
    for (; at > 0 && began[at - 1] > schedule.from && !sets_globals(model, &events[i]) &&
           !sets_globals(model, &moved[at - 1]);
         at--) {
      moved[at] = moved[at - 1];
      began[at] = began[at - 1];
    }
    moved[at] = events[i];
    began[at] = schedule.from;
  }
  if (count > 0)
    *yaml_get(root, "events") =
        (Yaml){.kind = YAML_LIST, .key = "events", .text = "", .items = moved, .count = kept};
}

static const char *text_of(const Fact *fact, double value, Arena *arena) {
  if (fact->category)
    return arena_adopt(arena,
                       memory_printf("%s.%s", fact->category->name, fact->category->labels[(size_t)value]));
  if (fact->kind == VALUE_TRUTH) return value != 0 ? "true" : "false";
  if (isinf(value)) return value > 0 ? "infinity" : "-infinity";
  return arena_adopt(arena, memory_printf("%s", number_exact(value).text));
}

static void put_facts(Yaml *root, const Recorder *recorder, Arena *arena) {
  const Model *model = recorder->model;
  for (int index = 0; (size_t)index < model->facts.count; index++) {
    const Fact *fact = &model->facts.items[index];
    double value = simulation_fact(recorder->simulation, index);
    if (fact->role == FACT_GLOBAL)
      put_text(yaml_get(root, "globals"), fact->name, text_of(fact, value, arena), arena);
    if (fact->role != FACT_OF_THING || fact->read_only || value == fact->start || !isfinite(value)) continue;
    const char *name = strchr(fact->name, '.') + 1;
    Yaml *object =
             yaml_get(yaml_get(root, "objects"),
                      arena_adopt(arena, memory_printf("%.*s", (int)(name - 1 - fact->name), fact->name))),
         *state = yaml_get(object, "state");
    put_text(yaml_get(state, name) ? state : object, name, text_of(fact, value, arena), arena);
  }
}

// Agents that a feature moves, such as vehicles, cannot start from a snapshot, so their model keeps its own
// start.
static void write_model(const Recorder *recorder, const char *snapshot, const char *path, Error *error) {
  const Model *model = recorder->model;
  uint32_t step = simulation_steps_taken(recorder->simulation);
  Arena arena = {0};
  Yaml *root = yaml_copy(model->document, &arena);
  move_events(root, recorder, step, &arena);
  put_facts(root, recorder, &arena);
  size_t count = 0;
  for (Yaml *interest =
           loader_items(yaml_get(yaml_get(yaml_get(root, "observers"), "sharing"), "interest"), &count);
       count-- > 0; interest++)
    if (strcmp(interest->origin.file, model->path) != 0) put_step(interest, "from", 0, &arena);
  if (!model->guided) {
    put_text(root, "start", "", &arena);
    put_text(yaml_get(root, "start"), "snapshot", snapshot, &arena);
  }
  char *text = arena_adopt(&arena, yaml_to_text(root, path, error));
  char *heading = arena_adopt(&arena, memory_printf("# The world of a run at its step %u.\n", step));
  if (text) whole_file_write(path, heading, text, error);
  arena_free(&arena);
}

// A step comes twice after Load or --overwrite, and what was saved the first time stays.
static char *unused_stem(const Recorder *recorder, uint32_t step) {
  for (unsigned count = 1;; count++) {
    char name[64];
    snprintf(name, sizeof name,
             count > 1 ? FOLDER_WORLDS "/step-%010u-%u.h5" : FOLDER_WORLDS "/step-%010u.h5", step, count);
    if (comm_any(recorder->comm, recorder->comm->rank == 0 && folder_has(recorder->folder, name))) continue;
    *strrchr(name, '.') = '\0';
    return folder_file(recorder->folder, name);
  }
}

char *save_as_model_save(Recorder *recorder, Error *error) {
  const Model *model = recorder->model;
  if (!check_events(recorder, error) || !check_restart(model, error)) return NULL;
  Extract all = output_everything(model);
  Snapshot snapshot = simulation_snapshot(recorder->simulation, &all);
  snapshot.provenance = recorder->provenance;
  char *folder = folder_file(recorder->folder, FOLDER_WORLDS), *stem = unused_stem(recorder, snapshot.step),
       *state = memory_printf("%s.h5", stem), *path = memory_printf("%s.yaml", stem);
  free(stem);
  bool leads = recorder->comm->rank == 0;
  if (leads) folder_create(folder, error);
  if (comm_agree(recorder->comm, error) && snapshot_write(&snapshot, state, recorder->comm, error) && leads)
    write_model(recorder, strrchr(state, '/') + 1, path, error);
  free(folder);
  free(state);
  if (comm_agree(recorder->comm, error)) return path;
  free(path);
  return NULL;
}
