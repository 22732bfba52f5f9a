// The basic types and limits of a model: sets of types, kinds of value, and schedules.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MAX_TYPES = 64, MAX_FIELDS = 255, MAX_STEPS = 2000000000, NO_INDEX = -1 };

typedef uint64_t TypeSet; // bit t stands for type t

typedef enum { VALUE_NUMBER, VALUE_TRUTH, VALUE_VECTOR, VALUE_AGENT, VALUE_TYPE, VALUE_REGION } ValueKind;

// Steps `from` to `until`, both included, that are multiples of `every`.
typedef struct {
  uint32_t from, until, every;
} Schedule;

static inline bool types_hold(TypeSet types, unsigned type) {
  return types >> type & 1;
}
static inline bool schedule_holds(Schedule schedule, uint32_t step) {
  return step >= schedule.from && step <= schedule.until && step % schedule.every == 0;
}
