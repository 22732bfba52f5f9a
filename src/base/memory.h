// Allocation that cannot return NULL: a rank that runs out of memory says so and aborts the job.
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

// Zeroed. Release with free().
void *memory_allocate(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
// Likewise, for a size that is a multiple of the alignment.
void *memory_allocate_aligned(size_t size, size_t alignment) __attribute__((returns_nonnull, malloc));
// Keeps the contents; what is added is not zeroed.
void *memory_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
// Makes room for `count` items, with some to spare, and updates `capacity`.
void *memory_grow(void *block, size_t *capacity, size_t count, size_t size) __attribute__((returns_nonnull));
// For the whole process.
void memory_return_large_blocks(void);
// A new string. Release with free().
char *memory_printf(const char *format, ...) PRINTF_LIKE(1);

// Builds a string by printing to a stream.
typedef struct {
  FILE *stream;
  char *text;
  size_t length;
} TextStream;

FILE *text_open(TextStream *text) __attribute__((returns_nonnull));
// Returns the string. Release it with free().
char *text_close(TextStream *text) __attribute__((returns_nonnull));

#define NEW(type, count) ((type *)memory_allocate(count, sizeof(type)))
#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

// A growing array. All zeros is an empty one; release with free(list.items).
#define LIST(type)                                                                                           \
  struct {                                                                                                   \
    type *items;                                                                                             \
    size_t count, capacity;                                                                                  \
  }
#define LIST_RESERVE(list, total)                                                                            \
  ((list).items && (size_t)(total) <= (list).capacity                                                        \
       ? (void)0                                                                                             \
       : (void)((list).items = memory_grow((list).items, &(list).capacity, total, sizeof *(list).items)))
#define LIST_RESIZE(list, total) (LIST_RESERVE(list, total), (void)((list).count = (total)))
// The value must not itself add to the list.
#define LIST_PUSH(list, ...)                                                                                 \
  (LIST_RESERVE(list, (list).count + 1), (list).items[(list).count] = (__VA_ARGS__), (void)(list).count++)

typedef LIST(const char *) StringList;

// Many small zeroed blocks that are released together. All zeros is an empty arena.
typedef LIST(void *) Arena;

void *arena_allocate(Arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
// Takes over a block that free() releases, and returns it.
void *arena_adopt(Arena *arena, void *block);
void arena_free(Arena *arena);

#define ARENA_NEW(arena, type, count) ((type *)arena_allocate(arena, count, sizeof(type)))
