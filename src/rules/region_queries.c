// Runs the instructions that ask about regions, routes and lines of sight.
#include "rules/region_queries.h"

#include "geometry/batch.h"
#include "world/line_of_sight.h"
#include "world/walls.h"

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

void region_query(const Model *model, const Instruction *instruction, size_t count) {
  const Node *node = instruction->node;
  _Static_assert(BLOCK % MAX_LANES == 0, "a register has room for the padding of points");
  Points points = {{instruction->in[0], instruction->in[1], instruction->in[2]}, count};
  const Region *region = node->op == OP_ROUTE ? NULL : model->regions.items[node->index].shape;
  if (node->op == OP_ROUTE)
    follow_route(model, node->index, &points, instruction->in[3], instruction->out);
  else if (node->op == OP_INSIDE)
    batch_contains(region, &points, instruction->out[0]);
  else if (node_is(node->argument[3], INFINITY))
    measure_exactly(region, &points, instruction->out);
  else
    batch_distances(region, &points, instruction->in[3], instruction->out[0]);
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
