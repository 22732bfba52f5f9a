// What a model asks about groups: the agents that have the same values of some keys.
#pragma once

#include "model/model.h"

enum {
  MAX_KEYS = 4,
  MAX_LISTED = 100000,           // members of a group whose pairs are visited
  MAX_LISTED_IN_TURNS = 1000000, // of one from which agents draw in their turns, and which those change
  MAX_COMPARED = 1000000         // different values in a group, of what a query compares with the asker
};

// A way to divide agents into groups, and the `subject` of a search. With no key, all are in one.
typedef struct {
  int fields[MAX_KEYS];
  size_t count;
  TypeSet holders; // of all the keys
  bool is_in_rules;
  Origin origin;
} KeyGrouping;

typedef enum { KEY_QUERY_COUNT, KEY_QUERY_SUM, KEY_QUERY_MIN, KEY_QUERY_PICK } KeyQueryKind;

// Where a member's level lies from the asker's threshold. A query accepts a set of these, a bit for each.
enum { LEVEL_BELOW, LEVEL_EQUAL, LEVEL_ABOVE, LEVEL_SIDES, ANY_LEVEL = (1 << LEVEL_SIDES) - 1 };

// A query that is answered without pairs. Its condition, term and level are about a member's own fields.
typedef struct {
  const Node *node;
  KeyQueryKind kind;
  int grouping;
  TypeSet askers;
  const Node *condition, *term;
  const Node *level, *threshold; // NULL unless it compares each member with the asker
  unsigned accepted;
  Origin origin;
} KeyQuery;

typedef struct {
  LIST(KeyGrouping) groupings;
  LIST(KeyQuery) queries;
  Map query_of;                               // by the serial + 1 of its node
  double least[MAX_FIELDS], none[MAX_FIELDS]; // by key: values below the first, and the second, mean no group
  TypeSet members;                            // the types that some set takes in
  bool transfers;
} KeySettings;

extern Feature keys_feature;
extern const SearchType KEY_SEARCH;

static inline KeySettings *key_settings(const Model *model) {
  return model->settings[keys_feature.slot];
}

// Whether the field says that no agent is on a patch, which each rank works out for the patches near it.
static inline bool keys_is_vacancy(const Model *model, int field) {
  return field >= FIRST_VARIABLE && model->patches && model->fields.items[field].holders == model->patches &&
         model->fields.items[field].access == FIELD_READ_ONLY;
}

// Its index among the queries, or MAP_ABSENT if it needs pairs.
static inline uint32_t key_query_of(const Model *model, const Node *node) {
  return map_find(&key_settings(model)->query_of, node->serial + 1);
}
