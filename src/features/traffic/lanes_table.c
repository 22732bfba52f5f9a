// Writes lanes.csv.
#include "features/traffic/lanes_table.h"

#include "base/whole_file.h"
#include "io/quoting.h"

bool lanes_table_write(const Network *network, const char *path, Error *error) {
  WholeFile file;
  if (!whole_file_open(&file, path, error)) return false;
  fputs("road,name,lane,length,limit,wkt\n", file.stream);
  for (uint32_t index = 0; index < network->first_link; index++) {
    const Lane *lane = network_lane(network, index);
    const Road *road = network_road_of(network, index);
    fprintf(file.stream, "%u,", lane->road);
    quoting_print_cell(file.stream, road->name);
    fprintf(file.stream, ",%u,%.9g,%.7g,\"LINESTRING (", index - road->lanes.first, lane->length,
            lane->limit);
    for (uint32_t i = 0; i < lane->bends.count; i++) {
      Vec2 point = network->bends.items[lane->bends.first + i].at;
      fprintf(file.stream, "%s%.2f %.2f", i ? ", " : "", point.x, point.y);
    }
    fputs(")\"\n", file.stream);
  }
  return whole_file_close(&file, error);
}
