// The partition layer, against what one rank can work out alone.
#include "base/exact.h"
#include "base/random.h"
#include "partition/balance.h"
#include "partition/components.h"
#include "partition/sparse_exchange.h"
#include "suites.h"

enum { POINTS = 1500 };
static const double link_length = 1.1;

// Points that every rank can compute, each with as many children as its id leaves over after threes.
typedef struct {
  Box box;
  Decomposition decomposition;
  Table table, children;
  Position *position;
  Halo halo;
} Cloud;

static Position place_of(const Box *box, uint64_t id) {
  RandomBits bits = random_bits(random_key(5, 0, 0), id, 0);
  double spread = id % 2 ? 1 : 0.4;
  return box_position(
      box, vec(60 * spread * random_fraction(bits.v[0]) - 9, 30 * spread * random_fraction(bits.v[1]), 0), 0);
}

// Made all over the ranks, and then sent home.
static Cloud *cloud_create(int tiers) {
  Comm *comm = test_comm();
  Cloud *cloud = NEW(Cloud, 1);
  cloud->box = box_create(2, vec(0, 0, 0), vec(60, 30, 0), (bool[]){true, false, false});
  decomposition_init(&cloud->decomposition, &cloud->box);
  table_init(&cloud->table, "points");
  TABLE_ADD(&cloud->table, "place", COLUMN_U32, COLUMN_FRESH, cloud->position);
  table_init_child(&cloud->children, "children", &cloud->table, "children");
  for (uint64_t id = 1 + (uint64_t)comm->rank; id <= POINTS; id += (uint64_t)comm->size) {
    Row row = table_append(&cloud->table, 1);
    cloud->table.id[row] = id;
    cloud->position[row] = place_of(&cloud->box, id);
    for (Row child = table_append(&cloud->children, id % 3); child < cloud->children.owned; child++) {
      cloud->children.id[child] = id;
      cloud->children.parent_row[child] = row;
    }
  }
  balance_in_tiers(&cloud->decomposition, (Workload){cloud->position, NULL, cloud->table.owned}, 0.5,
                   INFINITY, tiers, comm);
  SendList leaving =
      decomposition_emigrants(&cloud->decomposition, comm->rank, cloud->position, NULL, cloud->table.owned);
  migrate_rows(&cloud->table, &leaving, comm);
  SendList copies = decomposition_border(&cloud->decomposition, comm->rank, cloud->position,
                                         cloud->table.owned, link_length);
  halo_build(&cloud->halo, &cloud->table, &copies, comm);
  return cloud;
}

static void cloud_free(Cloud *cloud) {
  halo_free(&cloud->halo);
  table_free(&cloud->table);
  table_free(&cloud->children);
  decomposition_free(&cloud->decomposition);
  free(cloud);
}

static bool linked(const Box *box, Position a, Position b) {
  return vec_length(box_offset(box, a, b)) < link_length;
}

START_TEST(records_arrive_by_source_and_in_order) {
  Comm *comm = test_comm();
  SparseExchange exchange = SPARSE_EXCHANGE_OF(int);
  for (int i = 0; i < 3 * comm->size; i++)
    sparse_send(&exchange, i % comm->size, &(int){1000 * comm->rank + i});
  sparse_exchange(&exchange, comm);
  ck_assert_uint_eq(sparse_count(&exchange), 3 * (size_t)comm->size);
  for (int i = 0; i < 3 * comm->size; i++) {
    ck_assert_int_eq(exchange.ranks.items[i], i / 3);
    ck_assert_int_eq(*(int *)sparse_record(&exchange, (size_t)i),
                     1000 * (i / 3) + i % 3 * comm->size + comm->rank);
  }
  sparse_free(&exchange);
}
END_TEST

START_TEST(rows_reach_their_owners_with_their_children_and_the_load_is_even) {
  Comm *comm = test_comm();
  Cloud *cloud = cloud_create(_i);
  uint64_t ids = 0, children = 0;
  for (Row row = 0; row < cloud->table.owned; row++) {
    ck_assert_int_eq(decomposition_owner(&cloud->decomposition, cloud->position[row]), comm->rank);
    ids += cloud->table.id[row];
    children += cloud->table.id[row] % 3;
  }
  ck_assert_uint_eq(cloud->children.owned, children);
  for (Row row = 0; row < cloud->children.owned; row++)
    ck_assert_uint_eq(cloud->table.id[cloud->children.parent_row[row]], cloud->children.id[row]);
  ids = comm_total(comm, ids);
  ck_assert_uint_eq(ids, POINTS * (POINTS + 1) / 2);
  double imbalance = balance_imbalance(cloud->table.owned, comm);
  ck_assert_double_lt(imbalance, 1.1);
  cloud_free(cloud);
}
END_TEST

START_TEST(every_neighbour_is_here_once_and_far_points_are_not) {
  Cloud *cloud = cloud_create(1);
  int *copies = NEW(int, POINTS + 1);
  for (Row row = 0; row < cloud->table.count; row++) copies[cloud->table.id[row]]++;
  for (uint64_t id = 1; id <= POINTS; id++) {
    bool needed = false;
    Position position = place_of(&cloud->box, id);
    for (Row row = 0; row < cloud->table.owned; row++)
      needed |= linked(&cloud->box, cloud->position[row], position);
    ck_assert(copies[id] == 1 || (copies[id] == 0 && !needed));
  }
  ck_assert(test_comm()->size == 1 || cloud->table.count < 0.8 * POINTS);
  free(copies);
  cloud_free(cloud);
}
END_TEST

START_TEST(a_refresh_and_a_maximum_run_beside_other_exchanges) {
  Comm *comm = test_comm();
  Cloud *cloud = cloud_create(1);
  Table *table = &cloud->table;
  double ranks[] = {comm->rank, -comm->rank};
  Reduction reduction = {0};
  for (Row row = 0; row < table->owned; row++) cloud->position[row].at[0] += (uint32_t)table->id[row];
  halo_refresh_begin(&cloud->halo, table, comm);
  comm_max_begin(comm, ranks, LENGTH(ranks), &reduction);
  for (Row row = 0; row < table->owned; row++) cloud->position[row].at[0] = 0;
  halo_forward(&cloud->halo, table->id, sizeof *table->id, comm);
  uint64_t owned = comm_total(comm, table->owned);
  halo_refresh_progress(&cloud->halo);
  comm_max_progress(&reduction);
  halo_refresh_end(&cloud->halo, table);
  comm_max_end(&reduction);
  ck_assert(owned == POINTS && ranks[0] == comm->size - 1 && ranks[1] == 0);
  for (Row row = table->owned; row < table->count; row++)
    ck_assert_uint_eq(cloud->position[row].at[0] - place_of(&cloud->box, table->id[row]).at[0],
                      table->id[row]);
  cloud_free(cloud);
}
END_TEST

// By id: the lowest id in its component.
static uint64_t *flood_fill(const Box *box) {
  uint64_t *label = NEW(uint64_t, POINTS + 1), *pending = NEW(uint64_t, POINTS);
  Position *positions = NEW(Position, POINTS + 1);
  for (uint64_t id = 1; id <= POINTS; id++) positions[id] = place_of(box, id);
  for (uint64_t seed = 1, count = 0; seed <= POINTS; seed++) {
    if (!label[seed]) label[seed] = pending[count++] = seed;
    while (count > 0)
      for (uint64_t id = pending[--count], other = 1; other <= POINTS; other++)
        if (!label[other] && linked(box, positions[id], positions[other]))
          label[pending[count++] = other] = seed;
  }
  free(positions);
  free(pending);
  return label;
}

START_TEST(components_match_a_flood_fill) {
  Cloud *cloud = cloud_create(1);
  Components components = components_create(cloud->table.count);
  for (Row row = 0; row < cloud->table.count; row++) components.best[row].label = cloud->table.id[row];
  for (Row a = 0; a < cloud->table.owned; a++)
    for (Row b = a + 1; b < cloud->table.count; b++)
      if (linked(&cloud->box, cloud->position[a], cloud->position[b]))
        components_link(&components, a, b, position_span(cloud->position[a], cloud->position[b]));
  components_resolve(&components, &(NodeRange){&cloud->halo, 0}, 1, test_comm());
  uint64_t *label = flood_fill(&cloud->box), *sizes = NEW(uint64_t, components.count),
           *expected = NEW(uint64_t, POINTS + 1);
  for (uint64_t id = 1; id <= POINTS; id++) expected[label[id]]++;
  for (Row row = 0; row < cloud->table.owned; row++) sizes[components_root(&components, row)]++;
  components_sum(&components, sizes, test_comm());
  for (Row row = 0; row < cloud->table.owned; row++) {
    Membership membership = components_membership(&components, row);
    ck_assert_uint_eq(membership.label, label[cloud->table.id[row]]);
    ck_assert_uint_eq(sizes[components_root(&components, row)], expected[membership.label]);
    Position reached = position_shift(place_of(&cloud->box, membership.label), membership.offset);
    ck_assert_mem_eq(&reached, &cloud->position[row], sizeof reached);
  }
  free(label);
  free(sizes);
  free(expected);
  components_free(&components);
  cloud_free(cloud);
}
END_TEST

START_TEST(an_exact_sum_is_the_same_however_it_is_shared_out) {
  Comm *comm = test_comm(), alone = comm_alone();
  ExactSum mine = {0}, backwards = {0};
  double terms[POINTS];
  for (int i = 0; i < POINTS; i++) {
    RandomBits bits = random_bits(random_key(9, 0, 0), (uint64_t)i / 2, 0);
    terms[i] = ldexp(random_kick(bits.v[0]), (int)(bits.v[1] % 60)) * (i % 2 ? -1 : 1);
  }
  terms[0] = 0.25 - (terms[1] = 3);
  for (int i = comm->rank; i < POINTS; i += comm->size) exact_add(&mine, terms[i]);
  for (int i = POINTS - 1; i >= 0; i--) exact_add(&backwards, terms[i]);
  double total = exact_total(&mine, comm);
  ck_assert_double_eq(total, 0.25);
  ck_assert_double_eq(exact_total(&backwards, &alone), 0.25);
}
END_TEST

START_TEST(a_sum_of_many_terms_at_once_has_the_bits_of_one_by_one) {
  enum { TERMS = 40 };
  RandomKey key = random_key(1, 2, 3);
  for (uint64_t trial = 0; trial < 2100; trial++) {
    double terms[TERMS];
    ExactSum each = {0}, all = {0};
    for (uint64_t i = 0; i < TERMS; i++) {
      RandomBits bits = random_bits(key, trial, i);
      terms[i] = ldexp(random_kick(bits.v[0]), (int)trial - 1070 - (int)(bits.v[1] % 130));
      exact_add(&each, terms[i]);
    }
    exact_add_all(&all, terms, 3);
    exact_add_all(&all, terms + 3, TERMS - 3);
    ck_assert(each.top == all.top && memcmp(each.limb, all.limb, sizeof all.limb) == 0);
  }
}
END_TEST

Suite *mpi_partition_suite(void) {
  Suite *suite = suite_create("partition");
  TCase *tests = tcase_create("partition");
  tcase_add_test(tests, records_arrive_by_source_and_in_order);
  tcase_add_loop_test(tests, rows_reach_their_owners_with_their_children_and_the_load_is_even, 1, 4);
  tcase_add_test(tests, every_neighbour_is_here_once_and_far_points_are_not);
  tcase_add_test(tests, a_refresh_and_a_maximum_run_beside_other_exchanges);
  tcase_add_test(tests, components_match_a_flood_fill);
  tcase_add_test(tests, an_exact_sum_is_the_same_however_it_is_shared_out);
  tcase_add_test(tests, a_sum_of_many_terms_at_once_has_the_bits_of_one_by_one);
  suite_add_tcase(suite, tests);
  return suite;
}
