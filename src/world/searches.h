// The searches for neighbours that rules make. What a search needs, such as its grid, is made at its first
// use after an exchange.
#pragma once

#include "neighbours/near_lists.h"
#include "neighbours/sieve.h"
#include "world/touching.h"

typedef struct {
  Grid grid;
  NearLists lists; // while they are kept, the grid is as old as they are, and lacks none
  uint64_t made_at, reviewed_at;
  TypeSet seekers; // the types that have ever asked. The grid may lack agents that are far from them all.
  bool is_limited; // likewise those that are far from all but the members that were not to ask
  uint64_t counted_at, asked, answers; // the agents that have asked since that exchange, and what they found
} SearchGrid;

typedef struct Neighbours {
  const World *world;
  SearchGrid *grids;      // by search
  RowList rows, seekers;  // scratch
  Sieve sieve;            // likewise
  const RowList *members; // see neighbours_limit()
  Touching touching;
  const Search *flooded; // the first search that found too many, or NULL
} Neighbours;

Neighbours neighbours_create(const World *world);
void neighbours_free(Neighbours *neighbours);
// Lists the indices of those among some owned agents that may have neighbours, and returns how many they are.
size_t neighbours_sift(Neighbours *neighbours, int search, const Row *rows, size_t count, uint32_t *chosen);
// Adds the neighbours of each of some owned agents in turn, in no particular order, and notes in `ends` the
// count of `found` after each. `rows` is padded with rows that exist.
static inline void neighbours_find(Neighbours *neighbours, int search, const Row *rows, size_t count,
                                   RowList *found, size_t *ends) {
  const Model *model = neighbours->world->model;
  const SearchType *type = model->searches.items[search].type;
  (type ? type->find : model->space->find_neighbours)(neighbours, search, rows, count, found, ends);
}
// The same, as the continuous box does it.
void neighbours_find_in_box(Neighbours *neighbours, int search, const Row *rows, size_t count, RowList *found,
                            size_t *ends);
// Not collective. Fails if a search has found too many, after which all find none.
bool neighbours_check(const Neighbours *neighbours, Error *error);
// Call when state variables may have changed since the last search.
void neighbours_note_changes(Neighbours *neighbours);
// Promises that, of the members of bodies, only these will ask until the next call. With NULL, any may.
void neighbours_limit(Neighbours *neighbours, const RowList *members);

// A box in fixed point: the coordinates from `first` to `first + span`, which may wrap around.
typedef struct {
  uint32_t first[3], span[3];
} PositionRange;

// Lists the indices of the rows that lie in the range, and returns how many do. Both lists have room for a
// vector more, and `rows` is padded with rows that exist.
KERNEL_DECLARE(size_t, rows_in_range, const Position *positions, const PositionRange *range, const Row *rows,
               size_t count, uint32_t *chosen);
// Sets `rows` to those of the first `count` that have one of the types.
KERNEL_DECLARE(void, rows_of_types, const uint8_t *type_of, Row count, TypeSet types, RowList *rows);
// Sets `rows` to those that have the search's types, and its flag if it has one.
KERNEL_DECLARE(void, rows_sought, const Agents *agents, const Search *search, RowList *rows);
// Keeps the rows that lie in a box which holds all that is within `reach` of the seekers. Pads both lists.
KERNEL_DECLARE(void, rows_keep_around, const Agents *agents, RowList *seekers, double reach, RowList *rows);
