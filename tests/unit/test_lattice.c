// The numbering of tiles, the sampler and the cache of tiles.
#include "base/random.h"
#include "lattice/sampler.h"
#include "lattice/tile_cache.h"
#include "lattice/tiling.h"
#include "suites.h"

START_TEST(every_cell_has_its_own_place_in_a_tile) {
  const uint32_t cells[] = {19, 8, _i == 3 ? 5 : 1};
  Tiling tiling = tiling_over(cells, 2, _i);
  ck_assert_uint_eq(tiling_count(&tiling), _i == 3 ? 5 * 2 * 2 : 5 * 2);
  for (uint32_t i = 0; i < cells[0] * cells[1] * cells[2]; i++) {
    LatticeIndex cell = {{i % cells[0], i / cells[0] % cells[1], i / cells[0] / cells[1]}};
    uint64_t id = tiling_id_of_cell(&tiling, cell);
    uint32_t offset = tiling_offset(&tiling, cell);
    ck_assert(id >= 1 && id <= tiling_count(&tiling) && offset < tiling_tile_cells(&tiling));
    LatticeIndex found = tiling_cell(&tiling, id, offset);
    for (int axis = 0; axis < 3; axis++) ck_assert_uint_eq(found.at[axis], cell.at[axis]);
  }
}
END_TEST

static double trilinear(Vec at) {
  return 1 + 2 * at.x - 3 * at.y + 5 * at.z + 7 * at.x * at.y * at.z;
}

START_TEST(the_sampler_is_exact_for_a_trilinear_function) {
  double values[CORNERS];
  for (unsigned i = 0; i < CORNERS; i++) {
    values[i] = trilinear(vec(i & 1, i >> 1 & 1, i >> 2));
  }
  for (uint64_t i = 0; i < 100; i++) {
    RandomBits bits = random_bits(random_key(1, 0, PURPOSE_RIVALRY), i, 0);
    Vec at = vec(random_fraction(bits.v[0]), random_fraction(bits.v[1]), random_fraction(bits.v[2]));
    ck_assert_double_eq_tol(sampler_interpolate(values, at), trilinear(at), 1e-13);
  }
}
END_TEST

START_TEST(a_large_cache_drops_only_the_tiles_that_are_not_used) {
  TileCache cache = {.tile_bytes = 1 << 20};
  for (uint64_t id = 1; id <= 200; id++) {
    tile_cache_begin_round(&cache);
    tile_cache_fill(&cache, tile_cache_add(&cache, 1));
    *(uint64_t *)tile_cache_fill(&cache, tile_cache_add(&cache, id)) = id;
    ck_assert_uint_eq(*(const uint64_t *)tile_cache_find(&cache, 1), 1);
    ck_assert_uint_le(cache.tiles.count, 33);
  }
  ck_assert_ptr_null(tile_cache_find(&cache, 2));
  tile_cache_clear(&cache);
}
END_TEST

Suite *lattice_suite(void) {
  TCase *tests = tcase_create("lattice");
  tcase_add_loop_test(tests, every_cell_has_its_own_place_in_a_tile, 2, 4);
  tcase_add_test(tests, the_sampler_is_exact_for_a_trilinear_function);
  tcase_add_test(tests, a_large_cache_drops_only_the_tiles_that_are_not_used);
  Suite *suite = suite_create("lattice");
  suite_add_tcase(suite, tests);
  return suite;
}
