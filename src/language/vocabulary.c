// Keeps the table of words, and looks them up.
#include "language/vocabulary.h"

#include <assert.h>
#include <string.h>

void vocabulary_add(Loader *loader, Word word) {
  assert(word.build || word.read || word.act || word.of_agent || word.read_set || word.narrow || word.text);
  assert(!word.build == !word.takes);
  LIST_PUSH(loader->vocabulary, word);
}

static void add_all(Loader *loader, const Word *words) {
  for (; words->name; words++) vocabulary_add(loader, *words);
}

void vocabulary_start(Loader *loader) {
  add_all(loader, FUNCTION_WORDS);
  add_all(loader, QUERY_WORDS);
  add_all(loader, ACTION_WORDS);
  add_all(loader, NAME_WORDS);
  add_all(loader, VESSEL_END_WORDS);
  FOR_FEATURES (feature, FEATURES, words) add_all(loader, feature->words);
}

const Word *vocabulary_find(const Parser *parser, WordKind kind, const char *name) {
  for (size_t i = parser->loader->vocabulary.count; i-- > 0;) {
    const Word *word = &parser->loader->vocabulary.items[i];
    if (word->kind == kind && strcmp(word->name, name) == 0 && (!word->applies || word->applies(parser)))
      return word;
  }
  return NULL;
}

static bool is_mistake(WordKind kind) {
  return kind == WORD_NOT_A_FUNCTION || kind == WORD_NOT_A_VALUE || kind == WORD_NOT_A_VARIABLE;
}

const char *vocabulary_meaning(const Loader *loader, const char *name) {
  for (size_t i = 0; i < loader->vocabulary.count; i++) {
    const Word *word = &loader->vocabulary.items[i];
    if (word->text && !is_mistake(word->kind) && strcmp(word->name, name) == 0) return word->text;
  }
  return NULL;
}

void vocabulary_refuse(Parser *parser, WordKind mistake, const char *name) {
  assert(is_mistake(mistake));
  const Word *word = vocabulary_find(parser, mistake, name);
  if (word) parser_fail(parser, "%s", word->text);
}

void vocabulary_offer(const Loader *loader, WordKind kind, Spelling *spelling) {
  for (size_t i = 0; i < loader->vocabulary.count; i++) {
    const Word *word = &loader->vocabulary.items[i];
    if (word->kind == kind && !word->is_unlisted) spelling_offer(spelling, word->name);
  }
}
