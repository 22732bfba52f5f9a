// The agents of this rank that meet a query's condition, and what the query reads of them.
#pragma once

#include "features/keys/members.h"
#include "rules/byte_counts.h"

// Queries with the same condition share them.
typedef struct {
  const Node *condition;
  // Unless NULL, only the members of these are tested, since a function may have no value for the rest.
  const KeyMembers *among;
  const Routine *routine; // NULL if bytes can tell
  ByteProgram bytes;
  int result;        // of that
  uint64_t found_at; // the count of preparations
  RowList rows;
  LIST(uint8_t) is_among; // by owned row
} KeyCandidates;

typedef LIST(double) KeyColumn;

// What a query is worked out from, once its candidates are found.
typedef struct {
  const KeyQuery *query;
  const KeyIndex *index;
  KeyCandidates *candidates;
  const Routine *term, *level, *threshold; // each is NULL unless the query has one
  KeyColumn terms, levels;                 // by row, for the candidates
} KeyInputs;

// Once it has its condition.
void key_candidates_compile(KeyCandidates *candidates, Machine *machine);
void key_candidates_free(KeyCandidates *candidates);
void key_candidates_find(KeyCandidates *candidates, Machine *machine);
// Sets the values of these owned rows to the routine's result.
void keys_evaluate(Machine *machine, const Routine *routine, const RowList *rows, KeyColumn *by_row);

static inline uint64_t key_level_of(const KeyInputs *inputs, Row row) {
  return inputs->level ? key_level(inputs->levels.items[row]) : 0;
}
// Which of LEVEL_BELOW, LEVEL_EQUAL and LEVEL_ABOVE a candidate's own level is.
static inline int key_side_of(const KeyInputs *inputs, Row row, double threshold) {
  double level = inputs->level ? inputs->levels.items[row] : -INFINITY;
  return level < threshold ? LEVEL_BELOW : level == threshold ? LEVEL_EQUAL : LEVEL_ABOVE;
}
// Adds the rows, from `first` on, whose truths hold. It reads whole vectors of them.
KERNEL_DECLARE(void, key_rows_listed, const uint8_t *truths, Row first, size_t count, RowList *rows);
// Fails if a group has too many levels.
void keys_check_levels(const KeyInputs *inputs, const World *world, size_t levels, Error *error);
