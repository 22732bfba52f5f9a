// Clusters records, and fits a norm to each cluster.
#include "inference/inference.h"

#include <math.h>

enum { LEAST_RECORDS_FOR_A_NEURON = 5 };

typedef struct {
  size_t count;
  double low, high, mean, variance;
  bool is_whole;
} Sample;

// Of the neuron's records or, without `neuron_of`, of all.
static Sample sample_of(const Records *records, size_t column, const uint8_t *neuron_of, size_t neuron) {
  Sample sample = {.low = INFINITY, .high = -INFINITY, .is_whole = true};
  for (size_t row = 0; row < records->count; row++) {
    if (neuron_of && neuron_of[row] != neuron) continue;
    double value = records_row(records, row)[column], step = value - sample.mean;
    sample.low = fmin(sample.low, value);
    sample.high = fmax(sample.high, value);
    sample.is_whole &= value == floor(value);
    sample.mean += step / (double)++sample.count;
    sample.variance += step * (value - sample.mean);
  }
  sample.variance /= fmax((double)sample.count, 1);
  return sample;
}

// Rounded records widen a domain by half a unit, but not past zero.
static TruncatedNormal parameter_of(Sample sample, bool is_whole) {
  if (!is_whole) return truncated_normal_fit(sample.low, sample.high, sample.mean, sqrt(sample.variance));
  if (sample.low == sample.high) return truncated_normal_fit(sample.low, sample.high, sample.mean, 0);
  return truncated_normal_fit(sample.low == 0 ? 0 : sample.low - 0.5, sample.high + 0.5, sample.mean,
                              sqrt(sample.variance + 1.0 / 12));
}

static double share_below(const Inference *inference, size_t column, double value) {
  double share = 0;
  for (const InferredNorm *norm = inference->norms; norm < inference->norms + inference->count; norm++)
    share += (double)norm->count * truncated_normal_share_below(&norm->parameters[column], value);
  return share / (double)inference->records;
}

static int rising(const void *first, const void *second) {
  double a = *(const double *)first, b = *(const double *)second;
  return (a > b) - (a < b);
}

static double distance_of(const Inference *inference, const Records *records, size_t column) {
  double *values = NEW(double, records->count), distance = 0,
         rounding = inference->columns[column].is_whole ? 0.5 : 0;
  for (size_t row = 0; row < records->count; row++) values[row] = records_row(records, row)[column];
  qsort(values, records->count, sizeof *values, rising);
  for (size_t first = 0, end = 0; first < records->count; first = end) {
    while (end < records->count && values[end] == values[first]) end++;
    double before = share_below(inference, column, nextafter(values[first] - rounding, -INFINITY)),
           after = share_below(inference, column, values[first] + rounding);
    distance = fmax(distance, fmax(fabs(before - (double)first / (double)records->count),
                                   fabs(after - (double)end / (double)records->count)));
  }
  free(values);
  return distance;
}

static void add_norms(Inference *inference, const Records *records, const uint8_t *neuron_of,
                      const double *scales, Weights weights) {
  double within = 0, total = 0;
  for (size_t neuron = 0; neuron < kohonen_neurons(records->width); neuron++) {
    InferredNorm *norm = &inference->norms[inference->count];
    for (size_t column = 0; column < records->width; column++) {
      Sample sample = sample_of(records, column, neuron_of, neuron);
      if ((norm->count = sample.count) == 0) break;
      norm->usual[column] = fmin(fmax(weights[neuron][column], sample.low), sample.high);
      norm->parameters[column] = parameter_of(sample, inference->columns[column].is_whole);
      within += (double)sample.count * sample.variance / (scales[column] * scales[column]);
      total += inference->columns[column].deviation > 0 ? (double)sample.count : 0;
    }
    inference->count += norm->count > 0;
  }
  inference->explained = total > 0 ? 1 - within / total : 1;
}

static void add_covariances(Inference *inference, const Records *records) {
  ColumnFit *columns = inference->columns;
  for (size_t row = 0; row < records->count; row++)
    for (size_t i = 0; i < records->width; i++)
      for (size_t k = 0; k < records->width; k++)
        columns[i].covariances[k] += (records_row(records, row)[i] - columns[i].mean) *
                                     (records_row(records, row)[k] - columns[k].mean) /
                                     (double)records->count;
}

bool inference_make(Inference *inference, const Records *records, const char *path, Error *error) {
  size_t neurons = kohonen_neurons(records->width), least = LEAST_RECORDS_FOR_A_NEURON * neurons;
  if (records->count < least)
    return error_at(error, (Origin){path, 0},
                    "too few rows: %zu can be used, and the %zu norms of %zu column%s need %zu; %s",
                    records->count, neurons, records->width, records->width == 1 ? "" : "s", least,
                    records->unchosen > 0 ? "gather more, or choose more with --where"
                    : records->width == 1 ? "gather more"
                                          : "gather more, or name fewer columns");
  *inference = (Inference){.width = records->width, .records = records->count};
  double centres[MAX_INFERRED_COLUMNS], scales[MAX_INFERRED_COLUMNS];
  for (size_t column = 0; column < records->width; column++) {
    Sample sample = sample_of(records, column, NULL, 0);
    inference->columns[column] = (ColumnFit){.mean = centres[column] = sample.mean,
                                             .deviation = sqrt(sample.variance),
                                             .is_whole = sample.is_whole};
    scales[column] = sample.variance > 0 ? sqrt(sample.variance) : 1;
  }
  add_covariances(inference, records);
  Weights weights;
  uint8_t *neuron_of = kohonen_classify(records, centres, scales, weights);
  add_norms(inference, records, neuron_of, scales, weights);
  free(neuron_of);
  for (size_t column = 0; column < records->width; column++)
    inference->columns[column].distance = distance_of(inference, records, column);
  return true;
}

TruncatedNormal inference_extent(const Inference *inference, size_t column) {
  TruncatedNormal extent = {.low = INFINITY, .high = -INFINITY};
  for (size_t i = 0; i < inference->count; i++) {
    extent.low = fmin(extent.low, inference->norms[i].parameters[column].low);
    extent.high = fmax(extent.high, inference->norms[i].parameters[column].high);
  }
  return extent;
}
