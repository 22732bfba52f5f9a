// Reads a model's graph of sites, and refuses the settings that cannot go with one.
#include "features/sites/load.h"
#include "formats/graph_files.h"
#include "language/as_written.h"
#include "loader/load_tables.h"
#include "loader/sections.h"

#include <strings.h>

static const double most_lattice_points = 1e11, row_share = 0.8660254037844386;

// The index of one of the words, which are listed in `choices` for people.
static int read_word(Loader *loader, const Yaml *yaml, const char *const *words, const char *choices) {
  for (int i = 0; words[i]; i++)
    if (strcasecmp(loader_text(loader, yaml), words[i]) == 0) return i;
  loader_fail(loader, yaml->origin, "unknown %s '%.80s'; use %s", yaml->key, yaml->text, choices);
}

// Returns the bounds of the nodes.
static Bounds survey_nodes(Loader *loader, SiteFiles *files) {
  NodeFile file = node_file_open(&files->nodes, loader->error);
  Bounds bounds = bounds_empty();
  uint64_t id = 0;
  for (Vec point; node_file_next(&file, &id, &point, loader->error); files->count++)
    bounds = bounds_include(bounds, point);
  csv_close(file.csv);
  files->axes = file.axes;
  if (loader->error->status != STATUS_OK || files->count == 0)
    loader_fail(loader, (Origin){files->nodes.path, 0}, "the file has no sites; add a row for each");
  return bounds;
}

// Nodes without coordinates are laid out in a square, a unit apart.
static void make_space(Loader *loader, Bounds bounds) {
  const SiteFiles *files = &site_settings(loader->model)->files;
  int dimensions = files->axes ? files->axes : 2;
  double side = ceil(sqrt((double)files->count));
  Vec size = bounds_size(bounds);
  double longest = fmax(size.x, fmax(size.y, size.z)), margin = longest > 0 ? longest / 20 : 1;
  if (!(longest < 1e14) || (longest > 0 && longest < 1e-10))
    loader_fail(loader, (Origin){files->nodes.path, 0}, "the sites span %g; make that from 1e-10 to 1e14",
                longest);
  bounds = files->axes ? bounds_widen(bounds, vec(margin, margin, dimensions == 3 ? margin : 0))
                       : (Bounds){vec(0, 0, 0), vec(side, side, 0)};
  loader->model->box = box_create(dimensions, bounds.low, bounds_size(bounds), (const bool[3]){0});
}

static void declare_files(Loader *loader, const Yaml *root, const Yaml *yaml) {
  SiteSettings *sites = site_settings(loader->model);
  loader_check_keys(loader, yaml, "'sites' from files", KEYS("nodes", "arcs", "activation"));
  for (const char *const *key = KEYS("space", "floor", "floors", "walls"); *key; key++)
    if (yaml_get(root, *key))
      loader_fail(loader, yaml_get(root, *key)->key_origin, "the sites' files set the space; remove '%s'",
                  *key);
  sites->layout = SITES_FROM_FILES;
  sites->files.nodes = tables_read_file(loader, loader_require(loader, yaml, "nodes", "'sites'"));
  sites->files.arcs = tables_read_file(loader, loader_require(loader, yaml, "arcs", "'sites'"));
  make_space(loader, survey_nodes(loader, &sites->files));
  loader->implied_dimensions = loader->model->box.dimensions;
}

static void refuse_continuous_parts(Loader *loader, const Yaml *root) {
  if (loader->overrides->has_abstraction && loader->overrides->abstraction)
    loader_fail(loader, (Origin){"--abstraction", 0}, "no observer works on sites; leave this out");
  for (const char *const *key = KEYS("motion", "contacts", "flows", "observers", "stimuli", "messages",
                                     "inbox", "lines", "walking");
       *key; key++)
    if (yaml_get(root, *key))
      loader_fail(
          loader, yaml_get(root, *key)->key_origin,
          "'%s' needs a continuous space; on sites, agents move by transport() and signal by 'fields'", *key);
}

void sites_declare(Loader *loader, Yaml *root) {
  const Yaml *yaml = yaml_get(root, "sites");
  if (!yaml) return;
  loader->model->space = &SITE_SPACE;
  site_words_add(loader);
  SiteSettings *sites = site_settings(loader->model);
  sites->origin = yaml->key_origin;
  loader_check_keys(loader, yaml, "'sites'",
                    KEYS("lattice", "spacing", "diagonals", "in", "nodes", "arcs", "activation"));
  if (yaml_get(yaml, "nodes") || yaml_get(yaml, "arcs")) {
    declare_files(loader, root, yaml);
    return;
  }
  const Yaml *lattice = loader_require(loader, yaml, "lattice", "'sites' without 'nodes' and 'arcs'");
  sites->layout = (SiteLayout)(SITES_SQUARE + read_word(loader, lattice, KEYS("square", "hexagonal", "cubic"),
                                                        "square, hexagonal or cubic"));
}

// A periodic axis is filled evenly, and hexagons then need an even number of rows.
static void lay_out_axis(Loader *loader, int axis) {
  SiteSettings *sites = site_settings(loader->model);
  SiteLattice *lattice = &sites->lattice;
  const Box *box = &loader->model->box;
  bool staggered = sites->layout == SITES_HEXAGONAL && axis == 1, wraps = box->periodic[axis];
  double pitch = lattice->spacing * (staggered ? row_share : 1), fits = box->size.at[axis] / pitch;
  double count = !wraps ? floor(fits + 1e-6) : staggered ? 2 * round(fits / 2) : round(fits);
  if (count < 1)
    loader_fail(loader, sites->origin,
                "the space is %g long along %c, too short for a spacing of %g; narrow that",
                box->size.at[axis], 'x' + axis, lattice->spacing);
  if (count > 1e6)
    loader_fail(loader, sites->origin,
                "the lattice has %.3g sites along %c, and the limit is a million; widen its spacing", count,
                'x' + axis);
  lattice->counts[axis] = (uint64_t)count;
  lattice->pitch[axis] = wraps ? box->size.at[axis] / count : pitch;
}

static void load_lattice(Loader *loader, const Yaml *yaml) {
  SiteSettings *sites = site_settings(loader->model);
  SiteLattice *lattice = &sites->lattice;
  size_t floors = loader->model->building.floors.count;
  int axes = floors ? 2 : loader->dimensions;
  if ((sites->layout == SITES_CUBIC) != (axes == 3))
    loader_fail(loader, yaml_get(yaml, "lattice")->origin,
                axes == 3
                    ? "a space of three dimensions takes a cubic lattice; use that, or give 'size' as [x, y]"
                    : "a cubic lattice needs a space of three dimensions; use square or hexagonal");
  Yaml *in = yaml_get(yaml, "in");
  *lattice =
      (SiteLattice){.spacing = loader_number(loader, yaml_get(yaml, "spacing"), POSITIVE, floors ? 0.5 : 1),
                    .diagonals = loader_truth(loader, yaml_get(yaml, "diagonals"), false),
                    .region = in ? regions_read(loader, in) : NO_INDEX,
                    .counts = {1, 1, floors ? floors : 1}};
  if (lattice->diagonals && sites->layout == SITES_HEXAGONAL)
    loader_fail(loader, yaml_get(yaml, "diagonals")->key_origin,
                "a hexagonal lattice has no diagonals; remove this");
  for (int axis = 0; axis < axes; axis++) lay_out_axis(loader, axis);
  double points = (double)(lattice->counts[0] * lattice->counts[1] * lattice->counts[2]);
  if (points > most_lattice_points)
    loader_fail(loader, sites->origin, "the lattice has %.3g points, and the limit is %g; widen its spacing",
                points, most_lattice_points);
}

void sites_load(Loader *loader, Yaml *root) {
  const Yaml *yaml = yaml_get(root, "sites"), *activation = yaml_get(yaml, "activation");
  if (!yaml) return;
  refuse_continuous_parts(loader, root);
  if (activation)
    site_settings(loader->model)->activation = (Activation)read_word(
        loader, activation, KEYS("synchronous", "fixed", "random"), "synchronous, fixed or random");
  if (site_settings(loader->model)->layout != SITES_FROM_FILES) load_lattice(loader, yaml);
}

static void check_actions(Loader *loader, const ActionList *actions) {
  for (size_t i = 0; i < actions->count; i++) {
    const Action *action = &actions->items[i];
    if (action->kind == ACTION_DIVIDE)
      loader_fail(loader, action->origin, "an agent on a site does not divide; use spawn(type, ...)");
    if (action->kind == ACTION_PUSH || action->kind == ACTION_MOVE || action->field == FIELD_POSITION)
      loader_fail(loader, action->origin, "an agent on a site moves only along arcs; use transport()");
  }
}

static void check_objects(Loader *loader, const Yaml *objects) {
  const Model *model = loader->model;
  for (size_t i = 0; i < model->objects.count; i++) {
    const Object *object = &model->objects.items[i];
    if (object->solid &&
        (model->facts.items[object->present].changes || model->facts.items[object->open].changes))
      loader_fail(
          loader, objects->key_origin,
          "sites are laid once, so '%s' cannot open or close; give it 'solid: false', and keep agents out "
          "with transport(... where not inside(%s, there.position))",
          object->name, object->name);
  }
}

static void refuse_ignored_keys(Loader *loader, const Yaml *root) {
  const char *no_force = "agents on sites feel no force; remove it";
  const Yaml *types = yaml_get(root, "types"), *objects = yaml_get(root, "objects");
  for (size_t i = 0; i < types->count; i++) {
    written_refuse_keys(loader, &types->items[i], KEYS("drag"), no_force);
    written_refuse_keys(loader, &types->items[i], KEYS("abstract"), "no observer works on sites; remove it");
  }
  ignored_keys_refuse_cohesion(loader, no_force);
  for (size_t i = 0; objects && i < objects->count; i++)
    written_refuse_keys(loader, &objects->items[i], KEYS("opaque", "capacity", "queue"),
                        "agents on sites neither see nor use objects; remove it");
  written_refuse_keys(loader, yaml_get(root, "engine"), KEYS("skin"),
                      "sites need no lists of neighbours; remove it");
}

void sites_check(Loader *loader, Yaml *root) {
  const Model *model = loader->model;
  if (!model_is_discrete(model)) return;
  if (fields_find(model, "site") != NO_INDEX)
    loader_fail(
        loader, yaml_get(root, "types")->key_origin,
        "every agent has a 'site' already, which rules read as here.id; give the variable another name");
  check_objects(loader, yaml_get(root, "objects"));
  refuse_ignored_keys(loader, root);
  site_turns_plan(loader, root);
  for (size_t i = 0; i < model->types.count; i++)
    for (size_t k = 0; k < model->types.items[i].rules.count; k++)
      check_actions(loader, &model->types.items[i].rules.items[k].actions);
  for (size_t i = 0; i < model->sources.count; i++) check_actions(loader, &model->sources.items[i].settings);
  for (size_t i = 0; i < model->start.count; i++) {
    check_actions(loader, &model->start.items[i].settings);
    if (model->start.items[i].kind == SOURCE_LATTICE)
      loader_fail(loader, model->start.items[i].origin, "agents start on the sites; use 'add', or a 'file'");
  }
}

void sites_check_type(Loader *loader, const Yaml *yaml, unsigned type) {
  (void)type;
  if (model_is_discrete(loader->model) && (loader_is_on(loader, yaml, "walks") || yaml_get(yaml, "senses")))
    loader_fail(loader, yaml->key_origin,
                "'walks' and 'senses' need a continuous space; on sites, use transport() and 'fields'");
}

void sites_check_edit(Loader *loader, Yaml *edit, uint32_t step) {
  (void)step;
  if (model_is_discrete(loader->base) && !(yaml_get(edit, "event") && edit->count == 2))
    loader_fail(loader, edit->origin,
                "the graph of sites is fixed for the run, so only an 'event' can be added");
}
