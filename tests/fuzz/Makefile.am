# `./dev fuzz` builds this with clang, whose libFuzzer supplies main().
fuzz_sources = \
  tests/fuzz/driver.c \
  tests/fuzz/mutation.c \
  tests/fuzz/targets.c \
  tests/fuzz/targets.h

EXTRA_PROGRAMS += tests/fuzz/fuzz
tests_fuzz_fuzz_SOURCES = $(fuzz_sources)
tests_fuzz_fuzz_LDFLAGS = -fsanitize=fuzzer -Wl,--wrap=realpath
tests_fuzz_fuzz_LDADD = libholon.a $(sanitizer_objects)
EXTRA_DIST += tests/fuzz/seeds.py

# They are compiled with the unit tests and checked by clang-tidy, so that they keep up with what they call.
EXTRA_tests_unit_unit_DEPENDENCIES = $(tests_fuzz_fuzz_OBJECTS)
tidy_inputs += $(fuzz_sources)
