#include "partition/chart.h"

#include <string.h>

enum { ROWS_PER_SQUARE = 4, MOST_BITS = 20 };

// Of squares along one axis.
typedef struct {
  size_t first, end;
} Stretch;

static void choose_squares(Chart *chart, const Box *box, Row rows) {
  for (int axis = 0; axis < 3; axis++)
    while ((uint64_t)chart->frame.last[axis] >> chart->shift[axis]) chart->shift[axis]++;
  for (int bits = 0; bits < MOST_BITS && (Row)ROWS_PER_SQUARE << bits < rows; bits++) {
    int longest = 0;
    for (int axis = 1; axis < box->dimensions; axis++)
      if (ldexp(box->quantum.at[axis], chart->shift[axis]) >=
          ldexp(box->quantum.at[longest], chart->shift[longest]))
        longest = axis;
    if (chart->shift[longest] == 0) return;
    chart->shift[longest]--;
    chart->bits[longest]++;
  }
}

// A block that wraps around the frame's origin covers two stretches. Returns how many it covers.
static int cover(const Chart *chart, const Block *block, int axis, Stretch stretches[2]) {
  uint64_t low = block->low[axis] - chart->frame.low[axis], high = low + block->last[axis],
           last = chart->frame.last[axis];
  int count = 0, shift = chart->shift[axis];
  if (low <= last) stretches[count++] = (Stretch){low >> shift, ((high < last ? high : last) >> shift) + 1};
  if (high <= UINT32_MAX) return count;
  high = (uint32_t)high;
  stretches[count++] = (Stretch){0, ((high < last ? high : last) >> shift) + 1};
  return count;
}

static void mark_squares(Chart *chart, Stretch x, Stretch y, Stretch z) {
  for (size_t k = z.first; k < z.end; k++)
    for (size_t j = y.first; j < y.end; j++)
      memset(chart->is_coastal + ((k << chart->bits[1] | j) << chart->bits[0]) + x.first, 1, x.end - x.first);
}

static void mark_block(Chart *chart, Block block) {
  Stretch x[2], y[2], z[2];
  int xs = cover(chart, &block, 0, x), ys = cover(chart, &block, 1, y), zs = cover(chart, &block, 2, z);
  for (int k = 0; k < zs; k++)
    for (int j = 0; j < ys; j++)
      for (int i = 0; i < xs; i++) mark_squares(chart, x[i], y[j], z[k]);
}

Chart chart_draw(const Territory *territory, int rank, const uint32_t reach[3], Row rows) {
  Chart chart = {.frame = territory->estate};
  choose_squares(&chart, territory->box, rows);
  chart.is_coastal =
      NEW(uint8_t, ((size_t)1 << (chart.bits[0] + chart.bits[1] + chart.bits[2])) + sizeof(uint32_t));
  BlockList near = {0};
  territory_blocks_near(territory, &chart.frame, reach, &near);
  for (size_t i = 0; i < near.count; i++)
    if (near.items[i].owner != rank) mark_block(&chart, block_widened(near.items[i], reach));
  free(near.items);
  return chart;
}

void chart_free(Chart *chart) {
  free(chart->is_coastal);
}
