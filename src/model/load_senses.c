// Senses, the stimuli that they take in, and questions about what an agent sees.
#include "model/living.h"
#include "model/situated.h"

#include <string.h>

enum { MOST_STIMULUS_KINDS = 16 };

static const double longest_stimulus = 1e6, most_smell = 1e5;
// The explicit scheme stays smooth while a cell passes no more than this to each neighbour.
static const double most_exchange = 0.2, longest_smell_step = 0.5;

// A sense or a part of a stimulus is there with its defaults if it is empty or true.
static bool is_wanted(Loader *loader, const Yaml **yaml, const char *what, const char *const *keys) {
  if (!*yaml) return false;
  if (yaml_is_empty(*yaml) || (*yaml)->kind != YAML_TEXT) {
    loader_check_keys(loader, *yaml, what, keys);
    return true;
  }
  bool wanted = loader_truth(loader, *yaml, true);
  *yaml = NULL;
  return wanted;
}

void senses_declare(Loader *loader, const Yaml *yaml, unsigned type) {
  if (!yaml) return;
  loader_check_keys(loader, yaml, "'senses'", KEYS("vision", "hearing", "smell", "memory"));
  const Yaml *vision = yaml_get(yaml, "vision"), *hearing = yaml_get(yaml, "hearing"),
             *smell = yaml_get(yaml, "smell");
  Senses *senses = &loader->model->situation.senses[type];
  senses->has[SENSE_VISION] = is_wanted(loader, &vision, "'vision'", KEYS("range", "angle"));
  senses->has[SENSE_HEARING] = is_wanted(loader, &hearing, "'hearing'", KEYS("threshold"));
  senses->has[SENSE_SMELL] = is_wanted(loader, &smell, "'smell'", KEYS("threshold"));
  double angle = loader_number(loader, yaml_get(vision, "angle"), POSITIVE, 180);
  if (vision && angle > 360)
    loader_fail(loader, vision->origin, "the field of view is %g degrees; make it at most 360", angle);
  senses->cosine = angle == 360 ? -2 : maths_cos(angle * MATHS_PI / 360);
  senses->range =
      senses->has[SENSE_VISION] ? loader_number(loader, yaml_get(vision, "range"), POSITIVE, 20) : 0;
  senses->quietest = loader_number(loader, yaml_get(hearing, "threshold"), ANY_NUMBER, 50);
  senses->faintest = loader_number(loader, yaml_get(smell, "threshold"), POSITIVE, 0.01);
  senses->memory = loader_number(loader, yaml_get(yaml, "memory"), NOT_NEGATIVE, 60);
  if (senses->has[SENSE_VISION]) types_give_heading(loader, type, yaml->key_origin);
}

static double read_duration(Loader *loader, const Yaml *part) {
  double seconds = loader_number(loader, yaml_get(part, "for"), POSITIVE, 1);
  if (part && seconds > longest_stimulus)
    loader_fail(loader, part->origin, "a stimulus lasts at most %g seconds", longest_stimulus);
  return seconds;
}

static void read_smell(Loader *loader, const Yaml *part, StimulusKind *kind) {
  double dt = loader->model->dt;
  if (!situation_has_floors(&loader->model->situation))
    loader_fail(
        loader, kind->origin,
        "a smell spreads over a floor plan; in a 'space', put it under 'substances', and secrete() it");
  kind->lasts[SENSE_SMELL] = read_duration(loader, part);
  kind->rate = loader_number(loader, yaml_get(part, "rate"), POSITIVE, 100);
  kind->diffusion = loader_number(loader, yaml_get(part, "diffusion"), POSITIVE, 1);
  kind->fade = 1 / loader_number(loader, yaml_get(part, "lifetime"), POSITIVE, 300);
  kind->cell = loader_number(loader, yaml_get(part, "cell"), POSITIVE, 1);
  double longest = most_exchange * kind->cell * kind->cell / kind->diffusion;
  if (longest < dt || kind->cell < 0.05)
    loader_fail(loader, kind->origin, "this smell would outrun its grid; make its 'cell' at least %.2g m",
                fmax(0.05, 1.05 * sqrt(kind->diffusion * dt / most_exchange)));
  if (kind->rate > most_smell)
    loader_fail(loader, kind->origin,
                "a smell's 'rate' is at most %g; use larger units for it and for the threshold", most_smell);
  kind->smell_every = (uint32_t)fmax(1, fmin(fmin(longest, longest_smell_step) / dt + 1e-9, MAX_STEPS));
}

static void add_percepts(Loader *loader, StimulusKind *kind) {
  static const FieldPlan percepts[PERCEPT_FIELDS] = {
      {"seen", VALUE_TRUTH, FIELD_GIVEN},         {"heard", VALUE_TRUTH, FIELD_GIVEN},
      {"smelt", VALUE_TRUTH, FIELD_GIVEN},        {"known", VALUE_TRUTH, FIELD_GIVEN},
      {"position", VALUE_VECTOR, FIELD_GIVEN},    {"direction", VALUE_VECTOR, FIELD_GIVEN},
      {"loudness", VALUE_NUMBER, FIELD_GIVEN},    {"smell", VALUE_NUMBER, FIELD_GIVEN},
      {"seen until", VALUE_NUMBER, FIELD_HIDDEN}, {"heard until", VALUE_NUMBER, FIELD_HIDDEN},
      {"smelt until", VALUE_NUMBER, FIELD_HIDDEN}};
  TypeSet holders = 0;
  for (size_t type = 0; type < loader->model->types.count; type++)
    for (int sense = 0; sense < SENSES; sense++)
      holders |= (TypeSet)loader->model->situation.senses[type].has[sense] << type;
  kind->fields = holders
                     ? fields_add_group(loader, kind->name, percepts, PERCEPT_FIELDS, holders, kind->origin)
                     : NO_INDEX;
}

static void load_stimulus(Loader *loader, const Yaml *entry) {
  fields_check_prefix(loader, entry, "a stimulus");
  loader_check_keys(loader, entry, "a stimulus", KEYS("visible", "audible", "smellable"));
  const Yaml *visible = yaml_get(entry, "visible"), *audible = yaml_get(entry, "audible"),
             *smellable = yaml_get(entry, "smellable");
  StimulusKind kind = {.name = entry->key, .origin = entry->key_origin};
  if (is_wanted(loader, &visible, "'visible'", KEYS("for", "range")))
    kind.lasts[SENSE_VISION] = read_duration(loader, visible);
  if (is_wanted(loader, &audible, "'audible'", KEYS("for", "loudness", "wall_loss")))
    kind.lasts[SENSE_HEARING] = read_duration(loader, audible);
  if (is_wanted(loader, &smellable, "'smellable'", KEYS("for", "rate", "diffusion", "lifetime", "cell")))
    read_smell(loader, smellable, &kind);
  if (kind.lasts[SENSE_VISION] + kind.lasts[SENSE_HEARING] + kind.lasts[SENSE_SMELL] == 0)
    loader_fail(loader, kind.origin, "nothing could sense '%s'; make it 'visible', 'audible' or 'smellable'",
                kind.name);
  kind.range = loader_number(loader, yaml_get(visible, "range"), POSITIVE, 0);
  kind.loudness = loader_number(loader, yaml_get(audible, "loudness"), ANY_NUMBER, 90);
  kind.wall_loss = loader_number(loader, yaml_get(audible, "wall_loss"), NOT_NEGATIVE, 20);
  add_percepts(loader, &kind);
  LIST_PUSH(loader->model->situation.stimuli, kind);
}

void stimuli_load(Loader *loader, const Yaml *stimuli) {
  loader_expect_map(loader, stimuli, "'stimuli'");
  if (stimuli && stimuli->count > MOST_STIMULUS_KINDS)
    loader_fail(loader, stimuli->key_origin, "more than %d kinds of stimulus", MOST_STIMULUS_KINDS);
  for (size_t i = 0; stimuli && i < stimuli->count; i++) load_stimulus(loader, &stimuli->items[i]);
}

static int require_stimulus(Loader *loader, const char *name, Origin origin) {
  const Situation *situation = &loader->model->situation;
  Spelling spelling = {.word = name};
  for (size_t i = 0; i < situation->stimuli.count; i++) {
    if (strcmp(situation->stimuli.items[i].name, name) == 0) return (int)i;
    spelling_offer(&spelling, situation->stimuli.items[i].name);
  }
  if (substances_find(loader->model, name) != NO_INDEX)
    loader_fail(loader, origin, "'%s' is a substance; have agents secrete() it, or hold it under 'fixed'",
                name);
  loader_fail(loader, origin, "unknown stimulus '%.80s'%s", name,
              spelling.offered ? spelling_hint(&spelling) : "; define it under 'stimuli'");
}

void stimuli_add_emissions(Loader *loader, const Yaml *event) {
  const Yaml *emit = yaml_get(event, "emit");
  if (emit && emit->kind != YAML_MAP)
    loader_fail(loader, emit->origin,
                "'emit' says what and where; write it as in 'emit: {explosion: [10, 20]}'");
  for (size_t i = 0; emit && i < emit->count; i++) {
    const Yaml *entry = &emit->items[i];
    int kind = require_stimulus(loader, entry->key, entry->key_origin);
    Value at = expression_read_as(loader, entry, (Scope){0}, VALUE_VECTOR);
    if (value_is_constant(at) && !box_contains(&loader->model->box, value_as_vec(at)))
      loader_fail(loader, entry->origin, "'%s' is emitted at (%g, %g), which is outside the space; move it",
                  entry->key, value_as_vec(at).x, value_as_vec(at).y);
    Happening emission = {
        schedule_read(loader, event), entry->origin, true, kind, {at.at[0], at.at[1], at.at[2]}};
    LIST_PUSH(loader->model->situation.happenings, emission);
  }
}

void stimuli_read_emit(Parser *parser, Action action, ActionList *actions) {
  action.kind = ACTION_EMIT;
  action.subject = require_stimulus(parser->loader, parser_name(parser), action.origin);
  Value at = parser_accept(parser, ",") ? parser_expression_as(parser, VALUE_VECTOR, "the point in emit()")
                                        : value_field(parser->loader, FIELD_POSITION, NULL);
  memcpy((void *)action.value, (const void *)at.at, sizeof action.value);
  LIST_PUSH(*actions, action);
}

double senses_range(Parser *parser) {
  const Model *model = parser->loader->model;
  double range = 0;
  parser_need_agent(parser, "sight");
  for (unsigned type = 0; type < model->types.count; type++)
    if (types_hold(parser->scope.self, type)) range = fmax(range, model->situation.senses[type].range);
  if (range == 0)
    parser_fail(parser, "type '%s' cannot see; give it 'senses: {vision: {}}'",
                model->types.items[__builtin_ctzll(parser->scope.self)].name);
  return range;
}

// The agent's own range, or else its cosine.
static const Node *own_vision(Parser *parser, bool range) {
  Loader *loader = parser->loader;
  const Node *value = NULL;
  for (unsigned type = 0; type < loader->model->types.count; type++) {
    const Senses *senses = &loader->model->situation.senses[type];
    const Node *its = node_constant(loader, range ? senses->range : senses->cosine);
    if (types_hold(parser->scope.self, type))
      value = value ? node_select(loader, node_has_type(loader, NULL, UINT64_C(1) << type), its, value) : its;
  }
  return value;
}

// Of a region, the point of its surface that is nearest.
static Value point_seen(Parser *parser, Value seen, Value own) {
  Loader *loader = parser->loader;
  if (seen.kind == VALUE_AGENT) return value_field(loader, FIELD_POSITION, seen.at[0]);
  if (seen.kind != VALUE_REGION)
    return parser_need(parser, seen, VALUE_VECTOR, "what is seen, unless it is an agent or an object,");
  const Node *distance =
      graph_add(&loader->model->graph,
                (Node){.op = OP_DISTANCE,
                       .index = seen.region,
                       .reads = READS_SELF | READS_COSTLY,
                       .argument = {own.at[0], own.at[1], own.at[2], node_constant(loader, INFINITY)}});
  const Node *outside = node_binary(loader, OP_MAX, node_part(loader, distance, 0), node_constant(loader, 0));
  return value_combine(
      loader, OP_SUBTRACT, own,
      value_combine(loader, OP_MULTIPLY, value_results(loader, distance, 1), value_number(outside)));
}

static Value way_to(Loader *loader, Value own, Value point) {
  const Box *box = &loader->model->box;
  Value way = value_combine(loader, OP_SUBTRACT, point, own);
  for (int axis = 0; axis < box->dimensions; axis++) {
    if (!box->periodic[axis]) continue;
    const Node *half = node_constant(loader, box->size.at[axis] / 2),
               *wrapped = node_binary(loader, OP_MODULO, node_binary(loader, OP_ADD, way.at[axis], half),
                                      node_constant(loader, box->size.at[axis]));
    way.at[axis] = node_binary(loader, OP_SUBTRACT, wrapped, half);
  }
  return way;
}

const Node *senses_sees(Parser *parser, Value seen, const Node *condition) {
  Loader *loader = parser->loader;
  const Situation *situation = &loader->model->situation;
  senses_range(parser);
  Value own = value_field(loader, FIELD_POSITION, NULL), point = point_seen(parser, seen, own);
  Value way = seen.kind == VALUE_AGENT ? value_offset(loader, seen.at[0]) : way_to(loader, own, point);
  const Node *distance = node_length(loader, way),
             *ahead =
                 node_dot(loader, value_unit(loader, value_field(loader, situation->heading, NULL)), way);
  const Node *in_view =
      node_binary(loader, OP_AND, node_binary(loader, OP_LESS, distance, own_vision(parser, true)),
                  node_binary(loader, OP_AT_MOST,
                              node_binary(loader, OP_MULTIPLY, own_vision(parser, false), distance), ahead));
  int object = seen.kind == VALUE_REGION ? objects_find(loader->model, seen.region) : NO_INDEX;
  if (seen.kind == VALUE_AGENT && seen.at[0]->op != OP_OTHER)
    in_view = node_binary(loader, OP_AND, in_view,
                          node_binary(loader, OP_AT_MOST, node_constant(loader, 0), seen.at[0]));
  if (object != NO_INDEX)
    in_view =
        node_binary(loader, OP_AND, in_view, node_fact(loader, situation->objects.items[object].present));
  Node clear = {.op = OP_CLEAR,
                .index = object,
                .reads = READS_SELF | READS_COSTLY,
                .argument = {point.at[0], point.at[1], point.at[2]}};
  return node_binary(loader, OP_AND, node_binary(loader, OP_AND, condition, in_view),
                     graph_add(&loader->model->graph, clear));
}
