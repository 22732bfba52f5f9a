#include "rules/whereabouts.h"

#include "space/walls.h"

static void store_vector(double *const out[], size_t lane, Vec vector) {
  for (int axis = 0; axis < 3; axis++) out[axis][lane] = vector.at[axis];
}

void whereabouts_ask(const Model *model, const Instruction *instruction, size_t count) {
  const double *const *in = instruction->in;
  double *const *out = instruction->out;
  const Node *node = instruction->node;
  const Region *region = node->op == OP_ROUTE ? NULL : model->regions.items[node->index].shape;
  for (size_t i = 0; i < count; i++) {
    Vec point = vec(in[0][i], in[1][i], in[2][i]), direction = {0};
    bool valid = vec_is_finite(point);
    if (node->op == OP_INSIDE) {
      out[0][i] = valid && region_contains(region, point);
    } else if (node->op == OP_DISTANCE) {
      out[0][i] =
          valid ? region_distance(region, point, greater_of(fabs(in[3][i]), DBL_MIN), &direction) : NAN;
      store_vector(out + 1, i, direction);
    } else {
      store_vector(out, i,
                   valid ? route_direction(model->routes.items[node->index].route, point) : direction);
    }
  }
}

void whereabouts_draw(const World *world, const Instruction *instruction, const Row *rows, const Row *others,
                      size_t count, RandomKey key) {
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
