// Parses sets of agents: an agent's neighbours, a feature's set or, in a measure, the whole world.
#include "language/sets.h"

#include <string.h>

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

Value sets_read_value(Parser *parser, AgentSet *set) {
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

void sets_read_condition(Parser *parser, AgentSet *set) {
  const Node *condition =
      parser_need(parser, sets_read_value(parser, set), VALUE_TRUTH, "a condition on agents").at[0];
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

const Token *sets_find_in_call(const Token *token, const char *word) {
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
  for (const Token *end = sets_find_in_call(token, ")"); token < end; token++) {
    if ((opens_total(token) && !token_is(sets_find_in_call(token + 2, ","), ",")) ||
        (token_is(token, "quantile") && token_is(token + 1, "(")))
      token = sets_find_in_call(token + 2, ")");
    int field =
        token->kind == TOKEN_NAME && !token_is(token - 1, ".") ? fields_find(model, token->text) : NO_INDEX;
    if (field != NO_INDEX && model->fields.items[field].holders == model->patches) return true;
  }
  return false;
}

AgentSet sets_read(Parser *parser, bool touching, bool is_acted_on, const char *what) {
  Loader *loader = parser->loader;
  AgentSet set = {.types = model_all_types(loader->model),
                  .is_acted_on = is_acted_on,
                  .search = NO_INDEX,
                  .where = node_constant(loader, 1)};
  bool bracketed = token_is(parser->next, "touching") && token_is(parser->next + 1, "(");
  if (bracketed && parser->scope.self && !touching) {
    parser->next += 2;
    set = sets_read(parser, true, is_acted_on, what);
    parser_expect(parser, ")");
    return set;
  }
  if (read_special_set(parser, &set)) {
    check_reach(parser, &set, what);
    if (parser_accept(parser, "where")) sets_read_condition(parser, &set);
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
  if (parser_accept(parser, "where")) sets_read_condition(parser, &set);
  if (filter) set.where = filter->narrow(parser, set.where);
  if (set.search != NO_INDEX) note_flag(loader->model, &set);
  if (token_is(parser->next, "in") || (set.names_types && token_is(parser->next, "inside")))
    parser_fail(parser, "to keep to a region, write 'where inside(REGION%s)'",
                set.search == NO_INDEX ? "" : ", other.position");
  if (token_is(parser->next, "and") || token_is(parser->next, "if") || token_is(parser->next, "with"))
    parser_fail(parser, "a condition on agents follows 'where', not '%s'", parser->next->text);
  return set;
}

AgentSet sets_read_neighbours(Parser *parser, bool are_acted_on, const char *what) {
  AgentSet set = sets_read(parser, false, are_acted_on, what);
  if (set.search == NO_INDEX)
    parser_fail(parser, "%s needs neighbours; add %s", what,
                model_has_space(parser->loader->model) ? "'within DISTANCE' or 'touching'"
                                                       : "'anywhere', 'with same KEY' or 'linked by KIND'");
  if (is_of_sites(parser, &set))
    parser_fail(parser, "%s needs agents; to choose among sites, use transport()", what);
  return set;
}

AgentSet queries_neighbours(Parser *parser, const char *what) {
  return sets_read_neighbours(parser, true, what);
}
