// Allocation, growing lists, arenas and formatted strings.
#include "base/memory.h"

#include "base/comm.h"
#include "base/memory_limits.h"

#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20, LOOK_EVERY_BYTES = 32 << 20 };

// For the kernel's own tables, and the program's code.
static const double reserved_share = 0.03;

// Columns are read all over, and with small pages much of a step goes on finding them. This is only advice.
// It must cover the block's last page: a mapping that it split could only grow by being copied.
static void *in_huge_pages(void *block) {
  size_t bytes = malloc_usable_size(block);
  if (bytes < HUGE_PAGE) return block;
  size_t into_page = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
  madvise((char *)block - into_page, bytes + into_page, MADV_HUGEPAGE);
  return block;
}

// By default the C library comes to keep freed blocks of up to 32 MB, which adds a quarter to a middling run.
void memory_return_large_blocks(void) {
  mallopt(M_MMAP_THRESHOLD, 2 * HUGE_PAGE);
  mallopt(M_TRIM_THRESHOLD, 8 * HUGE_PAGE);
}

static _Noreturn void run_out(double bytes) {
  MemoryLimits room = memory_limits();
  fprintf(stderr,
          "holon: out of memory: %.0f MB more are needed, and %s leaves %.0f of %.0f MB; make the model "
          "smaller, or give it more memory or nodes\n",
          ceil(bytes / 1e6), room.limit, room.left / 1e6, room.total / 1e6);
  comm_abort();
}

// A look costs far less than the first touch of the memory between two.
static void make_sure_of(size_t count, size_t size, size_t held) {
  static _Thread_local double since_look, granted;
  double bytes = (double)count * (double)size - (double)held;
  if (bytes <= 0 || (since_look += bytes) < LOOK_EVERY_BYTES) return;
  since_look = 0;
  MemoryLimits room = memory_limits();
  // Lists grow side by side, and the system does not count the last one's growth until it is touched.
  double needed = bytes + fmin(bytes, granted) + LOOK_EVERY_BYTES + reserved_share * room.total;
  if (needed > room.left) run_out(needed);
  granted = bytes;
}

static void *checked(void *block, size_t count, size_t size) {
  if (!block) run_out((double)count * (double)size);
  return in_huge_pages(block);
}

void *memory_allocate(size_t count, size_t size) {
  make_sure_of(count, size, 0);
  return checked(calloc(count ? count : 1, size ? size : 1), count, size);
}

void *memory_allocate_aligned(size_t size, size_t alignment) {
  make_sure_of(1, size, 0);
  return memset(checked(aligned_alloc(alignment, size), 1, size), 0, size);
}

void *memory_resize(void *block, size_t count, size_t size) {
  make_sure_of(count, size, malloc_usable_size(block));
  // Not reallocarray(), which glibc 2.17 lacks.
  size_t bytes;
  bool overflows = __builtin_mul_overflow(count, size, &bytes);
  return checked(overflows ? NULL : realloc(block, bytes ? bytes : 1), count, size);
}

void *memory_grow(void *block, size_t *capacity, size_t count, size_t size) {
  *capacity = count + count / 4 + 16;
  return memory_resize(block, *capacity, size);
}

char *memory_printf(const char *format, ...) {
  char *text = NULL;
  va_list arguments;
  va_start(arguments, format);
  int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  return checked(length < 0 ? NULL : text, 1, 1);
}

FILE *text_open(TextStream *text) {
  return text->stream = checked(open_memstream(&text->text, &text->length), 1, 1);
}

char *text_close(TextStream *text) {
  bool whole = !ferror(text->stream);
  return checked(fclose(text->stream) == 0 && whole ? text->text : NULL, 1, 1);
}

void *arena_allocate(Arena *arena, size_t count, size_t size) {
  return arena_adopt(arena, memory_allocate(count, size));
}

void *arena_adopt(Arena *arena, void *block) {
  LIST_PUSH(*arena, block);
  return block;
}

void arena_free(Arena *arena) {
  for (size_t i = 0; i < arena->count; i++) free(arena->items[i]);
  free(arena->items);
  *arena = (Arena){0};
}
