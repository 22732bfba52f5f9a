// Marks the coarse cubes that lie near some positions, and tests others against them.
#include "neighbours/sieve.h"

#include <string.h>

enum { MARKS_PER_ROW = 64 };

void sieve_fill(Sieve *sieve, const Box *box, const Position *positions, const RowList *rows, double reach) {
  uint32_t quanta[3];
  // A cube is wider than a search, which so meets only those at its corners. Two cubes span any axis.
  for (int axis = 0; axis < 3; axis++) {
    quanta[axis] = box_reach(box, axis, reach);
    if (quanta[axis] > UINT32_C(1) << 30) quanta[axis] = UINT32_C(1) << 30;
    sieve->shift[axis] = 0;
    while (sieve->shift[axis] < 31 && UINT64_C(1) << sieve->shift[axis] <= 2 * (uint64_t)quanta[axis])
      sieve->shift[axis]++;
  }
  sieve->bits = 1;
  while ((size_t)1 << sieve->bits < MARKS_PER_ROW * rows->count) sieve->bits++;
  LIST_RESIZE(sieve->marks, (size_t)1 << sieve->bits);
  memset(sieve->marks.items, 0, sieve->marks.count);
  for (size_t i = 0; i < rows->count; i++)
    for (int corner = 0; corner < 1 << box->dimensions; corner++) {
      Position at = positions[rows->items[i]];
      for (int axis = 0; axis < 3 && axis < box->dimensions; axis++)
        at.at[axis] += corner >> axis & 1 ? quanta[axis] : 0 - quanta[axis];
      sieve->marks.items[sieve_index(sieve, at.at)] = true;
    }
}
