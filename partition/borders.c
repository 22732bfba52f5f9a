// Which rows belong to other ranks, and which they need ghosts of.
#include "base/map.h"
#include "partition/chart.h"

// Release the items with free().
static RowList coastal_rows(const Territory *territory, int rank, const uint32_t reach[3],
                            const Place *places, Row count) {
  RowList coastal = {0};
  Chart chart = chart_draw(territory, rank, reach, count);
  KERNEL_CALL(chart_list_coastal, &chart, places, count, &coastal);
  chart_free(&chart);
  return coastal;
}

Shipment territory_emigrants(const Territory *territory, int rank, const Place *places, const uint8_t *gone,
                             Row count) {
  Shipment leaving = {0};
  Block block = territory_block_at(territory, (Place){0});
  bool owns_all = block.depth == 0 && block.owner == rank;
  RowList near = coastal_rows(territory, rank, (const uint32_t[3]){0}, places, owns_all ? 0 : count);
  for (Row row = 0, next = 0; row < count; row++) {
    Row coastal = next < near.count ? near.items[next++] : count;
    for (; gone && row < coastal; row++)
      if (gone[row]) shipment_add(&leaving, row, RANK_NOWHERE);
    if (coastal == count) break;
    row = coastal;
    if (!block_holds(&block, places[row])) block = territory_block_at(territory, places[row]);
    int destination = gone && gone[row] ? RANK_NOWHERE : block.owner;
    if (destination != rank) shipment_add(&leaving, row, destination);
  }
  free(near.items);
  return leaving;
}

static void add_once(Shipment *copies, Row row, int rank) {
  for (size_t i = copies->rows.count; i-- > 0 && copies->rows.items[i] == row;)
    if (copies->ranks.items[i] == rank) return;
  shipment_add(copies, row, rank);
}

// Other ranks' blocks, widened by the reach, near each of this rank's that has been asked about.
typedef struct {
  const Territory *territory;
  int rank;
  uint32_t reach[3];
  Map index_of;
  LIST(size_t) starts; // in `foreign`, with one more for the end
  LIST(Block) foreign;
  BlockList near;
} Survey;

// Returns the block's index in `starts`.
static uint32_t survey_around(Survey *survey, const Block *block) {
  uint32_t next = (uint32_t)survey->starts.count - 1,
           index = map_add(&survey->index_of, (uint64_t)block->node + 1, next);
  if (index < next) return index;
  territory_blocks_near(survey->territory, block, survey->reach, &survey->near);
  for (size_t i = 0; i < survey->near.count; i++) {
    Block other = survey->near.items[i];
    if (other.owner != survey->rank) LIST_PUSH(survey->foreign, block_widened(other, survey->reach));
  }
  LIST_PUSH(survey->starts, survey->foreign.count);
  return index;
}

static void reach_in_quanta(const Box *box, double length, uint32_t reach[3]) {
  for (int axis = 0; axis < 3; axis++) reach[axis] = box_reach(box, axis, length);
}

Shipment territory_border(const Territory *territory, int rank, const Place *places, Row count,
                          double reach) {
  Shipment copies = {0};
  if (!territory_is_halved(territory, 0)) return copies;
  Survey survey = {.territory = territory, .rank = rank};
  reach_in_quanta(territory->box, reach, survey.reach);
  LIST_PUSH(survey.starts, 0);
  RowList coastal = coastal_rows(territory, rank, survey.reach, places, count);
  Block block = {0}; // no whole block has depth 0
  uint32_t index = 0;
  for (size_t next = 0; next < coastal.count; next++) {
    Row row = coastal.items[next];
    if (block.depth == 0 || !block_holds(&block, places[row])) {
      block = territory_block_at(territory, places[row]);
      index = survey_around(&survey, &block);
    }
    for (size_t i = survey.starts.items[index]; i < survey.starts.items[index + 1]; i++)
      if (block_holds(&survey.foreign.items[i], places[row]))
        add_once(&copies, row, survey.foreign.items[i].owner);
  }
  free(coastal.items);
  map_free(&survey.index_of);
  free(survey.starts.items);
  free(survey.foreign.items);
  free(survey.near.items);
  return copies;
}

Shipment territory_overlaps(const Territory *territory, int rank, const Place *places, Row count,
                            double margin) {
  Shipment copies = {0};
  if (!territory_is_halved(territory, 0)) return copies;
  BlockList near = {0};
  for (Row row = 0; row < count; row++) {
    uint32_t quanta[3];
    reach_in_quanta(territory->box, places[row].radius + margin, quanta);
    Block point = {.low = {places[row].at[0], places[row].at[1], places[row].at[2]}};
    territory_blocks_near(territory, &point, quanta, &near);
    for (size_t i = 0; i < near.count; i++) {
      int owner = near.items[i].owner;
      if (owner != rank) add_once(&copies, row, owner);
    }
  }
  free(near.items);
  return copies;
}
