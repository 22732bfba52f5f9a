// Parses sets of linked agents, the values of their links, and the actions that make and cut links.
#include "features/links/words.h"

#include "features/links/changes.h"
#include "features/links/load.h"
#include "features/links/load_bonds.h"
#include "features/links/searches.h"

#include <string.h>

// Its name is NULL if there is none.
static NamedLinks find_kind(const Model *model, Spelling *spelling) {
  LinkSettings *links = link_settings(model);
  const BondSettings *bonds = bond_settings(model);
  for (LinkKind *kind = links->kinds; kind < links->kinds + links->kind_count; kind++) {
    if (strcmp(kind->name, spelling->word) == 0)
      return (NamedLinks){.name = kind->name, .kind = kind, .subject = kind->first_side};
    spelling_offer(spelling, kind->name);
  }
  for (size_t i = 0; i < bonds->bond_kind_count; i++) {
    if (strcmp(bonds->bond_kinds[i].name, spelling->word) == 0)
      return (NamedLinks){.name = bonds->bond_kinds[i].name, .subject = (int)i};
    spelling_offer(spelling, bonds->bond_kinds[i].name);
  }
  return (NamedLinks){0};
}

bool link_words_name_kind(const Model *model, const Token *token) {
  return token->kind == TOKEN_NAME && find_kind(model, &(Spelling){.word = token->text}).name;
}

static bool is_directed(NamedLinks named) {
  return named.kind && named.kind->is_directed;
}

NamedLinks link_words_read_kind(Parser *parser) {
  Spelling spelling = {.word = parser_name(parser)};
  NamedLinks named = find_kind(parser->loader->model, &spelling);
  if (!named.name)
    parser_fail(parser, "there is no '%s' under 'links' or 'bonds'%s", spelling.word,
                spelling_hint(&spelling));
  if (!parser_accept(parser, ".")) return named;
  if (!is_directed(named))
    parser_fail(parser, "'%s' has no direction; write it without a dot%s", named.name,
                named.kind ? ", or give it 'directed: true'" : "");
  named.has_direction = true;
  if (parser_accept(parser, "in"))
    named.subject++;
  else if (!parser_accept(parser, "out"))
    parser_unexpected(parser, "'out' or 'in'");
  return named;
}

int link_words_search(Model *model, NamedLinks named, TypeSet types, int variant) {
  return queries_search(model, (Search){.types = types,
                                        .type = named.kind ? &LINK_SEARCH : &BOND_SEARCH,
                                        .subject = named.subject,
                                        .variant = variant});
}

_Noreturn static void refuse_no_direction(Parser *parser, NamedLinks named) {
  parser_fail(parser,
              "'%s' is directed; write %s.out for the agent's links to others, or %s.in for theirs to it",
              named.name, named.name, named.name);
}

// A model may have a variable of this name, which no such word would follow.
static bool begins_set(const Parser *parser) {
  for (const char *const *word = KEYS("by", "to", "from", "with", "via"); *word; word++)
    if (token_is(parser->next + 1, *word)) return true;
  return false;
}

static void read_set(Parser *parser, const Word *word, AgentSet *set) {
  (void)word;
  parser_expect(parser, "by");
  NamedLinks named = link_words_read_kind(parser);
  if (is_directed(named) && !named.has_direction) refuse_no_direction(parser, named);
  set->search = link_words_search(parser->loader->model, named, set->types, FROM_EACH_END);
}

// That of the innermost query or loop, if it runs over links or bonds; otherwise NULL.
static const Search *links_in_scope(const Parser *parser) {
  if (!parser->scope.other || parser->scope.search == NO_INDEX) return NULL;
  const Search *search = &parser->loader->model->searches.items[parser->scope.search];
  return search->type == &LINK_SEARCH || search->type == &BOND_SEARCH ? search : NULL;
}

// A kind may itself be called `link`, and its agents' values then come first.
static bool is_at_link(const Parser *parser) {
  const Token *dot = parser->next + token_is(parser->next, "link");
  if (!links_in_scope(parser) || !token_is(dot, ".")) return false;
  const char *field = arena_adopt(&parser->loader->scratch, memory_printf("link.%s", dot[1].text));
  return fields_find(parser->loader->model, field) == NO_INDEX;
}

static int read_variable(Parser *parser, const LinkKind *kind) {
  Spelling spelling = {.word = parser_name(parser)};
  for (size_t i = 0; i < kind->variable_count; i++) {
    if (strcmp(kind->variables[i].name, spelling.word) == 0) return (int)i;
    spelling_offer(&spelling, kind->variables[i].name);
  }
  parser_fail(parser, "a link of kind '%s' has no '%s'%s", kind->name, spelling.word,
              spelling.offered ? spelling_hint(&spelling) : "; add it to the kind's 'state'");
}

// All but its node.
static Value value_like(const LinkKind *kind, int variable) {
  if (kind->categories[variable]) return value_label(kind->categories[variable], NULL);
  return kind->variables[variable].is_truth ? value_truth(NULL) : value_number(NULL);
}

static const Node *about_neighbour(Loader *loader, const NodeType *type, int subject, int variable) {
  return graph_add(&loader->model->graph, (Node){.op = OP_FEATURE,
                                                 .index = subject,
                                                 .part = variable,
                                                 .reads = READS_SELF,
                                                 .argument = {node_other(loader)},
                                                 .type = type});
}

static Value read_value(Parser *parser, const Word *word) {
  (void)word;
  Loader *loader = parser->loader;
  Search search = *links_in_scope(parser);
  parser_expect(parser, ".");
  if (search.type == &BOND_SEARCH) {
    if (!parser_accept(parser, "tension"))
      parser_unexpected(parser, "'tension', which is a bond's only value");
    return value_number(about_neighbour(loader, &BOND_TENSION, search.subject, 0));
  }
  const LinkKind *kind = link_settings(loader->model)->sides[search.subject].kind;
  int variable = read_variable(parser, kind);
  Value value = value_like(kind, variable);
  value.at[0] = about_neighbour(loader, &LINK_VALUE, search.subject, variable);
  return value;
}

static const Node *read_value_for(Parser *parser, const LinkKind *kind, int variable) {
  const char *what = arena_adopt(&parser->loader->scratch,
                                 memory_printf("a value for '%s'", kind->variables[variable].name));
  return parser_expression_like(parser, value_like(kind, variable), what).at[0];
}

static Action link_action(Parser *parser, Action blank, int side, LinkChange change) {
  link_settings(parser->loader->model)->are_changed = true;
  blank.kind = ACTION_FEATURE;
  blank.type = &LINK_ACTION;
  blank.subject = side;
  blank.variant = (int)change;
  return blank;
}

static LinkChange read_sign(Parser *parser, const EdgeVariable *variable) {
  if (parser_accept(parser, "=")) return LINK_SET;
  if (variable->is_truth || variable->labels) parser_unexpected(parser, "'='");
  if (parser_accept(parser, "+=") || parser_accept(parser, "-=")) return LINK_ADD;
  if (parser_accept(parser, "*=")) return LINK_SCALE_UP;
  if (parser_accept(parser, "/=")) return LINK_SCALE_DOWN;
  parser_unexpected(parser, "=, +=, -=, *= or /=");
}

static void read_assignment(Parser *parser, const Word *word, Action blank, ActionList *actions) {
  (void)word;
  Loader *loader = parser->loader;
  Search search = *links_in_scope(parser);
  if (search.type == &BOND_SEARCH)
    parser_fail(parser, "a bond has no state to set; keep that in the agents, or in a kind under 'links'");
  const LinkKind *kind = link_settings(loader->model)->sides[search.subject].kind;
  parser_expect(parser, ".");
  int variable = read_variable(parser, kind);
  bool subtracts = token_is(parser->next, "-=");
  Action action = link_action(parser, blank, search.subject, read_sign(parser, &kind->variables[variable]));
  const Node *value = read_value_for(parser, kind, variable);
  action.value[0] = subtracts ? node_binary(loader, OP_SUBTRACT, node_constant(loader, 0), value) : value;
  action.field = variable;
  action.target = node_other(loader);
  LIST_PUSH(*actions, action);
}

// Over the links that arrive, a bare kind would quietly mean the link that goes the other way.
static Value read_partner(Parser *parser, NamedLinks named, bool may_reverse) {
  Value partner = parser_expression_as(parser, VALUE_AGENT, "the other end of a link");
  const Search *search = links_in_scope(parser);
  if (!may_reverse && is_directed(named) && !named.has_direction && partner.at[0]->op == OP_OTHER && search &&
      search->type == &LINK_SEARCH && search->subject == named.subject + 1)
    refuse_no_direction(parser, named);
  return partner;
}

static Value read_test(Parser *parser, const Word *word) {
  Loader *loader = parser->loader;
  parser_need_agent(parser, word->name);
  if (parser->scope.at_birth)
    parser_fail(parser, "an agent has no links while it is being made; ask in a rule");
  NamedLinks named = link_words_read_kind(parser);
  parser_expect(parser, ",");
  Value partner = read_partner(parser, named, false);
  if (partner.at[0]->op == OP_OTHER)
    return value_truth(about_neighbour(loader, named.kind ? &LINK_TEST : &BOND_TEST, named.subject, 0));
  if (partner.at[0]->reads & READS_OTHER)
    parser_fail(parser,
                "linked() takes 'other', or an agent that does not depend on it; ask about each by itself");
  Node count = {.op = OP_NEIGHBOUR_SUM,
                .index =
                    link_words_search(loader->model, named, model_all_types(loader->model), FROM_EACH_END),
                .reads = READS_SELF | READS_COSTLY,
                .argument = {node_binary(loader, OP_EQUAL, node_other(loader), partner.at[0])}};
  return value_truth(
      node_binary(loader, OP_LESS, node_constant(loader, 0),
                  node_part(loader, graph_add(&loader->model->graph, count), NEIGHBOUR_COUNT_PART)));
}

static bool names_child(const Parser *parser) {
  for (const Binding *let = parser->scope.lets; let; let = let->next)
    if (strcmp(let->name, "child") == 0) return false;
  return token_is(parser->next, "child");
}

// Of the latest birth among the rule's actions.
static int purpose_of_birth(Parser *parser, const ActionList *actions) {
  for (size_t i = actions->count; i-- > 0;)
    if (actions->items[i].kind == ACTION_SPAWN || actions->items[i].kind == ACTION_DIVIDE)
      return actions->items[i].purpose;
  parser_fail(parser,
              "'child' is the agent that spawn() or divide() makes; put one before this in the same rule");
}

// Every variable gets a value, so that of two agents that make one link, one's values all stand.
static void read_first_values(Parser *parser, const LinkKind *kind, Action action, ActionList *actions) {
  const Node *values[MAX_LINK_VARIABLES] = {0};
  while (parser_accept(parser, ",")) {
    int variable = read_variable(parser, kind);
    if (values[variable])
      parser_fail(parser, "'%s' is given twice; remove one", kind->variables[variable].name);
    parser_expect(parser, "=");
    values[variable] = read_value_for(parser, kind, variable);
  }
  action.variant = LINK_BEGIN_WITH;
  for (size_t i = 0; i < kind->variable_count; i++) {
    action.field = (int)i;
    action.value[0] = values[i] ? values[i] : links_read_default(parser->loader, kind, i, parser->scope);
    LIST_PUSH(*actions, action);
  }
}

static bool names_bond(const Parser *parser) {
  NamedLinks named = find_kind(parser->loader->model, &(Spelling){.word = parser->next->text});
  return named.name && !named.kind;
}

static void read_link(Parser *parser, const Word *word, Action blank, ActionList *actions) {
  Model *model = parser->loader->model;
  if (names_bond(parser)) {
    bonds_read_bond(parser, word, blank, actions);
    return;
  }
  NamedLinks named = link_words_read_kind(parser);
  Action action = link_action(parser, blank, named.subject, LINK_MAKE);
  parser_expect(parser, ",");
  TypeSet partners = model_all_types(model);
  if (names_child(parser)) {
    action.type = &LINK_CHILD_ACTION;
    link_settings(model)->join_children = true;
    action.purpose = purpose_of_birth(parser, actions);
    parser->next++;
  } else {
    Value partner = read_partner(parser, named, true);
    action.target = partner.at[0];
    partners = partner.types;
  }
  named.kind->types |= parser->scope.self | partners;
  link_settings(model)->are_made = true;
  LIST_PUSH(*actions, action);
  read_first_values(parser, named.kind, action, actions);
}

static void read_unlink(Parser *parser, const Word *word, Action blank, ActionList *actions) {
  if (names_bond(parser)) {
    bonds_read_unbond(parser, word, blank, actions);
    return;
  }
  NamedLinks named = link_words_read_kind(parser);
  Action action = link_action(parser, blank, named.subject, LINK_CUT_ALL);
  if (parser_accept(parser, ",")) {
    action.variant = LINK_CUT;
    action.target = read_partner(parser, named, false).at[0];
  }
  LIST_PUSH(*actions, action);
  action.subject++;
  if (!action.target && is_directed(named) && !named.has_direction) LIST_PUSH(*actions, action);
}

static bool has_kinds(const Parser *parser) {
  const Model *model = parser->loader->model;
  return link_settings(model)->kind_count + bond_settings(model)->bond_kind_count > 0;
}

static Value refuse_all_links(Parser *parser, const Word *word) {
  parser_fail(
      parser,
      "%s() is over agents, and only count(), any(), sum(), mean(), min() and max() are over all the "
      "links of a kind; ask each agent about 'agent linked by KIND', or take the links from a snapshot",
      word->name);
}

#define OVER_AGENTS_ALONE(name)                                                                              \
  { WORD_FUNCTION, name, .read = refuse_all_links, .applies = link_totals_is_over_links, .is_unlisted = true }
#define LINK_MISTAKE "'link' is the link in a query or a 'for' over 'TYPE linked by KIND'; use it there"

const Word LINK_WORDS[] = {
    {WORD_SET, "linked", .read_set = read_set, .applies = begins_set},
    {WORD_THING, "link", .read = read_value, .act = read_assignment, .applies = is_at_link},
    {WORD_NOT_A_VALUE, "link", .text = LINK_MISTAKE, .applies = has_kinds},
    {WORD_FUNCTION, "linked", .read = read_test, .yields = true},
    {WORD_ACTION, "link", .act = read_link},
    {WORD_ACTION, "unlink", .act = read_unlink},
    {WORD_FUNCTION, "count", LINKS_COUNT, .read = link_totals_read, .applies = link_totals_counts_links,
     .is_unlisted = true},
    {WORD_FUNCTION, "any", LINKS_ANY, .read = link_totals_read, .applies = link_totals_counts_links,
     .is_unlisted = true},
    {WORD_FUNCTION, "sum", LINKS_SUM, .read = link_totals_read, .applies = link_totals_is_over_links,
     .is_unlisted = true},
    {WORD_FUNCTION, "mean", LINKS_MEAN, .read = link_totals_read, .applies = link_totals_is_over_links,
     .is_unlisted = true},
    {WORD_FUNCTION, "min", LINKS_MIN, .read = link_totals_read, .applies = link_totals_is_over_links,
     .is_unlisted = true},
    {WORD_FUNCTION, "max", LINKS_MAX, .read = link_totals_read, .applies = link_totals_is_over_links,
     .is_unlisted = true},
    OVER_AGENTS_ALONE("median"),
    OVER_AGENTS_ALONE("quantile"),
    OVER_AGENTS_ALONE("gini"),
    OVER_AGENTS_ALONE("best"),
    {0}};
