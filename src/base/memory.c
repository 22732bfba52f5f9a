#include "base/memory.h"

#include "base/comm.h"

#include <stdio.h>

static void *checked(void *block, size_t count, size_t size) {
  if (block) return block;
  fprintf(stderr, "holon: out of memory asking for %.0f MB; use fewer agents or more nodes\n",
          (double)count * (double)size / 1e6);
  comm_abort();
}

void *memory_allocate(size_t count, size_t size) {
  return checked(calloc(count ? count : 1, size ? size : 1), count, size);
}

void *memory_resize(void *block, size_t count, size_t size) {
  return checked(reallocarray(block, count ? count : 1, size ? size : 1), count, size);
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
