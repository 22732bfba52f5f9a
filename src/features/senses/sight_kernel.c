// Tests a viewer against a vector of its neighbours at a time, in single precision. The few that lie on the
// edge of its view, or at another height, are judged singly.
#include "base/simd_doubles.h"
#include "features/senses/sight.h"
#include "rules/lanes.h"

// With more edges than this in range, tracing each line is quicker.
enum { MAX_OCCLUDERS = 64 };

// In metres. Those within this of the viewer's height are level with it.
static const float level_within = 1e-3F;
// As a share of a distance, more than single precision can be wrong by.
static const float rounding = 1e-5F;

// An edge that faces the viewer, from the viewer's place.
typedef struct {
  float from[2], to[2], along[2];
  float depth; // its distance, times its length
} Occluder;

typedef struct {
  Row row;
  const Senses *senses;
  Vec at, heading;
  int occluder_count; // or -1 if lines must be traced
  Occluder occluders[MAX_OCCLUDERS];
} Viewer;

static Barriers opaque_objects(const World *world) {
  return (Barriers){world->scene.opaque, NO_OWNER};
}

// This depends on the viewer alone, and not on which neighbours it has in the frame, so neither does a
// result.
SIMD int find_occluders(const World *world, Viewer *viewer) {
  const Building *building = &world->model->building;
  int floor = building_floor_at(building, viewer->at.z - 2 * level_within), count = 0;
  const Outline *outline = &viewer->senses->edges_in_range[floor];
  Vec2 at = vec2_of(viewer->at), heading = viewer->senses->cosine > 0 ? vec2_of(viewer->heading) : (Vec2){0};
  EdgeRun run = outline_near(outline, at, INFINITY);
  if (run.end - run.next > MAX_OCCLUDERS ||
      floor != building_floor_at(building, viewer->at.z + 2 * level_within))
    return -1;
  if (viewer->heading.z != 0) heading = (Vec2){0};
  const Edge2 *chosen[MAX_OCCLUDERS];
  for (double range = viewer->senses->range; run.next < run.end; run.next++) {
    const Edge2 *edge = chosen[count] = &outline->edges.items[*run.next];
    Vec2 from = vec2_sub(edge->from, at), to = vec2_sub(edge->to, at);
    double gap = edge_box_gap(edge, at), ahead = greater_of(vec2_dot(from, heading), vec2_dot(to, heading));
    count += lesser_of(lesser_of(vec2_cross(from, to), ahead), range - gap) >= 0;
  }
  int kept = 0;
  for (int i = 0; i < count; i++) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each edge that was counted has been listed
    Vec2 from = vec2_sub(chosen[i]->from, at), to = vec2_sub(chosen[i]->to, at), along = vec2_sub(to, from);
    viewer->occluders[kept] = (Occluder){{(float)from.x, (float)from.y},
                                         {(float)to.x, (float)to.y},
                                         {(float)along.x, (float)along.y},
                                         (float)vec2_cross(from, to)};
    kept += edge_bars(chosen[i], opaque_objects(world));
  }
  return kept;
}

// As edge_is_left(). Two edges round their common corner alike, so no line slips between them.
SIMD unsigned find_hidden(const Viewer *viewer, Floats x, Floats y) {
  unsigned hidden = 0;
  for (const Occluder *edge = viewer->occluders; edge < viewer->occluders + viewer->occluder_count; edge++)
    hidden |= ~simd_below(y * edge->from[0], x * edge->from[1]) &
              simd_below(y * edge->to[0], x * edge->to[1]) &
              simd_below(simd_floats(edge->depth), x * edge->along[1] - y * edge->along[0]);
  return hidden;
}

// By the offset that rules read, so that one who was placed at just the range is never seen.
static bool is_in_view(const World *world, const Viewer *viewer, Row other) {
  Row rows[MAX_LANES] = {viewer->row}, others[MAX_LANES] = {other};
  double way[3][MAX_LANES], distance[MAX_LANES];
  KERNEL(lanes_offset)(&world->agents, rows, others, true, (double *[]){way[0], way[1], way[2]}, distance, 1);
  return distance[0] < viewer->senses->range &&
         viewer->senses->cosine * distance[0] <=
             vec_dot(viewer->heading, vec(way[0][0], way[1][0], way[2][0]));
}

static bool is_unhidden(const World *world, const Viewer *viewer, Row other) {
  return building_in_sight(&world->model->building, opaque_objects(world), viewer->at,
                           box_point(world->box, world->agents.position[other]));
}

SIMD void store_truths(double *results, unsigned bits) {
  Words lanes = simd_words(bits) >> (Words)simd_lanes() & 1;
  for (int half = 0; half < 2; half++)
    doubles_store(results + half * DOUBLES, doubles_from_ints(simd_half(lanes, half)));
}

// May write up to a vector beyond the last result.
SIMD void look(const World *world, const Viewer *viewer, const Row *others, size_t count, double *results) {
  const Box *box = world->box;
  Position own = world->agents.position[viewer->row];
  float range = (float)lesser_of(viewer->senses->range, FLT_MAX), cosine = (float)viewer->senses->cosine;
  const Floats heading[] = {simd_floats((float)viewer->heading.x), simd_floats((float)viewer->heading.y),
                            simd_floats((float)viewer->heading.z)};
  for (size_t i = 0; i < count; i += LANES) {
    Quads positions = simd_gather_quads(world->agents.position, others + i);
    Floats way[3];
    for (int axis = 0; axis < 3; axis++)
      way[axis] = simd_signed_to_floats(positions.at[axis] - own.at[axis]) * box->narrow_quantum[axis];
    Floats distance = simd_sqrt(simd_dot(way, way)), doubt = rounding * distance + 8 * box->resolution,
           inside = simd_min(range - distance, simd_dot(heading, way) - cosine * distance);
    unsigned seen = simd_below(-doubt, inside) & simd_first_bits(count - i),
             are_level =
                 viewer->occluder_count < 0 ? 0 : simd_below(simd_abs(way[2]), simd_floats(level_within));
    for (unsigned rest = seen & simd_below(inside, doubt); rest; rest &= rest - 1)
      if (!is_in_view(world, viewer, others[i + (size_t)__builtin_ctz(rest)])) seen ^= rest & -rest;
    for (unsigned rest = seen & ~are_level; rest; rest &= rest - 1)
      if (!is_unhidden(world, viewer, others[i + (size_t)__builtin_ctz(rest)])) seen ^= rest & -rest;
    store_truths(results + i, seen & ~(are_level & find_hidden(viewer, way[0], way[1])));
  }
}

SIMD size_t end_of_run(const Frame *pairs, size_t first) {
  for (size_t i = first;; i += LANES) {
    unsigned ends = simd_unequal(simd_load(pairs->rows + i), simd_words(pairs->rows[first])) |
                    ~simd_first_bits(pairs->count - i);
    if (ends & simd_first_bits(LANES)) return i + (size_t)__builtin_ctz(ends);
  }
}

void KERNEL(sight_test_pairs)(const World *world, const Frame *pairs, double *results) {
  const Agents *agents = &world->agents;
  const Senses *senses = sense_settings(world->model)->senses;
  Viewer viewer;
  for (size_t first = 0, end; first < pairs->count; first = end) {
    end = end_of_run(pairs, first);
    viewer.row = pairs->rows[first];
    viewer.senses = &senses[agents->type[viewer.row]];
    if (!viewer.senses->has[SENSE_VISION]) {
      memset(results + first, 0, (end - first) * sizeof *results);
      continue;
    }
    viewer.at = box_point(world->box, agents->position[viewer.row]);
    viewer.heading = vec_unit(((const Vec *)agents->variable[world->model->heading])[viewer.row]);
    viewer.occluder_count = find_occluders(world, &viewer);
    look(world, &viewer, pairs->others + first, end - first, results + first);
  }
}
