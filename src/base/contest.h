// The one ordering of agents that compete for the same thing. Each draws a random priority, and the lowest
// wins. The draw depends on no rank and on no order of arrival, so neither does the winner.
#pragma once

#include "base/random.h"

typedef struct {
  uint64_t priority;
  uint64_t id; // breaks ties
} Contender;

static inline RandomKey contest_key(uint64_t seed, uint32_t step) {
  return random_key(seed, step, PURPOSE_RIVALRY);
}

// `prize` tells the contests of a step apart, so that an agent that wins one is no likelier to win another.
static inline Contender contest_enter(RandomKey key, uint64_t id, uint64_t prize) {
  return (Contender){random_word(key, id, prize), id};
}

// Negative if `a` wins, as for qsort().
static inline int contest_order(Contender a, Contender b) {
  if (a.priority != b.priority) return a.priority < b.priority ? -1 : 1;
  return (a.id > b.id) - (a.id < b.id);
}

// For loops in which a draw would cost too much. No two ids get the same priority, so there are no ties.
static inline uint64_t contest_salt(RandomKey key) {
  return random_word(key, 0, 0);
}
static inline uint64_t contest_unique_priority(uint64_t salt, uint64_t id) {
  return random_scramble(salt + id);
}
