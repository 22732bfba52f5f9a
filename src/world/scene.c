// Applies the changes that rules and events make to facts.
#include "world/scene.h"

#include "base/contest.h"
#include "base/exact.h"
#include "base/random.h"
#include "partition/sparse_exchange.h"

#include <string.h>

void scene_init(Scene *scene, const Model *model) {
  *scene = (Scene){.model = model,
                   .facts = NEW(double, model->facts.count),
                   .solid = NEW(bool, model->objects.count),
                   .opaque = NEW(bool, model->objects.count),
                   .layout = 1,
                   .crossings = NEW(int64_t, model->facts.count)};
  table_init(&scene->table, "facts");
  TABLE_ADD(&scene->table, "value", COLUMN_F64, 0, scene->stored);
}

void scene_free(Scene *scene) {
  table_free(&scene->table);
  free(scene->facts);
  free(scene->solid);
  free(scene->opaque);
  free(scene->crossings);
}

static void summarise(Scene *scene) {
  const Model *model = scene->model;
  for (size_t i = 0; i < model->objects.count; i++) {
    const Object *object = &model->objects.items[i];
    bool shut = scene->facts[object->present] != 0 && scene->facts[object->open] == 0;
    scene->layout += scene->solid[i] != (shut && object->solid);
    scene->solid[i] = shut && object->solid;
    scene->opaque[i] = shut && object->opaque;
  }
  for (Row row = 0; row < scene->table.owned; row++) scene->stored[row] = scene->facts[row];
}

void scene_start(Scene *scene, Comm *comm) {
  const Model *model = scene->model;
  Table *table = &scene->table;
  size_t count = model->facts.count;
  if (count == 0) return;
  uint64_t *bits = NEW(uint64_t, count + 1);
  for (Row row = 0; row < table->owned; row++)
    if (table->id[row] - 1 < count) memcpy(&bits[table->id[row] - 1], &scene->stored[row], sizeof *bits);
  bits[count] = table->owned;
  comm_sum(comm, bits, count + 1);
  memcpy(scene->facts, bits, count * sizeof *bits);
  for (size_t i = 0; bits[count] == 0 && i < count; i++) scene->facts[i] = model->facts.items[i].start;
  free(bits);
  table->owned = 0;
  table_append(table, comm->rank == 0 ? count : 0);
  for (Row row = 0; row < table->owned; row++) table->id[row] = row + 1;
  summarise(scene);
}

static bool store(Scene *scene, int fact, double value, Origin origin, uint32_t step, Error *error) {
  if (isnan(value))
    return error_at(error, origin,
                    "at step %u, the value for '%s' is not a number; guard against 0/0, and the root or log "
                    "of a negative",
                    step, scene->model->facts.items[fact].name);
  scene->facts[fact] = value + 0; // there is one zero
  return true;
}

void scene_keep(Scene *scene, int fact, double value) {
  scene->facts[fact] = isnan(value) ? NAN : value + 0; // processors differ in the sign that they give a NaN
  if ((Row)fact < scene->table.owned) scene->stored[fact] = scene->facts[fact];
}

bool scene_set(Scene *scene, int fact, double value, Origin origin, uint32_t step, Error *error) {
  bool stored = store(scene, fact, value, origin, step, error);
  if (scene->model->facts.items[fact].role == FACT_OF_THING)
    summarise(scene);
  else
    scene_keep(scene, fact, scene->facts[fact]);
  return stored;
}

void scene_note_move(Scene *scene, Vec from, Vec to) {
  const Model *model = scene->model;
  for (size_t i = 0; i < model->lines.count; i++) {
    const Line *line = &model->lines.items[i];
    Vec2 along = vec2_sub(line->to, line->from), before = vec2_sub(vec2_of(from), line->from),
         after = vec2_sub(vec2_of(to), line->from);
    bool was_left = vec2_cross(along, before) > 0;
    if (was_left == (vec2_cross(along, after) > 0) ||
        building_floor_at(&model->building, from.z) != line->floor)
      continue;
    Vec2 way = vec2_sub(after, before);
    double share = vec2_cross(before, way) / vec2_cross(along, way);
    scene->crossings[line->facts + (was_left ? LINE_FORWARD : LINE_BACKWARD)] += share >= 0 && share <= 1;
  }
}

// All that one rank, or all ranks, would do to a fact.
typedef struct {
  uint64_t fact;
  Contender setter; // its id is 0 if there is none
  double value;
  ExactSum added;
} FactChange;

static void merge(SparseExchange *changes, Map *index, const FactChange *change) {
  uint32_t at = map_add(index, change->fact + 1, (uint32_t)sparse_count(changes));
  if (at == sparse_count(changes)) {
    sparse_send(changes, 0, change);
    return;
  }
  FactChange *known = sparse_record(changes, at);
  exact_merge(&known->added, &change->added);
  if (change->setter.id && (!known->setter.id || contest_order(change->setter, known->setter) <= 0))
    *known = (FactChange){change->fact, change->setter, change->value, known->added};
}

// A rule makes its requests for a block of agents at a time. Returns how many it has added.
static size_t add_run(ExactSum *sum, const Request *first, size_t most) {
  double terms[256];
  size_t count = 0;
  do terms[count] = first[count].value.x;
  while (++count < most && count < LENGTH(terms) && first[count].action == first->action &&
         !isnan(first[count].value.x));
  exact_add_all(sum, terms, count);
  return count;
}

static SparseExchange gather_changes(Scene *scene, const Requests *requests, const uint64_t *ids,
                                     uint32_t step, Error *error) {
  SparseExchange changes = SPARSE_EXCHANGE_OF(FactChange);
  Map index = {0};
  RandomKey key = contest_key(scene->model->seed, step);
  for (size_t i = 0; i < requests->count; i++) {
    const Request *request = &requests->items[i];
    const Action *action = request->action;
    if (action->kind != ACTION_SET_FACT && action->kind != ACTION_ADD_FACT) continue;
    if (isnan(request->value.x)) store(scene, action->subject, NAN, action->origin, step, error);
    FactChange change = {.fact = (uint64_t)action->subject, .value = request->value.x};
    if (action->kind == ACTION_SET_FACT)
      change.setter = contest_enter(key, ids[request->row], change.fact);
    else
      i += add_run(&change.added, request, requests->count - i) - 1;
    merge(&changes, &index, &change);
  }
  for (size_t i = 0; i < 2 * scene->model->lines.count; i++) {
    FactChange change = {.fact = (uint64_t)scene->model->lines.items[i / 2].facts + i % 2};
    if (scene->crossings[change.fact] == 0) continue;
    exact_add(&change.added, (double)scene->crossings[change.fact]);
    scene->crossings[change.fact] = 0;
    merge(&changes, &index, &change);
  }
  map_free(&index);
  return changes;
}

static void time_crossings(Scene *scene, const Map *changed, uint32_t step) {
  for (size_t i = 0; i < scene->model->lines.count; i++) {
    uint64_t first = (uint64_t)scene->model->lines.items[i].facts;
    if (map_find(changed, first + LINE_FORWARD + 1) == MAP_ABSENT &&
        map_find(changed, first + LINE_BACKWARD + 1) == MAP_ABSENT)
      continue;
    double *facts = scene->facts + first;
    facts[LINE_LAST] = step * scene->model->dt;
    if (facts[LINE_FIRST] == 0) facts[LINE_FIRST] = facts[LINE_LAST];
  }
}

void scene_commit(Scene *scene, const Requests *requests, const uint64_t *ids, uint32_t step, Comm *comm,
                  Error *error) {
  const Model *model = scene->model;
  if (model->lines.count == 0 && !(model->action_kinds & (1U << ACTION_SET_FACT | 1U << ACTION_ADD_FACT)))
    return;
  SparseExchange by_rank = gather_changes(scene, requests, ids, step, error),
                 changes = SPARSE_EXCHANGE_OF(FactChange);
  Map index = {0};
  sparse_exchange(&by_rank, comm);
  for (size_t i = 0; i < sparse_count(&by_rank); i++) merge(&changes, &index, sparse_record(&by_rank, i));
  sparse_broadcast(&changes, comm);
  for (size_t i = 0; i < sparse_count(&changes); i++) {
    const FactChange *change = sparse_record(&changes, i);
    map_add(&index, change->fact + 1, 0);
    store(scene, (int)change->fact,
          (change->setter.id ? change->value : scene->facts[change->fact]) + exact_value(&change->added),
          (Origin){model->path, 0}, step, error);
  }
  time_crossings(scene, &index, step);
  if (index.count > 0) summarise(scene);
  map_free(&index);
  sparse_free(&by_rank);
  sparse_free(&changes);
}
