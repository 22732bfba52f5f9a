// Reads a model's reactions: their equations, and their rates.
#include "features/substances/calculus.h"
#include "features/substances/chemistry.h"
#include "features/substances/feature.h"

#include <string.h>

// A law that would use up a reactant takes what is left of it in this share of an update.
static const double exhaustion_share = 1e-6;
// A law vanishes with a concentration if, at the first of these, it is below the second.
static const double least_concentration = 1e-300, least_rate = 1e-30;
static const double largest_coefficient = 1e6;

typedef enum { REACTANTS, PRODUCTS, EQUATION_SIDES } EquationSide;

typedef struct {
  double coefficients[EQUATION_SIDES][MAX_SUBSTANCES];
  bool is_reversible;
} Equation;

static bool is_arrow(const Token *token) {
  return token_is(token, "<") || token_is(token, "<=") || token_is(token, "-") || token_is(token, "=");
}

static void read_side(Parser *parser, double *coefficients) {
  if (parser->next->kind == TOKEN_END || is_arrow(parser->next) || parser_accept(parser, "0")) return;
  do {
    double coefficient = parser->next->kind == TOKEN_NUMBER ? parser->next++->number : 1;
    if (!(coefficient > 0 && coefficient <= largest_coefficient))
      parser_fail(parser, "a coefficient is %g; make it above 0, and at most %g", coefficient,
                  largest_coefficient);
    if (parser->next->kind != TOKEN_NAME) parser_unexpected(parser, "a substance");
    coefficients[substances_read_name(parser)] += coefficient;
  } while (parser_accept(parser, "+"));
}

static Equation read_equation(Loader *loader, const Yaml *yaml) {
  Parser parser = parser_start(loader, yaml, (Scope){0});
  Equation equation = {0};
  read_side(&parser, equation.coefficients[REACTANTS]);
  bool has_shaft = equation.is_reversible = parser_accept(&parser, "<=");
  equation.is_reversible = equation.is_reversible || parser_accept(&parser, "<");
  has_shaft = has_shaft || parser_accept(&parser, "-") || parser_accept(&parser, "=");
  if (!has_shaft || !parser_accept(&parser, ">"))
    parser_fail(&parser, "write an equation as in 'A + 2 B -> C', or with '<->' if it is reversible");
  read_side(&parser, equation.coefficients[PRODUCTS]);
  if (is_arrow(parser.next)) parser_fail(&parser, "an equation has one arrow; make each step a reaction");
  if (parser.next->kind != TOKEN_END) parser_unexpected(&parser, "'+' or the end");
  return equation;
}

// In a rate, a substance's name is its concentration in the cell, and `time` runs on through an update.
static Scope scope_of_rates(Loader *loader) {
  const SubstanceSettings *settings = substance_settings(loader->model);
  Graph *graph = &loader->model->graph;
  Binding *names = ARENA_NEW(&loader->scratch, Binding, settings->substance_count + 1);
  Scope scope = {0};
  if (!definitions_find(loader, "time", DEFINES_PARAMETER)) {
    *names = (Binding){.name = "time", .value = value_number(rate_input(graph, RATE_INPUT_TIME))};
    scope.lets = names++;
  }
  for (size_t i = 0; i < settings->substance_count; i++) {
    *names =
        (Binding){settings->substances[i].name, value_number(rate_input(graph, (int)i)), scope.lets, NULL};
    scope.lets = names++;
  }
  return scope;
}

static SubstanceSet substances_read_by(Loader *loader, const Node *rate, Origin origin) {
  NodeList parts = calculus_parts(&loader->model->graph, &rate, 1);
  arena_adopt(&loader->scratch, (void *)parts.items);
  SubstanceSet read = 0;
  for (size_t i = 0; i < parts.count; i++) {
    const Node *node = parts.items[i];
    if (node->op == OP_INPUT && node->index < MAX_SUBSTANCES) read |= UINT64_C(1) << node->index;
    if (node->op != OP_INPUT && !op_is_arithmetic(node->op) && !node_is_uniform(node))
      loader_fail(loader, origin, "a reaction's rate is arithmetic on substances, parameters and 'time'");
  }
  return read;
}

static const Node *read_rate(Loader *loader, const Yaml *yaml) {
  const Node *rate = expression_read_as(loader, yaml, scope_of_rates(loader), VALUE_NUMBER).at[0];
  if (rate->op == OP_CONSTANT) loader_check_number(loader, yaml, rate->value, NOT_NEGATIVE);
  return rate;
}

static const Node *mass_action(Loader *loader, const Node *constant, const double *orders) {
  enum { HIGHEST_PRODUCT = 4 };
  const Node *rate = constant;
  for (int i = 0; i < MAX_SUBSTANCES; i++) {
    if (orders[i] == 0) continue;
    const Node *concentration = rate_input(&loader->model->graph, i);
    bool is_product = orders[i] <= HIGHEST_PRODUCT && orders[i] == floor(orders[i]);
    if (!is_product)
      concentration = node_binary(loader, OP_POWER, concentration, node_constant(loader, orders[i]));
    for (int k = 0; k < (is_product ? (int)orders[i] : 1); k++)
      rate = node_binary(loader, OP_MULTIPLY, rate, concentration);
  }
  return rate;
}

// Returns whether the constants are plain numbers.
static bool read_constants(Loader *loader, Yaml *yaml, const Equation *equation, ChemicalReaction *reaction) {
  size_t count = 0;
  const Yaml *items = loader_items(yaml, &count);
  if (count != 1U + equation->is_reversible)
    loader_fail(loader, yaml->key_origin,
                equation->is_reversible
                    ? "a reversible reaction has two rate constants; write 'k: [FORWARD, BACKWARD]'"
                    : "a reaction with '->' has one rate constant; give one, or write '<->'");
  bool are_plain = true;
  reaction->rate = node_constant(loader, 0);
  for (size_t side = 0; side < count; side++) {
    const Node *constant = read_rate(loader, &items[side]);
    are_plain &= constant->op == OP_CONSTANT;
    reaction->rate = node_binary(loader, side == REACTANTS ? OP_ADD : OP_SUBTRACT, reaction->rate,
                                 mass_action(loader, constant, equation->coefficients[side]));
  }
  return are_plain;
}

// A law that goes on without a substance that it uses, such as one of order 0, is slowed as that runs out.
static const Node *limit_by_supply(Loader *loader, const ChemicalReaction *reaction, int substance) {
  Graph *graph = &loader->model->graph;
  double span = substance_settings(loader->model)->substances[substance].every * loader->model->dt,
         change = reaction->change[substance];
  const Node *concentration = rate_input(graph, substance), *use = node_constant(loader, -change),
             *when_gone = calculus_substitute(graph, reaction->rate, concentration,
                                              node_constant(loader, least_concentration)),
             *goes_on = node_binary(loader, OP_LESS, node_constant(loader, least_rate / span),
                                    node_binary(loader, OP_MULTIPLY, use, when_gone)),
             *limit = node_binary(loader, OP_MULTIPLY, concentration,
                                  node_constant(loader, -1 / (change * exhaustion_share * span))),
             *exceeds = change < 0 ? node_binary(loader, OP_LESS, limit, reaction->rate)
                                   : node_binary(loader, OP_LESS, reaction->rate, limit);
  return node_select(loader, node_binary(loader, OP_AND, goes_on, exceeds), limit, reaction->rate);
}

// A number under `rate` would most often be meant as the constant of mass action.
static void read_law(Loader *loader, const Yaml *yaml, const Equation *equation, ChemicalReaction *reaction) {
  if (yaml->kind == YAML_LIST)
    loader_fail(
        loader, yaml->origin,
        "'rate' is one expression, forward less backward; for mass action, give the constants as 'k'");
  reaction->rate = read_rate(loader, yaml);
  if (substances_read_by(loader, reaction->rate, yaml->origin) || node_is(reaction->rate, 0)) return;
  for (int i = 0; i < MAX_SUBSTANCES; i++) {
    const char *name = substance_settings(loader->model)->substances[i].name;
    if (equation->coefficients[REACTANTS][i] > 0)
      loader_fail(loader, yaml->key_origin,
                  "this 'rate' does not depend on '%s'; for the constant of mass action write 'k', and for "
                  "order 0 write 'rate: %.60s if %s > 0 else 0'",
                  name, yaml->text, name);
  }
}

static void check_grids(Loader *loader, const ChemicalReaction *reaction) {
  const Substance *substances = substance_settings(loader->model)->substances,
                  *first = &substances[__builtin_ctzll(reaction->involved)];
  for (SubstanceSet left = reaction->involved; left; left &= left - 1) {
    const Substance *other = &substances[__builtin_ctzll(left)];
    const char *key = memcmp(first->cells, other->cells, sizeof first->cells) != 0 ? "spacing"
                      : first->every != other->every                               ? "every"
                      : first->through_walls != other->through_walls               ? "through_walls"
                                                                                   : NULL;
    if (key)
      loader_fail(loader, reaction->origin,
                  "'%s' and '%s' react in the same cells at the same times; give them the same '%s'",
                  first->name, other->name, key);
  }
}

static SubstanceSet note_changes(Loader *loader, const Equation *equation, ChemicalReaction *reaction) {
  SubstanceSet changed = 0;
  for (int i = 0; i < MAX_SUBSTANCES; i++) {
    reaction->change[i] = equation->coefficients[PRODUCTS][i] - equation->coefficients[REACTANTS][i];
    changed |= (SubstanceSet)(reaction->change[i] != 0) << i;
    reaction->involved |= (SubstanceSet)(equation->coefficients[PRODUCTS][i] > 0) << i;
  }
  if (!changed)
    loader_fail(loader, reaction->origin, "'%.80s' changes nothing; remove it", reaction->equation);
  reaction->involved |= changed;
  return changed;
}

static ChemicalReaction read_reaction(Loader *loader, Yaml *yaml) {
  const Yaml *text = loader_require(loader, yaml, "equation", "a reaction"), *law = yaml_get(yaml, "rate");
  Yaml *constants = yaml_get(yaml, "k"), *region = yaml_get(yaml, "in");
  Equation equation = read_equation(loader, text);
  if (!law == !constants)
    loader_fail(
        loader, yaml->origin,
        "a reaction needs either 'k', its constant of mass action, or 'rate', its whole law; give one");
  ChemicalReaction reaction = {
      .equation = text->text,
      .law = loader_keep(loader, memory_printf("%s %s", law ? "at the rate" : "by mass action, with k =",
                                               yaml_summary(law ? law : constants, &loader->scratch))),
      .origin = text->origin,
      .region = region ? regions_read(loader, region) : NO_INDEX};
  SubstanceSet changed = note_changes(loader, &equation, &reaction);
  if (law) read_law(loader, law, &equation, &reaction);
  bool is_plain = !law && read_constants(loader, constants, &equation, &reaction);
  reaction.involved |= substances_read_by(loader, reaction.rate, reaction.origin);
  check_grids(loader, &reaction);
  for (; !is_plain && changed; changed &= changed - 1)
    reaction.rate = limit_by_supply(loader, &reaction, __builtin_ctzll(changed));
  if (region)
    reaction.rate = node_binary(loader, OP_MULTIPLY_OR_ZERO, reaction.rate,
                                rate_input(&loader->model->graph, RATE_INPUT_REGION + reaction.region));
  return reaction;
}

void substances_load_reactions(Loader *loader, Yaml *root) {
  SubstanceSettings *settings = substance_settings(loader->model);
  Yaml *yaml = yaml_get(root, "reactions");
  size_t count = 0;
  Yaml *items = loader_items(yaml, &count);
  if (count > 0 && settings->substance_count == 0)
    loader_fail(
        loader, yaml->key_origin,
        "these 'reactions' are among 'substances', and the model has none; an agent's go under its type");
  if (count > MAX_CHEMICAL_REACTIONS)
    loader_fail(loader, yaml->key_origin, "more than %d reactions", MAX_CHEMICAL_REACTIONS);
  settings->reactions = ARENA_NEW(&loader->model->arena, ChemicalReaction, count);
  for (size_t i = 0; i < count; i++) {
    if (items[i].kind != YAML_MAP)
      loader_fail(loader, items[i].origin, "write a reaction as in '{equation: A + B -> C, k: 0.5}'");
    loader_check_keys(loader, &items[i], "a reaction", KEYS("equation", "k", "rate", "in", "if"));
    if (loader_enabled(loader, &items[i]))
      settings->reactions[settings->reaction_count++] = read_reaction(loader, &items[i]);
  }
  networks_compile(loader->model);
}
