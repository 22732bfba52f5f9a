// Objects and lines, and the facts that hold their state.
#include "model/situated.h"

#include <string.h>

enum { MOST_FACTS = 10000 };

static const double line_reach = 0.01;

static const char *dotted(Loader *loader, const char *thing, const char *name) {
  return arena_adopt(&loader->model->arena, memory_printf("%s.%s", thing, name));
}

int facts_find(const Model *model, const char *name) {
  for (size_t i = 0; i < model->situation.facts.count; i++)
    if (strcmp(model->situation.facts.items[i].name, name) == 0) return (int)i;
  return NO_INDEX;
}

int objects_find(const Model *model, int region) {
  for (size_t i = 0; i < model->situation.objects.count; i++)
    if (model->situation.objects.items[i].region == region) return (int)i;
  return NO_INDEX;
}

static const Line *find_line(const Model *model, const char *name) {
  for (size_t i = 0; i < model->situation.lines.count; i++)
    if (strcmp(model->situation.lines.items[i].name, name) == 0) return &model->situation.lines.items[i];
  return NULL;
}

static const Detector *find_detector(const Model *model, const char *name) {
  for (size_t i = 0; i < model->roads.detectors.count; i++)
    if (strcmp(model->roads.detectors.items[i].name, name) == 0) return &model->roads.detectors.items[i];
  return NULL;
}

bool things_have(const Model *model, const char *name) {
  for (size_t i = 0; i < model->situation.objects.count; i++)
    if (strcmp(model->situation.objects.items[i].name, name) == 0) return true;
  return find_line(model, name) || find_detector(model, name);
}

int facts_add(Loader *loader, const Yaml *thing, Fact fact) {
  Situation *situation = &loader->model->situation;
  if (situation->facts.count == MOST_FACTS)
    loader_fail(
        loader, thing->key_origin,
        "objects, lines and detectors have more than %d values in all; join like objects into one shape",
        MOST_FACTS);
  fact.name = dotted(loader, thing->key, fact.name);
  LIST_PUSH(situation->facts, fact);
  return (int)situation->facts.count - 1;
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
    if (facts_find(loader->model, dotted(loader, object->key, entry->key)) != NO_INDEX)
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

static void read_ends(Loader *loader, const Yaml *entry, const char *what, Flat *from, Flat *to) {
  *from = floors_point(loader, loader_require(loader, entry, "from", what));
  *to = floors_point(loader, loader_require(loader, entry, "to", what));
  if (flat_distance(*from, *to) == 0)
    loader_fail(loader, entry->origin, "%s has no length; move 'to' away from 'from'", what);
}

static void load_object(Loader *loader, const Yaml *entry) {
  Situation *situation = &loader->model->situation;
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
  LIST_PUSH(situation->objects, object);
  Polygons *shape = object.solid || object.opaque
                        ? regions_section(loader, object.region, object.floor, entry->origin)
                        : polygons_none();
  LIST_PUSH(situation->building.obstacles, (Obstacle){shape, object.floor});
  loader->model->regions.items[object.region].name = object.name;
  Definition *definition = definitions_find(loader, object.name, DEFINES_REGION);
  definition->read = true;
  definition->value = (Value){.kind = VALUE_REGION, .region = object.region};
}

static void check_line(Loader *loader, const Line *line, Origin origin) {
  const Floor *floor = &loader->model->situation.building.floors.items[line->floor];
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

static void load_line(Loader *loader, const Yaml *entry) {
  definitions_check_unused(loader, entry, "a line");
  loader_check_keys(loader, entry, "a line", KEYS("from", "to", "floor"));
  Line line = {.name = entry->key,
               .floor = floors_read(loader, entry, "a line"),
               .facts = (int)loader->model->situation.facts.count};
  read_ends(loader, entry, "a line", &line.from, &line.to);
  check_line(loader, &line, entry->origin);
  for (const char *const *name = KEYS("forward", "backward", "first", "last"); *name; name++)
    facts_add(loader, entry, (Fact){.name = *name, .kind = VALUE_NUMBER, .read_only = true});
  LIST_PUSH(loader->model->situation.lines, line);
}

void things_declare(Loader *loader, const Yaml *root) {
  definitions_declare(loader, yaml_get(root, "objects"), DEFINES_REGION);
}

void things_load(Loader *loader, const Yaml *root) {
  const Yaml *objects = yaml_get(root, "objects"), *lines = yaml_get(root, "lines");
  loader_expect_map(loader, lines, "'lines'");
  for (size_t i = 0; objects && i < objects->count; i++) load_object(loader, &objects->items[i]);
  for (size_t i = 0; lines && i < lines->count; i++) load_line(loader, &lines->items[i]);
  // Checkpoints hold facts by index, and those that lack these must still be read.
  for (size_t i = 0; objects && i < objects->count; i++)
    loader->model->situation.objects.items[i].uses = facts_add(
        loader, &objects->items[i], (Fact){.name = "uses", .kind = VALUE_NUMBER, .read_only = true});
  building_draw(&loader->model->situation.building);
}

static int require_fact(Parser *parser, const char *thing, const char *name) {
  const Model *model = parser->loader->model;
  int fact = facts_find(model, dotted(parser->loader, thing, name));
  if (fact != NO_INDEX) return fact;
  if (find_line(model, thing) && (strcmp(name, "count") == 0 || strcmp(name, "flow") == 0))
    parser_fail(parser, "'%s.%s' is counted for you, and cannot be set", thing, name);
  Spelling spelling = {.word = name};
  size_t length = strlen(thing);
  for (size_t i = 0; i < model->situation.facts.count; i++) {
    const char *known = model->situation.facts.items[i].name;
    if (strncmp(known, thing, length) == 0 && known[length] == '.')
      spelling_offer(&spelling, known + length + 1);
  }
  for (const char *const *word = KEYS("count", "flow"); *word && find_line(model, thing); word++)
    spelling_offer(&spelling, *word);
  parser_fail(parser, "'%s' has no '%s'%s", thing, name, spelling_hint(&spelling));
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

Value things_attribute(Parser *parser, const char *name) {
  Loader *loader = parser->loader;
  parser_expect(parser, ".");
  const char *attribute = parser_name(parser);
  const Line *line = find_line(loader->model, name);
  if (line && (strcmp(attribute, "count") == 0 || strcmp(attribute, "flow") == 0)) {
    const Node *count = node_unary(
        loader, OP_ABS, difference(loader, line->facts + LINE_FORWARD, line->facts + LINE_BACKWARD));
    return value_number(attribute[0] == 'c' ? count : flow_across(loader, line, count));
  }
  const Detector *detector = find_detector(loader->model, name);
  if (detector && strcmp(attribute, "speed") == 0)
    return value_number(node_binary(loader, OP_DIVIDE_OR_ZERO,
                                    node_fact(loader, detector->facts + DETECTOR_TOTAL_SPEED),
                                    node_fact(loader, detector->facts + DETECTOR_COUNT)));
  int fact = require_fact(parser, name, attribute);
  return (Value){.kind = loader->model->situation.facts.items[fact].kind, .at = {node_fact(loader, fact)}};
}

static const Fact *fact_to_change(Loader *loader, int index, Origin origin) {
  Fact *fact = &loader->model->situation.facts.items[index];
  if (fact->read_only) loader_fail(loader, origin, "'%s' is counted for you, and cannot be set", fact->name);
  fact->changes = true;
  return fact;
}

Action things_setting(Loader *loader, int fact, const Node *value, Origin origin) {
  fact_to_change(loader, fact, origin);
  return (Action){
      .kind = ACTION_SET_FACT, .origin = origin, .subject = fact, .value = {value}, .search = NO_INDEX};
}

Action things_counting_use(Loader *loader, int object, Origin origin) {
  Situation *situation = &loader->model->situation;
  int fact = situation->objects.items[object].uses;
  situation->objects.items[object].is_used = situation->facts.items[fact].changes = true;
  return (Action){.kind = ACTION_ADD_FACT,
                  .origin = origin,
                  .subject = fact,
                  .value = {node_constant(loader, 1)},
                  .search = NO_INDEX};
}

void things_read_assignment(Parser *parser, const char *name, Action action, ActionList *actions) {
  Loader *loader = parser->loader;
  parser_expect(parser, ".");
  action.subject = require_fact(parser, name, parser_name(parser));
  const Fact *fact = fact_to_change(loader, action.subject, action.origin);
  char sign = parser->next->text[0];
  if (!parser_accept(parser, "=") &&
      (fact->kind == VALUE_TRUTH || !(parser_accept(parser, "+=") || parser_accept(parser, "-="))))
    parser_unexpected(parser, fact->kind == VALUE_TRUTH ? "'='" : "=, += or -=");
  const Node *value = parser_expression_as(parser, fact->kind, "an object's value").at[0];
  action.kind = sign == '=' ? ACTION_SET_FACT : ACTION_ADD_FACT;
  action.value[0] = sign == '-' ? node_binary(loader, OP_SUBTRACT, node_constant(loader, 0), value) : value;
  LIST_PUSH(*actions, action);
}

bool things_add_change(Loader *loader, const Yaml *event, const Yaml *entry) {
  const char *dot = strchr(entry->key, '.');
  const char *thing =
      dot ? arena_adopt(&loader->scratch, memory_printf("%.*s", (int)(dot - entry->key), entry->key)) : "";
  if (!dot || !things_have(loader->model, thing)) return false;
  int fact = require_fact(&(Parser){.loader = loader, .source = entry}, thing, dot + 1);
  Value value =
      expression_read_as(loader, entry, (Scope){0}, fact_to_change(loader, fact, entry->origin)->kind);
  Happening change = {.schedule = schedule_read(loader, event),
                      .origin = entry->origin,
                      .subject = fact,
                      .value = {value.at[0]}};
  LIST_PUSH(loader->model->situation.happenings, change);
  return true;
}
