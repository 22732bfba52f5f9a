// Norms from records, by Algorithm 1 of Lacroix and Mathieu.
#pragma once

#include "inference/kohonen.h"
#include "inference/truncated_normal.h"

typedef struct {
  size_t count;                       // of its records
  double usual[MAX_INFERRED_COLUMNS]; // the neuron's weights, or the nearest values in the domains
  TruncatedNormal parameters[MAX_INFERRED_COLUMNS];
} InferredNorm;

typedef struct {
  double mean, deviation;
  bool is_whole; // so a record stands for all that would be rounded to it
  double covariances[MAX_INFERRED_COLUMNS];
  double distance; // Kolmogorov and Smirnov's, between the records and the norms together
} ColumnFit;

// A neuron without records gives no norm.
typedef struct {
  size_t width, records, count;
  InferredNorm norms[MAX_NEURONS];
  ColumnFit columns[MAX_INFERRED_COLUMNS];
  double explained; // the share of the scaled variance that lies between the norms
} Inference;

// Fails if the records are too few. `path` is where they come from.
bool inference_make(Inference *inference, const Records *records, const char *path, Error *error);
// The bounds of all the norms.
TruncatedNormal inference_extent(const Inference *inference, size_t column);
