// Moves against walls.
#include "world/walls.h"

#include "base/maths.h"

#include <check.h>

enum { MOVES = 1003, POSTS = 40 };

static uint64_t draws;

static double draw(void) {
  return random_fraction(random_bits(random_key(1, 0, 0), draws++, 0).v[0]);
}

static Vec draw_near(Vec centre, double reach) {
  for (int axis = 0; axis < 3; axis++) centre.at[axis] += reach * (2 * draw() - 1);
  return centre;
}

// A tube across a periodic seam, with a ball in the way and a thin sheet that has a hole. Small posts may
// stand among them.
static Model create_model(int dimensions, int posts) {
  Model model = {.box = box_create(dimensions, vec(-5, -3, -3), vec(10, 6, 6), (bool[]){true, false, false})};
  Region *shapes[] = {region_cylinder(dimensions, vec(-9, 0, 0), vec(9, 0.5, 0), 2.8),
                      region_sphere(dimensions, vec(4.5, 1, 0), 1),
                      region_box(dimensions, vec(-1, -4, -4), vec(-0.9, 4, 4)),
                      region_sphere(dimensions, vec(-1, 0, 0), 1)};
  for (size_t i = 0; i < LENGTH(shapes); i++) {
    region_repeat(shapes[i], (Period){.low = model.box.origin, .size = vec(10, 0, 0)});
    LIST_PUSH(model.regions, (NamedRegion){.shape = shapes[i]});
  }
  LIST_PUSH(model.walls, (Wall){.region = 0, .except = NO_INDEX, .keeps_inside = true});
  LIST_PUSH(model.walls, (Wall){.region = 1, .except = NO_INDEX});
  LIST_PUSH(model.walls, (Wall){.region = 2, .except = 3});
  for (int i = 0; i < posts; i++) {
    Region *post = region_sphere(dimensions, draw_near(vec(0, 0, 0), 5), 0.02 + 0.1 * draw());
    region_repeat(post, region_period(shapes[0]));
    LIST_PUSH(model.walls, (Wall){.region = (int)model.regions.count, .except = NO_INDEX});
    LIST_PUSH(model.regions, (NamedRegion){.shape = post});
  }
  model_index_walls(&model);
  return model;
}

static void free_model(Model *model) {
  for (size_t i = 0; i < model->regions.count; i++) region_free(model->regions.items[i].shape);
  free(model->regions.items);
  free(model->walls.items);
  solid_index_free(model->wall_index);
}

static bool is_left_alone(const Model *model, Vec from, Vec to, double radius) {
  return vec_is_zero(vec_sub(walls_stop(model, from, to, radius).reached, to));
}

START_TEST(moves_that_are_not_found_are_left_alone) {
  Model model = create_model(2 + _i % 2, _i < 2 ? 0 : POSTS);
  const Box *box = &model.box;
  Position before[MOVES + MAX_LANES] = {0}, after[MOVES + MAX_LANES] = {0};
  for (size_t i = 0; i < MOVES; i++) {
    Vec from;
    ck_assert(walls_random_point(&model, NO_INDEX, random_key(2, 0, 0), i, &from));
    before[i] = box_position(box, from, i % 5 ? (float)(0.3 * draw()) : 0);
    after[i] = box_position(box, draw_near(from, draw() * draw()), before[i].radius);
  }
  KernelSet widest = kernel_set;
  for (unsigned set = 0; set <= widest; set++) {
    kernel_set = (KernelSet)set;
    uint32_t found[MOVES];
    size_t count = walls_find_near(&model, before, after, MOVES, found), next = 0;
    for (size_t i = 0; i < MOVES; i++) {
      Vec from = box_point(box, before[i]), to = vec_add(from, box_offset(box, before[i], after[i]));
      if (next < count && found[next] == i)
        next++;
      else
        ck_assert(is_left_alone(&model, from, to, before[i].radius));
    }
    ck_assert(next == count && count < 3 * MOVES / 4);
  }
  free_model(&model);
}
END_TEST

START_TEST(nothing_stops_an_agent_where_walls_are_clear) {
  Model model = create_model(2 + _i % 2, _i < 2 ? 0 : POSTS);
  int clear = 0;
  for (int i = 0; i < MOVES; i++) {
    Vec to = box_point(&model.box, box_position(&model.box, draw_near(vec(0, 0, 0), 5), 0));
    double distance = 0.5 * draw();
    if (!walls_are_clear(&model, to, distance)) continue;
    Vec way = draw_near(vec(0, 0, 0), 1);
    if (model.box.dimensions == 2) way.z = 0;
    ck_assert(is_left_alone(&model, vec_add_scaled(to, vec_unit(way), distance), to, distance));
    ck_assert(vec_is_zero(vec_sub(walls_clamp(&model.box, to, distance), to)) &&
              walls_could_hold(&model, to));
    clear++;
  }
  ck_assert_int_gt(clear, MOVES / 10);
  free_model(&model);
}
END_TEST

START_TEST(no_agent_ends_in_one_of_many_walls) {
  Model model = create_model(_i, 5 * POSTS);
  for (size_t i = 0; i < MOVES; i++) {
    Vec from;
    ck_assert(walls_random_point(&model, NO_INDEX, random_key(4, 0, 0), i, &from));
    Vec to = draw_near(from, draw() * draw());
    if (_i == 2) to.z = 0;
    Vec reached = walls_stop(&model, from, to, 0.1 * draw()).reached;
    for (const Wall *wall = model.walls.items; wall < model.walls.items + model.walls.count; wall++)
      if (wall->except == NO_INDEX &&
          region_contains(model.regions.items[wall->region].shape, reached) != wall->keeps_inside)
        ck_abort_msg("move %zu ends beyond a wall", i);
  }
  free_model(&model);
}
END_TEST

// The hash is that of a search for collisions that looks at every one of its strides.
START_TEST(shortcuts_change_no_slide) {
  Model model = create_model(3, 0);
  uint64_t hash = 0;
  draws = 0;
  for (size_t i = 0; i < MOVES; i++) {
    Vec point;
    ck_assert(walls_random_point(&model, NO_INDEX, random_key(3, 0, 0), i, &point));
    double radius = 0.3 * draw();
    // The first moves bring most agents to a wall.
    for (double reach = 3; reach > 0.05; reach /= 2) {
      Vec reached = walls_stop(&model, point, draw_near(point, reach), radius).reached;
      for (int axis = 0; axis < 3; axis++) hash = 31 * hash + maths_bits(reached.at[axis]);
      point = box_point(&model.box, box_position(&model.box, reached, 0));
    }
  }
  ck_assert_uint_eq(hash, UINT64_C(841509372318353372));
  free_model(&model);
}
END_TEST

Suite *walls_suite(void);
Suite *walls_suite(void) {
  Suite *suite = suite_create("walls");
  TCase *cases = tcase_create("walls");
  tcase_add_loop_test(cases, moves_that_are_not_found_are_left_alone, 0, 4);
  tcase_add_loop_test(cases, nothing_stops_an_agent_where_walls_are_clear, 0, 4);
  tcase_add_loop_test(cases, no_agent_ends_in_one_of_many_walls, 2, 4);
  tcase_add_test(cases, shortcuts_change_no_slide);
  suite_add_tcase(suite, cases);
  return suite;
}
