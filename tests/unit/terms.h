// Random expressions as trees, with the text and the value that docs/language.md gives them.
#pragma once

#include "base/memory.h"

typedef struct Term Term;

// What terms read of an agent: the state variables a, b, c and ill.
typedef struct {
  double a, b, c;
  bool ill;
} TermState;

typedef struct {
  double step;
  const TermState *self, *other;
} TermInputs;

// Each reach includes those before it.
typedef enum { TERMS_OF_CONSTANTS, TERMS_OF_AGENT, TERMS_OF_PAIR } TermReach;

// Start with a seed, and zeros.
typedef struct {
  uint64_t seed;
  Arena arena;            // owns the terms and their texts
  const Term *recent[16]; // some are used again, so that terms share parts
} TermMaker;

const Term *term_number(TermMaker *maker, TermReach reach, int height);
const Term *term_truth(TermMaker *maker, TermReach reach, int height);
// With only the brackets that precedence needs.
const char *term_text(const Term *term);
// A truth is 0 or 1. NaN where holon need not agree with C: after a result that is not finite, which holon
// may have simplified away, or after a power or a remainder that the two round differently.
double term_value(const Term *term, const TermInputs *inputs);
