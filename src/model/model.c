// Makes and frees a model, and answers simple questions about one.
#include "model/model.h"

#include "formats/yaml.h"
#include "geometry/solid_index.h"

#include <string.h>

Model *model_create(void) {
  Model *model = NEW(Model, 1);
  model->space = &BOX_SPACE;
  features_number();
  FOR_FEATURES (feature, FEATURES, settings_size)
    model->settings[feature->slot] = arena_allocate(&model->arena, 1, feature->settings_size);
  return model;
}

static void type_free(Type *type) {
  for (size_t i = 0; i < type->rules.count; i++) {
    free((void *)type->rules.items[i].conditions.items);
    free(type->rules.items[i].actions.items);
    free(type->rules.items[i].invitations.items);
  }
  free(type->rules.items);
  free(type->defaults.items);
}

void model_free(Model *model) {
  if (!model) return;
  FOR_FEATURES (feature, FEATURES, free_settings) feature->free_settings(model);
  for (size_t i = 0; i < model->types.count; i++) type_free(&model->types.items[i]);
  for (size_t i = 0; i < model->start.count; i++) free(model->start.items[i].settings.items);
  for (size_t i = 0; i < model->sources.count; i++) free(model->sources.items[i].settings.items);
  for (size_t i = 0; i < model->routes.count; i++) route_free(model->routes.items[i].route);
  for (size_t i = 0; i < model->sparse_places.count; i++) cover_free(&model->sparse_places.items[i].cover);
  free(model->sparse_places.items);
  solid_index_free(model->wall_index);
  for (size_t i = model->regions.count; i-- > 0;) region_free(model->regions.items[i].shape);
  void *lists[] = {(void *)model->warnings.items,
                   model->inputs.items,
                   model->requirements.items,
                   model->parameters.items,
                   model->regions.items,
                   model->routes.items,
                   model->walls.items,
                   model->fields.items,
                   model->types.items,
                   model->start.items,
                   model->sources.items,
                   model->searches.items,
                   model->passes.items,
                   model->native_calls.items,
                   model->cluster_questions.items,
                   model->measures.items,
                   model->processes.items,
                   model->observers.items,
                   model->objects.items,
                   model->lines.items,
                   model->facts.items,
                   model->fact_events.items,
                   model->event_timings.items,
                   model->replacements.items,
                   model->physics.springs.items,
                   model->measure_tables.items};
  for (size_t i = 0; i < LENGTH(lists); i++) free(lists[i]);
  building_free(&model->building);
  graph_free(&model->graph);
  arena_free(&model->arena);
  free(model);
}

Extract output_everything(const Model *model) {
  Extract all = {.types = model_all_types(model), .region = NO_INDEX, .parent = true};
  for (int field = 0; (size_t)field < model->fields.count; field++) {
    const Field *about = &model->fields.items[field];
    all.fields[field] = (field != FIELD_COHESION || model->physics.cohesive) &&
                        (about->access != FIELD_HIDDEN || about->shown_as) &&
                        (!model->patches || about->holders != model->patches);
  }
  return all;
}

static bool is_among(const StringList *texts, const char *text) {
  bool found = false;
  for (size_t i = 0; i < texts->count; i++) found |= strcmp(texts->items[i], text) == 0;
  return found;
}

bool extract_takes(const Extract *extract, const char *key, bool usually) {
  return usually ? !is_among(&extract->switched_off, key) : is_among(&extract->switched_on, key);
}

int types_find(const Model *model, const char *name) {
  for (size_t i = 0; i < model->types.count; i++)
    if (strcmp(model->types.items[i].name, name) == 0) return (int)i;
  return NO_INDEX;
}

int fields_find(const Model *model, const char *name) {
  for (size_t i = 0; i < model->fields.count; i++)
    if (strcmp(model->fields.items[i].name, name) == 0) return (int)i;
  return NO_INDEX;
}

int model_process_including(const Model *model, const char *name) {
  for (size_t i = 0; i < model->processes.count; i++)
    for (size_t k = 0; k < model->processes.items[i].include_count; k++)
      if (strcasecmp(model->processes.items[i].includes[k].text, name) == 0) return (int)i;
  return NO_INDEX;
}

void model_print_warnings(const Model *model) {
  for (size_t i = 0; i < model->observers.count; i++)
    if (model->observers.items[i].warning)
      fprintf(stderr, "holon: warning: %s\n", model->observers.items[i].warning);
  for (size_t i = 0; i < model->warnings.count; i++)
    fprintf(stderr, "holon: warning: %s\n", model->warnings.items[i]);
}

bool model_abstracts(const Model *model) {
  bool any = false;
  for (size_t i = 0; i < model->observers.count; i++) any |= model->observers.items[i].on;
  return any;
}

void model_index_walls(Model *model) {
  Bounds space = {model->box.origin, vec_add(model->box.origin, model->box.size)};
  IndexedSolid *solids = NEW(IndexedSolid, model->walls.count + 1);
  model->within_walls = (Bounds){bounds_empty().high, bounds_empty().low};
  for (size_t i = 0; i < model->walls.count; i++) {
    const Wall *wall = &model->walls.items[i];
    solids[i] = (IndexedSolid){model->regions.items[wall->region].shape, wall->keeps_inside};
    if (wall->keeps_inside && wall->except == NO_INDEX)
      model->within_walls = bounds_intersection(model->within_walls, region_bounds(solids[i].region));
  }
  model->wall_index = solid_index_create(solids, model->walls.count, space);
  free(solids);
}

double model_open_volume(const Model *model, int region) {
  double volume = box_volume(&model->box);
  for (size_t i = 0; i < model->walls.count; i++) {
    const Wall *wall = &model->walls.items[i];
    if (wall->keeps_inside) volume = fmin(volume, region_volume(model->regions.items[wall->region].shape));
  }
  return region == NO_INDEX ? volume : fmin(volume, region_volume(model->regions.items[region].shape));
}

const SparsePlace *model_sparse_place(const Model *model, int region) {
  for (size_t i = 0; i < model->sparse_places.count; i++)
    if (model->sparse_places.items[i].region == region) return &model->sparse_places.items[i];
  return NULL;
}

char *model_resolved_text(const Model *model, Error *error) {
  return yaml_to_text(model->document, model->path, error);
}
