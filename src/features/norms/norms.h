// Norms, profiles and generators, after Lacroix and Mathieu. They end as settings of sources and as
// expressions, so the engine knows nothing of them.
#pragma once

#include "language/vocabulary.h"
#include "loader/load_sources.h"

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

// They serve only while the model is loaded.
typedef struct {
  Yaml norm_entries, profiles, generators; // the model's own, and those that it includes
  Norm *norms;
  int field; // if there are norms: the number of an agent's, from 1
} NormSettings;

extern Feature norms_feature;

static inline NormSettings *norm_settings(const Model *model) {
  return model->settings[norms_feature.slot];
}

// includes.c
// Gathers the norms, profiles and generators of the model and of the files that it includes.
void includes_load(Loader *loader, Yaml *root);

// load.c
// After the types, and before any rule.
void norms_load(Loader *loader);
// NULL if there is none of that name.
const Norm *norms_find(const Loader *loader, const char *name);

// draws.c
// Adds the settings that make an agent of the norm.
void norms_draw(Loader *loader, const Norm *norm, Scope scope, ActionList *settings);
// The words `norm` and follows().
Value norms_read_term(Parser *parser, const Word *word);
Value norms_read_follows(Parser *parser, const Word *word);

// generators.c
// As a Feature's divide_source() and read_source(). The first adds a source for each profile of a mix, and
// the second reads a source without `add`.
bool generators_divide(Loader *loader, Source source, SourceEntry entry);
bool generators_read_source(Loader *loader, const Yaml *entry);
// Checks those that no source may use too.
void generators_check(Loader *loader, Yaml *root);
