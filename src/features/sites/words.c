// The rule language's words for sites: here.NAME, there.NAME and transport().
#include "features/sites/load.h"

#include <string.h>

static Value site_vector(Loader *loader, int what, const Node *site) {
  return value_vector(loader, node_of_site(loader, what, 0, site), node_of_site(loader, what, 1, site),
                      node_of_site(loader, what, 2, site));
}

// The variant is true for `there`.
static Value read_site(Parser *parser, const Word *word) {
  bool there = word->variant;
  Loader *loader = parser->loader;
  parser_need_agent(parser, word->name);
  if (there && !parser->scope.there)
    parser_fail(
        parser,
        "'there' is an adjacent site; use it in transport(), or as in max(there.FIELD over site adjacent)");
  if (!parser_accept(parser, ".")) parser_fail(parser, "a site has several values; name a field after a dot");
  const char *name = parser_name(parser);
  const Node *site = there ? node_other(loader) : NULL;
  if (strcmp(name, "id") == 0) return value_number(node_of_site(loader, SITE_ID, 0, site));
  if (strcmp(name, "vacant") == 0)
    return value_truth(there ? node_of_site(loader, SITE_VACANT, 0, site) : node_constant(loader, 0));
  if (strcmp(name, "position") == 0)
    return there ? site_vector(loader, SITE_POSITION, site) : value_field(loader, FIELD_POSITION, NULL);
  Value offset = there ? site_vector(loader, SITE_OFFSET, site) : value_fixed_vector(loader, vec(0, 0, 0));
  if (strcmp(name, "offset") == 0) return offset;
  if (strcmp(name, "distance") == 0) return value_number(node_length(loader, offset));
  return site_fields_read(parser, name, site);
}

// [SCORE] [where CONDITION]
static void read_transport(Parser *parser, const Word *word, Action action, ActionList *actions) {
  Loader *loader = parser->loader;
  if (!model_is_discrete(loader->model))
    parser_fail(parser, "%s() goes from site to site; give the model 'sites', or use move()", word->name);
  Scope outer = parser->scope;
  parser->scope.there = true;
  parser->scope.other = 0;
  const Node *rank = node_constant(loader, 0), *where = node_constant(loader, 1);
  if (!token_is(parser->next, ")") && !token_is(parser->next, "where"))
    rank = node_binary(loader, OP_SUBTRACT, rank,
                       parser_expression_as(parser, VALUE_NUMBER, "the score in transport()").at[0]);
  if (parser_accept(parser, "where"))
    where = parser_expression_as(parser, VALUE_TRUTH, "a condition on sites").at[0];
  parser->scope = outer;
  site_settings(loader->model)->agents_move = true;
  action.kind = ACTION_FEATURE;
  action.type = &TRANSPORT_ACTION;
  action.value[0] =
      graph_add(&loader->model->graph, (Node){.op = OP_NEIGHBOUR_PICK,
                                              .index = queries_search_sites(loader->model, VACANT_SITES),
                                              .reads = READS_SELF | READS_COSTLY,
                                              .argument = {where, rank}});
  LIST_PUSH(*actions, action);
}

const Word SITE_WORDS[] = {{WORD_ACTION, "transport", .act = read_transport}, {0}};

void site_words_add(Loader *loader) {
  vocabulary_add(loader, (Word){WORD_NAME, "here", false, .read = read_site, .is_unlisted = true});
  vocabulary_add(loader, (Word){WORD_NAME, "there", true, .read = read_site, .is_unlisted = true});
  vocabulary_add(loader, (Word){WORD_ACTION, "emit", .act = site_fields_read_emit, .is_unlisted = true});
}
