// The checks of invariants pass on a sound simulation, and find each kind of damage to one.
#include "abstraction/bodies/observer.h"
#include "engine/parts.h"
#include "models.h"
#include "suites.h"

#include <string.h>

// A pinned sheet that becomes a body, and free agents that touch one another.
static const char MODEL[] = "space: {size: [40, 20], periodic: true}\n"
                            "time: {step: 0.01, steps: 1000}\n"
                            "contacts: {stiffness: 10}\n"
                            "regions:\n"
                            "  left: {box: {from: [0, 0], to: [16, 20]}}\n"
                            "  right: {box: {from: [20, 0], to: [36, 20]}}\n"
                            "types: {stone: {radius: 0.55, mass: 0}, cell: {radius: 0.6}}\n"
                            "observers: {adhesion: {}}\n"
                            "start:\n"
                            "  - {type: stone, in: left, lattice: 1}\n"
                            "  - {type: cell, in: right, lattice: 1}\n";

static Model *model;
static Simulation *simulation;
static World *world;
static Observer *observer;

static void set_up(void) {
  Error error = {0};
  ck_assert_msg((model = test_model(MODEL, &error)), "%s", error.message);
  ck_assert_msg((simulation = simulation_create(model, test_comm(), &error)), "%s", error.message);
  world = &simulation->world;
  observer = world->states[bodies_feature.slot];
  while (!world->has_bodies && world->step < model->steps) ck_assert(simulation_step(simulation, &error));
  ck_assert(world->has_bodies);
  ck_assert_msg(simulation_validate(simulation, &error), "%s", error.message);
}

static void tear_down(void) {
  simulation_free(simulation);
  model_free(model);
}

static void expect_failure_in(const char *function) {
  Error error = {0};
  ck_assert(!simulation_validate(simulation, &error));
  ck_assert_msg(strstr(error.message, function), "%s", error.message);
}

START_TEST(an_id_that_is_owned_twice_is_found) {
  Table *table = &world->agents.table;
  if (table->owned > 1) table->id[0] = table->id[1];
  Error error = {0};
  ck_assert(comm_any(test_comm(), !world_validate(world, &error) && strstr(error.message, "ids_validate")));
}
END_TEST

START_TEST(a_lost_agent_is_found) {
  world->population++;
  expect_failure_in("world_validate");
}
END_TEST

START_TEST(a_stale_ghost_is_found) {
  const Table *table = &world->agents.table;
  if (table->count > table->owned) world->agents.position[table->owned].at[0]++;
  if (test_comm()->size == 1) world->halo.ghost_count++;
  expect_failure_in("halo_validate");
}
END_TEST

START_TEST(a_block_without_an_owner_is_found) {
  world->decomposition.nodes.items[world->decomposition.nodes.count - 1] = test_comm()->size;
  expect_failure_in("decomposition_validate");
}
END_TEST

// Only some agents are sampled in a step.
START_TEST(a_contact_that_the_pair_list_lacks_is_found) {
  world->pair_list.near.pages.count = 0;
  Error error = {0};
  for (uint64_t i = 0; i < world->population && simulation_validate(simulation, &error); i++) world->step++;
  ck_assert_ptr_nonnull(strstr(error.message, "pairs_validate"));
}
END_TEST

START_TEST(a_free_agent_outside_the_active_set_is_found) {
  world->active.stretches.count = 0;
  expect_failure_in("active_set_validate");
}
END_TEST

START_TEST(a_body_of_the_wrong_size_is_found) {
  for (Row row = 0; row < observer->bodies.table.count; row++) observer->bodies.body[row].size++;
  expect_failure_in("hierarchy_validate");
}
END_TEST

START_TEST(a_member_without_its_meta_agent_is_found) {
  observer->hierarchy.table.owned = observer->hierarchy.table.count = 0;
  expect_failure_in("count_reports");
}
END_TEST

Suite *mpi_validate_suite(void) {
  TCase *tests = tcase_create("validate");
  tcase_add_checked_fixture(tests, set_up, tear_down);
  tcase_add_test(tests, an_id_that_is_owned_twice_is_found);
  tcase_add_test(tests, a_lost_agent_is_found);
  tcase_add_test(tests, a_stale_ghost_is_found);
  tcase_add_test(tests, a_block_without_an_owner_is_found);
  tcase_add_test(tests, a_contact_that_the_pair_list_lacks_is_found);
  tcase_add_test(tests, a_free_agent_outside_the_active_set_is_found);
  tcase_add_test(tests, a_body_of_the_wrong_size_is_found);
  tcase_add_test(tests, a_member_without_its_meta_agent_is_found);
  Suite *suite = suite_create("mpi_validate");
  suite_add_tcase(suite, tests);
  return suite;
}
