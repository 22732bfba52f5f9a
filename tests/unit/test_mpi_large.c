// Counts and offsets past 32 bits, and send lists, components and graphs too large to go at once. The files
// are sparse.
#include "base/comm_counts.h"
#include "formats/hdf5_reader.h"
#include "io/checkpoint.h"
#include "io/hdf5_file.h"
#include "io/xdmf.h"
#include "partition/block_graph.h"
#include "partition/components.h"
#include "partition/sparse_exchange.h"
#include "suites.h"

#include <string.h>
#include <unistd.h>

static const uint64_t ten_billion = UINT64_C(10000000019);

// The same on every rank. Release it with remove_file().
static char *scratch_path(void) {
  char *path = NULL;
  if (test_comm()->rank == 0) path = memory_printf("%s/holon-large-%ld.h5", P_tmpdir, (long)getpid());
  comm_broadcast_text(test_comm(), &path);
  return path;
}

static void remove_file(char *path) {
  comm_total(test_comm(), 0); // all have read it
  if (test_comm()->rank == 0) unlink(path);
  free(path);
}

START_TEST(shares_and_offsets_of_ten_billion_rows_fit_together) {
  Comm *comm = test_comm();
  Share share = comm_share(comm, ten_billion);
  Hdf5Rows rows = hdf5_rows(comm, share.count);
  ck_assert_uint_eq(rows.before, share.first);
  ck_assert_uint_eq(rows.total, ten_billion);
  ck_assert_uint_ge(rows.slices * HDF5_SLICE_ROWS, share.count);
  ck_assert_uint_le((rows.slices - 1) * HDF5_SLICE_ROWS, share.count);
  uint64_t next = 0;
  for (Comm many = {.size = 10000}; many.rank < many.size; many.rank++) {
    share = comm_share(&many, ten_billion);
    ck_assert(share.first == next && share.count - ten_billion / 10000 <= 1);
    next += share.count;
  }
  ck_assert_uint_eq(next, ten_billion);
}
END_TEST

// The key is the number of this rank's first row in the file.
static void fill_with_row_numbers(const Hdf5Column *column, size_t first, size_t count, void *values) {
  size_t width = column->width ? column->width : 1;
  for (size_t i = 0; i < count * width; i++) ((uint64_t *)values)[i] = (column->key + first) * width + i;
}

// A table of `total` rows, of which only a run on each rank is written.
static void write_sparse_agents(const char *path, uint64_t total, uint64_t first, uint64_t count) {
  Hdf5File file = hdf5_file_create(test_comm(), path, 0);
  Hdf5Rows rows = {count, first, total, (count + HDF5_SLICE_ROWS - 1) / HDF5_SLICE_ROWS};
  hdf5_file_add_numbers(&file, "/", "time", HDF5_F64, 0, &(double){0});
  hdf5_file_add_group(&file, "agents");
  hdf5_file_add_column(&file, "agents", &(Hdf5Column){"id", HDF5_U64, 0, fill_with_row_numbers, NULL, first},
                       rows);
  hdf5_file_add_column(&file, "agents",
                       &(Hdf5Column){"position", HDF5_U64, 3, fill_with_row_numbers, NULL, first}, rows);
  Error error = {0};
  bool closed = hdf5_file_close(&file, &error);
  ck_assert_msg(closed, "%s", error.message);
}

START_TEST(rows_across_each_limit_of_32_bits_are_written_and_read_in_place) {
  enum { COUNT = HDF5_SLICE_ROWS + 9 };
  Comm *comm = test_comm();
  uint64_t first = (UINT64_C(1) << _i) - 5 + (uint64_t)comm->rank * COUNT,
           *values = NEW(uint64_t, (size_t)3 * COUNT);
  char *path = scratch_path();
  write_sparse_agents(path, ten_billion, first, COUNT);
  Hdf5Reader reader = hdf5_reader_open(path);
  ck_assert_uint_eq(hdf5_reader_shape(&reader, "agents/id").rows, ten_billion);
  hdf5_reader_rows(&reader, "agents/position", H5T_NATIVE_UINT64, 3, first, COUNT, values);
  size_t right = 0;
  for (size_t i = 0; i < (size_t)3 * COUNT; i++) right += values[i] == 3 * first + i;
  ck_assert_uint_eq(right, (size_t)3 * COUNT);
  // The second slice would be here if both writer and reader cut its offset to 32 bits.
  hdf5_reader_rows(&reader, "agents/id", H5T_NATIVE_UINT64, 0, HDF5_SLICE_ROWS, 1, values);
  ck_assert(reader.good && values[0] == 0);
  hdf5_reader_close(&reader);
  XdmfIndex index = {0};
  xdmf_add_file(&index, path, "large.h5");
  ck_assert_uint_eq(index.count, 1);
  ck_assert_uint_eq(index.items[0].grids.count, 1);
  ck_assert_ptr_nonnull(strstr(index.items[0].grids.items[0], "Dimensions=\"10000000019 3\""));
  xdmf_free(&index);
  remove_file(path);
  free(values);
}
END_TEST

START_TEST(a_checkpoint_with_too_many_rows_for_its_ranks_is_refused) {
  Comm *comm = test_comm();
  char *path = scratch_path();
  // Cut to 32 bits, each rank's share would be five rows.
  write_sparse_agents(path, ((UINT64_C(1) << 32) + 5) * (uint64_t)comm->size, (uint64_t)comm->rank, 1);
  Table table, *tables[] = {&table};
  table_init(&table, "agents");
  Error error = {0};
  bool read = checkpoint_read_tables(path, &(TableList){tables, 1, 1}, comm, &error);
  ck_assert(!read && error.status == STATUS_BAD_INPUT);
  ck_assert_ptr_nonnull(strstr(error.message, "would hold 4294967301 rows of agents"));
  table_free(&table);
  remove_file(path);
}
END_TEST

typedef struct {
  uint64_t word[512];
} Cargo;

static int destination_of(uint64_t id, int ranks) {
  return id % 7 == 0 ? RANK_NOWHERE : (int)(map_hash(id) % (uint32_t)ranks);
}

START_TEST(a_large_send_list_goes_in_rounds_with_its_children) {
  enum { ROWS = 3000 };
  Comm *comm = test_comm();
  Table table, children;
  Cargo *cargo = NULL;
  table_init(&table, "crates");
  TABLE_ADD(&table, "cargo", COLUMN_U64, 0, cargo);
  table_init_child(&children, "labels", &table, "children");
  SendList leaving = {0};
  // Rank 0 has more, so the others run out of rounds first.
  Row own = comm->rank == 0 ? ROWS : ROWS / 10;
  uint64_t first_id = 1 + comm_offset(comm, own), last_id = comm_total(comm, own);
  for (Row row = table_append(&table, own); row < own; row++) {
    uint64_t id = table.id[row] = cargo[row].word[511] = first_id + row;
    if (destination_of(id, comm->size) != comm->rank)
      send_list_add(&leaving, row, destination_of(id, comm->size));
    for (Row child = table_append(&children, id % 3); child < children.owned; child++) {
      children.id[child] = id;
      children.parent_row[child] = row;
    }
  }
  CommCounts before = comm_counts_so_far(), comm_counts = {0};
  migrate_rows(&table, &leaving, comm);
  comm_counts_add_since(&comm_counts, &before);
  ck_assert(comm->size == 1 || comm_counts.of[COMM_COUNTS_COLLECTIVES] >= 4);
  uint64_t ids = 0, labels = 0;
  for (uint64_t id = 1; id <= last_id; id++) {
    if (destination_of(id, comm->size) != comm->rank) continue;
    ids += id * id;
    labels += id % 3;
  }
  for (Row row = 0; row < table.owned; row++) ids -= table.id[row] * cargo[row].word[511];
  ck_assert_uint_eq(ids, 0);
  ck_assert_uint_eq(children.owned, labels);
  for (Row row = 0; row < children.owned; row++)
    ck_assert_uint_eq(table.id[children.parent_row[row]], children.id[row]);
  table_free(&table);
  table_free(&children);
}
END_TEST

// A thread of beads, each on the rank after the last one's, so that every link crosses a border. Bead n is
// row n / ranks of its rank. Labels rise along the thread, or else are shuffled.
static void check_thread(bool shuffled, bool closed) {
  enum { BEADS_PER_RANK = 500 };
  Comm *comm = test_comm();
  uint64_t ranks = (uint64_t)comm->size, beads = BEADS_PER_RANK * ranks, factor = shuffled ? 1237 : 1;
  Table table;
  table_init(&table, "beads");
  SendList copies = {0};
  for (Row row = table_append(&table, BEADS_PER_RANK); row < BEADS_PER_RANK; row++) {
    table.id[row] = row * ranks + (uint64_t)comm->rank;
    if (ranks > 1) send_list_add(&copies, row, (comm->rank + 1) % comm->size);
  }
  Halo halo = {0};
  halo_build(&halo, &table, &copies, comm);
  Components components = components_create(table.count);
  for (Row row = 0; row < table.count; row++) components.best[row].label = 1 + table.id[row] * factor % beads;
  for (Row row = ranks > 1 ? table.owned : 0; row < table.count; row++)
    if (closed || table.id[row] + 1 < beads)
      components_link(&components, row, (Row)((table.id[row] + 1) % beads / ranks), (Span){{3, 0, -1}});
  CommCounts before = comm_counts_so_far(), comm_counts = {0};
  components_resolve(&components, &(NodeRange){&halo, 0}, 1, comm);
  comm_counts_add_since(&comm_counts, &before);
  ck_assert_double_lt(comm_counts.of[COMM_COUNTS_COLLECTIVES],
                      60); // label by label, it would take a round for each bead
  for (Row row = 0; row < table.owned; row++) {
    Membership membership = components_membership(&components, row);
    ck_assert(membership.label == 1 && membership.wraps == closed);
    ck_assert(closed || membership.offset.at[0] == 3 * (int64_t)table.id[row]);
  }
  components_free(&components);
  halo_free(&halo);
  table_free(&table);
}

START_TEST(a_long_component_takes_few_rounds) {
  check_thread(_i & 1, _i & 2);
}
END_TEST

// Nearly in order, as before a usual sort; shuffled; and reversed.
START_TEST(a_long_table_takes_any_order) {
  enum { ROWS = 100003, FIRST = 77, COUNT = ROWS - FIRST };
  Table table;
  Position *position = NULL;
  table_init(&table, "points");
  TABLE_ADD(&table, "place", COLUMN_U32, 0, position);
  for (Row row = table_append(&table, ROWS); row < ROWS; row++) table.id[row] = position[row].at[2] = row;
  Row *order = NEW(Row, COUNT);
  for (Row i = 0; i < COUNT; i++) order[i] = _i == 2 ? ROWS - 1 - i : FIRST + i;
  for (Row i = 1; _i < 2 && i < COUNT; i++) {
    Row other = i - map_hash(i) % (_i == 0 && i > 20000 ? 20000 : i), moved = order[i];
    order[i] = order[other];
    order[other] = moved;
  }
  table_reorder_from(&table, FIRST, order);
  Row right = 0;
  for (Row row = 0; row < ROWS; row++)
    right +=
        table.id[row] == (row < FIRST ? row : order[row - FIRST]) && position[row].at[2] == table.id[row];
  ck_assert_uint_eq(right, ROWS);
  free(order);
  table_free(&table);
}
END_TEST

START_TEST(hundreds_of_ranks_get_even_shares) {
  enum { PARTS = 521, BLOCKS = 1 << 16 };
  Box box = box_create(2, vec(0, 0, 0), vec(3, 2, 0), (bool[]){true, false, false});
  Decomposition decomposition;
  decomposition_init(&decomposition, &box);
  for (uint32_t node = 0; node < BLOCKS - 1; node++) decomposition_halve(&decomposition, node);
  uint64_t *work = NEW(uint64_t, decomposition.nodes.count), held[PARTS] = {0}, total = 0;
  for (uint32_t node = BLOCKS - 1; node < decomposition.nodes.count; node++)
    total += work[node] = 50 + map_hash(node) % 50;
  block_graph_cut(&decomposition, work, (RankGroup){0, PARTS, PARTS});
  for (uint32_t node = BLOCKS - 1; node < decomposition.nodes.count; node++)
    held[decomposition.nodes.items[node]] += work[node];
  for (int part = 0; part < PARTS; part++)
    ck_assert_double_eq_tol((double)held[part] * PARTS / (double)total, 1, 0.1);
  decomposition_free(&decomposition);
  free(work);
}
END_TEST

START_TEST(groups_of_ranks_nest_and_end_in_single_ranks) {
  static const int counts[] = {2, 64, 65, 97, 4096, 4097, 10000, 1000003};
  int ranks = counts[_i], tiers = rank_groups_tiers(ranks, FAN_OUT);
  for (int tier = 0; tier < tiers; tier++) {
    int rank = 0;
    for (bool fits = true; fits && rank < ranks;) {
      RankGroup group = rank_groups_find(ranks, tiers, tier, rank),
                last = rank_groups_find(ranks, tiers, tier, rank + group.count - 1),
                above = rank_groups_find(ranks, tiers, tier - (tier > 0), rank);
      fits = group.first == rank && last.first == rank && group.parts <= FAN_OUT &&
             rank + group.count <= above.first + above.count &&
             (tier + 1 < tiers || group.parts == group.count);
      if (fits) rank += group.count;
    }
    ck_assert_int_eq(rank, ranks);
  }
}
END_TEST

Suite *mpi_large_suite(void) {
  Suite *suite = suite_create("large");
  TCase *tests = tcase_create("large");
  tcase_add_test(tests, shares_and_offsets_of_ten_billion_rows_fit_together);
  tcase_add_loop_test(tests, rows_across_each_limit_of_32_bits_are_written_and_read_in_place, 31, 33);
  tcase_add_test(tests, a_checkpoint_with_too_many_rows_for_its_ranks_is_refused);
  tcase_add_test(tests, a_large_send_list_goes_in_rounds_with_its_children);
  tcase_add_loop_test(tests, a_long_component_takes_few_rounds, 0, 4);
  if (test_comm()->size == 1) tcase_add_test(tests, hundreds_of_ranks_get_even_shares);
  if (test_comm()->size == 1) tcase_add_loop_test(tests, groups_of_ranks_nest_and_end_in_single_ranks, 0, 8);
  if (test_comm()->size == 1) tcase_add_loop_test(tests, a_long_table_takes_any_order, 0, 3);
  suite_add_tcase(suite, tests);
  return suite;
}
