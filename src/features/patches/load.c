// Reads `patches`, which become the last of the model's types, and refuses what no patch can do.
#include "features/patches/load.h"

#include "features/keys/transfers.h"
#include "features/patches/placement.h"
#include "language/as_written.h"

#include <string.h>

// A side may be this far from a whole number of patches, as when their size is 1 / 3.
static const double rounding = 1e-9;
// So that a cell spans some steps of position.
static const double most_along_axis = 1e8;

static void read_tiling(Loader *loader, const Yaml *yaml) {
  const Box *box = &loader->model->box;
  PatchTiling *tiling = &patch_settings(loader->model)->tiling;
  const Yaml *size = yaml_get(yaml, "size");
  Origin origin = size ? size->origin : yaml->key_origin;
  *tiling = (PatchTiling){box, loader_number(loader, size, POSITIVE, 1), {1, 1, 1}, 0};
  double slots = 1, total = 1;
  for (int axis = 0; axis < box->dimensions; axis++) {
    double exact = box->size.at[axis] / tiling->size, count = round(exact);
    if (count < 1 || fabs(exact - count) > rounding * count)
      loader_fail(
          loader, origin,
          "the space is %.10g patches of size %g along %c; make that a whole number, by the 'size' of either",
          exact, tiling->size, "xyz"[axis]);
    if (count > most_along_axis)
      loader_fail(loader, origin,
                  "there are %g patches along %c, and the limit is %g; give them a larger 'size'", count,
                  "xyz"[axis], most_along_axis);
    tiling->counts[axis] = (uint32_t)count;
    total *= count;
    slots *= count + 1;
  }
  if (slots > MAX_PATCHES)
    loader_fail(loader, origin,
                "there are %.3g patches, and the limit is about %g; give them a larger 'size'", total,
                (double)MAX_PATCHES);
  tiling->total = (uint32_t)total;
}

// Notes the variables that are written {raster: FILE}, and declares them as numbers in a copy of the map.
static void take_rasters(Loader *loader, Yaml *state) {
  PatchSettings *settings = patch_settings(loader->model);
  Yaml *written = state->items;
  loader_expect_map(loader, state, "'state'");
  settings->rasters = ARENA_NEW(&loader->model->arena, PatchRaster, state->count);
  state->items = ARENA_NEW(&loader->model->arena, Yaml, state->count);
  for (size_t i = 0; i < state->count; i++) {
    const Yaml *entry = &written[i];
    state->items[i] = *entry;
    if (!yaml_get(entry, "raster") && !yaml_get(entry, "file")) continue;
    loader_check_keys(loader, entry, "a variable from a file", KEYS("raster", "missing", "encoding"));
    const Yaml *encoding = yaml_get(entry, "encoding");
    settings->rasters[settings->raster_count++] =
        (PatchRaster){.name = entry->key,
                      .path = inputs_read(loader, yaml_get(entry, "raster"), true).path,
                      .encoding = encoding ? loader_text(loader, encoding) : NULL,
                      .missing = loader_number(loader, yaml_get(entry, "missing"), ANY_NUMBER, NAN)};
    state->items[i] =
        (Yaml){.origin = entry->origin, .text = "0", .key = entry->key, .key_origin = entry->key_origin};
  }
}

// Their values are there before the other starting values are worked out.
static void drop_defaults_of_rasters(Model *model) {
  PatchSettings *settings = patch_settings(model);
  ActionList *defaults = &model->types.items[settings->type].defaults;
  for (size_t i = 0; i < settings->raster_count; i++) {
    int field = settings->rasters[i].field = fields_find(model, settings->rasters[i].name);
    size_t kept = 0;
    for (size_t k = 0; k < defaults->count; k++)
      if (defaults->items[k].field != field) defaults->items[kept++] = defaults->items[k];
    defaults->count = kept;
  }
}

// The keys that patches have in common with a type.
static Yaml as_type(Loader *loader, const Yaml *yaml) {
  Arena *arena = &loader->model->arena;
  Yaml type = {
      .kind = YAML_MAP, .origin = yaml->origin, .text = "", .key = "patch", .key_origin = yaml->key_origin};
  *yaml_put(&type, "abstract", arena) = (Yaml){.origin = yaml->origin, .text = "false", .key = "abstract"};
  for (const char *const *key = KEYS("state", "rules", "actions"); *key; key++)
    if (yaml_get(yaml, *key)) *yaml_put(&type, *key, arena) = *yaml_get(yaml, *key);
  if (yaml_get(&type, "state")) take_rasters(loader, yaml_get(&type, "state"));
  return type;
}

// The entry lies just beyond the map's count. So whatever looks up a type by its number finds it, and the
// resolved model does not have it twice.
static void add_type(Loader *loader, Yaml *types, Yaml entry) {
  Model *model = loader->model;
  loader_expect_map(loader, types, "'types'");
  if (types->count >= MAX_TYPES)
    loader_fail(loader, types->key_origin, "a model with patches may have %d types at most", MAX_TYPES - 1);
  if (yaml_get(types, "patch"))
    loader_fail(
        loader, yaml_get(types, "patch")->key_origin,
        "'patch' is the type of the patches; put their state and rules under 'patches', or rename this");
  Yaml *items = ARENA_NEW(&model->arena, Yaml, types->count + 1);
  for (size_t i = 0; i < types->count; i++) items[i] = types->items[i];
  items[types->count] = entry;
  types->kind = YAML_MAP;
  types->items = items;
  patch_settings(model)->type = (unsigned)types->count;
  model->patches = UINT64_C(1) << types->count;
}

void patches_declare(Loader *loader, Yaml *root) {
  Model *model = loader->model;
  const Yaml *yaml = yaml_get(root, "patches");
  if (!yaml) return;
  if (model->space != &BOX_SPACE || !yaml_get(root, "space"))
    loader_fail(loader, yaml->key_origin,
                "patches tile a box; give the model a 'space', and no floor, sites or roads");
  loader_check_keys(loader, yaml, "'patches'", KEYS("size", "state", "rules", "actions"));
  patch_settings(model)->origin = yaml->key_origin;
  read_tiling(loader, yaml);
  Yaml entry = as_type(loader, yaml);
  add_type(loader, yaml_put(root, "types", &model->arena), entry);
}

static bool is_named(const Yaml *yaml, const char *name) {
  bool is = yaml->kind == YAML_TEXT && strcmp(yaml->text, "vacant patches") != 0 &&
            written_mentions(&(Yaml){.text = yaml->text}, name);
  for (size_t i = 0; i < yaml->count; i++) is = is || is_named(&yaml->items[i], name);
  return is;
}

// Whether some expression may have the name. It is asked before any is read.
static bool may_be_used(const Yaml *root, const char *name) {
  bool may = false;
  for (const Yaml *section = root->items; section < root->items + root->count; section++)
    may |= strcmp(section->key, "name") != 0 && strcmp(section->key, "description") != 0 &&
           is_named(section, name);
  return may;
}

void patches_add_variables(Loader *loader, Yaml *root) {
  Model *model = loader->model;
  PatchSettings *settings = patch_settings(model);
  if (!model->patches) return;
  drop_defaults_of_rasters(model);
  if (fields_find(model, "vacant") == NO_INDEX && may_be_used(root, "vacant"))
    settings->vacant = fields_add(
        loader,
        (Field){.name = "vacant", .kind = VALUE_TRUTH, .access = FIELD_READ_ONLY, .holders = model->patches},
        settings->origin);
  const Yaml *yaml = yaml_get(root, "patches");
  settings->have_rows =
      yaml->count > (yaml_get(yaml, "size") != NULL) || settings->vacant || may_be_used(root, "patch");
}

void patches_place_source(Loader *loader, Source *source, const SourceEntry *entry) {
  const Yaml *on = source_entry_get(entry, "on");
  if (!on) return;
  const char *text = on->kind == YAML_TEXT ? on->text : "";
  const Placement *placement = strcmp(text, "patches") == 0          ? &ON_PATCHES
                               : strcmp(text, "vacant patches") == 0 ? &ON_VACANT_PATCHES
                                                                     : NULL;
  if (loader->model->patches && !placement)
    loader_fail(
        loader, on->origin,
        "agents are put on 'patches' or on 'vacant patches'; write one of those, and any region under 'in'");
  if (placement && !loader->model->patches && !yaml_get(loader->model->document, "roads"))
    loader_fail(loader, on->origin, "the model has no patches; add 'patches: {size: 1}'");
  if (loader->model->patches) source->placement = placement;
}

static void check_sources(Loader *loader, const Source *sources, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (sources[i].type == (int)patch_settings(loader->model)->type)
      loader_fail(loader, sources[i].origin,
                  "patches are there from the start, and cannot be added; name a type of agent");
}

// `search` is that of the action, if it is taken on each neighbour.
static bool may_be_patch(const Model *model, const Node *agent, int search) {
  if (agent->op == OP_SELECT)
    return may_be_patch(model, agent->argument[1], search) || may_be_patch(model, agent->argument[2], search);
  search = agent->op == OP_NEIGHBOUR_PICK ? agent->index : agent->op == OP_OTHER ? search : NO_INDEX;
  return search != NO_INDEX && model->searches.items[search].types & model->patches;
}

static void check_action(Loader *loader, const Action *action, bool is_by_patch) {
  bool changes_body = action->kind == ACTION_PUSH || action->kind == ACTION_MOVE ||
                      action->kind == ACTION_DIVIDE || (action->type && action->type->holds) ||
                      (action_writes_field(action) && action->field < FIRST_VARIABLE && !action->on_newborn);
  if (is_by_patch && changes_body && !action->target)
    loader_fail(loader, action->origin,
                "a patch cannot move, grow or divide; give this rule to a type of agent");
  if (action->type && action->type != &TRANSFER_ACTION && action->target &&
      (is_by_patch || may_be_patch(loader->model, action->target, action->search)))
    loader_fail(loader, action->origin,
                "patches have no links, bonds or messages; read and set their state instead");
}

void patches_check(Loader *loader, Yaml *root) {
  (void)root;
  const Model *model = loader->model;
  if (!model->patches) return;
  check_sources(loader, model->start.items, model->start.count);
  check_sources(loader, model->sources.items, model->sources.count);
  for (unsigned index = 0; index < model->types.count; index++) {
    const Type *type = &model->types.items[index];
    for (const Rule *rule = type->rules.items; rule < type->rules.items + type->rules.count; rule++)
      for (size_t i = 0; i < rule->actions.count; i++)
        check_action(loader, &rule->actions.items[i], types_hold(model->patches, index));
  }
}
