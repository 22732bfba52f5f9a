// Reads the objects and the counting lines of a floor plan.
#include "language/facts.h"

#include <string.h>

static const double line_reach = 0.01;

int objects_find(const Model *model, int region) {
  for (size_t i = 0; i < model->objects.count; i++)
    if (model->objects.items[i].region == region) return (int)i;
  return NO_INDEX;
}

static int add_switch(Loader *loader, const Yaml *entry, const char *name, bool otherwise) {
  return facts_add(loader, entry,
                   (Fact){.name = name,
                          .kind = VALUE_TRUTH,
                          .start = loader_truth(loader, yaml_get(entry, name), otherwise)});
}

static void add_state(Loader *loader, const Yaml *object, const Yaml *state) {
  loader_expect_map(loader, state, "'state'");
  for (size_t i = 0; state && i < state->count; i++) {
    const Yaml *entry = &state->items[i];
    loader_check_name(loader, entry, "a state variable");
    if (strcmp(entry->key, "uses") == 0)
      loader_fail(loader, entry->key_origin, "'%s.uses' is counted for you; give the variable another name",
                  object->key);
    if (facts_find(loader, object->key, entry->key) != NO_INDEX)
      loader_fail(loader, entry->key_origin, "every object has '%s' already; set it beside 'state'",
                  entry->key);
    bool is_truth = expression_read(loader, entry, (Scope){0}).kind == VALUE_TRUTH;
    facts_add(loader, object,
              (Fact){.name = entry->key,
                     .kind = is_truth ? VALUE_TRUTH : VALUE_NUMBER,
                     .start = is_truth ? loader_truth(loader, entry, false)
                                       : loader_number(loader, entry, ANY_NUMBER, 0)});
  }
}

static void read_ends(Loader *loader, const Yaml *entry, const char *what, Vec2 *from, Vec2 *to) {
  *from = floors_point(loader, loader_require(loader, entry, "from", what));
  *to = floors_point(loader, loader_require(loader, entry, "to", what));
  if (vec2_distance(*from, *to) == 0)
    loader_fail(loader, entry->origin, "%s has no length; move 'to' away from 'from'", what);
}

static void load_object(Loader *loader, const Yaml *entry) {
  Model *model = loader->model;
  loader_check_keys(
      loader, entry, "an object",
      KEYS("shape", "floor", "present", "open", "solid", "opaque", "capacity", "queue", "state"));
  Object object = {.name = entry->key, .floor = floors_read(loader, entry, "an object")};
  object.region = regions_read_on(loader, loader_require(loader, entry, "shape", "an object"), object.floor);
  object.solid = loader_truth(loader, yaml_get(entry, "solid"), true);
  object.opaque = loader_truth(loader, yaml_get(entry, "opaque"), object.solid);
  object.capacity = loader_whole(loader, yaml_get(entry, "capacity"), 1, 1);
  object.present = add_switch(loader, entry, "present", true);
  object.open = add_switch(loader, entry, "open", false);
  add_state(loader, entry, yaml_get(entry, "state"));
  const Yaml *queue = yaml_get(entry, "queue");
  loader_check_keys(loader, queue, "a queue", KEYS("from", "to"));
  if ((object.has_line = queue != NULL)) read_ends(loader, queue, "a queue", &object.head, &object.tail);
  LIST_PUSH(model->objects, object);
  facts_add_thing(loader, (Word){.name = object.name, .read = facts_read});
  Polygons *shape = object.solid || object.opaque
                        ? regions_section(loader, object.region, object.floor, entry->origin)
                        : polygons_none();
  LIST_PUSH(model->building.obstacles, (Obstacle){shape, object.floor});
  loader->model->regions.items[object.region].name = object.name;
  Definition *definition = definitions_find(loader, object.name, DEFINES_REGION);
  definition->read = true;
  definition->value = (Value){.kind = VALUE_REGION, .region = object.region};
}

static void check_line(Loader *loader, const Line *line, Origin origin) {
  const Floor *floor = &loader->model->building.floors.items[line->floor];
  Polygons *met =
      polygons_intersection(polygons_strip(line->from, line->to, line_reach), polygons_copy(floor->plan));
  bool meets = polygons_count(met) > 0;
  polygons_free(met);
  if (!meets)
    loader_fail(loader, origin,
                "the line from (%.10g, %.10g) to (%.10g, %.10g) is off the floor, so no one could cross it; "
                "move it onto the plan",
                line->from.x, line->from.y, line->to.x, line->to.y);
}

static const Node *difference(Loader *loader, int fact, int less) {
  return node_binary(loader, OP_SUBTRACT, node_fact(loader, fact), node_fact(loader, less));
}

// The first to cross starts the clock, so the flow is that of the others.
static const Node *flow_across(Loader *loader, const Line *line, const Node *count) {
  const Node *others = node_binary(loader, OP_SUBTRACT, count, node_constant(loader, 1));
  return node_binary(loader, OP_DIVIDE_OR_ZERO, node_binary(loader, OP_MAX, others, node_constant(loader, 0)),
                     difference(loader, line->facts + LINE_LAST, line->facts + LINE_FIRST));
}

static const char *const line_totals[] = {"count", "flow", NULL};

// The word's variant is the line.
static Value read_line(Parser *parser, const Word *word) {
  Loader *loader = parser->loader;
  bool is_flow = token_is(parser->next + 1, "flow");
  if (!is_flow && !token_is(parser->next + 1, "count")) return facts_read(parser, word);
  parser->next += 2;
  const Line *line = &loader->model->lines.items[word->variant];
  const Node *count =
      node_unary(loader, OP_ABS, difference(loader, line->facts + LINE_FORWARD, line->facts + LINE_BACKWARD));
  return value_number(is_flow ? flow_across(loader, line, count) : count);
}

static void load_line(Loader *loader, const Yaml *entry) {
  definitions_check_unused(loader, entry, "a line");
  loader_check_keys(loader, entry, "a line", KEYS("from", "to", "floor"));
  Line line = {.name = entry->key,
               .floor = floors_read(loader, entry, "a line"),
               .facts = (int)loader->model->facts.count};
  read_ends(loader, entry, "a line", &line.from, &line.to);
  check_line(loader, &line, entry->origin);
  for (const char *const *name = KEYS("forward", "backward", "first", "last"); *name; name++)
    facts_add(loader, entry, (Fact){.name = *name, .kind = VALUE_NUMBER, .read_only = true});
  facts_add_thing(loader, (Word){.name = line.name,
                                 .variant = (int)loader->model->lines.count,
                                 .read = read_line,
                                 .derived = line_totals});
  LIST_PUSH(loader->model->lines, line);
}

void objects_declare(Loader *loader, const Yaml *root) {
  definitions_declare(loader, yaml_get(root, "objects"), DEFINES_REGION);
}

void objects_load(Loader *loader, const Yaml *root) {
  const Yaml *objects = yaml_get(root, "objects"), *lines = yaml_get(root, "lines");
  loader_expect_map(loader, lines, "'lines'");
  for (size_t i = 0; objects && i < objects->count; i++) load_object(loader, &objects->items[i]);
  for (size_t i = 0; lines && i < lines->count; i++) load_line(loader, &lines->items[i]);
  // Checkpoints hold facts by index, and those that lack these must still be read.
  for (size_t i = 0; objects && i < objects->count; i++)
    loader->model->objects.items[i].uses = facts_add(
        loader, &objects->items[i], (Fact){.name = "uses", .kind = VALUE_NUMBER, .read_only = true});
  building_draw(&loader->model->building);
}

Action objects_counting_use(Loader *loader, int object, Origin origin) {
  Model *model = loader->model;
  int fact = model->objects.items[object].uses;
  model->objects.items[object].is_used = model->facts.items[fact].changes = true;
  return (Action){.kind = ACTION_ADD_FACT,
                  .origin = origin,
                  .subject = fact,
                  .value = {node_constant(loader, 1)},
                  .search = NO_INDEX};
}
