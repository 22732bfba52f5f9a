// The words by which rules and measures read the openings, the fluid as a whole, and its forces.
#include "features/fluid/load.h"

#include "features/fluid/readings.h"

#include <string.h>

void fluid_need_solved(Parser *parser) {
  if (parser->scope.at_birth)
    parser_fail(
        parser,
        "the fluid is solved once the agents are placed, so a starting value cannot read it; use a rule");
}

static const Node *reading(Parser *parser, int index) {
  fluid_need_solved(parser);
  return graph_add(&parser->loader->model->graph,
                   (Node){.op = OP_GLOBAL, .type = &FLUID_READING, .index = index, .reads = READS_STEP});
}

static Value vector_reading(Parser *parser, int first) {
  const Node *x = reading(parser, first), *y = reading(parser, first + 1);
  return value_vector(parser->loader, x, y, reading(parser, first + 2));
}

static Value read_opening(Parser *parser, const Word *word) {
  parser_expect(parser, ".");
  Spelling spelling = {.word = parser_name(parser)};
  if (strcmp(spelling.word, "pressure") == 0)
    return value_number(reading(parser, READING_PRESSURES + word->variant));
  const Node *inflow = reading(parser, READING_INFLOWS + word->variant);
  if (strcmp(spelling.word, "inflow") == 0) return value_number(inflow);
  if (strcmp(spelling.word, "flow_rate") == 0)
    return value_number(node_unary(parser->loader, OP_ABS, inflow));
  for (const char *const *known = KEYS("flow_rate", "inflow", "pressure"); *known; known++)
    spelling_offer(&spelling, *known);
  parser_fail(parser, "an opening has no '%s'%s", spelling.word, spelling_hint(&spelling));
}

static void refuse_setting(Parser *parser, const Word *word, Action blank, ActionList *actions) {
  (void)blank, (void)actions;
  parser_fail(parser, "a rule cannot set what '%s' has; give it a parameter, which an event can set",
              word->name);
}

void fluid_add_opening_words(Loader *loader) {
  const FluidSettings *settings = fluid_settings(loader->model);
  for (size_t i = 0; i < settings->opening_count; i++)
    vocabulary_add(loader, (Word){WORD_THING, settings->openings[i].name, (int)i, .read = read_opening,
                                  .act = refuse_setting});
}

static Value read_force_on(Parser *parser) {
  FluidSettings *settings = fluid_settings(parser->loader->model);
  parser_expect(parser, "(");
  int region = parser_expression_as(parser, VALUE_REGION, "what the fluid pushes").region;
  parser_expect(parser, ")");
  size_t index = 0;
  while (index < settings->loaded_count && settings->loaded_regions[index] != region) index++;
  if (index == MAX_LOADED_REGIONS)
    parser_fail(parser, "the force is read on more than %d regions; join some", MAX_LOADED_REGIONS);
  if (index == settings->loaded_count) settings->loaded_regions[settings->loaded_count++] = region;
  return vector_reading(parser, READING_LOADS + 3 * (int)index);
}

bool fluid_read_value(Parser *parser, const char *name, Value *value) {
  if (!fluid_is_computed(parser->loader->model)) return false;
  if (strcmp(name, "force") == 0) {
    parser_need_agent(parser, "fluid.force");
    fluid_need_solved(parser);
    *value = fluid_force(parser->loader, parser->scope.self);
  } else if (strcmp(name, "force_on") == 0) {
    *value = read_force_on(parser);
  } else if (strcmp(name, "mean_velocity") == 0) {
    *value = vector_reading(parser, READING_MEAN_VELOCITY);
  } else if (strcmp(name, "peak_speed") == 0) {
    *value = value_number(reading(parser, READING_PEAK_SPEED));
  } else {
    return false;
  }
  return true;
}
