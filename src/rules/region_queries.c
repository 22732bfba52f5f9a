// Runs the instructions that ask about regions, routes and lines of sight.
#include "rules/region_queries.h"

#include "geometry/batch.h"
#include "rules/lanes.h"
#include "world/line_of_sight.h"
#include "world/searches.h"
#include "world/walls.h"

// In quanta. It covers a position's remainder, its reading as a round number, and all rounding.
enum { RANGE_SLACK = 1024 };

static void store_vector(double *const out[], size_t lane, Vec vector) {
  for (int axis = 0; axis < 3; axis++) out[axis][lane] = vector.at[axis];
}

static void measure_exactly(const Region *region, const Points *points, double *const out[]) {
  for (size_t i = 0; i < points->count; i++) {
    Vec point = points_get(points, i), outward = {0};
    out[0][i] = vec_is_finite(point) ? region_distance(region, point, INFINITY, &outward) : NAN;
    store_vector(out + 1, i, outward);
  }
}

static void follow_route(const Model *model, int route, const Points *points, const double *radii,
                         double *const out[]) {
  route_directions(model->routes.items[route].route, points, radii, out);
  // The route of a flat space does not look at z.
  for (size_t i = 0; model->box.dimensions == 2 && i < points->count; i++)
    if (!isfinite(points->at[2][i])) store_vector(out, i, vec(0, 0, 0));
}

Points points_asked_about(AgentBlock *block, const Instruction *instruction, Frame *frame) {
  _Static_assert(BLOCK % MAX_LANES == 0, "a register has room for the padding of points");
  if (instruction->is_here) return block_points(block, frame->rows, frame->count);
  return (Points){{instruction->in[0], instruction->in[1], instruction->in[2]}, frame->count};
}

// Holds every position within `reach` of the region's bounds. Returns whether it leaves out much of the box.
static bool find_range(const Box *box, const Region *region, double reach, PositionRange *range) {
  Bounds bounds = region_bounds(region);
  double share = 1;
  for (int axis = 0; axis < 3; axis++) {
    range->first[axis] = 0;
    range->span[axis] = UINT32_MAX;
    if (axis >= box->dimensions || box->periodic[axis]) continue;
    double origin = box->origin.at[axis], per_length = box->per_length.at[axis],
           low = (bounds.low.at[axis] - reach - origin) * per_length - RANGE_SLACK,
           high = (bounds.high.at[axis] + reach - origin) * per_length + RANGE_SLACK;
    low = low > 0 ? lesser_of(low, WALLED_LIMIT) : 0;
    high = high < WALLED_LIMIT ? greater_of(high, low) : WALLED_LIMIT;
    range->first[axis] = (uint32_t)low;
    range->span[axis] = (uint32_t)high - (uint32_t)low;
    share *= (high - low) / WALLED_LIMIT;
  }
  return share < 0.5;
}

// Without limits, the question is whether they are inside.
static void ask(const Region *region, const Points *points, const double *limits, double *answers) {
  if (limits)
    batch_distances(region, points, limits, answers);
  else
    batch_contains(region, points, answers);
}

// Most agents are far from a small region, as their positions in fixed point show. Only the others are asked
// about. False if that would not pay.
static bool ask_those_near(const Region *region, AgentBlock *block, const Instruction *instruction,
                           Frame *frame) {
  const Agents *agents = block->agents;
  const double *limits = instruction->in[3];
  double reach = limits ? KERNEL_CALL(lanes_largest_size, limits, frame->count) + agents->box->resolution : 0,
         *out = instruction->out[0];
  PositionRange range;
  if (!isfinite(reach) || !find_range(agents->box, region, reach, &range)) return false;
  uint32_t lanes[BLOCK + MAX_LANES];
  size_t count = KERNEL_CALL(rows_in_range, agents->position, &range, rows_padded(frame->rows, frame->count),
                             frame->count, lanes);
  if (2 * count > frame->count) return false;
  KERNEL_CALL(lanes_fill, reach, out, frame->count);
  if (count == 0) return true;
  Row rows[BLOCK + MAX_LANES];
  _Alignas(CACHE_LINE) double near_limits[BLOCK], answers[BLOCK];
  for (size_t i = 0; i < count; i++) rows[i] = frame->rows[lanes[i]];
  for (size_t i = 0; limits && i < points_padded(count); i++)
    near_limits[i] = i < count ? limits[lanes[i]] : 0;
  Points points = block_points(block, rows, count);
  ask(region, &points, limits ? near_limits : NULL, answers);
  for (size_t i = 0; i < count; i++) out[lanes[i]] = answers[i];
  return true;
}

void region_query(const Model *model, AgentBlock *block, const Instruction *instruction, Frame *frame) {
  const Node *node = instruction->node;
  const Region *region = node->op == OP_ROUTE ? NULL : model->regions.items[node->index].shape;
  bool is_exact = node->op == OP_DISTANCE && node_is(node->argument[3], INFINITY);
  if (region && !is_exact && instruction->is_here && ask_those_near(region, block, instruction, frame))
    return;
  Points points = points_asked_about(block, instruction, frame);
  if (!region)
    follow_route(model, node->index, &points, instruction->in[3], instruction->out);
  else if (is_exact)
    measure_exactly(region, &points, instruction->out);
  else
    ask(region, &points, instruction->in[3], instruction->out[0]);
}

void region_query_clear(const World *world, const Instruction *instruction, const Row *rows, size_t count) {
  Points points = {{instruction->in[0], instruction->in[1], instruction->in[2]}, count};
  line_of_sight_test(world, instruction->node->index, rows, &points, instruction->out[0]);
}

void region_query_random_point(const World *world, const Instruction *instruction, const Row *rows,
                               const Row *others, size_t count, RandomKey key) {
  const uint64_t *ids = world->agents.table.id;
  bool found = true;
  for (size_t i = 0; i < count; i++) {
    Vec point;
    uint64_t drawer = ids[rows[i]];
    if (instruction->node->argument[0]) drawer = random_word(key, drawer, ids[others[i]]);
    found = found && walls_random_point(world->model, instruction->node->part, key, drawer, &point);
    store_vector(instruction->out, i, found ? point : vec(NAN, NAN, NAN));
  }
}
