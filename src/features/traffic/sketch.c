#include "features/traffic/sketch.h"

#include "base/map.h"

#include <xxhash.h>

enum { PIECES_OF_A_TURN = 6, NO_END = -1 };

// Cosines of the change of heading.
static const double straight_on = 0.87, gentle_turn = 0.7, sharp_turn = 0.5, about_turn = -0.98;
static const double turning_speed = 7, most_trimmed = 0.4;

// End 2r is where road r begins, and 2r + 1 where it ends.
typedef struct {
  Flat away; // from the junction, along the road
  uint32_t junction;
  int next; // at the same junction
} End;

typedef struct {
  Network *network;
  const RoadSketch *sketches;
  End *ends;
  int *first_end; // by junction
  LIST(Flat) line, lane;
} Works;

static void meet_ends(Works *works, size_t count) {
  Map junction_at = {0};
  for (int end = 0; (size_t)end < 2 * count; end++) {
    const RoadSketch *sketch = &works->sketches[end / 2];
    const Flat *tip = end % 2 ? &sketch->path[sketch->count - 1] : sketch->path;
    long long centimetres[] = {llround(100 * tip->x), llround(100 * tip->y)};
    uint32_t fresh = (uint32_t)junction_at.count,
             junction = map_add(&junction_at, XXH3_64bits(centimetres, sizeof centimetres) | 1, fresh);
    if (junction == fresh) works->first_end[junction] = NO_END;
    works->ends[end] =
        (End){flat_unit(flat_sub(tip[end % 2 ? -1 : 1], *tip)), junction, works->first_end[junction]};
    works->first_end[junction] = end;
  }
  map_free(&junction_at);
}

// The first of the ends at the same junction.
static int first_beside(const Works *works, int end) {
  return works->first_end[works->ends[end].junction];
}

static const RoadSketch *sketch_of(const Works *works, int end) {
  return &works->sketches[end / 2];
}

// How far short of the junction a road must stop to be clear of the others.
static double setback(const Works *works, int end) {
  double width = LANE_WIDTH * sketch_of(works, end)->lanes, most = 0;
  for (int other = first_beside(works, end); other != NO_END; other = works->ends[other].next) {
    Flat a = works->ends[end].away, b = works->ends[other].away;
    double cosine = flat_dot(a, b), sine = fabs(flat_cross(a, b));
    if (cosine > -straight_on && sine > 0.01)
      most = fmax(most, (LANE_WIDTH * sketch_of(works, other)->lanes + width * fmax(cosine, 0)) / sine + 1);
  }
  return most;
}

static void trim_line(Works *works, int road) {
  const RoadSketch *sketch = &works->sketches[road];
  double length = 0;
  for (size_t i = 1; i < sketch->count; i++) length += flat_distance(sketch->path[i - 1], sketch->path[i]);
  double from = fmin(setback(works, 2 * road), most_trimmed * length),
         until = length - fmin(setback(works, 2 * road + 1), most_trimmed * length), passed = 0;
  works->line.count = 0;
  for (size_t i = 1; i < sketch->count; i++) {
    Flat start = sketch->path[i - 1], heading = flat_unit(flat_sub(sketch->path[i], start));
    double piece = flat_distance(start, sketch->path[i]), begins = fmax(from - passed, 0),
           ends = fmin(until - passed, piece);
    passed += piece;
    if (ends - begins < 1e-6) continue;
    if (works->line.count == 0) LIST_PUSH(works->line, flat_add_scaled(start, heading, begins));
    LIST_PUSH(works->line, flat_add_scaled(start, heading, ends));
  }
}

static void add_road(Works *works, int road) {
  const RoadSketch *sketch = &works->sketches[road];
  trim_line(works, road);
  const Flat *line = works->line.items;
  size_t count = works->line.count;
  LIST_RESIZE(works->lane, count);
  network_add_road(works->network, sketch->name, works->ends[2 * road + 1].junction, sketch->priority);
  for (uint32_t lane = 0; lane < sketch->lanes; lane++) {
    for (size_t i = 0; i < count; i++) {
      Flat before = flat_unit(i > 0 ? flat_sub(line[i], line[i - 1]) : flat_sub(line[1], line[0])),
           after = i + 1 < count ? flat_unit(flat_sub(line[i + 1], line[i])) : before;
      double mitre = fmax(1 + flat_dot(before, after), 0.5);
      works->lane.items[i] = flat_add_scaled(line[i], flat_left(flat_add_scaled(before, after, 1)),
                                             -LANE_WIDTH * (sketch->lanes - lane - 0.5) / mitre);
    }
    network_add_lane(works->network, works->lane.items, count, sketch->limit);
  }
  network_set_length(works->network, 0);
}

// A parabola, if the two lanes' lines meet between their ends.
static void add_link(Network *network, Lane link) {
  const Bend *from = network_last_bend(network, link.from),
             *to = &network->bends.items[network_lane(network, link.to)->bends.first];
  Flat way = flat_sub(to->at, from->at), path[PIECES_OF_A_TURN - 1];
  double sine = flat_cross(from->heading, to->heading), far = 2 * flat_length(way);
  double out = sine != 0 ? flat_cross(way, to->heading) / sine : 0,
         in = sine != 0 ? flat_cross(from->heading, way) / sine : 0;
  for (int i = 1; i < PIECES_OF_A_TURN; i++) {
    double t = (double)i / PIECES_OF_A_TURN;
    path[i - 1] =
        flat_add_scaled(flat_add_scaled(from->at, way, t * t), from->heading, 2 * t * (1 - t) * out);
  }
  network_add_link(network, link, path, out > 0 && out < far && in > 0 && in < far ? LENGTH(path) : 0);
}

// The end of the other kind with which this one makes the straightest way.
static int straightest(const Works *works, int end) {
  int best = NO_END;
  double most = about_turn;
  for (int other = first_beside(works, end); other != NO_END; other = works->ends[other].next) {
    double cosine = -flat_dot(works->ends[end].away, works->ends[other].away);
    if (other % 2 == end % 2 || !(cosine > most)) continue;
    most = cosine;
    best = other;
  }
  return best;
}

// Straight on, lanes are paired from the left, so those by the kerb begin or end. A turn has the lane on its
// side.
static void join(Works *works, int in, int out, bool is_only_way) {
  const RoadSketch *from = &works->sketches[in / 2], *to = &works->sketches[out / 2];
  double cosine = -flat_dot(works->ends[in].away, works->ends[out].away),
         sine = -flat_cross(works->ends[in].away, works->ends[out].away);
  if (!(cosine > about_turn)) return;
  bool goes_on =
      straightest(works, in) == out && straightest(works, out) == in && (cosine > sharp_turn || is_only_way);
  uint32_t first_from = works->network->roads.items[in / 2].lanes.first,
           first_to = works->network->roads.items[out / 2].lanes.first;
  Lane link = {.limit = fmin(fmin(from->limit, to->limit), cosine < gentle_turn ? turning_speed : INFINITY),
               .rank = 2 * from->priority + !(sine > 0 && cosine < gentle_turn),
               .light = from->light};
  for (uint32_t i = 1; i <= (goes_on ? from->lanes : 1) && i <= to->lanes; i++) {
    link.from = first_from + (goes_on || sine > 0 ? from->lanes - i : 0);
    link.to = first_to + (goes_on || sine > 0 ? to->lanes - i : 0);
    add_link(works->network, link);
  }
}

// Joining them takes time as the cube of their number.
static uint32_t find_crowded(const Works *works, size_t count) {
  for (int end = 0; (size_t)end < 2 * count; end++) {
    int met = 0;
    for (int other = end; other != NO_END; other = works->ends[other].next)
      if (++met > MOST_ENDS_AT_A_JUNCTION) return (uint32_t)end / 2;
  }
  return NO_ROAD;
}

static void join_all(Works *works, int in) {
  int ways = 0;
  for (int out = first_beside(works, in); out != NO_END; out = works->ends[out].next)
    ways += out % 2 == 0 && -flat_dot(works->ends[in].away, works->ends[out].away) > about_turn;
  for (int out = first_beside(works, in); out != NO_END; out = works->ends[out].next)
    if (out % 2 == 0) join(works, in, out, ways == 1);
}

uint32_t sketch_lay_out(Network *network, const RoadSketch *sketches, size_t count) {
  Works works = {.network = network,
                 .sketches = sketches,
                 .ends = NEW(End, 2 * count),
                 .first_end = NEW(int, 2 * count)};
  meet_ends(&works, count);
  uint32_t crowded = find_crowded(&works, count);
  if (crowded == NO_ROAD) {
    for (int road = 0; (size_t)road < count; road++) add_road(&works, road);
    for (int in = 1; (size_t)in < 2 * count; in += 2) join_all(&works, in);
  }
  free(works.ends);
  free(works.first_end);
  free(works.line.items);
  free(works.lane.items);
  return crowded;
}
