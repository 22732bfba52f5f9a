// Computes the fields that spread along the arcs between sites.
#include "features/sites/fields.h"

#include <inttypes.h>
#include <string.h>

// What an emitter will reach is asked for this many turns before its own.
enum { AHEAD = 4 };

// Lanes that wait for a formula, each for a site.
typedef struct {
  SiteFields *fields;
  const SiteField *field;
  FieldRecord *record;
  FieldValues *values;
  Error *error;
  size_t count;
  Row sites[BLOCK];
  double inputs[COMPOSE_INPUTS][BLOCK];
} FormulaBatch;

static const Routine *compile(Machine *machine, const Node *formula) {
  return routine_compile(&machine->library, &(Recipe){.results = {formula}});
}

void site_fields_init(SiteFields *fields, Machine *machine) {
  const Model *model = machine->world->model;
  *fields = (SiteFields){.machine = machine};
  for (size_t i = 0; i < site_settings(model)->field_count; i++) {
    const SiteField *field = &site_settings(model)->fields[i];
    FieldRecord *record = &fields->records[i];
    record->diffusion = compile(machine, field->diffusion);
    record->compose = compile(machine, field->compose);
    node_list_settings(field->diffusion, &record->settings);
    node_list_settings(field->compose, &record->settings);
    for (size_t k = 0; k < field->source_count; k++) {
      node_list_settings(field->sources[k].intensity, &record->settings);
      node_list_settings(field->sources[k].payload, &record->settings);
    }
  }
}

static void forget_distances(FieldRecord *record) {
  for (size_t k = 0; k < MAX_FIELD_SOURCES; k++) {
    free(record->distances[k]);
    record->distances[k] = NULL;
  }
}

void site_fields_free(SiteFields *fields) {
  for (FieldRecord *record = fields->records; record < fields->records + MAX_SITE_FIELDS; record++) {
    free((void *)record->settings.items);
    forget_distances(record);
    free(record->emitters.items);
    free(record->reached.items);
  }
  free(fields->emitters.items);
  free(fields->tallies.items);
  reach_free(&fields->reach);
}

static const double *evaluate(FormulaBatch *batch, const Routine *formula, const char *name) {
  Machine *machine = batch->fields->machine;
  Frame frame;
  frame.count = batch->count;
  for (int i = 0; i < COMPOSE_INPUTS; i++) machine->inputs[i] = batch->inputs[i];
  machine_run(machine, formula, &frame);
  const double *values = routine_results(formula)[0];
  bool is_spoilt = false;
  for (size_t i = 0; i < batch->count; i++) is_spoilt |= isnan(values[i]);
  if (is_spoilt)
    error_at(batch->error, batch->field->origin,
             "at step %u, the %s of field '%s' is not a number; guard against 0 / 0, and against the root or "
             "log of a negative",
             machine->world->step, name, batch->field->name);
  return values;
}

static void diffuse(FormulaBatch *batch) {
  const double *values = evaluate(batch, batch->record->diffusion, "diffusion"),
               *payloads = batch->inputs[DIFFUSION_PAYLOAD];
  const Node *compose = batch->field->compose;
  bool follows_least = compose->op == OP_INPUT && compose->index == COMPOSE_MIN;
  RowList *reached = &batch->record->reached;
  LIST_RESERVE(*reached, reached->count + batch->count);
  LIST_RESERVE(batch->fields->tallies, reached->count + batch->count);
  SiteTally *tallies = batch->fields->tallies.items;
  for (size_t i = 0; i < batch->count; i++) {
    uint32_t *link = &batch->values->entry_of[batch->sites[i]];
    double value = values[i];
    if (*link == 0) {
      tallies[reached->count] = (SiteTally){value, value, value, payloads[i], 1};
      reached->items[reached->count++] = batch->sites[i];
      *link = (uint32_t)reached->count;
      continue;
    }
    SiteTally *tally = &tallies[*link - 1];
    bool leads = follows_least ? value < tally->least : value > tally->most;
    *tally = (SiteTally){tally->sum + value, greater_of(value, tally->most), lesser_of(value, tally->least),
                         leads ? payloads[i] : tally->payload, tally->count + 1};
  }
  batch->count = 0;
}

static inline void arrive(FormulaBatch *batch, Row site, double intensity, double payload, double distance) {
  __builtin_prefetch(batch->values->entry_of + site);
  batch->sites[batch->count] = site;
  batch->inputs[DIFFUSION_INTENSITY][batch->count] = intensity;
  batch->inputs[DIFFUSION_PAYLOAD][batch->count] = payload;
  batch->inputs[DIFFUSION_DISTANCE][batch->count] = distance;
  if (++batch->count == BLOCK) diffuse(batch);
}

static void compose(FormulaBatch *batch) {
  const RowList *reached = &batch->record->reached;
  FieldValues *values = batch->values;
  LIST_RESIZE(values->intensity, 1 + reached->count);
  if (batch->field->has_payload) LIST_RESIZE(values->payload, 1 + reached->count);
  for (size_t first = 0; first < reached->count; first += BLOCK) {
    batch->count = reached->count - first < BLOCK ? reached->count - first : BLOCK;
    for (size_t i = 0; i < batch->count; i++) {
      const SiteTally *tally = &batch->fields->tallies.items[first + i];
      batch->inputs[COMPOSE_SUM][i] = tally->sum;
      batch->inputs[COMPOSE_MAX][i] = tally->most;
      batch->inputs[COMPOSE_MIN][i] = tally->least;
      batch->inputs[COMPOSE_COUNT][i] = tally->count;
      if (batch->field->has_payload) values->payload.items[1 + first + i] = tally->payload;
    }
    memcpy(values->intensity.items + 1 + first, evaluate(batch, batch->record->compose, "composition"),
           batch->count * sizeof(double));
  }
}

static void mark_source(World *world, const FieldSource *source, Mark *marks, Error *error) {
  const SiteGraph *graph = &sites_of(world)->graph;
  const Region *region =
      source->region == NO_INDEX ? NULL : world->model->regions.items[source->region].shape;
  uint64_t *found = NEW(uint64_t, source->id_count + 1), *inside = &found[source->id_count];
  for (Row row = 0; row < graph->table.count; row++) {
    bool emits = region && row < graph->table.owned &&
                 region_contains(region, box_point_finely(world->box, graph->position[row], 0));
    marks[row].distance = emits ? 0 : INFINITY;
    *inside += emits;
  }
  for (size_t i = 0; i < source->id_count; i++) {
    Row row = site_graph_row(graph, source->ids[i]);
    found[i] = row < graph->table.owned;
    if (found[i]) marks[row].distance = 0;
  }
  comm_sum(world->comm, found, source->id_count + 1);
  if (region && *inside == 0)
    error_at(error, source->origin,
             "no site lies in the source's region; widen that, or narrow the spacing of the sites");
  for (size_t i = 0; i < source->id_count; i++)
    if (!found[i])
      error_at(error, source->origin, "there is no site %" PRIu64 "; correct the source's 'sites'",
               source->ids[i]);
  free(found);
}

static double *measure_from(World *world, const SiteField *field, const FieldSource *source, Error *error) {
  SiteGraph *graph = &sites_of(world)->graph;
  Mark *marks = NEW(Mark, graph->table.count);
  double *distances = NEW(double, graph->table.count);
  mark_source(world, source, marks, error);
  paths_spread(graph, marks, field->range * RANGE_SLACK, world->comm);
  for (Row row = 0; row < graph->table.count; row++) distances[row] = marks[row].distance;
  free(marks);
  return distances;
}

static void foresee(const FormulaBatch *batch, const SiteGraph *graph, size_t turn) {
  const Emitters *emitters = &batch->record->emitters;
  if (turn + 2 * AHEAD < emitters->count)
    __builtin_prefetch(graph->stencil_of + emitters->items[turn + 2 * AHEAD].site);
  if (turn + AHEAD >= emitters->count) return;
  Row rows[MAX_FORESEEN];
  size_t count = paths_foresee(graph, (Row)emitters->items[turn + AHEAD].site,
                               batch->field->range * RANGE_SLACK, &batch->fields->reach, rows);
  for (size_t i = 0; i < count; i++) __builtin_prefetch(batch->values->entry_of + rows[i]);
}

// Sources come in the order written, and then agents in that of their sites, so that every sum has one order.
static void spread(FormulaBatch *batch) {
  const Machine *machine = batch->fields->machine;
  const SiteGraph *graph = &sites_of(machine->world)->graph;
  const SiteField *field = batch->field;
  Reach *reach = &batch->fields->reach;
  for (size_t k = 0; k < field->source_count; k++) {
    double intensity = machine->values[field->sources[k].intensity->serial],
           payload = machine->values[field->sources[k].payload->serial];
    const double *distances = batch->record->distances[k];
    for (Row row = 0; intensity != 0 && row < graph->table.count; row++)
      if (isfinite(distances[row])) arrive(batch, row, intensity, payload, distances[row]);
  }
  for (size_t i = 0; i < batch->record->emitters.count; i++) {
    Emitter emitter = batch->record->emitters.items[i];
    foresee(batch, graph, i);
    paths_reach(graph, (Row)emitter.site, field->range * RANGE_SLACK, reach);
    for (size_t k = 0; k < reach->count; k++)
      arrive(batch, reach->rows[k], emitter.intensity, emitter.payload, reach->distances[k]);
  }
  diffuse(batch);
}

static int by_site(const void *first, const void *second) {
  const Emitter *a = first, *b = second;
  return (a->site_id > b->site_id) - (a->site_id < b->site_id);
}

// Returns whether they differ from the last.
static bool list_emitters(SiteFields *fields, const SiteField *field, FieldRecord *record) {
  if (field->emission == NO_INDEX) return false;
  const Agents *agents = &fields->machine->world->agents;
  const double *intensity = agents->variable[field->emission + EMISSION_INTENSITY],
               *payload = agents->variable[field->emission + EMISSION_PAYLOAD];
  Emitters now = fields->emitters, before = record->emitters;
  now.count = 0;
  for (Row row = 0; row < agents->table.count; row++)
    if (intensity[row] != 0)
      LIST_PUSH(now, (Emitter){site_columns(agents)->site[row], site_columns(agents)->site_row[row],
                               intensity[row], payload[row]});
  if (now.count > 1) qsort(now.items, now.count, sizeof(Emitter), by_site);
  record->emitters = now;
  fields->emitters = before;
  // NOLINTNEXTLINE: the bits are what matters
  return now.count != before.count ||
         (now.count > 0 && memcmp(now.items, before.items, now.count * sizeof(Emitter)) != 0);
}

static void update(SiteFields *fields, size_t index, Error *error) {
  World *world = fields->machine->world;
  const SiteField *field = &site_settings(world->model)->fields[index];
  FieldRecord *record = &fields->records[index];
  FieldValues *values = &sites_of(world)->fields[index];
  uint64_t hash = nodes_hash(&record->settings, fields->machine->values, 0);
  bool is_new = record->layouts != sites_of(world)->layouts;
  if (!list_emitters(fields, field, record) && !is_new && hash == record->hash) return;
  record->layouts = sites_of(world)->layouts;
  record->hash = hash;
  if (is_new) forget_distances(record);
  for (size_t k = 0; is_new && k < field->source_count; k++)
    record->distances[k] = measure_from(world, field, &field->sources[k], error);
  for (size_t i = 0; !is_new && i < record->reached.count; i++)
    values->entry_of[record->reached.items[i]] = 0;
  record->reached.count = 0;
  FormulaBatch batch = {.fields = fields, .field = field, .record = record, .values = values, .error = error};
  spread(&batch);
  compose(&batch);
  if (field->emission == NO_INDEX && record->settings.count == 0) {
    forget_distances(record);
    field_values_condense(values);
    free(record->reached.items);
    record->reached = (RowList){0};
  }
  fields->computed++;
}

void site_fields_update(SiteFields *fields, Error *error) {
  const World *world = fields->machine->world;
  size_t count = site_settings(world->model)->field_count;
  if (count == 0) return;
  machine_prepare(fields->machine);
  for (size_t i = 0; i < count; i++) update(fields, i, error);
}
