// Prints the bytes a second that one core moves in McCalpin's triad, a = b + 3 c, on arrays far larger than
// any cache. As in STREAM, two reads and a write count. It takes the faster of plain and streaming stores.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#ifdef __SSE2__
#include <immintrin.h>
#endif

enum { COUNT = 1 << 26, ALIGNMENT = 64 };

// Copies that start together then overlap for nearly all of it.
static const double timed_seconds = 1;

static double now(void) {
  struct timespec time;
  timespec_get(&time, TIME_UTC);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

__attribute__((noinline)) static void triad(float *restrict a, const float *b, const float *c, bool streams) {
  size_t i = 0;
#if defined(__AVX512F__)
  for (; streams && i < COUNT; i += 16)
    _mm512_stream_ps(a + i, _mm512_load_ps(b + i) + 3 * _mm512_load_ps(c + i));
#elif defined(__SSE2__)
  for (; streams && i < COUNT; i += 4) _mm_stream_ps(a + i, _mm_load_ps(b + i) + 3 * _mm_load_ps(c + i));
#else
  (void)streams;
#endif
  for (; i < COUNT; i++) a[i] = b[i] + 3 * c[i];
}

static double rate(float *a, const float *b, const float *c, bool streams) {
  double start = now(), passes = 0;
  for (; now() - start < timed_seconds; passes++) triad(a, b, c, streams);
  return passes * 3 * COUNT * sizeof *a / (now() - start);
}

int main(void) {
  float *a = aligned_alloc(ALIGNMENT, sizeof *a * 3 * COUNT);
  if (!a) return 1;
  float *b = a + COUNT, *c = b + COUNT;
  for (size_t i = 0; i < (size_t)3 * COUNT; i++) a[i] = 1;
  double plain = rate(a, b, c, false), streaming = rate(a, b, c, true);
  printf("%.6g\n", plain > streaming ? plain : streaming);
  bool is_right = a[COUNT - 1] == 4;
  free(a);
  return !is_right;
}
