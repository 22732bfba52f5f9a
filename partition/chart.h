// A coarse grid over a rank's blocks, which tells at a glance that most rows are far from any other rank's.
#pragma once

#include "base/kernel.h"
#include "partition/territory.h"

typedef struct {
  Block frame;
  int shift[3], bits[3]; // a square is 2^shift quanta wide, and there are 2^bits of them
  uint8_t *is_coastal;   // by square; read a word at a time
} Chart;

// Marks the squares that come within `reach` quanta of another rank's blocks. It is as fine as suits a scan
// of `rows` places.
Chart chart_draw(const Territory *territory, int rank, const uint32_t reach[3], Row rows);
void chart_free(Chart *chart);
// Adds the rows that are in a marked square or off the chart, in rising order.
KERNEL_DECLARE(void, chart_list_coastal, const Chart *chart, const Place *places, Row count,
               RowList *coastal);
