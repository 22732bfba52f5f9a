// The words of the rule language for links. A kind of bond may stand wherever a kind of link does.
#pragma once

#include "features/links/settings.h"
#include "language/vocabulary.h"

extern const Word LINK_WORDS[];

// A kind as a rule names it.
typedef struct {
  const char *name;
  LinkKind *kind;     // NULL for bonds
  int subject;        // a side of links, or a kind of bond
  bool has_direction; // it is written with .out or .in
} NamedLinks;

bool link_words_name_kind(const Model *model, const Token *token);
NamedLinks link_words_read_kind(Parser *parser);
int link_words_search(Model *model, NamedLinks named, TypeSet types, int variant);

// In totals.c: count(), sum() and the like, over all the links of a kind.
enum { LINKS_COUNT, LINKS_ANY, LINKS_SUM, LINKS_MEAN, LINKS_MIN, LINKS_MAX };
bool link_totals_counts_links(const Parser *parser);
bool link_totals_is_over_links(const Parser *parser);
Value link_totals_read(Parser *parser, const Word *word);
