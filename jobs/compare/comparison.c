// Collects paired runs with and without abstraction, and estimates their differences.
#include "jobs/compare/comparison.h"

void comparison_free(Comparison *comparison) {
  for (size_t i = 0; i < comparison->pairs.count; i++) {
    run_result_free(&comparison->pairs.items[i].on);
    run_result_free(&comparison->pairs.items[i].off);
  }
  free(comparison->pairs.items);
}

// Ratios are averaged as logarithms, so that twice as fast and twice as slow cancel.
SpeedUp comparison_speed_up(const Comparison *comparison) {
  PairedSample per_run = {0}, per_agent_step = {0};
  for (size_t i = 0; i < comparison->pairs.count; i++) {
    const Summary *on = &comparison->pairs.items[i].on.summary,
                  *off = &comparison->pairs.items[i].off.summary;
    paired_add(&per_run, log(on->step_seconds), log(off->step_seconds));
    paired_add(&per_agent_step, log(on->step_seconds) - log((double)on->agent_steps),
               log(off->step_seconds) - log((double)off->agent_steps));
  }
  PairedEstimate slowing = paired_estimate(&per_run);
  return (SpeedUp){exp(-slowing.difference), exp(-slowing.high), exp(-slowing.low),
                   exp(-paired_estimate(&per_agent_step).difference)};
}

FinalMeans comparison_outcome(const Comparison *comparison) {
  PairedSample steps = {0}, seconds = {0}, agents = {0}, subsumed = {0}, meta_agents = {0},
               top_meta_agents = {0}, rules_tried = {0};
  for (size_t i = 0; i < comparison->pairs.count; i++) {
    const Summary *on = &comparison->pairs.items[i].on.summary,
                  *off = &comparison->pairs.items[i].off.summary;
    paired_add(&steps, on->last.step, off->last.step);
    paired_add(&seconds, on->step_seconds, off->step_seconds);
    paired_add(&agents, (double)on->last.agents, (double)off->last.agents);
    paired_add(&subsumed, (double)on->last.subsumed, (double)off->last.subsumed);
    paired_add(&meta_agents, (double)on->last.meta_agents, (double)off->last.meta_agents);
    paired_add(&top_meta_agents, (double)on->top_meta_agents, (double)off->top_meta_agents);
    paired_add(&rules_tried, (double)on->rules_tried, (double)off->rules_tried);
  }
  return (FinalMeans){paired_estimate(&steps),       paired_estimate(&seconds),
                      paired_estimate(&agents),      paired_estimate(&subsumed),
                      paired_estimate(&meta_agents), paired_estimate(&top_meta_agents),
                      paired_estimate(&rules_tried)};
}

static const RunResult *longer(const RunResult *a, const RunResult *b) {
  return b->summary.last.step > a->summary.last.step ? b : a;
}

const Curve *comparison_longest_curve(const Comparison *comparison) {
  const RunPair *pairs = comparison->pairs.items;
  const RunResult *longest = &pairs[0].on;
  for (size_t i = 0; i < comparison->pairs.count; i++)
    longest = longer(longest, longer(&pairs[i].on, &pairs[i].off));
  return &longest->curve;
}

bool comparison_lengths_differ(const Comparison *comparison) {
  const RunPair *pairs = comparison->pairs.items;
  uint32_t steps = pairs[0].on.summary.last.step;
  for (size_t i = 0; i < comparison->pairs.count; i++)
    if (pairs[i].on.summary.last.step != steps || pairs[i].off.summary.last.step != steps) return true;
  return false;
}

static void add_row(PairedSample *sample, const RunPair *pair, size_t measure, size_t row) {
  paired_add(sample, curve_at(&pair->on.curve, row, measure), curve_at(&pair->off.curve, row, measure));
}

PairedEstimate comparison_at_row(const Comparison *comparison, size_t measure, size_t row) {
  PairedSample seeds = {0};
  for (size_t i = 0; i < comparison->pairs.count; i++)
    add_row(&seeds, &comparison->pairs.items[i], measure, row);
  return paired_estimate(&seeds);
}

PairedEstimate comparison_at_end(const Comparison *comparison, size_t measure) {
  return comparison_at_row(comparison, measure, SIZE_MAX);
}

PairedEstimate comparison_over_curve(const Comparison *comparison, size_t measure) {
  size_t rows = comparison_longest_curve(comparison)->steps.count;
  PairedSample seeds = {0};
  for (size_t i = 0; i < comparison->pairs.count; i++) {
    PairedSample curve = {0};
    for (size_t row = 0; row < rows; row++) add_row(&curve, &comparison->pairs.items[i], measure, row);
    PairedEstimate means = paired_estimate(&curve);
    paired_add(&seeds, means.on, means.off);
  }
  return paired_estimate(&seeds);
}
