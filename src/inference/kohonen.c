// Trains a self-organising map.
#include "inference/kohonen.h"

#include "base/maths.h"

#include <string.h>

enum { ORDERING_EPOCHS = 30, MAX_EPOCHS = 300 };
// How far a neuron pulls on its neighbours, at first and at last, in steps of the square. With no pull left,
// two samples of one smooth population would give very different norms.
static const double first_range = 1, last_range = 0.6;

typedef struct {
  size_t width, side, neurons;
  Weights weights, sums;
  double counts[MAX_NEURONS];
} Kohonen;

// The square lies along the columns in turn. With one column, its two axes are folded into a line.
static void lay_out(Kohonen *map) {
  for (size_t neuron = 0; neuron < map->neurons; neuron++) {
    size_t row = neuron / map->side;
    double at[] = {2 * (double)row / (double)map->width - 1,
                   2 * (double)(neuron % map->side) / (double)map->width - 1};
    for (size_t column = 0; column < map->width; column++)
      map->weights[neuron][column] = map->width == 1 ? at[0] + at[1] / 2 : at[column % 2];
  }
}

static uint8_t nearest_neuron(const Kohonen *map, const double *point) {
  uint8_t nearest = 0;
  double least = INFINITY;
  for (size_t neuron = 0; neuron < map->neurons; neuron++) {
    double square = 0;
    for (size_t i = 0; i < map->width; i++)
      square += (point[i] - map->weights[neuron][i]) * (point[i] - map->weights[neuron][i]);
    nearest = square < least ? (uint8_t)neuron : nearest;
    least = square < least ? square : least;
  }
  return nearest;
}

static double pull_between(const Kohonen *map, size_t a, size_t b, double range) {
  long across = (long)(a / map->side) - (long)(b / map->side),
       along = (long)(a % map->side) - (long)(b % map->side);
  return maths_exp(-(double)(across * across + along * along) / (2 * range * range));
}

static void move_neurons(Kohonen *map, double range) {
  for (size_t neuron = 0; neuron < map->neurons; neuron++) {
    double sums[MAX_INFERRED_COLUMNS] = {0}, count = 0;
    for (size_t other = 0; other < map->neurons; other++) {
      double pull = pull_between(map, neuron, other, range);
      count += pull * map->counts[other];
      for (size_t i = 0; i < map->width; i++) sums[i] += pull * map->sums[other][i];
    }
    for (size_t i = 0; count > 0 && i < map->width; i++) map->weights[neuron][i] = sums[i] / count;
  }
}

// Returns how many records have changed their neuron.
static size_t assign(Kohonen *map, const Records *records, const double *centres, const double *scales,
                     uint8_t *neuron_of) {
  size_t changes = 0;
  memset(map->sums, 0, sizeof map->sums);
  memset(map->counts, 0, sizeof map->counts);
  for (size_t row = 0; row < records->count; row++) {
    double point[MAX_INFERRED_COLUMNS];
    for (size_t i = 0; i < map->width; i++)
      point[i] = (records_row(records, row)[i] - centres[i]) / scales[i];
    uint8_t neuron = nearest_neuron(map, point);
    changes += neuron != neuron_of[row];
    map->counts[neuron_of[row] = neuron]++;
    for (size_t i = 0; i < map->width; i++) map->sums[neuron][i] += point[i];
  }
  return changes;
}

uint8_t *kohonen_classify(const Records *records, const double *centres, const double *scales,
                          Weights weights) {
  Kohonen map = {
      .width = records->width, .side = records->width + 1, .neurons = kohonen_neurons(records->width)};
  uint8_t *neuron_of = NEW(uint8_t, records->count);
  lay_out(&map);
  for (int epoch = 0; epoch < MAX_EPOCHS; epoch++) {
    size_t changes = assign(&map, records, centres, scales, neuron_of);
    if (epoch > ORDERING_EPOCHS && changes <= records->count / 10000) break;
    move_neurons(&map, fmax(last_range, first_range + (last_range - first_range) * epoch / ORDERING_EPOCHS));
  }
  for (size_t neuron = 0; neuron < map.neurons; neuron++)
    for (size_t i = 0; i < map.width; i++)
      weights[neuron][i] = centres[i] + scales[i] * map.weights[neuron][i];
  return neuron_of;
}
