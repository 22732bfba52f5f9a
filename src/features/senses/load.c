// Reads the types' senses, the stimuli that they take in, and what emits those.

#include "features/senses/load.h"
#include "language/as_written.h"
#include "language/facts.h"
#include "loader/sections.h"
#include <string.h>

enum { MAX_STIMULUS_KINDS = 16 };

static const double longest_stimulus = 1e6, most_smell = 1e5, most_smell_cells = 1e6;
// In an update a cell passes no more than this to each neighbour, so that a smell stays within its patches.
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

void senses_declare(Loader *loader, const Yaml *of_type, unsigned type) {
  const Yaml *yaml = yaml_get(of_type, "senses");
  if (!yaml) return;
  loader_check_keys(loader, yaml, "'senses'", KEYS("vision", "hearing", "smell", "memory"));
  const Yaml *vision = yaml_get(yaml, "vision"), *hearing = yaml_get(yaml, "hearing"),
             *smell = yaml_get(yaml, "smell");
  Senses *senses = &sense_settings(loader->model)->senses[type];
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
  if (!model_has_floors(loader->model))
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
  double widest = fmax(loader->model->box.size.x, loader->model->box.size.y);
  if (widest > most_smell_cells * kind->cell)
    loader_fail(loader, kind->origin,
                "a smell has at most %.0f cells along a side; make its 'cell' at least %.2g m",
                most_smell_cells, 1.05 * widest / most_smell_cells);
  if (kind->rate > most_smell)
    loader_fail(loader, kind->origin,
                "a smell's 'rate' is at most %g; use larger units for it and for the threshold", most_smell);
  kind->smell_every = (uint32_t)fmax(1, fmin(fmin(longest, longest_smell_step) / dt + 1e-9, MAX_STEPS));
}

static void add_percepts(Loader *loader, StimulusKind *kind) {
  static const FieldPlan percepts[PERCEPT_FIELDS] = {
      {"seen", VALUE_TRUTH, FIELD_READ_ONLY},      {"heard", VALUE_TRUTH, FIELD_READ_ONLY},
      {"smelt", VALUE_TRUTH, FIELD_READ_ONLY},     {"known", VALUE_TRUTH, FIELD_READ_ONLY},
      {"position", VALUE_VECTOR, FIELD_READ_ONLY}, {"direction", VALUE_VECTOR, FIELD_READ_ONLY},
      {"loudness", VALUE_NUMBER, FIELD_READ_ONLY}, {"smell", VALUE_NUMBER, FIELD_READ_ONLY},
      {"seen until", VALUE_NUMBER, FIELD_HIDDEN},  {"heard until", VALUE_NUMBER, FIELD_HIDDEN},
      {"smelt until", VALUE_NUMBER, FIELD_HIDDEN}};
  TypeSet holders = 0;
  for (size_t type = 0; type < loader->model->types.count; type++)
    for (int sense = 0; sense < SENSES; sense++)
      holders |= (TypeSet)sense_settings(loader->model)->senses[type].has[sense] << type;
  kind->fields =
      holders ? fields_add_prefixed(loader, kind->name, percepts, PERCEPT_FIELDS, holders, kind->origin)
              : NO_INDEX;
  for (int i = 0; holders && i < PERCEPT_FIELDS; i++)
    loader->model->fields.items[kind->fields + i].feature_writes = true;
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
  LIST_PUSH(sense_settings(loader->model)->stimuli, kind);
}

static void divide_stairs(Model *model, StimulusKind *kind) {
  const Building *building = &model->building;
  if (kind->lasts[SENSE_SMELL] == 0 || building->stairs.count == 0) return;
  kind->outlines = ARENA_NEW(&model->arena, Outline, building->floors.count);
  for (size_t i = 0; i < building->floors.count; i++)
    kind->outlines[i] = building_outline_of_own_halves(building, (int)i, SMELL_STAIRS_OVERLAP * kind->cell);
}

void senses_finish(Loader *loader, Yaml *root) {
  const Yaml *types = yaml_get(root, "types");
  for (size_t i = 0; !yaml_get(root, "stimuli") && i < types->count; i++)
    written_refuse_keys(loader, yaml_get(&types->items[i], "senses"), KEYS("memory"),
                        "agents remember only 'stimuli', and the model has none; add some, or remove this");
  vision_list_edges(loader->model);
  SenseSettings *settings = sense_settings(loader->model);
  for (size_t i = 0; i < settings->stimuli.count; i++)
    divide_stairs(loader->model, &settings->stimuli.items[i]);
}

void stimuli_load(Loader *loader, Yaml *root) {
  const Yaml *stimuli = yaml_get(root, "stimuli");
  loader_expect_map(loader, stimuli, "'stimuli'");
  if (stimuli && stimuli->count > MAX_STIMULUS_KINDS)
    loader_fail(loader, stimuli->key_origin, "more than %d kinds of stimulus", MAX_STIMULUS_KINDS);
  for (size_t i = 0; stimuli && i < stimuli->count; i++) load_stimulus(loader, &stimuli->items[i]);
}

static int require_stimulus(Loader *loader, const char *name, Origin origin) {
  const SenseSettings *settings = sense_settings(loader->model);
  Spelling spelling = {.word = name};
  for (size_t i = 0; i < settings->stimuli.count; i++) {
    if (strcmp(settings->stimuli.items[i].name, name) == 0) return (int)i;
    spelling_offer(&spelling, settings->stimuli.items[i].name);
  }
  if (yaml_get(yaml_get(loader->model->document, "substances"), name))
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
    Emission emission = {events_schedule(loader, event), entry->origin, kind, {at.at[0], at.at[1], at.at[2]}};
    LIST_PUSH(sense_settings(loader->model)->emissions, emission);
  }
}

const ActionType EMIT_ACTION = {0};

void stimuli_read_emit(Parser *parser, const Word *word, Action action, ActionList *actions) {
  (void)word;
  sense_settings(parser->loader->model)->agents_emit = true;
  action.kind = ACTION_FEATURE;
  action.type = &EMIT_ACTION;
  action.subject = require_stimulus(parser->loader, parser_name(parser), action.origin);
  Value at = parser_accept(parser, ",") ? parser_expression_as(parser, VALUE_VECTOR, "the point in emit()")
                                        : value_field(parser->loader, FIELD_POSITION, NULL);
  memcpy((void *)action.value, (const void *)at.at, sizeof action.value);
  LIST_PUSH(*actions, action);
}
