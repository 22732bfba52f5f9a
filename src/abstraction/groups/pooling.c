// Pools members' values into their group's, and hands the group's changes back.
#include "abstraction/groups/pooling.h"

#include "base/maths.h"

#include <gsl/gsl_statistics_double.h>

// Terms are summed as integers, on a scale that the largest sets, and which leaves room for LARGEST_GROUP.
static double total_of(const double *values, size_t count, double largest, double divisor) {
  uint64_t biased_exponent = maths_bits(greater_of(largest, 0x1p-900)) >> 52;
  double scale = maths_from_bits((2 * 1023 + 53 - biased_exponent) << 52);
  int64_t sum = 0;
  for (size_t i = 0; i < count; i++) sum += (int64_t)(values[i] * scale);
  return (double)sum / divisor / scale;
}

double pooling_aggregate(Pooling pooling, double *values, size_t count) {
  double least = values[0], most = values[0];
  for (size_t i = 0, k = count - 1; 2 * i < count; i++, k--) {
    least = lesser_of(lesser_of(values[i], values[k]), least);
    most = greater_of(greater_of(values[i], values[k]), most);
  }
  // Adding 0 leaves one zero, whichever came first.
  if (pooling == POOL_MIN || isinf(least)) return (pooling == POOL_MAX ? most : least) + 0;
  if (pooling == POOL_MAX || isinf(most) || (least == most && pooling != POOL_SUM)) return most + 0;
  if (pooling == POOL_MEDIAN) return gsl_stats_median(values, 1, count) + 0;
  return total_of(values, count, greater_of(most, -least), pooling == POOL_SUM ? 1 : (double)count);
}

double pooling_share(Pooling pooling, Pooled pooled, double memory, uint32_t size) {
  if (!pooled_has_changed(pooled)) return memory;
  bool remembers =
      pooling != POOL_SAME && isfinite(pooled.base) && isfinite(pooled.value) && isfinite(memory);
  if (pooling != POOL_SUM) return remembers ? pooled.value + (memory - pooled.base) : pooled.value;
  if (!remembers) return pooled.value / size;
  return pooled.base != 0 ? memory / pooled.base * pooled.value : memory + pooled.value / size;
}

static bool is_byte(const Groups *groups, int field) {
  return kind_is_byte(groups->model->fields.items[field].kind);
}

// A truth or a label has no room for a memory.
static Pooling disaggregation_of(const Groups *groups, int field) {
  return is_byte(groups, field) ? POOL_SAME : sharing_settings(groups->model)->attributes[field].pooling;
}

void pooling_gather(Groups *groups, const Agents *agents, int field, Row group, const Row *rows,
                    size_t count) {
  Pooling pooling = sharing_settings(groups->model)->attributes[field].pooling;
  Pooled *pooled = groups_pooled(groups, field, group);
  double values[LARGEST_GROUP];
  if (pooling == POOL_SAME) count = 1;
  for (int part = 0; part < groups_parts(groups, field); part++) {
    agents_load(agents, groups->model, field, part, rows, count, values);
    pooled[part].value = pooled[part].base = pooling_aggregate(pooling, values, count);
  }
}

void pooling_scatter(const Groups *groups, Agents *agents, int field, Row group, const Row *rows,
                     size_t count) {
  const Pooled *pooled = groups_pooled(groups, field, group);
  Pooling pooling = disaggregation_of(groups, field);
  size_t parts = (size_t)groups_parts(groups, field);
  for (size_t part = 0; part < parts; part++) {
    Pooled changed = pooled[part];
    if (!pooled_has_changed(changed)) continue;
    if (is_byte(groups, field)) {
      for (size_t i = 0; i < count; i++)
        ((uint8_t *)agents->variable[field])[rows[i]] = (uint8_t)changed.value;
      continue;
    }
    double *column = (double *)agents->variable[field] + part;
    for (size_t i = 0; i < count; i++)
      column[rows[i] * parts] = pooling_share(pooling, changed, column[rows[i] * parts], groups->size[group]);
  }
}

void pooling_release(const Groups *groups, Agents *agents, Row row) {
  for (int field = FIRST_VARIABLE; (size_t)field < groups->model->fields.count; field++)
    if (groups->pooled[field])
      pooling_scatter(groups, agents, field, group_columns(agents)->slot[row], &row, 1);
  agents->parent[row] = 0;
  agents->role[row] = 0;
}

void pooling_reveal(const Groups *groups, const Agents *agents, int field, int part, const Row *rows,
                    size_t count, double *values) {
  if (!groups->pooled[field]) return;
  Pooling pooling = disaggregation_of(groups, field);
  for (size_t i = 0; i < count; i++) {
    if (!agents->role[rows[i]]) continue;
    Row group = group_columns(agents)->slot[rows[i]];
    values[i] =
        pooling_share(pooling, groups_pooled(groups, field, group)[part], values[i], groups->size[group]);
  }
}
