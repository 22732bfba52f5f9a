// Prints the roads, detectors and itineraries of a model.
#include "features/traffic/explanation.h"
#include "io/explanation_text.h"
#include "io/number_text.h"

enum { MAX_ROADS_LISTED = 20 };

static void print_name(const Network *network, const char *lead, uint32_t road) {
  fputs(lead, stdout);
  print_on_one_line(network->roads.items[road].name);
}

static void print_road(const Network *network, uint32_t index) {
  const Road *road = &network->roads.items[index];
  const Lane *lane = network_lane(network, road->lanes.first);
  printf("  %u, ", index);
  print_name(network, "", index);
  printf(": %.6g m, %s, limit %.3g m/s (%.3g km/h)", lane->length, number_of(road->lanes.count, "lane").text,
         lane->limit, 3.6 * lane->limit);
  for (uint32_t i = 0; i < road->exits.count; i++)
    print_name(network, i ? ", " : "; leads to ", network->related.items[road->exits.first + i]);
  puts(road->exits.count ? "" : "; vehicles leave at its end");
}

void explanation_print_roads(const Model *model) {
  const Network *network = &traffic_settings(model)->network;
  if (!traffic_has_roads(model)) return;
  double length = 0;
  size_t lights = 0;
  for (size_t lane = 0; lane < network->lanes.count; lane++) {
    length += lane < network->first_link ? network->lanes.items[lane].length : 0;
    lights += network->lanes.items[lane].light.cycle > 0;
  }
  printf(
      "\nRoads\n  %s, with %s km of lanes and %s through junctions, %zu with a light; drivers see %.3g m\n",
      number_of(network->roads.count, "road").text, number_rough(length / 1000).text,
      number_of(network->lanes.count - network->first_link, "way").text, lights, network->sight);
  for (uint32_t road = 0; network->roads.count <= MAX_ROADS_LISTED && road < network->roads.count; road++)
    print_road(network, road);
  print_heading("Detectors", traffic_settings(model)->detectors.count - 1);
  for (size_t i = ARRIVALS + 1; i < traffic_settings(model)->detectors.count; i++) {
    const Detector *detector = &traffic_settings(model)->detectors.items[i];
    printf("  %s: %g m", detector->name, detector->offset);
    print_name(network, " along ", detector->roads.first);
    putchar('\n');
  }
}

void explanation_print_itinerary(const Model *model, const Source *source) {
  const Network *network = &traffic_settings(model)->network;
  if (entrance_of(source)->roads.count > 1 && entrance_of(source)->roads.count == network->roads.count)
    fputs(" on any road", stdout);
  else if (entrance_of(source)->roads.count > 0)
    print_name(network, " on ", entrance_of(source)->roads.first);
  for (uint32_t next = entrance_of(source)->stage; next; next++) {
    const RoadStage *stage = &traffic_settings(model)->stages.items[next - 1];
    print_name(network, next == entrance_of(source)->stage ? " to " : ", then ", stage->destination.first);
    if (stage->is_last) break;
  }
}
