// The words of the rule language, as one table. The core and the features add theirs, and the parser only
// looks them up.
#pragma once

#include "language/parser.h"

typedef enum {
  WORD_FUNCTION,  // NAME(...), which has a value
  WORD_ACTION,    // NAME(...), under `do`
  WORD_NAME,      // a value that stands alone, such as dt
  WORD_ATTRIBUTE, // a value of any agent, such as speed or other.speed
  WORD_RELATION,  // a value only of another, such as other.distance
  WORD_THING,     // what has values after a dot, such as a door
  WORD_SET,       // follows the types in a set of agents, as `within` does
  WORD_FILTER,    // follows `in`, in a set of neighbours
  // These are mistakes, which get their `text` for an answer where the name means nothing else.
  WORD_NOT_A_FUNCTION,
  WORD_NOT_A_VALUE,
  WORD_NOT_A_VARIABLE
} WordKind;

enum { MAX_ARGUMENTS = 64 };

// A function with its arguments, whose kinds have been checked.
typedef struct {
  Parser *parser;
  Loader *loader;
  const char *name;
  int variant; // the word's
  Value in[MAX_ARGUMENTS];
  int count;
} Call;

typedef struct Word {
  WordKind kind;
  const char *name;
  int variant; // for words that share their code

  // A function of ordinary arguments has a letter for each: number, vector, region, agent, or * for any. What
  // follows | may be left out, and + repeats the letter before it.
  const char *takes;
  Value (*build)(const Call *call);
  // Any other function reads from after its opening bracket, and leaves the closing one. A name or a thing
  // reads from after itself.
  Value (*read)(Parser *parser, const struct Word *word);
  // An action reads like such a function, and fills in copies of `blank`. A thing reads an assignment.
  void (*act)(Parser *parser, const struct Word *word, Action blank, ActionList *actions);
  // An attribute or a relation. `agent` is NULL for oneself.
  Value (*of_agent)(Parser *parser, const struct Word *word, const Value *agent);
  // A set's word reads from after itself, up to any `where`, and gives the set its search; see
  // queries_search(). Its `applies` is asked with the parser at the word.
  void (*read_set)(Parser *parser, const struct Word *word, AgentSet *set);
  // A filter has a range, and narrows a condition on the neighbour.
  double (*range)(Parser *parser);
  const Node *(*narrow)(Parser *parser, const Node *condition);

  const char *const *derived;            // of a thing: the values that it has beside its facts, or NULL
  bool (*applies)(const Parser *parser); // NULL if it always does
  // The answer to a mistake. For any other word that a model defines, what it is, such as "a substance";
  // nothing else may then take the name.
  const char *text;
  bool draws;       // random numbers
  bool yields;      // to a behaviour in C of that name, as every feature's action does
  bool is_unlisted; // in hints for a misspelling
} Word;

// The core's own words. Each list ends with an empty one.
extern const Word FUNCTION_WORDS[], QUERY_WORDS[], ACTION_WORDS[], NAME_WORDS[], VESSEL_END_WORDS[];

// Adds those, and every feature's.
void vocabulary_start(Loader *loader);
// It hides any earlier word of its kind and name, where it applies. Its texts must outlast the load.
void vocabulary_add(Loader *loader, Word word);
// The word that applies where the parser is. NULL if there is none; otherwise valid until the next is added.
const Word *vocabulary_find(const Parser *parser, WordKind kind, const char *name);
// What the model has defined the name to be, or NULL.
const char *vocabulary_meaning(const Loader *loader, const char *name);
// Fails if the name is a mistake of this kind.
void vocabulary_refuse(Parser *parser, WordKind mistake, const char *name);
void vocabulary_offer(const Loader *loader, WordKind kind, Spelling *spelling);
