// Parses queries over sets of agents: an agent's neighbours or, in a measure, the whole world.
#include "language/vocabulary.h"

#include <string.h>

// The variants of the words.
enum { QUERY_COUNT, QUERY_ANY, QUERY_TOUCHING };
enum { QUERY_SUM, QUERY_MEAN, QUERY_MIN, QUERY_MAX };
enum { QUERY_QUANTILE, QUERY_MEDIAN, QUERY_GINI };
enum { QUERY_NEAREST, QUERY_ANY_ONE };
enum { QUERY_ATTACHED_TO, QUERY_CLUSTER_SIZE };

static TypeSet types_named(const Parser *parser, const Token *token) {
  const Model *model = parser->loader->model;
  if (token_is(token, "agent")) return model_all_types(model);
  int type = token->kind == TOKEN_NAME ? types_find(model, token->text) : NO_INDEX;
  return type == NO_INDEX ? 0 : UINT64_C(1) << type;
}

static bool follows_types(const Token *token) {
  return token_is(token, "within") || token_is(token, "touching") || token_is(token, "adjacent") ||
         token_is(token, "anywhere") || (token_is(token, "with") && token_is(token + 1, "same")) ||
         (token_is(token, "linked") && token_is(token + 1, "by"));
}

static void refuse_set_of_another(Parser *parser, const Token *name) {
  bool is_agent = token_is(name, "other");
  for (const Binding *let = parser->scope.lets; let; let = let->next) is_agent |= token_is(name, let->name);
  if (is_agent)
    parser_fail(
        parser,
        "a set begins with a type, and is the asking agent's own, never that of '%s'; have each agent "
        "keep what it finds in a variable, as in 'choice = any_one(SET).id', and reach that one by "
        "'any_one(agent anywhere where other.id == %s.choice)'",
        name->text, token_is(name, "other") ? "PARTNER" : name->text);
}

static void read_types(Parser *parser, AgentSet *set) {
  const Token *next = parser->next;
  if (!types_named(parser, next)) {
    if (next->kind == TOKEN_NAME && follows_types(next + 1)) refuse_set_of_another(parser, next);
    bool misspelt = next->kind == TOKEN_NAME &&
                    (follows_types(next + 1) ||
                     (token_is(next - 1, "over") && !token_is(next, "within") && !token_is(next, "where")));
    if (misspelt && !token_is(next, "not")) types_require(parser->loader, next->text, parser->source->origin);
    return;
  }
  set->names_types = !token_is(next, "agent");
  set->types = types_named(parser, parser->next++);
  while (parser_accept(parser, "or")) {
    const Token *name = parser->next;
    if (!types_named(parser, name))
      types_require(parser->loader, parser_name(parser), parser->source->origin);
    set->types |= types_named(parser, parser->next++);
  }
}

TypeSet queries_types(Parser *parser) {
  AgentSet set = {0};
  read_types(parser, &set);
  return set.types;
}

static int add_search(Model *model, Search search) {
  for (size_t i = 0; i < model->searches.count; i++) {
    const Search *known = &model->searches.items[i];
    if (known->types == search.types && known->touching == search.touching &&
        known->radius == search.radius && known->sites == search.sites && known->type == search.type &&
        known->subject == search.subject && known->variant == search.variant &&
        (!search.touching || model_is_discrete(model) ||
         (known->flag == search.flag && known->flag_value == search.flag_value)))
      return (int)i;
  }
  LIST_PUSH(model->searches, search);
  return (int)model->searches.count - 1;
}

int queries_search_types(Model *model, TypeSet types, double radius) {
  int index = add_search(model, (Search){.types = types, .radius = radius});
  model->searches.items[index].flag = NO_INDEX;
  model->searches.items[index].uses++;
  return index;
}

int queries_search_sites(Model *model, SiteSet sites) {
  return add_search(model, (Search){.touching = true, .flag = NO_INDEX, .sites = sites});
}

int queries_search(Model *model, Search search) {
  search.flag = NO_INDEX;
  return add_search(model, search);
}

static bool is_of_sites(const Parser *parser, const AgentSet *set) {
  return set->search != NO_INDEX && parser->loader->model->searches.items[set->search].sites != NO_SITES;
}

// Whether the condition needs a truth of the neighbour to have a value, which a search can then sift by.
static bool find_flag(const Model *model, const Node *condition, int depth, Search *search) {
  enum { DEEPEST = 8 };
  if (condition->op == OP_AND && depth < DEEPEST)
    return find_flag(model, condition->argument[0], depth + 1, search) ||
           find_flag(model, condition->argument[1], depth + 1, search);
  const Node *load = condition->op == OP_NOT ? condition->argument[0] : condition;
  if (load->op != OP_LOAD || !load->argument[0] || load->argument[0]->op != OP_OTHER ||
      model->fields.items[load->index].kind != VALUE_TRUTH)
    return false;
  search->flag = load->index;
  search->flag_value = load == condition;
  return true;
}

// Searches by touch share their contacts, so each flag may have its own. Those within a radius would each
// need a grid.
static void note_flag(Model *model, AgentSet *set) {
  Search wanted = model->searches.items[set->search];
  wanted.flag = NO_INDEX;
  wanted.flag_value = false;
  wanted.uses = 0;
  find_flag(model, set->where, 0, &wanted);
  if (wanted.touching && !model_is_discrete(model)) set->search = add_search(model, wanted);
  Search *search = &model->searches.items[set->search];
  bool agrees =
      search->uses++ == 0 || (search->flag == wanted.flag && search->flag_value == wanted.flag_value);
  search->flag = agrees ? wanted.flag : NO_INDEX;
  search->flag_value = wanted.flag_value;
}

static double read_radius(Parser *parser) {
  if (model_is_discrete(parser->loader->model))
    parser_fail(parser,
                "on sites, an agent sees those 'adjacent', and senses those farther off by their fields");
  Value radius = parser_need(parser, parser_sum(parser), VALUE_NUMBER, "what follows 'within'");
  if (!value_is_constant(radius))
    parser_fail(parser, "the distance after 'within' must be fixed; give the largest there, and add 'where "
                        "other.distance < ...'");
  double value = radius.at[0]->value;
  if (!(value > 0 && value < 1e18))
    parser_fail(parser, "the distance after 'within' is %g; it must be more than 0, and finite", value);
  return value;
}

// Sets the scope for expressions about each agent of the set. The caller restores it.
static void enter(Parser *parser, const AgentSet *set) {
  if (set->search != NO_INDEX) {
    parser->scope.search = set->search;
    parser->scope.there = is_of_sites(parser, set);
    parser->scope.other = parser->scope.there ? 0 : set->types;
    return;
  }
  parser->scope = (Scope){.self = set->types, .in_measure = true, .table = parser->scope.table};
  parser->counted = set->types;
}

static bool names_neighbour(const Token *first, const Token *end) {
  while (first < end && !token_is(first, "other") && !token_is(first, "there") && !token_is(first, "link"))
    first++;
  return first < end;
}

// Refuses a condition or a value that is the same for all the agents of the set, as it would not be had it
// been written as it was meant. Those who act on their neighbours may do so by a chance of their own.
static void check_meaning(Parser *parser, const AgentSet *set, const Token *first, Value value) {
  Mentions named = parser->mentions;
  bool of_world = set->search == NO_INDEX;
  unsigned reads = 0;
  for (int i = 0; i < value_parts(value); i++) reads |= value.at[i]->reads;
  if (named.hiding && !(reads & (of_world ? READS_AGENT : READS_OTHER)))
    parser_refuse(
        parser, "'%s' is the parameter here, which is the same for all; write %s.%s, or rename the parameter",
        named.hiding, of_world ? "self" : "other", named.hiding);
  if (of_world || (reads & READS_OTHER && (set->is_acted_on || names_neighbour(first, parser->next)))) return;
  const char *neighbour = parser->scope.there ? "there" : "other";
  if (named.function)
    parser_refuse(
        parser,
        "this asks where the agent itself is, and not where each neighbour is; write %s(..., %s.position), "
        "or self.position there if that is meant",
        named.function, neighbour);
  else if (named.own && !parser->scope.there)
    parser_refuse(
        parser,
        "'%s' is the asking agent's own; write other.%s for the neighbour's, or self.%s if that is meant",
        named.own, named.own, named.own);
  else if (reads & READS_AGENT && !(reads & READS_OTHER) && !named.means_own)
    parser_refuse(
        parser,
        "this is about the asking agent, and the same for each neighbour; read a value of '%s', or move "
        "it out of the query",
        neighbour);
}

// Narrows the set to the agents that have the variables on which the value depends.
static Value read_in(Parser *parser, AgentSet *set) {
  Parser outer = *parser;
  enter(parser, set);
  parser->mentions = (Mentions){0};
  Value value = parser_expression(parser);
  check_meaning(parser, set, outer.next, value);
  const Node *agent = set->search == NO_INDEX ? NULL : node_other(parser->loader);
  if (!parser->scope.there)
    set->where =
        node_binary(parser->loader, OP_AND, holders_condition(parser, set->types, agent, value), set->where);
  parser->scope = outer.scope;
  parser->counted = outer.counted;
  parser->mentions = outer.mentions;
  return value;
}

static void read_condition(Parser *parser, AgentSet *set) {
  const Node *condition =
      parser_need(parser, read_in(parser, set), VALUE_TRUTH, "a condition on agents").at[0];
  set->where = node_binary(parser->loader, OP_AND, set->where, condition);
}

static const char *usual_sets(const Model *model) {
  if (model_is_discrete(model)) return "'agent adjacent'";
  return model_has_space(model) ? "'agent within 2' or 'agent touching'"
                                : "'agent anywhere', 'agent with same KEY' or 'agent linked by KIND'";
}

static void check_reach(Parser *parser, const AgentSet *set, const char *what) {
  if (set->search != NO_INDEX) {
    if (parser->scope.in_measure && !parser->scope.self)
      parser_fail(parser, "only an agent has neighbours; ask for each, as in mean(count(agent within 2)) or "
                          "count(agent where touching(...))");
    parser_need_agent(parser, what);
    if (parser->scope.at_birth)
      parser_fail(parser, "an agent has no neighbours while it is being made; ask in a rule");
    const Model *model = parser->loader->model;
    if (model->searches.items[set->search].touching &&
        (set->types & model->patches || parser->scope.self == model->patches))
      parser_fail(parser, "patches touch nothing; write 'here', 'adjacent' or 'within N patches'");
  } else if (!parser->scope.in_measure) {
    parser_fail(parser,
                "%s sees only neighbours here; name them as in %s, or put a total over the whole world under "
                "'measures' and read it by its name",
                what, usual_sets(parser->loader->model));
  }
}

// On sites, those that touch are those that are adjacent.
static bool accept_touching(Parser *parser) {
  const Model *model = parser->loader->model;
  if (model_is_discrete(model)) return parser_accept(parser, "adjacent") || parser_accept(parser, "touching");
  if (token_is(parser->next, "adjacent") && types_named(parser, parser->next - 1) &&
      !vocabulary_find(parser, WORD_SET, "adjacent"))
    parser_fail(
        parser,
        "only sites are 'adjacent'; write 'touching' or 'within DISTANCE', or give the model 'sites'");
  return parser_accept(parser, "touching");
}

// `site adjacent`, or `partners`. False if it is neither.
static bool read_special_set(Parser *parser, AgentSet *set) {
  Loader *loader = parser->loader;
  const Token *next = parser->next;
  const Action *invitation = parser->scope.invitation;
  if (types_named(parser, next)) return false;
  if (model_is_discrete(loader->model) && (token_is(next, "site") || token_is(next, "sites")) &&
      token_is(next + 1, "adjacent")) {
    parser->next += 2;
    set->search = queries_search_sites(loader->model, ALL_SITES);
    return true;
  }
  if (!token_is(next, "partners") || fields_find(loader->model, "partners") != NO_INDEX ||
      definitions_find(loader, "partners", DEFINES_PARAMETER))
    return false;
  if (!invitation || invitation->search == NO_INDEX)
    parser_fail(parser,
                "'partners' are those who agreed; use it under the 'do' of a rule that has react(SET)");
  parser->next++;
  set->search = invitation->search;
  set->types = loader->model->searches.items[set->search].types;
  set->where = graph_add(&loader->model->graph,
                         (Node){.op = OP_PARTNER, .reads = READS_SELF, .argument = {node_other(loader)}});
  return true;
}

static void read_set_of_feature(Parser *parser, AgentSet *set) {
  const Word *word =
      parser->next->kind == TOKEN_NAME ? vocabulary_find(parser, WORD_SET, parser->next->text) : NULL;
  if (!word) return;
  parser->next++;
  word->read_set(parser, word, set);
}

// The first `word` in this call that is outside inner brackets, or else the call's closing bracket.
static const Token *find_in_call(const Token *token, const char *word) {
  for (int depth = 0; token->kind != TOKEN_END; token++) {
    if (depth == 0 && (token_is(token, word) || token_is(token, ")"))) break;
    depth += token_is(token, "(") + token_is(token, "[") - token_is(token, ")") - token_is(token, "]");
  }
  return token;
}

static bool opens_total(const Token *token) {
  bool opens = false;
  for (const char *const *name = KEYS("count", "any", "sum", "mean", "min", "max", "median", "gini"); *name;
       name++)
    opens |= token_is(token, *name);
  return opens && token_is(token + 1, "(");
}

// Whether the call that the parser is in names a variable that only patches have. An inner total has its own
// set.
static bool is_about_patches(const Parser *parser) {
  const Model *model = parser->loader->model;
  const Token *token = parser->next;
  for (int depth = 0; token[-1].kind != TOKEN_END && (depth > 0 || !token_is(token - 1, "(")); token--)
    depth += token_is(token - 1, ")") - token_is(token - 1, "(");
  for (const Token *end = find_in_call(token, ")"); token < end; token++) {
    if ((opens_total(token) && !token_is(find_in_call(token + 2, ","), ",")) ||
        (token_is(token, "quantile") && token_is(token + 1, "(")))
      token = find_in_call(token + 2, ")");
    int field =
        token->kind == TOKEN_NAME && !token_is(token - 1, ".") ? fields_find(model, token->text) : NO_INDEX;
    if (field != NO_INDEX && model->fields.items[field].holders == model->patches) return true;
  }
  return false;
}

// [touching] [TYPE [or TYPE]...] [touching | within DISTANCE] [in sight] [where CONDITION]
static AgentSet read_set(Parser *parser, bool touching, bool is_acted_on, const char *what) {
  Loader *loader = parser->loader;
  AgentSet set = {.types = model_all_types(loader->model),
                  .is_acted_on = is_acted_on,
                  .search = NO_INDEX,
                  .where = node_constant(loader, 1)};
  bool bracketed = token_is(parser->next, "touching") && token_is(parser->next + 1, "(");
  if (bracketed && parser->scope.self && !touching) {
    parser->next += 2;
    set = read_set(parser, true, is_acted_on, what);
    parser_expect(parser, ")");
    return set;
  }
  if (read_special_set(parser, &set)) {
    check_reach(parser, &set, what);
    if (parser_accept(parser, "where")) read_condition(parser, &set);
    return set;
  }
  touching |= !bracketed && accept_touching(parser);
  read_types(parser, &set);
  touching |= !bracketed && accept_touching(parser);
  if (!touching) read_set_of_feature(parser, &set);
  double radius =
      !touching && set.search == NO_INDEX && parser_accept(parser, "within") ? read_radius(parser) : 0;
  const Word *filter =
      token_is(parser->next, "in") ? vocabulary_find(parser, WORD_FILTER, parser->next[1].text) : NULL;
  if (filter) parser->next += 2;
  if (filter && !touching && radius == 0 && set.search == NO_INDEX) radius = filter->range(parser);
  if (radius > 0) radius = box_inclusive_reach(&loader->model->box, radius);
  if (touching || radius > 0)
    loader_need_space(loader, parser->source->origin, touching ? "'touching'" : "'within'");
  if (touching || radius > 0)
    set.search =
        add_search(loader->model,
                   (Search){.types = set.types, .touching = touching, .radius = radius, .flag = NO_INDEX});
  check_reach(parser, &set, what);
  if (loader->model->patches && set.search == NO_INDEX && !set.names_types &&
      !token_is(parser->next - 1, "agent") && is_about_patches(parser))
    set.types = loader->model->patches;
  if (parser_accept(parser, "where")) read_condition(parser, &set);
  if (filter) set.where = filter->narrow(parser, set.where);
  if (set.search != NO_INDEX) note_flag(loader->model, &set);
  if (token_is(parser->next, "in") || (set.names_types && token_is(parser->next, "inside")))
    parser_fail(parser, "to keep to a region, write 'where inside(REGION%s)'",
                set.search == NO_INDEX ? "" : ", other.position");
  if (token_is(parser->next, "and") || token_is(parser->next, "if") || token_is(parser->next, "with"))
    parser_fail(parser, "a condition on agents follows 'where', not '%s'", parser->next->text);
  return set;
}

static AgentSet read_neighbours(Parser *parser, bool are_acted_on, const char *what) {
  AgentSet set = read_set(parser, false, are_acted_on, what);
  if (set.search == NO_INDEX)
    parser_fail(parser, "%s needs neighbours; add %s", what,
                model_has_space(parser->loader->model) ? "'within DISTANCE' or 'touching'"
                                                       : "'anywhere', 'with same KEY' or 'linked by KIND'");
  if (is_of_sites(parser, &set))
    parser_fail(parser, "%s needs agents; to choose among sites, use transport()", what);
  return set;
}

AgentSet queries_neighbours(Parser *parser, const char *what) {
  return read_neighbours(parser, true, what);
}

// Only a sum has parts.
static const Node *ask_neighbours(Parser *parser, Op op, const AgentSet *set, Value value, int part) {
  Node shape = {.op = op,
                .index = set->search,
                .reads = READS_SELF | READS_COSTLY,
                .argument = {set->where, value.at[0], value.at[1], value.at[2]}};
  const Node *result = graph_add(&parser->loader->model->graph, shape);
  if (op == OP_NEIGHBOUR_SUM) result = node_part(parser->loader, result, part);
  return set->rewrite ? set->rewrite(parser, result) : result;
}

const Node *queries_total(Parser *parser, Node shape) {
  Graph *graph = &parser->loader->model->graph;
  shape.index = parser->scope.table;
  shape.reads = READS_WORLD;
  const Node *total = graph_add(graph, shape);
  if (!parser->scope.table || !parser->scope.self) return total;
  return graph_add(graph, (Node){.op = OP_GROUP_TOTAL, .reads = READS_SELF, .argument = {total}});
}

static const Node *members_of(Loader *loader, const AgentSet *set) {
  return node_binary(loader, OP_AND, node_has_type(loader, NULL, set->types), set->where);
}

static const Node *ask_world(Parser *parser, Op op, const AgentSet *set, const Node *value) {
  return queries_total(parser, (Node){.op = op, .argument = {members_of(parser->loader, set), value}});
}

// Counting rides along with a sum of neighbours, so `summed` saves a pass.
static Value count_of(Parser *parser, const AgentSet *set, Value summed) {
  Loader *loader = parser->loader;
  if (set->search == NO_INDEX)
    return value_number(ask_world(parser, OP_WORLD_SUM, set, node_constant(loader, 1)));
  return value_number(ask_neighbours(parser, OP_NEIGHBOUR_SUM, set, summed, NEIGHBOUR_COUNT_PART));
}

static Value sum_of(Parser *parser, const AgentSet *set, Value value) {
  Loader *loader = parser->loader;
  Value sum = value;
  for (int i = 0; i < value_parts(value) && i < loader->dimensions; i++)
    sum.at[i] = set->search == NO_INDEX ? ask_world(parser, OP_WORLD_SUM, set, value.at[i])
                                        : ask_neighbours(parser, OP_NEIGHBOUR_SUM, set, value, i);
  return sum;
}

static Value least_of(Parser *parser, const AgentSet *set, Value value) {
  return value_number(set->search == NO_INDEX ? ask_world(parser, OP_WORLD_MIN, set, value.at[0])
                                              : ask_neighbours(parser, OP_NEIGHBOUR_MIN, set, value, 0));
}

static Value negated(Loader *loader, Value value) {
  return value_combine(loader, OP_SUBTRACT, value_number(node_constant(loader, 0)), value);
}

static void check_asker(Parser *parser, const Word *word) {
  if (parser->scope.of_world)
    parser_fail(parser,
                "%s() reads agents, and this is worked out once for the world; put the total under "
                "'measures' and read it by its name",
                word->name);
  if (!parser->scope.in_measure) parser_need_agent(parser, word->name);
}

// VALUE [over SET | where CONDITION]. The set is read first, since it decides what the value may name.
static Value read_value_over(Parser *parser, const char *name, AgentSet *set) {
  Loader *loader = parser->loader;
  const Token *start = parser->next, *end = find_in_call(start, "over");
  if (!token_is(end, "over")) end = find_in_call(start, "where");
  if (find_in_call(start, ",") < end) end = find_in_call(start, ",");
  parser->next = end + token_is(end, "over");
  const char *what = arena_adopt(&loader->scratch, memory_printf("%s(VALUE over NEIGHBOURS)", name));
  *set = read_set(parser, false, false, what);
  const Token *after = parser->next;
  parser->next = start;
  Value value = read_in(parser, set);
  if (parser->next != end) parser_unexpected(parser, "'over' or ')'");
  parser->next = after;
  // True counts as 1, so that a mean is a share.
  if (value.kind == VALUE_TRUTH) value.kind = VALUE_NUMBER;
  return value;
}

static Value read_aggregate(Parser *parser, const Word *word) {
  const char *name = word->name;
  check_asker(parser, word);
  Loader *loader = parser->loader;
  AgentSet set;
  Value value = read_value_over(parser, name, &set);
  if (value.kind != VALUE_VECTOR || word->variant == QUERY_MIN || word->variant == QUERY_MAX)
    parser_need(parser, value, VALUE_NUMBER,
                arena_adopt(&loader->scratch, memory_printf("the value in %s()", name)));
  if (word->variant == QUERY_MIN) return least_of(parser, &set, value);
  if (word->variant == QUERY_MAX) return negated(loader, least_of(parser, &set, negated(loader, value)));
  Value sum = sum_of(parser, &set, value);
  return word->variant == QUERY_SUM
             ? sum
             : value_combine(loader, OP_DIVIDE_OR_ZERO, sum, count_of(parser, &set, value));
}

static const Node *read_fraction(Parser *parser) {
  if (!parser_accept(parser, ","))
    parser_fail(parser, "quantile() ends with a fraction, as in quantile(wealth where ill, 0.9)");
  const Node *fraction = parser_expression_as(parser, VALUE_NUMBER, "the fraction in quantile()").at[0];
  if (fraction->reads & (READS_AGENT | READS_WORLD))
    parser_fail(parser, "the fraction in quantile() cannot depend on agents");
  if (fraction->op == OP_CONSTANT && !(fraction->value >= 0 && fraction->value <= 1))
    parser_fail(parser, "the fraction in quantile() is %g; make it one from 0 to 1", fraction->value);
  return fraction;
}

static Value read_order_statistic(Parser *parser, const Word *word) {
  Loader *loader = parser->loader;
  AgentSet set = {.search = NO_INDEX};
  Value value = parser->scope.in_measure ? read_value_over(parser, word->name, &set) : (Value){0};
  if (!parser->scope.in_measure || set.search != NO_INDEX)
    parser_fail(parser, "%s() is over the whole world; put it under 'measures', and read it by its name",
                word->name);
  parser_need(parser, value, VALUE_NUMBER,
              arena_adopt(&loader->scratch, memory_printf("the value in %s()", word->name)));
  if (word->variant == QUERY_GINI) {
    Value gaps = value_number(ask_world(parser, OP_WORLD_GAPS, &set, value.at[0])),
          sum = sum_of(parser, &set, value);
    return value_combine(loader, OP_DIVIDE_OR_ZERO, gaps,
                         value_combine(loader, OP_MULTIPLY, sum, count_of(parser, &set, value)));
  }
  const Node *fraction = word->variant == QUERY_MEDIAN ? node_constant(loader, 0.5) : read_fraction(parser);
  return value_number(
      queries_total(parser, (Node){.op = OP_WORLD_QUANTILE,
                                   .argument = {members_of(loader, &set), value.at[0], fraction}}));
}

static Value read_count(Parser *parser, const Word *word) {
  check_asker(parser, word);
  Loader *loader = parser->loader;
  const Token *start = parser->next;
  AgentSet set = read_set(parser, word->variant == QUERY_TOUCHING, false,
                          word->variant == QUERY_ANY ? "any()" : "count()");
  if (parser->next == start && !token_is(start, ")")) {
    if (set.search != NO_INDEX) {
      Value unexpected = parser_expression(parser); // reports a misspelt type or region
      parser_need(parser, unexpected, VALUE_TYPE, "what is touched, unless it is a region,");
      parser_fail(parser, "write the type's name itself");
    }
    read_condition(parser, &set);
  }
  Value count = count_of(parser, &set, (Value){0});
  return word->variant == QUERY_COUNT
             ? count
             : value_truth(node_binary(loader, OP_LESS, node_constant(loader, 0), count.at[0]));
}

static Value pick_least(Parser *parser, const AgentSet *set, const Node *rank) {
  return (Value){.kind = VALUE_AGENT,
                 .at = {ask_neighbours(parser, OP_NEIGHBOUR_PICK, set, value_number(rank), 0)},
                 .types = set->types};
}

static const Node *draw_lots(Parser *parser, const AgentSet *set) {
  Loader *loader = parser->loader;
  return node_part(loader, node_random(loader, (Scope){.other = set->types}, parser_purpose(parser)), 0);
}

static Value pick_by_lot(Parser *parser, const AgentSet *set) {
  return pick_least(parser, set, draw_lots(parser, set));
}

// Each member waits for an exponential time at the rate of its weight, and the first is drawn.
static Value pick_by_weight(Parser *parser, AgentSet *set) {
  const double heaviest = 1e290; // so that those whose weights are infinite do not tie
  Loader *loader = parser->loader;
  Value value = read_in(parser, set);
  if (value.kind == VALUE_TRUTH) value.kind = VALUE_NUMBER;
  const Node *weight = parser_need(parser, value, VALUE_NUMBER, "the weight in any_one()").at[0];
  if (token_is(parser->next, "where")) parser_fail(parser, "'weight' comes last; put 'where' before it");
  set->where =
      node_binary(loader, OP_AND, set->where, node_binary(loader, OP_LESS, node_constant(loader, 0), weight));
  return pick_least(parser, set,
                    node_binary(loader, OP_DIVIDE,
                                node_binary(loader, OP_MIN, weight, node_constant(loader, heaviest)),
                                node_unary(loader, OP_LOG, draw_lots(parser, set))));
}

static Value read_pick(Parser *parser, const Word *word) {
  check_asker(parser, word);
  Loader *loader = parser->loader;
  AgentSet set = read_neighbours(parser, false, word->variant == QUERY_NEAREST ? "nearest()" : "any_one()");
  if (word->variant == QUERY_ANY_ONE && parser_accept(parser, "weight")) return pick_by_weight(parser, &set);
  Value offset = value_offset(loader, node_other(loader));
  return word->variant == QUERY_NEAREST ? pick_least(parser, &set, node_dot(loader, offset, offset))
                                        : pick_by_lot(parser, &set);
}

// VALUE [, VALUE]... over SET. Each value in turn narrows the set to those in which it is highest.
static Value read_best(Parser *parser, const Word *word) {
  check_asker(parser, word);
  Loader *loader = parser->loader;
  const Token *start = parser->next, *end = find_in_call(start, "over");
  if (!token_is(end, "over"))
    parser_fail(parser, "best() needs a value and a set; write best(VALUE over SET)");
  parser->next = end + 1;
  AgentSet set = read_neighbours(parser, false, "best()");
  const Token *after = parser->next;
  parser->next = start;
  Value ranks[MAX_ARGUMENTS];
  size_t count = 0;
  do {
    Value value = read_in(parser, &set);
    if (value.kind == VALUE_TRUTH) value.kind = VALUE_NUMBER;
    ranks[count++] = negated(loader, parser_need(parser, value, VALUE_NUMBER, "the value in best()"));
  } while (count < MAX_ARGUMENTS && parser_accept(parser, ","));
  if (parser->next != end) parser_unexpected(parser, "'over'");
  parser->next = after;
  for (size_t i = 0; i < count; i++) {
    const Node *is_best =
        node_binary(loader, OP_EQUAL, ranks[i].at[0], least_of(parser, &set, ranks[i]).at[0]);
    set.where = node_binary(loader, OP_AND, set.where, is_best);
  }
  return pick_by_lot(parser, &set);
}

static Value read_cluster(Parser *parser, const Word *word) {
  const char *name = word->name;
  check_asker(parser, word);
  Model *model = parser->loader->model;
  if (!parser->scope.in_measure)
    parser_fail(parser, "%s() follows contacts across the whole world, so only a measure can ask it", name);
  parser_need_agent(parser, name);
  ClusterQuestion question = {.types = parser->counted, .region = NO_INDEX};
  if (word->variant == QUERY_ATTACHED_TO)
    question.region = parser_expression_as(parser, VALUE_REGION, "what is in attached_to()").region;
  size_t index = 0;
  while (index < model->cluster_questions.count &&
         (model->cluster_questions.items[index].types != question.types ||
          model->cluster_questions.items[index].region != question.region))
    index++;
  if (index == model->cluster_questions.count) LIST_PUSH(model->cluster_questions, question);
  const Node *answer =
      graph_add(&model->graph, (Node){.op = OP_CLUSTER, .index = (int)index, .reads = READS_SELF});
  return question.region == NO_INDEX ? value_number(answer) : value_truth(answer);
}

// With several arguments, min() and max() are plain functions. So is touching() of a region.
static bool has_one_argument(const Parser *parser) {
  return !token_is(find_in_call(parser->next, ","), ",");
}

static bool names_no_region(const Parser *parser) {
  return !definitions_find(parser->loader, parser->next->text, DEFINES_REGION);
}

const Word QUERY_WORDS[] = {
    {WORD_FUNCTION, "count", QUERY_COUNT, .read = read_count},
    {WORD_FUNCTION, "any", QUERY_ANY, .read = read_count},
    {WORD_FUNCTION, "touching", QUERY_TOUCHING, .read = read_count, .applies = names_no_region},
    {WORD_FUNCTION, "sum", QUERY_SUM, .read = read_aggregate},
    {WORD_FUNCTION, "mean", QUERY_MEAN, .read = read_aggregate},
    {WORD_FUNCTION, "min", QUERY_MIN, .read = read_aggregate, .applies = has_one_argument},
    {WORD_FUNCTION, "max", QUERY_MAX, .read = read_aggregate, .applies = has_one_argument},
    {WORD_FUNCTION, "quantile", QUERY_QUANTILE, .read = read_order_statistic},
    {WORD_FUNCTION, "median", QUERY_MEDIAN, .read = read_order_statistic},
    {WORD_FUNCTION, "gini", QUERY_GINI, .read = read_order_statistic},
    {WORD_FUNCTION, "nearest", QUERY_NEAREST, .read = read_pick},
    {WORD_FUNCTION, "any_one", QUERY_ANY_ONE, .read = read_pick},
    {WORD_FUNCTION, "best", .read = read_best},
    {WORD_FUNCTION, "attached_to", QUERY_ATTACHED_TO, .read = read_cluster},
    {WORD_FUNCTION, "cluster_size", QUERY_CLUSTER_SIZE, .read = read_cluster},
    {0},
};
