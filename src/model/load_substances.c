// Substances, and the words with which rules read and change them.
#include "model/living.h"

#include <string.h>

static const double most_cells_on_an_axis = 1 << 20, usual_tolerance = 1e-3;

int substances_find(const Model *model, const char *name) {
  for (size_t i = 0; i < model->matter.substance_count; i++)
    if (strcmp(model->matter.substances[i].name, name) == 0) return (int)i;
  return NO_INDEX;
}

// It may change with time, and with the parameters that events set.
static const Node *read_level(Loader *loader, const Yaml *yaml) {
  const Node *level = expression_read_as(loader, yaml, (Scope){0}, VALUE_NUMBER).at[0];
  if (level->op == OP_CONSTANT) loader_number(loader, yaml, NOT_NEGATIVE, 0);
  return level;
}

static const Node *read_face(Loader *loader, const Yaml *yaml) {
  return yaml->kind == YAML_TEXT && strcasecmp(yaml->text, "closed") == 0 ? NULL : read_level(loader, yaml);
}

static void read_boundary(Loader *loader, const Yaml *yaml, Substance *substance) {
  static const char *const axes[] = {"x", "y", "z"};
  static const char *const faces[][2] = {{"x_min", "x_max"}, {"y_min", "y_max"}, {"z_min", "z_max"}};
  const Box *box = &loader->model->box;
  if (yaml_is_empty(yaml)) return;
  bool by_face = yaml->kind == YAML_MAP, has_faces = false;
  if (by_face)
    loader_check_keys(loader, yaml, "'boundary'",
                      KEYS("x", "y", "z", "x_min", "x_max", "y_min", "y_max", "z_min", "z_max"));
  for (int axis = 0; axis < 3; axis++)
    for (int side = 0; side < 2; side++) {
      const Yaml *own = yaml_get(yaml, faces[axis][side]), *face = !by_face ? yaml
                                                                   : own    ? own
                                                                            : yaml_get(yaml, axes[axis]);
      bool exists = axis < box->dimensions && !box->periodic[axis];
      if (face && by_face && !exists)
        loader_fail(loader, face->key_origin, "the space has no face '%s', since %s; remove it", face->key,
                    axis < box->dimensions ? "that axis is periodic" : "it is flat");
      if (face && exists) substance->faces[axis][side] = read_face(loader, face);
      has_faces |= exists;
    }
  if (!by_face && !has_faces && read_face(loader, yaml))
    loader_fail(loader, yaml->key_origin,
                "a space that is periodic on every axis has no boundary; hold a region under 'fixed'");
}

static Patch *read_patches(Loader *loader, Yaml *yaml, const char *what, bool needs_region, size_t *count) {
  const Yaml *items = loader_items(yaml, count);
  Patch *patches = ARENA_NEW(&loader->model->arena, Patch, *count);
  for (size_t i = 0; i < *count; i++) {
    const Yaml *value = &items[i];
    patches[i].region = NO_INDEX;
    if (needs_region || items[i].kind == YAML_MAP) {
      loader_check_keys(loader, &items[i], what, KEYS("in", "value"));
      patches[i].region = regions_read(loader, loader_require(loader, &items[i], "in", what));
      value = loader_require(loader, &items[i], "value", what);
    }
    patches[i].value = read_level(loader, value);
    patches[i].origin = value->origin;
  }
  return patches;
}

static void read_grid(Loader *loader, const Yaml *yaml, Substance *substance) {
  const Box *box = &loader->model->box;
  double spacing = loader_number(loader, yaml, POSITIVE, 0);
  for (int axis = 0; axis < 3; axis++) {
    double cells = axis < box->dimensions ? fmax(round(box->size.at[axis] / spacing), 1) : 1;
    if (cells > most_cells_on_an_axis)
      loader_fail(loader, yaml->origin,
                  "a spacing of %g makes %.3g cells along an axis, and the most is %.0f; check the units",
                  spacing, cells, most_cells_on_an_axis);
    substance->cells[axis] = (uint32_t)cells;
    substance->spacing.at[axis] = axis < box->dimensions ? box->size.at[axis] / cells : 1;
  }
}

static void read_substance(Loader *loader, const Yaml *yaml, Substance *substance) {
  const Model *model = loader->model;
  const char *what = "a substance";
  loader_check_keys(loader, yaml, what,
                    KEYS("diffusion", "decay", "spacing", "start", "boundary", "fixed", "every", "tolerance",
                         "through_walls"));
  const Yaml *tolerance = yaml_get(yaml, "tolerance");
  *substance = (Substance){
      .name = yaml->key,
      .origin = yaml->key_origin,
      .diffusion = loader_number(loader, loader_require(loader, yaml, "diffusion", what), NOT_NEGATIVE, 0),
      .decay = loader_number(loader, yaml_get(yaml, "decay"), NOT_NEGATIVE, 0),
      .tolerance = loader_number(loader, tolerance, POSITIVE, usual_tolerance),
      .every = loader_whole(loader, yaml_get(yaml, "every"), 1, 1),
      .through_walls = loader_truth(loader, yaml_get(yaml, "through_walls"), false) || !model->walls.count};
  if (tolerance && substance->tolerance > 0.1)
    loader_fail(loader, tolerance->origin, "'tolerance' is a share of the change; use 0.1 or less");
  read_grid(loader, loader_require(loader, yaml, "spacing", what), substance);
  read_boundary(loader, yaml_get(yaml, "boundary"), substance);
  substance->start = read_patches(loader, yaml_get(yaml, "start"), "'start'", false, &substance->start_count);
  substance->fixed = read_patches(loader, yaml_get(yaml, "fixed"), "'fixed'", true, &substance->fixed_count);
  if (substance_plan(substance, model->box.dimensions, model->dt, !substance->through_walls).sweeps >
      MOST_SWEEPS)
    loader_fail(loader, substance->origin,
                "an update of '%s' would take over %d sweeps of its grid; check the units of 'diffusion', "
                "widen 'spacing', or hold a boundary at a value",
                substance->name, MOST_SWEEPS);
}

void substances_load(Loader *loader, const Yaml *root) {
  Model *model = loader->model;
  const Yaml *yaml = yaml_get(root, "substances");
  loader_expect_map(loader, yaml, "'substances'");
  for (size_t i = 0; yaml && i < yaml->count; i++) {
    const Yaml *entry = &yaml->items[i];
    if (model_has_sites(model))
      loader_fail(loader, yaml->key_origin, "substances need a continuous space; on sites, use 'fields'");
    if (yaml_get(root, "floor") || yaml_get(root, "floors"))
      loader_fail(loader, yaml->key_origin,
                  "substances do not know a floor plan's walls; use a stimulus that is 'smellable'");
    if (i == MOST_SUBSTANCES)
      loader_fail(loader, entry->key_origin, "more than %d substances", MOST_SUBSTANCES);
    fields_check_prefix(loader, entry, "a substance");
    read_substance(loader, entry, &model->matter.substances[i]);
    model->matter.substance_count++;
  }
}

static int read_name(Parser *parser) {
  const Matter *matter = &parser->loader->model->matter;
  const char *name = parser_name(parser);
  int found = substances_find(parser->loader->model, name);
  if (found != NO_INDEX) return found;
  Spelling spelling = {.word = name};
  for (size_t i = 0; i < matter->substance_count; i++) spelling_offer(&spelling, matter->substances[i].name);
  parser_fail(parser, "there is no '%s' under 'substances'%s", name, spelling_hint(&spelling));
}

static void need_settled_agent(Parser *parser, int substance) {
  const char *name = parser->loader->model->matter.substances[substance].name;
  if (parser->scope.at_birth)
    parser_fail(parser, "an agent cannot read '%s' while it is being made; read it in a rule", name);
  parser_need_agent(parser, name);
}

static const Node *sample(Loader *loader, int substance, const Node *agent) {
  Value place = value_field(loader, FIELD_POSITION, agent);
  return graph_add(&loader->model->graph, (Node){.op = OP_SUBSTANCE,
                                                 .index = substance,
                                                 .reads = READS_SELF | READS_COSTLY,
                                                 .argument = {place.at[0], place.at[1], place.at[2]}});
}

Value substances_value_at(Parser *parser, int substance, const Value *agent) {
  Loader *loader = parser->loader;
  const Node *row = agent ? agent->at[0] : NULL, *zero = node_constant(loader, 0);
  need_settled_agent(parser, substance);
  const Node *value = node_part(loader, sample(loader, substance, row), 0);
  if (!row || row->op == OP_OTHER) return value_number(value);
  return value_number(node_select(loader, node_binary(loader, OP_LESS, row, zero), zero, value));
}

Value substances_read_gradient(Parser *parser) {
  int substance = read_name(parser);
  if (token_is(parser->next, ","))
    parser_fail(parser, "gradient() is known only where the agent is; give it the substance alone");
  parser_expect(parser, ")");
  need_settled_agent(parser, substance);
  return value_results(parser->loader, sample(parser->loader, substance, NULL), 1);
}

Value substances_read_amount(Parser *parser) {
  int substance = read_name(parser);
  if (token_is(parser->next, ","))
    parser_fail(parser, "amount() is that in the whole space; give it the substance alone");
  parser_expect(parser, ")");
  if (parser->scope.at_birth) need_settled_agent(parser, substance);
  return value_number(graph_add(&parser->loader->model->graph,
                                (Node){.op = OP_AMOUNT, .index = substance, .reads = READS_STEP}));
}

void substances_read_exchange(Parser *parser, Action action, ActionList *actions) {
  Loader *loader = parser->loader;
  action.subject = read_name(parser);
  if (token_is(parser->next, ")"))
    parser_fail(parser, "a rate is missing; after the substance, give the amount in a unit of time");
  parser_expect(parser, ",");
  Value rate = parser_expression_as(parser, VALUE_NUMBER, "the amount in a unit of time");
  action.value[0] = node_binary(loader, OP_MULTIPLY, rate.at[0], node_constant(loader, loader->model->dt));
  LIST_PUSH(*actions, action);
}
