// Norms, profiles and generators, after Lacroix and Mathieu. They end as settings of supplies and as
// expressions, so the engine knows nothing of them.
#pragma once

#include "model/parser.h"

typedef enum { DRAWN_UNIFORM, DRAWN_NORMAL, DRAWN_FIXED } Drawing;

typedef struct NormParameter {
  const Yaml *yaml; // its key names the field
  const struct NormParameter *reference;
  double low, high, usual;
  Drawing drawing;
  double mean, deviation;
  const Yaml *distance; // or NULL
} NormParameter;

// Its parameters are its own, and then those of its reference that it lacks.
typedef struct Norm {
  const Yaml *yaml;
  const struct Norm *reference;
  double violation_rate, largest_gap;
  const NormParameter **parameters;
  size_t count;
  bool reading, read;
} Norm;

// includes.c
// Gathers the norms, profiles and generators of the model and of the files that it includes.
void includes_load(Loader *loader, Yaml *root);

// load_norms.c
// After the types, and before any rule.
void norms_load(Loader *loader);
// NULL if there is none of that name.
const Norm *norms_find(const Loader *loader, const char *name);

// norm_terms.c
// Adds the settings that make an agent of the norm.
void norms_draw(Loader *loader, const Norm *norm, Scope scope, ActionList *settings);
// Reads on after `norm`, if `.gap`, `.conforms` or `.tolerated` follows.
bool norms_read_term(Parser *parser, Value *value);
// Called after the opening bracket.
Value norms_read_follows(Parser *parser);
