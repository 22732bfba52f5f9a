// Samples the agents, to find the typical size of each shared term.
#include "abstraction/groups/term_survey.h"

#include "base/exact.h"

#include <string.h>

enum { SAMPLE_SIZE = 512, LOWEST_POWER = -80 };

// Agents change together if their trends differ by less than this share of the mean one.
static const double common_trend = 0.1;
// Agents that differ by less than this share of a value are taken to agree.
static const double finest_scale = 1e-4;

void term_scales_init(TermScales *scales) {
  *scales = (TermScales){0};
  for (size_t i = 0; i < MAX_TERMS; i++) {
    scales->least[i] = INFINITY;
    scales->greatest[i] = -INFINITY;
  }
}

void term_survey_begin(TermSurvey *survey, const World *world, const ProcessTerms *shared, uint64_t among) {
  const Agents *agents = &world->agents;
  uint64_t below = ((uint64_t)SAMPLE_SIZE << 32) / (among + 1);
  survey->sample.count = 0;
  memset(survey->accelerations, 0, shared->input_count * sizeof survey->accelerations[0]);
  for (Row row = 0; row < agents->table.owned; row++)
    if (map_hash(agents->table.id[row]) < below && types_hold(shared->types, agents->type[row]))
      LIST_PUSH(survey->sample, row);
}

// Class 0 is for no change.
void term_survey_add_acceleration(TermSurvey *survey, size_t input, double acceleration) {
  int class = acceleration > 0 && isfinite(acceleration) ? ilogb(acceleration) - LOWEST_POWER : 0;
  survey->accelerations[input][class < 0 ? 0 : class < SIZE_CLASSES ? class : SIZE_CLASSES - 1]++;
}

// Unlike a mean, it is not raised by the few that jump.
static double upper_quartile(const uint64_t counts[SIZE_CLASSES]) {
  uint64_t total = 0, below = counts[0];
  for (int class = 0; class < SIZE_CLASSES; class ++) total += counts[class];
  int class = 0;
  while (4 * below < 3 * total) below += counts[++class];
  return class == 0 ? 0 : ldexp(1, class + LOWEST_POWER + 1);
}

// Of those that are finite.
static double mean_of(const double *values, const RowList *sample, const Comm *comm) {
  ExactSum sum = {0};
  uint64_t count = 0;
  for (size_t i = 0; i < sample->count; i++) {
    if (!isfinite(values[i])) continue;
    exact_add(&sum, values[i]);
    count++;
  }
  return exact_total(&sum, comm) / fmax((double)comm_total(comm, count), 1);
}

// The mean of |values - others|. It overwrites the others.
static double mean_gap(const double *values, double *others, const RowList *sample, const Comm *comm) {
  for (size_t i = 0; i < sample->count; i++) others[i] = fabs(values[i] - others[i]);
  return mean_of(others, sample, comm);
}

// A column's mean distance from its mean. `values` has room for the sample twice, and is left with it.
static double spread_of(const double *column, const RowList *sample, const Comm *comm, double *values,
                        double *mean) {
  double *others = values + sample->count;
  rows_gather(values, sizeof *values, column, sizeof *values, sample->items, sample->count);
  *mean = mean_of(values, sample, comm);
  for (size_t i = 0; i < sample->count; i++) others[i] = *mean;
  return mean_gap(values, others, sample, comm);
}

// An error matters against how much the agents differ, which sets the tails of their distribution. Where a
// variable relaxes towards a term that reads it, it also matters against their gap, which sets the speed.
static void survey_term(const RowList *sample, const World *world, size_t index, double *values,
                        TermScales *scales) {
  const SharedTerm *term = &sharing_settings(world->model)->terms[index];
  double *others = values + sample->count, mean = 0;
  double scale =
      spread_of(group_columns(&world->agents)->estimates.value[index], sample, world->comm, values, &mean);
  for (size_t i = 0; i < term->variable_count; i++) {
    const Node *load = term->variables[i];
    agents_load(&world->agents, world->model, load->index, load->part, sample->items, sample->count, others);
    scale = fmin(scale, mean_gap(values, others, sample, world->comm));
  }
  scales->scale[index] = fmax(scale, finest_scale * fabs(mean));
}

static bool has_common_trend(const RowList *sample, const World *world, size_t index, double *scratch) {
  const double *trends = group_columns(&world->agents)->estimates.trend[index];
  double mean = 0;
  return trends && spread_of(trends, sample, world->comm, scratch, &mean) <= common_trend * fabs(mean);
}

bool term_survey_finish(TermSurvey *survey, const World *world, const ProcessTerms *shared,
                        TermScales *scales) {
  bool are_alike = true;
  comm_sum(world->comm, &survey->accelerations[0][0], shared->input_count * SIZE_CLASSES);
  // An input that swings may be surveyed as it passes through its mean, so half of the last size is kept.
  for (size_t i = 0, input = shared->first_input; i < shared->input_count; i++, input++)
    if (!sharing_settings(world->model)->inputs[input].is_branch)
      scales->acceleration[input] =
          fmax(upper_quartile(survey->accelerations[i]), scales->acceleration[input] / 2);
  double *scratch = NEW(double, 2 * survey->sample.count);
  for (size_t i = shared->first_input; i < shared->first_input + shared->input_count; i++)
    if (sharing_settings(world->model)->inputs[i].is_of_neighbours)
      scales->spread[i] = spread_of(group_columns(&world->agents)->estimates.input[i], &survey->sample,
                                    world->comm, scratch, &(double){0});
  for (size_t i = shared->first; i < shared->first + shared->count; i++) {
    survey_term(&survey->sample, world, i, scratch, scales);
    are_alike &= has_common_trend(&survey->sample, world, i, scratch);
  }
  free(scratch);
  return are_alike;
}
