// Verlet lists for a search within a radius: each seeker's candidates, kept for as long as nothing has moved
// by half a skin. They are judged by the rows' positions and types alone, so they need no word of sorts,
// births or migrations. Whether they are kept changes no result.
#pragma once

#include "neighbours/near.h"

// Beyond this many candidates, a search keeps no more lists.
enum { MAX_KEPT_CANDIDATES = 1 << 24 };

typedef struct {
  uint32_t begin, count; // of the candidates. Until the row has asked, `begin` is 0
  uint32_t sure;         // so many of them come first, and stay within reach while the list lasts
} NearList;

// All zeros is none.
typedef struct {
  LIST(Position) anchors; // by row; or empty, between trials
  LIST(uint8_t) types;
  LIST(NearList) lists;
  RowList candidates, scratch;
  bool are_kept, are_too_long;
  double skin;
  uint32_t age, wait; // in calls to near_lists_review()
} NearLists;

typedef struct {
  const Box *box;
  const Position *positions;
  const uint8_t *types;
  Row count;
  double reach;
} NearRows;

// Call once after the rows may have changed, saying whether enough of them ask for lists to pay. True if the
// lists still serve. Otherwise a new grid must be built: if `are_kept`, of all that may be found, with
// near_lists_reach().
bool near_lists_review(NearLists *lists, const NearRows *rows, bool are_wanted);
double near_lists_reach(const NearLists *lists, const NearRows *rows);
// As grid_near_each(), from that grid. False, with nothing found and no lists kept, if they have grown too
// long.
bool near_lists_find(NearLists *lists, const Grid *grid, const NearRows *rows, const Row *seekers,
                     size_t count, RowList *found, size_t *ends);
void near_lists_free(NearLists *lists);

// For near_lists.c. The farthest that any row is from its anchor along each axis, in quanta.
KERNEL_DECLARE(void, near_lists_drift, const Position *anchors, const Position *positions, Row count,
               double farthest[3]);
// Puts first the candidates that are sure, for seekers whose lists are new.
KERNEL_DECLARE(void, near_lists_split, NearLists *lists, const NearRows *rows, const Row *seekers,
               size_t count);
// Adds those of each seeker's candidates that grid_near_each() would find now. `found` has room for them all.
KERNEL_DECLARE(void, near_lists_filter, const NearLists *lists, const NearRows *rows, const Row *seekers,
               size_t count, RowList *found, size_t *ends);
