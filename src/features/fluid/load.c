// Reads the fluid's keys and the sources that feed its openings, and lays its lattice over the space.
#include "features/fluid/load.h"

#include "features/fluid/state.h"
#include "language/as_written.h"
#include "loader/load_sources.h"

#include <string.h>

enum { MOST_CELLS_ALONG = 1 << 20 };

// Cells must be cubes. They may be stretched by this share to fit a periodic axis.
static const double most_stretch = 1e-3;

#define FACE_NAMES "x_min", "x_max", "y_min", "y_max", "z_min", "z_max"

static bool fits_periods(const Box *box, double spacing) {
  bool fits = true;
  for (int axis = 0; axis < box->dimensions; axis++) {
    double cells = box->size.at[axis] / spacing;
    fits &= !box->periodic[axis] || fabs(cells - round(cells)) <= most_stretch * cells;
  }
  return fits;
}

// The nearest of which every periodic axis holds a whole number.
static double fit_spacing(Loader *loader, const Yaml *yaml, double wanted) {
  const Box *box = &loader->model->box;
  double shortest = INFINITY;
  for (int axis = 0; axis < box->dimensions; axis++) {
    if (box->size.at[axis] / wanted > MOST_CELLS_ALONG)
      loader_fail(loader, yaml->origin,
                  "this makes %.3g cells along %c, and the limit is %d; widen 'spacing'",
                  box->size.at[axis] / wanted, "xyz"[axis], MOST_CELLS_ALONG);
    if (box->periodic[axis]) shortest = fmin(shortest, box->size.at[axis]);
  }
  if (isinf(shortest)) return wanted;
  int nearest = (int)fmax(round(shortest / wanted), 1);
  for (int cells = nearest; cells <= nearest + nearest / 4 + 1; cells++)
    if (fits_periods(box, shortest / cells)) return shortest / cells;
  loader_fail(
      loader, yaml->origin,
      "the fluid's cells are cubes, and no spacing near %g fits into every periodic side of the space; make "
      "the sides multiples of it",
      wanted);
}

// A walled axis has a cell more at either end, which holds what is extrapolated beyond the face.
static FluidGrid grid_over(const Box *box, double spacing) {
  FluidGrid grid = {.cells = {1, 1, 1}, .spacing = vec(spacing, spacing, spacing)};
  for (int axis = 0; axis < box->dimensions; axis++) {
    double size = box->size.at[axis], cells = fmax(round(size / spacing), 1) + (box->periodic[axis] ? 0 : 2);
    if (box->periodic[axis]) grid.spacing.at[axis] = size / cells;
    grid.cells[axis] = (uint32_t)cells;
    grid.origin.at[axis] = box->origin.at[axis] + (box->periodic[axis] ? 0 : (size - cells * spacing) / 2);
  }
  grid.tiling = tiling_over(grid.cells, TILE_SHIFT, box->dimensions);
  return grid;
}

static void read_drive(Loader *loader, const Yaml *yaml, int first, ValueKind kind) {
  if (written_mentions(yaml, "position") && !definitions_find(loader, "position", DEFINES_PARAMETER))
    loader_fail(loader, yaml->origin,
                "what drives the fluid is the same everywhere, and cannot read 'position'; it may read "
                "'time' and parameters");
  Yaml *openings = yaml_get(yaml_get(loader->model->document, "fluid"), "openings");
  for (size_t i = 0; openings && openings->kind == YAML_MAP && yaml->kind == YAML_TEXT && i < openings->count;
       i++) {
    const char *name = openings->items[i].key;
    if (written_mentions(yaml, name) &&
        strstr(yaml->text, arena_adopt(&loader->scratch, memory_printf("%s.", name))))
      loader_fail(
          loader, yaml->origin,
          "what drives the fluid cannot read '%s', which depends on it; it may read 'time' and parameters",
          name);
  }
  Value value = expression_read_as(loader, yaml, (Scope){0}, kind);
  for (int part = 0; part < value_parts(value); part++)
    fluid_settings(loader->model)->drives[first + part] = value.at[part];
}

static void read_moving_faces(Loader *loader, const Yaml *moving) {
  static const char *const names[BOX_FACES] = {FACE_NAMES};
  const Box *box = &loader->model->box;
  loader_check_keys(loader, moving, "'moving'", KEYS(FACE_NAMES));
  for (int face = 0; face < BOX_FACES; face++) {
    const Yaml *velocity = yaml_get(moving, names[face]);
    if (!velocity) continue;
    if (face / 2 >= box->dimensions || box->periodic[face / 2])
      loader_fail(loader, velocity->key_origin,
                  "the space has no face '%s', since it is %s along that axis; move another", names[face],
                  face / 2 >= box->dimensions ? "flat" : "periodic");
    read_drive(loader, velocity, DRIVE_FACES + 3 * face, VALUE_VECTOR);
    if (!node_is(fluid_settings(loader->model)->drives[DRIVE_FACES + 3 * face + face / 2], 0))
      loader_fail(loader, velocity->origin,
                  "a face can only slide in its own plane; make the %c of its velocity 0, and let fluid in "
                  "by 'openings'",
                  "xyz"[face / 2]);
  }
}

// Its region would open the side walls at the seam, where a face was meant.
static void refuse_seam(Loader *loader, const Yaml *entry, int region) {
  const Box *box = &loader->model->box;
  Bounds drawn = region_drawn_bounds(loader->model->regions.items[region].shape);
  for (int axis = 0; axis < box->dimensions; axis++) {
    double low = drawn.low.at[axis] - box->origin.at[axis], high = drawn.high.at[axis] - box->origin.at[axis],
           size = box->size.at[axis];
    if (box->periodic[axis] && (low <= 0) != (high >= size) && fmin(high, size) - fmax(low, 0) < size / 4)
      loader_fail(loader, entry->key_origin,
                  "'%s' lies at an end of the axis %c, which is periodic and so has no face to open; make it "
                  "walled, or drive the fluid with a 'force'",
                  entry->key, "xyz"[axis]);
  }
}

static void read_opening(Loader *loader, Yaml *entry) {
  FluidSettings *settings = fluid_settings(loader->model);
  if (settings->opening_count == MAX_OPENINGS)
    loader_fail(loader, entry->key_origin, "more than %d openings; join those that have one pressure",
                MAX_OPENINGS);
  loader_check_name(loader, entry, "an opening");
  if (strcmp(entry->key, "fluid") == 0)
    loader_fail(loader, entry->key_origin, "'fluid' cannot name an opening too; rename it");
  loader_check_keys(loader, entry, "an opening", KEYS("in", "pressure", "flow_rate"));
  const Yaml *pressure = yaml_get(entry, "pressure"), *flow_rate = yaml_get(entry, "flow_rate");
  if (!pressure == !flow_rate)
    loader_fail(loader, entry->key_origin,
                "an opening has a 'pressure' or a 'flow_rate'; give '%s' one of the two", entry->key);
  int region = regions_read(loader, loader_require(loader, entry, "in", "an opening"));
  refuse_seam(loader, entry, region);
  read_drive(loader, pressure ? pressure : flow_rate, DRIVE_OPENINGS + (int)settings->opening_count,
             VALUE_NUMBER);
  settings->openings[settings->opening_count++] =
      (FluidOpening){entry->key, entry->key_origin, region, pressure != NULL};
}

static void list_drive_nodes(Loader *loader) {
  FluidSettings *settings = fluid_settings(loader->model);
  const Graph *graph = &loader->model->graph;
  bool *needed = ARENA_NEW(&loader->scratch, bool, graph->nodes.count + 1);
  for (size_t i = 0; i < MAX_DRIVES; i++)
    if (settings->drives[i]) needed[settings->drives[i]->serial] = true;
  graph_mark_needed(graph, needed);
  for (size_t serial = 0; serial < graph->nodes.count; serial++)
    if (needed[serial]) LIST_PUSH(settings->drive_nodes, graph->nodes.items[serial]);
}

void fluid_load(Loader *loader, Yaml *root) {
  Model *model = loader->model;
  FluidSettings *settings = fluid_settings(model);
  Yaml *yaml = yaml_get(root, "fluid");
  if (!yaml) return;
  loader_check_keys(loader, yaml, "'fluid'",
                    KEYS("viscosity", "density", "spacing", "openings", "force", "moving", "steady"));
  if (model_is_discrete(model) || model_has_floors(model))
    loader_fail(loader, yaml->key_origin, "a fluid fills a continuous 'space', and not %s; remove one",
                model_has_floors(model) ? "a floor plan" : "sites");
  const Yaml *spacing = loader_require(loader, yaml, "spacing", "'fluid'");
  settings->origin = yaml->key_origin;
  settings->spacing_origin = spacing->origin;
  settings->viscosity =
      loader_number(loader, loader_require(loader, yaml, "viscosity", "'fluid'"), POSITIVE, 0);
  settings->density = loader_number(loader, yaml_get(yaml, "density"), POSITIVE, 1);
  settings->spacing = fit_spacing(loader, spacing, loader_number(loader, spacing, POSITIVE, 0));
  settings->grid = grid_over(&model->box, settings->spacing);
  settings->starts_at_rest = !loader_truth(loader, yaml_get(yaml, "steady"), true);
  if (yaml_get(yaml, "force")) read_drive(loader, yaml_get(yaml, "force"), DRIVE_FORCE, VALUE_VECTOR);
  read_moving_faces(loader, yaml_get(yaml, "moving"));
  Yaml *openings = yaml_get(yaml, "openings");
  loader_expect_map(loader, openings, "'openings'");
  for (size_t i = 0; openings && i < openings->count; i++) read_opening(loader, &openings->items[i]);
  list_drive_nodes(loader);
  settings->is_on = true;
  fluid_add_opening_words(loader);
}

static int require_opening(Loader *loader, const Yaml *yaml) {
  const FluidSettings *settings = fluid_settings(loader->model);
  Spelling spelling = {.word = loader_text(loader, yaml)};
  for (size_t i = 0; i < settings->opening_count; i++) {
    if (strcmp(settings->openings[i].name, spelling.word) == 0) return (int)i;
    spelling_offer(&spelling, settings->openings[i].name);
  }
  loader_fail(loader, yaml->origin, "the fluid has no opening '%.80s'%s", spelling.word,
              spelling.offered ? spelling_hint(&spelling) : "; add 'fluid', with 'openings'");
}

bool fluid_read_source(Loader *loader, const Yaml *entry) {
  if (!yaml_get(entry, "through") && !yaml_get(entry, "concentration")) return false;
  const char *what = "a source that feeds an opening";
  loader_check_keys(loader, entry, what, KEYS("through", "concentration", "set", "from", "until", "if"));
  if (!loader_enabled(loader, entry)) return true;
  int opening = require_opening(loader, loader_require(loader, entry, "through", what));
  const Yaml *types = loader_require(loader, entry, "concentration", what);
  if (types->kind != YAML_MAP)
    loader_fail(loader, types->origin,
                "'concentration' says how many of each type are in a unit of volume; write it as in "
                "'concentration: {cell: 0.01}'");
  for (const Yaml *item = types->items; item < types->items + types->count; item++) {
    Feed *feed = ARENA_NEW(&loader->model->arena, Feed, 1);
    *feed = (Feed){opening, expression_read_as(loader, item, (Scope){0}, VALUE_NUMBER).at[0]};
    if (feed->concentration->op == OP_CONSTANT)
      loader_check_number(loader, item, feed->concentration->value, NOT_NEGATIVE);
    Source source = {.kind = SOURCE_RANDOM,
                     .origin = item->origin,
                     .type = types_require(loader, item->key, item->key_origin),
                     .region = NO_INDEX,
                     .schedule = schedule_read(loader, entry),
                     .placement = &FEED_PLACEMENT,
                     .placement_details = feed};
    sources_set(loader, sources_add_placed(loader, source, &(SourceEntry){.maps = {entry}}),
                yaml_get(entry, "set"), false);
  }

  return true;
}
