// Adds up a vertex's edges by the label at their other ends.
#pragma once

#include "partition/dist_graph.h"

// All zeros is an empty one.
typedef struct {
  LIST(float) of; // by label
  RowList labels; // those that have any
} LabelWeights;

// Makes room for labels below this number.
static inline void label_weights_widen(LabelWeights *weights, size_t labels) {
  while (weights->of.count < labels) LIST_PUSH(weights->of, 0);
  LIST_RESERVE(weights->labels, labels + 1);
}

static inline void label_weights_add(LabelWeights *weights, const DistGraph *graph, Row row,
                                     const uint32_t *label_of) {
  float *sums = weights->of.items;
  Row *labels = weights->labels.items;
  size_t count = weights->labels.count;
  for (size_t i = graph->first[row], end = graph->first[row + 1]; i < end; i++) {
    uint32_t label = labels[count] = label_of[graph->edges[i].to];
    count += sums[label] == 0;
    sums[label] += graph->edges[i].weight;
  }
  weights->labels.count = count;
}

static inline void label_weights_clear(LabelWeights *weights) {
  for (size_t i = 0; i < weights->labels.count; i++) weights->of.items[weights->labels.items[i]] = 0;
  weights->labels.count = 0;
}

static inline void label_weights_free(LabelWeights *weights) {
  free(weights->of.items);
  free(weights->labels.items);
}
