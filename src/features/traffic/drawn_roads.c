// Builds lanes and junctions from roads that a model draws as lines.
#include "features/traffic/drawn_roads.h"

#include "base/map.h"

#include <xxhash.h>

enum { PIECES_OF_A_TURN = 6, NO_END = -1 };

// Cosines of the change of heading.
static const double straight_on = 0.87, gentle_turn = 0.7, sharp_turn = 0.5, about_turn = -0.98;
static const double turning_speed = 7, most_trimmed = 0.4;

// End 2r is where road r begins, and 2r + 1 where it ends.
typedef struct {
  Vec2 away; // from the junction, along the road
  uint32_t junction;
  int next; // at the same junction
} End;

typedef struct {
  Network *network;
  const RoadSketch *sketches;
  End *ends;
  int *first_end; // by junction
  LIST(Vec2) line, lane;
} NetworkBuilder;

static void meet_ends(NetworkBuilder *builder, size_t count) {
  Map junction_at = {0};
  for (int end = 0; (size_t)end < 2 * count; end++) {
    const RoadSketch *sketch = &builder->sketches[end / 2];
    const Vec2 *tip = end % 2 ? &sketch->path[sketch->count - 1] : sketch->path;
    long long centimetres[] = {llround(100 * tip->x), llround(100 * tip->y)};
    uint32_t fresh = (uint32_t)junction_at.count,
             junction = map_add(&junction_at, XXH3_64bits(centimetres, sizeof centimetres) | 1, fresh);
    if (junction == fresh) builder->first_end[junction] = NO_END;
    builder->ends[end] =
        (End){vec2_unit(vec2_sub(tip[end % 2 ? -1 : 1], *tip)), junction, builder->first_end[junction]};
    builder->first_end[junction] = end;
  }
  map_free(&junction_at);
}

// The first of the ends at the same junction.
static int first_beside(const NetworkBuilder *builder, int end) {
  return builder->first_end[builder->ends[end].junction];
}

static const RoadSketch *sketch_of(const NetworkBuilder *builder, int end) {
  return &builder->sketches[end / 2];
}

// How far short of the junction a road must stop to be clear of the others.
static double setback(const NetworkBuilder *builder, int end) {
  double width = LANE_WIDTH * sketch_of(builder, end)->lanes, most = 0;
  for (int other = first_beside(builder, end); other != NO_END; other = builder->ends[other].next) {
    Vec2 a = builder->ends[end].away, b = builder->ends[other].away;
    double cosine = vec2_dot(a, b), sine = fabs(vec2_cross(a, b));
    if (cosine > -straight_on && sine > 0.01)
      most = fmax(most, (LANE_WIDTH * sketch_of(builder, other)->lanes + width * fmax(cosine, 0)) / sine + 1);
  }
  return most;
}

static void trim_line(NetworkBuilder *builder, int road) {
  const RoadSketch *sketch = &builder->sketches[road];
  double length = 0;
  for (size_t i = 1; i < sketch->count; i++) length += vec2_distance(sketch->path[i - 1], sketch->path[i]);
  double from = fmin(setback(builder, 2 * road), most_trimmed * length),
         until = length - fmin(setback(builder, 2 * road + 1), most_trimmed * length), passed = 0;
  builder->line.count = 0;
  for (size_t i = 1; i < sketch->count; i++) {
    Vec2 start = sketch->path[i - 1], heading = vec2_unit(vec2_sub(sketch->path[i], start));
    double piece = vec2_distance(start, sketch->path[i]), begins = fmax(from - passed, 0),
           ends = fmin(until - passed, piece);
    passed += piece;
    if (ends - begins < 1e-6) continue;
    if (builder->line.count == 0) LIST_PUSH(builder->line, vec2_add_scaled(start, heading, begins));
    LIST_PUSH(builder->line, vec2_add_scaled(start, heading, ends));
  }
}

static void add_road(NetworkBuilder *builder, int road) {
  const RoadSketch *sketch = &builder->sketches[road];
  trim_line(builder, road);
  const Vec2 *line = builder->line.items;
  size_t count = builder->line.count;
  LIST_RESIZE(builder->lane, count);
  network_add_road(builder->network, sketch->name, builder->ends[2 * road + 1].junction, sketch->priority);
  for (uint32_t lane = 0; lane < sketch->lanes; lane++) {
    for (size_t i = 0; i < count; i++) {
      Vec2 before = vec2_unit(i > 0 ? vec2_sub(line[i], line[i - 1]) : vec2_sub(line[1], line[0])),
           after = i + 1 < count ? vec2_unit(vec2_sub(line[i + 1], line[i])) : before;
      double mitre = fmax(1 + vec2_dot(before, after), 0.5);
      builder->lane.items[i] = vec2_add_scaled(line[i], vec2_left(vec2_add_scaled(before, after, 1)),
                                               -LANE_WIDTH * (sketch->lanes - lane - 0.5) / mitre);
    }
    network_add_lane(builder->network, builder->lane.items, count, sketch->limit);
  }
  network_set_length(builder->network, 0);
}

// A parabola, if the two lanes' lines meet between their ends.
static void add_link(Network *network, Lane link) {
  const Bend *from = network_last_bend(network, link.from),
             *to = &network->bends.items[network_lane(network, link.to)->bends.first];
  Vec2 way = vec2_sub(to->at, from->at), path[PIECES_OF_A_TURN - 1];
  double sine = vec2_cross(from->heading, to->heading), far = 2 * vec2_length(way);
  double out = sine != 0 ? vec2_cross(way, to->heading) / sine : 0,
         in = sine != 0 ? vec2_cross(from->heading, way) / sine : 0;
  for (int i = 1; i < PIECES_OF_A_TURN; i++) {
    double t = (double)i / PIECES_OF_A_TURN;
    path[i - 1] =
        vec2_add_scaled(vec2_add_scaled(from->at, way, t * t), from->heading, 2 * t * (1 - t) * out);
  }
  network_add_link(network, link, path, out > 0 && out < far && in > 0 && in < far ? LENGTH(path) : 0);
}

// The end of the other kind with which this one makes the straightest way.
static int straightest(const NetworkBuilder *builder, int end) {
  int best = NO_END;
  double most = about_turn;
  for (int other = first_beside(builder, end); other != NO_END; other = builder->ends[other].next) {
    double cosine = -vec2_dot(builder->ends[end].away, builder->ends[other].away);
    if (other % 2 == end % 2 || !(cosine > most)) continue;
    most = cosine;
    best = other;
  }
  return best;
}

// Straight on, lanes are paired from the left, so those by the kerb begin or end. A turn has the lane on its
// side.
static void join(NetworkBuilder *builder, int in, int out, bool is_only_way) {
  const RoadSketch *from = &builder->sketches[in / 2], *to = &builder->sketches[out / 2];
  double cosine = -vec2_dot(builder->ends[in].away, builder->ends[out].away),
         sine = -vec2_cross(builder->ends[in].away, builder->ends[out].away);
  if (!(cosine > about_turn)) return;
  bool goes_on = straightest(builder, in) == out && straightest(builder, out) == in &&
                 (cosine > sharp_turn || is_only_way);
  uint32_t first_from = builder->network->roads.items[in / 2].lanes.first,
           first_to = builder->network->roads.items[out / 2].lanes.first;
  Lane link = {.limit = fmin(fmin(from->limit, to->limit), cosine < gentle_turn ? turning_speed : INFINITY),
               .rank = 2 * from->priority + !(sine > 0 && cosine < gentle_turn),
               .light = from->light};
  for (uint32_t i = 1; i <= (goes_on ? from->lanes : 1) && i <= to->lanes; i++) {
    link.from = first_from + (goes_on || sine > 0 ? from->lanes - i : 0);
    link.to = first_to + (goes_on || sine > 0 ? to->lanes - i : 0);
    add_link(builder->network, link);
  }
}

// Joining them takes time as the cube of their number.
static uint32_t find_crowded(const NetworkBuilder *builder, size_t count) {
  for (int end = 0; (size_t)end < 2 * count; end++) {
    int met = 0;
    for (int other = end; other != NO_END; other = builder->ends[other].next)
      if (++met > MAX_ENDS_AT_A_JUNCTION) return (uint32_t)end / 2;
  }
  return NO_ROAD;
}

static void join_all(NetworkBuilder *builder, int in) {
  int ways = 0;
  for (int out = first_beside(builder, in); out != NO_END; out = builder->ends[out].next)
    ways += out % 2 == 0 && -vec2_dot(builder->ends[in].away, builder->ends[out].away) > about_turn;
  for (int out = first_beside(builder, in); out != NO_END; out = builder->ends[out].next)
    if (out % 2 == 0) join(builder, in, out, ways == 1);
}

uint32_t sketch_lay_out(Network *network, const RoadSketch *sketches, size_t count) {
  NetworkBuilder builder = {.network = network,
                            .sketches = sketches,
                            .ends = NEW(End, 2 * count),
                            .first_end = NEW(int, 2 * count)};
  meet_ends(&builder, count);
  uint32_t crowded = find_crowded(&builder, count);
  if (crowded == NO_ROAD) {
    for (int road = 0; (size_t)road < count; road++) add_road(&builder, road);
    for (int in = 1; (size_t)in < 2 * count; in += 2) join_all(&builder, in);
  }
  free(builder.ends);
  free(builder.first_end);
  free(builder.line.items);
  free(builder.lane.items);
  return crowded;
}
