// The reader of STL files.
#include "formats/stl.h"

#include <check.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#define FACET                                                                                                \
  "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 2.5 0\nendloop\nendfacet\n"

typedef struct {
  unsigned char bytes[84 + 2 * 50];
} Binary;

static char path[64];

static Binary binary_of_two(uint32_t promised, float last_y) {
  Binary binary = {"solid but binary"};
  memcpy(binary.bytes + 80, &promised, sizeof promised);
  memcpy(binary.bytes + 84 + 50 + 40, &last_y, sizeof last_y);
  return binary;
}

static void write_file(const void *bytes, size_t size, bool is_gzipped) {
  strcpy(path, "/tmp/holon-stl-XXXXXX");
  gzFile file = gzdopen(mkstemp(path), is_gzipped ? "wb" : "wbT");
  ck_assert_ptr_nonnull(file);
  gzwrite(file, bytes, (unsigned)size);
  gzclose(file);
}

static void expect_two_triangles(void) {
  Error error = {0};
  Triangles triangles;
  bool is_read = stl_read(path, &triangles, &error);
  unlink(path);
  ck_assert_msg(is_read, "%s", error.message);
  ck_assert_uint_eq(triangles.count, 2);
  ck_assert_double_eq(triangles.items[1].corners[2].y, 2.5);
  free(triangles.items);
}

static void expect_failure(const char *message) {
  Error error = {0};
  Triangles triangles;
  bool is_read = stl_read(path, &triangles, &error);
  unlink(path);
  ck_assert(!is_read && !triangles.items && error.status == STATUS_BAD_INPUT);
  ck_assert_msg(strstr(error.message, path) && strstr(error.message, message), "%s", error.message);
}

START_TEST(valid_files_are_read) {
  static const char *const texts[] = {
      "solid a facet\n" FACET FACET "endsolid a facet\n",
      "solid\n" FACET "endsolid\n\nsolid second\n" FACET "endsolid",
      "\xef\xbb\xbf SOLID\r\n" FACET
      "FACET NORMAL nan -1.#IND 0\r\n\tOuter Loop\r\nVERTEX 0 0 0 VERTEX 1 0 0\r\n"
      "VERTEX 0 0.25E+01 0\r\nENDLOOP\r\nENDFACET\r\nENDSOLID\r\n",
  };
  for (size_t i = 0; i < LENGTH(texts); i++) {
    write_file(texts[i], strlen(texts[i]), _i);
    expect_two_triangles();
  }
  Binary binary = binary_of_two(2, 2.5f);
  write_file(&binary, sizeof binary, _i);
  expect_two_triangles();
}
END_TEST

START_TEST(bad_text_is_named) {
  static const char *const cases[][2] = {
      {"", "empty"},
      {"v 0 0 0\n", ":1: this is not an STL file"},
      {"solid\nendsolid\n", "no triangles"},
      {"solid\n" FACET, ":8: the file is cut short"},
      {"solid\nfacet normal 0 0 1\nouter loop\nvertex 0 nan 0\n",
       ":4: found 'nan' in place of a finite number"},
      {"solid\nfacet\nouter loop\nvertex 0 0 0\nendloop\n", ":5: found 'endloop' in place of vertex"},
      {"solid\n" FACET "endsolid\nrubbish\n", ":10: found 'rubbish'"},
  };
  for (size_t i = 0; i < LENGTH(cases); i++) {
    write_file(cases[i][0], strlen(cases[i][0]), false);
    expect_failure(cases[i][1]);
  }
}
END_TEST

static void expect_binary_fails(Binary binary, size_t missing, const char *message) {
  write_file(&binary, sizeof binary - missing, false);
  expect_failure(message);
}

START_TEST(bad_binaries_are_named) {
  expect_binary_fails(binary_of_two(2, 1), 1, "cut short at triangle 2 of the 2");
  expect_binary_fails(binary_of_two(2, 1), 120, "within its header");
  expect_binary_fails(binary_of_two(STL_MAX_TRIANGLES, 1), 0, "cut short at triangle 3");
  expect_binary_fails(binary_of_two(UINT32_MAX, 1), 0, "over the limit");
  expect_binary_fails(binary_of_two(1, 1), 0, "more data follows");
  expect_binary_fails(binary_of_two(0, 1), 100, "no triangles");
  expect_binary_fails(binary_of_two(2, NAN), 0, "triangle 2 has a coordinate that is NaN");
}
END_TEST

START_TEST(unreadable_files_are_named) {
  Binary binary = binary_of_two(2, 1);
  write_file(&binary, sizeof binary, true);
  ck_assert_int_eq(truncate(path, 30), 0);
  expect_failure("gzip data is cut short");
  expect_failure("cannot open");
  ck_assert_ptr_nonnull(mkdtemp(strcpy(path, "/tmp/holon-stl-XXXXXX")));
  expect_failure("cannot read");
  rmdir(path);
}
END_TEST

Suite *stl_suite(void);
Suite *stl_suite(void) {
  Suite *suite = suite_create("stl");
  TCase *cases = tcase_create("stl");
  tcase_add_loop_test(cases, valid_files_are_read, 0, 2);
  tcase_add_test(cases, bad_text_is_named);
  tcase_add_test(cases, bad_binaries_are_named);
  tcase_add_test(cases, unreadable_files_are_named);
  suite_add_tcase(suite, cases);
  return suite;
}
