// Counter-based random numbers: a draw is a pure function of seed, step, purpose and agent.
#pragma once

#include <stdint.h>

// Philox4x32-7, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011).
enum { PHILOX_ROUNDS = 7 };
static const uint32_t philox_factors[2] = {0xd2511f53, 0xcd9e8d57};
static const uint32_t philox_key_steps[2] = {0x9e3779b9, 0xbb67ae85};

// Each random call in a model has a purpose of its own, from PURPOSE_MODEL up; see language/draws.c.
enum {
  PURPOSE_HEAT,
  PURPOSE_PARTING,
  PURPOSE_BIRTH,
  PURPOSE_RIVALRY,
  PURPOSE_TRIAL,
  PURPOSE_SWAY,
  PURPOSE_WAY,
  PURPOSE_TURN,
  PURPOSE_REACTION,
  PURPOSE_TIE,
  PURPOSE_ROAD,
  PURPOSE_JUNCTION,
  PURPOSE_MODEL = 64
};

typedef struct {
  uint32_t v[2];
} RandomKey;

typedef struct {
  uint32_t v[4];
} RandomBits;

static inline RandomKey philox_next_key(RandomKey key) {
  return (RandomKey){{key.v[0] + philox_key_steps[0], key.v[1] + philox_key_steps[1]}};
}

static inline RandomBits random_bits(RandomKey key, uint64_t first, uint64_t second) {
  RandomBits counter = {
      {(uint32_t)first, (uint32_t)(first >> 32), (uint32_t)second, (uint32_t)(second >> 32)}};
#pragma GCC unroll 7
  for (int round = 0; round < PHILOX_ROUNDS; round++) {
    uint64_t front = (uint64_t)counter.v[0] * philox_factors[0],
             back = (uint64_t)counter.v[2] * philox_factors[1];
    counter = (RandomBits){{(uint32_t)(back >> 32) ^ counter.v[1] ^ key.v[0], (uint32_t)back,
                            (uint32_t)(front >> 32) ^ counter.v[3] ^ key.v[1], (uint32_t)front}};
    key = philox_next_key(key);
  }
  return counter;
}

static inline RandomKey random_key(uint64_t seed, uint64_t step, uint64_t purpose) {
  RandomBits bits = random_bits((RandomKey){{(uint32_t)seed, (uint32_t)(seed >> 32)}}, step, purpose);
  return (RandomKey){{bits.v[0], bits.v[1]}};
}

static inline uint64_t random_word(RandomKey key, uint64_t first, uint64_t second) {
  RandomBits bits = random_bits(key, first, second);
  return (uint64_t)bits.v[1] << 32 | bits.v[0];
}

// The last stage of SplitMix64: far cheaper than a draw, and enough to break ties.
static inline uint64_t random_scramble(uint64_t word) {
  word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
  return word ^ word >> 31;
}

// From 0 up to `count`, by the word's highest bits.
static inline uint64_t random_below(uint64_t word, uint64_t count) {
  return __extension__(uint64_t)((unsigned __int128)word * count >> 64);
}

// Strictly between 0 and 1.
static inline double random_fraction(uint32_t word) {
  return ((double)word + 0.5) * 0x1p-32;
}

// Uniform, with mean 0 and variance 1.
static inline double random_kick(uint32_t word) {
  return (random_fraction(word) - 0.5) * 3.4641016151377544;
}
