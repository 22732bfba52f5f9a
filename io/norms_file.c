// Writes inferred norms as YAML.
#include "io/norms_file.h"

#include "base/whole_file.h"

#include <math.h>

// Enough to tell a thousandth of the column's range.
static int digits_for(TruncatedNormal extent) {
  double range = extent.high - extent.low, size = fmax(fabs(extent.low), fabs(extent.high));
  return range > 0 ? (int)fmin(6 + ceil(log10(size / range)), 17) : 15;
}

static void write_parameter(FILE *file, const char *field, const TruncatedNormal *parameter, double usual,
                            int digits) {
  if (parameter->deviation == 0)
    fprintf(file, "      %s: %.*g\n", field, digits, usual);
  else
    fprintf(file, "      %s: {domain: [%.*g, %.*g], default: %.*g, mean: %.*g, deviation: %.6g}\n", field,
            digits, parameter->low, digits, parameter->high, digits, usual, digits, parameter->mean,
            parameter->deviation);
}

bool norms_file_write(const Inference *inference, const Selection *selection, const char *name,
                      const char *path, Error *error) {
  WholeFile whole;
  if (!whole_file_open(&whole, path, error)) return false;
  FILE *file = whole.stream;
  fprintf(
      file,
      "# Norms that holon inferred from records. To draw agents from them, name this file under a model's\n"
      "# 'include', and give an entry of 'start' or of 'sources' the key 'profiles: %s'.\n"
      "norms:\n  %s_root:\n    parameters:\n",
      name, name);
  int digits[MAX_INFERRED_COLUMNS];
  for (size_t column = 0; column < inference->width; column++) {
    TruncatedNormal extent = inference_extent(inference, column);
    digits[column] = digits_for(extent);
    fprintf(file, "      %s: [%.*g, %.*g]\n", selection->fields[column], digits[column], extent.low,
            digits[column], extent.high);
  }
  for (size_t i = 0; i < inference->count; i++) {
    const InferredNorm *norm = &inference->norms[i];
    fprintf(file, "  %s_%zu:\n    reference: %s_root\n    parameters:\n", name, i + 1, name);
    for (size_t column = 0; column < inference->width; column++)
      write_parameter(file, selection->fields[column], &norm->parameters[column], norm->usual[column],
                      digits[column]);
  }
  fprintf(file, "\ngenerators:\n  %s:\n    profiles:\n", name);
  for (size_t i = 0; i < inference->count; i++)
    fprintf(file, "      %s_%zu: %zu / %zu\n", name, i + 1, inference->norms[i].count, inference->records);
  return whole_file_close(&whole, error);
}
