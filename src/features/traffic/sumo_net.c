// A file has its edges first, then the programs of its lights, and then the connections, of which those
// inside junctions come last.
#include "features/traffic/sumo_net.h"

#include "base/map.h"
#include "formats/numeral.h"
#include "formats/reader.h"
#include "geometry/polygons.h"

#include <expat.h>
#include <string.h>
#include <xxhash.h>

enum {
  CHUNK_BYTES = 1 << 16,
  LONGEST_TAG = 4 << 20,
  MAX_DEPTH = 32,
  MAX_PIECES_OF_A_LINK = 8,
  MAJOR_RANK = 1 << 20
};

static const double fastest_limit = 200;

// A lane within a junction.
typedef struct {
  Slice points;
  double limit;
  uint32_t next; // or MAP_ABSENT
} InternalLane;

typedef struct {
  double seconds;
  const char *states;
} LightPhase;

typedef struct {
  Lane link;
  uint32_t piece;
} Connection;

typedef struct {
  Network *network;
  const char *path;
  Error *error;
  XML_Parser parser;
  size_t parsed; // bytes
  int depth;
  enum { IN_NOTHING, IN_ROAD, IN_JUNCTION, IN_PROGRAM } within;
  char *edge; // the id of the one being read, until it has a road
  uint32_t junction;
  int priority;
  double length;
  Map lane_of, piece_of, junction_of, program_of; // by key_of()
  LIST(Vec2) points;
  LIST(InternalLane) pieces;
  LIST(LightPhase) phases;
  LIST(Light) programs; // their slices are of phases
  LIST(Connection) connections;
  Arena texts;
} Net;

typedef const XML_Char **XmlAttributes;

static void fail(Net *net, const char *cause, const char *subject) {
  error_at(net->error, (Origin){net->path, (long)XML_GetCurrentLineNumber(net->parser)},
           "%s%.80s; make the file again with SUMO's netconvert", cause, subject);
  XML_StopParser(net->parser, XML_FALSE);
}

static uint64_t key_of(const char *id) {
  return XXH3_64bits(id, strlen(id)) | 1;
}

// A lane's id is that of its edge, an underscore, and its index.
static uint64_t lane_key(const char *edge, const char *index) {
  char *id = memory_printf("%s_%s", edge, index);
  uint64_t key = key_of(id);
  free(id);
  return key;
}

static const char *text_or(XmlAttributes attributes, const char *name, const char *otherwise) {
  for (; *attributes; attributes += 2)
    if (strcmp(*attributes, name) == 0) return attributes[1];
  return otherwise;
}

static const char *text_of(Net *net, XmlAttributes attributes, const char *name) {
  const char *text = text_or(attributes, name, NULL);
  if (!text) fail(net, "the element lacks the attribute ", name);
  return text ? text : "";
}

static double number_in(Net *net, const char *text, const char *name, double least, double most) {
  char *end;
  double value = numeral_scan(text, &end);
  if (end != text && !*end && value >= least && value <= most) return value;
  fail(net, "there is no usable number in the attribute ", name);
  return least;
}

static Slice read_shape(Net *net, const char *text) {
  Slice shape = {(uint32_t)net->points.count, 0};
  for (char *end; *(text += strspn(text, " ")); text = end + strcspn(end, " "), shape.count++) {
    Vec2 point = {strtod(text, &end), NAN};
    if (*end == ',') point.y = strtod(end + 1, &end);
    if (*end == ',') (void)strtod(end + 1, &end); // a height
    if (*end == ',') fail(net, "the shape has decimal commas, or no space between points, at ", text);
    if (!(vec2_length(point) < FARTHEST_COORDINATE) || (*end && *end != ' '))
      fail(net, "the shape has a bad point at ", text);
    LIST_PUSH(net->points, point);
  }
  if (shape.count < 2) fail(net, "the shape has fewer than two points", "");
  return shape;
}

static bool names_cars(const char *classes) {
  return strcasestr(classes, "passenger") || strcasecmp(classes, "all") == 0;
}

static void begin_edge(Net *net, XmlAttributes attributes) {
  const char *function = text_or(attributes, "function", "normal");
  if (strcmp(function, "internal") == 0) net->within = IN_JUNCTION;
  if (strcmp(function, "normal") != 0) return;
  net->within = IN_ROAD;
  net->edge = memory_printf("%s", text_of(net, attributes, "id"));
  net->junction =
      map_add(&net->junction_of, key_of(text_of(net, attributes, "to")), (uint32_t)net->junction_of.count);
  net->priority = (int)number_in(net, text_or(attributes, "priority", "0"), "priority", -1e5, 1e5);
}

static void read_lane(Net *net, XmlAttributes attributes) {
  Network *network = net->network;
  uint64_t key = key_of(text_of(net, attributes, "id"));
  double limit = number_in(net, text_of(net, attributes, "speed"), "speed", 0.01, fastest_limit);
  Slice shape = read_shape(net, text_of(net, attributes, "shape"));
  if (net->error->status != STATUS_OK) return;
  if (net->within == IN_JUNCTION) {
    map_add(&net->piece_of, key, (uint32_t)net->pieces.count);
    LIST_PUSH(net->pieces, (InternalLane){shape, limit, MAP_ABSENT});
    return;
  }
  net->points.count = shape.first;
  if (!names_cars(text_or(attributes, "allow", "all")) || names_cars(text_or(attributes, "disallow", "")))
    return;
  if (net->edge) network_add_road(network, net->edge, net->junction, net->priority);
  free(net->edge);
  net->edge = NULL;
  net->length = number_in(net, text_of(net, attributes, "length"), "length", 0, FARTHEST_COORDINATE);
  if (map_add(&net->lane_of, key, (uint32_t)network->lanes.count) != network->lanes.count)
    fail(net, "two lanes have the id ", text_of(net, attributes, "id"));
  network_add_lane(network, net->points.items + shape.first, shape.count, limit);
  if (network->roads.items[network->roads.count - 1].lanes.count > MAX_LANES_ON_A_ROAD)
    fail(net, "the edge has more than 16 lanes", "");
}

// Of several programs for one light, the first counts.
static void begin_program(Net *net, XmlAttributes attributes) {
  net->within = IN_PROGRAM;
  map_add(&net->program_of, key_of(text_of(net, attributes, "id")), (uint32_t)net->programs.count);
  const char *offset = text_or(attributes, "offset", "0");
  LIST_PUSH(net->programs,
            (Light){.offset = strcmp(offset, "begin") == 0 ? 0 : number_in(net, offset, "offset", -1e9, 1e9),
                    .greens = {(uint32_t)net->phases.count, 0}});
}

static void read_phase(Net *net, XmlAttributes attributes) {
  LightPhase phase = {number_in(net, text_of(net, attributes, "duration"), "duration", 0, 1e9),
                      arena_adopt(&net->texts, memory_printf("%s", text_of(net, attributes, "state")))};
  Light *program = &net->programs.items[net->programs.count - 1];
  program->cycle += phase.seconds;
  program->greens.count++;
  LIST_PUSH(net->phases, phase);
}

// Railway signals have no program, and count as no light.
static Light light_of(Net *net, XmlAttributes attributes) {
  uint32_t found = map_find(&net->program_of, key_of(text_or(attributes, "tl", "")));
  if (found == MAP_ABSENT) return (Light){0};
  Light program = net->programs.items[found],
        light = {program.cycle, program.offset, {(uint32_t)net->network->greens.count, 0}};
  double index = number_in(net, text_of(net, attributes, "linkIndex"), "linkIndex", -1, 1e6), time = 0;
  if (index < 0) return (Light){0};
  for (uint32_t i = 0; i < program.greens.count; i++) {
    LightPhase phase = net->phases.items[program.greens.first + i];
    if (index >= (double)strlen(phase.states))
      fail(net, "a phase has no state for this link of the light ", text_of(net, attributes, "tl"));
    else if (strchr("GgsOo", phase.states[(size_t)index]))
      LIST_PUSH(net->network->greens, (Green){time, time + phase.seconds});
    time += phase.seconds;
  }
  light.greens.count = (uint32_t)net->network->greens.count - light.greens.first;
  return light;
}

// The state M is a right of way, and = and w are junctions where no road has one.
static int rank_of(const Net *net, XmlAttributes attributes, uint32_t from) {
  const char *state = text_or(attributes, "state", "m"), *turn = text_or(attributes, "dir", "s");
  int priority = strpbrk(state, "=wZ") ? 0 : network_road_of(net->network, from)->priority;
  return (strchr(state, 'M') ? MAJOR_RANK : 0) + 2 * priority + !strpbrk(turn, "lLtT");
}

// One that joins lanes which are closed to cars is passed over.
static void read_connection(Net *net, XmlAttributes attributes) {
  uint64_t from_key = lane_key(text_of(net, attributes, "from"), text_of(net, attributes, "fromLane"));
  uint32_t via = map_find(&net->piece_of, key_of(text_or(attributes, "via", ""))),
           piece = map_find(&net->piece_of, from_key);
  if (piece != MAP_ABSENT) net->pieces.items[piece].next = via;
  Lane link = {.from = map_find(&net->lane_of, from_key),
               .to = map_find(&net->lane_of,
                              lane_key(text_of(net, attributes, "to"), text_of(net, attributes, "toLane")))};
  if (link.from == MAP_ABSENT || link.to == MAP_ABSENT) return;
  link.limit = via != MAP_ABSENT ? net->pieces.items[via].limit : network_lane(net->network, link.to)->limit;
  link.rank = rank_of(net, attributes, link.from);
  link.light = light_of(net, attributes);
  LIST_PUSH(net->connections, (Connection){link, via});
}

static void XMLCALL begin_element(void *context, const XML_Char *name, XmlAttributes attributes) {
  Net *net = context;
  if (++net->depth == 1 && strcmp(name, "net") != 0)
    fail(net, "a network begins with <net>, and this file with the element ", name);
  else if (net->depth > MAX_DEPTH || net->network->lanes.count + net->connections.count > MAX_NETWORK_LANES)
    fail(net, "the file nests over 32 deep, or has over 20 million lanes and connections", "");
  else if (net->depth == 2 && strcmp(name, "edge") == 0)
    begin_edge(net, attributes);
  else if (net->depth == 2 && strcmp(name, "tlLogic") == 0)
    begin_program(net, attributes);
  else if (net->depth == 2 && strcmp(name, "connection") == 0)
    read_connection(net, attributes);
  else if ((net->within == IN_ROAD || net->within == IN_JUNCTION) && strcmp(name, "lane") == 0)
    read_lane(net, attributes);
  else if (net->within == IN_PROGRAM && strcmp(name, "phase") == 0)
    read_phase(net, attributes);
}

static void XMLCALL end_element(void *context, const XML_Char *name) {
  (void)name;
  Net *net = context;
  if (--net->depth != 1) return;
  if (net->within == IN_ROAD && !net->edge) network_set_length(net->network, net->length);
  free(net->edge);
  net->edge = NULL;
  net->within = IN_NOTHING;
}

static void add_links(Net *net) {
  LIST(Vec2) path = {0};
  for (size_t i = 0; i < net->connections.count; i++) {
    uint32_t piece = net->connections.items[i].piece;
    path.count = 0;
    for (int k = 0; k < MAX_PIECES_OF_A_LINK && piece != MAP_ABSENT;
         k++, piece = net->pieces.items[piece].next)
      for (Slice left = net->pieces.items[piece].points; left.count-- > 0;)
        LIST_PUSH(path, net->points.items[left.first++]);
    network_add_link(net->network, net->connections.items[i].link, path.items, path.count);
  }
  free(path.items);
}

static void parse(Net *net, Reader *reader) {
  size_t fed = 0;
  for (size_t count = 1; count > 0 && net->error->status == STATUS_OK; reader_skip(reader, count)) {
    const unsigned char *bytes = NULL;
    count = reader_peek(reader, CHUNK_BYTES, &bytes, net->error);
    if (XML_Parse(net->parser, (const char *)bytes, (int)count, count == 0) == XML_STATUS_ERROR)
      fail(net, "the XML is broken: ", XML_ErrorString(XML_GetErrorCode(net->parser)));
    // Expat keeps a tag whole until it ends.
    fed += count;
    XML_Index done = XML_GetCurrentByteIndex(net->parser);
    if (done >= 0) net->parsed = (size_t)done;
    if (fed - net->parsed > LONGEST_TAG) fail(net, "a tag or a comment is longer than 4 MiB", "");
  }
}

bool sumo_net_read(Network *network, const char *path, Error *error) {
  Reader *reader = reader_open(path, error);
  if (!reader) return false;
  Net net = {.network = network, .path = path, .error = error, .parser = XML_ParserCreate(NULL)};
  XML_SetUserData(net.parser, &net);
  XML_SetElementHandler(net.parser, begin_element, end_element);
  parse(&net, reader);
  if (network->roads.count == 0)
    error_at(error, (Origin){path, 0},
             "the network has no lane that cars may use; allow 'passenger' on some");
  if (error->status == STATUS_OK) add_links(&net);
  XML_ParserFree(net.parser);
  reader_close(reader);
  Map *maps[] = {&net.lane_of, &net.piece_of, &net.junction_of, &net.program_of};
  for (size_t i = 0; i < LENGTH(maps); i++) map_free(maps[i]);
  void *blocks[] = {net.edge,         net.points.items,   net.pieces.items,
                    net.phases.items, net.programs.items, net.connections.items};
  for (size_t i = 0; i < LENGTH(blocks); i++) free(blocks[i]);
  arena_free(&net.texts);
  return error->status == STATUS_OK;
}
