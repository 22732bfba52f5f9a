// Rearranges and converts the lanes of any vector. Compilers differ in their builtins for this: GCC has had
// __builtin_convertvector only since version 9, and __builtin_shufflevector since 12.
#pragma once

// A vector like `a`, of the lanes with these constant indices. Those of `b` follow those of `a`.
#ifdef __clang__
#define VECTOR_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
// GCC wants the indices as a vector of integers that are as wide as the lanes, as those of a comparison are.
#define VECTOR_SHUFFLE(a, b, ...)                                                                            \
  __builtin_shuffle(a, b, (__typeof__(((a) < (b))[0]) __attribute__((vector_size(sizeof(a))))){__VA_ARGS__})
#endif

// Each lane, converted as by a cast. The type has as many lanes as the vector.
#if defined __clang__ || __GNUC__ >= 9
#define VECTOR_CONVERT(vector, Type) __builtin_convertvector(vector, Type)
#else
#define VECTOR_CONVERT(vector, Type)                                                                         \
  ({                                                                                                         \
    __typeof__(vector) from_ = (vector);                                                                     \
    Type to_ = {0};                                                                                          \
    _Pragma("GCC unroll 16") for (unsigned lane_ = 0; lane_ < sizeof to_ / sizeof to_[0]; lane_++)           \
        to_[lane_] = (__typeof__(to_[0]))from_[lane_];                                                       \
    to_;                                                                                                     \
  })
#endif
