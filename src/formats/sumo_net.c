// Reads a network of SUMO's, with Expat.
// A file has its edges first, then the programs of its lights, and then the connections, of which those
// inside junctions come last.
#include "formats/sumo_net.h"

#include "base/map.h"
#include "formats/numeral.h"
#include "formats/reader.h"

#include <expat.h>
#include <string.h>
#include <xxhash.h>

enum { CHUNK_BYTES = 1 << 16, LONGEST_TAG = 4 << 20, MAX_DEPTH = 32, MAX_PIECES_OF_A_LINK = 8 };

static const double fastest_limit = 200;

// A lane within a junction.
typedef struct {
  SumoRange points;
  double limit;
  uint32_t next; // or MAP_ABSENT
} InternalLane;

typedef struct {
  double seconds;
  const char *states;
} LightPhase;

typedef struct {
  SumoNet *net;
  const char *path;
  Error *error;
  XML_Parser parser;
  size_t parsed; // bytes
  int depth;
  enum { IN_NOTHING, IN_ROAD, IN_JUNCTION, IN_PROGRAM } within;
  char *edge; // the id of the one being read, until it has a lane for cars
  uint32_t junction;
  int priority;
  Map edges, lane_of, piece_of, junction_of, program_of; // by key_of()

  LIST(InternalLane) pieces;
  LIST(LightPhase) phases;
  LIST(SumoLight) programs; // their ranges are of phases
  LIST(uint32_t) vias;      // by connection: its first piece, or MAP_ABSENT
} SumoReader;

typedef const XML_Char **SumoAttributes;

static void fail(SumoReader *sumo, const char *cause, const char *subject) {
  error_at(sumo->error, (Origin){sumo->path, (long)XML_GetCurrentLineNumber(sumo->parser)},
           "%s%.80s; make the file again with SUMO's netconvert", cause, subject);
  XML_StopParser(sumo->parser, XML_FALSE);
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

static const char *text_or(SumoAttributes attributes, const char *name, const char *otherwise) {
  for (; *attributes; attributes += 2)
    if (strcmp(*attributes, name) == 0) return attributes[1];
  return otherwise;
}

static const char *text_of(SumoReader *sumo, SumoAttributes attributes, const char *name) {
  const char *text = text_or(attributes, name, NULL);
  if (!text) fail(sumo, "the element lacks the attribute ", name);
  return text ? text : "";
}

static double number_in(SumoReader *sumo, const char *text, const char *name, double least, double most) {
  char *end;
  double value = numeral_scan(text, &end);
  if (end != text && !*end && value >= least && value <= most) return value;
  fail(sumo, "there is no usable number in the attribute ", name);
  return least;
}

static SumoRange read_shape(SumoReader *sumo, const char *text) {
  SumoRange shape = {(uint32_t)sumo->net->points.count, 0};
  for (char *end; *(text += strspn(text, " ")); text = end + strcspn(end, " "), shape.count++) {
    Vec2 point = {strtod(text, &end), NAN};
    if (*end == ',') point.y = strtod(end + 1, &end);
    if (*end == ',') (void)strtod(end + 1, &end); // a height
    if (*end == ',') fail(sumo, "the shape has decimal commas, or no space between points, at ", text);
    if (!(vec2_length(point) < FARTHEST_COORDINATE) || (*end && *end != ' '))
      fail(sumo, "the shape has a bad point at ", text);
    LIST_PUSH(sumo->net->points, point);
  }
  if (shape.count < 2) fail(sumo, "the shape has fewer than two points", "");
  return shape;
}

static bool names_cars(const char *classes) {
  return strcasestr(classes, "passenger") || strcasecmp(classes, "all") == 0;
}

static void begin_edge(SumoReader *sumo, SumoAttributes attributes) {
  map_add(&sumo->edges, key_of(text_of(sumo, attributes, "id")), 0);
  const char *function = text_or(attributes, "function", "normal");
  if (strcmp(function, "internal") == 0) sumo->within = IN_JUNCTION;
  if (strcmp(function, "normal") != 0) return;
  sumo->within = IN_ROAD;
  sumo->edge = memory_printf("%s", text_of(sumo, attributes, "id"));
  sumo->junction =
      map_add(&sumo->junction_of, key_of(text_of(sumo, attributes, "to")), (uint32_t)sumo->junction_of.count);
  sumo->priority = (int)number_in(sumo, text_or(attributes, "priority", "0"), "priority", -1e5, 1e5);
}

static void read_lane(SumoReader *sumo, SumoAttributes attributes) {
  SumoNet *net = sumo->net;
  uint64_t key = key_of(text_of(sumo, attributes, "id"));
  double limit = number_in(sumo, text_of(sumo, attributes, "speed"), "speed", 0.01, fastest_limit);
  SumoRange shape = read_shape(sumo, text_of(sumo, attributes, "shape"));
  if (sumo->error->status != STATUS_OK) return;
  if (sumo->within == IN_JUNCTION) {
    map_add(&sumo->piece_of, key, (uint32_t)sumo->pieces.count);
    LIST_PUSH(sumo->pieces, (InternalLane){shape, limit, MAP_ABSENT});
    return;
  }
  if (!names_cars(text_or(attributes, "allow", "all")) || names_cars(text_or(attributes, "disallow", ""))) {
    net->points.count = shape.first;
    return;
  }
  if (sumo->edge)
    LIST_PUSH(net->edges, (SumoEdge){arena_adopt(&net->texts, sumo->edge), sumo->junction, sumo->priority,
                                     .lanes = {(uint32_t)net->lanes.count, 0}});
  sumo->edge = NULL;
  SumoEdge *edge = &net->edges.items[net->edges.count - 1];
  edge->length = number_in(sumo, text_of(sumo, attributes, "length"), "length", 0, FARTHEST_COORDINATE);
  if (map_add(&sumo->lane_of, key, (uint32_t)net->lanes.count) != net->lanes.count)
    fail(sumo, "two lanes have the id ", text_of(sumo, attributes, "id"));
  LIST_PUSH(net->lanes, (SumoLane){shape, limit, (uint32_t)net->edges.count - 1});
  if (++edge->lanes.count > MAX_SUMO_LANES_ON_AN_EDGE) fail(sumo, "the edge has more than 16 lanes", "");
}

// Of several programs for one light, the first counts.
static void begin_program(SumoReader *sumo, SumoAttributes attributes) {
  sumo->within = IN_PROGRAM;
  map_add(&sumo->program_of, key_of(text_of(sumo, attributes, "id")), (uint32_t)sumo->programs.count);
  const char *offset = text_or(attributes, "offset", "0");
  LIST_PUSH(
      sumo->programs,
      (SumoLight){.offset = strcmp(offset, "begin") == 0 ? 0 : number_in(sumo, offset, "offset", -1e9, 1e9),
                  .greens = {(uint32_t)sumo->phases.count, 0}});
}

static void read_phase(SumoReader *sumo, SumoAttributes attributes) {
  LightPhase phase = {
      number_in(sumo, text_of(sumo, attributes, "duration"), "duration", 0, 1e9),
      arena_adopt(&sumo->net->texts, memory_printf("%s", text_of(sumo, attributes, "state")))};
  SumoLight *program = &sumo->programs.items[sumo->programs.count - 1];
  program->cycle += phase.seconds;
  program->greens.count++;
  LIST_PUSH(sumo->phases, phase);
}

// Railway signals have no program, and count as no light.
static SumoLight light_of(SumoReader *sumo, SumoAttributes attributes) {
  uint32_t found = map_find(&sumo->program_of, key_of(text_or(attributes, "tl", "")));
  if (found == MAP_ABSENT) return (SumoLight){0};
  SumoLight program = sumo->programs.items[found],
            light = {program.cycle, program.offset, {(uint32_t)sumo->net->greens.count, 0}};
  double index = number_in(sumo, text_of(sumo, attributes, "linkIndex"), "linkIndex", -1, 1e6), time = 0;
  if (index < 0) return (SumoLight){0};
  for (uint32_t i = 0; i < program.greens.count; i++) {
    LightPhase phase = sumo->phases.items[program.greens.first + i];
    if (index >= (double)strlen(phase.states))
      fail(sumo, "a phase has no state for this link of the light ", text_of(sumo, attributes, "tl"));
    else if (strchr("GgsOo", phase.states[(size_t)index]))
      LIST_PUSH(sumo->net->greens, (SumoGreen){time, time + phase.seconds});
    time += phase.seconds;
  }
  light.greens.count = (uint32_t)sumo->net->greens.count - light.greens.first;
  return light;
}

// One that joins lanes which are closed to cars is passed over.
static void read_connection(SumoReader *sumo, SumoAttributes attributes) {
  const char *ends[] = {text_of(sumo, attributes, "from"), text_of(sumo, attributes, "to")};
  for (size_t i = 0; i < LENGTH(ends); i++)
    if (map_find(&sumo->edges, key_of(ends[i])) == MAP_ABSENT)
      fail(sumo, "the connection names an edge that is not above it: ", ends[i]);
  uint64_t from_key = lane_key(ends[0], text_of(sumo, attributes, "fromLane"));
  uint32_t via = map_find(&sumo->piece_of, key_of(text_or(attributes, "via", ""))),
           piece = map_find(&sumo->piece_of, from_key);
  if (piece != MAP_ABSENT) sumo->pieces.items[piece].next = via;
  SumoConnection link = {
      .from = map_find(&sumo->lane_of, from_key),
      .to = map_find(&sumo->lane_of, lane_key(ends[1], text_of(sumo, attributes, "toLane")))};
  if (link.from == MAP_ABSENT || link.to == MAP_ABSENT) return;
  link.limit = via != MAP_ABSENT ? sumo->pieces.items[via].limit : sumo->net->lanes.items[link.to].limit;
  // The state M is a right of way, and = and w are junctions where no road has one.
  const char *state = text_or(attributes, "state", "m");
  link.is_major = strchr(state, 'M');
  link.is_among_equals = strpbrk(state, "=wZ");
  link.turns_left = strpbrk(text_or(attributes, "dir", "s"), "lLtT");
  link.light = light_of(sumo, attributes);
  LIST_PUSH(sumo->net->connections, link);
  LIST_PUSH(sumo->vias, via);
}

static void XMLCALL begin_element(void *context, const XML_Char *name, SumoAttributes attributes) {
  SumoReader *sumo = context;
  if (++sumo->depth == 1 && strcmp(name, "net") != 0)
    fail(sumo, "a network begins with <net>, and this file with the element ", name);
  else if (sumo->depth > MAX_DEPTH || sumo->net->lanes.count + sumo->net->connections.count > MAX_SUMO_LANES)
    fail(sumo, "the file nests over 32 deep, or has over 20 million lanes and connections", "");
  else if (sumo->depth == 2 && strcmp(name, "edge") == 0)
    begin_edge(sumo, attributes);
  else if (sumo->depth == 2 && strcmp(name, "tlLogic") == 0)
    begin_program(sumo, attributes);
  else if (sumo->depth == 2 && strcmp(name, "connection") == 0)
    read_connection(sumo, attributes);
  else if ((sumo->within == IN_ROAD || sumo->within == IN_JUNCTION) && strcmp(name, "lane") == 0)
    read_lane(sumo, attributes);
  else if (sumo->within == IN_PROGRAM && strcmp(name, "phase") == 0)
    read_phase(sumo, attributes);
}

static void XMLCALL end_element(void *context, const XML_Char *name) {
  (void)name;
  SumoReader *sumo = context;
  if (--sumo->depth != 1) return;

  free(sumo->edge);
  sumo->edge = NULL;
  sumo->within = IN_NOTHING;
}

static void join_pieces(SumoReader *sumo) {
  SumoNet *net = sumo->net;
  for (size_t i = 0; i < sumo->vias.count; i++) {
    uint32_t piece = sumo->vias.items[i], first = (uint32_t)net->points.count;
    for (int k = 0; k < MAX_PIECES_OF_A_LINK && piece != MAP_ABSENT;
         k++, piece = sumo->pieces.items[piece].next)
      for (SumoRange left = sumo->pieces.items[piece].points; left.count-- > 0;) {
        Vec2 point = net->points.items[left.first++];
        LIST_PUSH(net->points, point);
      }
    net->connections.items[i].shape = (SumoRange){first, (uint32_t)net->points.count - first};
  }
}

static void parse(SumoReader *sumo, Reader *reader) {
  size_t fed = 0;
  for (size_t count = 1; count > 0 && sumo->error->status == STATUS_OK; reader_skip(reader, count)) {
    const unsigned char *bytes = NULL;
    count = reader_peek(reader, CHUNK_BYTES, &bytes, sumo->error);
    if (XML_Parse(sumo->parser, (const char *)bytes, (int)count, count == 0) == XML_STATUS_ERROR)
      fail(sumo, "the XML is broken: ", XML_ErrorString(XML_GetErrorCode(sumo->parser)));
    // Expat keeps a tag whole until it ends.
    fed += count;
    XML_Index done = XML_GetCurrentByteIndex(sumo->parser);
    if (done >= 0) sumo->parsed = (size_t)done;
    if (fed - sumo->parsed > LONGEST_TAG) fail(sumo, "a tag or a comment is longer than 4 MiB", "");
  }
}

bool sumo_net_read(SumoNet *net, const char *path, Error *error) {
  *net = (SumoNet){0};
  Reader *reader = reader_open(path, error);
  if (!reader) return false;
  SumoReader sumo = {.net = net, .path = path, .error = error, .parser = XML_ParserCreate(NULL)};
  XML_SetUserData(sumo.parser, &sumo);
  XML_SetElementHandler(sumo.parser, begin_element, end_element);
  parse(&sumo, reader);
  if (net->edges.count == 0)
    error_at(error, (Origin){path, 0},
             "the network has no lane that cars may use; allow 'passenger' on some");
  if (error->status == STATUS_OK) join_pieces(&sumo);
  XML_ParserFree(sumo.parser);
  reader_close(reader);
  Map *maps[] = {&sumo.edges, &sumo.lane_of, &sumo.piece_of, &sumo.junction_of, &sumo.program_of};
  for (size_t i = 0; i < LENGTH(maps); i++) map_free(maps[i]);
  void *blocks[] = {sumo.edge, sumo.pieces.items, sumo.phases.items, sumo.programs.items, sumo.vias.items};
  for (size_t i = 0; i < LENGTH(blocks); i++) free(blocks[i]);
  return error->status == STATUS_OK;
}

void sumo_net_free(SumoNet *net) {
  void *blocks[] = {net->edges.items, net->lanes.items, net->connections.items, net->points.items,
                    net->greens.items};
  for (size_t i = 0; i < LENGTH(blocks); i++) free(blocks[i]);
  arena_free(&net->texts);
}
