// The words with which rules read and change substances.
#include "features/substances/feature.h"

#include <string.h>

static int substances_find(const Model *model, const char *name) {
  for (size_t i = 0; i < substance_settings(model)->substance_count; i++)
    if (strcmp(substance_settings(model)->substances[i].name, name) == 0) return (int)i;
  return NO_INDEX;
}

int substances_read_name(Parser *parser) {
  const SubstanceSettings *settings = substance_settings(parser->loader->model);
  const char *name = parser_name(parser);
  int found = substances_find(parser->loader->model, name);
  if (found != NO_INDEX) return found;
  Spelling spelling = {.word = name};
  for (size_t i = 0; i < settings->substance_count; i++)
    spelling_offer(&spelling, settings->substances[i].name);
  parser_fail(parser, "there is no '%s' under 'substances'%s", name, spelling_hint(&spelling));
}

static void need_placed_agent(Parser *parser, int substance) {
  const char *name = substance_settings(parser->loader->model)->substances[substance].name;
  if (parser->scope.at_birth)
    parser_fail(parser, "an agent cannot read '%s' while it is being made; read it in a rule", name);
  parser_need_agent(parser, name);
}

static const Node *sample(Loader *loader, int substance, const Node *agent) {
  Value position = value_field(loader, FIELD_POSITION, agent);
  return graph_add(&loader->model->graph,
                   (Node){.op = OP_SAMPLE,
                          .type = &SUBSTANCE_SAMPLE,
                          .index = substance,
                          .reads = READS_SELF | READS_COSTLY,
                          .argument = {position.at[0], position.at[1], position.at[2]}});
}

static Value value_at(Parser *parser, const Word *word, const Value *agent) {
  int substance = word->variant;
  Loader *loader = parser->loader;
  const Node *row = agent ? agent->at[0] : NULL, *zero = node_constant(loader, 0);
  need_placed_agent(parser, substance);
  const Node *value = node_part(loader, sample(loader, substance, row), 0);
  if (!row || row->op == OP_OTHER) return value_number(value);
  return value_number(node_select(loader, node_binary(loader, OP_LESS, row, zero), zero, value));
}

static Value read_gradient(Parser *parser, const Word *word) {
  int substance = substances_read_name(parser);
  if (token_is(parser->next, ","))
    parser_fail(parser, "%s() is known only where the agent is; give it the substance alone", word->name);
  need_placed_agent(parser, substance);
  return value_results(parser->loader, sample(parser->loader, substance, NULL), 1);
}

static Value read_amount(Parser *parser, const Word *word) {
  int substance = substances_read_name(parser);
  if (token_is(parser->next, ","))
    parser_fail(parser, "%s() is that in the whole space; give it the substance alone", word->name);
  if (parser->scope.at_birth) need_placed_agent(parser, substance);
  return value_number(
      graph_add(&parser->loader->model->graph,
                (Node){.op = OP_GLOBAL, .type = &SUBSTANCE_AMOUNT, .index = substance, .reads = READS_STEP}));
}

// Reads "into = VARIABLE", and returns the hidden field of that booking.
static int read_booking(Parser *parser, int substance, Origin origin) {
  Loader *loader = parser->loader;
  SubstanceSettings *settings = substance_settings(loader->model);
  if (!parser_accept(parser, "into") || !parser_accept(parser, "="))
    parser_fail(parser, "after the rate, absorb() takes only 'into = VARIABLE'");
  const char *name = parser_name(parser);
  int into = actions_settable_field(parser, name, parser->scope.self);
  Field *field = &loader->model->fields.items[into];
  if (into < FIRST_VARIABLE || field->kind != VALUE_NUMBER)
    parser_fail(parser, "'into' names a number under 'state'; add one, and set '%s' from that", name);
  field->changes = field->feature_writes = true;
  size_t fields = loader->model->fields.count;
  FieldPlan plan = {loader_keep(loader, memory_printf("asked for %s", name)), VALUE_NUMBER, FIELD_HIDDEN};
  const char *prefix = settings->substances[substance].name;
  if (strlen(prefix) + strlen(plan.name) + 1 >= MAX_NAME_BYTES)
    parser_fail(parser, "the names of the substance and the variable are too long together; shorten one");
  int asked = fields_add_prefixed(loader, prefix, &plan, 1, parser->scope.self, origin);
  loader->model->fields.items[asked].is_history = true;
  if (loader->model->fields.count > fields)
    settings->bookings[settings->booking_count++] = (UptakeBooking){substance, into, asked};
  return asked;
}

static void read_exchange(Parser *parser, const Word *word, Action action, ActionList *actions) {
  action.kind = ACTION_FEATURE;
  action.type = &EXCHANGE_ACTION;
  action.variant = word->variant;
  Loader *loader = parser->loader;
  action.subject = substances_read_name(parser);
  if (token_is(parser->next, ")"))
    parser_fail(parser, "a rate is missing; after the substance, give the amount in a unit of time");
  parser_expect(parser, ",");
  Value rate = parser_expression_as(parser, VALUE_NUMBER, "the amount in a unit of time");
  action.value[0] = node_binary(loader, OP_MULTIPLY, rate.at[0], names_time_for_rates(parser));
  if (word->variant == WANTED && parser_accept(parser, ",")) {
    action.type = &BOOKING_ACTION;
    action.field = read_booking(parser, action.subject, action.origin);
  }
  LIST_PUSH(*actions, action);
}

const Word SUBSTANCE_WORDS[] = {{WORD_FUNCTION, "gradient", .read = read_gradient},
                                {WORD_FUNCTION, "amount", .read = read_amount},
                                {WORD_ACTION, "secrete", SECRETED, .act = read_exchange},
                                {WORD_ACTION, "absorb", WANTED, .act = read_exchange},
                                {0}};

void substances_add_name(Loader *loader, const char *name, int index) {
  const char *if_set = loader_keep(
                 loader, memory_printf("'%s' is a substance; change it with secrete() or absorb()", name)),
             *if_called = loader_keep(
                 loader,
                 memory_printf(
                     "a substance is known only where an agent is; write %s, other.%s or gradient(%s)", name,
                     name, name));
  vocabulary_add(loader, (Word){WORD_ATTRIBUTE, name, index, .of_agent = value_at, .text = "a substance"});
  vocabulary_add(loader, (Word){WORD_NOT_A_VARIABLE, name, .text = if_set});
  vocabulary_add(loader, (Word){WORD_NOT_A_FUNCTION, name, .text = if_called});
}
