// The basic types and limits of a model: sets of types, and kinds of value.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MAX_TYPES = 64, MAX_FIELDS = 255, MAX_STEPS = 2000000000, NO_INDEX = -1 };

typedef uint64_t TypeSet; // bit t stands for type t

typedef enum {
  VALUE_NUMBER,
  VALUE_TRUTH,
  VALUE_VECTOR,
  VALUE_AGENT,
  VALUE_TYPE,
  VALUE_REGION,
  VALUE_CATEGORY
} ValueKind;

// Whether a variable of this kind is stored in one byte.
static inline bool kind_is_byte(ValueKind kind) {
  return kind == VALUE_TRUTH || kind == VALUE_CATEGORY;
}
static inline bool types_hold(TypeSet types, unsigned type) {
  return types >> type & 1;
}
